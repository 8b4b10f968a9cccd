"""Finding and removing the reasoning that some models write before their answer."""

import re

SPENT_ON_THOUGHT = "the limit on the reply was spent on reasoning"

_TAG = "(?:think|thinking|thought|reasoning)"
# A chat template may open the thoughts in the prompt, so that the reply only closes them. In a
# reply that opens as JSON, a closing mark is part of a quoted text.
_THOUGHTS = re.compile(
    rf"\A(?!\s*(\{{|```))(.*?(</{_TAG}>|\[/THINK])|\s*(<{_TAG}>|\[THINK]).*)", re.DOTALL
)
_LEFT_OPEN = re.compile(rf"<({_TAG})>\s*\Z")


def has_thoughts(text: str) -> bool:
    """Return whether the reply `text` starts with tagged reasoning."""
    return bool(_THOUGHTS.match(text))


def without_thoughts(text: str) -> str:
    """Return the reply `text` without the reasoning at its start."""
    return _THOUGHTS.sub("", text).lstrip()


def with_thoughts_closed(prompt: str) -> str:
    """Return `prompt` with a closing tag added if it ends in an open reasoning tag.

    Some chat templates always open that tag. Closing it makes the model answer at once.
    """
    opened = _LEFT_OPEN.search(prompt)
    return f"{prompt}\n</{opened[1]}>\n\n" if opened else prompt

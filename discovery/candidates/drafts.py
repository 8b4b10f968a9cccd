"""A candidate's words: the checks that a draft must pass, and the template that replaces it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from discovery.candidates.phrases import phrase_fault
from discovery.candidates.words import stems, words

_LONGEST_NAME = 60
_SHORTEST_SENTENCE = 10
_LONGEST_SENTENCE = 300
_PHRASES_SHOWN = 3


@dataclass(frozen=True)
class Draft:
    name: str
    definition: str
    favor: str
    against: str
    notes: tuple[str, ...] = ()


def draft_faults(draft: Draft, target: str, taken: Sequence[str] = ()) -> list[str]:
    """What is wrong with a draft, in words for the reviewer. `taken` are the other names."""
    return list(_faults(draft, target, taken))


def _faults(draft: Draft, target: str, taken: Sequence[str]) -> Iterator[str]:
    if fault := phrase_fault(draft.name, target):
        yield f"its name is {fault}"
    elif len(draft.name) > _LONGEST_NAME:
        yield "its name is too long"
    elif any(stems(draft.name) == stems(other) for other in taken):
        yield "its name is another candidate's"
    parts = {"definition": draft.definition, "favor pole": draft.favor}
    for part, sentence in {**parts, "against pole": draft.against}.items():
        # Counted in characters, because not every script has spaces between words.
        shortest = _SHORTEST_SENTENCE if sentence.isascii() else _SHORTEST_SENTENCE // 2
        if not shortest <= len(sentence) <= _LONGEST_SENTENCE:
            yield f"its {part} is not one sentence"
    if words(draft.favor.casefold()) == words(draft.against.casefold()):
        yield "its poles are the same"


def plain_draft(name: str, target: str, phrases: Sequence[str] = ()) -> Draft:
    """Wording that is general, but cannot point the wrong way."""
    others = {stems(p): p for p in reversed(phrases) if not stems(p) <= stems(name)}
    shown = [p for p in phrases if p in others.values() and not phrase_fault(p, target)]
    including = f", including {_series(shown[:_PHRASES_SHOWN])}" if shown else ""
    return Draft(
        name=name[:1].upper() + name[1:],
        definition=f"What the text says about {name}{including}.",
        favor=f"When it comes to {name}, there is good reason to support “{target}”.",
        against=f"When it comes to {name}, there is good reason to oppose “{target}”.",
        notes=("The poles are a plain template. Say in your own words what each side holds.",),
    )


def _series(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))

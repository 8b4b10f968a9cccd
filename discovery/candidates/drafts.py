"""A candidate's words, the checks on them, and the template for a draft that lacks some."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from discovery.candidates.phrases import phrase_fault
from discovery.reading.queries import Wording
from discovery.reading.words import stems, words
from discovery.scale import Poles

_LONGEST_NAME = 60
_SHORTEST_SENTENCE = 10
_LONGEST_SENTENCE = 300
_PHRASES_SHOWN = 3


@dataclass(frozen=True)
class Draft:
    """A dimension's words, and what the researcher should know about them."""

    name: str
    definition: str
    favor: str
    against: str
    notes: tuple[str, ...] = ()

    @property
    def wording(self) -> Wording:
        """These words as the reader takes them."""
        return Wording(self.favor, self.against, self.name, self.definition)


def doubts_about(draft: Draft, target: str) -> Iterator[str]:
    """Yield a note for each check that a model's `draft` fails. Its words stay as they are."""
    if stems(draft.name) and stems(draft.name) <= stems(target):
        yield "Its name only repeats the target. Check that it is more than the overall stance."
    if len(draft.name) > _LONGEST_NAME:
        yield "Its name is long for a column of a packet. Consider a shorter one."
    for problem in pole_faults(draft.favor, draft.against):
        yield f"Check the wording: {problem}."


def pole_faults(favor: str, against: str) -> Iterator[str]:
    for side, pole in ("favor", favor), ("against", against):
        if not is_sentence(pole):
            yield f"its {side} pole is not one sentence"
    if words(favor.casefold()) == words(against.casefold()):
        yield "its poles are the same"


def is_sentence(text: str) -> bool:
    """Counted in characters, because not every script has spaces between words."""
    shortest = _SHORTEST_SENTENCE if text.isascii() else _SHORTEST_SENTENCE // 2
    return shortest <= len(text) <= _LONGEST_SENTENCE


def plain_draft(name: str, target: str, phrases: Sequence[str] = ()) -> Draft:
    """Wording that is general, but cannot point the wrong way."""
    others = {stems(p): p for p in reversed(phrases) if not stems(p) <= stems(name)}
    shown = [p for p in phrases if p in others.values() and not phrase_fault(p, target)]
    including = f", including {_series(shown[:_PHRASES_SHOWN])}" if shown else ""
    return Draft(
        name=capitalized(name),
        definition=f"What the text says about {name}{including}.",
        favor=f"When it comes to {name}, there is good reason to support “{target}”.",
        against=f"When it comes to {name}, there is good reason to oppose “{target}”.",
        notes=("The poles are a plain template. Say in your own words what each side holds.",),
    )


def label_poles(target: str) -> Poles:
    """What the overall label means, until a person words it better."""
    return Poles(
        favor=f"The author is in favor of “{target}”.",
        against=f"The author is against “{target}”.",
    )


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def _series(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))

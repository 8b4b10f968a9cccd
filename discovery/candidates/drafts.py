"""A candidate's words: the checks that a draft must pass, and the template that replaces it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from discovery.candidates.phrases import phrase_fault
from discovery.candidates.words import stems, words
from discovery.scale import Poles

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


def name_fault(name: str, target: str) -> str | None:
    return phrase_fault(name, target) or ("too long" if len(name) > _LONGEST_NAME else None)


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

"""A candidate's words, the checks on them, and the template for a draft that lacks some."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from discovery.candidates.phrases import phrase_fault
from discovery.reading.queries import Wording
from discovery.reading.words import stems, words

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
    """Yield each reason why `favor` and `against` are no pair of poles."""
    for side, pole in ("favor", favor), ("against", against):
        if not _is_sentence(pole):
            yield f"its {side} pole is not one sentence"
    if words(favor.casefold()) == words(against.casefold()):
        yield "its poles are the same"


def _is_sentence(text: str) -> bool:
    """Counted in characters, because not every script has spaces between words."""
    shortest = _SHORTEST_SENTENCE if text.isascii() else _SHORTEST_SENTENCE // 2
    return shortest <= len(text) <= _LONGEST_SENTENCE


def related_phrases(name: str, target: str, phrases: Sequence[str]) -> str:
    """Return the first few of `phrases` that add to `name` and `target`, as "a, b and c"."""
    distinct: dict[frozenset[str], str] = {}
    for phrase in phrases:
        if not stems(phrase) <= stems(name) and not phrase_fault(phrase, target):
            distinct.setdefault(stems(phrase), phrase)
    shown = list(distinct.values())[:_PHRASES_SHOWN]
    return _series(shown) if shown else ""


def plain_draft(name: str, target: str, phrases: Sequence[str] = ()) -> Draft:
    """Return a template for the issue `name` with its `phrases`. It cannot point the wrong way."""
    related = related_phrases(name, target, phrases)
    including = f", including {related}" if related else ""
    return Draft(
        name=capitalized(name),
        definition=f"What the text says about {name}{including}.",
        favor=f"When it comes to {name}, there is good reason to support “{target}”.",
        against=f"When it comes to {name}, there is good reason to oppose “{target}”.",
        notes=("The poles are a plain template. Say in your own words what each side holds.",),
    )


def capitalized(text: str) -> str:
    """Return `text` with its first letter in upper case, and the rest as it is."""
    return text[:1].upper() + text[1:]


def _series(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))

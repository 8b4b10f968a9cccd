"""The disputed texts, as the page shows them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from discovery.agreement.disputes import NOTED, ListedText
from discovery.agreement.figures import Undefined
from discovery.agreement.target import TargetAgreement, listed_texts
from discovery.report.chart import side_colours
from discovery.scale import NOT_ADDRESSED, SKIP, Scale

MOST_LISTED = 200
PROJECTION = "label"

_KINDS = {
    PROJECTION: (
        "Same answers on the dimensions, different labels",
        "These are the texts that bear on projection, the pressing of several issues into one "
        "label. The annotators read them alike, and still summed them up differently. A slip looks "
        "the same, so these texts illustrate the cause and do not prove it.",
    ),
    "label_only": ("Different labels", "There are no answers on dimensions to compare."),
    "direction": (
        "Different answers on a dimension",
        "The annotators read these differently. Many on one dimension suggest unclear wording.",
    ),
    "addressed": (
        "Disputes on whether a dimension is addressed",
        "Many on one dimension suggest that its definition is too wide.",
    ),
    "strength": ("Same sides, different steps", "They differ only on how strong a stance is."),
    NOTED: ("Undisputed texts with a note", ""),
}
_SHOWN = {SKIP: "skipped", "": "no answer"}


class Line(NamedTuple):
    """One question of one text."""

    question: str
    split: bool
    answers: list[tuple[str, str, list[str]]]
    """Each answer, its colour, and who gave it; nobody is named where all did."""


class Card(NamedTuple):
    text: ListedText
    lines: list[Line]
    unaddressed: list[str]
    """The dimensions on which everyone said N/A."""
    tags: str
    """What the filters look for."""


class Listing(NamedTuple):
    kind: str
    title: str
    about: str
    total: int
    cards: list[Card]


class Disputes(NamedTuple):
    listings: list[Listing]
    annotators: list[str]
    """Those of the listed texts. A tag names one by position."""

    @property
    def lead(self) -> Listing | None:
        """Where the verdict points: the texts that bear on projection, if there are any."""
        return next((found for found in self.listings if found.cards), None)


def disputes(t: TargetAgreement) -> Disputes:
    kinds = {kind: (n, [*islice(texts, MOST_LISTED)]) for kind, n, texts in listed_texts(t)}
    kinds[PROJECTION][1].sort(key=lambda text: not text.conflicts)
    people = sorted({name for _, texts in kinds.values() for x in texts for name in x.answers})
    numbers = {name: number for number, name in enumerate(people)}
    sides = None if isinstance(t.poles, Undefined) else [*t.poles.values()]
    colours = side_colours(Scale.of(t.categories, sides, ordered=t.ordered))
    listings = [
        Listing(kind, *words, total, [_card(t, text, numbers, colours) for text in texts])
        for kind, words in _KINDS.items()
        for total, texts in [kinds.get(kind, (0, []))]
        if total or (kind == PROJECTION and t.dimensions)
    ]
    return Disputes(listings, people)


def _card(
    t: TargetAgreement, text: ListedText, numbers: dict[str, int], colours: dict[str, str]
) -> Card:
    columns = [*zip(*text.answers.values(), strict=True)]
    lines, unaddressed = [], []
    for question, column in zip(t.questions, columns, strict=True):
        if {*column} == {NOT_ADDRESSED}:
            unaddressed.append(question.name)
            continue
        answers = [
            (
                _SHOWN.get(answer, answer),
                colours.get(answer, "none"),
                [name for name, own in zip(text.answers, column, strict=True) if own == answer]
                * (votes < len(column)),
            )
            for answer, votes in Counter(column).most_common()
        ]
        lines.append(Line(question.name, len(_votes(column)) > 1, answers))
    tags = _tags([numbers[name] for name in text.answers], columns)
    return Card(text, lines, unaddressed, " ".join(dict.fromkeys(tags)))


def _tags(people: Sequence[int], columns: Sequence[Sequence[str]]) -> Iterator[str]:
    for question, column in enumerate(columns):
        votes = _votes(column)
        if votes.keys() - {NOT_ADDRESSED}:
            yield f"raises-{question}"
        if len(votes) > 1:
            yield f"split-{question}"
        for person, answer in zip(people, column, strict=True):
            yield f"by-{person}"
            if answer in votes and 2 * votes[answer] <= votes.total():
                yield f"apart-{person}"


def _votes(column: Sequence[str]) -> Counter[str]:
    return Counter(answer for answer in column if answer not in _SHOWN)

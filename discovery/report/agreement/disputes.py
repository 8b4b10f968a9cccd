"""The disputed texts, arranged as the cards and lists that the page shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from discovery.agreement.disputes import NOTED, ListedText
from discovery.agreement.figures import Undefined
from discovery.agreement.target import TargetAgreement, listed_texts
from discovery.report.chart import side_colours
from discovery.scale import NOT_ADDRESSED, SKIP, Scale

_MOST_LISTED = 200
_PROJECTION = "label"  # the kind of dispute in which only the labels differ
_NO_DIMENSION = "no_dimension"  # those of that kind which address no dimension

# The title and the explanation of each kind of dispute, in the page's order.
_KINDS = {
    _PROJECTION: (
        "Same answers on the dimensions, different labels",
        "These are the texts that bear on projection, the pressing of several issues into one "
        "label. The annotators read them alike, and still summed them up differently. A slip looks "
        "the same, so these texts illustrate the cause and do not prove it.",
    ),
    _NO_DIMENSION: (
        "Different labels, and no dimension addressed",
        "Nobody found any dimension in these, so they say nothing about how dimensions are "
        "weighed. Many suggest that the codebook lacks an issue, or that the label is unclear.",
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
_NON_ANSWERS = {SKIP: "skipped", "": "no answer"}


class CardLine(NamedTuple):
    """The answers to one question on one text.

    Attributes:
        question: The question's name.
        split: Whether annotators gave different answers.
        answers: Each answer, its colour, and who gave it. Nobody is named if everyone gave it.
    """

    question: str
    split: bool
    answers: list[tuple[str, str, list[str]]]


class DisputeCard(NamedTuple):
    """One text with everyone's answers.

    Attributes:
        text: The text, with its id and its notes.
        lines: The answers to each question, apart from those in `unaddressed`.
        unaddressed: The names of the dimensions on which everyone said N/A.
        tags: The words that the page's filters match, separated by spaces.
    """

    text: ListedText
    lines: list[CardLine]
    unaddressed: list[str]
    tags: str


class DisputeListing(NamedTuple):
    """The texts with one kind of dispute.

    Attributes:
        kind: The kind's key, as in `TargetAgreement.disputes`, or `no_dimension`.
        title: The list's heading.
        about: How to read the list.
        total: The number of texts of this kind.
        cards: The texts that are shown, which may be fewer.
    """

    kind: str
    title: str
    about: str
    total: int
    cards: list[DisputeCard]


class DisputedTexts(NamedTuple):
    """The disputed texts of one target.

    Attributes:
        listings: A list for each kind of dispute.
        annotators: Everyone who answered a listed text. Tags refer to them by index.
    """

    listings: list[DisputeListing]
    annotators: list[str]

    @property
    def lead(self) -> DisputeListing | None:
        """The first list that has any texts. The verdict links to it."""
        return next((listing for listing in self.listings if listing.cards), None)


def disputed_texts(target: TargetAgreement) -> DisputedTexts:
    """Return the texts of `target` that have a dispute or a note, at most 200 of each kind."""
    totals, shown = {}, {}
    for kind, total, texts in listed_texts(target):
        if kind != _PROJECTION:
            totals[kind], shown[kind] = total, list(islice(texts, _MOST_LISTED))
            continue
        parts: dict[str, list[ListedText]] = {_PROJECTION: [], _NO_DIMENSION: []}
        for text in sorted(texts, key=lambda text: not text.conflicts):
            given = {answer for _, *answers in text.answers.values() for answer in answers}
            is_addressed = given - {NOT_ADDRESSED, *_NON_ANSWERS}
            parts[_PROJECTION if is_addressed else _NO_DIMENSION].append(text)
        for part, own in parts.items():
            totals[part], shown[part] = len(own), own[:_MOST_LISTED]

    annotators = sorted({name for own in shown.values() for text in own for name in text.answers})
    numbers = {name: number for number, name in enumerate(annotators)}
    sides = None if isinstance(target.poles, Undefined) else list(target.poles.values())
    colours = side_colours(Scale.of(target.categories, sides, ordered=target.ordered))

    listings = []
    for kind, (title, about) in _KINDS.items():
        total = totals.get(kind, 0)
        # That no text bears on projection is a finding too, so that list is kept when empty.
        if total or (kind == _PROJECTION and target.dimensions):
            cards = [_card(target, text, numbers, colours) for text in shown.get(kind, [])]
            listings.append(DisputeListing(kind, title, about, total, cards))
    return DisputedTexts(listings, annotators)


def _card(
    target: TargetAgreement, text: ListedText, numbers: dict[str, int], colours: dict[str, str]
) -> DisputeCard:
    annotators = list(text.answers)
    by_question = list(zip(*text.answers.values(), strict=True))
    lines, unaddressed = [], []
    for question, answers in zip(target.questions, by_question, strict=True):
        if set(answers) == {NOT_ADDRESSED}:
            unaddressed.append(question.name)
        else:
            lines.append(_line(question.name, annotators, answers, colours))
    tags = _tags([numbers[name] for name in annotators], by_question)
    return DisputeCard(text, lines, unaddressed, " ".join(dict.fromkeys(tags)))


def _line(
    question: str, annotators: Sequence[str], answers: Sequence[str], colours: dict[str, str]
) -> CardLine:
    shown = []
    for answer, votes in Counter(answers).most_common():
        names = []
        if votes < len(answers):
            names = [name for name, own in zip(annotators, answers, strict=True) if own == answer]
        shown.append((_NON_ANSWERS.get(answer, answer), colours.get(answer, "none"), names))
    return CardLine(question, len(_votes(answers)) > 1, shown)


def _tags(annotators: Sequence[int], by_question: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield tags for the questions raised or disputed, and for who answered or lacks a majority."""
    for question, answers in enumerate(by_question):
        votes = _votes(answers)
        if votes.keys() - {NOT_ADDRESSED}:
            yield f"raises-{question}"
        if len(votes) > 1:
            yield f"split-{question}"
        for annotator, answer in zip(annotators, answers, strict=True):
            yield f"by-{annotator}"
            if answer in votes and 2 * votes[answer] <= votes.total():
                yield f"apart-{annotator}"


def _votes(answers: Sequence[str]) -> Counter[str]:
    return Counter(answer for answer in answers if answer not in _NON_ANSWERS)

"""Splitting checked answers by target, each with its own dimensions, categories and notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from discovery.agreement.answers import COLUMNS
from discovery.agreement.disputes import Particulars
from discovery.errors import counted, listing
from discovery.names import fold
from discovery.ratings.cells import AnswerCells
from discovery.ratings.layout import Layout
from discovery.ratings.shapes import counts
from discovery.ratings.vocabulary import NOTES
from discovery.scale import LABEL, NOT_ADDRESSED, SKIP, STANCES

_PLACEHOLDERS = ("unknown", "unsure")


@dataclass(frozen=True)
class TargetAnswers:
    """Everything that is needed to score one target."""

    target: str
    answers: pd.DataFrame
    """A row per answer: item, annotator, question, answer."""
    categories: list[str]
    """The declared categories, or else those that occur."""
    dimensions: list[str]
    texts: dict[str, str]
    particulars: Particulars
    is_declared: bool
    """Whether the categories were declared."""
    is_anonymous: bool
    """Whether the answers come from counts, which do not say who gave them."""


def split_targets(cells: AnswerCells) -> list[TargetAnswers]:
    """Return the answers of each target in `cells`, and describe each in the reading log."""
    # A table of several targets may have a column for each one's dimensions, blank for the rest.
    unanswered = set(cells.questions) - set(cells.frame["question"].unique())
    is_anonymous = cells.layout.shape == counts.SHAPE
    declared = cells.asked.categories
    if is_anonymous and not declared:
        offered = {cells.layout.answer(column.answer or "") for column in cells.layout.answers}
        declared = sorted(offered - {""})
    targets = []
    for name, frame in cells.frame.groupby("target", observed=True, sort=False):
        questions = unanswered | set(frame["question"].unique())
        texts = frame.loc[frame["text"] != "", ["item", "text"]].drop_duplicates("item")
        target = TargetAnswers(
            target=name,
            answers=frame[list(COLUMNS)],
            categories=list(declared or _infer_categories(cells, frame)),
            dimensions=[q for q in cells.questions if q in questions and q != LABEL],
            texts=dict(texts.itertuples(index=False)),
            particulars=_notes_and_skips(cells, frame),
            is_declared=bool(declared),
            is_anonymous=is_anonymous,
        )
        cells.reading.info(_describe(target))
        targets.append(target)
    return targets


def _describe(target: TargetAnswers) -> str:
    people = sorted(target.answers["annotator"].unique())
    who = f"{counted(len(people), 'annotator')} ({listing(people, most=8)})"
    return (
        f"{target.target}: {counted(len(target.answers), 'answer')} on "
        f"{counted(target.answers['item'].nunique(), 'text')} by "
        f"{'unnamed annotators' if target.is_anonymous else who}. "
        f"Questions: {listing([LABEL, *target.dimensions])}. "
        f"Categories: {listing(target.categories)}."
    )


def _infer_categories(cells: AnswerCells, frame: pd.DataFrame) -> list[str]:
    """Return the answers that occur, and warn about any that look like typing errors."""
    uses = {a: n for a, n in frame["answer"].value_counts().items() if n and a != NOT_ADDRESSED}
    for answer, n in uses.items():
        far_commoner = [other for other, m in uses.items() if m >= 3 * n]
        is_misspelled = bool(get_close_matches(answer, far_commoner, cutoff=0.85))
        many_answers = 100 if answer.isdigit() else 20
        is_rare = n == 1 and answer not in STANCES and len(frame) >= many_answers
        if answer in _PLACEHOLDERS or is_misspelled or is_rare:
            cells.reading.warn(
                f"{cells.place(frame[frame['answer'] == answer].iloc[0])}: {answer[:60]!r} "
                f"({counted(n, 'use')}) counts as a category of its own, which moves every AC1. "
                "If it is a slip, correct it; else it may belong in --missing or --na."
            )
    return sorted(uses)


def _notes_and_skips(cells: AnswerCells, frame: pd.DataFrame) -> Particulars:
    """Return the notes and skipped questions that go with `frame`, which is one target's cells."""
    notes: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    skips: set[tuple[str, str, str]] = set()
    for layout in cells.layouts:
        if len({(column.annotator, column.item) for column in layout.answers}) > 1:
            continue  # a row has several annotators or items, so a note on it is nobody's
        written = list(_notes(layout))
        skipped = list(_skips(layout, cells.questions))
        columns = [index for index, (owner, _) in enumerate(cells.columns) if owner is layout]
        numbers = [number for number, _ in written + skipped]
        rows = frame[frame["column"].isin(columns) & frame["row"].isin(numbers)]
        keys = {row: (item, name) for row, item, name in rows[["row", "item", "annotator"]].values}
        for number, note in written:
            if number in keys:
                notes[keys[number]][note] = None
        for number, question in skipped:
            if number in keys:
                item, annotator = keys[number]
                skips.add((item, annotator, question))
    return Particulars(notes={key: " ".join(texts) for key, texts in notes.items()}, skips=skips)


def _notes(layout: Layout) -> Iterator[tuple[int, str]]:
    """Yield the row number and the text of each note."""
    table = layout.table
    for column in layout.others:
        if fold(column) in NOTES:
            for number, cell in zip(table.numbers, table.cells[column], strict=True):
                if cell.strip():
                    yield number, cell.strip()


def _skips(layout: Layout, questions: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the row number and the question of each cell that says skip."""
    table = layout.table
    spelling = {fold(question): question for question in questions}
    for column in layout.answers:
        if not column.question or fold(column.question) not in spelling:
            continue
        answers = table.cells[column.name]
        if skip_cells := {cell for cell in set(answers) if fold(cell) == SKIP}:
            for number, cell in zip(table.numbers, answers, strict=True):
                if cell in skip_cells:
                    yield number, spelling[fold(column.question)]

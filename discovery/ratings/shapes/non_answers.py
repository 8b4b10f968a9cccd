"""Finding the columns of a wide table that hold no answers, such as ids, topics or a gold label."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from discovery.errors import listing
from discovery.files.tables.cells import as_number, is_prose
from discovery.names import fold
from discovery.progress import log
from discovery.ratings.layout import Layout, ShapeInDoubt, ShapeOption
from discovery.ratings.marks import answer_key
from discovery.ratings.vocabulary import CIRCUMSTANCES, INDEXES, RECORDS, SUMMARIES, has_word
from discovery.scale import STANCES

_FEW_ROWS = 5
_FEW_COLUMNS = 30


class _RowComparison(NamedTuple):
    """One column's value in a row, beside the other columns' answers in that row."""

    value: str
    others: list[str]
    others_agree: bool


class _AnswerGrid:
    """Columns that should all answer from one set of categories."""

    def __init__(self, layout: Layout, columns: Sequence[str]) -> None:
        self._layout = layout
        self.values = {column: layout.values(column) for column in columns}
        scales = [values for values in self.values.values() if not self._is_unique(values)]
        declared = {answer_key(name) for name in layout.asked.categories or STANCES}
        self._scale = declared | _common_scale(scales or list(self.values.values()), declared)

    def fit(self, column: str) -> float:
        """Return the share of the values in `column` that are on the common scale."""
        values = self.values[column]
        if not values:
            return 1
        return sum(values[value] for value in self._scale & values.keys()) / values.total()

    def names_rows(self, column: str) -> bool:
        """Return whether `column` has a different value in each row, which is not an answer."""
        values = self.values[column]
        fit = self.fit(column)
        is_off_scale = fit == 0 or (fit < 1 and self._is_unique(values))
        return is_off_scale and len(values) == len(self._layout.table) and len(self.values) > 2

    def _is_unique(self, values: Counter[str]) -> bool:
        return len(values) >= _FEW_ROWS and len(values) == len(self._layout.table)


def _common_scale(columns: Sequence[Counter[str]], declared: set[str]) -> set[str]:
    """Return the values that several columns hold, if columns link them to the commonest one.

    The link keeps two columns of yes and no, beside ten of stances, from vouching for each other.
    """
    columns_with = Counter(value for values in columns for value in values)
    shared = {value for value, number in columns_with.items() if number > 1}
    scale = (declared & columns_with.keys()) or {value for value, _ in columns_with.most_common(1)}
    if all(as_number(value) is not None for value in scale):
        scale |= {value for value in shared if as_number(value) is not None}
    while more := {v for values in columns if scale & values.keys() for v in values} - scale:
        scale |= more
    return scale & shared


def key_column(layout: Layout) -> str | None:
    """Return the first free column of `layout` if it names the rows, or else a saved index."""
    candidates = layout.candidates
    first = next(iter(candidates), None)
    if first and _AnswerGrid(layout, candidates).names_rows(first):
        return first
    index = [name for name in layout.others if fold(name) in INDEXES and name not in candidates]
    return next((name for name in index if layout.is_unique(name)), None)


def answer_columns(layout: Layout) -> list[str]:
    """Return the candidates of `layout`, after leaving out those that clearly hold no answers."""
    grid = _AnswerGrid(layout, layout.candidates)
    for column, values in grid.values.items():
        if has_word(column, SUMMARIES, CIRCUMSTANCES, RECORDS):
            layout.left_out[column] = "by its name, it holds no one's answers"
        elif grid.fit(column) < 0.5 and is_prose(list(values.elements())):
            layout.left_out[column] = "free text"
        elif grid.fit(column) < 0.5 and len(values) > _FEW_ROWS and grid.names_rows(column):
            layout.left_out[column] = "it differs on every row"
    return layout.candidates


def off_scale_columns(layout: Layout, columns: Sequence[str]) -> list[str]:
    """Return those of `columns` in `layout` that mostly hold values which the others do not."""
    grid = _AnswerGrid(layout, columns)
    return [column for column in grid.values if grid.fit(column) < 0.5]


def refuse_doubtful(layout: Layout, columns: Sequence[str], *, are_annotators: bool) -> None:
    """Ask the user about columns that are unlike the rest.

    Args:
        layout: The table.
        columns: The columns that would be read as answers.
        are_annotators: Whether each of them would be an annotator, and not a text.

    Raises:
        ShapeInDoubt: Some columns may hold no answers.
    """
    off_scale = off_scale_columns(layout, columns)
    doubts = dict.fromkeys(off_scale, "answers that no other column gives")
    if not doubts and 2 < len(columns) <= _FEW_COLUMNS and not layout.asked.categories:
        doubts = _derived_column(layout, columns)
    kept = [column for column in columns if column not in doubts]
    if doubts and len(kept) > 1:
        option = ShapeOption.ignoring(list(doubts), layout.asked)
        if are_annotators and len(kept) <= 12:
            option = ShapeOption(f"Only {listing(kept, most=4)} hold answers", {"annotators": kept})
        cause = f"{listing(doubts, most=4)} holds {next(iter(doubts.values()))}."
        advice = "If every column holds answers, list them all with --categories."
        raise ShapeInDoubt(layout, f"{layout.table.place()}: {cause}", option, advice=advice)


def _derived_column(layout: Layout, columns: Sequence[str]) -> dict[str, str]:
    """Find a column that marks agreement or a batch in the answers' own codes, and say which."""
    cells = layout.table.cells
    answers = [[layout.answer(cell) for cell in cells[name][:2000]] for name in columns]
    rows = list(zip(*answers, strict=True))
    for index, column in enumerate(columns):
        comparisons = []
        for row in rows:
            others = [answer for answer in row[:index] + row[index + 1 :] if answer]
            if row[index] and len(others) > 1:
                comparisons.append(_RowComparison(row[index], others, len(set(others)) == 1))
        if _marks_agreement(comparisons):
            return {column: "one value where the others agree, and only there"}
        if _numbers_batches(comparisons):
            return {column: "values in blocks, as a batch or a topic does"}
        _warn_of_majority(layout, column, comparisons)
    return {}


def _marks_agreement(rows: list[_RowComparison]) -> bool:
    """Return whether the column has one value where the others agree, and never elsewhere."""
    unanimous = [row for row in rows if row.others_agree]
    marks = {row.value for row in unanimous}
    agreed_answers = {row.others[0] for row in unanimous}
    if len(unanimous) < _FEW_ROWS or len(marks) != 1 or len(agreed_answers) < 2:
        return False
    elsewhere = {row.value for row in rows if not row.others_agree}
    return bool(elsewhere) and marks.isdisjoint(elsewhere)


def _numbers_batches(rows: list[_RowComparison]) -> bool:
    """Return whether the column holds numbers in unbroken runs, unrelated to the other columns."""
    values = [row.value for row in rows]
    distinct = set(values)
    changes = sum(before != after for before, after in pairwise(values))
    if len(values) <= 2 * _FEW_ROWS or changes >= len(distinct):
        return False
    if any(as_number(value) is None for value in distinct):
        return False
    matches = [row.value == row.others[0] for row in rows if row.others_agree]
    return sum(matches) < 0.75 * len(matches)


def _warn_of_majority(layout: Layout, column: str, rows: list[_RowComparison]) -> None:
    with_majority = []
    for row in rows:
        if not row.others_agree:
            (majority, votes), (_, runner_up_votes) = Counter(row.others).most_common(2)
            if votes > runner_up_votes:
                with_majority.append(row.value == majority)
    if len(with_majority) >= 2 * _FEW_ROWS and all(with_majority):
        log.warning(
            "%s: sides with the majority in all %d split texts. If it is no annotator, leave it "
            "out with --ignore-columns.",
            layout.table.place(column=column),
            len(with_majority),
        )

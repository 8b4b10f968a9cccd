"""Taking the answers out of tables, and keeping the place of each for error messages."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, count, repeat
from typing import Self

import numpy as np
import pandas as pd

from discovery.errors import InputError, counted, listing, suggestion
from discovery.files.tables.cells import as_number
from discovery.names import fold
from discovery.progress import log
from discovery.ratings.layout import ColumnOptions, Layout
from discovery.ratings.marks import answer_key
from discovery.scale import LABEL, MAX_DIMENSIONS

FIELDS = ("target", "item", "annotator", "question", "answer", "text")


@dataclass
class ReadingLog:
    """How the tables were read. Each line is logged at once, and kept for the report."""

    lines: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """The answers that the figures do not rest on, for the methods paragraph."""

    def info(self, line: str) -> None:
        """Log and keep `line`."""
        log.info("%s", line)
        self.lines.append(line)

    def warn(self, line: str) -> None:
        """Log `line` as a warning, and keep it."""
        log.warning("%s", line)
        self.lines.append(line)

    def leave_out(self, what: str, place: str = "") -> None:
        """Record that `what` was left out of the table at `place`."""
        self.info(f"{place}: left out {what}." if place else f"Left out {what}.")
        self.left_out.append(what)


@dataclass(frozen=True)
class AnswerCells:
    """The answers of one or more tables, each with the cell that it came from."""

    frame: pd.DataFrame
    """A row per filled cell: `FIELDS` as categoricals, the `row` and an index into `columns`."""
    layouts: Sequence[Layout]
    columns: Sequence[tuple[Layout, str]]
    """Each column of answers, as its table's layout and its name."""
    questions: Sequence[str]
    """The questions in the order of the tables, including those that nobody answered."""
    reading: ReadingLog

    @property
    def layout(self) -> Layout:
        """The layout of the first table."""
        return self.layouts[0]

    @property
    def asked(self) -> ColumnOptions:
        """What the user has specified about the columns."""
        return self.layout.asked

    def only(self, keep: pd.Series) -> Self:
        """Return the cells for which `keep` is true."""
        return replace(self, frame=self.frame[keep])

    def respelled(self, name: str, spelling: Callable[[str], str]) -> Self:
        """Return the cells with `spelling` applied to each value of the field `name`."""
        return replace(self, frame=self.frame.assign(**{name: respell(self.frame[name], spelling)}))

    def place(self, cell: pd.Series) -> str:
        """Describe where `cell`, a row of `frame`, stands in its file."""
        layout, column = self.columns[int(cell["column"])]
        return layout.table.place(int(cell["row"]), column)

    def first_few(self, rows: pd.DataFrame) -> str:
        """Describe where the first three of `rows` stand, and count the rest."""
        places = [self.place(cell) for _, cell in rows.head(3).iterrows()]
        more = f"; and {len(rows) - 3:,} more" if len(rows) > 3 else ""
        return "; ".join(places) + more


@dataclass
class _CategoricalBuilder:
    """Builds a long column of few distinct strings, storing each string once."""

    codes: "array[int]" = field(default_factory=lambda: array("i"))
    index: dict[str, int] = field(default_factory=lambda: defaultdict(count().__next__))

    def extend(self, values: Iterable[str]) -> None:
        """Append `values`. A new one gets the next free code."""
        self.codes.extend(map(self.index.__getitem__, values))

    def categorical(self) -> pd.Categorical:
        """Return the finished column."""
        return pd.Categorical.from_codes(np.asarray(self.codes), pd.Index(self.index, dtype=object))


def read_cells(layouts: Sequence[Layout], reading: ReadingLog) -> AnswerCells:
    """Take the answers out of tables.

    Args:
        layouts: The tables, each with what its columns hold.
        reading: Collects what is left out.

    Returns:
        The filled cells of all the tables, with their answers as typed.
    """
    strings = {name: _CategoricalBuilder() for name in FIELDS}
    rows, column_numbers = array("i"), array("i")
    columns: list[tuple[Layout, str]] = []
    targets: set[str] = set()
    origins = {layout.table.source.origin for layout in layouts}
    unnamed = origins.pop().stem if len(origins) == 1 else "All tables"
    for layout in layouts:
        table = layout.table
        named = _row_fields(layout, unnamed)
        targets.update(named["target"])
        for column in layout.answers:
            named["answer"] = cells = table.cells[column.name]
            # The index of each answer's row. In a table of counts, a row holds several answers.
            filled = _votes(cells) if column.answer else list(compress(count(), cells))
            for name, values in strings.items():
                if fixed := getattr(column, name, None):
                    values.extend(repeat(fixed, len(filled)))
                else:
                    values.extend(map(named[name].__getitem__, filled))
            rows.extend(map(table.numbers.__getitem__, filled))
            column_numbers.extend(repeat(len(columns), len(filled)))
            columns.append((layout, column.name))

    frame = pd.DataFrame({name: values.categorical() for name, values in strings.items()})
    frame["row"], frame["column"] = np.asarray(rows), np.asarray(column_numbers)
    for name in FIELDS[:-1]:
        frame[name] = respell(frame[name], tidy)
    if layouts[0].answers[0].answer:  # counts name nobody, so each text's votes are numbered
        nth = frame.groupby(["target", "item"], observed=True).cumcount()
        frame["annotator"] = respell(nth.astype("category"), lambda n: f"vote {int(n) + 1}")
    frame, questions = _settle_questions(frame[frame["answer"] != ""], layouts, reading)
    empty = {tidy(target) for target in targets} - set(frame["target"].unique()) - {""}
    if len(frame) and empty:
        reading.warn(f"Left out, with no answers: the target {listing(sorted(empty))}.")
    return AnswerCells(frame, layouts, columns, questions, reading)


def tidy(cell: str) -> str:
    """Return `cell` with single spaces between its words, and none around them."""
    return " ".join(cell.split())


def respell(column: pd.Series, spelling: Callable[[str], str]) -> pd.Series:
    """Return the categorical `column` with `spelling` applied, which may merge values."""
    spelled = np.array([spelling(value) for value in column.cat.categories], dtype=object)
    codes, values = pd.factorize(spelled)
    respelled = pd.Categorical.from_codes(codes[column.cat.codes], pd.Index(values, dtype=object))
    return pd.Series(respelled, index=column.index)


def _row_fields(layout: Layout, target: str) -> dict[str, Sequence[str]]:
    """Return each row's item, annotator, target and so on. A row's place fills in for a name."""
    table = layout.table
    named: Mapping[str, Sequence[str]] = {r: table.cells[name] for r, name in layout.roles.items()}
    prefix = f"{layout.owner} " if layout.owner else ""
    places = []
    if "item" not in named or "annotator" not in named:
        places = [f"{prefix}{table.source.unit} {number}" for number in table.numbers]
    blanks = {"target": [target] * len(table), "text": [""] * len(table)}
    return {"item": places, "annotator": places, **blanks, **named}


def _votes(counts: Sequence[str]) -> list[int]:
    """Return each row's index, repeated once for each of its votes."""
    numbers = (int(as_number(answer_key(cell)) or 0) for cell in counts)
    return [index for index, number in enumerate(numbers) for _ in range(number)]


def _settle_questions(
    frame: pd.DataFrame, layouts: Sequence[Layout], reading: ReadingLog
) -> tuple[pd.DataFrame, list[str]]:
    """Give each question one spelling, and keep the dimensions that were asked for."""
    asked = layouts[0].asked
    place = layouts[0].table.place()
    label = asked.label or LABEL
    in_headers = [c.question for layout in layouts for c in layout.answers if c.question]
    spellings = {LABEL: LABEL, fold(label): LABEL}
    for question in chain(in_headers, frame["question"].cat.categories):
        spellings.setdefault(fold(question), question)
    frame = frame.assign(question=respell(frame["question"], lambda name: spellings[fold(name)]))
    questions = [name for name in dict.fromkeys(spellings.values()) if name]

    if len(frame) and not in_headers and not (frame["question"] == LABEL).any():
        raise InputError(
            f"{place}: no row has the question {label!r}. Name the overall question "
            f"with --label-column. {suggestion(label, questions[1:])}"
        )
    if asked.dimensions is not None:
        chosen = [LABEL]
        for name in asked.dimensions:
            if fold(name) not in spellings:
                fix = suggestion(name, questions)
                raise InputError(f"{place}: has no question {name!r} for --dimensions. {fix}")
            chosen.append(spellings[fold(name)])
        questions = list(dict.fromkeys(chosen))
        is_kept = frame["question"].isin([*questions, ""])
        if others := int((~is_kept).sum()):
            reading.info(f"Left out {counted(others, 'answer')} to other questions.")
        frame = frame[is_kept]
    _check_dimension_count(frame, questions, place)
    return frame, questions


def _check_dimension_count(frame: pd.DataFrame, questions: Sequence[str], place: str) -> None:
    pairs = frame[["target", "question"]].drop_duplicates()
    unanswered = len(set(questions) - set(pairs["question"]))
    dimensions = unanswered + max(pairs["target"].value_counts(), default=0) - 1
    if dimensions > MAX_DIMENSIONS:
        raise InputError(
            f"{place}: has {dimensions:,} dimensions, over the limit of {MAX_DIMENSIONS} for a "
            "target. Name those to score with --dimensions."
        )

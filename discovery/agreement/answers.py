"""One target's answers coded as integers, which is the form that every statistic starts from."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from discovery.agreement.terms import Flags, Ints
from discovery.errors import InputError
from discovery.scale import LABEL, NOT_ADDRESSED, Poles, Scale

COLUMNS = ("item", "annotator", "question", "answer")

LABEL_COLUMN = 0
# Both codes are negative, so they index the last two entries of a lookup table.
MISSING_CODE = -1
NOT_ADDRESSED_CODE = -2

_Category = TypeVar("_Category", bound=Hashable)


@dataclass(frozen=True, eq=False)
class CodedAnswers:
    """Answers with one row for each text and annotator who answered it.

    A design in which each annotator sees few of the texts therefore takes no extra memory. Texts
    and annotators are numbered in the order of their names, and the rows are sorted by text, so no
    figure depends on the order of the input.

    Attributes:
        items: The ids of the texts.
        annotators: The names of the annotators.
        questions: The ids of the questions, with the label first and then the dimensions.
        categories: The answers on offer, apart from N/A.
        item: Each row's index into `items`.
        annotator: Each row's index into `annotators`.
        codes: The answers, as rows by questions. Each is an index into `categories`,
            `NOT_ADDRESSED_CODE` or `MISSING_CODE`.
        ordered: Whether the categories are steps on a scale.
    """

    items: Sequence[str]
    annotators: Sequence[str]
    questions: Sequence[str]
    categories: Sequence[str]
    item: Ints
    annotator: Ints
    codes: Ints
    ordered: bool = False

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        *,
        categories: Sequence[str],
        dimensions: Iterable[str],
        ordered: bool = False,
    ) -> Self:
        """Code a table of answers.

        Args:
            frame: A row for each answer, with the columns in `COLUMNS`. Rows whose answer is
                missing are dropped.
            categories: The answers on offer, apart from N/A.
            dimensions: The ids of the questions other than the label.
            ordered: Whether the categories are steps on a scale.

        Raises:
            InputError: If a column or a cell is missing, if a question or an answer is not
                declared, or if an annotator has two different answers to a question on a text.
        """
        require_columns(frame)
        frame = frame[frame["answer"].notna()]
        categories = distinct_categories(categories)
        questions = (LABEL, *dimensions)
        item, items = _number_by_name(frame["item"])
        annotator, annotators = _number_by_name(frame["annotator"])
        question = _positions(frame["question"], questions)
        answer = _positions(frame["answer"], (*categories, NOT_ADDRESSED))
        answer[answer == len(categories)] = NOT_ADDRESSED_CODE

        # One integer key stands for each pair of a text and an annotator.
        width = max(len(annotators), 1)
        row, keys = pd.factorize(item * width + annotator, sort=True)
        codes = np.full((len(keys), len(questions)), MISSING_CODE)
        codes[row, question] = answer
        overwritten = codes[row, question] != answer
        if overwritten.any():
            clash = frame.iloc[int(overwritten.argmax())]
            raise InputError(
                f"{clash['annotator']} has two different answers to {clash['question']!r} for "
                f"item {clash['item']}. Keep one."
            )
        return cls(
            items, annotators, questions, categories, keys // width, keys % width, codes, ordered
        )

    @property
    def dimensions(self) -> range:
        """The dimensions' columns in `codes`."""
        return range(1, len(self.questions))

    @property
    def coefficient(self) -> str:
        """The name of Gwet's coefficient for this scale."""
        return "AC2" if self.ordered else "AC1"

    @property
    def answer_names(self) -> tuple[str, ...]:
        """The answer that each code stands for. A missing answer is the empty string."""
        return (*self.categories, NOT_ADDRESSED, "")

    def counts(self, question: int, rows: Flags | None = None) -> Ints:
        """Count how many annotators chose each category for each text.

        Args:
            question: The question's column in `codes`.
            rows: Which rows to count. By default, all of them.

        Returns:
            The counts, as texts by categories. N/A and missing answers are not counted.
        """
        codes = self.codes[:, question]
        kept = codes >= 0 if rows is None else rows & (codes >= 0)
        q = len(self.categories)
        cells = np.bincount(self.item[kept] * q + codes[kept], minlength=len(self.items) * q)
        return cells.reshape(len(self.items), q)

    def others_counts(self, question: int) -> tuple[Ints, Ints]:
        """Count, for each answer to a question, what the text's other annotators chose.

        Args:
            question: The question's column in `codes`.

        Returns:
            The indices of the rows that chose a category, and the others' counts as those rows by
            categories.
        """
        rows = np.flatnonzero(self.codes[:, question] >= 0)
        counts = self.counts(question)[self.item[rows]]
        counts[np.arange(len(rows)), self.codes[rows, question]] -= 1
        return rows, counts

    def per_text(self, rows: Flags) -> Ints:
        """Return how many of the flagged `rows` each text has."""
        return np.bincount(self.item[rows], minlength=len(self.items))

    def signs(self, poles: tuple[str, str]) -> Ints:
        """Return `codes` with each answer in favor as 1, each against as -1 and the rest as 0.

        Args:
            poles: The favor and the against category.

        Raises:
            InputError: If the poles are not two of the categories.
        """
        favor, against = poles
        if favor == against or not set(poles) <= set(self.categories):
            raise InputError(
                f"The poles {favor!r} and {against!r} must be two of the categories "
                f"({', '.join(self.categories)})."
            )
        scale = Scale(tuple(self.categories), Poles(favor=favor, against=against), self.ordered)
        sign_of_code = np.array([*scale.signs.values(), 0, 0])  # the zeros are N/A and missing
        return sign_of_code[self.codes]

    def by_side(self, poles: tuple[str, str] | None) -> Self:
        """Merge the steps on each side of an ordered scale into one category.

        Args:
            poles: The favor and the against category, which name the merged categories.

        Returns:
            Answers with the categories favor, against and neither. If the scale is not ordered or
            has no poles, these answers themselves.
        """
        if not self.ordered or poles is None:
            return self
        code_of_sign = np.array([2, 0, 1])  # indexed by the signs 0, 1 and -1
        codes = np.where(self.codes < 0, self.codes, code_of_sign[self.signs(poles)])
        return replace(self, categories=(*poles, ""), codes=codes, ordered=False)


Answers = CodedAnswers


def require_columns(frame: pd.DataFrame) -> None:
    """Raise an `InputError` unless `frame` has all the columns in `COLUMNS`."""
    for column in COLUMNS:
        if column not in frame:
            raise InputError(
                f"The answers lack the column {column!r}. Give one row per answer, with the "
                f"columns {', '.join(COLUMNS)}."
            )


def distinct_categories(categories: Iterable[_Category]) -> tuple[_Category, ...]:
    """Return `categories` as a tuple. Raise an `InputError` for a repeat, or for one string."""
    declared = tuple(categories)
    if isinstance(categories, str) or len(set(declared)) < len(declared):
        raise InputError(f"categories must list each answer once, but is {categories!r}.")
    return declared


def _number_by_name(column: pd.Series) -> tuple[Ints, list[str]]:
    """Return each cell's index into the column's sorted, distinct values, and those values."""
    codes, values = pd.factorize(column)
    if (codes < 0).any():
        raise InputError(f"Row {column.index[codes.argmin()]} has no {column.name}. Fill it in.")
    # Converting only the distinct values to text is much faster than converting every cell.
    as_text = np.array([str(value) for value in values.tolist()], dtype=object)
    rank, names = pd.factorize(as_text, sort=True)
    return rank[codes], names.tolist()


def _positions(column: pd.Series, allowed: Sequence[str]) -> Ints:
    """Return each cell's index into `allowed`."""
    codes, values = _number_by_name(column)
    for code, value in enumerate(values):
        if value not in allowed:
            raise InputError(
                f"Row {column.index[np.argmax(codes == code)]} has the {column.name} {value!r}, "
                f"which is not one of {', '.join(allowed)}. Correct it or declare it."
            )
    return np.array([allowed.index(value) for value in values], dtype=np.int64)[codes]

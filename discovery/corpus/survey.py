"""Reading and checking the columns of `corpus.weight` and `corpus.cluster`."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

from discovery.corpus.files import ROWS_PER_FILE
from discovery.errors import InputError, counted
from discovery.files.tables import Source, is_rounded
from discovery.progress import log

_COMMA_NUMBER = re.compile(r"\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*")
_MAY_BE_THOUSANDS = re.compile(r"\s*[1-9]\d{0,2},\d{3}\s*")
_MISSING = frozenset({"", "NA", "N/A", "NaN", "nan", "NULL", "null", "#N/A", "."})


class Weights:
    """Turns the cells of a `column` of `source` into survey weights."""

    def __init__(self, source: Source, column: str) -> None:
        self._source = source
        self._column = column
        self._doubts: dict[int, str | None] = {}

    def read(self, cells: Sequence[str], numbers: Sequence[int]) -> list[float]:
        """Return the weights in `cells`, which are in the rows `numbers`, or raise `InputError`."""
        with suppress(ValueError):
            weights = list(map(float, cells))
            if math.isfinite(sum(weights)) and min(weights, default=0) >= 0:
                return weights
        return [self._weight(cell, number) for cell, number in zip(cells, numbers, strict=True)]

    def _weight(self, cell: str, number: int) -> float:
        has_comma = _COMMA_NUMBER.fullmatch(cell)
        if has_comma:
            file = number // ROWS_PER_FILE
            if file not in self._doubts:
                self._doubts[file] = self._comma_doubt(file)
            if doubt := self._doubts[file]:
                raise self._error(number, cell, doubt)
        try:
            weight = float(cell.replace(",", ".") if has_comma else cell)
        except ValueError:
            weight = math.nan
        if 0 <= weight < math.inf:
            return weight
        if weight < 0:
            cause = "is negative"
        elif weight == math.inf:
            cause = "is infinite"
        else:
            cause = "is not a number" if cell.strip() else "is empty"
        fix = "Write a number such as 1.25, or 0 for a row that should not count"
        raise self._error(number, cell, f"{cause}. {fix}")

    def _comma_doubt(self, file: int) -> str | None:
        """Return why a comma in the weights of a `file` need not be a decimal mark, if so."""
        fix = "Save the column with a decimal point and no mark for thousands, as in 1234.5"
        is_decimal = False
        for batch in self._source.batches([self._column]):
            for number, cell in zip(batch.numbers, batch.columns[0], strict=True):
                if number // ROWS_PER_FILE != file:
                    continue
                if re.search(r"\d\.\d", cell):
                    return f"has a comma, but {cell.strip()[:30]!r} has a point. {fix}"
                if not is_decimal and _COMMA_NUMBER.fullmatch(cell):
                    is_decimal = not _MAY_BE_THOUSANDS.fullmatch(cell)
        return None if is_decimal else f"has a comma that may mark decimals or thousands. {fix}"

    def _error(self, number: int, cell: str, problem: str) -> InputError:
        shown = f" {cell.strip()[:30]!r}" if cell.strip() else ""
        return InputError(
            f"{self._source.place(number, self._column)}: the weight{shown} {problem}."
        )


class Clusters:
    """Turns the cells of a `column` of `source` into the names of clusters."""

    def __init__(self, source: Source, column: str) -> None:
        self._source = source
        self._column = column
        self._empty = 0
        self._first_empty = 0

    def read(self, cells: Sequence[str], numbers: Sequence[int]) -> list[str]:
        """Return the clusters in `cells`. A row of `numbers` that has none gets one of its own.

        Raises:
            InputError: A spreadsheet has rounded a name, so that several clusters may share it.
        """
        # pandas writes 12 as 12.0 in a file that has a gap.
        names = [cell.strip().removesuffix(".0") for cell in cells]
        if _MISSING.isdisjoint(names) and "+" not in "".join(names):
            return names
        for index, (name, number) in enumerate(zip(names, numbers, strict=True)):
            if name in _MISSING:
                self._empty += 1
                self._first_empty = self._first_empty or number
                names[index] = f"(none {self._empty})"
            elif "+" in name and is_rounded(name):
                raise InputError(
                    f"{self._source.place(number, self._column)}: a spreadsheet has rounded the "
                    f"cluster {name}. Export the corpus again with that column as text."
                )
        return names

    def warn(self) -> None:
        """Log how many of the rows that were read had no cluster."""
        if self._empty:
            log.warning(
                "%s: names no cluster (%s in all). Each such row counts as a cluster of its own. "
                "Fill in the cells of rows that belong together.",
                self._source.place(self._first_empty, self._column),
                counted(self._empty, "row"),
            )

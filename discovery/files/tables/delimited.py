"""Delimited text such as CSV and TSV, and files with one text on each line."""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import Literal, NamedTuple

from discovery.errors import InputError
from discovery.files.tables.grid import GridSource, UnreadableRow
from discovery.files.tables.header import filled_width, find_header
from discovery.files.tables.source import BATCH, MAX_CELL, MAX_COLUMNS, Batch, Source, TableOptions
from discovery.files.text import open_text, read_lines
from discovery.names import fold

_DELIMITERS = ",\t;|"
_SNIFFED = 4_000_000


class DelimiterFit(NamedTuple):
    """How well a delimiter explains the start of a file. Larger is better."""

    splits: bool
    """Whether the header has more than one cell."""
    known_names: int
    """How many of the expected names the header has."""
    well_quoted: bool
    """Whether the quotes of the first line stand around whole cells."""
    regular: float
    """The share of rows that are as wide as the header. One that stops short counts half."""


class DelimitedSource(GridSource):
    """A delimited file. Its delimiter and quoting are detected unless `options` set them."""

    def __init__(
        self, path: Path, options: TableOptions, encoding: str, expect: Collection[str]
    ) -> None:
        super().__init__(path, options)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
        self._path = path
        self._encoding = encoding
        start = first_lines(path, encoding)
        self._delimiter = options.delimiter or _find_delimiter(path, start, expect)
        if options.quotes is None:
            self._quotes = not (self._delimiter == "\t" and _quotes_are_text(start))
        else:
            self._quotes = options.quotes
        self._read_header(expect)

    def _rows(self) -> Iterator[list[str]]:
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self._quotes else csv.QUOTE_NONE
        lines = read_lines(self._path, self._encoding)
        reader = csv.reader(lines, delimiter=self._delimiter, quoting=quoting, strict=True)
        for number in count(1):
            line = reader.line_num + 1
            try:
                yield next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                cause = (
                    f"a cell is over the limit of {MAX_CELL:,} characters, or is never closed"
                    if "limit" in str(error)
                    else "a cell opens with a quote that does not close at its end"
                )
                message = (
                    f'{self.place(number)}: {cause}. Inside a quoted cell, write "" for ". '
                    "For a corpus whose quotes are all part of the texts, set `quotes: false`."
                )
                if reader.line_num > line:  # it has swallowed other rows, which nobody can count
                    raise InputError(message) from None
                yield UnreadableRow(message)


class TextLinesSource(Source):
    """A file with one text on each line, and no header."""

    unit = "line"

    def __init__(self, path: Path, options: TableOptions, encoding: str) -> None:
        super().__init__(path, options)
        self._path = path
        self._encoding = encoding
        self.columns = ["text"]

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        for numbers, lines in numbered_lines(self._path, self._encoding):
            yield Batch(numbers, [[line.rstrip("\n") for line in lines] for _ in wanted])


def numbered_lines(path: Path, encoding: str) -> Iterator[tuple[list[int], list[str]]]:
    """Yield the non-blank lines of `path` in batches, each as its line numbers and its lines."""
    lines = enumerate(read_lines(path, encoding), 1)
    filled = ((number, line) for number, line in lines if not line.isspace())
    while batch := list(islice(filled, BATCH)):
        yield [number for number, _ in batch], [line for _, line in batch]


def is_table(path: Path, encoding: str, expect: Collection[str]) -> bool:
    """Return whether `path` has columns, and not just a text on each line.

    It has if a delimiter splits its header into `expect`ed names, or if tabs split nearly every
    line alike.
    """
    start = first_lines(path, encoding)
    fits = {delimiter: _fit(start, delimiter, expect) for delimiter in _DELIMITERS}
    return any(
        fit.splits and (fit.known_names or (delimiter == "\t" and fit.regular > 0.9))
        for delimiter, fit in fits.items()
    )


def first_lines(path: Path, encoding: str) -> list[str]:
    """Return the whole lines at the start of `path`, from which its format is detected."""
    with open_text(path, encoding) as file:
        lines = io.StringIO(file.read(_SNIFFED)).readlines()
        return lines[:-1] if file.read(1) else lines


def _find_delimiter(path: Path, lines: list[str], expect: Collection[str]) -> str:
    fits = {delimiter: _fit(lines, delimiter, expect) for delimiter in _DELIMITERS}
    candidates = [delimiter for delimiter, fit in fits.items() if fit.known_names] or list(fits)
    best, *others = sorted(candidates, key=lambda delimiter: fits[delimiter], reverse=True)
    if others and fits[best].splits and fits[best] == fits[others[0]]:
        raise InputError(
            f"{path}: both {best!r} and {others[0]!r} could separate its columns. "
            "Save it as xlsx or, for a corpus, set `delimiter`."
        )
    return best


def _fit(lines: list[str], delimiter: str, expect: Collection[str]) -> DelimiterFit:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # the real read reports it, with the row
        rows.extend(islice(csv.reader(lines, delimiter=delimiter), 200))
    rows = [row[: MAX_COLUMNS + 1] for row in rows]
    index = find_header(rows, expect)
    if index is None:
        return DelimiterFit(splits=False, known_names=0, well_quoted=False, regular=0.0)
    header = rows[index]
    widths = [len(row) for row in rows[index:] if filled_width(row)]
    short = sum(1 < width < len(header) for width in widths)
    return DelimiterFit(
        splits=len(header) > 1,
        known_names=len(set(map(fold, header)) & set(map(fold, expect))),
        well_quoted=delimiter == "\t" or _is_strict(lines[:1], delimiter),
        regular=(widths.count(len(header)) + short / 2) / len(widths),
    )


def _is_strict(lines: list[str], delimiter: str) -> bool:
    """Return whether `lines` follow CSV's rules for quotes."""
    try:
        for _ in csv.reader(lines, delimiter=delimiter, strict=True):
            pass
    except csv.Error as error:
        return "end of data" in str(error)  # the lines may stop inside a quoted cell
    return True


def _quotes_are_text(lines: list[str]) -> bool:
    """Return whether the quotes in a tab-separated file belong to its texts, as in SemEval's.

    They do when some cell opens with a quote that does not close at the cell's end, and either
    every line is a whole row or the file breaks CSV's rules.
    """
    rows = [line.rstrip("\n").split("\t") for line in lines if "\t" in line.strip()]
    opened = (cell for row in rows for cell in row if cell.startswith('"'))
    if all(_closes_at_end(cell) for cell in opened):
        return False
    if len({len(row) for row in rows}) == 1 and all("\t" in line for line in lines if line.strip()):
        return True
    return not _is_strict(lines, "\t")


def _closes_at_end(cell: str) -> bool:
    """Return whether the quote that opens `cell` is closed at its end, and no earlier."""
    _, quote, rest = cell[1:].replace('""', "").partition('"')
    return bool(quote) and not rest

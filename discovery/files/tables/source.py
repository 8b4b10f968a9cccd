"""The interface of every table format: column names, and batches of cells."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Literal

from pydantic import NonNegativeInt, field_validator

from discovery.errors import InputError, listing, suggestion
from discovery.files.schema import Section
from discovery.files.tables.origin import Origin
from discovery.files.text import BROKEN
from discovery.names import fold
from discovery.progress import log

MAX_CELL = 1_000_000
MAX_COLUMNS = 5_000
BATCH = 512

Format = Literal["csv", "lines", "jsonl", "json", "xlsx", "parquet", "spss", "stata"]


class TableOptions(Section):
    """Settings that override what the reader would detect from the file."""

    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    header_row: NonNegativeInt | None = None
    """The header's row, counted from 1, or 0 for a table with no header."""
    sheet: str | None = None
    replace_broken: bool = False

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            codecs.lookup(name)
        except LookupError:
            raise ValueError("is not an encoding. Try utf-8, utf-16 or cp1252.") from None
        return name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str) -> str:
        if delimiter in ("tab", "\\t"):
            return "\t"
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise ValueError('must be one character, such as "," or ";", or the word tab.')
        return delimiter


@dataclass
class Batch:
    """Consecutive rows of a table, held column by column."""

    numbers: Sequence[int]
    """Where each row stands in the file, as a spreadsheet or an editor counts."""
    columns: list[list[str]]
    damage: dict[int, str] = field(default_factory=dict)
    """The error message for each row that cannot be read, by its index in the batch."""


class NamedColumns(ABC):
    """Something with columns that can be looked up by a name as a user typed it."""

    columns: list[str]
    aliases: dict[str, str]
    """Other names by which a column can be found, such as the wording of a survey's question."""

    @abstractmethod
    def place(self, number: int | None = None, column: str | None = None) -> str:
        """Describe where row `number` and `column` are, or the table if neither is given.

        An example is `ana.xlsx, sheet 'Answers', cell D7 (label)`.
        """

    def find(self, name: str) -> str | None:
        """Return the column called `name`, ignoring case and stray spaces, or None."""
        matches = self._by_name.get(fold(name), [])
        if len(matches) > 1 and matches.count(name) != 1:
            raise InputError(f"{self.place()}: two columns are called {name!r}. Rename one.")
        return name if name in matches else next(iter(matches), None)

    def require(self, name: str, setting: str) -> str:
        """Return the column called `name`, or raise an `InputError` that cites `setting`."""
        if (column := self.find(name)) is None:
            fix = suggestion(name, self.columns)
            if fix.startswith("Did"):
                fix += f" The columns are {listing(self.columns)}."
            raise InputError(f"{self.place()}: has no column {name!r} for {setting}. {fix}")
        return column

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for column in self.columns:
            names.setdefault(fold(column), []).append(column)
        return {fold(alias): [column] for alias, column in self.aliases.items()} | names


class Source(NamedColumns):
    """An open table. Each format's subclass sets `columns` and implements `_batches`."""

    unit = "row"
    sheet: str | None = None
    like_sheets: Sequence[str] = ()
    """The workbook's other sheets that have the same columns."""
    headers: Mapping[str, set[str]] = MappingProxyType({})
    """The case-folded column names of each sheet of the workbook, unless one sheet was named."""
    doubtful_header: int | None = None
    """The row that was taken for the header, if it looks like the rows below it."""

    def __init__(self, origin: Origin, options: TableOptions) -> None:
        self.origin = origin
        self.options = options
        self.aliases = {}
        self.codes: dict[str, dict[str, float]] = {}
        """For each column whose values have an order in the file, the code or rank of each."""
        self.remarks: list[str] = []
        """Notes on what the reader skipped, which `warn` shows to the user."""

    @abstractmethod
    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        """Yield the cells of the columns at the indices `wanted`, without the empty rows."""

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """Yield the columns `names` in batches. Damaged rows are marked, and do not raise."""
        positions = [self.columns.index(name) for name in names]
        for batch in self._batches(positions):
            for name, cells in zip(names, batch.columns, strict=True):
                if not _is_undamaged("".join(cells)):
                    self._find_damage(batch, name, cells)
            yield batch

    def place(self, number: int | None = None, column: str | None = None) -> str:
        """Describe where row `number` and `column` are, or the table if neither is given."""
        parts = [str(self.origin)]
        if self.sheet is not None:
            parts.append(f"sheet {self.sheet!r}")
        if self.sheet is not None and number and column and column in self.columns:
            cell = cell_name(number, self.columns.index(column) + 1)
            return ", ".join([*parts, f"cell {cell} ({column})"])
        if number is not None:
            parts.append(f"{self.unit} {number}")
        if column:
            parts.append(f"column {column!r}")
        return ", ".join(parts)

    def warn(self) -> None:
        """Log each of the `remarks` as a warning."""
        for remark in self.remarks:
            log.warning("%s: %s", self.place(), remark)

    def require_header(self, setting: str | None) -> None:
        """Raise `InputError` if the row that was taken as the header looks like data.

        `setting` tells the user how to name the header's row, with `{}` for its number. It is None
        where there is no such setting.
        """
        if row := self.doubtful_header:
            doubt = f"{self.place(row)}: looks like the rows below it, so it may be no header."
            if setting is None:
                raise InputError(f"{doubt} Give it a header that names its columns.")
            raise InputError.two_readings(
                doubt,
                ("The table has no header", setting.format(0)),
                (f"Row {row} names the columns", setting.format(row)),
            )

    def check_width(self, columns: int) -> None:
        """Raise `InputError` if the number of `columns` is over the limit."""
        if columns > MAX_COLUMNS:
            raise InputError(
                f"{self.place()}: has {columns:,} columns, over the limit of {MAX_COLUMNS:,}. "
                "Delete any stray cell far to the right, or give each text or answer a row."
            )

    def _find_damage(self, batch: Batch, column: str, cells: list[str]) -> None:
        for index, cell in enumerate(cells):
            cells[index] = BROKEN.sub("\ufffd", cell)
            if len(cell) > MAX_CELL:
                cause = (
                    f"is over the limit of {MAX_CELL:,} characters for one text. "
                    "Split or remove it."
                )
            elif cells[index] != cell and not self.options.replace_broken:
                cause = (
                    "holds broken Unicode, such as half an emoji or a letter in another encoding. "
                    "Retype it and save the file as UTF-8. For a corpus, you can set `encoding`, "
                    "or `replace_broken: true`."
                )
            else:
                continue
            batch.damage.setdefault(index, f"{self.place(batch.numbers[index], column)}: {cause}")


def cell_name(row: int, column: int) -> str:
    """Return a spreadsheet's name for `row` and `column`, both counted from 1, such as `D7`."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    return str(xl_rowcol_to_cell(row - 1, column - 1))


def _is_undamaged(text: str) -> bool:
    """Check the joined `text` of many cells at once. If this fails, each is checked alone."""
    try:
        text.encode("utf-8")
    except UnicodeEncodeError:
        return False
    return len(text) <= MAX_CELL and "\x00" not in text

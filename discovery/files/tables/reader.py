"""Choose a file's format by what it holds, and read it streamed or whole."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from discovery.errors import InputError
from discovery.files.tables.delimited import Delimited, Lines, is_table
from discovery.files.tables.records import Json, JsonLines, is_json_lines
from discovery.files.tables.source import Source, TableOptions
from discovery.files.tables.workbook import Workbook
from discovery.files.text import find_encoding, open_bytes

_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}


class Row(NamedTuple):
    number: int
    """Where the row stands in the file; `Table.place` turns it into words."""
    cells: dict[str, str]


class Table:
    """A whole table, column by column. Iterating gives its rows."""

    def __init__(self, source: Source) -> None:
        if twice := [name for name in source.columns if source.columns.count(name) > 1]:
            raise InputError(f"{source.place()}: two columns are called {twice[0]!r}. Rename one.")
        self.path, self.columns = source.path, source.columns
        self.find, self.require, self.place = source.find, source.require, source.place
        self.numbers: list[int] = []
        self.cells: dict[str, list[str]] = {name: [] for name in self.columns}
        for batch in source.batches(self.columns):
            self.numbers.extend(batch.numbers)
            for column, cells in zip(self.cells.values(), batch.columns, strict=True):
                column.extend(cells)

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Row]:
        rows: Iterator[Sequence[str]] = zip(*self.cells.values(), strict=True)
        for number, cells in zip(self.numbers, rows, strict=True):
            yield Row(number, dict(zip(self.columns, cells, strict=True)))


def read_table(
    path: Path, options: TableOptions | None = None, *, expect: Collection[str] = ()
) -> Table:
    """Read a whole table. `expect` names likely columns, which helps to find the header."""
    return Table(open_table(path, options, expect=expect, whole=True))


def open_table(
    path: Path,
    options: TableOptions | None = None,
    *,
    expect: Collection[str] = (),
    whole: bool = False,
) -> Source:
    """Open a table for streaming. Unless `whole`, JSON Lines names its columns from its start."""
    options = options or TableOptions()
    with open_bytes(path) as file:
        kind = options.format or _SIGNATURES.get(file.read(4))
    if kind == "parquet":
        from discovery.files.tables.parquet import Parquet  # pyarrow is slow to import

        return Parquet(path, options)
    if kind == "xlsx":
        return Workbook(path, options, expect)
    encoding = options.encoding or find_encoding(path)
    match kind or _text_format(path, options, encoding, expect):
        case "jsonl":
            return JsonLines(path, options, encoding, whole)
        case "json":
            return Json(path, options, encoding)
        case "lines":
            return Lines(path, options, encoding)
    return Delimited(path, options, encoding, expect)


def _text_format(path: Path, options: TableOptions, encoding: str, expect: Collection[str]) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv") or options.delimiter or options.header_row:
        return "csv"
    if is_json_lines(path, encoding):
        return "jsonl"
    if suffix in (".jsonl", ".ndjson", ".json"):
        with open_bytes(path) as file:
            is_list = file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n").startswith(b"[")
        return "json" if suffix == ".json" or is_list else "jsonl"
    return "csv" if is_table(path, encoding, expect) else "lines"

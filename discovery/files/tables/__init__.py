"""Reading tables in every supported format, with every cell as text.

`read_table` loads a whole table, and `open_table` streams one. Both detect the format.
"""

from collections.abc import Collection
from pathlib import Path

from discovery.errors import InputError
from discovery.files.tables.cells import is_missing, is_rounded
from discovery.files.tables.delimited import DelimitedSource, TextLinesSource, is_table
from discovery.files.tables.folder import TextFolderSource
from discovery.files.tables.origin import Frame, Origin, Tables, origins
from discovery.files.tables.records import JsonLinesSource, JsonSource, is_json_lines
from discovery.files.tables.source import Format, Source, TableOptions
from discovery.files.tables.table import Row, Table
from discovery.files.tables.workbook import WorkbookSource
from discovery.files.text import find_encoding, open_bytes

__all__ = [
    "Frame",
    "Origin",
    "Row",
    "Source",
    "Table",
    "TableOptions",
    "Tables",
    "is_missing",
    "is_rounded",
    "open_table",
    "origins",
    "read_table",
]


_SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "xlsx",
    b"\xd0\xcf\x11\xe0": "xlsx",
    b"$FL2": "spss",
    b"$FL3": "spss",
    b"<stata_dta>": "stata",
}
_NOT_TABLES = {b"%PDF": "a PDF", b"{\\rtf": "an RTF document", b"SQLite format": "a database"}


def read_table(
    origin: Origin, options: TableOptions | None = None, *, expect: Collection[str] = ()
) -> Table:
    """Read a whole table into memory.

    Args:
        origin: A file, a folder of `.txt` files, or a DataFrame.
        options: Settings that override what would be detected.
        expect: Likely column names, which help to find the header.

    Returns:
        The table.

    Raises:
        InputError: The file is not a table, or a row is damaged.
    """
    return Table.read(open_table(origin, options, expect=expect, whole=True))


def open_table(
    origin: Origin,
    options: TableOptions | None = None,
    *,
    expect: Collection[str] = (),
    whole: bool = False,
) -> Source:
    """Open a table for reading in batches.

    Args:
        origin: A file, a folder of `.txt` files, or a DataFrame.
        options: Settings that override what would be detected.
        expect: Likely column names, which help to find the header.
        whole: Whether to look for columns in all of a JSON Lines file, and not only at its start.

    Returns:
        The open table.

    Raises:
        InputError: The file is not a table.
    """
    options = options or TableOptions()
    # pandas and pyarrow are slow to import, so each is imported only when it is needed.
    if isinstance(origin, Frame):
        from discovery.files.tables.frames import FrameSource

        return FrameSource(origin, origin.data, options, expect)
    if origin.is_dir():
        return TextFolderSource(origin, options)
    match kind := options.format or _binary_format(origin):
        case "parquet":
            from discovery.files.tables.parquet import ParquetSource

            return ParquetSource(origin, options)
        case "spss" | "stata":
            from discovery.files.tables.frames import StatisticsSource

            return StatisticsSource(origin, kind, options, expect)
        case "xlsx":
            return WorkbookSource(origin, options, expect)
    encoding = options.encoding or find_encoding(origin)
    match kind or _text_format(origin, options, encoding, expect):
        case "jsonl":
            return JsonLinesSource(origin, options, encoding, expect, whole)
        case "json":
            return JsonSource(origin, options, encoding, expect)
        case "lines":
            return TextLinesSource(origin, options, encoding)
    return DelimitedSource(origin, options, encoding, expect)


def _binary_format(path: Path) -> Format | None:
    with open_bytes(path) as file:
        start = file.read(16)
    for signature, kind in _NOT_TABLES.items():
        if start.startswith(signature):
            raise InputError(f"{path}: is {kind}, not a table. Give its rows as xlsx or CSV.")
    for signature, binary_format in _SIGNATURES.items():
        if start.startswith(signature):
            return binary_format
    return "stata" if path.suffix.lower() == ".dta" else None  # no signature before Stata 13


def _text_format(path: Path, options: TableOptions, encoding: str, expect: Collection[str]) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".tsv") or options.delimiter or options.header_row is not None:
        return "csv"
    if is_json_lines(path, encoding):
        return "jsonl"
    with open_bytes(path) as file:
        start = file.read(64).translate(None, b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")
    if suffix in (".jsonl", ".ndjson"):
        return "json" if start.startswith(b"[") else "jsonl"
    if suffix == ".json" or start.startswith(b'[{"'):
        return "json"
    return "csv" if is_table(path, encoding, expect) else "lines"

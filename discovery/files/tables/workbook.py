"""Spreadsheets in the xlsx, xls and ods formats."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from discovery.errors import InputError, listing, suggestion
from discovery.files.tables.cells import cell_text
from discovery.files.tables.grid import GridSource
from discovery.files.tables.header import filled_width, find_header
from discovery.files.tables.source import MAX_COLUMNS, TableOptions, cell_name
from discovery.names import fold

MAX_UNPACKED = 500_000_000
MAX_CELLS = 20_000_000

_TOP = 50
_OTHER_ARCHIVES = {"word/document.xml": "a Word document", "ppt/presentation.xml": "a slide deck"}

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class WorkbookSource(GridSource):
    """One sheet of a workbook: the named one, or else the first with most expected names."""

    def __init__(self, path: Path, options: TableOptions, expect: Collection[str]) -> None:
        super().__init__(path, options)
        with _opening(path):
            oversized = _sheets_past_limits(path)
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                self.sheet = self._choose(book, oversized, expect)
                self._values = book.get_sheet_by_name(self.sheet).to_python(skip_empty_area=False)
        self._read_header(expect)

    def _choose(
        self, book: CalamineWorkbook, oversized: dict[str, str], expect: Collection[str]
    ) -> str:
        """Return the name of the sheet to read, and note the sheets that are not read."""
        names = self._allowed_sheets(book)
        unread = [name for name in names if name in oversized]
        headers = {}
        for name in names:
            if name not in oversized and (header := _header(book, name, expect)):
                headers[name] = header
        expected = set(map(fold, expect))
        hits = {name: len(header & expected) for name, header in headers.items()}
        if unread and not any(hits.values()):
            raise InputError(f"{self.origin}, {oversized[unread[0]]}")
        if not hits:
            raise InputError(f"{self.origin}: is empty. Give a table with a row of column names.")
        self.headers = headers
        chosen = max(hits, key=lambda name: hits[name])
        self.remarks += [f"left out {oversized[name]}" for name in unread]
        self._note_other_sheets(chosen, headers, hits, unread)
        return chosen

    def _allowed_sheets(self, book: CalamineWorkbook) -> list[str]:
        wanted = self.options.sheet
        if wanted is None:
            return book.sheet_names
        names = [name for name in book.sheet_names if fold(name) == fold(wanted)]
        if not names:
            fix = suggestion(wanted, book.sheet_names)
            raise InputError(f"{self.origin}: has no sheet {wanted!r}. {fix}")
        return names

    def _note_other_sheets(
        self, chosen: str, headers: dict[str, set[str]], hits: dict[str, int], unread: list[str]
    ) -> None:
        others = [name for name in headers if name != chosen]
        # Two thirds of the columns are enough: one annotator's sheet may have a column of notes.
        columns = headers[chosen]
        alike = [name for name in others if 3 * len(headers[name] & columns) >= 2 * len(columns)]
        self.like_sheets = alike + unread if alike else []
        if rivals := [name for name in others if name in alike or hits[name] == hits[chosen]]:
            self.remarks.append(f"the workbook has several sheets. Not read: {listing(rivals)}.")

    def _rows(self) -> Iterator[list[str]]:
        for row in self._values:
            is_empty = row.count("") == len(row)
            yield [] if is_empty else list(map(cell_text, row))

    def _width_error(self, number: int, row: list[str]) -> str:
        cell = cell_name(number, filled_width(row))
        return (
            f"{self.place()}, cell {cell}: stands apart from the table. "
            "Delete it, or give its column a name in the header."
        )


def _header(book: CalamineWorkbook, name: str, expect: Collection[str]) -> set[str]:
    sheet = book.get_sheet_by_name(name)
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=True, nrows=_TOP)]
    index = find_header(rows, expect)
    return set() if index is None else set(map(fold, rows[index])) - {""}


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except OverflowError:
        raise InputError(
            f"{path}: has a cell that is formatted as a date or a duration, and whose number is "
            "too large for one. Set the format of such columns to General or Text."
        ) from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, KeyError) as error:
        raise InputError(
            f"{path}: cannot be opened as a workbook ({error}). "
            "Save it again as xlsx, with no password."
        ) from None


def _sheets_past_limits(path: Path) -> dict[str, str]:
    """Return an error message for each sheet that is too large. No xls sheet can be."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        _check_is_workbook(path, archive.namelist())
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED:
            raise InputError(
                f"{path}: unpacks to {size // 10**6:,} MB, over the limit of "
                f"{MAX_UNPACKED // 10**6} MB for a workbook. Save the sheet as CSV."
            )
        oversized = {
            name: f"sheet {name!r}: reaches to {cell_name(rows, columns)}, over the limit of "
            f"{MAX_CELLS:,} cells or {MAX_COLUMNS:,} columns for a sheet. Delete any stray cell "
            "far from the table (Ctrl+End goes there), or save the sheet as CSV."
            for name, (rows, columns) in _sheet_extents(archive).items()
            if rows * columns > MAX_CELLS or columns > MAX_COLUMNS
        }
        if oversized and "content.xml" in archive.namelist():  # ods sheets are all loaded at once
            raise InputError(f"{path}, {next(iter(oversized.values()))}")
    return oversized


def _check_is_workbook(path: Path, members: list[str]) -> None:
    for member, kind in _OTHER_ARCHIVES.items():
        if member in members:
            raise InputError(
                f"{path}: is {kind}, not a table. Copy its texts into a spreadsheet, or save them "
                "as a .txt file with one text a line."
            )
    if not any(member.startswith("xl/") or member == "content.xml" for member in members):
        raise InputError(f"{path}: is a zip archive. Unpack it, and name the files in it.")


def _sheet_extents(archive: ZipFile) -> dict[str, tuple[int, int]]:
    """Return the last filled row and column of each sheet, without loading the sheets.

    The library holds a sheet as one full rectangle, so a single stray cell can cost gigabytes.
    """
    if "content.xml" in archive.namelist():
        with archive.open("content.xml") as content:
            return dict(_ods_extents(content))
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    extents = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        ids = [value for key, value in sheet.items() if key.endswith("}id") and value]
        part = parts[ids[0]] if ids else ""
        if part:
            with archive.open("xl/" + part.lstrip("/").removeprefix("xl/")) as content:
                extents[sheet.get("name", "")] = _xlsx_extent(content)
    return extents


def _xlsx_extent(content: IO[bytes]) -> tuple[int, int]:
    last_row = 0
    columns: set[bytes] = set()
    overlap = b""  # a cell's tag may span two blocks
    while block := content.read(1 << 20):
        cells = _FILLED_CELL.findall(overlap + block)
        columns.update(column for column, _ in cells)
        last_row = max(last_row, max((int(row) for _, row in cells), default=0))
        overlap = block[-200:]
    return last_row, max(map(_column_number, columns), default=0)


def _column_number(letters: bytes) -> int:
    """Return 1 for `A`, 27 for `AA`, and so on."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _ods_extents(content: IO[bytes]) -> Iterator[tuple[str, tuple[int, int]]]:
    row = rows = columns = 0
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_ODS}table-row":
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            column = 0
            for cell in element:
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                    rows, columns = row, max(columns, column)
            element.clear()
        elif element.tag == f"{_ODS}table":
            yield element.get(f"{_ODS}name", ""), (rows, columns)
            row = rows = columns = 0

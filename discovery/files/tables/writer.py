"""Writing CSV that is safe to open in a spreadsheet, because no cell can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"[=+\-@\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+(\.\d+)?)?")


def inert(cell: str) -> str:
    """Return `cell` with a leading apostrophe if a spreadsheet would read it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """Return `header` and `rows` as CSV with this `delimiter`.

    Texts are made inert, numbers are written as they are, and None is an empty cell.
    """
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(inert(cell) if isinstance(cell, str) else cell for cell in row)
    return stream.getvalue()

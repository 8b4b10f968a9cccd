"""Large CSV files through Arrow's parser, for as long as they are beyond doubt.

Arrow is many times as fast as the `csv` module, but forgives stray quotes silently. So each block
is first shown to be strict UTF-8 CSV, on which the two agree. At the first block that is not, this
stops, and the careful reader takes over and names any fault.
"""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from discovery.files.tables.source import MAX_CELL, ArrowBatch

BLOCK = MAX_CELL // 2
"""With the start of a row carried over from the block before, no cell can pass the limit."""

_QUOTE, _RETURN, _NEWLINE = b'"\r\n'


def strict_tables(
    file: BinaryIO, *, delimiter: str, quotes: bool, skip: int, width: int
) -> Iterator[tuple[pa.Table, int]]:
    """The rows after the first `skip`, empty ones too, and the offset at which each table ends."""
    names = [str(index) for index in range(width)]
    options = {
        "read_options": pa.csv.ReadOptions(
            use_threads=False, block_size=2 * BLOCK + 1, column_names=names
        ),
        "parse_options": pa.csv.ParseOptions(
            delimiter=delimiter,
            quote_char=quotes and '"',
            newlines_in_values=True,
            ignore_empty_lines=False,
        ),
        "convert_options": pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    }
    rest = file.read(len(BOM_UTF8)).removeprefix(BOM_UTF8)
    while len(rest) < BLOCK and (more := file.read(BLOCK)):
        block = rest + more
        ends = _row_ends(block, delimiter, quotes)
        if ends is None or len(ends) <= skip:
            return
        rows = block[ends[skip - 1] if skip else 0 : ends[-1]]
        if b"\r" in rows:
            rows = rows.replace(b"\r\n", b"\n")
        if b"\x00" in rows or rows.startswith(BOM_UTF8):
            return
        try:
            table = pa.csv.read_csv(pa.py_buffer(rows), **options)
        except pa.ArrowInvalid:
            return
        rest, skip = block[ends[-1] :], 0
        yield table, file.tell() - len(rest)


def filled_rows(table: pa.Table, wanted: Sequence[int], first_number: int) -> ArrowBatch:
    """The wanted columns of the rows that hold more than white space."""
    filled = np.zeros(len(table), dtype=bool)
    for column in table.columns:
        filled |= pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() > 0
        if filled.all():
            break
    kept = table.select(wanted) if filled.all() else table.select(wanted).filter(filled)
    columns = [column.combine_chunks() for column in kept.columns]
    return ArrowBatch(first_number + np.flatnonzero(filled), columns)


def _row_ends(block: bytes, delimiter: str, quotes: bool) -> NDArray[np.intp] | None:
    """Where each whole row ends. None for a bare CR, or a quote not around a cell or doubled."""
    data = np.frombuffer(block, dtype=np.uint8)
    if b"\r" in block and (data[np.flatnonzero(data[:-1] == _RETURN) + 1] != _NEWLINE).any():
        return None
    newlines = np.flatnonzero(data == _NEWLINE)
    if not quotes:
        return newlines + 1
    marks = np.flatnonzero(data == _QUOTE)
    opening, closing = marks[::2], marks[1::2]
    beside = data[np.concatenate([opening[opening > 0] - 1, closing[closing < len(data) - 1] + 1])]
    if not np.isin(beside, [_QUOTE, _RETURN, _NEWLINE, ord(delimiter)], kind="table").all():
        return None
    return np.extract(np.searchsorted(marks, newlines) % 2 == 0, newlines + 1)

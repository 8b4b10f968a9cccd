"""The base of the formats that have rows of cells under a header, such as CSV and xlsx."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from operator import itemgetter

from discovery.errors import InputError, counted
from discovery.files.tables.header import (
    CellRows,
    Header,
    filled_width,
    find_header,
    looks_like_data,
    read_header,
)
from discovery.files.tables.source import BATCH, Batch, Source

_HEAD_ROWS = 1000
_MANY_SHORT = 0.2


class UnreadableRow(list[str]):
    """A placeholder for a row that could not be split into cells, with the error `message`."""

    def __init__(self, message: str) -> None:
        super().__init__()
        self.message = message


class GridSource(Source):
    """A table whose header is among its first rows. A later row of another width is damaged."""

    first_number = 1

    @abstractmethod
    def _rows(self) -> Iterator[list[str]]:
        """Yield every row from the top of the file, including empty ones."""

    def _read_header(self, expect: Collection[str]) -> None:
        head = []
        for row in islice(self._rows(), _HEAD_ROWS):
            self.check_width(filled_width(row))
            head.append(row)
        header = self._find_header(head, expect)
        body = [row for row in head[header.rows.stop :] if filled_width(row)]
        # Cells under no name make a column only where the header's row reaches that far.
        reach = max(map(len, head[header.rows.start : header.rows.stop] or body))
        widest = max((filled_width(row) for row in body), default=0)
        width = max(len(header.names), min(widest, reach))
        names = list(header.names) + [""] * (width - len(header.names))
        self.columns = [name or f"column {i}" for i, name in enumerate(names, 1)]
        uses = Counter(header.other_names)
        pairs = zip(header.other_names, self.columns, strict=False)
        self.aliases |= {name: column for name, column in pairs if name and uses[name] == 1}
        self._body_start = header.rows.stop
        self._may_be_short = _drops_last_blanks(body, width)
        is_guess = self.options.header_row is None and not header.other_names
        if is_guess and looks_like_data(head[header.rows[-1]], body, expect):
            self.doubtful_header = header.rows.stop

    def _find_header(self, head: CellRows, expect: Collection[str]) -> Header:
        header_row = self.options.header_row
        if header_row == 0 and any(map(filled_width, head)):
            return Header(range(0), [])
        index = header_row - 1 if header_row else find_header(head, expect)
        for row in head[:index]:
            if isinstance(row, UnreadableRow) and not header_row:
                raise InputError(row.message)
        if index is None or index >= len(head) or not filled_width(head[index]):
            raise InputError(
                f"{self.place()}: is empty where the header should be. "
                "Give a table with a row of column names."
            )
        header = read_header(head, index)
        above = sum(1 for row in head[: header.rows.start] if filled_width(row))
        if above and not header_row:
            self.remarks.append(
                f"row {header.rows.start + 1} is taken as the header, and "
                f"{counted(above, 'row')} above it skipped."
            )
        return header

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        body = islice(self._rows(), self._body_start, None)
        start = self._body_start + self.first_number
        while rows := list(islice(body, BATCH)):
            batch = Batch(range(start, start + len(rows)), [])
            start += len(rows)
            if not _are_regular(rows, len(self.columns)):
                batch, rows = self._check_each_row(batch.numbers, rows)
            batch.columns = [list(map(itemgetter(i), rows)) for i in wanted]
            yield batch

    def _check_each_row(
        self, numbers: Sequence[int], rows: list[list[str]]
    ) -> tuple[Batch, list[list[str]]]:
        """Return a batch that notes the damaged rows, and the non-empty rows padded to width."""
        kept_numbers: list[int] = []
        kept_rows = []
        damage = {}
        for number, row in zip(numbers, rows, strict=True):
            if not filled_width(row) and not isinstance(row, UnreadableRow):
                continue
            if error := self._row_error(number, row):
                damage[len(kept_numbers)] = error
            kept_numbers.append(number)
            kept_rows.append(row + [""] * (len(self.columns) - len(row)))
        return Batch(kept_numbers, [], damage), kept_rows

    def _row_error(self, number: int, row: list[str]) -> str | None:
        if isinstance(row, UnreadableRow):
            return row.message
        width = len(self.columns)
        is_whole = len(row) >= width or (self._may_be_short and len(row) > 1)
        return None if is_whole and filled_width(row) <= width else self._width_error(number, row)

    def _width_error(self, number: int, row: list[str]) -> str:
        return (
            f"{self.place(number)}: has {counted(len(row), 'cell')}, but the table has "
            f"{counted(len(self.columns), 'column')}. Fix the row: a text that holds the "
            'delimiter or a line break needs "double quotes" around it. For a corpus, '
            "`delimiter`, `header_row` and `format` say how the file is laid out."
        )


def _drops_last_blanks(body: CellRows, width: int) -> bool:
    """Return whether the file's writer omits trailing blank cells, as MTurk does."""
    short = sum(len(row) < width for row in body)
    kept_blank = sum(len(row) >= width and not row[width - 1] for row in body)
    return short >= max(2, _MANY_SHORT * len(body), 10 * kept_blank)


def _are_regular(rows: list[list[str]], width: int) -> bool:
    """Return whether every row has `width` cells and a filled first one.

    Nearly every batch passes this test, which runs at C speed.
    """
    return set(map(len, rows)) == {width} and all(map(str.strip, map(itemgetter(0), rows)))

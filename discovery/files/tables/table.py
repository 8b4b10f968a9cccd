"""A whole table in memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple, Self

from discovery.errors import InputError
from discovery.files.tables.source import NamedColumns, Source


class Row(NamedTuple):
    """One row of a table, with its cells by column."""

    number: int
    """Where the row stands in the file; `Table.place` turns it into words."""
    cells: dict[str, str]


@dataclass(eq=False)
class Table(NamedColumns):
    """A table that is held column by column. Iterating over it yields its rows."""

    source: Source
    numbers: list[int]
    columns: list[str]
    cells: dict[str, list[str]]
    """The cells of the `columns`, and of hidden columns such as a tool's timestamps."""
    aliases: dict[str, str]
    tool: str | None = None
    """The tool that exported it."""
    left_out: list[str] = field(default_factory=list)
    """Descriptions of the file's rows that are not in this table."""

    @classmethod
    def read(cls, source: Source) -> Self:
        """Return all of `source`. Raise `InputError` for a damaged row or a repeated name."""
        if twice := [name for name, times in Counter(source.columns).items() if times > 1]:
            raise InputError(f"{source.place()}: two columns are called {twice[0]!r}. Rename one.")
        table = cls(source, [], source.columns, {c: [] for c in source.columns}, source.aliases)
        interned: dict[str, str] = {}  # equal cells share one string, which saves memory
        for batch in source.batches(source.columns):
            if batch.damage:
                raise InputError(batch.damage[min(batch.damage)])
            table.numbers.extend(batch.numbers)
            for column, cells in zip(table.cells.values(), batch.columns, strict=True):
                column.extend(map(interned.setdefault, cells, cells))
        return table

    def only(self, keep: Sequence[bool]) -> Self:
        """Return a table of the rows for which `keep` is true."""
        cells = {name: list(compress(column, keep)) for name, column in self.cells.items()}
        return replace(self, numbers=list(compress(self.numbers, keep)), cells=cells)

    def place(self, number: int | None = None, column: str | None = None) -> str:
        """Describe where row `number` and `column` are, in the file's own names."""
        return self.source.place(number, self.name_in_file(column) if column else None)

    def name_in_file(self, column: str) -> str:
        """Return the name that `column` has in the file, before any renaming."""
        if column in self.source.columns:
            return column
        return next((alias for alias, name in self.aliases.items() if name == column), column)

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Row]:
        rows = zip(*(self.cells[name] for name in self.columns), strict=True)
        for number, cells in zip(self.numbers, rows, strict=True):
            yield Row(number, dict(zip(self.columns, cells, strict=True)))

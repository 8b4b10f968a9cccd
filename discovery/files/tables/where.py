"""Filtering a table's rows by the values in their columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from discovery.errors import InputError, counted, listing
from discovery.files.tables.cells import as_texts, value_key
from discovery.files.tables.source import NamedColumns
from discovery.files.tables.table import Table

Where = Mapping[str, str | Sequence[str]]
"""For each column, the value or the values to keep."""

_VALUES_KEPT = 1000


class RowFilter:
    """Tests rows against conditions, and remembers the values seen for an error message.

    Args:
        table: The table whose columns the conditions name.
        where: The conditions.
        setting: The flag or config key that gave them.
    """

    def __init__(self, table: NamedColumns, where: Where, setting: str) -> None:
        self._table = table
        self._setting = setting
        self.allowed = {
            table.require(name, setting): set(map(value_key, as_texts(values)))
            for name, values in where.items()
        }
        self._seen: dict[str, dict[str, None]] = {name: {} for name in self.allowed}

    def matches(self, cells: Mapping[str, Sequence[str]]) -> list[bool]:
        """Return whether each row of `cells` is kept, or an empty list if there is no condition."""
        for name, seen in self._seen.items():
            if len(seen) < _VALUES_KEPT:
                seen.update(dict.fromkeys(cell[:60] for cell in cells[name]))
        tests = [
            [value_key(c) in values for c in cells[name]] for name, values in self.allowed.items()
        ]
        return list(map(all, zip(*tests, strict=True)))

    def nothing_matched(self) -> InputError:
        """Return the error for conditions that no row meets."""
        there = "; ".join(
            f"{name!r} holds {listing(values, most=20)}" for name, values in self._seen.items()
        )
        return InputError(
            f"{self._table.place()}: no row matches {self._setting}. "
            f"Use values that are there: {there}."
        )


def rows_where(table: Table, where: Where) -> Table:
    """Return the rows of `table` that meet `where`, or raise `InputError` if none does."""
    if not where or not len(table):
        return table
    condition = RowFilter(table, where, "--where")
    kept = table.only(condition.matches(table.cells))
    if not len(kept):
        raise condition.nothing_matched()
    rule = " and ".join(f"{name} is {' or '.join(as_texts(v))}" for name, v in where.items())
    others = f"{counted(len(table) - len(kept), 'row')}, as only those are read where {rule}"
    return replace(kept, left_out=[*table.left_out, others])

"""One reader for every table, with every cell as text."""

from discovery.files.tables.reader import Row, Table, open_table, read_table
from discovery.files.tables.source import Source, TableOptions, fold, is_rounded

__all__ = [
    "Row",
    "Source",
    "Table",
    "TableOptions",
    "fold",
    "is_rounded",
    "open_table",
    "read_table",
]

"""The corpus's usable rows as one Arrow table, which is quick to open and to search."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.rows import in_parts, other_columns, read_rows
from discovery.corpus.search_terms import searchable
from discovery.progress import working

_PART_ROWS = 16_384
_TEXT_COLUMNS = ("item", "source_id", "text", "context", "searchable")


class CorpusIndex:
    """A corpus's rows. A distinct text is known by the number of its first row.

    Args:
        table: For each row its `first` copy's number, `item`, `source_id`, `text` and `context`,
            and on a first copy the `searchable` text. The corpus's other columns follow.

    Attributes:
        table: The table, without the corpus's other columns.
        others: Those columns.
        first: The number of each row's first copy.
    """

    def __init__(self, table: pa.Table) -> None:
        count = 1 + len(_TEXT_COLUMNS)
        self.table = table.select(range(count))
        self.others = table.select(range(count, table.num_columns))
        self.first: NDArray[np.int64] = self.table["first"].to_numpy()

    @staticmethod
    def build(settings: CorpusSettings) -> pa.Table:
        """Read the corpus of `settings`, and return the table that an index is made from."""
        corpus = open_corpus(settings)
        others = other_columns(corpus)
        fields = [(name, pa.string()) for name in [*_TEXT_COLUMNS, *others]]
        schema = pa.schema([("first", pa.int64()), *fields])
        seen: dict[str, int] = {}
        batches, start = [], 0
        with working("Reading the corpus for searching, once"):
            for rows in in_parts(read_rows(corpus, settings, Account(), others), _PART_ROWS):
                numbered = list(enumerate(rows, start))
                columns = [
                    [seen.setdefault(row.item, number) for number, row in numbered],
                    [row.item for row in rows],
                    [row.source_id for row in rows],
                    [row.text for row in rows],
                    [row.context for row in rows],
                    [searchable(row.text) if seen[row.item] == n else None for n, row in numbered],
                    *zip(*(row.cells for row in rows), strict=True),
                ]
                batches.append(pa.record_batch(columns, schema=schema))
                start += len(rows)
        return pa.Table.from_batches(batches, schema)

    @cached_property
    def copies(self) -> NDArray[np.intp]:
        """How many rows have each text, on its first row. It is 0 on the others."""
        return np.bincount(self.first, minlength=len(self.first))

    @cached_property
    def has_context(self) -> bool:
        """Whether any row has a context."""
        return bool(pc.max(pc.binary_length(self.table["context"])).as_py())

    def positions_in(self, items: Sequence[str]) -> NDArray[np.intp]:
        """Return where each row's item stands in `items`, or -1."""
        found = pc.index_in(self.table["item"], pa.array(items, self.table["item"].type))
        return np.asarray(found.fill_null(-1).to_numpy(), np.intp)

    def texts(self) -> Iterator[tuple[int, str]]:
        """Yield the number and the wording of each distinct text."""
        texts = (text for part in self.table["text"].chunks for text in part.to_pylist())
        return ((number, text) for number, text in enumerate(texts) if self.copies[number])


def take_rows(table: pa.Table, rows: NDArray[np.intp]) -> pa.Table:
    """Return the `rows` of `table`, in that order. Arrow's own `take` would copy all of it."""
    wanted = np.zeros(len(table), bool)
    wanted[rows] = True
    # A column of plain strings holds at most 2 GB.
    fields = [f.with_type(pa.large_string()) if f.type == pa.string() else f for f in table.schema]
    some = table.filter(wanted)
    columns = [column.cast(field.type) for column, field in zip(some.columns, fields, strict=True)]
    return pa.table(columns, schema=pa.schema(fields)).take(np.cumsum(wanted)[rows] - 1)

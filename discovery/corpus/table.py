"""A whole corpus in memory as arrays, without its texts."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import Corpus
from discovery.corpus.rows import in_parts, read_rows

_PART_ROWS = 10_000


class CodedColumn(NamedTuple):
    """A column's distinct cells, and the index among them of each row's cell."""

    first_row: dict[str, int]
    """Each distinct cell, stripped, with the number of the first row that holds it."""
    codes: NDArray[np.intp]


@dataclass(frozen=True)
class CorpusTable:
    """The usable rows of a corpus, in the file's order.

    Attributes:
        corpus: The open corpus.
        account: What became of the file's rows.
        items: The ids of the distinct texts, in the order in which they first appear.
        text: The index in `items` of each row's text.
        weight: Each row's weight, which is 1 without `corpus.weight`.
        cluster: The index of each row's cluster, or None without `corpus.cluster`.
        columns: The other columns that were asked for, by name.
    """

    corpus: Corpus
    account: Account
    items: pd.Index
    text: NDArray[np.intp]
    weight: NDArray[np.float64]
    cluster: NDArray[np.intp] | None
    columns: dict[str, CodedColumn]

    def marked(self, items: Iterable[str]) -> NDArray[np.bool_]:
        """Return whether each distinct text is one of `items`."""
        return np.asarray(self.items.isin(list(items)))


class _Coder:
    """Numbers values in the order in which they first come."""

    def __init__(self) -> None:
        self.known: dict[str, int] = {}
        self._codes = array("q")

    def add(self, values: Iterable[str]) -> None:
        known = self.known
        self._codes.extend([known.setdefault(value, len(known)) for value in values])

    @property
    def codes(self) -> NDArray[np.intp]:
        return np.asarray(self._codes, dtype=np.intp)


def read_table(
    corpus: Corpus, settings: CorpusSettings, columns: Sequence[str] = ()
) -> CorpusTable:
    """Read every usable row of the open `corpus`, by its `settings`, with these `columns`."""
    account, items, clusters = Account(), _Coder(), _Coder()
    cells = {column: _Coder() for column in columns}
    weights, numbers = array("d"), array("q")
    for rows in in_parts(read_rows(corpus, settings, account, list(cells)), _PART_ROWS):
        items.add(row.item for row in rows)
        weights.extend(row.weight for row in rows)
        numbers.extend(row.number for row in rows)
        if corpus.cluster:
            clusters.add(row.cluster for row in rows)
        for position, coder in enumerate(cells.values()):
            coder.add(row.cells[position].strip() for row in rows)
    coded = {}
    for column, coder in cells.items():
        first = np.asarray(numbers)[np.unique(coder.codes, return_index=True)[1]]
        coded[column] = CodedColumn(
            dict(zip(coder.known, first.tolist(), strict=True)), coder.codes
        )
    return CorpusTable(
        corpus=corpus,
        account=account,
        items=pd.Index(list(items.known), dtype=str),
        text=items.codes,
        weight=np.asarray(weights),
        cluster=clusters.codes if corpus.cluster else None,
        columns=coded,
    )

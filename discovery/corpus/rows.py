"""Streaming every usable row of a corpus, with its item id and any of its other columns."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account, unescaped, usable_rows
from discovery.corpus.columns import Corpus
from discovery.corpus.texts import item_id


class CorpusRow(NamedTuple):
    """A usable row, with its cleaned text and the `cells` of the columns that were asked for."""

    item: str
    source_id: str
    text: str
    number: int
    """Where the row stands in the file."""
    cells: Sequence[str]


def read_rows(
    corpus: Corpus, settings: CorpusSettings, account: Account, columns: Sequence[str] = ()
) -> Iterator[CorpusRow]:
    """Read every usable row of a corpus.

    Args:
        corpus: The open corpus.
        settings: The config's `corpus` section.
        account: Updated with the counts of the rows that are read and left out.
        columns: The columns whose values become each row's `cells`.

    Yields:
        The rows in the file's order, with duplicates included.
    """
    # The other columns are read separately, so that damage in them cannot exclude a text.
    beside = (
        row
        for batch in corpus.source.batches([corpus.text, *columns])
        for row in zip(batch.numbers, *batch.columns, strict=True)
    )
    for rows in usable_rows(corpus, settings, account):
        for raw, source_id, number in zip(rows.texts, rows.ids, rows.numbers, strict=True):
            cells = next(row[2:] for row in beside if row[0] == number) if columns else ()
            text = unescaped(raw)
            yield CorpusRow(item_id(text), str(source_id).strip(), text, number, cells)


def other_columns(corpus: Corpus) -> list[str]:
    """Return every column of `corpus` but its texts. The ids stay, for users to join on."""
    return [name for name in dict.fromkeys(corpus.source.columns) if name != corpus.text]


def in_parts(rows: Iterator[CorpusRow], size: int) -> Iterator[list[CorpusRow]]:
    """Yield `rows` in lists of up to `size`."""
    while part := list(islice(rows, size)):
        yield part

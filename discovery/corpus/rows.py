"""Every usable row of a corpus, with its text's item and any of its other columns."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account, unescaped, usable_rows
from discovery.corpus.columns import Corpus
from discovery.corpus.texts import item_id


class CorpusRow(NamedTuple):
    item: str
    source_id: str
    text: str
    number: int
    """Where the row stands in the file."""
    cells: Sequence[str]


def read_rows(
    corpus: Corpus, settings: CorpusSettings, account: Account, columns: Sequence[str] = ()
) -> Iterator[CorpusRow]:
    """In the file's order, duplicates included, with the `cells` of `columns`."""
    # Read apart, so that a broken character beside a text cannot take it out of the corpus.
    beside = (
        row
        for batch in corpus.source.batches([corpus.text, *columns])
        for row in zip(batch.numbers, *batch.columns, strict=True)
    )
    for rows in usable_rows(corpus, settings, account):
        for raw, source_id, number in zip(*rows, strict=True):
            cells = next(row[2:] for row in beside if row[0] == number) if columns else ()
            text = unescaped(raw)
            yield CorpusRow(item_id(text), str(source_id).strip(), text, number, cells)


def other_columns(corpus: Corpus) -> list[str]:
    """All but the texts. The ids are among them, so that a join finds them under their own name."""
    return [name for name in dict.fromkeys(corpus.source.columns) if name != corpus.text]


def in_parts(rows: Iterator[CorpusRow], size: int) -> Iterator[list[CorpusRow]]:
    while part := list(islice(rows, size)):
        yield part

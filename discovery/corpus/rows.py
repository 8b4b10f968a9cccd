"""Streaming or searching every usable row of a corpus, whether or not a sample has drawn it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account, unescaped, usable_rows
from discovery.corpus.columns import Corpus, open_corpus
from discovery.corpus.texts import Text, item_id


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


def find_texts(settings: CorpusSettings, keys: Collection[str]) -> Iterator[Text]:
    """Yield the texts of the corpus in `settings` whose id, item id or wording is in `keys`."""
    ids = set(keys) | {key.removesuffix(".0") for key in keys}
    items = {key.casefold() for key in keys} | {item_id(unescaped(key)) for key in keys}
    for rows in usable_rows(open_corpus(settings), settings, Account()):
        for raw, raw_id in zip(rows.texts, rows.ids, strict=True):
            text = unescaped(raw)
            item = item_id(text)
            source_id = str(raw_id).strip()
            if source_id in ids or item in items:
                yield Text(item=item, source_id=source_id, text=text)

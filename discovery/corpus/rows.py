"""Streaming or searching every usable row of a corpus, whether or not a sample has drawn it."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, repeat
from typing import NamedTuple

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account, unescaped, usable_rows
from discovery.corpus.columns import Corpus, open_corpus
from discovery.corpus.survey import Clusters, Weights
from discovery.corpus.texts import Passage, Text, in_context, item_id
from discovery.errors import InputError


class CorpusRow(NamedTuple):
    """A usable row, with its cleaned text and the `cells` of the columns that were asked for."""

    item: str
    source_id: str
    text: str
    number: int
    """Where the row stands in the file."""
    cells: Sequence[str]
    context: str = ""
    weight: float = 1.0
    cluster: str = ""
    """Empty without `corpus.cluster`. With it, a row whose cell is empty has one of its own."""

    @property
    def passage(self) -> Passage:
        """The text and its context, as the reader takes them."""
        return in_context(self.text, self.context)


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

    Raises:
        InputError: A weight or a cluster cannot be used, or all weights are 0.
    """
    weights = Weights(corpus.source, corpus.weight) if corpus.weight else None
    clusters = Clusters(corpus.source, corpus.cluster) if corpus.cluster else None
    names = [*columns, *filter(None, [corpus.weight, corpus.cluster])]
    heaviest: list[float] = []
    for rows in usable_rows(corpus, settings, account, names):
        texts = list(map(unescaped, rows.texts))
        row_weights = [1.0] * len(texts)
        if weights and texts:
            row_weights = weights.read(rows.others[len(columns)], rows.numbers)
            heaviest.append(max(row_weights))
        yield from map(
            CorpusRow,
            map(item_id, texts, rows.contexts),
            map(str.strip, map(str, rows.ids)),
            texts,
            rows.numbers,
            zip(*rows.others[: len(columns)], strict=True) if columns else repeat(()),
            rows.contexts,
            row_weights,
            clusters.read(rows.others[-1], rows.numbers) if clusters else repeat(""),
        )
    if heaviest and not any(heaviest):
        raise InputError(
            f"{corpus.source.place(column=corpus.weight)}: every row's weight is 0, so no text "
            "would count. Fill in the weights, or name another column in `corpus.weight`."
        )
    if clusters:
        clusters.warn()


def check_rows(corpus: Corpus, settings: CorpusSettings) -> None:
    """Check the weights and clusters of `corpus`, if its `settings` name any."""
    if corpus.weight or corpus.cluster:
        deque(read_rows(corpus, settings, Account()), maxlen=0)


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
        for raw, raw_id, context in zip(rows.texts, rows.ids, rows.contexts, strict=True):
            text = unescaped(raw)
            item = item_id(text, context)
            source_id = str(raw_id).strip()
            if source_id in ids or item in items or (context and item_id(text) in items):
                yield Text(item=item, source_id=source_id, text=text, context=context)

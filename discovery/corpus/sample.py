"""A seeded sample in one pass over the corpus.

Each text gets a seeded hash of its own words, and the sample is the texts with the smallest hashes.
So row order cannot matter, and a larger sample starts with the smaller one.
"""

from array import array
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from xxhash import xxh3_64_intdigest

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account, TextBatch, TextRow, unescaped, usable_rows
from discovery.corpus.columns import Corpus, open_corpus
from discovery.corpus.texts import Text, item_id
from discovery.errors import InputError
from discovery.files.tables import is_rounded
from discovery.progress import working


@dataclass(frozen=True)
class Sample:
    """The drawn texts, the counts of the corpus's rows, and the columns that were read."""

    texts: list[Text]
    account: Account
    text_column: str
    id_column: str | None


@dataclass
class _SmallestHashes:
    """The `size` rows with the smallest hashes so far."""

    size: int
    rows: dict[int, TextRow] = field(default_factory=dict)
    bound: int = 2**64 - 1

    def offer(self, hashes: list[int], rows: TextBatch) -> None:
        """Keep those of `rows` whose `hashes` may be among the smallest."""
        chosen = [key <= self.bound for key in hashes]
        *columns, _ = rows.only(chosen)
        for key, *cells in zip(compress(hashes, chosen), *columns, strict=True):
            # Of duplicates, the smallest text and id stand for all, wherever they come.
            row = TextRow._make(cells)
            self.rows[key] = min(row, self.rows.get(key, row))
        if len(self.rows) > 2 * self.size:
            self.rows = dict(sorted(self.rows.items())[: self.size])
            self.bound = max(self.rows)


@working("Reading the corpus")
def draw_sample(
    settings: CorpusSettings,
    size: int,
    seed: int,
    *,
    purpose: str = "sample",
    exclude: Collection[str] = (),
) -> Sample:
    """Draw a seeded sample of distinct texts.

    Args:
        settings: The config's `corpus` section.
        size: How many texts to draw. A smaller corpus gives all that it has.
        seed: The seed of the texts' order.
        purpose: Each purpose has its own order, so one draw can grow without running into another.
        exclude: Items that may not be drawn.

    Returns:
        The texts, with the counts of the corpus's rows.

    Raises:
        InputError: The corpus cannot be read, holds no text, or has rounded ids.
    """
    corpus = open_corpus(settings)
    account = Account()
    salt = xxh3_64_intdigest(f"{purpose} {seed}".encode())
    smallest = _SmallestHashes(size + len(exclude))
    seen = array("Q")
    for rows in usable_rows(corpus, settings, account):
        wordings = rows.texts
        if corpus.context:
            pairs = zip(rows.texts, rows.contexts, strict=True)
            wordings = [f"{text}\0{context}" if context else text for text, context in pairs]
        # Splitting the bytes gives the `canonical` text, several times as fast.
        hashes = [xxh3_64_intdigest(b" ".join(text.encode().split()), salt) for text in wordings]
        smallest.offer(hashes, rows)
        seen.extend(hashes)
    if not seen:
        raise InputError(
            f"{corpus.source.place()}: column {corpus.text!r} holds no text. "
            "Check the file, and `corpus.text`."
        )
    ordered = np.frombuffer(seen, dtype=np.uint64)
    ordered.sort()
    account.duplicates = int(np.count_nonzero(ordered[1:] == ordered[:-1]))
    account.distinct = len(seen) - account.duplicates
    drawn = [row for _, row in sorted(smallest.rows.items())]
    _check_ids(corpus, {row.number: str(row.id) for row in drawn})
    fresh: dict[str, Text] = {}
    for raw, raw_id, _, context in drawn:
        text = unescaped(raw)
        item = item_id(text, context)
        # Release 1.0.0 kept a text's entities, so a study may know it by that id.
        if item not in exclude and item_id(raw, context) not in exclude:
            source_id = str(raw_id).strip()
            fresh.setdefault(item, Text(item=item, source_id=source_id, text=text, context=context))
    return Sample(list(fresh.values())[:size], account, corpus.text, corpus.id)


def _check_ids(corpus: Corpus, ids: dict[int, str]) -> None:
    """Refuse ids that a spreadsheet has rounded to 15 digits, by an exponent or with zeros."""
    ids = {number: value.rpartition(":")[2] for number, value in ids.items()}  # after a file's name
    rounded = [number for number, value in ids.items() if is_rounded(value)]
    long = {n: value for n, value in ids.items() if len(value) > 16 and value.isdecimal()}
    if len(long) > 2 and not any(value[15:].strip("0") for value in long.values()):
        rounded.extend(long)
    if rounded:
        raise InputError(
            f"{corpus.source.place(min(rounded), corpus.id)}: a spreadsheet has rounded the id "
            f"{ids[min(rounded)]}. Export the corpus again with that column as text, or set "
            "`corpus.id: false` to use row numbers."
        )

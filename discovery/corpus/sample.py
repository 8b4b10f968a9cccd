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
from discovery.corpus.cleaning import Account, Row, Rows, unescaped, usable_rows
from discovery.corpus.columns import Corpus, open_corpus
from discovery.corpus.texts import Text, item_id
from discovery.errors import InputError
from discovery.files.tables import is_rounded
from discovery.progress import working


@dataclass(frozen=True)
class Sample:
    texts: list[Text]
    account: Account
    text_column: str
    id_column: str | None


@dataclass
class _Smallest:
    """The `size` rows with the smallest hashes so far."""

    size: int
    rows: dict[int, Row] = field(default_factory=dict)
    bound: int = 2**64 - 1

    def offer(self, hashes: list[int], rows: Rows) -> None:
        chosen = [key <= self.bound for key in hashes]
        for key, *cells in zip(compress(hashes, chosen), *rows.only(chosen), strict=True):
            # Of duplicates, the smallest text and id stand for all, wherever they come.
            row = Row._make(cells)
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
    """Draw up to `size` distinct texts, none of them an item in `exclude`.

    Each `purpose` has an order of its own, so that one draw can grow without running into another.
    """
    corpus = open_corpus(settings)
    account = Account()
    salt = xxh3_64_intdigest(f"{purpose} {seed}".encode())
    smallest = _Smallest(size + len(exclude))
    seen = array("Q")
    for rows in usable_rows(corpus, settings, account):
        # Splitting the bytes gives the `canonical` text, several times as fast.
        hashes = [xxh3_64_intdigest(b" ".join(text.encode().split()), salt) for text in rows.texts]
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
    _check_ids(corpus, {number: str(source_id) for _, source_id, number in drawn})
    fresh: dict[str, Text] = {}
    for raw, source_id, _ in drawn:
        item = item_id(text := unescaped(raw))
        # Release 1.0.0 kept a text's entities, so a study may know it by that id.
        if item not in exclude and item_id(raw) not in exclude:
            fresh.setdefault(item, Text(item=item, source_id=str(source_id).strip(), text=text))
    return Sample([*fresh.values()][:size], account, corpus.text, corpus.id)


def _check_ids(corpus: Corpus, ids: dict[int, str]) -> None:
    """Spreadsheets keep 15 digits: longer ids come back in exponent form, or all end in zeros."""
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

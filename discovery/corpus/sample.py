"""A seeded sample in one pass over the corpus.

Each text gets a seeded hash of its own words, and the sample is the texts with the smallest hashes.
So row order cannot matter, and a larger sample starts with the smaller one.
"""

from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from xxhash import xxh3_64_intdigest

from discovery.config import CorpusSettings
from discovery.corpus.columns import Corpus, open_corpus
from discovery.corpus.texts import Text, canonical, item_id
from discovery.errors import InputError, listing
from discovery.files.tables import fold, is_rounded

_VALUES_LISTED = 1000


class Account(BaseModel):
    """Where every row went: `rows` is the sum of the other four."""

    rows: int = 0
    filtered: int = 0
    empty: int = 0
    duplicates: int = 0
    distinct: int = 0

    def __str__(self) -> str:
        left_out = {
            "left out by `where`": self.filtered,
            "empty": self.empty,
            "duplicate": self.duplicates,
        }
        parts = [f"{count:,} {reason}" for reason, count in left_out.items()]
        return f"{self.rows:,} rows: {', '.join(parts)}, {self.distinct:,} distinct texts"


@dataclass(frozen=True)
class Sample:
    texts: list[Text]
    account: Account
    text_column: str
    id_column: str | None


class _Rows(NamedTuple):
    texts: Sequence[str]
    ids: Sequence[str | int]
    numbers: Sequence[int]


@dataclass
class _Smallest:
    """The `size` rows with the smallest hashes so far."""

    size: int
    rows: dict[int, tuple[str, str | int, int]] = field(default_factory=dict)
    bound: int = 2**64 - 1

    def offer(self, hashes: Sequence[int], rows: _Rows) -> None:
        for i in np.flatnonzero(np.asarray(hashes) <= np.uint64(self.bound)).tolist():
            row = (rows.texts[i].strip(), rows.ids[i], rows.numbers[i])
            # Of duplicates, the smallest text and id stand for all, wherever they come.
            self.rows[hashes[i]] = min(row, self.rows.get(hashes[i], row))
        if len(self.rows) > 2 * self.size:
            self.rows = dict(sorted(self.rows.items())[: self.size])
            self.bound = max(self.rows)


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
    for rows in _usable_rows(corpus, settings, account):
        words = map(str.encode, map(canonical, rows.texts))
        hashes = array("Q", map(xxh3_64_intdigest, words, repeat(salt)))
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
    texts = (Text(item=item_id(t), source_id=str(i).strip(), text=t) for t, i, _ in drawn)
    fresh = [text for text in texts if text.item not in exclude]
    return Sample(fresh[:size], account, corpus.text, corpus.id)


def _usable_rows(corpus: Corpus, settings: CorpusSettings, account: Account) -> Iterator[_Rows]:
    """Batches of the rows that pass `where` and still hold text after `strip`."""
    source = corpus.source
    where = {
        source.require(name, "`corpus.where`"): {fold(value) for value in values}
        for name, values in settings.where.items()
    }
    present = {name: Counter[str]() for name in where}
    names = [corpus.text, *([corpus.id] if corpus.id else []), *where]
    for batch in source.batches(names):
        columns = dict(zip(names, batch.columns, strict=True))
        ordinals = range(account.rows + 1, account.rows + len(batch.numbers) + 1)
        texts = columns[corpus.text]
        for unwanted in settings.strip:
            texts = [text.replace(unwanted, "") for text in texts]
        rows = _Rows(texts, columns[corpus.id] if corpus.id else ordinals, batch.numbers)
        account.rows += len(ordinals)
        if where:
            matches = []
            for name, allowed in where.items():
                if len(present[name]) < _VALUES_LISTED:
                    present[name].update(columns[name])
                passing = {value for value in set(columns[name]) if fold(value) in allowed}
                matches.append(map(passing.__contains__, columns[name]))
            rows = _only(rows, list(map(all, zip(*matches, strict=True))))
            account.filtered += len(ordinals) - len(rows.texts)
        filled = _only(rows, list(map(str.strip, rows.texts)))
        account.empty += len(rows.texts) - len(filled.texts)
        yield filled
    if account.rows and account.filtered == account.rows:
        there = "; ".join(
            f"{name!r} holds {listing((v for v, _ in values.most_common()), most=20)}"
            for name, values in present.items()
        )
        raise InputError(
            f"{source.place()}: no row matches `corpus.where`. Use values that are there: {there}."
        )


def _only(rows: _Rows, keep: Sequence[object]) -> _Rows:
    if all(keep):
        return rows
    texts, ids, numbers = rows
    return _Rows([*compress(texts, keep)], [*compress(ids, keep)], [*compress(numbers, keep)])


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

"""Selecting the usable rows of a corpus, and counting those that are left out."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from pydantic import BaseModel

from discovery.config import CorpusSettings
from discovery.corpus.columns import Corpus
from discovery.corpus.files import ROWS_PER_FILE, JoinedSource
from discovery.corpus.ids import IdsAcrossFiles
from discovery.errors import InputError, counted
from discovery.files.tables.where import RowFilter
from discovery.progress import log

MOST_DAMAGED = 0.1
"""Beyond this share of the rows, it is likelier that the whole file is misread."""

_DAMAGE_NAMED = 10
_REMOVED = frozenset({"[removed]", "[deleted]", "[ Removed by Reddit ]", "[deleted by user]"})
_ENTITY = re.compile(r"&(?:amp;)*(amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")


class Account(BaseModel):
    """Where every row went: `rows` is the sum of the others."""

    rows: int = 0
    damaged: int = 0
    filtered: int = 0
    empty: int = 0
    removed: int = 0
    """Rows that hold only a platform's mark for a deleted post."""
    duplicates: int = 0
    distinct: int = 0

    def __str__(self) -> str:
        parts = [f"{self.damaged:,} damaged"] if self.damaged else []
        parts += [f"{self.filtered:,} left out by `where`", f"{self.empty:,} empty"]
        if self.removed:
            parts.append(f"{self.removed:,} [removed] or [deleted]")
        parts += [f"{self.duplicates:,} duplicate", f"{self.distinct:,} distinct texts"]
        return f"{self.rows:,} rows: {', '.join(parts)}"


class TextRow(NamedTuple):
    """One usable row of a corpus, before its text is unescaped."""

    text: str
    id: str | int
    """The corpus's own id, or else the row's position counted from 1."""
    number: int
    """Where the row stands in the file."""
    context: str


class TextBatch(NamedTuple):
    """Several `TextRow`s, held column by column."""

    texts: Sequence[str]
    ids: Sequence[str | int]
    numbers: Sequence[int]
    contexts: Sequence[str]
    others: Sequence[Sequence[str]] = ()
    """The cells of any other columns that were asked for."""

    def only(self, keep: Sequence[object]) -> "TextBatch":
        """Return the rows for which `keep` is true."""
        if all(keep):
            return self
        *own, others = self
        kept = [list(compress(column, keep)) for column in own]
        return TextBatch._make([*kept, [list(compress(column, keep)) for column in others]])


def usable_rows(
    corpus: Corpus, settings: CorpusSettings, account: Account, others: Sequence[str] = ()
) -> Iterator[TextBatch]:
    """Read the rows that are undamaged, pass `where`, and still hold a text after `strip`.

    Args:
        corpus: The open corpus.
        settings: The config's `corpus` section.
        account: Updated with the counts of the rows that are read and left out.
        others: More columns to read. A broken cell in one of them leaves no text out.

    Yields:
        Batches of rows in the file's order, with duplicates included.

    Raises:
        InputError: Too many rows are damaged, or no row passes `where`.
    """
    files = corpus.files or {"": corpus}
    filters = [RowFilter(file.source, settings.where, "`corpus.where`") for file in files.values()]
    if isinstance(corpus.source, JoinedSource):
        ids = IdsAcrossFiles()
        for index, (name, file) in enumerate(files.items()):
            own_names = corpus.source.own_names[index]
            own_others = [own_names.get(column) for column in others]
            for rows in _rows_of_file(file, settings, filters[index], account, own_others):
                if file.id:
                    texts = list(zip(rows.texts, rows.contexts, strict=True))
                    own_ids = ids.distinct(name, list(map(str, rows.ids)), texts)
                else:
                    own_ids = [f"{name}:{number}" for number in rows.ids]
                numbers = [number + index * ROWS_PER_FILE for number in rows.numbers]
                yield rows._replace(ids=own_ids, numbers=numbers)
            ids.end_file(name, file.source.place())
    else:
        yield from _rows_of_file(corpus, settings, filters[0], account, others)
    if account.filtered and account.filtered + account.damaged == account.rows:
        raise filters[0].nothing_matched()


def _rows_of_file(
    corpus: Corpus,
    settings: CorpusSettings,
    where: RowFilter,
    account: Account,
    others: Sequence[str | None],
) -> Iterator[TextBatch]:
    """Yield what `usable_rows` does, for one file. A column of `others` that it lacks is None."""
    before = account.model_copy()
    names = [corpus.text, corpus.id] if corpus.id else [corpus.text]
    names += [*corpus.context, *where.allowed]
    beside = [name for name in dict.fromkeys(others) if name and name not in names]
    names += beside
    damage: list[str] = []
    for batch in corpus.source.batches(names):
        columns = dict(zip(names, batch.columns, strict=True))
        size = len(batch.numbers)
        for index, message in list(batch.damage.items()):
            places = (f"{corpus.source.place(batch.numbers[index], name)}:" for name in beside)
            if message.startswith(tuple(places)):
                del batch.damage[index]
        # A damaged row is counted too, so that fixing it gives no other row a new id.
        start = account.rows - before.rows + 1
        ids = columns[corpus.id] if corpus.id else range(start, start + size)
        keep = where.matches(columns) or [True] * size
        for index in batch.damage:
            keep[index] = False
        contexts = (
            joined_contexts([columns[name] for name in corpus.context], settings) or [""] * size
        )
        cells = [columns[name] if name else [""] * size for name in others]
        rows = TextBatch(columns[corpus.text], ids, batch.numbers, contexts, cells).only(keep)
        texts = _stripped(rows.texts, settings)
        filled = rows._replace(texts=texts).only(texts)
        usable = filled.only([text not in _REMOVED for text in filled.texts])
        damage += [message for _, message in sorted(batch.damage.items())]
        del damage[_DAMAGE_NAMED:]
        account.rows += size
        account.damaged += len(batch.damage)
        account.filtered += size - len(batch.damage) - len(texts)
        account.empty += len(texts) - len(filled.texts)
        account.removed += len(filled.texts) - len(usable.texts)
        yield usable
    _report_damage(damage, account.damaged - before.damaged, account.rows - before.rows)


def _stripped(cells: Sequence[str], settings: CorpusSettings) -> list[str]:
    for unwanted in settings.strip:
        cells = [cell.replace(unwanted, "") for cell in cells]
    return list(map(str.strip, cells))


def joined_contexts(columns: list[list[str]], settings: CorpusSettings) -> list[str]:
    """Return each row's context: one column's cell, or a line `name: cell` for each of several."""
    columns = [list(map(unescaped, _stripped(cells, settings))) for cells in columns]
    if len(columns) == 1:
        return columns[0]
    return [
        "\n".join(
            f"{name}: {cell}" for name, cell in zip(settings.context, row, strict=True) if cell
        )
        for row in zip(*columns, strict=True)
    ]


def unescaped(text: str) -> str:
    """Return `text` with HTML entities such as `&gt;` decoded, even if they are escaped twice."""
    if "&" not in text:
        return text.strip() or text
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text).strip() or text


def _report_damage(damage: list[str], damaged: int, rows: int) -> None:
    tolerated = min(max(2, MOST_DAMAGED * rows), rows / 2)
    if damage and damaged > tolerated:
        share = f"{damaged:,} of {counted(rows, 'row')} cannot be read"
        raise InputError(f"{damage[0]}\nIn all, {share}, which is too many to leave out.")
    for message in damage:
        log.warning("Left out: %s", message)
    if more := damaged - len(damage):
        log.warning("Left out: %s.", counted(more, "more damaged row"))

"""Check that a table's ids are the corpus's, for people's answers and for predictions alike."""

from collections.abc import Collection, Iterable
from itertools import islice

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account, usable_rows
from discovery.corpus.columns import Corpus
from discovery.corpus.rows import other_columns, read_rows
from discovery.corpus.texts import letters
from discovery.errors import InputError, counted, listing
from discovery.files.tables import Table
from discovery.files.tables.cells import is_prose
from discovery.names import fold
from discovery.progress import log
from discovery.ratings.vocabulary import INDEXES
from discovery.scale import plain

NEARLY_ALL = 0.9
_CELLS_INSPECTED = 100
_LETTERS_INSPECTED = 2000
_OPENING_LETTERS = 24


def normal_id(cell: str) -> str:
    """Return the id in `cell`. pandas writes 12 as 12.0 in a column that has a gap."""
    return plain(cell) if cell.endswith("0") and "." in cell else cell.strip()


def omitted_prefixes(corpus: Corpus | None, ids: Collection[str]) -> list[str]:
    """Return the prefixes, such as `wave-2.csv:`, that a table's `ids` may have left off.

    A later file's id has one where an earlier file uses it too. A table that writes any of them
    has the study's own ids, and so leaves none off.
    """
    files = list(corpus.files.items())[1:] if corpus else []
    prefixes = tuple(f"{name}:" for name, file in files if file.id)
    return [] if any(name.startswith(prefixes) for name in ids) else list(prefixes)


def column_of_texts(
    table: Table, id_column: str, taken: Collection[str], corpus: Corpus, settings: CorpusSettings
) -> str | None:
    """Find the column of `table` in which most cells hold a text of the corpus.

    A cell may differ in case and punctuation, be cut short, or have the text inside a prompt.

    Args:
        table: The table.
        id_column: Its column of ids.
        taken: The columns that are known to hold something else.
        corpus: The open corpus. A column that it has beside its texts is never chosen.
        settings: The config's `corpus` section.

    Returns:
        The column, or None if there is none.
    """
    excluded = set(map(fold, [id_column, *taken, *other_columns(corpus)]))
    id_count = len(set(table.cells[id_column]))
    unseen: dict[str, list[set[str]]] = {}
    for column in (column for column in table.columns if fold(column) not in excluded):
        distinct = dict.fromkeys(filter(str.strip, table.cells[column]))
        cells = list(islice(distinct, _CELLS_INSPECTED))
        if 2 * len(distinct) > id_count and is_prose(cells):
            unseen[column] = list(map(_possible_openings, cells))
    sizes = {column: len(cells) for column, cells in unseen.items()}
    for rows in usable_rows(corpus, settings, Account()) if unseen else ():
        openings = {letters(text)[:_OPENING_LETTERS] for text in rows.texts}
        for column, left in unseen.items():
            left[:] = filter(openings.isdisjoint, left)
            if 2 * len(left) < sizes[column]:
                return column
    return None


def _possible_openings(cell: str) -> set[str]:
    """Return the first letters of each text that `cell` could hold."""
    text = letters(cell)[:_LETTERS_INSPECTED]
    starts = range(max(1, len(text) - _OPENING_LETTERS + 1))
    return {text[start : start + _OPENING_LETTERS] for start in starts}


def check_row_numbers(
    place: str,
    cells: Iterable[str],
    corpus: Corpus | None,
    settings: CorpusSettings,
    corpus_ids: str | None,
) -> None:
    """Check a join in which ids may be taken for row numbers, with no text to show it.

    Args:
        place: Where the table's ids are, for messages.
        cells: The table's ids.
        corpus: The open corpus, or None if its file is gone.
        settings: The config's `corpus` section.
        corpus_ids: The corpus's column that the ids refer to, or None for its row numbers.

    Raises:
        InputError: If only one of the table and the corpus seems to number its rows.
    """
    ids = dict.fromkeys(map(normal_id, cells))
    if corpus_ids:
        is_count = any(all(name == str(n) for n, name in enumerate(ids, s)) for s in (0, 1))
        if is_count and corpus:
            _refuse_count_for_ids(place, set(ids), corpus, settings, corpus_ids)
    elif numbers := {name for name in ids if name.isdecimal()}:
        if corpus:
            _refuse_ids_for_count(place, numbers, corpus, settings)
        if settings.id is not False:
            log.warning(
                "%s: is read as the corpus's row numbers, counted from 1, since the corpus has no "
                "column of ids. To have that checked, add the texts in a column `text`.",
                place,
            )


def _refuse_count_for_ids(
    place: str, ids: set[str], corpus: Corpus, settings: CorpusSettings, column: str
) -> None:
    """Refuse `ids` that count the corpus's rows, if its `column` holds other numbers."""
    account = Account()
    own = [normal_id(row.cells[0]) for row in read_rows(corpus, settings, account, [column])]
    if len(ids) in (len(own), account.rows) and ids.intersection(own) and not ids.issuperset(own):
        raise InputError(
            f"{place}: counts the rows, while the corpus's ids in {column!r} do not: they include "
            f"{listing([name for name in own if name not in ids], most=3)}. Give the corpus's own "
            "ids, or the texts in a column `text` in place of ids."
        )


def _refuse_ids_for_count(
    place: str, ids: set[str], corpus: Corpus, settings: CorpusSettings
) -> None:
    """Refuse `ids` that a column of the corpus holds too, or that no row's number can be."""
    account = Account()
    columns = [] if settings.id is False else other_columns(corpus)
    found: dict[str, list[str]] = {name: [] for name in columns if fold(name) not in INDEXES}
    differing = set()
    for row in read_rows(corpus, settings, account, list(found)):
        for name, cell in zip(found, map(normal_id, row.cells), strict=True):
            if cell in ids:
                found[name].append(cell)
                if cell != row.source_id:
                    differing.add(name)
    for name, cells in found.items():
        if name in differing and len(set(cells)) >= NEARLY_ALL * max(len(cells), len(ids)):
            raise InputError.two_readings(
                f"{place}: could be the corpus's {name!r} or its row numbers, which differ.",
                (f"These are the ids in {name!r}", f"set `corpus.id` to {name}"),
                ("These are row numbers, counted from 1", "set `corpus.id` to false"),
            )
    if "0" in ids:
        raise InputError(
            f"{place}: these ids count from 0. The corpus has no ids, so its rows count from 1. "
            "Add 1 to each, or name texts by a column `text`."
        )
    if beyond := sorted((name for name in ids if float(name) > account.rows), key=float):
        raise InputError(
            f"{place}: {listing(beyond, most=3)} cannot be row numbers, as the corpus has "
            f"{counted(account.rows, 'row')}. Set `corpus.id` to the corpus's column of these "
            "ids, or give the texts in a column `text` in place of ids."
        )

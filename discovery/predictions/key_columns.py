"""Find the columns that say which text a row of predictions is about, and what its ids refer to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import Corpus
from discovery.corpus.rows import other_columns, read_rows
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted, listing
from discovery.files.tables import Table
from discovery.names import fold
from discovery.predictions.file_columns import first_column, name_words
from discovery.progress import log
from discovery.ratings.vocabulary import INDEXES
from discovery.scale import plain

_ID_WORDS = {"id", "key", "guid", "uuid", "nr"}
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class StudyTexts:
    """The texts that a table of predictions may name.

    Attributes:
        settings: The config's settings for the corpus.
        corpus: The open corpus, or None if its file is gone.
        drawn: The texts of the sample and the rounds, with the ids that they had when they were
            drawn. If there are any, only the predictions for these texts are returned.
        drawn_id_column: The corpus's column of ids when the sample was drawn.
    """

    settings: CorpusSettings
    corpus: Corpus | None
    drawn: Sequence[Text] = ()
    drawn_id_column: str | None = None

    @property
    def id_column(self) -> str | None:
        """The corpus's column of ids, or None if its texts are known by their row numbers."""
        return self.corpus.id if self.corpus else self.drawn_id_column

    @property
    def id_names(self) -> list[str]:
        """The names that a table's column of ids may have, in order of preference."""
        return [name for name in ("item", "source_id", self.id_column, "id") if name]

    @property
    def text_names(self) -> list[str]:
        """The names that a table's column of texts may have, in order of preference."""
        name = self.corpus.text if self.corpus else self.settings.text
        return [name, "text"] if name else ["text"]


class KeyColumns(NamedTuple):
    """The columns of a table that name each row's text. It has ids, texts or both.

    Attributes:
        context: The corpus's columns of context, or one column that holds them as a study does.
        joined_on: The corpus's column that `id` refers to, if that is not its column of ids.
    """

    id: str | None
    text: str | None
    context: Sequence[str] = ()
    joined_on: str | None = None


def find_key_columns(table: Table, texts: StudyTexts) -> KeyColumns:
    """Return the columns of `table` that say which of `texts` each row is about.

    Raises:
        InputError: If no column names the texts.
    """
    id_column = first_column(table, texts.id_names)
    text_column = first_column(table, texts.text_names)
    others = other_columns(texts.corpus) if texts.corpus else []
    joined_on = None
    if not id_column or not (texts.id_column or table.find("item")):
        joined_on = _shared_ids(table, others, by_name_only=bool(id_column or text_column))
    if joined_on:
        id_column = table.find(joined_on)
        log.info("%s: is joined to the corpus on the column %r.", table.place(), joined_on)
    if not id_column and not text_column:
        raise InputError(
            f"{table.place()}: has no column of ids among {listing(table.columns)}. Give it the "
            "corpus's ids under the name that they have there, the study's ids in a column "
            "`item`, or the texts in a column `text`."
        )
    # A corpus may have a column `text` beside the one that the study reads, such as `title`.
    if id_column and text_column and fold(text_column) in map(fold, others):
        text_column = None
    context = [column for name in texts.settings.context if (column := table.find(name))]
    if len(context) < len(texts.settings.context):
        joined = table.find("context")
        context = [joined] if joined else []
    return KeyColumns(id_column, text_column, context, joined_on)


def _shared_ids(table: Table, corpus_columns: Sequence[str], *, by_name_only: bool) -> str | None:
    """Return the first of `corpus_columns` that `table` has too, and that tells its rows apart."""
    targets = table.find("target")
    rows = len(table) / (len(set(table.cells[targets])) or 1) if targets else len(table)
    for name in sorted(corpus_columns, key=lambda name: not name_words(name) & _ID_WORDS):
        column = table.find(name)
        if not column or fold(name) in INDEXES:  # Each saved index numbers its own file's rows.
            continue
        is_distinct = len(set(table.cells[column])) >= _NEARLY_ALL * rows
        if is_distinct and (name_words(name) & _ID_WORDS or not by_name_only):
            return name
    return None


def normal_id(cell: str) -> str:
    """Return the id in `cell`. pandas writes 12 as 12.0 in a column that has a gap."""
    return plain(cell) if cell.endswith("0") and "." in cell else cell.strip()


def check_row_numbers(table: Table, keys: KeyColumns, texts: StudyTexts) -> None:
    """Check a join in which ids may be taken for row numbers, with no text to show it.

    Args:
        table: The table of predictions.
        keys: The columns that name each row's text.
        texts: The texts that the table may name.

    Raises:
        InputError: If only one of the table and the corpus seems to number its rows.
    """
    if not keys.id or keys.text:
        return
    ids = [normal_id(cell) for cell in table.cells[keys.id]]
    place = table.place(column=keys.id)
    if corpus_ids := keys.joined_on or texts.id_column:
        is_count = any(all(name == str(n) for n, name in enumerate(ids, s)) for s in (0, 1))
        if is_count and texts.corpus:
            _refuse_count_for_ids(place, set(ids), texts.corpus, texts.settings, corpus_ids)
    elif numbers := {name for name in ids if name.isdecimal()}:
        if texts.corpus:
            _refuse_ids_for_count(place, numbers, texts.corpus, texts.settings)
        if texts.settings.id is not False:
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
        if name in differing and len(set(cells)) >= _NEARLY_ALL * max(len(cells), len(ids)):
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

"""Find the columns that say which text a row of predictions is about, and what its ids refer to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from discovery.config import CorpusSettings
from discovery.corpus.columns import Corpus
from discovery.corpus.rows import other_columns
from discovery.corpus.texts import Text
from discovery.errors import InputError, listing
from discovery.files.tables import Table
from discovery.names import fold
from discovery.predictions.file_columns import first_column, name_words
from discovery.progress import log
from discovery.ratings.joins import NEARLY_ALL, column_of_texts
from discovery.ratings.vocabulary import INDEXES

_ID_WORDS = {"id", "key", "guid", "uuid", "nr"}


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
    if id_column and not text_column and texts.corpus:
        text_column = column_of_texts(table, id_column, context, texts.corpus, texts.settings)
    return KeyColumns(id_column, text_column, context, joined_on)


def _shared_ids(table: Table, corpus_columns: Sequence[str], *, by_name_only: bool) -> str | None:
    """Return the first of `corpus_columns` that `table` has too, and that tells its rows apart."""
    targets = table.find("target")
    rows = len(table) / (len(set(table.cells[targets])) or 1) if targets else len(table)
    for name in sorted(corpus_columns, key=lambda name: not name_words(name) & _ID_WORDS):
        column = table.find(name)
        if not column or fold(name) in INDEXES:  # Each saved index numbers its own file's rows.
            continue
        is_distinct = len(set(table.cells[column])) >= NEARLY_ALL * rows
        if is_distinct and (name_words(name) & _ID_WORDS or not by_name_only):
            return name
    return None

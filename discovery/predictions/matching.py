"""Match the rows of a table of predictions to the study's texts.

A row names its text by an id or by its wording. Where it has both, the wording checks the id.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account, unescaped
from discovery.corpus.columns import Corpus
from discovery.corpus.rows import other_columns, read_rows
from discovery.corpus.texts import Text, is_same_text, item_id
from discovery.errors import InputError, counted, listing
from discovery.files.tables import Table, is_rounded
from discovery.names import fold
from discovery.predictions.file_columns import first_column
from discovery.progress import log
from discovery.scale import plain

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
_STEM_LENGTH = 4
_LEAST_SHARED_WORDS = 0.6
# Cleaning, such as dropping links and stop words, can leave nothing recognisable of a short text.
_MOST_UNRECOGNISED = 0.1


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
    """A table's columns of ids and of texts. It has at least one of the two."""

    id: str | None
    text: str | None


class _KnownText(NamedTuple):
    """A text of the study. It `is_gone` if it was drawn and has since left the corpus."""

    position: int
    item: str
    source_id: str
    text: str
    is_gone: bool = False


def find_key_columns(table: Table, texts: StudyTexts) -> KeyColumns:
    """Return the columns of `table` that say which of `texts` each row is about.

    Raises:
        InputError: If no column names the texts.
    """
    id_column = first_column(table, texts.id_names)
    text_column = first_column(table, texts.text_names)
    if not id_column and not text_column:
        raise InputError(
            f"{table.place()}: has no column of ids among {listing(table.columns)}. Call it "
            "`item`, or `source_id` if it holds the corpus's own ids, or give the texts in a "
            "column `text`."
        )
    # A corpus may have a column `text` beside the one that the study reads, such as `title`.
    other_names = map(fold, other_columns(texts.corpus)) if texts.corpus else []
    if id_column and text_column and fold(text_column) in other_names:
        return KeyColumns(id_column, None)
    return KeyColumns(id_column, text_column)


def match_rows(
    table: Table, keys: KeyColumns, texts: StudyTexts, answers: NDArray[np.int16]
) -> dict[str, int]:
    """Return the row of `table` that predicts each text, by item and in the corpus's order.

    Where the corpus has a text several times, its first copy that has a prediction counts.

    Args:
        table: The table of predictions.
        keys: The columns that name each row's text.
        texts: The texts that the table may name.
        answers: The codes of each row's answers, which show whether repeated rows agree.

    Raises:
        InputError: If an id is rounded or ambiguous, stands beside another text, or is repeated
            with other answers, or if no row names a text of the study.
    """
    matcher = _Matcher(table, keys, texts)
    matches = matcher.match()
    matcher.check_texts(matches)
    return matcher.choose_rows(matches, answers)


class _Matcher:
    """An index of the study's texts that one table names, built in one pass over the corpus."""

    def __init__(self, table: Table, keys: KeyColumns, texts: StudyTexts) -> None:
        self.table, self.keys, self.texts = table, keys, texts
        self.key_column = keys.id or keys.text or ""
        self.drawn_items = {text.item for text in texts.drawn}
        # For each row, its id and the item that its text hashes to. Either may be empty.
        self.ids = self.text_items = [""] * len(table)
        if keys.id:
            self.ids = [_normal_id(cell) for cell in table.cells[keys.id]]
        if keys.text:
            self.text_items = [self._item_of(cell) for cell in table.cells[keys.text]]

        self.by_name: dict[str, list[_KnownText]] = defaultdict(list)
        self.by_folded_name: dict[str, list[_KnownText]] = defaultdict(list)
        wanted = {fold(name) for name in self.ids + self.text_items if name}
        for known in self._known_texts():
            for name in (known.item, _normal_id(known.source_id)):
                if fold(name) in wanted:
                    self.by_name[name].append(known)
                    self.by_folded_name[fold(name)].append(known)

    def match(self) -> dict[int, _KnownText]:
        """Return the text of each row that names one, and report the other rows."""
        matches, unmatched, problems = {}, [], []
        for row in range(len(self.table)):
            name = self.ids[row] or self.text_items[row]
            candidates = self.by_name.get(name) or self.by_folded_name.get(fold(name))
            if not candidates:
                unmatched.append(row)
            elif chosen := _choose(candidates, self.text_items[row]):
                matches[row] = chosen
            elif any(self._is_wanted(candidate.item) for candidate in candidates):
                problems.append(
                    f"{self._place(row)}: several texts have the id {name!r}, because the corpus "
                    "repeats it or has been renumbered. Add a column `item` or `text`."
                )
        if problems:
            raise InputError.together(problems)
        self._report_unmatched(unmatched, none_matched=not matches)
        return matches

    def check_texts(self, matches: Mapping[int, _KnownText]) -> None:
        """Check that each row's text is its id's, apart from cleaning, cutting or mangling."""
        if not self.keys.text:
            return
        cells = self.table.cells[self.keys.text]
        inexact = [row for row in matches if self.text_items[row] not in ("", matches[row].item)]
        unlike = []
        for row in inexact:
            cell, expected = cells[row], matches[row].text
            if self.text_items[row] in self.by_name and not is_same_text(cell, expected):
                raise self._wrong_text_error(row, expected)  # It is another text of the study.
            if not _resembles(cell, expected):
                unlike.append(row)
            if len(unlike) > _MOST_UNRECOGNISED * len(inexact):
                raise self._wrong_text_error(unlike[0], matches[unlike[0]].text)
        if unlike:
            log.warning(
                "%s: the text is unlike the corpus's in %s, with the ids %s. They are matched by "
                "their ids, so check that those are right.",
                self.table.place(column=self.keys.text),
                counted(len(unlike), "row"),
                listing([self.ids[row] for row in unlike], most=5),
            )

    def choose_rows(
        self, matches: Mapping[int, _KnownText], answers: NDArray[np.int16]
    ) -> dict[str, int]:
        """Return one row for each wanted text, and check that its other rows agree with it."""
        chosen: dict[str, int] = {}
        first_rows: dict[tuple[str, str], int] = {}
        disagreeing = set()
        for row in sorted(matches, key=lambda row: matches[row].position):
            item, name = matches[row].item, self.ids[row]
            if not self._is_wanted(item):
                continue
            first = first_rows.setdefault((item, name), row)
            if name and first != row and (answers[row] != answers[first]).any():
                raise InputError(
                    f"{self._place(row)}: the id {name!r} is repeated from row "
                    f"{self.table.numbers[first]}, with other answers. Keep one row for each text."
                )
            counted_row = chosen.setdefault(item, row)
            if counted_row != row and (answers[row] != answers[counted_row]).any():
                disagreeing.add(self.table.numbers[counted_row])
        if disagreeing:
            log.warning(
                "%s: has different answers for the copies of %s. The first copy's answers count, "
                "in the rows %s.",
                self.table.place(),
                counted(len(disagreeing), "repeated text"),
                listing(sorted(disagreeing), most=5),
            )
        return chosen

    def _known_texts(self) -> Iterator[_KnownText]:
        """Yield the corpus's rows, and then the drawn texts under the ids that they had."""
        corpus, position, gone = self.texts.corpus, 0, set(self.drawn_items)
        rows = read_rows(corpus, self.texts.settings, Account()) if corpus else []
        for position, row in enumerate(rows):
            gone.discard(row.item)
            # The wording is only kept where it is needed, since a corpus may be large.
            yield _KnownText(position, row.item, row.source_id, row.text if self.keys.text else "")
        for later, text in enumerate(self.texts.drawn, start=position + 1):
            yield _KnownText(later, text.item, text.source_id, text.text, text.item in gone)

    def _report_unmatched(self, rows: Sequence[int], *, none_matched: bool) -> None:
        """Warn of the `rows` that name no text, or refuse the table if its ids are unusable."""
        cells = [self.table.cells[self.key_column][row].strip() for row in rows]
        for row, cell in zip(rows, cells, strict=True):
            if is_rounded(cell):
                raise InputError(
                    f"{self._place(row)}: a spreadsheet has rounded the id {cell}. Save it as text."
                )
            if self.ids[row] == "0" and not self.texts.id_column:
                raise InputError(
                    f"{self._place(row)}: these ids count from 0. The corpus has no ids, so its "
                    "rows count from 1. Add 1 to each, or name texts by a column `text`."
                )
        if none_matched:
            examples = f", such as {listing(cells, most=3)}" if cells else ""
            raise InputError(
                f"{self.table.place(column=self.key_column)}: names no text of the corpus"
                f"{examples}. Give the corpus's own ids, `item` ids, or only the texts."
            )
        if cells:
            log.warning(
                "%s: left out %s, because the corpus's usable rows have no such %s: %s.",
                self.table.place(),
                counted(len(cells), "row"),
                "id" if self.keys.id else "text",
                listing(cells, most=5),
            )

    def _is_wanted(self, item: str) -> bool:
        return not self.drawn_items or item in self.drawn_items

    def _item_of(self, cell: str) -> str:
        """Return the item id that `cell` would have as a text of the corpus; "" if it is blank."""
        for unwanted in self.texts.settings.strip:
            cell = cell.replace(unwanted, "")
        return item_id(unescaped(cell)) if cell.strip() else ""

    def _place(self, row: int) -> str:
        return self.table.place(self.table.numbers[row], self.key_column)

    def _wrong_text_error(self, row: int, expected: str) -> InputError:
        return InputError(
            f"{self.table.place(self.table.numbers[row], self.keys.text)}: the id "
            f"{self.ids[row]!r} stands beside another text. In the corpus, its text is "
            f"{listing([expected])}. If the ids are another file's, remove the column "
            f"{self.keys.id!r}, and the texts will be matched. If the ids are right and the texts "
            f"were translated or rewritten, remove the column {self.keys.text!r}."
        )


def _choose(candidates: Sequence[_KnownText], text_item: str) -> _KnownText | None:
    """Return the one that a row means of the texts with its id, or None if that stays open."""
    if len({candidate.item for candidate in candidates}) == 1:
        return candidates[0]
    for candidate in candidates:
        if candidate.item == text_item:
            return candidate
    # A text that was edited after people had answered it keeps its id.
    gone = [candidate for candidate in candidates if candidate.is_gone]
    return gone[0] if len({candidate.item for candidate in gone}) == 1 else None


def _normal_id(cell: str) -> str:
    """Return the id in `cell`. pandas writes 12 as 12.0 in a column that has a gap."""
    return plain(cell) if cell.endswith("0") and "." in cell else cell.strip()


def _resembles(first: str, second: str) -> bool:
    """Return whether one text could be the other after cleaning, cutting or mangling."""
    fewer, more = sorted((_stems(first), _stems(second)), key=len)
    return len(fewer & more) > _LEAST_SHARED_WORDS * len(fewer) or is_same_text(first, second)


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in _WORD.findall(text.casefold())}

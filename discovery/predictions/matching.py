"""Match the rows of a table of predictions to the study's texts.

A row names its text by an id, or by its wording and context. Where it has both, they must agree.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from discovery.corpus.cleaning import Account, joined_contexts, unescaped
from discovery.corpus.rows import CorpusRow, read_rows
from discovery.corpus.texts import Text, canonical, is_same_text, item_id, letters
from discovery.errors import InputError, counted, listing
from discovery.files.tables import Table, is_rounded
from discovery.names import fold
from discovery.predictions.key_columns import KeyColumns, StudyTexts
from discovery.progress import log
from discovery.ratings.joins import check_row_numbers, normal_id, omitted_prefixes

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_]+")
_STEM_LENGTH = 4
_LEAST_SHARED_WORDS = 0.6
# Cleaning, such as dropping links and stop words, can leave nothing recognisable of a short text.
_MOST_UNRECOGNISED = 0.1


class _KnownText(NamedTuple):
    """A text of the study.

    Attributes:
        wording: The hash of what the table shows of a text, which may lack its context.
        is_gone: Whether it was drawn and has since left the corpus.
    """

    position: int
    item: str
    source_id: str
    text: str
    wording: str
    is_gone: bool = False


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
        InputError: If a row could name several texts, if an id is rounded or stands beside another
            text, if a text is repeated with other answers, or if no row names a text of the study.
    """
    if keys.id and not keys.text:
        place, corpus_ids = table.place(column=keys.id), keys.joined_on or texts.id_column
        check_row_numbers(place, table.cells[keys.id], texts.corpus, texts.settings, corpus_ids)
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
        # For each row, its id and the hash of its text and context. Either may be empty.
        self.ids = self.wordings = [""] * len(table)
        if keys.id:
            self.ids = [normal_id(cell) for cell in table.cells[keys.id]]
        if keys.text:
            contexts = joined_contexts([table.cells[name] for name in keys.context], texts.settings)
            cells = table.cells[keys.text]
            self.wordings = list(map(self._wording_of, cells, contexts or [""] * len(table)))

        self.copies = Counter[str]()
        self.by_name: dict[str, list[_KnownText]] = defaultdict(list)
        self.by_folded_name: dict[str, list[_KnownText]] = defaultdict(list)
        wanted = {fold(name) for name in self.ids + self.wordings if name}
        prefixes = omitted_prefixes(texts.corpus, self.ids)
        for known in self._known_texts():
            ids = [known.source_id, *map(known.source_id.removeprefix, prefixes)]
            for name in {known.item, known.wording, *map(normal_id, ids)}:
                if fold(name) in wanted:
                    self.by_name[name].append(known)
                    self.by_folded_name[fold(name)].append(known)

    def match(self) -> dict[int, _KnownText]:
        """Return the text of each row that names one, and report the other rows."""
        matches, unmatched, ambiguous = {}, [], []
        chosen: dict[tuple[str, str], _KnownText | None] = {}
        for row, wording in enumerate(self.wordings):
            name = self.ids[row] or wording
            candidates = self.by_name.get(name) or self.by_folded_name.get(fold(name))
            if not candidates:
                unmatched.append(row)
                continue
            if (name, wording) not in chosen:
                cell = self.table.cells[self.keys.text][row] if self.keys.text else ""
                chosen[name, wording] = _choose(candidates, wording, cell)
                if not chosen[name, wording] and any(self._is_wanted(c.item) for c in candidates):
                    ambiguous.append(row)
            if known := chosen[name, wording]:
                matches[row] = known
        if ambiguous:
            raise InputError.together(map(self._ambiguity, ambiguous), most=3)
        self._report_unmatched(unmatched, none_matched=not matches)
        return matches

    def check_texts(self, matches: Mapping[int, _KnownText]) -> None:
        """Check that each row's text is its id's, apart from cleaning, cutting or mangling."""
        if not self.keys.text:
            return
        cells = self.table.cells[self.keys.text]
        inexact = [row for row in matches if self.wordings[row] not in ("", matches[row].wording)]
        # Cleaning only removes words, so a cell that adds some and spells another text is that.
        added = {
            row: letters(cells[row])
            for row in inexact
            if not _stems(cells[row]) <= _stems(matches[row].text)
        }
        known_letters = (letters(known.text) for known in self._known_texts())
        of_corpus = set(added.values()).intersection(known_letters) if added else set()
        unlike = []
        for row in inexact:
            cell, expected = cells[row], matches[row].text
            if self.wordings[row] in self.by_name:  # It is another text of the study.
                if canonical(cell) == canonical(expected):
                    raise InputError(
                        f"{self._place(row)}: the id {self.ids[row]!r} stands beside another "
                        f"context than in the corpus. If the ids are another file's, remove the "
                        f"column {self.keys.id!r}, and the texts will be matched."
                    )
                if not is_same_text(cell, expected):
                    raise self._wrong_text_error(row, expected)
            elif added.get(row) in of_corpus and not is_same_text(cell, expected):
                raise self._wrong_text_error(row, expected)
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
        times = Counter(known.item for known in matches.values())
        for row in sorted(matches, key=lambda row: matches[row].position):
            item, name = matches[row].item, self.ids[row]
            if not self._is_wanted(item):
                continue
            first = first_rows.setdefault((item, name), row)
            # Without ids, a text that the corpus repeats may have a row for each copy.
            is_repeat = first != row and (name or times[item] > self.copies[item])
            if is_repeat and (answers[row] != answers[first]).any():
                what = f"the id {name!r}" if name else "the text"
                raise InputError(
                    f"{self._place(row)}: {what} is repeated from row {self.table.numbers[first]}, "
                    "with other answers. Keep one row for each text, on this study's target."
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
        columns = [self.keys.joined_on] if self.keys.joined_on else []
        rows = read_rows(corpus, self.texts.settings, Account(), columns) if corpus else []
        for position, row in enumerate(rows):
            gone.discard(row.item)
            if not self.keys.id:
                self.copies[row.item] += 1
            yield self._known(position, row, row.cells[0] if columns else row.source_id)
        # Texts that were drawn by their row numbers do not answer to the ids of a column.
        has_other_ids = columns or (self.texts.id_column and not self.texts.drawn_id_column)
        for later, text in enumerate(self.texts.drawn, start=position + 1):
            known = self._known(later, text, "" if has_other_ids else text.source_id)
            yield known._replace(is_gone=text.item in gone)

    def _known(self, position: int, text: CorpusRow | Text, source_id: str) -> _KnownText:
        if not self.keys.text:  # The text is only kept where it is needed, to save memory.
            return _KnownText(position, text.item, source_id, "", text.item)
        wording = item_id(text.text) if text.context and not self.keys.context else text.item
        return _KnownText(position, text.item, source_id, text.text, wording)

    def _ambiguity(self, row: int) -> str:
        context = listing(self.texts.settings.context or ["context"])
        if not self.ids[row]:
            return (
                f"{self._place(row)}: the corpus has this text in several contexts. Add the "
                f"column {context}, or a column of ids."
            )
        fix = f"`text` and {context}" if self.texts.settings.context else "`text`"
        return (
            f"{self._place(row)}: several texts have the id {self.ids[row]!r}, because the corpus "
            f"repeats it or has been renumbered. Add a column `item`, or {fix}."
        )

    def _report_unmatched(self, rows: Sequence[int], *, none_matched: bool) -> None:
        """Warn of the `rows` that name no text, or refuse the table if its ids are unusable."""
        cells = [self.table.cells[self.key_column][row].strip() for row in rows]
        for row, cell in zip(rows, cells, strict=True):
            if is_rounded(cell):
                raise InputError(
                    f"{self._place(row)}: a spreadsheet has rounded the id {cell}. Save it as text."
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

    def _wording_of(self, cell: str, context: str) -> str:
        """Return the item id that `cell` would have in the corpus; "" if it is blank."""
        for unwanted in self.texts.settings.strip:
            cell = cell.replace(unwanted, "")
        return item_id(unescaped(cell), context) if cell.strip() else ""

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


def _choose(candidates: Sequence[_KnownText], wording: str, cell: str) -> _KnownText | None:
    """Return the one that a row means of the texts that it names, or None if that stays open."""
    worded = [candidate for candidate in candidates if candidate.wording == wording]
    if cell and not worded and len(candidates) > 1:
        candidates = [c for c in candidates if is_same_text(cell, c.text)] or candidates
    # A text that was edited after people had answered it keeps its id.
    gone = [candidate for candidate in candidates if candidate.is_gone]
    texts = worded or (
        gone if len({candidate.item for candidate in candidates}) > 1 else candidates
    )
    return texts[0] if len({candidate.item for candidate in texts}) == 1 else None


def _resembles(first: str, second: str) -> bool:
    """Return whether one text could be the other after cleaning, cutting or mangling."""
    fewer, more = sorted((_stems(first), _stems(second)), key=len)
    return len(fewer & more) > _LEAST_SHARED_WORDS * len(fewer) or is_same_text(first, second)


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in _WORD.findall(text.casefold())}

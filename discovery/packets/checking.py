"""Turn the rows of a returned file into records, and account for every cell."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

import pandas as pd

from discovery.answers.records import Annotation, ResponseStatus, as_table, status_and_answer
from discovery.codebook.model import Codebook
from discovery.errors import InputError, counted, listing, suggestion
from discovery.files.tables import Origin
from discovery.files.tables.cells import as_number
from discovery.files.tables.origin import content_hash
from discovery.names import fold
from discovery.packets.matching import RowError, RowMatch, StudyIndex
from discovery.packets.returned import (
    CHANGED_COLUMN,
    KEY_COLUMNS,
    NOT_ASKED,
    SECONDS_COLUMN,
    CollectOptions,
    ReturnedFile,
    ReturnedRow,
)
from discovery.progress import log
from discovery.ratings.marks import is_nothing
from discovery.scale import LABEL, NOT_ADDRESSED, SKIP, plain

_QuestionSets = dict[tuple[str, str], frozenset[str]]
"""Question ids, by annotator and item."""


@dataclass
class _CellPositions:
    """The row and column in the file of each record, in the records' order."""

    rows: list[int] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)

    def add(self, row: int, column: str) -> None:
        self.rows.append(row)
        self.columns.append(column)

    def table(
        self,
        records: Iterable[Annotation] = (),
        *,
        has_notes: bool = False,
        is_download: bool = False,
    ) -> pd.DataFrame:
        table = as_table(records)  # first, because a generator of records fills the two lists
        return table.assign(
            row=pd.Series(self.rows, dtype=int),
            column=pd.Series(self.columns, dtype=object),
            has_notes=has_notes,
            is_download=is_download,
        )


@dataclass
class CheckedFile:
    """What one returned file holds.

    The counts are of answer cells, and `expected` is `read + blank + skipped + invalid`.
    """

    path: Origin
    target: str = ""
    """In a project, the target whose rows of the file these are."""
    records: pd.DataFrame = field(default_factory=lambda: _CellPositions().table())
    """The valid responses in the file's order, each with its `row` and `column` in the file."""
    blanks: pd.DataFrame = field(default_factory=lambda: _CellPositions().table())
    """A withdrawal for each empty cell that may bear on an answer. A clearing has its time."""
    place: Callable[[int, str], str] = lambda row, column: ""
    """Describes a cell for a message, given its row and column."""
    blank: int = 0
    """The number of cells that were asked and left empty."""
    invalid: int = 0
    """The number of filled cells that cannot be stored."""
    faults: list[str] = field(default_factory=list)
    """A message for each mistake in the file."""
    lone_notes: list[tuple[tuple[str, str] | None, str]] = field(default_factory=list)
    """The notes in rows without an answer, with their places.

    One in a download comes with its annotator and item, whose answers from other files take it.
    """
    has_text_times: bool = False
    """Whether this is an older page's download, with one time for all the cells of a text."""

    @property
    def skipped(self) -> int:
        """The number of cells that the annotator skipped."""
        return int((self.records["status"] == "skipped").sum())

    @property
    def read(self) -> int:
        """The number of cells with a valid answer."""
        return len(self.records) - self.skipped

    @property
    def expected(self) -> int:
        """The number of cells that were asked or filled in."""
        return len(self.records) + self.blank + self.invalid

    @property
    def counts(self) -> dict[str, int]:
        """The five counts, by name."""
        names = "expected", "read", "blank", "skipped", "invalid"
        return {name: getattr(self, name) for name in names}

    @property
    def annotators(self) -> list[str]:
        """The names of those who gave a valid response, sorted."""
        return sorted(self.records["annotator"].unique())


def check_file(returned: ReturnedFile, study: StudyIndex, options: CollectOptions) -> CheckedFile:
    """Check every row and cell of a returned file.

    Args:
        returned: The file's rows.
        study: The study to match the rows to. It gains any corpus texts that the rows refer to.
        options: What the user said about the file.

    Returns:
        The valid records, the counts, and the mistakes in single rows and cells.

    Raises:
        InputError: If the file as a whole cannot be used.
    """
    rows = _rows_of_account(returned, options.account)
    rows = _rows_about_target(returned, rows, study.target)
    study.check_ids(returned, rows)
    study.add_from_corpus(rows)
    return _FileChecker(returned, study, options).check(rows)


def _rows_of_account(returned: ReturnedFile, account: str | None) -> list[ReturnedRow]:
    accounts = sorted({row.account for row in returned.rows} - {""})
    if account is None and len(accounts) > 1:
        raise InputError(
            f"{returned.path}: holds the work of several accounts ({listing(accounts)}), but a "
            "packet is one person's. Collect each in turn, such as with "
            f"--account {accounts[0]} --annotator NAME."
        )
    if account is not None and account not in accounts:
        fix = suggestion(account, accounts) if accounts else "Leave out --account."
        raise InputError(f"{returned.path}: holds nothing from account {account!r}. {fix}")
    return [row for row in returned.rows if account in (None, row.account)]


def _rows_about_target(
    returned: ReturnedFile, rows: list[ReturnedRow], target: str
) -> list[ReturnedRow]:
    ours = [row for row in rows if fold(row.metadata.get("target", "")) in ("", fold(target))]
    if rows and not ours:
        named = listing(dict.fromkeys(row.metadata["target"] for row in rows))
        raise InputError(
            f"{returned.place(None, 'target')}: names {named}, but this study is about {target!r}. "
            "Use that study's config, or fix or remove the column."
        )
    if others := len(rows) - len(ours):
        log.warning("%s: left out %s about other targets.", returned.path, counted(others, "row"))
    return ours


class _FileChecker:
    """Goes through one file's rows once, and keeps the tallies that the result needs."""

    def __init__(self, returned: ReturnedFile, study: StudyIndex, options: CollectOptions) -> None:
        self._returned = returned
        self._study = study
        self._options = options
        self._result = CheckedFile(returned.path, place=returned.place)
        self._source = returned.path.name.encode(errors="replace").decode()
        self._hash = content_hash(returned.path)[:16]
        self._packets = {fold(row.metadata.get("packet", "")) for row in returned.rows} - {""}
        self._asked: _QuestionSets = {}
        self._filled: _QuestionSets = {}
        # The (packet, annotator) pairs whose questions are already in `_asked`.
        self._counted_packets: set[tuple[str, str]] = set()
        # Filled cells in a packet's unmatched rows. They are invalid, and must not count as blank.
        self._unmatched_cells = 0
        self._filled_cells = _CellPositions()
        self._blank_cells = _CellPositions()
        self._blanks: list[Annotation] = []
        # The cells of columns that are not questions, by column and codebook version.
        self._unknown_columns: dict[tuple[str, int], list[str]] = {}
        # How often each cell, as typed, was read as each response.
        self._spellings: Counter[tuple[str, str]] = Counter()
        # A large file repeats the same few cells.
        self._response = cache(self._parse_response)
        self._is_blank = cache(self._means_no_answer)

    def check(self, rows: list[ReturnedRow]) -> CheckedFile:
        result = self._result
        is_download = any(row.times is not None for row in rows)
        result.has_text_times = any(row.metadata.get(CHANGED_COLUMN) for row in rows)
        result.records = self._filled_cells.table(
            (record for row in rows for record in self._records(row)),
            has_notes=any("note" in row.metadata for row in rows),
            is_download=is_download,
        )
        result.blanks = self._blank_cells.table(self._blanks, is_download=is_download)
        blank_count, has_blank_dimensions = 0, False
        for key, asked in self._asked.items():
            filled = self._filled.get(key, frozenset())
            blank_count += len(asked - filled)
            if filled and asked - filled - {LABEL}:
                has_blank_dimensions = True
        result.blank = max(0, blank_count - self._unmatched_cells)
        for (column, version), cells in self._unknown_columns.items():
            self._report_unknown_column(column, self._study.versions[version - 1], cells)
        if not any(self._asked.values()) and not result.faults:
            questions = listing(self._study.versions[-1].questions)
            raise InputError(
                f"{self._returned.place(None, None)}: holds no answers. Give a table with a row "
                f"for each item and annotator, and columns called {questions}."
            )
        self._log_remarks(has_blank_dimensions and not is_download)  # a page has a button for N/A
        return result

    def _records(self, row: ReturnedRow) -> Iterator[Annotation]:
        """Yield a record for each valid response in a row, and tally its other cells."""
        match = self._match(row)
        if match is None:
            return
        cells = self._cells(row, match.codebook)
        self._tally_asked(match, cells)
        if match.assignment and row.skipped:
            cells = {question: (question, SKIP) for question in match.assignment.asked(match.item)}
        filled = []
        for question, (column, cell) in cells.items():
            if not self._is_blank(cell, match.codebook.version):
                filled.append(question)
                if response := self._checked(row, match.codebook, question, column, cell):
                    status, answer = status_and_answer(response)
                    self._filled_cells.add(row.number, column)
                    yield self._record(row, match, question, column, status, answer)
            elif row.times or match.item in self._study.answered:
                self._blank_cells.add(row.number, column)
                self._blanks.append(self._record(row, match, question, column, "withdrawn", None))
        _add_questions(self._filled, match.annotator, match.item, filled)
        note = row.metadata.get("note")
        if note and not row.filled and not row.skipped:
            text = (match.annotator, match.item) if row.times else None
            self._result.lone_notes.append(
                (text, f"{self._returned.place(row.number, 'note')}: {note}")
            )

    def _tally_asked(self, match: RowMatch, questions: Iterable[str]) -> None:
        """A plain table asks the questions in its row. A packet asks all that it was sent with."""
        sent = match.assignment
        if not sent:
            _add_questions(self._asked, match.annotator, match.item, questions)
        elif (sent.packet, match.annotator) not in self._counted_packets:
            self._counted_packets.add((sent.packet, match.annotator))
            for item in sent.shown:
                _add_questions(self._asked, match.annotator, item, sent.asked(item))

    def _match(self, row: ReturnedRow) -> RowMatch | None:
        """Match a row to the study. If that fails, list the fault and return None."""
        if not any(row.metadata.get(name) for name in KEY_COLUMNS) and not row.filled:
            return None  # a remark below the table
        packet = fold(row.metadata.get("packet", ""))
        if not packet and len(self._packets) == 1:
            # A row that was cleared or retyped may have lost its packet id. The others have it.
            [packet] = self._packets
        try:
            return self._study.match(row, packet, self._hash, self._options)
        except RowError as error:
            # Report another study's packet once, and not on each of its rows.
            is_foreign = error.column == "packet" and len(self._packets) == 1
            if error.column is None or is_foreign:
                raise InputError(f"{self._returned.place(None, error.column)}: {error}") from None
            self._add_fault(row, error.column, str(error))
            self._result.invalid += row.filled
            if packet:
                self._unmatched_cells += row.filled
            return None

    def _log_remarks(self, has_blank_dimensions: bool) -> None:
        """Log what is not a mistake, but that the user may want to check."""
        result, path = self._result, self._returned.path
        for (cell, answer), times in self._spellings.items():
            if fold(cell) != fold(answer):
                log.info("%s: read %r as %r in %s.", path, cell, answer, counted(times, "cell"))
        if result.records.empty and not result.faults and self._returned.is_part:
            log.warning("%s has no answer on this target yet.", path)
        elif result.records.empty and not result.faults:
            log.warning(
                "%s is blank. Is it the copy that went out, not the one that came back?", path
            )
        if (
            has_blank_dimensions
            and "ruling" not in set(result.records["kind"])
            and not (result.records["status"] == "not_addressed").any()
        ):
            log.warning(
                "%s has blank dimensions but no N/A. A blank counts as not answered yet. "
                "Where a text does not address a dimension, write N/A.",
                path,
            )

    def _cells(self, row: ReturnedRow, codebook: Codebook) -> dict[str, tuple[str, str]]:
        """Map each question in a row to its column and cell."""
        cells: dict[str, tuple[str, str]] = {}
        for column, cell in row.answers.items():
            question = self._study.question(column, codebook)
            if question in cells:
                raise InputError(
                    f"{self._returned.place(None, None)}: both {cells[question][0]!r} and "
                    f"{column!r} are columns for {question!r}. Remove or rename one."
                )
            if question:
                cells[question] = column, cell
            elif cell:
                self._unknown_columns.setdefault((column, codebook.version), []).append(cell)
        return cells

    def _checked(
        self, row: ReturnedRow, codebook: Codebook, question: str, column: str, cell: str
    ) -> str | None:
        """Return the response in a cell. If it is invalid, list the fault and return None."""
        response = self._response(cell, codebook.version)
        if response and (response, question) != (NOT_ADDRESSED, LABEL):
            self._spellings[cell, response] += 1
            return response
        cause = (
            f"is an answer for dimensions, not for the {LABEL}" if response else "is not an answer"
        )
        fix = f"Use one of {listing(codebook.scale.choices(question))}, or leave it blank."
        if question != LABEL and not any(map(str.isalnum, cell)):
            fix += f' If it stands for {NOT_ADDRESSED}, add --na="{cell}".'
        elif as_number(cell) is not None:
            fix += f" If it stands for no answer, add --missing={cell}."
        self._add_fault(row, column, f"{cell[:60]!r} {cause}. {fix}")
        self._result.invalid += 1
        return None

    def _record(
        self,
        row: ReturnedRow,
        match: RowMatch,
        question: str,
        column: str,
        status: ResponseStatus,
        answer: str | None,
    ) -> Annotation:
        seconds, times = row.metadata.get(SECONDS_COLUMN), row.times or {}
        return Annotation(
            item=match.item,
            annotator=match.annotator,
            kind=match.kind,
            question=question,
            round=match.round,
            codebook=match.codebook.version,
            source=self._source,
            status=status,
            answer=answer,
            note=row.metadata.get("note") or None,
            packet=match.assignment.packet if match.assignment else None,
            source_hash=self._hash,
            simulated=self._options.simulated,
            seconds=(as_number(seconds) or None) if seconds else None,
            changed=times.get(column),
            noted=times.get("note"),
        )

    def _means_no_answer(self, cell: str, version: int) -> bool:
        if cell in ("", NOT_ASKED) or plain(cell) in map(plain, self._options.missing):
            return True
        return is_nothing(cell) and not self._response(cell, version)

    def _parse_response(self, cell: str, version: int) -> str | None:
        if self._options.na is not None and fold(cell) == fold(self._options.na):
            return NOT_ADDRESSED
        return self._study.versions[version - 1].scale.read(cell)

    def _report_unknown_column(self, column: str, codebook: Codebook, cells: list[str]) -> None:
        """An unknown column is a fault if most of its cells are answers, and else a warning."""
        place = self._returned.place(None, column)
        answers = sum(self._response(cell, codebook.version) is not None for cell in cells)
        if answers <= len(cells) / 2:
            log.warning("%s: is not a question of the codebook, so it is not read.", place)
            return
        fix = suggestion(column, codebook.questions)
        versions = self._study.versions
        if had := [v.version for v in versions if self._study.question(column, v)]:
            fix = f"If the answers were given under v{had[-1]}, add --codebook {had[-1]}."
        self._result.invalid += len(cells)
        self._result.faults.append(
            f"{place}: holds answers, but codebook v{codebook.version} has no such question. "
            f"{fix} Otherwise remove the column."
        )

    def _add_fault(self, row: ReturnedRow, column: str, message: str) -> None:
        self._result.faults.append(f"{self._returned.place(row.number, column)}: {message}")


def _add_questions(
    sets: _QuestionSets, annotator: str, item: str, questions: Iterable[str]
) -> None:
    sets[annotator, item] = _union(sets.get((annotator, item), frozenset()), tuple(questions))


@cache
def _union(known: frozenset[str], more: tuple[str, ...]) -> frozenset[str]:
    """Cached, so that the many texts with the same questions share one set."""
    return known.union(more)

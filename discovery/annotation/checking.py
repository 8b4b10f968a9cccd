"""From the rows of a returned file to records, with every cell accounted for."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from discovery.annotation.joining import Addressee, Fault, Register, Settings
from discovery.annotation.packet import choices
from discovery.annotation.records import Annotation, status_and_answer
from discovery.annotation.returned import NOT_ASKED, Returned, ReturnedRow
from discovery.annotation.spelling import match_answer
from discovery.codebook.model import LABEL, Codebook
from discovery.config import NOT_ADDRESSED, SKIP
from discovery.errors import InputError, counted, listing, suggestion
from discovery.files.tables import fold
from discovery.files.text import file_hash
from discovery.progress import log


class Entry(NamedTuple):
    record: Annotation
    place: str


@dataclass
class CheckedFile:
    """The account of one file, in cells: `expected` is the sum of the other four."""

    path: Path
    entries: list[Entry] = field(default_factory=list)
    """The valid responses, in the file's order."""
    blank: int = 0
    invalid: int = 0
    faults: list[str] = field(default_factory=list)

    @property
    def skipped(self) -> int:
        return sum(entry.record.status == "skipped" for entry in self.entries)

    @property
    def read(self) -> int:
        return len(self.entries) - self.skipped

    @property
    def expected(self) -> int:
        return len(self.entries) + self.blank + self.invalid

    @property
    def annotators(self) -> list[str]:
        return sorted({entry.record.annotator for entry in self.entries})


def check_file(returned: Returned, register: Register, settings: Settings) -> CheckedFile:
    """A fault of the whole file raises; those of a row or a cell are listed in the result."""
    rows = _of_target(returned, _of_account(returned, settings.account), register.target)
    checker = _Checker(returned, register, settings)
    for row in rows:
        checker.check(row)
    return checker.finish()


def _of_account(returned: Returned, account: str | None) -> list[ReturnedRow]:
    accounts = sorted({row.account for row in returned.rows} - {""})
    if account is None and len(accounts) > 1:
        raise InputError(
            f"{returned.path}: holds the work of several accounts ({listing(accounts)}), but a "
            "packet is one person's. Collect each in turn, such as with "
            f"--account {accounts[0]} --annotator NAME."
        )
    if account is not None and account not in accounts:
        mend = suggestion(account, accounts) if accounts else "Leave out --account."
        raise InputError(f"{returned.path}: holds nothing from account {account!r}. {mend}")
    return [row for row in returned.rows if account in (None, row.account)]


def _of_target(returned: Returned, rows: list[ReturnedRow], target: str) -> list[ReturnedRow]:
    ours = [row for row in rows if fold(row.own.get("target", "")) in ("", fold(target))]
    if rows and not ours:
        named = listing(dict.fromkeys(row.own["target"] for row in rows))
        raise InputError(
            f"{returned.place(None, 'target')}: names {named}, but this study is about {target!r}. "
            "Use that study's config, or mend or remove the column."
        )
    if others := len(rows) - len(ours):
        log.warning("%s: left out %s about other targets.", returned.path, counted(others, "row"))
    return ours


class _Checker:
    def __init__(self, returned: Returned, register: Register, settings: Settings) -> None:
        self._returned, self._register, self._settings = returned, register, settings
        self._result = CheckedFile(returned.path)
        self._hash = file_hash(returned.path)[:16]
        self._packets = {fold(row.own.get("packet", "")) for row in returned.rows} - {""}
        # Cells are told apart by annotator, item and question.
        self._asked: set[tuple[str, str, str]] = set()
        self._filled: set[tuple[str, str, str]] = set()
        self._sent: set[tuple[str, str]] = set()
        self._unplaced = 0
        self._strange: dict[tuple[str, int], list[str]] = {}
        self._respelled = Counter[tuple[str, str]]()
        self._lone_notes: list[str] = []

    def check(self, row: ReturnedRow) -> None:
        filled = sum(cell not in ("", NOT_ASKED) for cell in row.others.values())
        if not filled and not any(row.own.get(name) for name in ("item", "source_id", "text")):
            return  # a remark below the table
        # Someone who cleared or retyped a row may have lost its packet id; the others tell it.
        packet = fold(row.own.get("packet", "")) or (
            next(iter(self._packets)) if len(self._packets) == 1 else ""
        )
        try:
            to = self._register.address(row, packet, self._hash, self._settings)
        except Fault as fault:
            # One line says it for all the rows of another study's packet.
            foreign = fault.column == "packet" and len(self._packets) == 1
            if fault.column is None or foreign:
                raise InputError(f"{self._returned.place(None, fault.column)}: {fault}") from None
            self._fault(row, fault.column, str(fault))
            self._result.invalid += filled
            self._unplaced += filled if packet else 0
            return
        cells = self._cells(row, to.codebook)
        if to.sent and (to.sent.packet, to.annotator) not in self._sent:
            self._sent.add((to.sent.packet, to.annotator))
            self._asked |= {(to.annotator, i, q) for i in to.sent.items for q in to.sent.asked(i)}
        if to.sent and row.skipped:
            cells = {question: (question, SKIP) for question in to.sent.asked(to.item)}
        for question, (column, cell) in cells.items():
            if not to.sent:
                self._asked.add((to.annotator, to.item, question))
            if cell not in ("", NOT_ASKED):
                self._filled.add((to.annotator, to.item, question))
                self._answer(row, to, question, column, cell)
        if not filled and not row.skipped and row.own.get("note"):
            self._lone_notes.append(
                f"{self._returned.place(row.number, 'note')}: {row.own['note']}"
            )

    def finish(self) -> CheckedFile:
        result = self._result
        result.blank = max(0, len(self._asked - self._filled) - self._unplaced)
        for (column, version), cells in self._strange.items():
            self._strange_column(column, self._register.versions[version - 1], cells)
        if not self._asked and not result.faults:
            questions = listing(self._register.versions[-1].questions)
            raise InputError(
                f"{self._returned.place(None, None)}: holds no answers. Give a table with a row "
                f"for each item and annotator, and columns called {questions}."
            )
        self._remark()
        return result

    def _remark(self) -> None:
        """Say what is no fault, but worth a look."""
        result, path = self._result, self._returned.path
        for (cell, answer), times in self._respelled.items():
            log.info("%s: read %r as %r in %s.", path, cell, answer, counted(times, "cell"))
        for note in self._lone_notes:
            log.warning("A note is stored only with an answer, and this one has none. %s", note)
        if not result.entries and not result.faults:
            log.warning(
                "%s is blank. Is it the copy that went out, not the one that came back?", path
            )
        begun = {cell[:2] for cell in self._filled}
        gaps = any(cell[:2] in begun and cell[2] != LABEL for cell in self._asked - self._filled)
        if gaps and all(entry.record.status != "not_addressed" for entry in result.entries):
            log.warning(
                "%s has blank dimensions but no N/A. A blank is not answered yet: "
                "where a text does not address a dimension, write N/A.",
                path,
            )

    def _cells(self, row: ReturnedRow, codebook: Codebook) -> dict[str, tuple[str, str]]:
        """Each question's column and cell."""
        cells: dict[str, tuple[str, str]] = {}
        for column, cell in row.others.items():
            question = self._register.question(column, codebook)
            if question in cells:
                raise InputError(
                    f"{self._returned.place(None, None)}: both {cells[question][0]!r} and "
                    f"{column!r} are columns for {question!r}. Remove or rename one."
                )
            if question:
                cells[question] = column, cell
            elif cell:
                self._strange.setdefault((column, codebook.version), []).append(cell)
        return cells

    def _answer(
        self, row: ReturnedRow, to: Addressee, question: str, column: str, cell: str
    ) -> None:
        response = self._match(cell, to.codebook)
        allowed = choices(to.codebook, question)
        if response is None or response not in allowed:
            if response == NOT_ADDRESSED:
                cause = f"{cell!r} is an answer for dimensions, not for the {LABEL}."
            else:
                cause = f"{cell!r} is not an answer."
            mend = f"Use one of {listing(allowed)}, or leave it blank."
            if response is None and question != LABEL and not any(map(str.isalnum, cell)):
                mend += f' If it stands for {NOT_ADDRESSED}, add --na="{cell}".'
            self._fault(row, column, f"{cause} {mend}")
            self._result.invalid += 1
            return
        if fold(cell) != fold(response):
            self._respelled[cell, response] += 1
        status, answer = status_and_answer(response)
        record = Annotation(
            item=to.item,
            annotator=to.annotator,
            kind="person",
            question=question,
            round=to.round,
            codebook=to.codebook.version,
            source=self._returned.path.name.encode(errors="replace").decode(),
            status=status,
            answer=answer,
            note=row.own.get("note") or None,
            packet=to.sent.packet if to.sent else None,
            source_hash=self._hash,
            simulated=self._settings.simulated,
        )
        self._result.entries.append(Entry(record, self._returned.place(row.number, column)))

    def _match(self, cell: str, codebook: Codebook) -> str | None:
        if self._settings.na is not None and fold(cell) == fold(self._settings.na):
            return NOT_ADDRESSED
        return match_answer(cell, [*codebook.categories, NOT_ADDRESSED, SKIP])

    def _strange_column(self, column: str, codebook: Codebook, cells: list[str]) -> None:
        """A column of answers that no question claims would be lost, unlike one of timestamps."""
        place = self._returned.place(None, column)
        answers = sum(self._match(cell, codebook) is not None for cell in cells)
        if answers <= len(cells) / 2:
            log.warning("%s: is not a question of the codebook, so it is not read.", place)
            return
        mend = suggestion(column, codebook.questions)
        versions = self._register.versions
        if had := [v.version for v in versions if self._register.question(column, v)]:
            mend = f"If the answers were given under v{had[-1]}, add --codebook {had[-1]}."
        self._result.invalid += len(cells)
        self._result.faults.append(
            f"{place}: holds answers, but codebook v{codebook.version} has no such question. "
            f"{mend} Otherwise remove the column."
        )

    def _fault(self, row: ReturnedRow, column: str, message: str) -> None:
        self._result.faults.append(f"{self._returned.place(row.number, column)}: {message}")

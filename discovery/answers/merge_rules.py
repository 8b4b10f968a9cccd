"""The rules that decide, in one slot, between the stored records and the cells that arrive.

A *slot* is the place of one annotator's answer on one text and one meaning of a question.

A download from a browser has a time for each answer, clearing and note. The latest in a slot holds,
so the order in which downloads are collected does not matter. Between records without times, or
with the same time, only the researcher can decide.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

NO_TIME = 0


class Outcome(IntEnum):
    """What an arriving answer or note means for the store."""

    IGNORED = auto()
    """It says nothing about the slot."""
    SAME = auto()
    """It repeats what is stored, or the cell that was chosen."""
    CONFIRMED = auto()
    """It repeats what is stored, with a later time. The stored record takes that time."""
    NEW = auto()
    """It is stored without asking."""
    CHANGE = auto()
    """It replaces an answer or deletes a note, but only if the researcher accepts changes."""
    OUTDATED = auto()
    """It differs from the stored record, which is later."""
    OUTRANKED = auto()
    """It differs from another arriving cell, which is later."""


class _Age(Enum):
    """How an arriving time relates to the stored ones."""

    LATER = auto()
    EARLIER = auto()
    UNKNOWN = auto()


@dataclass(slots=True)
class Entry:
    """What the rules need to know of a record. Times are numbers, or `NO_TIME`."""

    line: int
    """The record's position among the stored ones, or among the arriving ones."""
    kind: str
    packet: str
    response: str
    time: int
    note: str
    note_time: int

    @property
    def is_withdrawn(self) -> bool:
        """Whether the answer is cleared or blank."""
        return self.response == "withdrawn"

    @property
    def leaves_open(self) -> bool:
        """Whether this is an adjudicator's skip or clearing, which settles nothing."""
        return self.kind == "ruling" and self.response in ("skip", "withdrawn")


@dataclass(slots=True)
class Cell(Entry):
    """An answer cell of a returned file."""

    is_blank: bool
    """Whether it is empty and has no time. An empty cell with a time is a clearing."""
    is_download: bool
    was_noted: bool
    """Whether a download says that its note was written or deleted at some time."""
    has_notes: bool
    """Whether its file has a column of notes, and the cell has an answer to store a note with."""
    is_mostly_stored: bool
    """Whether most of this annotator's answers in its file are in slots that have a record."""
    file_line: int | None
    """The line of the first stored record from its file, or None if there is none."""


def contradicting(cells: Sequence[Entry]) -> list[Entry]:
    """Return the `cells` of one slot that differ, where no time says which is the later."""
    newest = max(cell.time for cell in cells)
    rivals = [cell for cell in cells if cell.time in (NO_TIME, newest) and not _yields(cell, cells)]
    return rivals if len({cell.response for cell in rivals}) > 1 else []


@dataclass
class Slot:
    """One slot's stored records, oldest first, and its arriving cells, in the files' order.

    Attributes:
        stored: The last of these records is the one that counts.
        cells: At least one cell. None of them contradict each other.
        ignore_times: Whether a cell that is older than the stored record is an ordinary change.
    """

    stored: Sequence[Entry]
    cells: Sequence[Cell]
    ignore_times: bool = False

    def answer_outcomes(self) -> Iterator[tuple[Cell, Outcome]]:
        """Yield the outcome of each cell that offers an answer. The latest one is chosen."""
        offers = self._offers()
        if not offers:
            return
        chosen = max(offers, key=lambda cell: cell.time)
        for cell in offers:
            if cell is chosen:
                yield cell, self._answer_outcome(cell)
            elif cell.response == chosen.response:
                yield cell, Outcome.SAME
            else:
                yield cell, Outcome.OUTRANKED

    def note_outcomes(self) -> Iterator[tuple[Cell, Outcome]]:
        """Yield the cell, if any, that speaks for the stored record's note, and its outcome."""
        offers = [cell for cell in self.cells if _offers_a_note(cell)]
        if offers and self.stored:
            written = [cell for cell in offers if cell.note]
            chosen = (written or offers)[-1]
            yield chosen, self._note_outcome(chosen)

    def _offers(self) -> list[Cell]:
        """Return the answers and clearings, or else the blanks that take the answer back."""
        if given := [cell for cell in self.cells if not cell.is_blank]:
            return [cell for cell in given if not _yields(cell, [*self.stored[-1:], *given])]
        # A blank in a download was never answered in that browser.
        return [cell for cell in self.cells if not cell.is_download and self._is_correction(cell)]

    def _answer_outcome(self, cell: Cell) -> Outcome:
        if not self.stored:
            return Outcome.NEW
        current = self.stored[-1]
        age = self._age(cell.time, [record.time for record in self.stored])
        if cell.response == current.response:
            return Outcome.CONFIRMED if age is _Age.LATER else Outcome.SAME
        # A ruling settles a dispute that another packet left open, whenever it was made.
        if current.leaves_open and not cell.leaves_open and cell.packet != current.packet:
            return Outcome.NEW
        if age is _Age.EARLIER:
            return Outcome.OUTDATED
        # Filling a gap replaces nothing, unless an old file brings back what was taken out.
        is_gap = current.is_withdrawn or current.leaves_open
        if is_gap and not cell.is_withdrawn and (age is _Age.LATER or cell.file_line is None):
            return Outcome.NEW
        return Outcome.CHANGE

    def _note_outcome(self, cell: Cell) -> Outcome:
        current = self.stored[-1]
        age = self._age(cell.note_time, [record.note_time for record in self.stored])
        if cell.note == current.note:
            return Outcome.CONFIRMED if age is _Age.LATER else Outcome.SAME
        if age is _Age.EARLIER:
            return Outcome.OUTDATED
        if not cell.note:
            is_deleted = cell.was_noted or self._is_correction(cell)
            return Outcome.CHANGE if is_deleted else Outcome.IGNORED
        if age is _Age.LATER or all(cell.note != record.note for record in self.stored):
            return Outcome.NEW
        # A note that the slot once had comes back only into a gap, and only from a new file.
        return Outcome.NEW if not current.note and cell.file_line is None else Outcome.IGNORED

    def _age(self, time: int, stored_times: Sequence[int]) -> _Age:
        newest = max(stored_times)
        if time == NO_TIME:
            return _Age.UNKNOWN
        if time > newest:
            return _Age.LATER
        # A correction that was stored without a later time is later than all that came before it.
        is_corrected = stored_times[-1] < newest
        if (time < newest or is_corrected) and not self.ignore_times:
            return _Age.EARLIER
        return _Age.UNKNOWN

    def _is_correction(self, cell: Cell) -> bool:
        """Whether `cell` is in a corrected copy of the file that the stored answer is from.

        Only there does a blank take something back. A file corrects nothing that came in after it
        was first collected.
        """
        if not self.stored or self.stored[-1].is_withdrawn:
            return False
        current = self.stored[-1]
        is_older = cell.file_line is not None and cell.file_line < current.line
        return cell.is_mostly_stored and cell.packet == current.packet and not is_older


def _yields(cell: Entry, rivals: Sequence[Entry]) -> bool:
    """Whether `cell` is a packet's skip or clearing of a dispute that is settled elsewhere."""
    if not (cell.leaves_open and cell.packet):
        return False
    rulings = [rival for rival in rivals if not rival.leaves_open]
    return bool(rulings) and rulings[-1].packet != cell.packet


def _offers_a_note(cell: Cell) -> bool:
    """An empty note without a time may be a deletion in a table, but never in a download."""
    if cell.was_noted:
        return True
    return cell.has_notes and (bool(cell.note) or not cell.is_download)

"""The input of `collect`: a returned file as unchecked rows, and the options for reading it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from discovery.codebook.model import Codebook
from discovery.errors import InputError
from discovery.files.tables import Origin, Table
from discovery.files.tables.where import Where
from discovery.names import fold
from discovery.scale import plain

NOT_ASKED = "(not asked)"
FORM_SHEET = "Texts"
"""In a workbook with several targets, each form's sheet has this word after its number."""

# These names contain a space, so they cannot clash with a question's id.
CONTEXT_COLUMN = "its context"
OPINIONS_COLUMN = "their answers"
REASON_COLUMN = "your reason"
SECONDS_COLUMN = "seconds spent"
CHANGED_COLUMN = "changed at"
"""An older download's time for a whole text. A newer one has `label changed at`, and so on."""

CONTEXT_FIELD = "text_context"
"""The context in a Label Studio task, whose fields cannot have a space in their names."""

METADATA_COLUMNS = (
    "packet",
    "item",
    "source_id",
    "text",
    CONTEXT_COLUMN,
    "annotator",
    "target",
    "note",
    OPINIONS_COLUMN,
    SECONDS_COLUMN,
    CHANGED_COLUMN,
)
"""The columns that describe a row, and are not answers."""
KEY_COLUMNS = ("item", "source_id", "text")
"""The columns that can say which text a row is about, in order of preference."""


class ReturnedTable(NamedTuple):
    """The table in a returned file or in one of its sheets, before any study has read its rows."""

    table: Table
    owner: str | None = None
    """The annotator whom its sheet is named after."""
    is_part: bool = False
    """Whether it is one target's part of a file that has others."""


def cells_of(table: Table, name: str) -> list[str]:
    """Return the case-folded cells of the column `name`, which are empty if `table` lacks it."""
    column = table.find(name)
    return list(map(fold, table.cells[column])) if column else [""] * len(table)


class ReturnedRow(NamedTuple):
    """One annotator's answers on one text, as they stand in the file."""

    number: int
    """The row's number in the file, for messages."""
    metadata: dict[str, str]
    """The cells of those `METADATA_COLUMNS` that the file has."""
    answers: dict[str, str]
    """The other cells, by the file's name for their column."""
    account: str = ""
    """Who was logged in to the annotation tool."""
    skipped: bool = False
    """Whether the annotator pressed the tool's button to skip the whole text."""
    times: dict[str, str] | None = None
    """In a browser's download, when each answer column and the `note` last changed.

    An empty cell was cleared if it has a time, and otherwise was never answered.
    """

    @property
    def filled(self) -> int:
        """The number of answer cells that are filled in."""
        return sum(cell not in ("", NOT_ASKED) for cell in self.answers.values())


@dataclass(frozen=True)
class ReturnedFile:
    """The rows of a returned file, or of one sheet in it."""

    path: Origin
    rows: list[ReturnedRow]
    place: Callable[[int | None, str | None], str]
    """Describes a place in the file for a message, given a row number, a column, or neither."""
    is_part: bool = False
    """Whether they are one target's part of a file that has others."""


@dataclass(frozen=True)
class CollectOptions:
    """The options of `collect` that say how to read the files.

    Attributes:
        annotator: Who gave the answers.
        account: The annotation tool's account whose rows to take.
        round: The round that a plain table's answers belong to.
        codebook: The codebook version that a plain table was answered under.
        na: A mark that the annotator wrote for N/A.
        simulated: Whether the answers are simulated.
        missing: Codes that stand for no answer.
        where: Conditions on columns. Only the rows that meet them are read.
        rulings: Whether the answers are an adjudicator's rulings.
        ignore_times: Whether a download may change answers that have later times than its own.
    """

    annotator: str | None = None
    account: str | None = None
    round: str | None = None
    codebook: int | None = None
    na: str | None = None
    simulated: bool = False
    missing: Sequence[str] = ()
    where: Where = field(default_factory=dict)
    rulings: bool = False
    ignore_times: bool = False

    def check(self, versions: Sequence[Codebook]) -> None:
        """Raise `InputError` if the options contradict each other or the codebook `versions`."""
        if self.codebook is not None and not 1 <= self.codebook <= len(versions):
            raise InputError(
                f"--codebook: there is no version {self.codebook}. The newest is {len(versions)}."
            )
        if self.rulings and self.round:
            raise InputError("--round: a ruling holds for its text in any round. Leave it out.")
        if self.annotator is not None and not self.annotator.strip():
            raise InputError("--annotator: is empty. Give the person's name.")
        answers = {plain(category) for version in versions for category in version.categories}
        if clashing := [code for code in self.missing if plain(code) in answers]:
            raise InputError(f"--missing: {clashing[0]!r} is an answer. Give a code for no answer.")
        if self.na is not None and plain(self.na) in {"", *answers}:
            raise InputError(
                f"--na: {self.na!r} cannot stand for N/A, because it is blank or is one of the "
                "answers. Give the mark that the annotator used."
            )

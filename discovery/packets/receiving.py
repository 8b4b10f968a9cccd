"""Check a set of returned files, alone and against each other, and find what is new in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from discovery.answers.revisions import History
from discovery.answers.store_comparison import compare_with_store, contradictions
from discovery.errors import InputError, counted, listing
from discovery.files.stored import FORMAT
from discovery.files.tables import Origin
from discovery.names import fold
from discovery.packets.checking import CheckedFile, check_file
from discovery.packets.formats import read_returned
from discovery.packets.matching import StudyIndex
from discovery.packets.returned import CollectOptions
from discovery.progress import log

FAULTS_SHOWN = 100


@dataclass(frozen=True)
class ReceivedAnswers:
    """What a set of returned files holds, compared with the answers already stored."""

    files: list[CheckedFile]
    added: pd.DataFrame
    """The records to store. They include the changed answers if `replaced` is true."""
    known: int
    """The number of responses that were already stored."""
    changes: list[dict[str, str]]
    """The answers that differ from the stored ones.

    Each has an `item`, `annotator`, `question`, `earlier`, `later` and `place`. `later` is empty
    if the annotator withdrew the answer or the note.
    """
    replaced: bool
    """Whether the changed answers replace the stored ones."""

    @property
    def faults(self) -> list[str]:
        """The messages for the mistakes in all files."""
        return [fault for file in self.files for fault in file.faults]

    @property
    def accounts(self) -> list[dict[str, Any]]:
        """A summary of each file: its path, annotators, counts of cells, and mistakes."""
        return [
            {
                "file": str(file.path),
                "annotators": file.annotators,
                **file.counts,
                "faults": file.faults,
            }
            for file in self.files
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the summary that `collect --json` prints."""
        totals = {"added": len(self.added), "known": self.known, "replaced": self.replaced}
        return {"format": FORMAT, "files": self.accounts, "changes": self.changes, **totals}


class InvalidAnswers(InputError):
    """The files have mistakes, so nothing was stored. `collection` says what they hold."""

    def __init__(self, collection: ReceivedAnswers) -> None:
        message = str(InputError.together(collection.faults, most=FAULTS_SHOWN))
        message += "\nNothing was stored."
        if any(len(file.records) for file in collection.files):
            message += " Fix the files, or add --skip-invalid to store the rest."
        super().__init__(message)
        self.collection = collection


def receive(
    paths: Sequence[Origin],
    options: CollectOptions,
    study: StudyIndex,
    stored: pd.DataFrame,
    *,
    replace: bool,
    skip_invalid: bool,
) -> ReceivedAnswers:
    """Check returned files, and compare them with the stored answers. Nothing is written.

    Args:
        paths: The files, or tables in memory.
        options: What the user said about the files.
        study: The study to match their rows to.
        stored: The records that have already been collected.
        replace: Whether a changed answer replaces the stored one.
        skip_invalid: Whether to accept the valid cells of files that have mistakes.

    Returns:
        The records to store, and an account of each file.

    Raises:
        InvalidAnswers: If a file has a mistake, unless `skip_invalid` is true.
    """
    options.check(study.versions)
    history = History(study.versions, study.versions[-1])
    files = [
        file for path in dict.fromkeys(paths) for file in _read_and_check(path, study, options)
    ]
    if not files:
        raise InputError("No file was given. Name at least one.")
    arriving = pd.concat([f.records.assign(file=n) for n, f in enumerate(files)], ignore_index=True)
    blanks = pd.concat([f.blanks.assign(file=n) for n, f in enumerate(files)], ignore_index=True)
    if options.annotator:
        _check_one_owner(arriving, study)
    arriving = _without_contradictions(arriving, files, history)
    new, known, changed, outdated = compare_with_store(arriving, blanks, stored, history)
    if outdated:
        log.warning(
            "The study has later answers than this download in %s, and keeps them.",
            counted(outdated, "cell"),
        )
    # A note is stored with each answer on its text, but its change is listed only once.
    is_repeat = changed["is_note"] & changed.duplicated(["annotator", "item", "is_note"])
    changes = [_describe_change(record, files) for record in changed[~is_repeat].itertuples()]
    if any(file.faults for file in files) and not skip_invalid:
        raise InvalidAnswers(ReceivedAnswers(files, new[:0], known, changes, replaced=False))
    added = pd.concat([new, changed[new.columns]], ignore_index=True) if replace else new
    return ReceivedAnswers(files, added, known, changes, replace)


def _describe_change(record: Any, files: Sequence[CheckedFile]) -> dict[str, str]:
    place = files[record.file].place(record.row, "note" if record.is_note else record.column)
    return {
        "item": record.item,
        "annotator": record.annotator,
        "question": "note" if record.is_note else record.question,
        "earlier": record.earlier,
        "later": "" if record.is_note or record.status == "withdrawn" else record.response,
        "place": place,
    }


def _read_and_check(path: Origin, study: StudyIndex, options: CollectOptions) -> list[CheckedFile]:
    try:
        tables = read_returned(path, study, options)
        checked = [check_file(table, study, options) for table in tables]
    except InputError as error:
        return [CheckedFile(path, faults=[str(error)])]
    return checked if len(checked) > 1 else [_reject_if_misnamed(checked[0], study, options)]


def _reject_if_misnamed(
    checked: CheckedFile, study: StudyIndex, options: CollectOptions
) -> CheckedFile:
    """Reject a file that is named after one annotator but holds the rows of another."""
    path = checked.path
    owners = [] if options.annotator else checked.annotators
    if len(owners) == 1 and path.stem in study.people and fold(path.stem) != fold(owners[0]):
        fault = (
            f"{path}: is named after {path.stem!r}, but its rows belong to {owners[0]!r}. If it is "
            "not a copy, collect it by itself and say with --annotator who filled it in."
        )
        invalid = checked.expected - checked.blank
        return CheckedFile(path, blank=checked.blank, invalid=invalid, faults=[fault])
    return checked


def _check_one_owner(arriving: pd.DataFrame, study: StudyIndex) -> None:
    packets = filter(None, arriving["packet"].unique())
    owners = sorted({study.packets[packet].annotator for packet in packets})
    if len(owners) > 1:
        raise InputError(
            f"--annotator: names one person, but the files hold packets of {listing(owners)}. "
            "Collect one person's files at a time."
        )


def _without_contradictions(
    arriving: pd.DataFrame, files: Sequence[CheckedFile], history: History
) -> pd.DataFrame:
    """Drop the records that contradict each other, and count them as invalid in their files."""
    firsts = contradictions(arriving, history)
    if firsts.empty:
        return arriving
    records = arriving.loc[firsts.index].itertuples()
    first_records = arriving.loc[firsts].itertuples()
    for record, first in zip(records, first_records, strict=True):
        files[record.file].invalid += 1
        if record.response != first.response:
            files[record.file].faults.append(
                f"{_place(record, files)}: {record.annotator!r} answers {record.response!r} here, "
                f"but {first.response!r} in {_place(first, files)}. Keep only the one that holds."
            )
    valid = arriving.drop(firsts.index)
    for number, file in enumerate(files):
        file.records = valid[valid["file"] == number]
    return valid


def _place(record: Any, files: Sequence[CheckedFile]) -> str:
    place: str = files[record.file].place(record.row, record.column)
    return place

"""Check a set of returned files, alone and against each other, and find what is new in them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import pandas as pd

from discovery.answers.annotator_checks import same_workers
from discovery.answers.revisions import History
from discovery.answers.store_comparison import compare_with_store, contradictions
from discovery.errors import InputError, counted, listing
from discovery.files.stored import FORMAT
from discovery.files.tables import Origin
from discovery.names import Names, fold
from discovery.packets.checking import CheckedFile, check_file
from discovery.packets.formats import open_returned
from discovery.packets.formats.table import read_rows
from discovery.packets.matching import StudyIndex
from discovery.packets.returned import CollectOptions, ReturnedTable
from discovery.packets.sorting import without_other_studies
from discovery.progress import log

FAULTS_SHOWN = 100

ReturnedFiles = Mapping[Origin, Sequence[ReturnedTable] | None]
"""The files to collect, each with the study's part of it if a project has sorted that out."""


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
    timing: pd.DataFrame
    """Records to store before `added`. They change no answer, but outdate earlier downloads."""

    @property
    def faults(self) -> list[str]:
        """The messages for the mistakes in all files."""
        return [
            f"{file.target}: {fault}" if file.target else fault
            for file in self.files
            for fault in file.faults
        ]

    @property
    def accounts(self) -> list[dict[str, Any]]:
        """A summary of each file: its path, annotators, counts of cells, and mistakes."""
        return [
            {
                "file": str(file.path),
                **({"target": file.target} if file.target else {}),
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
    returned: ReturnedFiles,
    options: CollectOptions,
    study: StudyIndex,
    stored: pd.DataFrame,
    *,
    replace: bool,
    skip_invalid: bool,
    excluded: Iterable[str] = (),
) -> ReceivedAnswers:
    """Check returned files, and compare them with the stored answers. Nothing is written.

    Args:
        returned: The files, or tables in memory.
        options: What the user said about the files.
        study: The study to match their rows to.
        stored: The records that have already been collected.
        replace: Whether a changed answer replaces the stored one.
        skip_invalid: Whether to accept the valid cells of files that have mistakes.
        excluded: The annotators whose answers do not count. Their mistakes hold nothing up.

    Returns:
        The records to store, and an account of each file.

    Raises:
        InvalidAnswers: If a file has a mistake, unless `skip_invalid` is true.
    """
    options.check(study.versions)
    history = History(study.versions, study.versions[-1])
    files = [
        file
        for path, tables in returned.items()
        for file in _read_and_check(path, tables, study, options)
    ]
    if not files:
        raise InputError("No file was given. Name at least one.")
    arriving = pd.concat([f.records.assign(file=n) for n, f in enumerate(files)], ignore_index=True)
    blanks = pd.concat([f.blanks.assign(file=n) for n, f in enumerate(files)], ignore_index=True)
    if options.annotator:
        _check_one_owner(arriving, study)
    _unify_worker_ids(arriving, blanks, stored, files, study)
    left_out = Names(excluded)
    counts = [not f.annotators or any(a not in left_out for a in f.annotators) for f in files]
    is_cleared = blanks["changed"] != ""
    arriving = pd.concat([arriving, blanks[is_cleared]], ignore_index=True)
    arriving = _without_contradictions(arriving, files, history, left_out)
    is_refused = not skip_invalid and any(file.faults for file in compress(files, counts))
    added, timing, known, changed, outdated, overriding = compare_with_store(
        arriving,
        blanks[~is_cleared],
        stored,
        history,
        replace=replace,
        ignore_times=options.ignore_times,
    )
    _warn_of_outdated(outdated, files)
    if not options.ignore_times:
        _warn_of_text_times(overriding, files)
    _warn_of_lone_notes(files, arriving, stored)
    # A note is stored with each answer on its text, but its change is listed only once.
    is_repeat = changed["is_note"] & changed.duplicated(["annotator", "item", "is_note"])
    changes = [_describe_change(record, files) for record in changed[~is_repeat].itertuples()]
    if is_refused:
        raise InvalidAnswers(ReceivedAnswers(files, added[:0], known, changes, False, timing[:0]))
    return ReceivedAnswers(files, added, known, changes, replace, timing)


def _unify_worker_ids(
    arriving: pd.DataFrame,
    blanks: pd.DataFrame,
    stored: pd.DataFrame,
    files: Sequence[CheckedFile],
    study: StudyIndex,
) -> None:
    """Put a crowd worker's downloads under one ID, in place, if the ID changed between them."""
    crowd = [packet for packet, sent in study.packets.items() if sent.crowd]
    for (packet, other), name in same_workers(arriving, stored, crowd).items():
        is_theirs = (arriving["packet"] == packet) & (arriving["annotator"] == other)
        theirs = [files[number] for number in arriving.loc[is_theirs, "file"].unique()]
        log.warning(
            "%s: has the ID %r, but is the work of %r, with the same answers at the same moments. "
            "It counts once, under %r. Check which ID is the worker's before you pay.",
            theirs[0].path,
            other,
            name,
            name,
        )
        for table in (arriving, blanks, *(file.records for file in theirs)):
            is_theirs = (table["packet"] == packet) & (table["annotator"] == other)
            table.loc[is_theirs, "annotator"] = name


def _warn_of_outdated(outdated: pd.DataFrame, files: Sequence[CheckedFile]) -> None:
    for number, records in outdated.groupby("file"):
        cause = "a computer whose clock is behind"
        if files[number].has_text_times:
            cause += ", or from a second browser (this page has one time for a whole text)"
        log.warning(
            "%s: the study has later answers than this download in %s, and keeps them (%s). If "
            "these are corrections from %s, collect this file alone with --replace --ignore-times.",
            files[number].path,
            counted(len(records), "cell"),
            listing([f"{r.question} on {r.item}" for r in records.itertuples()]),
            cause,
        )


def _warn_of_text_times(overriding: pd.DataFrame, files: Sequence[CheckedFile]) -> None:
    """Warn where a cell may only look later, because something else on its text was changed.

    No file can tell this from a deliberate change back, so the cell is not held back.
    """
    for number, records in overriding.groupby("file"):
        if files[number].has_text_times:
            cells = dict.fromkeys(
                f"{'note' if r.is_note else r.question} on {r.item}" for r in records.itertuples()
            )
            log.warning(
                "%s: counts as later than the study in %s (%s), but its page has one time for a "
                "whole text. If the annotator used two browsers, it may undo a correction from the "
                "other one. Ask which holds, and enter that in a table with --replace.",
                files[number].path,
                counted(len(cells), "cell"),
                listing(cells),
            )


def _warn_of_lone_notes(files: Sequence[CheckedFile], *tables: pd.DataFrame) -> None:
    notes = [note for file in files for note in file.lone_notes]
    if not notes:
        return
    answered = {text for t in tables for text in zip(t["annotator"], t["item"], strict=True)}
    for text, note in notes:
        if text not in answered:
            log.warning("A note is stored only with an answer, and this one has none. %s", note)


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


def _read_and_check(
    path: Origin,
    tables: Sequence[ReturnedTable] | None,
    study: StudyIndex,
    options: CollectOptions,
) -> list[CheckedFile]:
    try:
        if tables is None:
            tables = without_other_studies(
                open_returned(path, study.question_names, options), study
            )
        checked = [check_file(read_rows(table, study, options), study, options) for table in tables]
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
    arriving: pd.DataFrame,
    files: Sequence[CheckedFile],
    history: History,
    excluded: Names,
) -> pd.DataFrame:
    """Drop the records that contradict each other, and count them as invalid in their files.

    An `excluded` annotator keeps the first, so that the report can say what was left out.
    """
    firsts = contradictions(arriving, history)
    if firsts.empty:
        return arriving
    records = arriving.loc[firsts.index].itertuples()
    first_records = arriving.loc[firsts].itertuples()
    invalid = []
    for record, first in zip(records, first_records, strict=True):
        if record.response == first.response and record.annotator in excluded:
            continue
        invalid.append(record.Index)
        files[record.file].invalid += 1
        if record.status == "withdrawn":
            files[record.file].blank -= 1
        if record.response != first.response:
            fix = "Keep only the one that holds"
            if record.packet and first.packet not in ("", record.packet):
                fix += ", or leave this annotator out with `annotation.exclude`"
            files[record.file].faults.append(
                f"{_place(record, files)}: {record.annotator!r} answers {record.response!r} here, "
                f"but {first.response!r} in {_place(first, files)}. {fix}."
            )
    valid = arriving.drop(invalid)
    for number in arriving.loc[invalid, "file"].unique():
        files[number].records = valid[(valid["file"] == number) & (valid["status"] != "withdrawn")]
    return valid


def _place(record: Any, files: Sequence[CheckedFile]) -> str:
    place: str = files[record.file].place(record.row, record.column)
    return place

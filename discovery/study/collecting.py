"""From returned packets, tool exports and plain tables into `annotations.jsonl`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from discovery.annotation.changes import Change, compare, set_aside_contradictions
from discovery.annotation.checking import CheckedFile, check_file
from discovery.annotation.copies import refuse_old_columns, warn_of_twins
from discovery.annotation.formats import read_returned
from discovery.annotation.joining import Register, Settings
from discovery.annotation.naming import Names, file_safe
from discovery.annotation.records import Annotation
from discovery.annotation.revisions import History
from discovery.annotation.rounds import Round, read_rounds, write_texts
from discovery.annotation.spelling import plain
from discovery.annotation.store import add_annotations, read_annotations
from discovery.codebook.model import Codebook
from discovery.config import Config
from discovery.corpus.texts import Text
from discovery.errors import InputError, listing
from discovery.files.stored import FORMAT
from discovery.files.tables import fold
from discovery.study.folder import Folder

FAULTS_SHOWN = 100
COUNTS = ("expected", "read", "blank", "skipped", "invalid")


@dataclass(frozen=True)
class Collection:
    files: list[CheckedFile]
    added: list[Annotation]
    """The records that were stored, with the changes if they were `replaced`."""
    known: int
    """Responses that the store already had."""
    changes: list[Change]
    replaced: bool

    @property
    def faults(self) -> list[str]:
        return [fault for file in self.files for fault in file.faults]

    def to_dict(self) -> dict[str, Any]:
        files = [
            {"file": str(file.path), "annotators": file.annotators}
            | {count: getattr(file, count) for count in COUNTS}
            | {"faults": file.faults}
            for file in self.files
        ]
        changes = [
            later.model_dump(include={"item", "annotator", "question"})
            | {"earlier": earlier.response, "later": later.response, "place": place}
            for earlier, later, place in self.changes
        ]
        totals = {"added": len(self.added), "known": self.known, "replaced": self.replaced}
        return {"format": FORMAT, "files": files, "changes": changes, **totals}


class InvalidAnswers(InputError):
    """The files have faults, so nothing was stored. `collection` holds their account."""

    def __init__(self, collection: Collection) -> None:
        message = str(InputError.together(collection.faults, most=FAULTS_SHOWN))
        mend = " Mend the files, or add --skip-invalid to store the rest."
        valid = any(file.entries for file in collection.files)
        super().__init__(f"{message}\nNothing was stored.{mend if valid else ''}")
        self.collection = collection


def collect(
    config: Config,
    folder: Folder,
    files: Sequence[Path],
    *,
    annotator: str | None = None,
    account: str | None = None,
    round: str | None = None,
    codebook: int | None = None,
    na: str | None = None,
    replace: bool = False,
    skip_invalid: bool = False,
    simulated: bool = False,
) -> Collection:
    """Check every file, then store what is new in one write, or nothing."""
    versions = folder.codebooks()
    history = History(versions, versions[-1])
    with folder.lock():
        texts, rounds = folder.texts(), read_rounds(folder.rounds)
        stored = [r for r in read_annotations(folder.annotations) if r.kind == "person"]
        register = Register(versions, texts, rounds, stored)
        round = None if round is None else file_safe(Names(rounds).spell(round), "--round")
        settings = Settings(annotator, account, round, codebook, na, simulated)
        _check_settings(settings, versions)
        checked = [_check(path, register, settings) for path in dict.fromkeys(map(Path, files))]
        if annotator:
            _check_one_owner(checked, register)
        set_aside_contradictions(checked, history)
        found = compare(checked, stored, history)
        if any(file.faults for file in checked) and not skip_invalid:
            raise InvalidAnswers(Collection(checked, [], found.known, found.changes, False))
        added = [*found.new, *(change.later for change in found.changes if replace)]
        if codebook is None:
            refuse_old_columns(added, stored, history)
        warn_of_twins(added, stored)
        _keep_texts(folder, added, texts, rounds)
        add_annotations(folder.annotations, added)
    return Collection(checked, added, found.known, found.changes, replace)


def _check_settings(settings: Settings, versions: Sequence[Codebook]) -> None:
    if settings.codebook is not None and not 1 <= settings.codebook <= len(versions):
        raise InputError(
            f"--codebook: there is no version {settings.codebook}. The newest is {len(versions)}."
        )
    if settings.annotator is not None and not settings.annotator.strip():
        raise InputError("--annotator: is empty. Give the person's name.")
    answers = {plain(category) for version in versions for category in version.categories}
    if settings.na is not None and plain(settings.na) in {"", *answers}:
        raise InputError(
            f"--na: {settings.na!r} cannot stand for N/A, as neither a blank nor an answer can. "
            "Give the mark that the annotator used."
        )


def _check(path: Path, register: Register, settings: Settings) -> CheckedFile:
    questions = {question for version in register.versions for question in version.questions}
    try:
        checked = check_file(read_returned(path, questions), register, settings)
    except InputError as error:
        return CheckedFile(path, faults=[str(error)])
    owners = [] if settings.annotator else checked.annotators
    if len(owners) == 1 and path.stem in register.people and fold(path.stem) != fold(owners[0]):
        fault = (
            f"{path}: is named after {path.stem!r}, but its rows belong to {owners[0]!r}. If it is "
            "not a copy, collect it by itself and say with --annotator who filled it in."
        )
        return CheckedFile(path, [], checked.blank, checked.expected - checked.blank, [fault])
    return checked


def _check_one_owner(files: Sequence[CheckedFile], register: Register) -> None:
    packets = {entry.record.packet for file in files for entry in file.entries}
    owners = sorted({register.packets[packet].annotator for packet in packets if packet})
    if len(owners) > 1:
        raise InputError(
            f"--annotator: names one person, but the files hold packets of {listing(owners)}. "
            "Collect one person's files at a time."
        )


def _keep_texts(
    folder: Folder, added: Sequence[Annotation], texts: dict[str, Text], rounds: dict[str, Round]
) -> None:
    """A plain table's texts join their round, which outlives a sample that is drawn anew."""
    for name in dict.fromkeys(record.round for record in added):
        had = rounds.get(name, Round(name)).texts
        items = {r.item for r in added if r.round == name} - {text.item for text in had}
        if items:
            write_texts(folder.rounds, Round(name, [*had, *(texts[i] for i in sorted(items))]))

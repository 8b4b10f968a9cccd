"""From candidates to a consolidation file, and from that to a codebook and its guidelines."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from discovery.answers.debts import Debt, find_debts
from discovery.answers.revisions import describe_revision
from discovery.answers.rounds import MAIN_ROUND, is_pilot, read_rounds
from discovery.answers.store import by_people
from discovery.candidates.records import Discovery
from discovery.codebook.consolidation import read_consolidation
from discovery.codebook.draft import draft_consolidation
from discovery.codebook.guidelines import guideline_blocks, guidelines_html, guidelines_markdown
from discovery.codebook.model import Codebook
from discovery.codebook.revision import next_codebook
from discovery.codebook.versions import read_versions, version_path, write_version
from discovery.corpus.texts import Text
from discovery.errors import InputError, listing
from discovery.files.stored import fingerprint
from discovery.progress import log
from discovery.scale import looks_ordered
from discovery.store.editable import numbered, write_keeping_edits, write_unless_edited
from discovery.store.folder import Folder
from discovery.store.run_record import Stage, is_current
from discovery.study.base import StudyBase


@dataclass(frozen=True)
class Revision:
    """A codebook version, and what it does to the answers that the study already has."""

    codebook: Codebook
    is_new: bool
    effects: list[str]
    files: list[Path]
    """What finalizing it writes."""
    next: tuple[str, ...]
    """The next command and its arguments, without the config."""


def offer_consolidation(folder: Folder, discovery: Discovery, texts: Sequence[Text]) -> Path:
    """Write the file to edit; beside the existing one, if that is edited or has been finalized."""
    inputs = fingerprint(discovery)
    with folder.lock():
        if is_current(folder.record().stages.consolidation, inputs, folder.consolidation):
            return folder.consolidation
        history = read_versions(folder.codebook)
        draft = draft_consolidation(discovery, {t.item: t.text for t in texts})
        finalized = history and folder.consolidation.exists()
        choices = itertools.chain(
            [] if finalized else [folder.consolidation], numbered(folder.consolidation, "new")
        )
        path = write_unless_edited(folder, choices, draft)
        if path != folder.consolidation:
            log.warning(
                "%s stays as it is. The new candidates are in %s: copy over those that you want.",
                *(folder.consolidation, path.name),
            )
        with folder.recording() as record:
            record.stages.consolidation = Stage(inputs=inputs, seconds=0)
        return path


def check_drafted(folder: Folder) -> None:
    if not folder.consolidation.exists():
        raise InputError(f"{folder.consolidation}: is not there yet. Run `discovery run` first.")


def finalize(
    self: StudyBase,
    *,
    accept_top: int | None = None,
    dry_run: bool = False,
    approve: Callable[[Revision], bool] | None = None,
) -> Codebook:
    """Freeze the next codebook, and write its guidelines.

    What that does to earlier answers is logged as a warning; or else `approve` is shown it first,
    and can decline.
    """
    config, folder = self._open()
    check_drafted(folder)
    with folder.lock():
        history = read_versions(folder.codebook)
        decisions = read_consolidation(folder.consolidation, config.categories, history, accept_top)
        if decisions.undecided and accept_top is None:
            log.warning("Left out, because still undecided: %s.", listing(decisions.undecided))
        if config.scale.poles is None:
            log.warning(
                "The config does not say which of %s speak for and against the target. Set "
                "`poles: {favor: ..., against: ...}` for clear guidelines and conflict figures.",
                listing(config.categories),
            )
        if not config.scale.ordered and looks_ordered(config.categories):
            log.warning(
                "%s look like steps, but a near miss would count as a full disagreement. If they "
                "are in order, add `scale: ordinal` to the config.",
                listing(config.categories),
            )
        codebook = next_codebook(decisions, config.target, config.scale, history, folder.texts())
        is_new = codebook.version > len(history)
        revised = is_new and history
        records = by_people(folder.records())
        effects = describe_revision(history, codebook, records) if revised else ()
        debts = find_debts(
            records, read_rounds(folder.rounds), [*history[: codebook.version - 1], codebook]
        )
        files = [version_path(folder.codebook, codebook.version)] if is_new else []
        files += [folder.guidelines, folder.guidelines_page]
        revision = Revision(codebook, is_new, [*effects], files, _next_step(debts))
        if (approve or _log_effects)(revision) and not dry_run:
            if is_new:
                write_version(folder.codebook, codebook)
            guidelines(self)
        return codebook


def guidelines(self: StudyBase) -> list[Path]:
    """Write the newest codebook's guidelines. A copy that a person has edited is set aside."""
    _, folder = self._open()
    *earlier, codebook = folder.codebooks()
    blocks = guideline_blocks(codebook, earlier)
    pages = {
        folder.guidelines: guidelines_markdown(blocks),
        folder.guidelines_page: guidelines_html(blocks),
    }
    with folder.lock():
        return [write_keeping_edits(folder, path, page) for path, page in pages.items()]


def _next_step(debts: Sequence[Debt]) -> tuple[str, ...]:
    scored = [debt for debt in debts if not is_pilot(debt.round)]
    if not scored:
        people = dict.fromkeys(debt.annotator for debt in debts)
        return "sheets", "--annotators", ",".join(people) or "ana,ben,cy"
    if name := next((debt.round for debt in scored if debt.unsent), None):
        return "sheets", "--missing", *(() if name == MAIN_ROUND else ("--round", name))
    return ("status",)


def _log_effects(revision: Revision) -> bool:
    for effect in revision.effects:
        log.warning("Answers to %s", effect)
    return True

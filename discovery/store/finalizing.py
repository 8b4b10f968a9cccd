"""The files between a run and a codebook: the consolidation file and the guidelines."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from discovery.candidates.records import Discovery
from discovery.codebook.consolidation import read_consolidation
from discovery.codebook.draft import draft_consolidation
from discovery.codebook.guidelines import guideline_blocks, guidelines_html, guidelines_markdown
from discovery.codebook.model import Codebook
from discovery.codebook.revision import next_codebook
from discovery.codebook.versions import read_versions
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.stored import fingerprint
from discovery.progress import log
from discovery.store.editable import numbered, write_keeping_edits, write_unless_edited
from discovery.store.folder import Folder
from discovery.store.run_record import Stage, is_current
from discovery.store.snapshot import Snapshot


@dataclass(frozen=True)
class Revision:
    """A codebook version, and what it does to the answers that the study already has.

    Attributes:
        codebook: The version that the decisions amount to.
        is_new: Whether it differs from the newest stored version.
        effects: A sentence for each question, on what becomes of its answers.
        files: The files that finalizing it writes.
        next: The command that follows and its arguments, without the config.
    """

    codebook: Codebook
    is_new: bool
    effects: list[str]
    files: list[Path]
    next: tuple[str, ...]


def offer_consolidation(folder: Folder, discovery: Discovery, texts: Sequence[Text]) -> Path:
    """Write the candidates of `discovery` as a file to edit, and return its path.

    It goes beside `consolidation.yaml` if that has been edited or finalized.
    """
    inputs = fingerprint(discovery)
    with folder.lock():
        is_offered = is_current(folder.record().stages.consolidation, inputs, folder.consolidation)
        if is_offered and not discovery.beyond:
            return folder.consolidation
        history = read_versions(folder.codebook)
        draft = draft_consolidation(discovery, {t.item: t for t in texts})
        finalized = history and folder.consolidation.exists()
        choices = itertools.chain(
            [] if finalized else [folder.consolidation], numbered(folder.consolidation, "new")
        )
        path = write_unless_edited(folder, choices, draft)
        if path != folder.consolidation:
            log.warning(
                "%s stays as it is. The new candidates are in %s: copy over those that you want.",
                folder.consolidation,
                path.name,
            )
        with folder.recording() as record:
            record.stages.consolidation = Stage(inputs=inputs, seconds=0)
        return path


def check_drafted(folder: Folder) -> None:
    """Raise `InputError` unless `folder` has a consolidation file."""
    if not folder.consolidation.exists():
        raise InputError(f"{folder.consolidation}: is not there yet. Run `discovery run` first.")


def consolidation_state(
    snapshot: Snapshot,
) -> Literal["missing", "undecided", "changed", "finalized"]:
    """Return how the study's consolidation file stands to its codebook.

    It is `undecided` if it cannot be finalized as it is, and `changed` if it gives a new version.
    """
    config, path, versions = snapshot.config, snapshot.folder.consolidation, snapshot.codebooks
    if not path.exists():
        return "missing"
    try:
        decisions = read_consolidation(path, config.categories, versions)
    except InputError:
        return "undecided"
    codebook = next_codebook(decisions, config.target, config.scale, versions)
    return "finalized" if codebook in versions else "changed"


def write_guidelines(snapshot: Snapshot) -> list[Path]:
    """Write the guidelines of the study's newest codebook, and return the two files."""
    folder = snapshot.folder
    blocks = guideline_blocks(snapshot.codebook(), snapshot.codebooks[:-1])
    return [
        write_keeping_edits(folder, folder.guidelines, guidelines_markdown(blocks)),
        write_keeping_edits(folder, folder.guidelines_page, guidelines_html(blocks)),
    ]

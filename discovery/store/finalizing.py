"""The files between a run and a codebook: the consolidation file and the guidelines."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from discovery.candidates.records import Discovery
from discovery.codebook.draft import draft_consolidation
from discovery.codebook.model import Codebook
from discovery.codebook.versions import read_versions
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.stored import fingerprint
from discovery.progress import log
from discovery.store.editable import numbered, write_unless_edited
from discovery.store.folder import Folder
from discovery.store.run_record import Stage, is_current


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
    """Write the candidates of `discovery` as a file to edit, and return its path.

    It goes beside `consolidation.yaml` if that has been edited or finalized.
    """
    inputs = fingerprint(discovery)
    with folder.lock():
        is_offered = is_current(folder.record().stages.consolidation, inputs, folder.consolidation)
        if is_offered and not discovery.beyond:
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

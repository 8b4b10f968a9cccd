"""The `finalize` and `guidelines` stages: from the consolidation file to a codebook."""

from collections.abc import Callable
from pathlib import Path

from discovery.codebook.consolidation import read_consolidation
from discovery.codebook.model import Codebook
from discovery.codebook.revision import next_codebook
from discovery.codebook.versions import version_path, write_version
from discovery.config import Config
from discovery.errors import listing
from discovery.progress import log
from discovery.scale import looks_ordered, order_doubt
from discovery.store.finalizing import Revision, check_drafted, write_guidelines
from discovery.store.folder import Folder
from discovery.store.snapshot import Snapshot
from discovery.study.next_step import next_step


def finalize(
    config: Config,
    folder: Folder,
    *,
    accept_top: int | None = None,
    dry_run: bool = False,
    approve: Callable[[Revision], bool] | None = None,
) -> Codebook:
    """Freeze the next codebook. `Study.finalize` describes the arguments and the result."""
    check_drafted(folder)
    with Snapshot.locked(config, folder) as snapshot:
        revision, write = prepare_revision(snapshot, accept_top)
        if (approve or log_effects)(revision) and not dry_run:
            write()
        return revision.codebook


def prepare_revision(
    snapshot: Snapshot, accept_top: int | None
) -> tuple[Revision, Callable[[], None]]:
    """Return what the decisions of `snapshot`, or `accept_top`, amount to, and how to write it."""
    config, folder, versions = snapshot.config, snapshot.folder, snapshot.codebooks
    decisions = read_consolidation(folder.consolidation, config.categories, versions, accept_top)
    if decisions.undecided and accept_top is None:
        log.warning("Left out, because still undecided: %s.", listing(decisions.undecided))
    _warn_about_scale(config)
    codebook = next_codebook(decisions, config.target, config.scale, versions, snapshot.texts)
    is_new = codebook.version > len(versions)
    updated = snapshot.with_codebook(codebook) if is_new else snapshot
    files = [version_path(folder.codebook, codebook.version)] if is_new else []
    revision = Revision(
        codebook=codebook,
        is_new=is_new,
        effects=snapshot.effects_of(codebook) if is_new else [],
        files=[*files, folder.guidelines, folder.guidelines_page],
        next=next_step(updated, after="finalize"),
    )

    def write() -> None:
        if is_new:
            write_version(folder.codebook, codebook)
        write_guidelines(updated)

    return revision, write


def guidelines(config: Config, folder: Folder) -> list[Path]:
    """Write the newest codebook's guidelines. `Study.guidelines` describes the result."""
    with Snapshot.locked(config, folder) as snapshot:
        return write_guidelines(snapshot)


def _warn_about_scale(config: Config) -> None:
    if config.scale.poles is None:
        log.warning(
            "The config does not say which of %s speak for and against the target. Set "
            "`poles: {favor: ..., against: ...}` for clear guidelines and conflict figures.",
            listing(config.categories),
        )
    if config.scale.ordered and (doubt := order_doubt(config.scale.on_scale, "`off_scale`")):
        log.warning("%s", doubt)
    if unnamed := [name for name in config.scale.off_scale if name not in config.off_scale]:
        log.warning("%s is taken to be off the scale, and on neither side.", listing(unnamed))
    if not config.scale.ordered and looks_ordered(config.categories):
        log.warning(
            "%s look like steps, but a near miss would count as a full disagreement. If they "
            "are in order, add `scale: ordinal` to the config.",
            listing(config.categories),
        )


def log_effects(revision: Revision) -> bool:
    """Warn of what `revision` does to the collected answers, and approve it."""
    for effect in revision.effects:
        log.warning("Answers to %s", effect)
    return True

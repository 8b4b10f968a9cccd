"""From candidates to a consolidation file, and from that to a codebook and its guidelines."""

from collections.abc import Callable, Sequence
from pathlib import Path

from discovery.answers.debts import Debt, find_debts
from discovery.answers.revisions import describe_revision
from discovery.answers.rounds import MAIN_ROUND, is_pilot, read_rounds
from discovery.answers.store import by_people
from discovery.codebook.consolidation import read_consolidation
from discovery.codebook.guidelines import guideline_blocks, guidelines_html, guidelines_markdown
from discovery.codebook.model import Codebook
from discovery.codebook.revision import next_codebook
from discovery.codebook.versions import read_versions, version_path, write_version
from discovery.config import Config
from discovery.errors import listing
from discovery.progress import log
from discovery.scale import looks_ordered
from discovery.store.editable import write_keeping_edits
from discovery.store.finalizing import Revision, check_drafted
from discovery.store.folder import Folder


def finalize(
    config: Config,
    folder: Folder,
    *,
    accept_top: int | None = None,
    dry_run: bool = False,
    approve: Callable[[Revision], bool] | None = None,
) -> Codebook:
    """Freeze the next codebook, and write its guidelines.

    What that does to earlier answers is logged as a warning; or else `approve` is shown it first,
    and can decline.
    """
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
            guidelines(config, folder)
        return codebook


def guidelines(config: Config, folder: Folder) -> list[Path]:
    """Write the newest codebook's guidelines. A copy that a person has edited is set aside."""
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

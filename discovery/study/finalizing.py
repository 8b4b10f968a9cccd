"""From candidates to a consolidation file, and from that to a codebook and its guidelines."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from discovery.annotation.revisions import History, read_under
from discovery.annotation.store import read_annotations
from discovery.candidates.records import Discovery
from discovery.codebook.consolidation import read_consolidation
from discovery.codebook.draft import draft_consolidation
from discovery.codebook.guidelines import guidelines_html, guidelines_markdown
from discovery.codebook.model import Codebook
from discovery.codebook.revision import next_codebook
from discovery.codebook.versions import read_versions, write_version
from discovery.config import Config
from discovery.corpus.texts import Text
from discovery.errors import InputError, listing
from discovery.progress import log
from discovery.study.editable import numbered, write_keeping_edits, write_unless_edited
from discovery.study.folder import Folder, fingerprint


@dataclass(frozen=True)
class Revision:
    """A codebook version, and what it does to the answers that the study already has."""

    codebook: Codebook
    is_new: bool
    effects: list[str]
    wrote: list[Path]


def offer_consolidation(
    config: Config, folder: Folder, discovery: Discovery, texts: Sequence[Text]
) -> Path:
    """Write the file to edit; beside the existing one, if that is edited or has been finalized."""
    inputs = fingerprint(discovery)
    with folder.lock():
        if folder.is_current("consolidation", inputs, folder.consolidation):
            return folder.consolidation
        history = read_versions(folder.codebook)
        draft = draft_consolidation(discovery, {t.item: t.text for t in texts}, history)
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
        folder.finish("consolidation", inputs, 0)
        return path


def finalize(
    config: Config,
    folder: Folder,
    *,
    accept_top: int | None = None,
    approve: Callable[[Revision], bool] = lambda _: True,
) -> Revision:
    """Freeze the next version and write its guidelines, once `approve` has seen its effects."""
    if not folder.consolidation.exists():
        raise InputError(f"{folder.consolidation}: is not there yet. Run `discovery run` first.")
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
        codebook = next_codebook(decisions, config.target, config.scale, history)
        is_new = codebook.version > len(history)
        effects = _effects(folder, history, codebook) if is_new and history else []
        revision = Revision(codebook, is_new, effects, [])
        if approve(revision):
            if is_new:
                revision.wrote.append(write_version(folder.codebook, codebook))
            revision.wrote.extend(write_guidelines(folder))
        return revision


def write_guidelines(folder: Folder) -> list[Path]:
    """Write the newest codebook's guidelines. A copy that a person has edited is set aside."""
    codebook = folder.codebook_version()
    pages = {
        folder.guidelines: guidelines_markdown(codebook),
        folder.guidelines_page: guidelines_html(codebook),
    }
    with folder.lock():
        return [write_keeping_edits(folder, path, page) for path, page in pages.items()]


def _effects(folder: Folder, history: Sequence[Codebook], codebook: Codebook) -> list[str]:
    """For each question, what becomes of people's answers in all rounds under `codebook`."""
    records = [r for r in read_annotations(folder.annotations) if r.kind == "person"]
    accounts = []
    for under in (history[-1], codebook):
        account: dict[str, Counter[str]] = defaultdict(Counter)
        for name in sorted({record.round for record in records}):
            reading = read_under(History(history, under), (r for r in records if r.round == name))
            for question, outcomes in reading.account.items():
                account[question].update(outcomes)
        accounts.append(account)
    before, after = accounts
    lines = []
    for question in dict.fromkeys([*codebook.questions, *after] if records else []):
        now, new = after[question], after[question] - before[question]
        counts = {
            "stay valid": now["used"] - now["derived"],
            "are derived from the merged dimensions, and marked so": now["derived"],
            "cannot be derived, and must be asked again": new["merge_conflict"]
            + new["merge_incomplete"],
            "become stale: kept, but not scored until asked again": new["stale"],
            "are kept, but dropped from the figures, which the report will say": new["dropped"],
        }
        told = "; ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
        if told or question in codebook.questions:
            lines.append(f"{question}: {told or 'not asked yet'}.")
    return lines

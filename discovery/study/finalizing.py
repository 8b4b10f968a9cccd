"""From candidates to a consolidation file, and from that to a codebook and its guidelines."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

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
from discovery.files.atomic import write_text, writing
from discovery.files.text import file_hash, text_hash
from discovery.progress import log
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
        if history and folder.consolidation.exists():
            path = _write_draft(folder, folder.new_consolidation, draft)
        else:
            path = _write_draft(folder, folder.consolidation, draft)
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
        revision = Revision(codebook, is_new, [], [])
        if approve(revision):
            if is_new:
                revision.wrote.append(write_version(folder.codebook, codebook))
            revision.wrote.extend(write_guidelines(folder))
        return revision


def write_guidelines(folder: Folder) -> list[Path]:
    """Write the newest codebook's guidelines. A copy that a person has edited is set aside."""
    codebook = folder.codebooks()[-1]
    pages = {
        folder.guidelines: guidelines_markdown(codebook),
        folder.guidelines_page: guidelines_html(codebook),
    }
    with folder.lock():
        for path, page in pages.items():
            if _is_edited(folder, path, page):
                kept = next(p for p in _numbered(path, "edited") if not p.exists())
                with writing(kept):
                    path.rename(kept)
                log.warning("%s had been edited. Your copy is kept as %s.", path, kept.name)
            _write_own(folder, path, page)
    return list(pages)


def _write_draft(folder: Folder, first_choice: Path, draft: str) -> Path:
    choices = itertools.chain([first_choice], _numbered(folder.consolidation, "new"))
    path = next(path for path in choices if not _is_edited(folder, path, draft))
    if path != folder.consolidation:
        log.warning(
            "%s stays as it is. The new candidates are in %s: copy over those that you want.",
            *(folder.consolidation, path.name),
        )
    return _write_own(folder, path, draft)


def _numbered(path: Path, word: str) -> Iterator[Path]:
    """`name.word.yaml`, `name.word2.yaml` and so on."""
    for number in itertools.count(1):
        yield path.with_suffix(f".{word}{number if number > 1 else ''}{path.suffix}")


def _is_edited(folder: Folder, path: Path, replacement: str) -> bool:
    ours = (folder.record().written.get(path.name), text_hash(replacement))
    return path.exists() and file_hash(path) not in ours


def _write_own(folder: Folder, path: Path, text: str) -> Path:
    write_text(path, text)
    folder.note(written={**folder.record().written, path.name: text_hash(text)})
    return path

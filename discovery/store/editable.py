"""Writing files that the researcher may edit afterwards. Edits are never overwritten."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from discovery.files.atomic import replace_path, write_text, writing
from discovery.files.text import file_hash, text_hash
from discovery.progress import log
from discovery.store.folder import Folder


def write_unless_edited(folder: Folder, choices: Iterator[Path], text: str) -> Path:
    """Write `text` to the first of `choices` in `folder` that is not edited, and return it."""
    path = next(path for path in choices if not _is_edited(folder, path, text))
    return _write(folder, path, text)


def write_keeping_edits(folder: Folder, path: Path, text: str) -> Path:
    """Write `text` to `path` in `folder`, and return it. An edited copy is moved aside first."""
    if _is_edited(folder, path, text):
        kept = next(other for other in numbered(path, "edited") if not other.exists())
        with writing(kept):
            replace_path(path, kept)
        log.warning("%s had been edited. Your copy is kept as %s.", path, kept.name)
    return _write(folder, path, text)


def numbered(path: Path, word: str) -> Iterator[Path]:
    """Yield `path` with `word` before its suffix: `name.word.yaml`, `name.word2.yaml` and on."""
    for number in itertools.count(1):
        yield path.with_suffix(f".{word}{number if number > 1 else ''}{path.suffix}")


def _is_edited(folder: Folder, path: Path, replacement: str) -> bool:
    as_written = folder.record().written.get(_key(folder, path))
    return path.exists() and file_hash(path) not in (as_written, text_hash(replacement))


def _write(folder: Folder, path: Path, text: str) -> Path:
    write_text(path, text)
    with folder.recording() as record:
        record.written[_key(folder, path)] = text_hash(text)
    return path


def _key(folder: Folder, path: Path) -> str:
    return path.relative_to(folder.path).as_posix()

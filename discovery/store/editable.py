"""Files that we write and a person may then edit. Her edits are never overwritten."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from discovery.files.atomic import replace_path, write_text, writing
from discovery.files.text import file_hash, text_hash
from discovery.progress import log
from discovery.store.folder import Folder


def write_unless_edited(folder: Folder, choices: Iterator[Path], text: str) -> Path:
    """Write to the first of `choices` that holds nobody's edits."""
    return _write(folder, next(p for p in choices if not _is_edited(folder, p, text)), text)


def write_keeping_edits(folder: Folder, path: Path, text: str) -> Path:
    """Write to `path`, moving an edited copy aside first."""
    if _is_edited(folder, path, text):
        kept = next(other for other in numbered(path, "edited") if not other.exists())
        with writing(kept):
            replace_path(path, kept)
        log.warning("%s had been edited. Your copy is kept as %s.", path, kept.name)
    return _write(folder, path, text)


def numbered(path: Path, word: str) -> Iterator[Path]:
    """`name.word.yaml`, `name.word2.yaml` and so on."""
    for number in itertools.count(1):
        yield path.with_suffix(f".{word}{number if number > 1 else ''}{path.suffix}")


def _is_edited(folder: Folder, path: Path, replacement: str) -> bool:
    ours = (folder.record().written.get(_key(folder, path)), text_hash(replacement))
    return path.exists() and file_hash(path) not in ours


def _write(folder: Folder, path: Path, text: str) -> Path:
    write_text(path, text)
    with folder.recording() as record:
        record.written[_key(folder, path)] = text_hash(text)
    return path


def _key(folder: Folder, path: Path) -> str:
    return path.relative_to(folder.path).as_posix()

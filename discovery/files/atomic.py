"""Atomic writes, which leave either the old file or the new one, whatever interrupts them."""

import errno
import os
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from discovery.errors import InputError

# Windows' codes for "access is denied", "in use by another process" and "locked".
_HELD_BY_ANOTHER_PROGRAM = (5, 32, 33)
_SECONDS_BETWEEN_TRIES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` while writing `path` into an `InputError` that says what to do."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            fix = "Free some space on the disk"
        else:
            fix = "Close it in other programs, or choose a folder that you may write to"
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). {fix}, then run the command again."
        ) from None


def write_bytes(path: Path, content: bytes) -> Path:
    """Write `content` to `path` atomically, creating its folder, and return `path`.

    A file that already has this content is not touched.
    """
    with writing(path):
        if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
            return path
    return _write_and_replace(path, [content])


def write_text(path: Path, text: str) -> Path:
    """Write `text` to `path` atomically, as UTF-8 with `\\n` line ends, and return `path`."""
    return write_bytes(path, text.encode("utf-8"))


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    """Write `lines` to `path` atomically without holding them all in memory, and return `path`."""
    return _write_and_replace(path, map(str.encode, lines))


def replace_path(source: Path, destination: Path) -> None:
    """Rename `source` to `destination`, waiting briefly if another program holds either."""
    _retry_while_held(lambda: source.replace(destination))


def remove_file(path: Path) -> None:
    """Delete the file at `path`, waiting briefly if another program holds it."""
    _retry_while_held(path.unlink)


def remove_unfinished(folder: Path) -> None:
    """Delete the temporary files of killed writers below `folder`. No writer may be running."""
    for path in folder.rglob(f".*.{'[0-9a-f]' * 8}.tmp"):
        with suppress(OSError):
            path.unlink()


def _write_and_replace(path: Path, pieces: Iterable[bytes]) -> Path:
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            replace_path(temporary, path)
        finally:
            with suppress(OSError):
                temporary.unlink()
    return path


def _retry_while_held(action: Callable[[], object]) -> None:
    """Run `action`, trying for about three seconds while Windows says that a file is in use.

    Virus scanners, indexers and sync clients open each new file for a moment, and Windows cannot
    rename or delete a file that is open.
    """
    for seconds in _SECONDS_BETWEEN_TRIES:
        try:
            action()
            return
        except OSError as error:
            if getattr(error, "winerror", None) not in _HELD_BY_ANOTHER_PROGRAM:
                raise
        time.sleep(seconds)
    action()

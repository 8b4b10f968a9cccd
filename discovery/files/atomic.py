"""Atomic writes, which leave the old file or folder or the new one, whatever interrupts them."""

import ctypes
import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from discovery.errors import InputError

# Windows' codes for "access is denied", "in use by another process" and "locked".
_HELD_BY_ANOTHER_PROGRAM = (5, 32, 33)
_SECONDS_BETWEEN_TRIES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_READY = ".ready"  # ends the name of a complete folder that is about to replace another
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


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


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty staging folder, which replaces the folder `path` whole when the block ends.

    After an error or a kill, `path` is the old folder or the new one. Where the file system cannot
    exchange two folders in one step, a kill can leave the last rename to `finish_replacing`.
    Inside a study's folder, hold its lock throughout, or `remove_unfinished` may take the staging.
    """
    target = path.resolve()  # a link to a folder on another disk stays a link
    staging, old = _temporary(target), _temporary(target)
    ready = target.with_name(f".{target.name}{_READY}")
    try:
        with writing(path):
            staging.mkdir(parents=True)
        yield staging
        with writing(path):
            finish_replacing(target.parent)
            shutil.rmtree(ready, ignore_errors=True)
            if not target.exists():
                replace_path(staging, target)
            elif not _exchange(staging, target):
                replace_path(staging, ready)
                replace_path(target, old)
                with suppress(FileNotFoundError):  # a reader has finished it
                    replace_path(ready, target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if target.exists():
            shutil.rmtree(ready, ignore_errors=True)
            shutil.rmtree(old, ignore_errors=True)


def finish_replacing(parent: Path) -> None:
    """Put in place each folder in `parent` that was killed between its two renames.

    It needs no lock, and is safe while a writer is running.
    """
    for ready in parent.glob(f".*{_READY}"):
        target = ready.with_name(ready.name[1:].removesuffix(_READY))
        if not target.exists():
            with suppress(OSError):
                replace_path(ready, target)


def remove_unfinished(folder: Path) -> None:
    """Clear up after killed writers below `folder`. No writer may be running."""
    for path in list(folder.rglob(f".*.{'[0-9a-f]' * 8}.tmp")):
        with suppress(OSError):
            if path.is_dir():
                finish_replacing(path.parent)
                shutil.rmtree(path)
            else:
                path.unlink()


def _temporary(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")


def _exchange(first: Path, second: Path) -> bool:
    """Exchange two folders in one step, and return whether the system could."""
    one, other = os.fsencode(first), os.fsencode(second)
    with suppress(AttributeError, OSError):  # a C library without the call
        if sys.platform == "linux":
            exchange = ctypes.CDLL(None).renameat2
            return bool(exchange(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE) == 0)
        if sys.platform == "darwin":
            return bool(ctypes.CDLL(None).renamex_np(one, other, _RENAME_EXCHANGE) == 0)
    return False


def _write_and_replace(path: Path, pieces: Iterable[bytes]) -> Path:
    temporary = _temporary(path)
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

"""Add lines to a file, all of them or none, without writing the earlier ones again.

While lines are being added, a marker beside the file says where they start and how. If the process
dies, the marker stays: readers stop there, and the next writer cuts the unfinished lines off.
"""

import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from discovery.files.atomic import remove_file, write_bytes, write_lines, writing
from discovery.files.text import json_encoding, open_text


def append_lines(path: Path, lines: Iterable[str]) -> None:
    """Append `lines`, each of which ends in a line break, to the file at `path`.

    Only one process at a time may call this on a file.
    """
    if not path.exists() or json_encoding(path) not in ("utf-8", "utf-8-sig"):
        # The file is new, or an editor has saved it in another encoding.
        earlier = whole_lines(path) if path.exists() else ()
        write_lines(path, chain((line.rstrip("\n") + "\n" for line in earlier), lines))
        return
    remaining = iter(lines)
    with writing(path), path.open("r+b", buffering=0) as file:
        size = file.truncate(_finished_size(path))
        file.seek(max(size - 1, 0))
        first = next(remaining, "").encode()
        if file.read(1) not in (b"", b"\n"):
            first = b"\n" + first
        write_bytes(_marker(path), b"%d %b" % (size, first))
        try:
            with path.open("ab") as end:
                end.writelines(chain([first], map(str.encode, remaining)))
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(size)
            remove_file(_marker(path))
            raise
        remove_file(_marker(path))


def whole_lines(path: Path) -> Iterator[str]:
    """Yield the lines of the file at `path`, without those of an unfinished append."""
    with open_text(path, json_encoding(path), size=_finished_size(path)) as file:
        yield from file


def _finished_size(path: Path) -> int:
    """Return the size of the file without the bytes of an unfinished append.

    A marker counts only if the file matches it, so it cannot cut a file that was replaced.
    """
    with writing(path), path.open("rb") as file:
        while True:
            size = file.seek(0, io.SEEK_END)
            try:
                start, _, first = _marker(path).read_bytes().partition(b" ")
            except FileNotFoundError:
                if size == file.seek(0, io.SEEK_END):  # else a writer has just finished
                    return size
            else:
                file.seek(int(start))
                return min(size, int(start)) if first.startswith(file.read(len(first))) else size


def _marker(path: Path) -> Path:
    return path.with_name(f".{path.name}.adding")

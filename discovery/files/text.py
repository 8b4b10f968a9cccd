"""Reading and hashing text files, which may be gzipped and in UTF-8, UTF-16 or Windows-1252."""

import codecs
import gzip
import hashlib
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, TextIO

from discovery.errors import InputError
from discovery.progress import log

MAX_LINE = 20_000_000
MAX_JSON = 500_000_000
MAX_GZIP_RATIO = 300
_FREELY_UNPACKED = 20_000_000

# Undecodable bytes are kept as lone surrogates, so that readers can name the row that holds them.
BROKEN = re.compile("[\ud800-\udfff\x00]")
# Windows-1252's ß and a mark after it are valid UTF-8 too, for a letter of Syriac, Thaana or N'Ko.
_UNLIKELY_IN_UTF8 = re.compile(f"{BROKEN.pattern}|[A-Za-z][\u0700-\u07ff]")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


class _LimitedGzip(io.RawIOBase):
    """A gzip stream that raises `InputError` once it unpacks to an implausible size or line."""

    def __init__(self, packed: io.BufferedReader, path: Path) -> None:
        self._packed = packed
        self._path = path
        self._file = gzip.GzipFile(fileobj=packed)
        self._line_start = 0
        # In bytes, of which a character takes up to four. A JSON file may be a single line.
        self._longest = MAX_JSON if ".json" in path.suffixes else 4 * MAX_LINE

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._file.tell() > max(_FREELY_UNPACKED, MAX_GZIP_RATIO * self._packed.tell()):
            raise InputError(
                f"{self._path}: unpacks to over {MAX_GZIP_RATIO} times its size, which is the "
                "limit for gzip. If it is the right file, unpack it and give the result."
            )
        block = self._file.read(len(buffer))
        if b"\n" in block or b"\r" in block:
            self._line_start = self._file.tell()
        elif self._file.tell() - self._line_start > self._longest:
            raise _long_line(str(self._path))
        buffer[: len(block)] = block
        return len(block)


def _long_line(place: str) -> InputError:
    return InputError(
        f"{place}: is over the limit of {MAX_LINE:,} characters for one line. Save the table with "
        "a line for each row, as CSV or JSON Lines."
    )


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """Open `path` for reading bytes, unpacking it if it is gzipped."""
    try:
        with path.open("rb") as raw:
            gzipped = raw.peek(2).startswith(b"\x1f\x8b")
            yield io.BufferedReader(_LimitedGzip(raw, path), 1 << 16) if gzipped else raw
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: the gzip file is damaged or cut short. Copy it again.") from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Name a file that you may open."
        ) from None


def find_encoding(path: Path) -> str:
    """Return the encoding of `path`, judged by its first line and five that are not ASCII.

    Valid UTF-8 is accepted at once, because charset-normalizer takes a lone `€` or `CO₂` for
    Windows-1252. If no encoding fits, the file counts as damaged UTF-8, and the reader names the
    row.
    """
    with open_text(path, "latin-1") as file:
        lines = iter(partial(file.readline, 1 << 20), "")
        sample = [next(lines, "")]
        sample.extend(islice(filterfalse(str.isascii, lines), 5))
    excerpt = "".join(sample).encode("latin-1")
    if len(sample) > 5:  # the last may be the start of a long line, and end inside a character
        excerpt = excerpt.rstrip(bytes(range(128, 256)))
    if not _UNLIKELY_IN_UTF8.search(excerpt.decode("utf-8", "surrogateescape")):
        return "utf_8"
    from charset_normalizer import from_bytes

    whole_pairs = excerpt + b" " * (len(excerpt) % 2)  # UTF-16's last line break is cut in two
    match = from_bytes(whole_pairs, cp_isolation=_ENCODINGS, threshold=0.1).best()
    if match and match.encoding == "cp1252":
        log.warning("%s is read as Windows-1252. If letters look wrong, save it as UTF-8.", path)
    return match.encoding if match else "utf_8"


@contextmanager
def open_text(path: Path, encoding: str, size: int = -1) -> Iterator[TextIO]:
    """Open a text file for reading, with every kind of line end turned into `\\n`.

    Args:
        path: The file, which may be gzipped.
        encoding: Its encoding. Bytes that do not fit become lone surrogates, which match `BROKEN`.
        size: How many bytes to read. By default, all of them.

    Yields:
        The open file.
    """
    name = codecs.lookup(encoding).name
    errors = "surrogatepass" if name.startswith(("utf-16", "utf-32")) else "surrogateescape"
    with open_bytes(path) as file:
        content = file if size < 0 else io.BytesIO(file.read(size))
        try:
            yield io.TextIOWrapper(content, "utf-8-sig" if name == "utf-8" else name, errors)
        except UnicodeError:
            raise InputError(
                f"{path}: is cut short, or is not {name} text. Save it again as UTF-8."
            ) from None


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield the lines of `path` in `encoding`. A line over `MAX_LINE` raises `InputError`."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise _long_line(f"{path}, line {number}")
            yield line


def read_text(path: Path, *, most: int = -1, encoding: str | None = None) -> str:
    """Read a text file.

    Args:
        path: The file, which may be gzipped.
        most: How many characters to read. By default, all of them.
        encoding: Its encoding. By default, it is detected.

    Returns:
        The text, with `\\n` line ends.

    Raises:
        InputError: The file cannot be read, or holds a broken character.
    """
    with open_text(path, encoding or find_encoding(path)) as file:
        text = file.read(most)
    if broken := BROKEN.search(text):
        line = text.count("\n", 0, broken.start()) + 1
        raise InputError(
            f"{path}, line {line}: holds a broken character. Retype it and save the file as UTF-8."
        )
    return text


def json_encoding(path: Path) -> str:
    """Return the encoding of our JSON file `path`: UTF-8, or the UTF that an editor chose."""
    with open_bytes(path) as file:
        return json.detect_encoding(file.read(4))


def file_hash(path: Path) -> str:
    """Return the SHA-256 of the bytes of `path`, after unpacking if it is gzipped."""
    with open_bytes(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_hash(text: str) -> str:
    """Return the SHA-256 of `text` in UTF-8."""
    return hashlib.sha256(text.encode("utf-8")).hexdigest()

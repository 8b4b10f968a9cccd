"""`checksums.json`, which ties together the files of one export."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from discovery.files.stored import FORMAT, read_json, write_json
from discovery.ratings.datasets import DATASET, studies_in
from discovery.store.folder import REPLICATION
from discovery.store.results import STALE_NOTICE

CHECKSUMS = f"{REPLICATION}/checksums.json"
CARD = "README.md"
"""The data card. It has no checksum, since the publisher fills it in."""

# What an export of any release writes, and the next one may not. Other files are the publisher's.
_EXPORTED = (
    *(
        f"{table}.{suffix}"
        for table in ("items", "annotations", "rulings")
        for suffix in ("csv", "jsonl", "parquet")
    ),
    f"{REPLICATION}/annotations-*.jsonl",
    f"{REPLICATION}/corpus-*.parquet",
    f"{REPLICATION}/systems.json",
    f"{REPLICATION}/published/*.json",
    f"{REPLICATION}/codebook/v*.yaml",
)
_ALWAYS_EXPORTED = {"semeval.txt", "codebook.yaml", DATASET}


class _Checksums(BaseModel):
    format: int = FORMAT
    sha256: dict[str, str]


def files_in(folder: Path) -> set[str]:
    """Return the path of every file below `folder`, relative to it."""
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def cards_in(bundle: Path) -> set[str]:
    """Return the data card in `bundle` and, in a project's, that of each study."""
    names = [CARD, *(f"{study}/{CARD}" for study in studies_in(bundle))]
    return {name for name in names if (bundle / name).is_file()}


def write_checksums(bundle: Path) -> None:
    """Record the checksum of every file in `bundle`, which holds one export and nothing else."""
    names = sorted(files_in(bundle) - cards_in(bundle))
    checksums = {name: _checksum(bundle / name) for name in names}
    write_json(bundle / CHECKSUMS, _Checksums(sha256=checksums))


def publishers_files(bundle: Path) -> set[str]:
    """Return the files in `bundle` that the next export keeps, unless it writes them itself."""
    exported = {CHECKSUMS, STALE_NOTICE, *_matching(files_in(bundle))}
    if (bundle / CHECKSUMS).exists():
        exported.update(read_json(bundle / CHECKSUMS, _Checksums).sha256)
    for study in studies_in(bundle):  # which may have left the project since
        own = publishers_files(bundle / study) - _ALWAYS_EXPORTED
        exported.update(f"{study}/{name}" for name in files_in(bundle / study) - own)
    return files_in(bundle) - exported


def altered_files(bundle: Path) -> Iterator[str]:
    """Yield a sentence for each file of `bundle` that is not as its export wrote it."""
    recorded, present = read_json(bundle / CHECKSUMS, _Checksums).sha256, files_in(bundle)
    for name, checksum in recorded.items():
        if name not in present:
            yield f"{name}: is missing."
        elif _checksum(bundle / name) != checksum:
            yield f"{name}: has been changed, or is from another export."
    for name in sorted(set(_matching(present)) - recorded.keys()):
        yield f"{name}: is no part of this export."


def _matching(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        if any(PurePosixPath("/", name).match(f"/{pattern}") for pattern in _EXPORTED):
            yield name


def _checksum(path: Path) -> str:
    content = path.read_bytes()
    if path.suffix != ".parquet":  # git changes line ends on Windows
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()

"""`annotations.jsonl`: records are added and never changed. A later one replaces an earlier one."""

from collections.abc import Sequence
from pathlib import Path

from discovery.annotation.records import Annotation
from discovery.files.stored import append_jsonl, read_jsonl


def read_annotations(path: Path) -> list[Annotation]:
    """Every record, oldest first, the replaced ones too."""
    return read_jsonl(path, Annotation) if path.exists() else []


def add_annotations(path: Path, records: Sequence[Annotation]) -> None:
    """Add all of `records` or none. Hold the study's lock from the reading that chose them."""
    if records:
        append_jsonl(path, records)

"""Read and write the frozen codebook files: `codebook/v1.yaml`, `v2.yaml` and so on."""

import re
from pathlib import Path

from discovery.codebook.model import Codebook, Dimension, Question
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.schema import check
from discovery.files.stored import check_format
from discovery.files.yaml import read_yaml, yaml_document

_HEADING = (
    "# Frozen: answers refer to this file. To change it, edit consolidation.yaml and finalize.\n"
)


def read_versions(folder: Path) -> list[Codebook]:
    """Read every codebook version in `folder`, oldest first. Version n is at index n - 1."""
    count = sum(1 for path in folder.glob("v*.yaml") if re.fullmatch(r"v\d+", path.stem))
    return _parting_swaps([_read(version_path(folder, n)) for n in range(1, count + 1)])


def version_path(folder: Path, version: int) -> Path:
    """Return the path in `folder` of the codebook with this version number."""
    return folder / f"v{version}.yaml"


def write_version(folder: Path, codebook: Codebook) -> Path:
    """Write `codebook` into `folder`, and return the file's path."""
    content = codebook.model_dump(mode="json", exclude_none=True)
    return write_text(version_path(folder, codebook.version), _HEADING + yaml_document(content))


def _parting_swaps(versions: list[Codebook]) -> list[Codebook]:
    """Give swapped poles a meaning of their own, where an earlier release stored the old one."""
    wordings: dict[str, list[Question]] = {}  # the corrected questions, by their stored meaning

    def corrected(question: Question, new_meaning: str) -> Question:
        earlier = wordings.setdefault(question.meaning, [])
        poles = question.favor, question.against
        same = [each for each in earlier if (each.favor, each.against) == poles]
        last = (same or earlier or [question])[-1]
        meaning, parts = last.meaning, getattr(last, "merged_from", ())
        if not earlier:
            parts = tuple(wordings[p][-1].meaning if p in wordings else p for p in parts)
        elif not same and last.has_opposite(*poles):
            meaning, parts = new_meaning, ()
        update = {"merged_from": parts} if isinstance(question, Dimension) else {}
        earlier.append(question.model_copy(update={"meaning": meaning, **update}))
        return earlier[-1]

    books = []
    for book in versions:
        questions = [corrected(q, f"{id}@{book.version}") for id, q in book.questions.items()]
        update = {"label": questions[0], "dimensions": tuple(questions[1:])}
        books.append(book.model_copy(update=update))
    return books


def _read(path: Path) -> Codebook:
    if not path.exists():
        raise InputError(f"{path}: is missing, though later versions are there. Restore it.")
    document = read_yaml(path)
    check_format(
        document.content.get("format") if isinstance(document.content, dict) else None, path
    )
    codebook = check(document, Codebook, document.content)
    document.raise_problems()
    assert codebook is not None
    return codebook

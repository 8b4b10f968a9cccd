"""Read and write the frozen codebook files: `codebook/v1.yaml`, `v2.yaml` and so on."""

import re
from pathlib import Path

from discovery.codebook.model import Codebook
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
    return [_read(version_path(folder, version)) for version in range(1, count + 1)]


def version_path(folder: Path, version: int) -> Path:
    """Return the path in `folder` of the codebook with this version number."""
    return folder / f"v{version}.yaml"


def write_version(folder: Path, codebook: Codebook) -> Path:
    """Write `codebook` into `folder`, and return the file's path."""
    content = codebook.model_dump(mode="json", exclude_none=True)
    return write_text(version_path(folder, codebook.version), _HEADING + yaml_document(content))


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

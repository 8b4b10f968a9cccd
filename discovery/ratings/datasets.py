"""`dataset.json`, which an exported benchmark keeps beside its tables."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from discovery.errors import InputError
from discovery.files.stored import FORMAT, read_json
from discovery.files.tables import Origin
from discovery.files.text import read_text
from discovery.scale import Level, Poles

DATASET = "dataset.json"


class DatasetRecord(BaseModel):
    """What an exported benchmark records beside its table, so that its figures can be rebuilt."""

    target: str
    categories: list[str]
    scale: Level = "nominal"
    off_scale: list[str] = []
    poles: Poles | None = None
    dimensions: dict[str, str]
    seed: int = 0
    answers: str
    facts: list[str] = []
    disclosures: list[str] = []


class ProjectRecord(BaseModel):
    """What a project's benchmark records: the folder of each study's own, inside it."""

    format: int = FORMAT
    studies: list[Annotated[str, StringConstraints(pattern=r"^[^./\\:]+$")]] = []


def studies_in(bundle: Path) -> list[str]:
    """Return the folder of each study in a project's benchmark `bundle`. Any other has none."""
    path = bundle / DATASET
    return read_json(path, ProjectRecord).studies if path.is_file() else []


def with_studies(origins: Iterable[Origin]) -> Iterator[Origin]:
    """Yield `origins`, with the benchmarks of a project's studies in place of the project's."""
    for origin in origins:
        if isinstance(origin, Path) and (studies := studies_in(origin)):
            yield from (origin / study for study in studies)
        else:
            yield origin


def dataset_of(path: Origin) -> DatasetRecord | None:
    """Return the record of the exported benchmark that `path` is or belongs to, if any."""
    if not isinstance(path, Path):
        return None
    if path.is_dir():
        if not (path / DATASET).is_file():
            raise InputError(f"{path}: is a folder with no {DATASET}. Name the tables in it.")
        return read_json(path / DATASET, DatasetRecord)
    beside = path.parent / DATASET
    # Other tools use that name too, so it counts only if it points to this table, in any format.
    pointer = re.compile(rf'"answers"\s*:\s*"{re.escape(path.stem)}\.\w+"')
    if beside.is_file() and pointer.search(read_text(beside, most=1_000_000)):
        return read_json(beside, DatasetRecord)
    return None

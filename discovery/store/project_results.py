"""A project's results, and whether each still matches the studies that it came from.

The project's folder has `results.json`, with a fingerprint of each study for each result. Each
study's folder has `projects.json`, so that a command on that study alone can mark them as stale.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from discovery.errors import InputError
from discovery.files.stored import FORMAT, fingerprint, read_json, write_json
from discovery.store.folder import Folder, relative_path
from discovery.store.results import estimates_fingerprint, package_fingerprint, read_estimates
from discovery.store.scored_answers import answers_hash
from discovery.store.snapshot import Snapshot

_RESULTS = "results.json"
_PROJECTS = "projects.json"


class ProjectResult(BaseModel):
    """What a project's page or benchmark was made from.

    Attributes:
        command: The command that writes it.
        covers: What it shows of each study. A `package` is all that replication figures need.
        rounds: The rounds that were asked for, if any.
        codebook: The version that was asked for, if any.
        flags: The other options that the command needs to make it again.
        inputs: A fingerprint of those parts of each study, by its folder.
    """

    command: Literal["score", "estimate", "export"]
    covers: list[Literal["answers", "estimates", "package"]]
    rounds: list[str] = []
    codebook: int | None = None
    flags: list[str] = []
    inputs: dict[str, str] = {}

    def matches(self, project: Folder, study: Snapshot) -> bool:
        """Return whether `study` is as it was, or had no part in this result of `project`."""
        recorded = self.inputs.get(_key(project, study))
        return recorded is None or recorded == self.fingerprint_of(study)

    def is_current(self, project: Folder, studies: Sequence[Snapshot]) -> bool:
        """Return whether this result of `project` is from just these `studies`, as they are."""
        is_same_set = self.inputs.keys() == {_key(project, study) for study in studies}
        return is_same_set and all(self.matches(project, study) for study in studies)

    def fingerprint_of(self, study: Snapshot) -> str:
        """Return a fingerprint of the parts of `study` that this result covers."""
        parts = []
        if self.rounds or self.codebook:
            try:
                answers = study.answers(self.rounds or None, self.codebook)
            except InputError:  # the round or the version is gone
                return ""
            parts.append(answers_hash(answers, study.rulings_on(answers)))
        elif "answers" in self.covers:
            parts.append(study.fingerprint)
        if "estimates" in self.covers and (stored := read_estimates(study.folder.estimates)):
            parts += [estimates_fingerprint(study), stored.whole.unit]
        if "package" in self.covers:
            parts.append(package_fingerprint(study))
        return fingerprint(parts)


class _Results(BaseModel):
    format: int = FORMAT
    results: dict[str, ProjectResult] = {}


class _Projects(BaseModel):
    format: int = FORMAT
    folders: list[str] = []


def project_results(project: Folder) -> dict[Path, ProjectResult]:
    """Return what each page and benchmark that `project` still has was made from."""
    results = {project.path / name: own for name, own in _read(project).results.items()}
    return {path: result for path, result in results.items() if path.exists()}


def is_current(project: Folder, path: Path, studies: Sequence[Snapshot]) -> bool:
    """Return whether `project` has a result at `path` that is from the `studies` as they are."""
    result = project_results(project).get(path)
    return result is not None and result.is_current(project, studies)


def record_result(
    project: Folder, path: Path, result: ProjectResult, studies: Sequence[Snapshot]
) -> None:
    """Record that the `result` of `project` at `path` has just been written from the `studies`."""
    for study in studies:
        folders = [*projects_of(study.folder), project.path]
        names = dict.fromkeys(relative_path(folder, study.folder.path) for folder in folders)
        write_json(study.folder.path / _PROJECTS, _Projects(folders=list(names)))
    result.inputs = {_key(project, study): result.fingerprint_of(study) for study in studies}
    stored = _read(project)
    stored.results[path.relative_to(project.path).as_posix()] = result
    write_json(project.path / _RESULTS, stored)


def projects_of(study: Folder) -> list[Path]:
    """Return the folder of each project that has made a result from `study`."""
    path = study.path / _PROJECTS
    names = read_json(path, _Projects).folders if path.exists() else []
    return [study.path.resolve() / name for name in names]


def _read(project: Folder) -> _Results:
    path = project.path / _RESULTS
    return read_json(path, _Results) if path.exists() else _Results()


def _key(project: Folder, study: Snapshot) -> str:
    return relative_path(study.folder.path, project.path)

"""A study's folder: where each file lives, who may write, and the record in `run.json`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel, ConfigDict

from discovery import __version__
from discovery.codebook.model import Codebook
from discovery.codebook.versions import read_versions
from discovery.config import Config, load_config
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import writing
from discovery.files.stored import FORMAT, read_json, read_jsonl, write_json
from discovery.files.text import file_hash, text_hash

SECONDS_TO_WAIT = 5


class Stage(BaseModel):
    """A finished stage. Its own facts, such as tokens or counts, are further keys."""

    model_config = ConfigDict(extra="allow")

    inputs: str
    seconds: float


class RunRecord(BaseModel):
    """`run.json`. Stages add further keys, such as `model`, `prompts` and `tokens`."""

    model_config = ConfigDict(extra="allow")

    format: int = FORMAT
    config: dict[str, Any] = {}
    corpus: dict[str, Any] = {}
    versions: dict[str, str] = {"dimension-discovery": __version__}
    stages: dict[str, Stage] = {}
    written: dict[str, str] = {}
    """The hash of each file that a person might edit, as we last wrote it."""

    def fact(self, stage: str, name: str) -> Any:
        """What a stage recorded under `name`; None if it has not run."""
        return getattr(self.stages.get(stage), name, None)


def fingerprint(*inputs: object) -> str:
    """A short hash of everything that a stage's result depends on."""

    def plain(value: object) -> object:
        return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value)

    return text_hash(json.dumps(inputs, sort_keys=True, default=plain))[:16]


def relative_path(path: Path, start: Path) -> str:
    """Relative where possible, so that a project can be moved or shared whole."""
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # another drive, on Windows
        return str(path.resolve())


@dataclass
class Folder:
    path: Path

    def __post_init__(self) -> None:
        self.sample = self.path / "sample.jsonl"
        self.mentions = self.path / "mentions.jsonl"
        self.candidates = self.path / "candidates.json"
        self.candidates_page = self.path / "candidates.html"
        self.consolidation = self.path / "consolidation.yaml"
        self.codebook = self.path / "codebook"
        self.guidelines = self.path / "guidelines.md"
        self.guidelines_page = self.path / "guidelines.html"
        self.rounds = self.path / "rounds"
        self.annotations = self.path / "annotations.jsonl"
        self.report = self.path / "report.html"
        self.run = self.path / "run.json"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the only command that writes here. It nests, and the system frees it if we die."""
        self.record()  # a study of a newer format is refused before anything is written
        lock = filelock.FileLock(self.path.resolve() / ".lock", is_singleton=True)
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(timeout=SECONDS_TO_WAIT)
            except filelock.Timeout:
                raise InputError(
                    f"{self.path}: another discovery command is working on this study. "
                    "Wait for it to end, then run this one again."
                ) from None
        try:
            yield
        finally:
            lock.release()

    def record(self) -> RunRecord:
        return read_json(self.run, RunRecord) if self.run.exists() else RunRecord()

    def is_current(self, stage: str, inputs: str, *outputs: Path) -> bool:
        """Whether `stage` last ran on these inputs, and what it wrote is still there."""
        done = self.record().stages.get(stage)
        return done is not None and done.inputs == inputs and all(p.exists() for p in outputs)

    def finish(self, stage: str, inputs: str, seconds: float, **facts: Any) -> None:
        """Record a stage in `run.json`, after its files are written."""
        done = Stage(inputs=inputs, seconds=round(seconds, 2), **facts)
        self.note(stages={**self.record().stages, stage: done})

    def note(self, **keys: Any) -> None:
        """Set top-level keys of `run.json`."""
        write_json(self.run, RunRecord.model_validate({**dict(self.record()), **keys}))

    def results(self, selection: str) -> Path:
        """The headline figures go in the folder itself; a pilot's or an old version's, below it."""
        return self.path / "reports" / selection if selection else self.path

    def answers_state(self) -> str:
        """A hash that changes with every collected answer and every codebook version."""
        paths = [self.annotations, *sorted(self.codebook.glob("v*.yaml"))]
        return fingerprint([file_hash(path) for path in paths if path.exists()])

    def sampled_texts(self) -> list[Text]:
        if not self.sample.exists():
            raise InputError(f"{self.path}: has no sample yet. Run `discovery run` first.")
        return read_jsonl(self.sample, Text)

    def texts(self) -> dict[str, Text]:
        """Every text that the study knows, from the sample and the rounds, by item."""
        paths = [self.sample, *sorted(self.rounds.glob("*/items.jsonl"))]
        return {t.item: t for path in paths if path.exists() for t in read_jsonl(path, Text)}

    def codebooks(self) -> list[Codebook]:
        """Every version, oldest first; an error if there is none."""
        self.record()
        if not (versions := read_versions(self.codebook)):
            raise InputError(
                f"{self.path}: has no codebook yet. Edit consolidation.yaml, which "
                "`discovery run` writes, then run `discovery finalize`."
            )
        return versions

    def codebook_version(self, version: int | None = None) -> Codebook:
        """The newest version, or the one named."""
        versions = self.codebooks()
        if version is not None and not 1 <= version <= len(versions):
            raise InputError(
                f"{self.codebook}: has no version {version}. Choose from 1 to {len(versions)}."
            )
        return versions[(version or len(versions)) - 1]


def open_study(config_path: Path, output: Path | None = None) -> tuple[Config, Folder]:
    """What every stage takes first."""
    config = load_config(config_path).overridden(output=output)
    return config, Folder(config.output)

"""A study's folder: where each file lives, and who may write."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import filelock
import pandas as pd

from discovery.answers.rounds import ADJUDICATION
from discovery.answers.store import read_annotations
from discovery.codebook.model import Codebook
from discovery.codebook.versions import read_versions
from discovery.config import Config, load_config
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import finish_replacing, remove_unfinished, writing
from discovery.files.stored import read_json, read_jsonl, write_json
from discovery.predictions.labels import LabelStore
from discovery.store.run_record import RunRecord

SECONDS_TO_WAIT = 5
BENCHMARK = "benchmark"
BENCHMARK_NO_TEXT = "benchmark-no-text"
REPLICATION = "replication"
"""The folder of the replication package, inside a benchmark's."""

File = str | os.PathLike[str]


def relative_path(path: Path, start: Path) -> str:
    """Return `path` relative to `start` where possible, so that a project can be moved whole."""
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # another drive, on Windows
        return str(path.resolve())


@dataclass
class Folder:
    """The folder at `path`, with an attribute for each file that a study keeps in it."""

    path: Path

    def __post_init__(self) -> None:
        finish_replacing(self.path)
        self.sample = self.path / "sample.jsonl"
        self.mentions = self.path / "mentions.jsonl"
        self.mentions_table = self.path / "mentions.csv"
        self.candidates = self.path / "candidates.json"
        self.candidates_page = self.path / "candidates.html"
        self.consolidation = self.path / "consolidation.yaml"
        self.codebook = self.path / "codebook"
        self.guidelines = self.path / "guidelines.md"
        self.guidelines_page = self.path / "guidelines.html"
        self.rounds = self.path / "rounds"
        self.adjudication = self.path / ADJUDICATION
        self.annotations = self.path / "annotations.jsonl"
        self.report = self.path / "report.html"
        self.evaluation = self.path / "evaluation.json"
        self.labels = LabelStore(self.path / "labels")
        self.estimates = self.path / "estimates"
        self.estimates_page = self.path / "estimates.html"
        self.cache = self.path / "cache.sqlite"
        self.run = self.path / "run.json"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other commands from writing here. The lock nests, and ends with its process.

        Raises:
            InputError: If another command still holds the lock after a few seconds.
        """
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
            if lock.lock_counter == 1:
                remove_unfinished(self.path)
            yield
        finally:
            lock.release()

    def record(self) -> RunRecord:
        """Return the content of `run.json`, which is empty for a new study."""
        return read_json(self.run, RunRecord) if self.run.exists() else RunRecord()

    @contextmanager
    def recording(self) -> Iterator[RunRecord]:
        """Yield the run record, and save it afterwards. Record a stage after writing its files."""
        record = self.record()
        yield record
        write_json(self.run, record)

    def record_inputs(self, result: Path, inputs: str | None) -> None:
        """Record the fingerprint of the `inputs` that the folder `result` was just written from."""
        with self.recording() as record:
            record.inputs = (record.inputs or {}) | {relative_path(result, self.path): inputs}

    def inputs_of(self, result: Path) -> str | None:
        """Return the recorded fingerprint of the inputs of `result`, if it exists and has one."""
        recorded = self.record().inputs or {}
        return recorded.get(relative_path(result, self.path)) if result.exists() else None

    def results(self, rounds: Sequence[str] = (), version: int | None = None) -> Path:
        """Return where the results of named `rounds` or of an earlier codebook `version` go.

        With neither, it is the study's own folder, which holds the headline results.
        """
        parts = [*rounds, f"v{version}"] if version else rounds
        return self.path / "reports" / "-".join(parts) if parts else self.path

    def sampled_texts(self) -> list[Text]:
        """Return the texts of the discovery sample, or raise `InputError` if there is none."""
        if not self.sample.exists():
            raise InputError(f"{self.path}: has no sample yet. Run `discovery run` first.")
        return read_jsonl(self.sample, Text)

    def texts(self) -> dict[str, Text]:
        """Return every text of the sample and the rounds, by item."""
        return {text.item: text for text in self.known_texts()}

    def known_texts(self) -> list[Text]:
        """Return the texts of the sample and then of each round, with every source id they had."""
        paths = [self.sample, *sorted(self.rounds.glob("*/items.jsonl"))]
        return [text for path in paths if path.exists() for text in read_jsonl(path, Text)]

    def codebooks(self) -> list[Codebook]:
        """Return every codebook version, oldest first, or raise `InputError` if there is none."""
        self.record()
        if not (versions := read_versions(self.codebook)):
            raise self.no_codebook_error()
        return versions

    def no_codebook_error(self) -> InputError:
        """Return the error for a stage that needs a codebook before there is one."""
        return InputError(
            f"{self.path}: has no codebook yet. Edit consolidation.yaml, which "
            "`discovery run` writes, then run `discovery finalize`."
        )

    def records(self) -> pd.DataFrame:
        """Return every line of `annotations.jsonl`. A stage reads them through a `Snapshot`."""
        return read_annotations(self.annotations, read_versions(self.codebook))


@dataclass(frozen=True)
class ConfigSource:
    """A study's config file, and the arguments that replace some of its settings."""

    path: Path
    corpus: Path | None = None
    model: str | None = None
    seed: int | None = None
    output: Path | None = None

    @classmethod
    def of(
        cls,
        config: File,
        *,
        corpus: File | None = None,
        model: str | None = None,
        seed: int | None = None,
        output: File | None = None,
    ) -> Self:
        """Return the source that the arguments of `Study` describe."""
        corpus, output = Path(corpus) if corpus else None, Path(output) if output else None
        return cls(Path(config), corpus, model, seed, output)

    def open(self) -> tuple[Config, Folder]:
        """Read the file as it is now, and return the settings and the folder that they name."""
        config = load_config(self.path).overridden(
            corpus=self.corpus, model=self.model, seed=self.seed, output=self.output
        )
        return config, Folder(config.output)

"""What every stage starts from: the config, the folder, and what is stored there."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from discovery.answers.counting import count_answers, standing_rulings
from discovery.answers.exclusion import find_excluded
from discovery.answers.records import AnnotatorKind
from discovery.answers.revisions import History
from discovery.answers.rounds import Round, read_rounds
from discovery.answers.store import by_people
from discovery.candidates.records import Discovery
from discovery.codebook.model import Codebook
from discovery.config import Config, load_config
from discovery.errors import InputError
from discovery.files.stored import read_json
from discovery.models.pool import Models
from discovery.progress import log
from discovery.store.folder import Folder

File = str | PathLike[str]
Details = TypeVar("Details")


class ResultFrame(pd.DataFrame, Generic[Details]):  # type: ignore[misc]
    """A stage's table. `details` holds all else that the stage found, and what it wrote."""

    details: Details = None  # type: ignore[assignment]  # so that pandas takes it for no column


def with_details(table: pd.DataFrame, details: Details) -> ResultFrame[Details]:
    result: ResultFrame[Details] = ResultFrame(table)
    result.details = details
    return result


class StudyBase:
    def __init__(
        self,
        config: File,
        *,
        corpus: File | None = None,
        model: str | None = None,
        seed: int | None = None,
        output: File | None = None,
    ) -> None:
        self._path = Path(config)
        self._corpus, self._output = (Path(p) if p else None for p in (corpus, output))
        self._model, self._seed = model, seed
        self._shared_models: Models | None = None
        self._open()

    @property
    def folder(self) -> Path:
        """Where the study's files are."""
        return self._open()[1].path

    def texts(self) -> pd.DataFrame:
        """`item`, `source_id` and `text` of the sample, then of the rounds."""
        rows = [text.model_dump() for text in self._open()[1].texts().values()]
        return pd.DataFrame(rows, columns=["item", "source_id", "text"])

    def candidates(self) -> pd.DataFrame:
        """The candidates of `candidates.json`, best first."""
        path = self._open()[1].candidates
        if not path.exists():
            raise InputError(f"{path}: is not there yet. Run the study first.")
        return pd.DataFrame(c.model_dump() for c in read_json(path, Discovery).candidates)

    def codebook(self, version: int | None = None) -> Codebook:
        """The newest version, or the one named."""
        return self._open()[1].codebook_version(version)

    def answers(
        self,
        *,
        rounds: Sequence[str] | None = None,
        codebook: int | None = None,
        kind: AnnotatorKind = "person",
    ) -> pd.DataFrame:
        """A row for each answer that counts under the codebook."""
        config, folder = self._open()
        history = History(folder.codebooks(), folder.codebook_version(codebook))
        sent, records = read_rounds(folder.rounds), folder.records()
        if kind == "ruling":
            return standing_rulings(records, history)
        exclude = excluded(config, records, sent)
        return count_answers(
            records, sent, history, rounds=listed(rounds), kind=kind, exclude=exclude
        ).frame

    def __repr__(self) -> str:
        return f"Study({str(self._path)!r})"

    def _open(self) -> tuple[Config, Folder]:
        config = load_config(self._path).overridden(
            corpus=self._corpus, model=self._model, seed=self._seed, output=self._output
        )
        return config, Folder(config.output)

    def _models(self) -> Models:
        return self._shared_models or Models()


def excluded(config: Config, records: pd.DataFrame, rounds: Mapping[str, Round]) -> dict[str, str]:
    """Why each annotator in `annotation.exclude` is left out."""
    addressed = (sent.annotator for round_ in rounds.values() for sent in round_.assignments)
    return find_excluded(
        config.annotation.exclude, [*by_people(records)["annotator"].unique(), *addressed]
    )


def listed(names: Sequence[str] | None) -> Sequence[str] | None:
    """One name is not a list of letters."""
    return [names] if isinstance(names, str) else names


@contextmanager
def warning_once() -> Iterator[None]:
    """A stage that reads the corpus several times meets each of its flaws as often."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.levelno < logging.WARNING or record.getMessage() not in said
        said.add(record.getMessage())
        return new

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)

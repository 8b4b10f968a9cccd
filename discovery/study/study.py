"""The Python API: one method for each command."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import pandas as pd

from discovery.agreement.results import Agreement
from discovery.annotation.records import MAIN_ROUND
from discovery.annotation.rounds import Pass
from discovery.candidates.records import Discovery
from discovery.codebook.model import Codebook
from discovery.config import Config, load_config
from discovery.errors import InputError
from discovery.evaluation.results import Evaluation
from discovery.files.stored import read_json
from discovery.progress import log
from discovery.study import (
    annotating,
    collecting,
    discovering,
    evaluating,
    exporting,
    finalizing,
    scoring,
    starting,
)
from discovery.study.answers import read_answers
from discovery.study.folder import Folder
from discovery.study.selection import select_answers
from discovery.study.sheets import sheets
from discovery.study.status import Status, status

File = str | PathLike[str]


class Study:
    """A study, known by its config file. Keywords are the flags of the command of the same name.

    The config is read again at every call, so an edit takes effect at once. Whatever the user can
    mend raises `InputError`; warnings go to the `discovery` logger.
    """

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
        self._open()

    @classmethod
    def init(
        cls, corpus: File, *, target: str, config: File = "study.yaml", text: str | None = None
    ) -> Self:
        """Write a config for a corpus, and open it."""
        return cls(starting.write_config(Path(corpus), target, Path(config), text=text))

    @classmethod
    def example(cls, folder: File) -> Self:
        """Copy the example study into `folder`, and open it."""
        return cls(starting.copy_example(Path(folder))[0])

    @property
    def folder(self) -> Path:
        """Where the study's files are."""
        return self._open()[1].path

    def run(
        self, *, until: Literal["sample"] | None = None, retry_failed: bool = False
    ) -> pd.DataFrame:
        """Discover candidates and return them; with `until="sample"`, only the texts."""
        if until not in (None, "sample"):
            raise InputError(f'`until` is {until!r}. Use "sample", or leave it out.')
        discovering.run(*self._open(), until=until, retry_failed=retry_failed)
        return self.texts() if until else self.candidates()

    def finalize(self, *, accept_top: int | None = None, dry_run: bool = False) -> Codebook:
        """Freeze the next codebook. What that does to earlier answers is logged as a warning."""

        def approve(revision: finalizing.Revision) -> bool:
            for effect in revision.effects:
                log.warning("Answers to %s", effect)
            return not dry_run

        return finalizing.finalize(*self._open(), accept_top=accept_top, approve=approve).codebook

    def guidelines(self) -> list[Path]:
        return finalizing.write_guidelines(self._open()[1])

    def sheets(
        self,
        annotators: Sequence[str] | None = None,
        *,
        format: Literal["xlsx", "html", "label-studio"] = "xlsx",
        round: str = MAIN_ROUND,
        size: int | None = None,
        per_text: int | None = None,
        layers: Pass | None = None,
        missing: bool = False,
    ) -> list[Path]:
        """Write a packet for each annotator. `layers` is the command's `--pass`."""
        return sheets(
            *self._open(),
            annotators=_list(annotators),
            format=format,
            round=round,
            size=size,
            per_text=per_text,
            layers=layers,
            missing=missing,
        ).paths

    def collect(
        self,
        files: File | Iterable[File],
        *,
        annotator: str | None = None,
        account: str | None = None,
        round: str | None = None,
        codebook: int | None = None,
        na: str | None = None,
        replace: bool = False,
        skip_invalid: bool = False,
        simulated: bool = False,
    ) -> pd.DataFrame:
        """Take answers in, and return the account of each file."""
        collection = collecting.collect(
            *self._open(),
            _paths(files),
            annotator=annotator,
            account=account,
            round=round,
            codebook=codebook,
            na=na,
            replace=replace,
            skip_invalid=skip_invalid,
            simulated=simulated,
        )
        if not replace:
            for earlier, later, place in collection.changes:
                log.warning(
                    "%s: %s has become %s. The earlier answer stands until you pass replace=True.",
                    *(place, earlier.response, later.response),
                )
        return pd.DataFrame(collection.to_dict()["files"])

    def annotate(
        self, *, model: str | None = None, round: str | None = None, retry_failed: bool = False
    ) -> pd.DataFrame:
        """Have a model answer the codebook, and return its model-labelled answers."""
        done = annotating.annotate(
            *self._open(), model=model, round=round, retry_failed=retry_failed
        )
        answers = self.answers(rounds=done.round, kind="model")
        return answers[answers["annotator"] == done.annotator].reset_index(drop=True)

    def score(
        self, *, rounds: Sequence[str] | None = None, codebook: int | None = None
    ) -> Agreement:
        """Measure agreement, and write the report."""
        config, folder = self._open()
        selection = select_answers(folder, rounds=_list(rounds), version=codebook)
        return Agreement([scoring.score(config, folder, selection)[0]])

    def evaluate(
        self,
        predictions: File | Iterable[File] = (),
        *,
        epsilon: float = 0.15,
        allow_missing: bool = False,
        rounds: Sequence[str] | None = None,
        codebook: int | None = None,
    ) -> Evaluation:
        """Score tables of predictions, and the model annotator, and add them to the report."""
        config, folder = self._open()
        selection = select_answers(folder, rounds=_list(rounds), version=codebook)
        tables = _paths(predictions)
        return evaluating.evaluate(
            config, folder, selection, tables, epsilon=epsilon, allow_missing=allow_missing
        )[0]

    def export(
        self, *, text: bool = True, rounds: Sequence[str] | None = None, codebook: int | None = None
    ) -> Path:
        """Write the two-layer benchmark, and return its folder."""
        config, folder = self._open()
        selection = select_answers(folder, rounds=_list(rounds), version=codebook)
        return exporting.export(config, folder, selection, text=text)

    def status(self) -> Status:
        return status(*self._open())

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
        kind: Literal["person", "model"] = "person",
    ) -> pd.DataFrame:
        """A row for each answer that counts under the codebook."""
        folder = self._open()[1]
        under = folder.codebook_version(codebook)
        return read_answers(
            folder, folder.codebooks(), under, rounds=_list(rounds), kind=kind
        ).frame

    def __repr__(self) -> str:
        return f"Study({str(self._path)!r})"

    def _open(self) -> tuple[Config, Folder]:
        config = load_config(self._path).overridden(
            corpus=self._corpus, model=self._model, seed=self._seed, output=self._output
        )
        return config, Folder(config.output)


def _list(names: Sequence[str] | None) -> Sequence[str] | None:
    """One name is not a list of letters."""
    return [names] if isinstance(names, str) else names


def _paths(files: File | Iterable[File]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | PathLike) else [*map(Path, files)]

"""The replication materials: all that a study's published figures are computed from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel

from discovery.agreement.results import Agreement
from discovery.codebook.model import Codebook
from discovery.codebook.versions import read_versions
from discovery.errors import InputError
from discovery.estimation.results import Estimates
from discovery.evaluation.compare import compare
from discovery.evaluation.results import Evaluation
from discovery.files.stored import FORMAT, read_json, read_jsonl, write_json, write_jsonl
from discovery.predictions.systems import KeptSystem, System, read_systems, write_systems
from discovery.publishing.shares import CorpusMaterials, EstimateSettings
from discovery.report.benchmark import annotation_rows
from discovery.store.folder import REPLICATION
from discovery.store.scored_answers import score_answers

MANIFEST = "replication.json"


class PackageSettings(BaseModel):
    """The content of `replication.json`.

    Attributes:
        codebook: The version that the answers were read under.
        epsilon: The evaluation's `--epsilon`, or None if no stance model was evaluated.
        other_answers: The names of the files `annotations-<name>.jsonl`.
        versions: The version of Python and of each library.
        has_checksums: Whether `checksums.json` lists the export's files. Earlier releases had none.
    """

    format: int = FORMAT
    codebook: int
    seed: int
    epsilon: float | None
    other_answers: list[str]
    facts: list[str]
    disclosures: list[str]
    simulated: bool
    versions: dict[str, str]
    estimates: EstimateSettings | None
    has_checksums: bool = False


@dataclass(frozen=True)
class PublishedFigures:
    """The results that a package is checked by.

    Attributes:
        other_agreement: The agreement on each of `Materials.other_answers`.
        estimates: The shares of the whole corpus, and then those of each split.
    """

    agreement: Agreement
    other_agreement: dict[str, Agreement]
    evaluation: Evaluation | None
    estimates: list[Estimates]

    def by_file(self) -> dict[str, dict[str, Any]]:
        """Return the content of each file of `published/`, by the file's name."""
        files = {"agreement.json": self.agreement.to_dict()}
        for name, agreement in self.other_agreement.items():
            files[f"agreement-{name}.json"] = agreement.to_dict()
        if self.evaluation:
            files["evaluation.json"] = self.evaluation.to_dict()
        for number, estimates in enumerate(self.estimates):
            name = f"estimates-split-{number}.json" if number else "estimates.json"
            files[name] = estimates.to_dict()
        return files


@dataclass(frozen=True)
class Materials:
    """The data from which every published figure can be computed again.

    Attributes:
        answers: People's answers that count.
        other_answers: The answers behind the figures that the disclosures quote: `first`, before
            any correction, and `unexcluded`, with nobody left out.
        systems: The stance models that were evaluated.
        corpus: What the corpus's shares were estimated from, if they were.
    """

    settings: PackageSettings
    book: Codebook
    answers: pd.DataFrame
    other_answers: Mapping[str, pd.DataFrame]
    rulings: pd.DataFrame
    systems: list[System]
    corpus: CorpusMaterials | None

    def figures(self, texts: Mapping[str, str] | None = None) -> PublishedFigures:
        """Compute every figure. With `texts`, by item, the disputed ones are quoted."""
        book, seed, epsilon = self.book, self.settings.seed, self.settings.epsilon
        target = score_answers(
            self.answers,
            book,
            seed=seed,
            texts=texts,
            facts=self.settings.facts,
            disclosures=self.settings.disclosures,
        )
        others = {
            name: Agreement([score_answers(answers, book, seed=seed)])
            for name, answers in self.other_answers.items()
        }
        evaluation = None
        if epsilon is not None:
            evaluation = compare(
                self.answers, book, self.systems, epsilon=epsilon, seed=seed, rulings=self.rulings
            )
        estimates = self.corpus.estimates(book) if self.corpus else []
        return PublishedFigures(Agreement([target]), others, evaluation, estimates)

    def write(self, package: Path) -> None:
        """Write into `package` all but the answers, the rulings and the codebook."""
        for name, answers in self.other_answers.items():
            write_jsonl(package / f"annotations-{name}.jsonl", annotation_rows(answers, self.book))
        if self.systems:
            kept = [KeptSystem.of(system, "", self.book) for system in self.systems]
            write_systems(package, kept)
        if self.corpus:
            self.corpus.write(package)
        write_json(package / MANIFEST, self.settings)

    @classmethod
    def read(cls, bundle: Path) -> Self:
        """Return the materials in `bundle`, the folder of a benchmark with a replication package.

        Raises:
            InputError: If it has no such package, or one of its files is missing or damaged.
        """
        package = bundle / REPLICATION
        if not has_package(bundle):
            raise InputError(
                f"{bundle}: has no {REPLICATION}/{MANIFEST}. Name the folder that "
                "`discovery export --replication` wrote."
            )
        settings = read_json(package / MANIFEST, PackageSettings)
        books = {book.version: book for book in read_versions(package / "codebook")}
        if not (book := books.get(settings.codebook)):
            raise InputError(f"{package}: lacks codebook/v{settings.codebook}.yaml. Restore it.")
        rulings = _rows(bundle / "rulings.jsonl") if (bundle / "rulings.jsonl").exists() else []
        corpus = CorpusMaterials.read(package, settings.estimates) if settings.estimates else None
        return cls(
            settings=settings,
            book=book,
            answers=_answers(bundle / "annotations.jsonl", book),
            other_answers={
                name: _answers(package / f"annotations-{name}.jsonl", book)
                for name in settings.other_answers
            },
            rulings=pd.DataFrame(rulings, columns=["item", "question", "answer"]),
            systems=[system for kept in read_systems(package) if (system := kept.under(book))],
            corpus=corpus,
        )


def has_package(bundle: Path) -> bool:
    """Return whether the benchmark in `bundle` has a replication package."""
    return (bundle / REPLICATION / MANIFEST).is_file()


def require_file(path: Path) -> Path:
    """Return `path`, or raise `InputError` if the package lacks that file."""
    if not path.is_file():
        raise InputError(f"{path}: is missing from the package. Restore it.")
    return path


def _rows(path: Path) -> list[dict[str, str | None]]:
    return read_jsonl(require_file(path), dict[str, str | None])


def _answers(path: Path, book: Codebook) -> pd.DataFrame:
    rows = [
        (row.get("item"), row.get("annotator"), question, answer)
        for row in _rows(path)
        for question in book.questions
        if (answer := row.get(question))
    ]
    return pd.DataFrame(rows, columns=["item", "annotator", "question", "answer"])

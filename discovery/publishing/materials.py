"""All that a study's published figures are computed from, as a benchmark's folder holds it."""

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
from discovery.evaluation.judgments import System
from discovery.evaluation.kept import KeptSystem, read_systems, write_systems
from discovery.evaluation.results import Evaluation
from discovery.files.stored import FORMAT, read_json, read_jsonl, write_json, write_jsonl
from discovery.publishing.shares import About, CorpusMaterials
from discovery.report.benchmark import annotation_rows
from discovery.study.score import score_answers

PACKAGE = "replication"
MANIFEST = "replication.json"
_RULINGS = ["item", "question", "answer"]


class Settings(BaseModel):
    """`replication.json`."""

    format: int = FORMAT
    codebook: int
    seed: int
    epsilon: float | None
    """None where no stance model was evaluated."""
    other_answers: list[str]
    facts: list[str]
    disclosures: list[str]
    simulated: bool
    versions: dict[str, str]
    estimates: About | None


@dataclass(frozen=True)
class Figures:
    agreement: Agreement
    other_agreement: dict[str, Agreement]
    evaluation: Evaluation | None
    estimates: list[Estimates]
    """Of the whole corpus, then of each split."""

    def by_file(self) -> dict[str, dict[str, Any]]:
        others = {f"agreement-{name}": found for name, found in self.other_agreement.items()}
        shares = {
            f"estimates{f'-split-{n}' * bool(n)}": own for n, own in enumerate(self.estimates)
        }
        results = {"agreement": self.agreement, **others, "evaluation": self.evaluation, **shares}
        return {f"{name}.json": found.to_dict() for name, found in results.items() if found}


@dataclass(frozen=True)
class Materials:
    settings: Settings
    book: Codebook
    answers: pd.DataFrame
    other_answers: Mapping[str, pd.DataFrame]
    """Those behind the figures that the disclosures quote, such as with nobody excluded."""
    rulings: pd.DataFrame
    systems: list[System]
    corpus: CorpusMaterials | None

    def figures(self, texts: Mapping[str, str] | None = None) -> Figures:
        book, seed = self.book, self.settings.seed
        said = self.settings.model_dump(include={"facts", "disclosures"})
        evaluation = None
        if (epsilon := self.settings.epsilon) is not None:
            evaluation = compare(
                self.answers, book, self.systems, epsilon=epsilon, seed=seed, rulings=self.rulings
            )
        return Figures(
            Agreement([score_answers(self.answers, book, seed=seed, texts=texts, **said)]),
            {
                name: Agreement([score_answers(answers, book, seed=seed)])
                for name, answers in self.other_answers.items()
            },
            evaluation,
            [*self.corpus.estimates(book)] if self.corpus else [],
        )

    def write(self, package: Path) -> list[Path]:
        """All but the answers, rulings and codebooks, which are there already."""
        wrote = [
            write_jsonl(package / f"annotations-{name}.jsonl", annotation_rows(answers, self.book))
            for name, answers in self.other_answers.items()
        ]
        if self.systems:
            kept = [KeptSystem.of(system, "", self.book) for system in self.systems]
            wrote.append(write_systems(package, kept))
        wrote += self.corpus.write(package) if self.corpus else ()
        return [*wrote, write_json(package / MANIFEST, self.settings)]

    @classmethod
    def read(cls, bundle: Path) -> Self:
        package = bundle / PACKAGE
        if not (package / MANIFEST).is_file():
            raise InputError(
                f"{bundle}: has no {PACKAGE}/{MANIFEST}. Name the folder that "
                "`discovery export --replication` wrote."
            )
        settings = read_json(package / MANIFEST, Settings)
        books = {book.version: book for book in read_versions(package / "codebook")}
        if not (book := books.get(settings.codebook)):
            raise InputError(f"{package}: lacks codebook/v{settings.codebook}.yaml. Restore it.")
        rulings = bundle / "rulings.jsonl"
        return cls(
            settings,
            book,
            _answers(bundle / "annotations.jsonl", book),
            {n: _answers(package / f"annotations-{n}.jsonl", book) for n in settings.other_answers},
            pd.DataFrame(_rows(rulings) if rulings.exists() else [], columns=_RULINGS),
            [system for kept in read_systems(package) if (system := kept.under(book))],
            CorpusMaterials.read(package, settings.estimates) if settings.estimates else None,
        )


def present(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: is missing from the package. Restore it.")
    return path


def _rows(path: Path) -> list[dict[str, str | None]]:
    return read_jsonl(present(path), dict[str, str | None])


def _answers(path: Path, book: Codebook) -> pd.DataFrame:
    rows = [
        (row.get("item"), row.get("annotator"), question, answer)
        for row in _rows(path)
        for question in book.questions
        if (answer := row.get(question))
    ]
    return pd.DataFrame(rows, columns=["item", "annotator", "question", "answer"])

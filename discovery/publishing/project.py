"""A project's benchmark: each study's own in a folder, and the figures across them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from discovery import __version__
from discovery.agreement.results import Agreement
from discovery.codebook.sharing import shared_dimensions, sharing_warnings
from discovery.errors import about_targets, listing
from discovery.estimation.targets import Comparison, compare_targets
from discovery.files.atomic import write_text
from discovery.files.stored import FORMAT, write_json
from discovery.files.templates import render
from discovery.files.yaml import yaml_document
from discovery.names import slugs
from discovery.progress import log, logging_about
from discovery.publishing.benchmark import replace_export, write_data
from discovery.publishing.checksums import CARD, write_checksums
from discovery.publishing.contents import describe_export
from discovery.publishing.materials import MANIFEST, Materials
from discovery.publishing.package import (
    Publication,
    with_pseudonyms_if_chosen,
    write_package,
    write_published,
)
from discovery.ratings.datasets import DATASET, ProjectRecord
from discovery.report.benchmark import semeval_text
from discovery.store.folder import REPLICATION, Folder

PROJECT_FILE = "project.yaml"


@dataclass(frozen=True)
class ProjectFigures:
    """The figures across a project's studies that its package is checked by."""

    agreement: Agreement
    comparison: Comparison | None

    def by_file(self) -> dict[str, dict[str, Any]]:
        """Return the content of each file of `published/`, by the file's name."""
        files = {"agreement.json": self.agreement.to_dict()}
        if self.comparison:
            files["estimates.json"] = self.comparison.on_shared_questions().to_dict()
        return files


class ProjectSettings(BaseModel):
    """The content of a project's `replication.json`.

    Attributes:
        has_comparison: Whether the targets' shares are compared.
        warnings: How the shared questions differ, as the codebooks had them with nothing left out.
    """

    format: int = FORMAT
    has_comparison: bool
    warnings: list[str]

    def figures(self, studies: Sequence[Materials], scores: Sequence[Agreement]) -> ProjectFigures:
        """Compute the figures across the `studies`, given the `scores` of each."""
        comparison = None
        if self.has_comparison:
            shares = [study.corpus.whole(study.book) for study in studies if study.corpus]
            comparison = compare_targets(shares, self.warnings)
        return ProjectFigures(Agreement(own for s in scores for own in s.targets), comparison)


def write_project_benchmark(
    publications: Sequence[Publication], folder: Folder, bundle: Path, *, with_comparison: bool
) -> None:
    """Replace a project's benchmark whole, and log what it holds.

    Args:
        publications: What is published of each study. The caller holds every study's lock.
        folder: The project's folder.
        bundle: The benchmark's folder, inside that.
        with_comparison: Whether the project's comparison of shares is up to date.
    """
    publications = with_pseudonyms_if_chosen(publications)
    books = [publication.scored.answers.codebook for publication in publications]
    # `replicate` writes each study's report in a folder of this name, beside the project's own.
    names = slugs((book.target for book in books), taken=[REPLICATION, "report", "estimates"])
    studies = dict(zip(names, publications, strict=True))
    settings = ProjectSettings(
        has_comparison=with_comparison and all(own.materials.corpus for own in publications),
        warnings=list(sharing_warnings(books)),
    )

    disclosures = {
        own.materials.book.target: own.materials.settings.disclosures for own in publications
    }

    def write(staging: Path) -> None:
        items = {name: write_data(staging / name, own) for name, own in studies.items()}
        if publications[0].choices.text:
            rows = [row for own in items.values() for row in own]
            write_text(staging / "semeval.txt", semeval_text(rows))
        write_json(staging / DATASET, ProjectRecord(studies=names))
        card = render(
            "project_card.md",
            studies=studies,
            items=items,
            shared=shared_dimensions(books),
            disclosures=about_targets(disclosures),
            settings=settings,
            text=publications[0].choices.text,
            replication=publications[0].replication,
            version=__version__,
        )
        write_text(staging / CARD, card)
        if publications[0].replication:
            _write_packages(staging, studies, settings)

    kept = replace_export(folder, bundle, write)
    for publication, book in zip(publications, books, strict=True):
        with logging_about(book.target):
            for line in describe_export(publication, []):
                log.info("%s", line)
    if kept:
        log.info("It also holds files of yours, which are not checked: %s.", listing(kept))


def _write_packages(
    bundle: Path, studies: dict[str, Publication], settings: ProjectSettings
) -> None:
    """Write each study's package, which can be checked by itself, and then the project's."""
    scores = []
    for name, publication in studies.items():
        scores.append(write_package(bundle / name / REPLICATION, publication).agreement)
        write_checksums(bundle / name)
    package = bundle / REPLICATION
    figures = settings.figures([own.materials for own in studies.values()], scores)
    write_published(package, figures.by_file())
    configs = [f"../{name}/{REPLICATION}/study.yaml" for name in studies]
    write_text(package / PROJECT_FILE, yaml_document({"studies": configs}))
    write_json(package / MANIFEST, settings)

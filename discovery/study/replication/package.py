"""Write a benchmark's replication package."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from discovery.answers.counting import count_answers, first_records
from discovery.answers.revisions import History
from discovery.codebook.model import Codebook
from discovery.config import Config
from discovery.errors import listing
from discovery.evaluation.judgments import System
from discovery.evaluation.kept import read_systems
from discovery.files.stored import write_json
from discovery.progress import log
from discovery.report.redaction import Redactor
from discovery.study.evaluate import scored_systems
from discovery.study.folder import Folder
from discovery.study.replication.materials import Materials, Settings
from discovery.study.replication.provenance import package_versions, write_provenance
from discovery.study.score import stored_evaluation
from discovery.study.scored_answers import ScoredAnswers

# What an earlier export may have written, and this one not. Her own files stay.
_OPTIONAL = ("annotations-*.jsonl", "systems.json", "published/*.json")


def other_answers(folder: Folder, basis: ScoredAnswers) -> dict[str, pd.DataFrame]:
    """Those that differ from the answers that count."""
    records, rounds = folder.records(), basis.answers.rounds
    history = History(folder.codebooks(), basis.answers.codebook)
    first = first_records(records, history, rounds)
    found = {
        "first": count_answers(first, {}, history, rounds=rounds, exclude=basis.excluded),
        "unexcluded": count_answers(records, {}, history, rounds=rounds),
    }
    return {
        n: own.frame
        for n, own in found.items()
        if len(own.frame) and not own.frame.equals(basis.answers.frame)
    }


def write_package(
    package: Path,
    config: Config,
    folder: Folder,
    basis: ScoredAnswers,
    book: Codebook,
    answers: pd.DataFrame,
    others: Mapping[str, pd.DataFrame],
    redact: Redactor | None,
) -> None:
    """`book`, `answers` and `others` are as they are published."""
    epsilon, systems = _evaluated(folder, basis)
    settings = Settings(
        codebook=book.version,
        seed=config.sample.seed,
        epsilon=epsilon if systems else None,
        other_answers=[*others],
        facts=basis.facts,
        disclosures=basis.disclosures,
        simulated=basis.answers.simulated,
        versions=package_versions(),
    )
    materials = Materials(settings, book, answers, others, basis.rulings, systems)
    published = materials.figures().by_file()
    wrote = [
        *write_provenance(package, config, folder, redact),
        *(write_json(package / "published" / name, found) for name, found in published.items()),
        *materials.write(package),
    ]
    for stale in {path for pattern in _OPTIONAL for path in package.glob(pattern)} - {*wrote}:
        stale.unlink()


def _evaluated(folder: Folder, basis: ScoredAnswers) -> tuple[float | None, list[System]]:
    """The epsilon and the systems of the report's evaluation."""
    if not (stored := stored_evaluation(basis)):
        return None, []
    known = {s.name: s for s in scored_systems(folder, basis, [], read_systems(folder.path))}
    names = [system.name for system in stored.systems]
    if lost := [name for name in names if name not in known]:
        log.warning("The package lacks %s. Run `discovery evaluate` on it again.", listing(lost))
    return stored.epsilon, [known[name] for name in names if name in known]

"""Write a benchmark's replication package."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from discovery.answers.counting import count_answers, first_records
from discovery.answers.revisions import History
from discovery.config import Config
from discovery.errors import listing
from discovery.evaluation.judgments import System
from discovery.evaluation.kept import read_systems
from discovery.files.stored import write_json
from discovery.progress import log
from discovery.publishing.materials import Materials, Settings
from discovery.publishing.provenance import package_versions, write_provenance
from discovery.publishing.redaction import Redactor
from discovery.publishing.shares import About, CorpusMaterials
from discovery.report.benchmark import with_pseudonyms
from discovery.store.folder import Folder
from discovery.store.scored_answers import ScoredAnswers
from discovery.study.evaluate import scored_systems
from discovery.study.score import stored_evaluation

# What an earlier export may have written, and this one not. Her own files stay.
_OPTIONAL = ("annotations-*.jsonl", "corpus-*.parquet", "systems.json", "published/*.json")


def write_package(
    package: Path, config: Config, folder: Folder, basis: ScoredAnswers, redact: Redactor | None
) -> None:
    """With `redact`, it holds no text and no annotator's name."""
    materials = _gather(config, folder, basis)
    materials = _hidden(materials, redact) if redact else materials
    published = materials.figures().by_file()
    wrote = [
        *write_provenance(package, config, folder, redact),
        *(write_json(package / "published" / name, found) for name, found in published.items()),
        *materials.write(package),
    ]
    for stale in {path for pattern in _OPTIONAL for path in package.glob(pattern)} - {*wrote}:
        stale.unlink()


def _gather(config: Config, folder: Folder, basis: ScoredAnswers) -> Materials:
    book, others = basis.answers.codebook, _other_answers(folder, basis)
    epsilon, systems = _evaluated(folder, basis)
    corpus = CorpusMaterials.gather(basis.snapshot, book) if basis.results == folder.path else None
    settings = Settings(
        codebook=book.version,
        seed=config.sample.seed,
        epsilon=epsilon if systems else None,
        other_answers=[*others],
        facts=basis.facts,
        disclosures=basis.disclosures,
        simulated=basis.answers.simulated,
        versions=package_versions(),
        estimates=corpus.about if corpus else None,
    )
    return Materials(settings, book, basis.answers.frame, others, basis.rulings, systems, corpus)


def _hidden(found: Materials, redact: Redactor) -> Materials:
    corpus, settings = found.corpus, found.settings
    sampled = [corpus.answers] if corpus else []
    answers, *others = with_pseudonyms([found.answers, *found.other_answers.values(), *sampled])
    if corpus:
        about = About.model_validate(redact(corpus.about.model_dump()))
        for split, own in zip(about.splits, corpus.about.splits, strict=True):
            # Groups that were named by a text must not fall together.
            names = enumerate(zip(split.groups, own.groups, strict=True), 1)
            split.groups = [name if name == was else f"{name} {n}" for n, (name, was) in names]
        corpus = replace(corpus, about=about, answers=others.pop())
        settings = settings.model_copy(update={"estimates": about})
    return replace(
        found,
        settings=settings,
        book=redact.codebook(found.book),
        answers=answers,
        other_answers=dict(zip(found.other_answers, others, strict=True)),
        corpus=corpus,
    )


def _other_answers(folder: Folder, basis: ScoredAnswers) -> dict[str, pd.DataFrame]:
    """Those that differ from the answers that count."""
    records, rounds = folder.records(), basis.answers.rounds
    history = History(folder.codebooks(), basis.answers.codebook)
    first = first_records(records, history, rounds)
    found = {
        "first": count_answers(first, {}, history, rounds=rounds, exclude=basis.excluded).frame,
        "unexcluded": count_answers(records, {}, history, rounds=rounds).frame,
    }
    return {n: own for n, own in found.items() if len(own) and not own.equals(basis.answers.frame)}


def _evaluated(folder: Folder, basis: ScoredAnswers) -> tuple[float | None, list[System]]:
    """The epsilon and the systems of the report's evaluation."""
    if not (stored := stored_evaluation(basis)):
        return None, []
    known = {s.name: s for s in scored_systems(basis, [], read_systems(folder.path))}
    names = [system.name for system in stored.systems]
    if lost := [name for name in names if name not in known]:
        log.warning("The package lacks %s. Run `discovery evaluate` on it again.", listing(lost))
    return stored.epsilon, [known[name] for name in names if name in known]

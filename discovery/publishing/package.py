"""Writing a benchmark's replication package."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from discovery.errors import listing
from discovery.files.stored import write_json
from discovery.predictions.systems import System, read_systems
from discovery.progress import log
from discovery.publishing.materials import Materials, PackageSettings
from discovery.publishing.provenance import package_versions, write_provenance
from discovery.publishing.redaction import Redactor
from discovery.publishing.shares import CorpusMaterials, EstimateSettings
from discovery.report.benchmark import with_pseudonyms
from discovery.store.results import current_evaluation
from discovery.store.scored_answers import ScoredAnswers, scored_systems

# Files that an earlier export may have written and this one not. The researcher's own files stay.
_OPTIONAL = ("annotations-*.jsonl", "corpus-*.parquet", "systems.json", "published/*.json")


def write_package(package: Path, scored: ScoredAnswers, redactor: Redactor | None) -> None:
    """Write how the study was made, its published figures, and the data behind them.

    Args:
        package: The folder to write into.
        scored: The answers that the benchmark publishes.
        redactor: If given, the package holds no text and no annotator's name.
    """
    materials = _gather(scored)
    if redactor:
        materials = _anonymous(materials, redactor)
    published = materials.figures().by_file()
    write_provenance(package, scored.snapshot, redactor)
    wrote = [write_json(package / "published" / name, own) for name, own in published.items()]
    wrote += materials.write(package)
    for stale in {path for pattern in _OPTIONAL for path in package.glob(pattern)} - set(wrote):
        stale.unlink()


def _gather(scored: ScoredAnswers) -> Materials:
    answers, others = scored.answers, _other_answers(scored)
    epsilon, systems = _evaluated_systems(scored)
    corpus = CorpusMaterials.gather(scored)
    settings = PackageSettings(
        codebook=answers.codebook.version,
        seed=scored.snapshot.config.sample.seed,
        epsilon=epsilon if systems else None,
        other_answers=list(others),
        facts=scored.facts,
        disclosures=scored.disclosures,
        simulated=answers.simulated,
        versions=package_versions(),
        estimates=corpus.settings if corpus else None,
    )
    return Materials(
        settings, answers.codebook, answers.frame, others, scored.rulings, systems, corpus
    )


def _anonymous(materials: Materials, redactor: Redactor) -> Materials:
    """Return `materials` without quotations, and with one pseudonym a person in every table."""
    corpus, settings = materials.corpus, materials.settings
    tables = [materials.answers, *materials.other_answers.values()]
    if corpus:
        tables.append(corpus.answers)
    answers, *others = with_pseudonyms(tables)
    if corpus:
        redacted = _redact_settings(corpus.settings, redactor)
        corpus = replace(corpus, settings=redacted, answers=others.pop())
        settings = settings.model_copy(update={"estimates": redacted})
    return replace(
        materials,
        settings=settings,
        book=redactor.codebook(materials.book),
        answers=answers,
        other_answers=dict(zip(materials.other_answers, others, strict=True)),
        corpus=corpus,
    )


def _redact_settings(settings: EstimateSettings, redactor: Redactor) -> EstimateSettings:
    """Remove quotations, and number the groups that lose their name, so that they stay apart."""
    redacted = EstimateSettings.model_validate(redactor.redact(settings.model_dump()))
    for split, original in zip(redacted.splits, settings.splits, strict=True):
        for index, name in enumerate(split.groups):
            if name != original.groups[index]:
                split.groups[index] = f"{name} {index + 1}"
    return redacted


def _other_answers(scored: ScoredAnswers) -> dict[str, pd.DataFrame]:
    """Return the first answers and the unexcluded ones, where they differ from those that count."""
    snapshot, answers = scored.snapshot, scored.answers
    others = {"first": snapshot.uncorrected(answers), "unexcluded": snapshot.unexcluded(answers)}
    return {
        name: other.frame
        for name, other in others.items()
        if other and len(other.frame) and not other.frame.equals(answers.frame)
    }


def _evaluated_systems(scored: ScoredAnswers) -> tuple[float | None, list[System]]:
    """Return the epsilon and the systems of the report's evaluation."""
    if not (stored := current_evaluation(scored)):
        return None, []
    kept = read_systems(scored.snapshot.folder.path)
    known = {system.name: system for system in scored_systems(scored, [], kept)}
    names = [system.name for system in stored.systems]
    if lost := [name for name in names if name not in known]:
        log.warning("The package lacks %s. Run `discovery evaluate` on it again.", listing(lost))
    return stored.epsilon, [known[name] for name in names if name in known]

"""The `evaluate` stage, which scores stance models and the model annotator against people."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count
from pathlib import Path

from discovery.corpus.columns import open_corpus
from discovery.errors import InputError, counted, listing, suggestion
from discovery.evaluation.compare import PERSON, compare, gold_labels
from discovery.evaluation.results import Evaluation
from discovery.files.stored import read_json, write_json
from discovery.files.tables import Origin
from discovery.files.tables.where import Where
from discovery.names import as_list
from discovery.predictions.file_reader import read_predictions
from discovery.predictions.key_columns import StudyTexts
from discovery.predictions.systems import (
    KeptSystem,
    System,
    read_systems,
    write_systems,
)
from discovery.progress import log, working
from discovery.scale import LABEL
from discovery.store.folder import Folder, relative_path
from discovery.store.scored_answers import ScoredAnswers, read_scored_answers, scored_systems
from discovery.store.snapshot import Snapshot
from discovery.study.score import score_and_report


def prepare_evaluation(
    snapshot: Snapshot,
    tables: Sequence[Origin],
    *,
    epsilon: float = 0.15,
    allow_missing: bool = False,
    rounds: Sequence[str] | None = None,
    codebook: int | None = None,
    prediction_column: str | None = None,
    remove: Sequence[str] = (),
    where: Where | None = None,
) -> Callable[[], Evaluation]:
    """Score systems against people, and return a function that writes and returns the result.

    `Study.evaluate` describes the arguments. Of the `tables`, only the rows `where` says are read.
    """
    folder, remove = snapshot.folder, as_list(remove) or []
    scored = read_scored_answers(snapshot, rounds, codebook)
    if not scored.labelled_items:
        raise InputError(f"{folder.path}: has no overall labels from people. Collect them first.")
    kept = read_systems(folder.path)
    earlier = _without(kept, remove)
    new = _read_new(tables, earlier, scored, prediction_column, allow_missing, where)
    new_names = {system.name for system in new}
    earlier = [system for system in earlier if system.name not in new_names]
    systems = scored_systems(scored, new, earlier)
    if not systems and not remove:
        raise InputError(
            "There is nothing to evaluate. Name a table of predictions, or first let a model "
            "answer these texts with `discovery annotate`."
        )
    evaluation = compare(
        scored.answers.frame,
        scored.answers.codebook,
        systems,
        epsilon=epsilon,
        seed=snapshot.config.sample.seed,
        rulings=scored.rulings,
    )
    evaluation.disclosures = scored.disclosures
    evaluation.answers_hash = scored.answers_hash
    known_names = {system.name for system in kept} | {system.name for system in systems}
    _warn_of_lost_systems(scored.evaluation, known_names)

    def write() -> Evaluation:
        if new or remove:
            write_systems(folder.path, new + earlier)
        stored = write_json(scored.evaluation, evaluation)
        evaluation.wrote = [stored, *score_and_report(scored).wrote]
        return evaluation

    return write


def _without(kept: list[KeptSystem], remove: Sequence[str]) -> list[KeptSystem]:
    names = [system.name for system in kept]
    for name in remove:
        if name not in names:
            fix = suggestion(name, names) if names else "It keeps none."
            raise InputError(f"--remove: the study has no predictions called {name!r}. {fix}")
    return [system for system in kept if system.name not in remove]


def _read_new(
    tables: Sequence[Origin],
    earlier: Sequence[KeptSystem],
    scored: ScoredAnswers,
    column: str | None,
    allow_missing: bool,
    where: Where | None,
) -> list[KeptSystem]:
    """Read a system from each table, and check that it predicts the texts that people labelled."""
    if not tables:
        return []
    book, texts = scored.answers.codebook, _study_texts(scored.snapshot)
    gold = gold_labels(scored.answers.frame, book, scored.rulings)
    sources = [_source(table, scored.snapshot.folder, column) for table in tables]
    names = _system_names(tables, sources, earlier, column)
    systems = []
    for table, name, source in zip(tables, names, sources, strict=True):
        with working(f"Reading {table}"):
            system = System(name, read_predictions(table, book, texts, column, gold, where))
        _check_coverage(table, system, scored.labelled_items, allow_missing)
        stored = KeptSystem.of(system, source, book)
        if any(before.name == name and before != stored for before in earlier):
            log.warning("%s replaces the earlier predictions of %s.", table, name)
        systems.append(stored)
    return systems


def _study_texts(snapshot: Snapshot) -> StudyTexts:
    sample = snapshot.folder.record().stages.sample
    id_column = sample.id_column if sample else None
    try:
        corpus = open_corpus(snapshot.corpus)
    except InputError:  # The study has its own copy of every text that people answered.
        corpus = None
    return StudyTexts(snapshot.config.corpus, corpus, snapshot.known_texts, id_column)


def _check_coverage(table: Origin, system: System, labelled: set[str], allow_missing: bool) -> None:
    if LABEL not in system.predictions.labels:
        raise InputError(
            f"{table}: needs a `prediction` column, or a probability for every label, such as "
            "`p_favor`. --prediction-column names another column."
        )
    missing = sorted(labelled - system.labelled)
    if len(missing) == len(labelled) or (missing and not allow_missing):
        raise InputError(
            f"{table}: has no prediction for {len(missing):,} of the "
            f"{counted(len(labelled), 'labelled text')}: {listing(missing)}. Add them "
            "(`discovery export` lists the texts), or score the rest with --allow-missing."
        )


def _source(table: Origin, folder: Folder, column: str | None) -> str:
    """Return the words by which the study recognises the same table when it is given again."""
    source = relative_path(table, folder.path) if isinstance(table, Path) else table.name
    return f"{source}, column {column}" if column else source


def _system_names(
    tables: Sequence[Origin],
    sources: Sequence[str],
    earlier: Sequence[KeptSystem],
    column: str | None,
) -> list[str]:
    """Name each system after its file. A file that was given before keeps its name."""
    if len(set(sources)) < len(sources):
        raise InputError("A file of predictions is named twice. Name each once.")
    names = {system.source: system.name for system in earlier}
    stems = [table.stem for table in tables]
    for table, source in zip(tables, sources, strict=True):
        if source not in names:
            taken = {PERSON, *names.values()}
            options = _possible_names(table, column, stem_is_unique=stems.count(table.stem) == 1)
            names[source] = next(name for name in options if name not in taken)
    return [names[source] for source in sources]


def _possible_names(table: Origin, column: str | None, *, stem_is_unique: bool) -> Iterator[str]:
    suffix = f" ({column})" if column else ""
    if stem_is_unique:
        yield f"{table.stem}{suffix}"
    yield f"{table}{suffix}"
    for number in count(2):
        yield f"{table}{suffix} {number}"


def _warn_of_lost_systems(path: Path, known: Collection[str]) -> None:
    """Warn of systems that release 1.0.0 scored, since it kept their figures but no predictions."""
    systems = read_json(path, Evaluation).systems if path.exists() else []
    if lost := [s.name for s in systems if not s.accuracy and s.name not in known]:
        log.warning(
            "An earlier release scored %s, and kept no predictions. To have them in the report, "
            "name their files again.",
            listing(lost),
        )

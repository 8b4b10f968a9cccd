"""Stance models' predictions, and the study's own model annotator, against people's answers."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path

from discovery.codebook.model import Codebook
from discovery.config import Config
from discovery.errors import InputError, counted, listing, suggestion
from discovery.evaluation.compare import PERSON, compare, gold_labels
from discovery.evaluation.judgments import System
from discovery.evaluation.kept import KeptSystem, read_systems, write_systems
from discovery.evaluation.predictions import Expected, read_predictions
from discovery.evaluation.results import Evaluation
from discovery.files.stored import read_json, write_json
from discovery.files.tables import Origin, Tables, origins
from discovery.progress import log, working
from discovery.scale import LABEL
from discovery.store.folder import Folder, relative_path
from discovery.store.scored_answers import ScoredAnswers, read_scored_answers
from discovery.store.snapshot import Snapshot
from discovery.study.score import score_and_report


def evaluate(
    config: Config,
    folder: Folder,
    predictions: Tables,
    *,
    epsilon: float,
    allow_missing: bool,
    rounds: Sequence[str] | None,
    codebook: int | None,
    prediction_column: str | None,
    remove: Sequence[str],
) -> Evaluation:
    """Score systems against people. `Study.evaluate` describes the arguments and the result."""
    with Snapshot.locked(config, folder) as snapshot:
        basis = read_scored_answers(snapshot, rounds, codebook)
        frame, book = basis.answers.frame, basis.answers.codebook
        if not _labelled(basis):
            raise InputError(
                f"{folder.path}: has no overall labels from people. Collect them first."
            )
        before = read_systems(folder.path)
        earlier = _without(before, remove)
        new = _read(origins(predictions), earlier, folder, basis, prediction_column, allow_missing)
        earlier = [system for system in earlier if all(system.name != n.name for n in new)]
        systems = scored_systems(basis, new, earlier)
        if not (systems or remove):
            raise InputError(
                "There is nothing to evaluate. Name a table of predictions, or first let a model "
                "answer these texts with `discovery annotate`."
            )
        seed = config.sample.seed
        found = compare(frame, book, systems, epsilon=epsilon, seed=seed, rulings=basis.rulings)
        evaluation = found.model_copy(
            update={"disclosures": basis.disclosures, "answers_hash": basis.answers_hash}
        )
        _warn_of_lost(
            basis.evaluation, {system.name for system in before} | {s.name for s in systems}
        )
        if new or remove:
            write_systems(folder.path, [*new, *earlier])
        stored = write_json(basis.evaluation, evaluation)
        evaluation.wrote = [stored, *score_and_report(basis).wrote]
    return evaluation


def scored_systems(
    basis: ScoredAnswers, new: Sequence[KeptSystem], earlier: Sequence[KeptSystem]
) -> list[System]:
    """The new ones, the model annotators and the earlier ones, as far as they can be scored."""
    book, labelled = basis.answers.codebook, _labelled(basis)

    def usable(kept: Sequence[KeptSystem]) -> Iterator[System]:
        for stored in kept:
            if (system := stored.under(book)) and system.labelled & labelled:
                yield system
                continue
            why = "predicts none of these texts" if system else "is from another overall question"
            log.warning("%s %s, so is not scored here. Name its file again.", stored.name, why)

    annotators = (s for s in _model_annotators(basis.snapshot, book) if s.labelled & labelled)
    systems = [*usable(new), *annotators, *usable(earlier)]
    for system in systems:
        if missing := sorted(labelled - system.labelled):
            log.warning(
                "%s is scored without the %s that it does not predict: %s.",
                *(system.name, counted(len(missing), "text"), listing(missing)),
            )
    return systems


def _labelled(basis: ScoredAnswers) -> set[str]:
    frame = basis.answers.frame
    return set(frame.loc[frame["question"] == LABEL, "item"])


def _without(kept: list[KeptSystem], remove: Sequence[str]) -> list[KeptSystem]:
    names = [system.name for system in kept]
    for name in remove:
        if name not in names:
            mend = suggestion(name, names) if names else "It keeps none."
            raise InputError(f"--remove: the study has no predictions called {name!r}. {mend}")
    return [system for system in kept if system.name not in remove]


def _read(
    tables: Sequence[Origin],
    earlier: Sequence[KeptSystem],
    folder: Folder,
    basis: ScoredAnswers,
    column: str | None,
    allow_missing: bool,
) -> list[KeptSystem]:
    book, labelled, sample = basis.answers.codebook, _labelled(basis), folder.record().stages.sample
    gold = gold_labels(basis.answers.frame, book, basis.rulings)
    expected = Expected(
        book, basis.snapshot.known_texts, sample.id_column if sample else None, gold
    )
    sources = [
        (relative_path(path, folder.path) if isinstance(path, Path) else path.name)
        + (f", column {column}" if column else "")
        for path in tables
    ]
    systems = []
    names = _names(tables, sources, earlier, column)
    for path, name, source in zip(tables, names, sources, strict=True):
        with working(f"Reading {path}"):
            system = read_predictions(path, name, expected, column)
        missing = sorted(labelled - system.labelled)
        if len(missing) == len(labelled) or (missing and not allow_missing):
            raise InputError(
                f"{path}: has no prediction for {len(missing):,} of the "
                f"{counted(len(labelled), 'labelled text')}: {listing(missing)}. Add them "
                "(`discovery export` lists the texts), or score the rest with --allow-missing."
            )
        systems.append(KeptSystem.of(system, source, book))
        if any(known.name == name and known != systems[-1] for known in earlier):
            log.warning("%s replaces the earlier predictions of %s.", path, name)
    return systems


def _names(
    paths: Sequence[Origin],
    sources: Sequence[str],
    earlier: Sequence[KeptSystem],
    column: str | None,
) -> list[str]:
    """Each file's stem or, where that is taken, its path. A known file keeps its name."""
    if len({*sources}) < len(sources):
        raise InputError("A file of predictions is named twice. Name each once.")
    names = {system.source: system.name for system in earlier}
    stems = [path.stem for path in paths]
    suffix = f" ({column})" if column else ""
    for path, source in zip(paths, sources, strict=True):
        spellings = [path.stem] * (stems.count(path.stem) == 1) + [str(path)]
        numbered = (f"{path}{suffix} {number}" for number in count(2))
        options = chain((spelling + suffix for spelling in spellings), numbered)
        names.setdefault(source, next(n for n in options if n not in (PERSON, *names.values())))
    return [names[source] for source in sources]


def _warn_of_lost(path: Path, known: set[str]) -> None:
    """Release 1.0.0 kept a system's figures, and not its predictions."""
    scored = read_json(path, Evaluation).systems if path.exists() else []
    if lost := [s.name for s in scored if not s.accuracy and s.name not in known]:
        log.warning(
            "An earlier release scored %s, and kept no predictions. To have them in the report, "
            "name their files again.",
            listing(lost),
        )


def _model_annotators(snapshot: Snapshot, book: Codebook) -> Iterator[System]:
    """Their answers from any round, since it is the text that is matched with people's."""
    frame = snapshot.model_answers(book.version)
    short = {name: name.rpartition("/")[2] for name in set(frame["annotator"])}
    for full, theirs in frame.groupby("annotator"):
        name = short[full] if len({*short.values()}) == len(short) else full
        answers = {
            question: dict(zip(rows["item"], rows["answer"], strict=True))
            for question, rows in theirs.groupby("question")
        }
        yield System(f"{name} (model-labelled)", answers, model=full)

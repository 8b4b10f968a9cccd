"""Stance models' predictions, and the study's own model annotator, against people's answers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from discovery.annotation.store import read_annotations
from discovery.codebook.model import LABEL
from discovery.config import Config
from discovery.errors import InputError, counted, listing
from discovery.evaluation.compare import PERSON, compare
from discovery.evaluation.judgments import System
from discovery.evaluation.predictions import read_predictions
from discovery.evaluation.results import Evaluation
from discovery.files.stored import write_json
from discovery.progress import log
from discovery.study.answers import read_answers
from discovery.study.folder import Folder
from discovery.study.scoring import answers_hash, evaluation_path, score
from discovery.study.selection import Selection


def evaluate(
    config: Config,
    folder: Folder,
    selection: Selection,
    predictions: Sequence[Path],
    *,
    epsilon: float = 0.15,
    allow_missing: bool = False,
) -> tuple[Evaluation, list[Path]]:
    """The figures, and the files written: `evaluation.json`, and the report with them in it."""
    frame, book = selection.answers.frame, selection.answers.codebook
    labelled = set(frame.loc[frame["question"] == LABEL, "item"])
    if not labelled:
        raise InputError(f"{folder.path}: has no overall labels from people. Collect them first.")
    texts, id_column = folder.texts().values(), folder.record().fact("sample", "id_column")
    systems = []
    for path, name in zip(predictions, _names(predictions), strict=True):
        system = read_predictions(path, name, book, texts, id_column)
        missing = sorted(labelled - system.labelled)
        if len(missing) == len(labelled) or (missing and not allow_missing):
            raise InputError(
                f"{path}: has no prediction for {len(missing):,} of the "
                f"{counted(len(labelled), 'labelled text')}: {listing(missing)}. Add them "
                "(`discovery export` lists the texts), or score the rest with --allow-missing."
            )
        systems.append(system)
    systems.extend(s for s in _model_annotators(folder, selection) if s.labelled & labelled)
    if not systems:
        raise InputError(
            "There is nothing to evaluate. Name a table of predictions, or first let a model "
            "answer these texts with `discovery annotate`."
        )
    for system in systems:
        if missing := sorted(labelled - system.labelled):
            log.warning(
                "%s is scored without the %s that it does not predict: %s.",
                *(system.name, counted(len(missing), "text"), listing(missing)),
            )
    evaluation = compare(frame, book, systems, epsilon=epsilon, seed=config.sample.seed).model_copy(
        update={"disclosures": selection.disclosures, "answers_hash": answers_hash(selection)}
    )
    with folder.lock():
        stored = write_json(evaluation_path(folder, selection), evaluation)
        _, report = score(config, folder, selection)
    return evaluation, [stored, *report]


def _names(paths: Sequence[Path]) -> list[str]:
    """Each file's stem or, where those do not tell them apart, its path."""
    for names in ([path.stem for path in paths], [path.as_posix() for path in paths]):
        if len({PERSON, *names}) == len(paths) + 1:
            return names
    raise InputError("A file of predictions is named twice. Name each once.")


def _model_annotators(folder: Folder, selection: Selection) -> Iterator[System]:
    """Their answers from any round, since it is the text that is matched with people's."""
    rounds = {r.round for r in read_annotations(folder.annotations) if r.kind == "model"}
    book = selection.answers.codebook
    frame = read_answers(folder, folder.codebooks(), book, rounds=rounds, kind="model").frame
    short = {name: name.rpartition("/")[2] for name in set(frame["annotator"])}
    for full, theirs in frame.groupby("annotator"):
        name = short[full] if len({*short.values()}) == len(short) else full
        answers = {
            question: dict(zip(rows["item"], rows["answer"], strict=True))
            for question, rows in theirs.groupby("question")
        }
        yield System(f"{name} (model-labelled)", answers, model_labelled=True)

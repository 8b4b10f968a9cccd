"""Agreement for a study, and its report."""

import time
from pathlib import Path

from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement, score_target
from discovery.config import Config
from discovery.evaluation.results import Evaluation
from discovery.files.stored import read_json
from discovery.progress import log
from discovery.report.agreement import write_report
from discovery.report.evaluation import evaluation_section
from discovery.study.folder import Folder, fingerprint
from discovery.study.selection import Selection


def score(
    config: Config, folder: Folder, selection: Selection
) -> tuple[TargetAgreement, list[Path]]:
    """The figures, and the report's files. An evaluation of the same answers joins the report."""
    started = time.monotonic()
    book = selection.answers.codebook
    result = score_target(
        selection.answers.frame,
        target=book.target,
        categories=book.categories,
        dimensions={dimension.id: dimension.name for dimension in book.dimensions},
        poles=book.sides,
        seed=config.sample.seed,
        texts={item: text.text for item, text in folder.texts().items()},
        facts=selection.facts,
        disclosures=selection.disclosures,
    )
    with folder.lock():
        evaluation = _stored_evaluation(folder, selection)
        sections = [evaluation_section(evaluation)] if evaluation else []
        wrote = write_report(Agreement([result]), folder.results(selection.name), sections=sections)
        if not selection.name:
            folder.finish("score", selection.state, time.monotonic() - started)
    return result, wrote


def evaluation_path(folder: Folder, selection: Selection) -> Path:
    return folder.results(selection.name) / "evaluation.json"


def answers_hash(selection: Selection) -> str:
    return fingerprint(selection.answers.frame.to_numpy().tolist(), selection.answers.codebook)


def _stored_evaluation(folder: Folder, selection: Selection) -> Evaluation | None:
    path = evaluation_path(folder, selection)
    if not path.exists():
        return None
    evaluation = read_json(path, Evaluation)
    if evaluation.answers_hash == answers_hash(selection):
        return evaluation
    log.warning("%s is from earlier answers, so not in the report. Run `discovery evaluate`.", path)
    return None

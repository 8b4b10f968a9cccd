"""Agreement for a study, and its report."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.agreement.disputes import Particulars
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement, score_target, with_particulars
from discovery.answers.rounds import is_pilot
from discovery.codebook.model import Codebook
from discovery.config import Config
from discovery.corpus.texts import Text
from discovery.evaluation.results import Evaluation
from discovery.files.stored import read_json
from discovery.progress import log
from discovery.report.agreement import Edition, Section, write_report
from discovery.report.conduct import conduct_section
from discovery.report.estimates import Stored, estimates_section, read_estimates
from discovery.report.evaluation import evaluation_section
from discovery.report.origins import origin_facts
from discovery.store.folder import Folder
from discovery.store.proposals import named, read_proposals
from discovery.store.run_record import Stage
from discovery.store.scored_answers import ScoredAnswers, read_scored_answers
from discovery.store.snapshot import Snapshot


class StudyAgreement(Agreement):
    """A study's figures, and the report's files."""

    def __init__(self, target: TargetAgreement, wrote: list[Path], *, pilot: bool) -> None:
        super().__init__([target])
        self.wrote, self.pilot = wrote, pilot


def score(
    config: Config, folder: Folder, *, rounds: Sequence[str] | None, codebook: int | None
) -> StudyAgreement:
    with Snapshot.locked(config, folder) as snapshot:
        basis = read_scored_answers(snapshot, rounds, codebook)
        return score_and_report(basis)


def with_origins(basis: ScoredAnswers) -> ScoredAnswers:
    origins = origin_facts(basis.answers.codebook, read_proposals(basis.snapshot.folder))
    return replace(basis, facts=[*origins, *basis.facts])


def score_and_report(basis: ScoredAnswers) -> StudyAgreement:
    """An evaluation of the same answers joins the report."""
    started = time.monotonic()
    basis, snapshot = with_origins(basis), basis.snapshot
    config, folder = snapshot.config, snapshot.folder
    book, texts = basis.answers.codebook, snapshot.texts
    edition = Edition(
        all(map(is_pilot, basis.answers.rounds)), basis.scope, basis.answers.simulated
    )
    if config.scale.ordered != snapshot.codebook().ordered:
        log.warning(
            "The config says `scale: %s`, which takes effect with `discovery finalize`.",
            config.level,
        )
    target = score_answers(
        basis.answers.frame,
        book,
        seed=config.sample.seed,
        texts={item: text.text for item, text in texts.items()},
        facts=basis.facts,
        disclosures=basis.disclosures,
    )
    flags = (f for p in basis.conduct if p.annotator not in basis.excluded for f in p.flags())
    target = replace(target, warnings=(*flags, *target.warnings))
    target = with_particulars(target, _particulars(basis.answers.records, texts))
    with folder.lock():
        shares = current_estimates(snapshot) if basis.results == folder.path else None
        sections = [
            estimates_section(shares, folder.estimates) if shares else None,
            _evaluation(folder, basis, texts),
            conduct_section(basis.conduct, basis.excluded),
        ]
        wrote = write_report(
            Agreement([target]),
            basis.results,
            sections=[*filter(None, sections)],
            edition=edition,
        )
        if basis.results == folder.path:
            with folder.recording() as record:
                record.stages.score = Stage(
                    inputs=snapshot.fingerprint, seconds=time.monotonic() - started
                )
    return StudyAgreement(target, wrote, pilot=edition.pilot)


def score_answers(answers: pd.DataFrame, book: Codebook, **more: Any) -> TargetAgreement:
    return score_target(
        answers,
        target=book.target,
        categories=book.categories,
        dimensions={dimension.id: dimension.name for dimension in book.dimensions},
        scale=book.level,
        poles=book.sides,
        **more,
    )


def current_estimates(snapshot: Snapshot) -> Stored | None:
    folder = snapshot.folder
    stored = read_estimates(folder.estimates)
    if not stored or stored.whole.inputs == snapshot.fingerprint_with_labels:
        return stored
    log.warning(
        "%s is from earlier answers or labels, so not in the report. Run `discovery estimate`.",
        folder.estimates_page,
    )
    return None


def _evaluation(folder: Folder, basis: ScoredAnswers, texts: Mapping[str, Text]) -> Section | None:
    if not (found := stored_evaluation(basis)):
        return None
    models = [named(folder.record(), system.model) for system in found.systems if system.model]
    return evaluation_section(found, basis.answers.codebook.scale, texts, models)


def _particulars(records: pd.DataFrame, texts: Mapping[str, Text]) -> Particulars:
    noted = records[records["note"] != ""].drop_duplicates(["item", "annotator", "note"])
    skipped = records.loc[records["outcome"] == "skipped", ["item", "annotator", "question"]]
    return Particulars(
        source_ids={item: text.source_id for item, text in texts.items()},
        notes=noted.groupby(["item", "annotator"])["note"].agg(" ".join).to_dict(),
        skips={*skipped.itertuples(index=False, name=None)},
    )


def stored_evaluation(basis: ScoredAnswers) -> Evaluation | None:
    path = basis.evaluation
    if not path.exists():
        return None
    evaluation = read_json(path, Evaluation)
    if evaluation.answers_hash == basis.answers_hash:
        return evaluation
    log.warning("%s is from earlier answers, so not in the report. Run `discovery evaluate`.", path)
    return None

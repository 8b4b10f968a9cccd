"""The `score` stage, which measures people's agreement and writes the study's report."""

import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement, with_particulars
from discovery.progress import log
from discovery.report import ReportSection
from discovery.report.agreement import Edition, conduct_section, write_report
from discovery.report.estimates import estimates_section
from discovery.report.evaluation import evaluation_section
from discovery.report.origins import origin_facts
from discovery.store.proposals import named, read_proposals
from discovery.store.results import current_estimates, current_evaluation, record_report
from discovery.store.run_record import Stage
from discovery.store.scored_answers import ScoredAnswers, score_answers


class StudyAgreement(Agreement):
    """The agreement figures of a study, or of a project's studies.

    Attributes:
        wrote: The report's files.
        pilot: Whether the figures are from pilots only.
    """

    def __init__(
        self, targets: Iterable[TargetAgreement], wrote: list[Path], *, pilot: bool
    ) -> None:
        super().__init__(targets)
        self.wrote = wrote
        self.pilot = pilot


def score_and_report(scored: ScoredAnswers) -> StudyAgreement:
    """Return the agreement of `scored`, and write its report. The caller holds the study's lock.

    The report includes the stored estimates and evaluation, if they are from the same answers.
    """
    started = time.monotonic()
    snapshot = scored.snapshot
    config, folder = snapshot.config, snapshot.folder
    book = snapshot.codebook()
    if config.scale.ordered != book.ordered or config.scale.on_scale != book.scale.on_scale:
        log.warning("The config's new scale takes effect with `discovery finalize`.")
    target = score_answers(
        scored.answers.frame,
        scored.answers.codebook,
        seed=config.sample.seed,
        texts={item: text.text for item, text in snapshot.texts.items()},
        facts=[*origin_facts(scored.answers.codebook, read_proposals(folder)), *scored.facts],
        disclosures=scored.disclosures,
    )
    target = replace(target, warnings=(*scored.conduct_warnings(), *target.warnings))
    target = with_particulars(target, scored.text_details())
    wrote = write_report(
        Agreement([target]),
        scored.results,
        sections=_sections(scored),
        edition=Edition(scored.is_pilot, scored.scope, scored.answers.simulated),
    )
    if scored.is_headline:
        with folder.recording() as record:
            seconds = time.monotonic() - started
            record.stages.score = Stage(inputs=snapshot.fingerprint, seconds=seconds)
    record_report(scored)
    return StudyAgreement([target], wrote, pilot=scored.is_pilot)


def _sections(scored: ScoredAnswers) -> list[ReportSection]:
    snapshot = scored.snapshot
    sections: list[ReportSection | None] = []
    if estimates := current_estimates(scored):
        sections.append(estimates_section(estimates, snapshot.folder.estimates))
    if evaluation := current_evaluation(scored):
        record, scale = snapshot.folder.record(), scored.answers.codebook.scale
        models = [named(record, system.model) for system in evaluation.systems if system.model]
        sections.append(evaluation_section(evaluation, scale, snapshot.texts, models))
    sections.append(conduct_section(scored.conduct, snapshot.excluded))
    return [section for section in sections if section]

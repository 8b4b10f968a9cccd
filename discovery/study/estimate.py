"""The `estimate` stage: a model's labels on the corpus, corrected by people's answers."""

from collections.abc import Sequence
from dataclasses import replace

from discovery.codebook.model import question_names
from discovery.config import Config
from discovery.corpus.groups import Grouping
from discovery.errors import InputError
from discovery.estimation.corpus import estimate_corpus
from discovery.estimation.results import Estimates
from discovery.files.stored import fingerprint
from discovery.progress import working
from discovery.report.estimates import write_estimates
from discovery.report.estimates.sources import corpus_fact, label_facts, label_warnings
from discovery.store.estimate_inputs import EstimateInputs, read_estimate_inputs
from discovery.store.folder import Folder
from discovery.store.proposals import named
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot
from discovery.study.next_step import next_step
from discovery.study.score import score_and_report


def estimate(
    config: Config,
    folder: Folder,
    *,
    by: str | None = None,
    period: str | None = None,
    dates: str | None = None,
    rounds: Sequence[str] | None = None,
    drawn_at_random: bool = False,
) -> Estimates:
    """Estimate the corpus's shares. `Study.estimate` describes the arguments and the result."""
    if by is None and (period or dates):
        raise InputError("--period and --dates are about a column of dates. Name it with --by.")
    with Snapshot.locked(config, folder) as snapshot:
        with working("Estimating"):
            inputs = read_estimate_inputs(snapshot, rounds, drawn_at_random)
            grouping = None if by is None else inputs.groups(by, period, dates)
            found = _estimate(inputs, grouping)
        found.rounds = list(rounds) if rounds else None
        found.drawn_at_random = drawn_at_random
        found.dates = dates
        found.inputs = snapshot.fingerprint_with_labels
        found.choices = fingerprint(snapshot.corpus_hash, found.facts, drawn_at_random)
        found.wrote = write_estimates(found, folder.estimates, folder.estimates_page)
        folder.record_inputs(folder.estimates, snapshot.corpus_fingerprint)
        if found.corrected and not rounds:
            score_and_report(read_scored_answers(snapshot))
            found.wrote.append(folder.report)
        found.next = next_step(snapshot, after="estimate")
    return found


def _estimate(inputs: EstimateInputs, grouping: Grouping | None) -> Estimates:
    book, manifest = inputs.book, inputs.manifest
    found = estimate_corpus(
        inputs.items,
        inputs.sample.answers,
        inputs.labels if inputs.labelled_by else None,
        scale=book.scale,
        names=question_names(book),
        groups=grouping.groups if grouping else None,
        period=grouping.period if grouping else None,
        refused=inputs.refused,
    )
    facts = [corpus_fact(inputs.account, len(inputs.items))]
    warnings = list(inputs.sample_warnings)
    if manifest:
        warnings += label_warnings(manifest, book, inputs.labels, inputs.items)
        if inputs.labelled_by:
            model = named(inputs.snapshot.folder.record(), inputs.labelled_by)
            facts += label_facts(manifest, model)
    texts = inputs.texts(typical.item for typical in found.typical)
    return replace(
        found,
        target=book.target,
        simulated=inputs.simulated and found.corrected,
        labelled_by=inputs.labelled_by,
        by=grouping.column if grouping else None,
        typical=[replace(typical, text=texts[typical.item]) for typical in found.typical],
        warnings=[*warnings, *found.warnings],
        facts=facts + inputs.sample_facts,
    )

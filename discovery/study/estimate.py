"""What the corpus says: a model's labels, corrected by people's answers on a random sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import pandas as pd

from discovery.answers.corrections import corrections, exclusions
from discovery.answers.counting import standing_rulings
from discovery.answers.disclosures import method_facts
from discovery.answers.random_sample import (
    RandomSample,
    random_draws,
    random_sample,
    refusals,
    sample_warnings,
)
from discovery.answers.rounds import MAIN_ROUND, Round, is_pilot, read_rounds
from discovery.codebook.model import Codebook
from discovery.config import Config, CorpusSettings
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.groups import Grouping, group_texts
from discovery.corpus.rows import read_rows
from discovery.errors import InputError, counted
from discovery.estimation.corpus import estimate_corpus
from discovery.estimation.results import FEWEST_ANSWERS, Estimates
from discovery.files.stored import fingerprint
from discovery.files.tables.folder import corpus_hash
from discovery.predictions.labels import Manifest
from discovery.predictions.preview import question_names
from discovery.progress import working
from discovery.report.estimates import write_estimates
from discovery.report.estimates.sources import corpus_fact, label_facts, label_warnings
from discovery.store.folder import Folder
from discovery.store.proposals import named
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot
from discovery.study.score import score_and_report

_ROUND_SIZE = "150"


@dataclass(frozen=True)
class Basis:
    """All that the estimates rest on, as plain tables."""

    book: Codebook
    corpus: CorpusSettings
    account: Account
    items: list[str]
    sample: RandomSample
    refused: dict[str, str]
    manifest: Manifest | None
    labels: pd.DataFrame | None
    simulated: bool
    warnings: list[str]
    facts: list[str]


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
    """Estimate each question's shares, also `by` a column of the corpus, and write the report."""
    if by is None and (period or dates):
        raise InputError("--period and --dates are about a column of dates. Name it with --by.")
    with Snapshot.locked(config, folder) as snapshot:
        with working("Estimating"):
            basis = read_basis(snapshot, rounds, drawn_at_random)
            grouping = None if by is None else read_groups(basis, by, period, dates)
            found = _estimates(folder, basis, grouping)
        found.rounds = list(rounds) if rounds else None
        found.drawn_at_random, found.dates = drawn_at_random, dates
        found.inputs = snapshot.fingerprint_with_labels
        found.choices = fingerprint(corpus_hash(basis.corpus.path), basis.facts, drawn_at_random)
        found.wrote = write_estimates(found, folder.estimates, folder.estimates_page)
        if found.corrected and not rounds:
            score_and_report(read_scored_answers(snapshot, None, None))
            found.wrote.append(folder.report)
    found.next = _next_step(found, read_rounds(folder.rounds), has_labels=basis.labels is not None)
    return found


def read_basis(snapshot: Snapshot, rounds: Sequence[str] | None, declared: bool) -> Basis:
    """`declared` is the researcher's word that the texts of `rounds` were drawn at random."""
    config, folder, book, history = (
        snapshot.config,
        snapshot.folder,
        snapshot.codebook(),
        snapshot.history(),
    )
    versions, sent, records = snapshot.codebooks, snapshot.rounds, snapshot.records
    names, left_out = question_names(book), snapshot.excluded
    answers = snapshot.answers(rounds)
    corpus, account = snapshot.corpus, Account()
    items = dict.fromkeys(row.item for row in read_rows(open_corpus(corpus), corpus, account))
    discovered_on = {t.item for t in folder.sampled_texts()} if folder.sample.exists() else set()
    # `run --seed` may have drawn the sample with another seed than the config's.
    seeds = {
        config.sample.seed,
        folder.record().config.get("sample", {}).get("seed", config.sample.seed),
    }
    drawn = None if declared else random_draws(corpus, seeds, discovered_on, sent, versions)
    sample = random_sample(answers, standing_rulings(records, history), sent, items, drawn)
    if sample.picked and len(sample.answered) < FEWEST_ANSWERS:
        raise InputError(
            f"{folder.path}: people's {counted(len(sample.picked), 'text')} are not a sample that "
            "the study drew at random from this corpus, so cannot correct its shares. A table of "
            "chosen texts and a pilot are none, nor is a round from before the corpus grew.\n"
            f"  To draw one: discovery sheets CONFIG {' '.join(_new_round(sent))}\n"
            "  If you drew them at random yourself: --drawn-at-random"
        )
    manifest = folder.labels.manifest()
    labels = folder.labels.read(manifest, book) if manifest else None
    warnings = [*(label_warnings(manifest, book, labels, items) if manifest else ())]
    labels = None if labels is None or labels.empty else labels
    if labels is None and sample.answers.empty:
        raise InputError(
            f"{folder.path}: has neither model labels under codebook v{book.version} nor people's "
            "answers outside pilots. Run `discovery label`, and draw a round for people with "
            "`discovery sheets`."
        )
    facts = [corpus_fact(account, len(items))]
    if manifest and labels is not None:
        facts += label_facts(manifest, named(folder.record(), manifest.labelled_by))
    if not sample.answers.empty:
        facts += [sample.description(declared), *method_facts(answers)]
        facts += exclusions(answers, records, history, left_out)
        facts += corrections(answers, records, history, left_out)
    return Basis(
        *(book, corpus, account, [*items], sample, refusals(sample, answers), manifest, labels),
        simulated=answers.simulated
        or bool(records["simulated"][records["kind"] == "ruling"].any()),
        warnings=[*sample_warnings(sample, answers, names, discovered_on), *warnings],
        facts=facts,
    )


def read_groups(basis: Basis, by: str, period: str | None, dates: str | None) -> Grouping:
    corpus = open_corpus(basis.corpus)
    column = corpus.source.require(by, "--by")
    rows = read_rows(corpus, basis.corpus, Account(), [column])
    answered = basis.sample.answered
    return group_texts(rows, corpus.source, column, answered=answered, period=period, order=dates)


def _estimates(folder: Folder, basis: Basis, grouping: Grouping | None) -> Estimates:
    found = estimate_corpus(
        basis.items,
        basis.sample.answers,
        basis.labels,
        scale=basis.book.scale,
        names=question_names(basis.book),
        groups=grouping.groups if grouping else None,
        period=grouping.period if grouping else None,
        refused=basis.refused,
    )
    texts = {item: text.text for item, text in folder.texts().items()}
    if basis.manifest and (unknown := [t.item for t in found.typical if t.item not in texts]):
        texts |= folder.labels.texts(basis.manifest, unknown)
    return replace(
        found,
        target=basis.book.target,
        simulated=basis.simulated and found.corrected,
        labelled_by=basis.manifest.labelled_by
        if basis.manifest and basis.labels is not None
        else None,
        by=grouping.column if grouping else None,
        typical=[replace(typical, text=texts[typical.item]) for typical in found.typical],
        warnings=[*basis.warnings, *found.warnings],
        facts=basis.facts,
    )


def _new_round(rounds: Mapping[str, Round]) -> tuple[str, ...]:
    """A round that exists keeps its texts, so more texts need a new name."""
    names = (f"{MAIN_ROUND}-{number}" for number in count(2))
    name = ("--round", next(n for n in names if n not in rounds)) if MAIN_ROUND in rounds else ()
    return "--annotators", "ana,ben", "--size", _ROUND_SIZE, *name


def _next_step(found: Estimates, rounds: Mapping[str, Round], has_labels: bool) -> tuple[str, ...]:
    sent = (own for name, own in rounds.items() if own.assignments and not is_pilot(name))
    is_sent = sum(len(own.texts) for own in sent) >= FEWEST_ANSWERS
    if found.answers < FEWEST_ANSWERS:
        return ("status",) if is_sent else ("sheets", *_new_round(rounds))
    return () if has_labels else ("label",)

"""The `estimate` stage: a model's labels on the corpus, corrected by people's answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from discovery.corpus.columns import open_corpus
from discovery.errors import InputError
from discovery.estimation.corpus import CorpusEstimator
from discovery.estimation.results import Estimates, SplitOptions
from discovery.estimation.splits import Split
from discovery.files.stored import fingerprint
from discovery.names import as_list
from discovery.progress import log, working
from discovery.report.estimates import file_stem, write_estimates
from discovery.report.estimates.analysis import ANALYSIS, write_analysis
from discovery.report.estimates.sources import corpus_fact, label_facts, label_warnings, poles_of
from discovery.store.corpus_splits import GROWTH, columns_of, read_split, spelled
from discovery.store.estimate_inputs import EstimateInputs, check_unit, read_estimate_inputs
from discovery.store.proposals import named
from discovery.store.results import StoredEstimates, read_estimates
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot
from discovery.study.next_step import next_step
from discovery.study.score import score_and_report

_QUOTED = 3
_TELLING = 120  # a text with this many characters is likely to show what the codebook lacks


@dataclass(frozen=True)
class PreparedEstimates:
    """A study's estimates, before they are written.

    Attributes:
        asked: The estimates with the groups and trends that were asked for.
        stored: Those of the whole corpus, and of every split that the study keeps.
        estimator: What computed them.
        analysis: Writes the table for further analysis, unless the one on file still holds.
    """

    snapshot: Snapshot
    asked: Estimates
    stored: StoredEstimates
    estimator: CorpusEstimator
    analysis: Callable[[Path], None] | None

    @property
    def has_report(self) -> bool:
        """Whether they rest on the answers of the headline report, which then shows them."""
        return self.asked.corrected and not self.asked.rounds

    def write(self, *, report: bool = True) -> Estimates:
        """Write the estimates and any `report` that shows them, and return the `asked` ones."""
        snapshot, folder, found = self.snapshot, self.snapshot.folder, self.asked
        page = folder.estimates_page
        found.wrote = write_estimates(self.stored, folder.estimates, page, self.analysis)
        folder.record_inputs(folder.estimates, snapshot.corpus_fingerprint)
        if report and self.has_report:
            score_and_report(read_scored_answers(snapshot))
            found.wrote.append(folder.report)
        found.next = next_step(snapshot, after="estimate")
        return found


@working("Estimating")
def prepare_estimates(
    snapshot: Snapshot,
    *,
    by: str | Sequence[str] | None = None,
    period: str | None = None,
    dates: str | None = None,
    trend: str | None = None,
    adjust: str | None = None,
    unit: str | None = None,
    rounds: Sequence[str] | None = None,
    drawn_at_random: bool = False,
    forget: bool = False,
) -> PreparedEstimates:
    """Estimate the corpus's shares. `Study.estimate` describes the arguments."""
    options = SplitOptions(tuple(as_list(by) or ()), period, dates, trend, adjust)
    folder, unit, rounds = snapshot.folder, check_unit(unit), as_list(rounds) or None
    source = open_corpus(snapshot.corpus).source
    asked = [] if options == SplitOptions() else [spelled(options, source)]
    earlier = read_estimates(folder.estimates)
    kept = [] if forget or not earlier else _earlier_options(earlier, asked)
    columns = [c for own in [*asked, *kept] for c in columns_of(own) if c in source.columns]
    inputs = read_estimate_inputs(snapshot, rounds, drawn_at_random, unit, columns)
    splits = [read_split(inputs, own) for own in asked] + list(_refreshed(inputs, kept))
    estimator = inputs.estimator()
    whole = _whole(inputs, estimator, splits)
    whole.rounds = rounds
    whole.drawn_at_random = drawn_at_random
    whole.inputs = snapshot.fingerprint_with_labels
    whole.choices = fingerprint(snapshot.corpus_fingerprint, whole.rounds, drawn_at_random)
    results = [estimator.split(whole, split, splits) for split in splits]
    stored = StoredEstimates(whole, sorted(results, key=lambda split: file_stem(split.options)))
    analysis = None
    if not (_is_same(earlier, whole) and (folder.estimates / ANALYSIS).exists()):
        analysis = partial(write_analysis, inputs=inputs, evidence=estimator.evidence)
    return PreparedEstimates(snapshot, results[0] if asked else whole, stored, estimator, analysis)


def _is_same(earlier: StoredEstimates | None, whole: Estimates) -> bool:
    return bool(
        earlier and (earlier.whole.inputs, earlier.whole.choices) == (whole.inputs, whole.choices)
    )


def _earlier_options(earlier: StoredEstimates, asked: Sequence[SplitOptions]) -> list[SplitOptions]:
    """Return the options of the `earlier` splits that those `asked` for now do not replace."""
    replaced = {file_stem(options) for options in [*asked, GROWTH]}
    return [s.options for s in earlier.splits if s.options and file_stem(s.options) not in replaced]


def _refreshed(inputs: EstimateInputs, earlier: Sequence[SplitOptions]) -> Iterator[Split]:
    """Yield the `earlier` splits of the corpus as it is now, and that of its newest batch."""
    for options in earlier:
        try:
            yield read_split(inputs, spelled(options, inputs.table.corpus.source))
        except InputError as error:
            log.warning("The earlier split %s is dropped. %s", file_stem(options), error)
    growth = read_split(inputs, GROWTH)
    if len(growth.cells(GROWTH.by)) > 1:
        yield growth


def _whole(
    inputs: EstimateInputs, estimator: CorpusEstimator, splits: Sequence[Split]
) -> Estimates:
    """Return the estimates for the whole corpus, with all that describes the study."""
    book, manifest, table = inputs.book, inputs.manifest, inputs.table
    found = estimator.whole()
    found.weight = table.corpus.weight if found.unit == "row" else None
    facts, warnings = [corpus_fact(table.account, found)], list(inputs.sample_warnings)
    if manifest:
        warnings += label_warnings(manifest, book, inputs.labels, table.items)
        if inputs.labelled_by:
            facts += label_facts(
                manifest, named(inputs.snapshot.folder.record(), inputs.labelled_by)
            )
    newest = np.ones(len(table.items), bool)
    for split in splits:
        if split.options.new:
            newest[table.text[split.columns[GROWTH.by[0]].codes == 0]] = False
    uncovered = estimator.uncovered_texts(newest)
    texts = inputs.texts(own.item for own in [*found.typical, *uncovered])
    typical, uncovered = (
        [replace(own, text=texts[own.item].text, context=texts[own.item].context) for own in chosen]
        for chosen in (found.typical, uncovered)
    )
    return replace(
        found,
        target=book.target,
        simulated=inputs.simulated and found.corrected,
        cluster=table.corpus.cluster,
        guided=inputs.is_guided,
        labelled_by=inputs.labelled_by,
        poles=poles_of(book),
        typical=typical,
        uncovered_texts=sorted(uncovered, key=lambda own: -min(len(own.text), _TELLING))[:_QUOTED],
        warnings=[*warnings, *found.warnings],
        facts=facts + inputs.sample_facts,
    )

"""Whether the results that a study has stored still match their inputs.

| Result | Its fingerprint is in | And covers |
|---|---|---|
| The report | `run.json`, `stages.score` | Answers, codebooks and exclusions |
| Its estimates | `run.json`, `inputs` | The stored estimates, while they are current |
| What is in `reports/` | `run.json`, `scopes` | Its own answers, codebook and rulings |
| The evaluation | `evaluation.json` | The counted answers, their codebook and the rulings |
| The labels | `_labels.json` and `run.json`, `inputs` | The questions' meanings; the corpus |
| The estimates | `shares.json` and `run.json`, `inputs` | As the report, and labels; the corpus |
| A benchmark | `run.json`, `inputs` | As the report |
| A replication package | `run.json`, `inputs` | As the report, the evaluation and the estimates |

Earlier releases wrote no `inputs` in `run.json`. What is not recorded is taken to be unchanged,
unless the corpus is no longer the one that was sampled.
"""

from pathlib import Path
from typing import NamedTuple

from discovery.estimation.results import Estimates
from discovery.evaluation.results import Evaluation
from discovery.files.stored import fingerprint, read_json
from discovery.files.text import file_hash
from discovery.predictions.labels import stale_questions
from discovery.progress import log
from discovery.store.folder import BENCHMARK, BENCHMARK_NO_TEXT, REPLICATION, relative_path
from discovery.store.run_record import Scope, is_current
from discovery.store.scored_answers import ScoredAnswers, answers_hash
from discovery.store.snapshot import Snapshot

WHOLE_CORPUS = "shares"
"""The stem of the files that hold the estimates for the whole corpus."""
STALE_NOTICE = "OUT-OF-DATE.txt"
"""The file that a folder of results holds while they are stale."""


class StoredEstimates(NamedTuple):
    """The estimates for the `whole` corpus, and its `splits` by column on the same inputs."""

    whole: Estimates
    splits: list[Estimates]


def read_estimates(folder: Path) -> StoredEstimates | None:
    """Return the estimates that are stored in `folder`, or None if there are none."""
    path = folder / f"{WHOLE_CORPUS}.json"
    if not path.exists():
        return None
    paths = sorted([*folder.glob("by-*.json"), *folder.glob("trend-*.json")])
    splits = [read_json(split, Estimates) for split in paths]
    return StoredEstimates(read_json(path, Estimates), splits)


def report_is_current(snapshot: Snapshot) -> bool:
    """Return whether the study has a headline report on its present answers and codebook."""
    folder = snapshot.folder
    return is_current(folder.record().stages.score, snapshot.fingerprint, folder.report)


def report_is_stale(snapshot: Snapshot) -> bool:
    """Return whether the headline report is not current, or shows estimates that are not."""
    if not report_is_current(snapshot):
        return True
    folder = snapshot.folder
    shown = folder.inputs_of(folder.report)
    if shown is None:  # an earlier release showed the stored ones
        return folder.estimates_page.exists() and not estimates_fingerprint(snapshot)
    return shown not in ("", estimates_fingerprint(snapshot))


def record_report(scored: ScoredAnswers) -> None:
    """Record what the report on `scored` was just written from, beside the study's answers."""
    folder = scored.snapshot.folder
    if scored.is_headline:
        folder.record_inputs(folder.report, estimates_fingerprint(scored.snapshot))
    else:
        _record_scope(scored, scored.results / folder.report.name)


def record_export(scored: ScoredAnswers, bundle: Path) -> None:
    """Record what the benchmark in `bundle`, and its package, were just written from."""
    snapshot = scored.snapshot
    if not scored.is_headline:
        _record_scope(scored, bundle)
        return
    if (bundle / REPLICATION).exists():
        snapshot.folder.record_inputs(bundle / REPLICATION, package_fingerprint(snapshot))
    snapshot.folder.record_inputs(bundle, snapshot.fingerprint)


def scoped_results(snapshot: Snapshot) -> dict[Path, bool]:
    """Return each report and benchmark under `reports/`, and whether it is stale."""
    folder, found = snapshot.folder, {}
    for name, scope in (folder.record().scopes or {}).items():
        if (folder.path / name).exists():
            answers = snapshot.answers(scope.rounds or None, scope.codebook)
            now = answers_hash(answers, snapshot.rulings_on(answers))
            found[folder.path / name] = now != scope.inputs
    return found


def _record_scope(scored: ScoredAnswers, result: Path) -> None:
    snapshot, version = scored.snapshot, scored.answers.codebook.version
    scope = Scope(
        rounds=scored.named_rounds,
        codebook=None if version == snapshot.codebook().version else version,
        inputs=scored.answers_hash,
    )
    with snapshot.folder.recording() as record:
        record.scopes = (record.scopes or {}) | {relative_path(result, snapshot.folder.path): scope}


def evaluation_is_stale(snapshot: Snapshot) -> bool:
    """Return whether the study has a headline evaluation that is from other answers."""
    path = snapshot.folder.evaluation
    if not path.exists():
        return False
    answers = snapshot.answers()
    now = answers_hash(answers, snapshot.rulings_on(answers))
    return read_json(path, Evaluation).answers_hash != now


def labels_are_stale(snapshot: Snapshot) -> bool:
    """Return whether the study has labels from another corpus or on a redefined question."""
    labels = snapshot.folder.labels
    if not (manifest := labels.manifest()):
        return False
    is_redefined = bool(stale_questions(manifest, snapshot.codebook()))
    return is_redefined or corpus_has_changed(snapshot, labels.path)


def estimates_are_current(snapshot: Snapshot, stored: StoredEstimates) -> bool:
    """Return whether the `stored` estimates are from the present corpus, answers and labels."""
    if stored.whole.inputs != snapshot.fingerprint_with_labels:
        return False
    return not corpus_has_changed(snapshot, snapshot.folder.estimates)


def corpus_has_changed(snapshot: Snapshot, result: Path) -> bool:
    """Return whether `result` is known to be from another corpus than the study has now."""
    recorded = snapshot.folder.inputs_of(result)
    if recorded is None:
        sampled = snapshot.folder.record().corpus
        return sampled is not None and snapshot.corpus_hash not in (sampled.sha256, None)
    return snapshot.corpus_fingerprint not in (recorded, None)


def stale_exports(snapshot: Snapshot) -> list[Path]:
    """Return the headline benchmarks, or their replication packages, that are out of date."""
    folder, stale = snapshot.folder, []
    for name in (BENCHMARK, BENCHMARK_NO_TEXT):
        benchmark, package = folder.path / name, folder.path / name / REPLICATION
        if folder.inputs_of(benchmark) not in (None, snapshot.fingerprint):
            stale.append(benchmark)
        elif (recorded := folder.inputs_of(package)) and recorded != package_fingerprint(snapshot):
            stale.append(package)
    return stale


def package_fingerprint(snapshot: Snapshot) -> str:
    """Return a fingerprint of all that a replication package's figures come from."""
    folder = snapshot.folder
    paths = [folder.evaluation] if folder.evaluation.exists() else []
    if estimates_fingerprint(snapshot):
        paths += sorted(folder.estimates.glob("*.json"))
    return fingerprint(snapshot.fingerprint, [file_hash(path) for path in paths])


def estimates_fingerprint(snapshot: Snapshot) -> str:
    """Return a fingerprint of the whole corpus's estimates, or "" unless they are current."""
    stored = read_estimates(snapshot.folder.estimates)
    if not (stored and estimates_are_current(snapshot, stored)):
        return ""
    corpus = snapshot.folder.inputs_of(snapshot.folder.estimates)
    return fingerprint(stored.whole.inputs, stored.whole.choices, corpus)


def current_estimates(scored: ScoredAnswers) -> StoredEstimates | None:
    """Return the estimates that may be shown with `scored`. Stale ones give a warning instead."""
    snapshot = scored.snapshot
    stored = read_estimates(snapshot.folder.estimates) if scored.is_headline else None
    if not stored or estimates_are_current(snapshot, stored):
        return stored
    log.warning(
        "%s is from earlier answers or labels, or an earlier corpus, so is not in the report "
        "or an export. Run `discovery estimate`.",
        snapshot.folder.estimates_page,
    )
    return None


def current_evaluation(scored: ScoredAnswers) -> Evaluation | None:
    """Return the stored evaluation against `scored`. A stale one gives a warning instead."""
    path = scored.evaluation
    if not path.exists():
        return None
    evaluation = read_json(path, Evaluation)
    if evaluation.answers_hash == scored.answers_hash:
        return evaluation
    log.warning("%s is from earlier answers, so not in the report. Run `discovery evaluate`.", path)
    return None

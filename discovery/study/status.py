"""The `status` stage, which says where a study stands and what comes next."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from discovery.candidates.records import Discovery
from discovery.errors import counted
from discovery.files.stored import FORMAT, read_json
from discovery.store import results
from discovery.store.corpus_change import find_corpus_change
from discovery.store.finalizing import consolidation_state
from discovery.store.folder import Folder, relative_path
from discovery.store.people_answers import labels_lack_answers
from discovery.store.snapshot import Snapshot
from discovery.store.waiting_command import waiting_command
from discovery.study.next_step import catch_up, next_step

if TYPE_CHECKING:
    from discovery.answers.owed import Debt

NOT_YET = "not yet"
CURRENT = "up to date"
STALE = "out of date"
_KINDS = {"model": "model-labelled", "ruling": "of rulings", "check": "of attention checks"}


@dataclass(frozen=True)
class Status:
    """Where a study stands.

    Attributes:
        target: The study's target.
        stages: A few words on each stage. `labels` and `estimates` are there once either has been
            made, `evaluation` and `export` while they are out of date, `corpus` while the study
            has not caught up with a change in it, and `chatbot` while a prompt is waiting.
        next: The next command and its arguments, without the config.
        annotators: What each annotator owes in each round.
        steps: After a change in the corpus, each command that the shares still need, in order.
    """

    target: str
    stages: dict[str, str]
    next: tuple[str, ...]
    annotators: list["Debt"] = field(default_factory=list)
    steps: list[tuple[str, ...]] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return the status, as `--json` prints it."""
        annotators = [
            asdict(debt) | {"declined": sorted(debt.declined), "owed": debt.owed}
            for debt in self.annotators
        ]
        return {"format": FORMAT, **vars(self), "annotators": annotators}

    def __repr__(self) -> str:
        lines = [f"  {stage:<14}{state}" for stage, state in self.stages.items()]
        return "\n".join([self.target, *lines])


def status(snapshot: Snapshot) -> Status:
    """Return where the study of `snapshot` stands, who still owes answers, and the next command."""
    folder = snapshot.folder
    stages = {
        "sample": counted(len(snapshot.sample), "text") if folder.sample.exists() else NOT_YET,
        "candidates": _candidates(folder),
        "consolidation": _consolidation(snapshot),
        "codebook": _codebook(snapshot),
        "annotations": _annotations(snapshot.records),
    }
    if snapshot.excluded:
        reasons = [f"{name}: {reason}" for name, reason in snapshot.excluded.items()]
        stages["excluded"] = "; ".join(reasons)
    stages["report"] = NOT_YET
    if folder.report.exists():
        stages["report"] = STALE if results.report_is_stale(snapshot) else CURRENT
    if snapshot.codebooks:
        stages |= _optional_stages(snapshot)
    snapshot.warn_of_other_context()
    if change := find_corpus_change(snapshot):
        # Estimates that are current are of the present corpus, and so is a report that has them.
        if stages.get("estimates") != CURRENT:
            earlier = "from before the corpus changed"
            stages = {name: earlier if own == CURRENT else own for name, own in stages.items()}
        stages["corpus"] = change.description
    if waiting_command(folder):
        stages["chatbot"] = "the prompt in chatbot/prompt.txt is waiting for its answer"
    step = next_step(snapshot, after="status")
    return Status(snapshot.config.target, stages, step, snapshot.counted_debts, catch_up(snapshot))


def _candidates(folder: Folder) -> str:
    if not folder.candidates.exists():
        return NOT_YET
    found = read_json(folder.candidates, Discovery)
    texts = found.texts
    return (
        f"{len(found.candidates)} from {counted(texts.used, 'text')} "
        f"({texts.no_issue} raised no issue, {texts.failed} failed)"
    )


def _consolidation(snapshot: Snapshot) -> str:
    path = snapshot.folder.consolidation
    words = {
        "missing": "finalized" if snapshot.codebooks else NOT_YET,
        "undecided": f"edit {path}, or use review; finalize lists what it still needs",
        "changed": "has decisions that are not finalized",
        "finalized": "finalized",
    }
    return words[consolidation_state(snapshot)]


def _codebook(snapshot: Snapshot) -> str:
    if not snapshot.codebooks:
        return NOT_YET
    book = snapshot.codebook()
    how = " (chosen by --accept-top)" if book.accept_top else ""
    return f"version {book.version}{how}: {', '.join(d.id for d in book.dimensions)}"


def _annotations(records: pd.DataFrame) -> str:
    people = records["simulated"].map({True: "simulated", False: "from people"})
    kinds = people.where(records["kind"] == "person", records["kind"].map(_KINDS))
    counts = kinds.value_counts(sort=False)
    return ", ".join(f"{counted(n, 'record')} {kind}" for kind, n in counts.items()) or NOT_YET


def _optional_stages(snapshot: Snapshot) -> dict[str, str]:
    folder, stages = snapshot.folder, {}
    if results.evaluation_is_stale(snapshot):
        stages["evaluation"] = STALE
    manifest, stored = folder.labels.manifest(), results.read_estimates(folder.estimates)
    if manifest or stored:
        stages |= {"labels": NOT_YET, "estimates": NOT_YET}
    if manifest:
        stages["labels"] = f"{counted(manifest.rows, 'row')} by {manifest.labelled_by}"
        if results.labels_are_stale(snapshot):
            stages["labels"] += f", {STALE}"
        elif labels_lack_answers(snapshot):
            stages["labels"] += ", from before people's latest answers"
    if stored:
        is_current = results.estimates_are_current(snapshot, stored)
        stages["estimates"] = CURRENT if is_current else STALE
    if stale := results.stale_exports(snapshot):
        names = [relative_path(path, folder.path) for path in stale]
        stages["export"] = f"{STALE}: {', '.join(names)}"
    return stages

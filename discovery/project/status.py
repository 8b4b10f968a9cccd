"""Where each study of a project stands, in one table, and what comes next for all of them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.codebook.sharing import shared_dimensions, wording_warnings
from discovery.errors import counted, listing
from discovery.files.stored import FORMAT
from discovery.project.members import Members
from discovery.project.results import earliest_step, joint_step
from discovery.store.finalizing import consolidation_state
from discovery.store.project_results import project_results
from discovery.store.snapshot import Snapshot, read_without_lock
from discovery.study.next_step import Step
from discovery.study.status import CURRENT, NOT_YET, STALE, Status, status

_TO_DECIDE = "to decide"
_NOTED_STAGES = ("excluded", "corpus", "chatbot", "evaluation")


@dataclass(frozen=True)
class ProjectStatus:
    """Where a project stands.

    Attributes:
        targets: Each study's own status, by its target.
        rows: A few words on each stage of each study, with its `target` first.
        stages: Whether the project's own report, estimates and benchmarks are up to date, and
            which dimensions are shared.
        notes: What else the studies' own say, who owes answers, and how shared questions differ.
        next: The next command and its arguments, without the config.
        next_config: The config of the study that this command is for, or None for the project.
    """

    targets: dict[str, Status]
    rows: list[dict[str, str]]
    stages: dict[str, str]
    notes: list[str]
    next: Step
    next_config: Path | None

    def to_frame(self) -> pd.DataFrame:
        """Return the `rows` as a table. It has labels and estimates once any study does."""
        widest = max(self.rows, key=len)
        return pd.DataFrame(self.rows, columns=list(widest)).fillna(NOT_YET)

    def to_dict(self) -> dict[str, Any]:
        """Return the status, as `--json` prints it."""
        return {
            "format": FORMAT,
            "targets": [own.to_dict() for own in self.targets.values()],
            "stages": self.stages,
            "notes": self.notes,
            "next": self.next,
        }

    def __repr__(self) -> str:
        return str(self.to_frame().to_string(index=False))


def project_status(members: Members) -> ProjectStatus:
    """Return where the project of `members` stands. It takes no lock."""
    found = members.check(lambda own: read_without_lock(own.config, own.folder, _with_row))
    targets = {target: own for target, (own, _) in found.items()}
    rows = [row for _, row in found.values()]
    snapshots = members.snapshots()
    books = [snapshot.codebook() for snapshot in snapshots if snapshot.codebooks]
    stages = {"shared dimensions": ", ".join(shared_dimensions(books)) or "none"} if books else {}
    stages["report.html"] = NOT_YET
    results = project_results(members.folder)
    for path, result in results.items():
        name = path.relative_to(members.folder.path).as_posix()
        stages[name] = CURRENT if result.is_current(members.folder, snapshots) else STALE
    notes = [
        f"{target}, {stage}: {own.stages[stage]}"
        for target, own in targets.items()
        for stage in _NOTED_STAGES
        if stage in own.stages
    ]
    notes += _owing(targets)
    notes += wording_warnings(books)
    steps = [own.next for own in targets.values()]
    step, config = earliest_step(steps), None
    compared = results.get(members.folder.estimates_page)
    has_answers = step[0] in ("estimate", "score", "export")
    if has_answers and compared and stages["estimates.html"] == STALE:
        step = ("estimate", *compared.flags)
    elif joint_step(steps) != step:
        config = members.studies[steps.index(step)].source.path
    elif step == ("finalize",) and any(row["codebook"] == _TO_DECIDE for row in rows):
        step = ("review",)
    elif step == ("export",) and stages["report.html"] != CURRENT:
        step = ("score",)
    return ProjectStatus(targets, rows, stages, notes, step, config)


def _owing(targets: dict[str, Status]) -> list[str]:
    """Return a sentence for each annotator who still owes answers in a round."""
    owed: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for target, own in targets.items():
        for debt in own.annotators:
            if debt.owed:
                owed[debt.annotator, debt.round][target] = debt.owed
    return [
        f"{name} owes {counted(sum(counts.values()), 'answer')} in round {round_!r}, on "
        f"{'every target' if len(counts) == len(targets) else listing(counts)}."
        for (name, round_), counts in owed.items()
    ]


def _with_row(snapshot: Snapshot) -> tuple[Status, dict[str, str]]:
    found = status(snapshot)
    stages, debts = found.stages, found.annotators
    due, owed = sum(debt.expected for debt in debts), sum(debt.owed for debt in debts)
    row = {
        "target": found.target,
        "sample": stages["sample"],
        "codebook": _codebook(snapshot),
        "answers": f"{due - owed:,} of {due:,}" if due else NOT_YET,
    }
    if snapshot.records["simulated"].any():
        row["answers"] += ", simulated"
    if "labels" in stages:
        is_stale = stages["labels"].endswith(STALE)
        row["labels"] = STALE if is_stale else stages["labels"].partition(" by ")[0]
        row["estimates"] = stages["estimates"]
    return found, row | {"report": stages["report"]}


def _codebook(snapshot: Snapshot) -> str:
    state = consolidation_state(snapshot)
    if not snapshot.codebooks:
        return {"missing": NOT_YET, "undecided": _TO_DECIDE}.get(state, "to finalize")
    book = snapshot.codebook()
    edited = ", edited since" if state in ("undecided", "changed") else ""
    return f"v{book.version}, {counted(len(book.dimensions), 'dimension')}{edited}"

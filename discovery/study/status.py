"""Where a study stands, and what comes next."""

from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from discovery.answers.debts import Debt
from discovery.answers.rounds import MAIN_ROUND, is_pilot
from discovery.candidates.records import Discovery
from discovery.codebook.consolidation import read_consolidation
from discovery.codebook.model import Codebook
from discovery.codebook.revision import next_codebook
from discovery.config import Config
from discovery.errors import InputError, counted
from discovery.files.stored import FORMAT, read_json
from discovery.predictions.labels import stale_questions
from discovery.report.estimates import read_estimates
from discovery.store.folder import Folder
from discovery.store.run_record import is_current
from discovery.store.snapshot import Snapshot

_NOT_YET = "not yet"
_OUTDATED = "out of date"


@dataclass(frozen=True)
class Status:
    target: str
    stages: dict[str, str]
    """A few words on each stage."""
    next: tuple[str, ...]
    """The next command and its arguments, without the config."""
    annotators: list[Debt] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        owing = [asdict(debt) | {"owed": debt.owed} for debt in self.annotators]
        return {"format": FORMAT, **vars(self), "annotators": owing}

    def __repr__(self) -> str:
        return "\n".join([self.target, *(f"  {k:<14}{v}" for k, v in self.stages.items())])


def status(snapshot: Snapshot) -> Status:
    """Where the study stands, who still owes answers, and the next command."""
    config, folder = snapshot.config, snapshot.folder
    versions, records = snapshot.codebooks, snapshot.records
    left_out, everyone = snapshot.excluded, snapshot.debts
    debts = [debt for debt in everyone if debt.annotator not in left_out]
    edits = _edits(config, folder, versions)
    stages = {
        "sample": counted(len(folder.sampled_texts()), "text") if folder.sample.exists() else "",
        "candidates": _candidates(folder),
        "consolidation": edits or ("finalized" if versions else ""),
        "codebook": _codebook(versions[-1]) if versions else "",
        "annotations": _annotations(records),
        **({"excluded": "; ".join(map(": ".join, left_out.items()))} if left_out else {}),
        "report": _report(snapshot),
        **_on_the_corpus(snapshot, folder, versions),
    }
    if edits:
        step: tuple[str, ...] = ("finalize",)
    elif not versions:
        step = ("run",)
    else:
        step = _after_finalizing(debts, stages["report"] == "up to date")
    if step == ("export",):  # the corpus's shares are optional, but are not left half done
        if stages.get("labels", "").endswith(_OUTDATED):
            step = ("label",)
        elif stages.get("estimates", "up to date") != "up to date":
            step = ("estimate",)
    return Status(config.target, {k: v or _NOT_YET for k, v in stages.items()}, step, debts)


def _after_finalizing(debts: list[Debt], scored: bool) -> tuple[str, ...]:
    current = [debt for debt in debts if not is_pilot(debt.round)] or debts
    if not current:
        return "sheets", "--annotators", "ana,ben,cy"
    if any(debt.owed > debt.unsent for debt in current):
        return "collect", "FILES"
    if is_pilot(current[-1].round):
        return "score", "--round", current[-1].round
    if unsent := next((debt for debt in current if debt.unsent), None):
        named = () if unsent.round == MAIN_ROUND else ("--round", unsent.round)
        return "sheets", "--missing", *named
    return ("export",) if scored else ("score",)


def _candidates(folder: Folder) -> str:
    if not folder.candidates.exists():
        return ""
    found = read_json(folder.candidates, Discovery)
    texts = found.texts
    return (
        f"{len(found.candidates)} from {counted(texts.used, 'text')} "
        f"({texts.no_issue} raised no issue, {texts.failed} failed)"
    )


def _edits(config: Config, folder: Folder, versions: list[Codebook]) -> str:
    """What is left to do in the consolidation file; nothing if the codebook has it all."""
    if not folder.consolidation.exists():
        return ""
    try:
        decisions = read_consolidation(folder.consolidation, config.categories, versions)
    except InputError:
        return f"edit {folder.consolidation}, or use review; finalize lists what it still needs"
    changed = next_codebook(decisions, config.target, config.scale, versions) not in versions
    return "has decisions that are not finalized" if changed else ""


def _codebook(book: Codebook) -> str:
    how = " (chosen by --accept-top)" if book.accept_top else ""
    return f"version {book.version}{how}: {', '.join(d.id for d in book.dimensions)}"


def _annotations(records: pd.DataFrame) -> str:
    kinds = records["simulated"].map({True: "simulated", False: "from people"})
    others = {"model": "model-labelled", "ruling": "of rulings", "check": "of attention checks"}
    counts = kinds.where(records["kind"] == "person", records["kind"].map(others)).value_counts(
        sort=False
    )
    return ", ".join(f"{counted(count, 'record')} {kind}" for kind, count in counts.items())


def _report(snapshot: Snapshot) -> str:
    folder = snapshot.folder
    if not folder.report.exists():
        return ""
    current = is_current(folder.record().stages.score, snapshot.fingerprint)
    return "up to date" if current else _OUTDATED


def _on_the_corpus(snapshot: Snapshot, folder: Folder, versions: list[Codebook]) -> dict[str, str]:
    """Nothing until `label` or `estimate` has run."""
    manifest, stored = folder.labels.manifest(), read_estimates(folder.estimates)
    if not versions or not (manifest or stored):
        return {}
    stages = {"labels": "", "estimates": ""}
    if manifest:
        revised = f", {_OUTDATED}" * bool(stale_questions(manifest, versions[-1]))
        stages["labels"] = f"{counted(manifest.rows, 'row')} by {manifest.labelled_by}{revised}"
    if stored:
        current = stored.whole.inputs == snapshot.fingerprint_with_labels
        stages["estimates"] = "up to date" if current else _OUTDATED
    return stages

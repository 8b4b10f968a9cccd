"""A study's answers as one codebook version sees them: what every figure is computed from."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from discovery.annotation.records import Kind, is_pilot
from discovery.annotation.revisions import History, Outcome, Response, read_under
from discovery.annotation.rounds import Pass, Round, read_rounds
from discovery.annotation.store import read_annotations
from discovery.codebook.model import LABEL, Codebook
from discovery.errors import InputError, suggestion
from discovery.files.tables import fold
from discovery.study.folder import Folder

COLUMNS = ["item", "annotator", "question", "answer", "derived", "round"]

_ORDERS: dict[Pass, str] = {
    "both": "together",
    "label": "label first",
    "dimensions": "dimensions first",
}


@dataclass(frozen=True)
class Answers:
    frame: pd.DataFrame
    """A row of `COLUMNS` for each answer, `N/A` among them; none for a skip, failure or blank."""
    account: dict[str, Counter[Outcome]]
    """For each question, then each dropped dimension, what became of its responses."""
    codebook: Codebook
    rounds: tuple[str, ...]
    """The rounds that were read."""
    pass_order: tuple[str, ...]
    """Of `together`, `label first`, `dimensions first` and `not recorded`, those that occur."""
    simulated: bool
    """Whether any answer in `frame` was collected as simulated."""

    def total(self, outcome: Outcome) -> int:
        return sum(counts[outcome] for counts in self.account.values())


def read_answers(
    folder: Folder,
    versions: Sequence[Codebook],
    under: Codebook,
    *,
    rounds: Collection[str] | None = None,
    kind: Kind = "person",
) -> Answers:
    """Read `rounds` (by default, all but the pilots) under a version, which need not be saved."""
    stored = read_annotations(folder.annotations)
    sent = read_rounds(folder.rounds)
    records = [record for record in stored if record.kind == kind]
    if rounds is None:
        chosen = {record.round for record in records if not is_pilot(record.round)}
    else:
        chosen = _find_rounds(rounds, {*sent, *(record.round for record in stored)})
    history = History(versions, under)
    reading = read_under(history, (record for record in records if record.round in chosen))
    others = {(r.annotator, r.item, history.meaning(r), r.round): r for r in records}
    for record in others.values():
        if record.round not in chosen:
            reason: Outcome = "pilot" if is_pilot(record.round) else "other_round"
            reading.account[history.heir(record)][reason] += 1
    answers = [response for response in reading.responses if response.is_answer]
    rows = sorted(
        (a.item, a.annotator, a.question, a.value, a.derived, a.records[-1].round) for a in answers
    )
    return Answers(
        frame=pd.DataFrame(rows, columns=COLUMNS),
        account={name: reading.account[name] for name in [*under.questions, *reading.account]},
        codebook=under,
        rounds=tuple(sorted(chosen)),
        pass_order=_pass_order(answers, sent.values()),
        simulated=any(record.simulated for answer in answers for record in answer.records),
    )


def _find_rounds(names: Iterable[str], known: set[str]) -> set[str]:
    folded = {fold(name): name for name in known}
    for name in names:
        if fold(name) not in folded:
            mend = suggestion(name, sorted(known)) if known else "Run `discovery sheets` first."
            raise InputError(f"The study has no round {name!r}. {mend}")
    return {folded[fold(name)] for name in names}


def _pass_order(answers: list[Response], rounds: Iterable[Round]) -> tuple[str, ...]:
    """The first packet that held a text says which layer came first, or one with both does."""
    first: dict[tuple[str, str], str] = {}
    orders: dict[tuple[str | None, str], str] = {}
    for sent in (sent for round_ in rounds for sent in round_.assignments):
        for item in sent.items:
            order = first.setdefault((sent.annotator, item), _ORDERS[sent.layers])
            beside_dimensions = sent.layers == "both" and LABEL in sent.asked(item)
            orders[sent.packet, item] = _ORDERS["both"] if beside_dimensions else order
    met = {(record.packet, record.item) for answer in answers for record in answer.records}
    return tuple(sorted({orders.get(key, "not recorded") for key in met}))

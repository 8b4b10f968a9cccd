"""Choosing the answers that count under one codebook version. Every figure rests on them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from discovery.answers.records import AnnotatorKind
from discovery.answers.revisions import History, Outcome, OutcomeCounts, count_outcomes, read_under
from discovery.answers.rounds import Pass, Round, is_pilot
from discovery.codebook.model import Codebook
from discovery.errors import InputError, suggestion
from discovery.names import Names, fold
from discovery.scale import LABEL

COLUMNS = ["item", "annotator", "question", "answer", "derived", "round"]

_ORDERS: dict[Pass, str] = {
    "both": "together",
    "label": "label first",
    "dimensions": "dimensions first",
}


@dataclass(frozen=True)
class CountedAnswers:
    """The answers that count, and an account of those that do not.

    Attributes:
        frame: A row of `COLUMNS` for each answer, including N/A. Skips and failures have none.
        outcomes: What became of the responses to each question and to each dropped dimension.
        codebook: The version that the answers were read under.
        rounds: The rounds that were read.
        pass_order: Which of `together`, `label first`, `dimensions first` and `not recorded` occur.
        simulated: Whether any answer in `frame` was collected as simulated.
        records: The records behind the responses, including skips, with their notes and times.
    """

    frame: pd.DataFrame
    outcomes: OutcomeCounts
    codebook: Codebook
    rounds: tuple[str, ...]
    pass_order: tuple[str, ...]
    simulated: bool
    records: pd.DataFrame

    def total(self, outcome: Outcome) -> int:
        """Return the number of responses with `outcome`, over all questions."""
        return sum(counts[outcome] for counts in self.outcomes.values())


def count_answers(
    stored: pd.DataFrame,
    sent: Mapping[str, Round],
    history: History,
    *,
    rounds: Collection[str] | None = None,
    kind: AnnotatorKind = "person",
    exclude: Collection[str] = (),
) -> CountedAnswers:
    """Return the answers that count.

    Args:
        stored: Every stored record.
        sent: The study's rounds, by name.
        history: The codebook's versions. Its `under` is the one to read under.
        rounds: The rounds to read. By default, all but the pilots.
        kind: Whose answers to read.
        exclude: The annotators to leave out.

    Raises:
        InputError: If the study lacks one of `rounds`.
    """
    records = stored[stored["kind"] == kind]
    if rounds is None:
        chosen = {name for name in records["round"].unique() if not is_pilot(name)}
    else:
        chosen = _find_rounds(rounds, {*sent, *stored["round"].unique()})
    is_chosen = records["round"].isin(chosen)
    is_excluded = records["annotator"].isin(exclude)
    read = read_under(history, records[is_chosen & ~is_excluded])
    excluded = read_under(history, records[is_chosen & is_excluded]).responses

    outcomes = read.outcomes
    count_outcomes(_used(excluded).assign(outcome="excluded"), outcomes)
    count_outcomes(_from_other_rounds(records[~is_chosen], history), outcomes)
    answers, used_records = _used(read.responses), _used(read.records)
    frame = answers.assign(answer=answers["response"])[COLUMNS].infer_objects()
    return CountedAnswers(
        frame=frame.sort_values(["item", "annotator", "question"], ignore_index=True),
        outcomes={name: outcomes[name] for name in [*history.under.questions, *outcomes]},
        codebook=history.under,
        rounds=tuple(sorted(chosen)),
        pass_order=_pass_order(used_records, sent.values()),
        simulated=bool(used_records["simulated"].any()),
        records=read.records,
    )


def first_records(stored: pd.DataFrame, history: History, rounds: Collection[str]) -> pd.DataFrame:
    """Return people's `stored` records in `rounds` as they first came in, before any correction."""
    records = stored[(stored["kind"] == "person") & stored["round"].isin(rounds)]
    records = records[records["status"] != "withdrawn"]
    slots = records[["annotator", "item"]].assign(meaning=history.meanings(records))
    return records[~slots.duplicated()]


def latest_rulings(stored: pd.DataFrame, history: History) -> pd.DataFrame:
    """Return the latest `stored` ruling on each text and question, whoever made it.

    The columns are `item`, `question`, `answer` and `reason`.
    """
    rulings = stored[stored["kind"] == "ruling"].assign(annotator="")
    used = _used(read_under(history, rulings).responses)
    table = used.assign(answer=used["response"], reason=used["note"])
    return table[["item", "question", "answer", "reason"]].sort_values(
        ["item", "question"], ignore_index=True
    )


def find_excluded(exclude: Mapping[str, str], annotators: Iterable[str]) -> dict[str, str]:
    """Return the config's `exclude`, with each name spelled as it is in `annotators`.

    Raises:
        InputError: If a name is unknown, since a misspelled one would exclude nobody.
    """
    known = list(annotators)
    names = Names(known)
    for name in exclude:
        if name not in names:
            fix = suggestion(name, known) if known else "Remove it until they have answered."
            raise InputError(f"`annotation.exclude`: the study has no annotator {name!r}. {fix}")
    return {names.spell(name): reason for name, reason in exclude.items()}


def _used(records: pd.DataFrame) -> pd.DataFrame:
    return records[records["outcome"] == "used"]


def _from_other_rounds(records: pd.DataFrame, history: History) -> pd.DataFrame:
    """Return the latest responses in rounds that are not read, with that as their outcome."""
    pilots = [name for name in records["round"].unique() if is_pilot(name)]
    records = records.assign(
        meaning=history.meanings(records),
        question=history.current_ids(records),
        outcome=records["round"].isin(pilots).map({True: "pilot", False: "other_round"}),
    )
    return records.drop_duplicates(["annotator", "item", "meaning", "round"], keep="last")


def _find_rounds(names: Iterable[str], known: set[str]) -> set[str]:
    folded = {fold(name): name for name in known}
    for name in names:
        if fold(name) not in folded:
            fix = suggestion(name, sorted(known)) if known else "Run `discovery sheets` first."
            raise InputError(f"The study has no round {name!r}. {fix}")
    return {folded[fold(name)] for name in names}


def _pass_order(records: pd.DataFrame, rounds: Iterable[Round]) -> tuple[str, ...]:
    """Return the orders in which the annotators of `records` saw the two layers.

    An annotator's first packet with a text decides, unless a later one shows both layers at once.
    """
    first: dict[tuple[str, str], str] = {}
    orders: dict[tuple[str, str], str] = {}
    packets = [packet for round_ in rounds for packet in round_.assignments]
    for packet in packets:
        for item in packet.items:
            order = first.setdefault((packet.annotator, item), _ORDERS[packet.layers])
            shows_both = packet.layers == "both" and LABEL in packet.asked(item)
            orders[packet.packet, item] = _ORDERS["both"] if shows_both else order
    answered = records[["packet", "item"]].drop_duplicates().itertuples(index=False, name=None)
    return tuple(sorted({orders.get(key, "not recorded") for key in answered}))

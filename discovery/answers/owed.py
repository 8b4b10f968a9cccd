"""The answers that each annotator still owes under the newest codebook."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from discovery.answers.revisions import History, read_under
from discovery.answers.rounds import Assignment, Round, pass_of, questions_of
from discovery.answers.store import by_people
from discovery.codebook.model import Codebook

_PERSON = ["round", "annotator"]
_QuestionsByItem = dict[str, list[str]]


@dataclass(frozen=True)
class Debt:
    """What one annotator owes in one round. A skip is a response, so it is not owed.

    Attributes:
        items: The texts that they were sent or have answered.
        questions: The questions of the layers that they were sent or have answered.
        expected: The number of responses that are due in all, including those given.
        missing: The questions without a valid response, by item.
        unsent: How many of the missing are in no packet of theirs in their present meaning.
            `sheets --missing` asks for those.
        declined: The texts on which they skipped every question.
    """

    round: str
    annotator: str
    items: tuple[str, ...]
    questions: tuple[str, ...]
    expected: int
    missing: dict[str, list[str]]
    unsent: int
    declined: frozenset[str] = frozenset()

    @property
    def owed(self) -> int:
        """The number of missing responses."""
        return _count(self.missing)

    def is_settled(self, item: str, question: str) -> bool:
        """Return whether a response to `question` on `item` was due, and is no longer owed."""
        was_due = item in self._items and question in self.questions
        return was_due and question not in self.missing.get(item, ())

    @cached_property
    def _items(self) -> frozenset[str]:
        return frozenset(self.items)


def find_debts(
    stored: pd.DataFrame, rounds: Mapping[str, Round], versions: Sequence[Codebook]
) -> list[Debt]:
    """Return a debt for everyone who has a packet or an answer, sorted by round and name.

    Args:
        stored: Every stored record.
        rounds: The study's rounds, by name.
        versions: Every version of the codebook, oldest first.
    """
    history, records = History(versions, versions[-1]), by_people(stored)
    packets = _packets_by_person(records, rounds)
    given = _by_person(records)
    valid = _by_person(read_under(history, records, rounds_apart=True).responses)
    # Examples and declined texts cannot be asked again, so what they lack is not owed.
    examples = _by_person(records[history.on_examples(records)])
    declined = _by_person(_wholly_skipped(records, versions))
    debts = []
    for person in sorted({*packets, *given}):
        excused = versions[-1].example_items.union(examples[person], declined[person])
        debt = _debt(person, packets[person], given[person], valid[person], excused, versions)
        debts.append(replace(debt, declined=frozenset(declined[person])))
    return debts


def taken_places(stored: pd.DataFrame, round_: Round) -> dict[str, Assignment]:
    """Return the crowd packets of `round_` that `stored` answers are from, by their placeholder."""
    returned = set(by_people(stored)["packet"].unique())
    return {s.annotator: s for s in round_.assignments if s.crowd and s.packet in returned}


def _packets_by_person(
    records: pd.DataFrame, rounds: Mapping[str, Round]
) -> defaultdict[tuple[str, str], list[Assignment]]:
    packets = defaultdict(list)
    returned_by = records.groupby("packet")["annotator"].unique().to_dict()
    for round_ in rounds.values():
        taken = taken_places(records, round_)
        for packet in round_.assignments:
            # A crowd's place is owed by its placeholder until somebody sends in a packet of it.
            is_taken = packet.crowd and packet.annotator in taken
            for name in returned_by.get(packet.packet, ()) if is_taken else [packet.annotator]:
                packets[packet.round, name].append(packet)
    return packets


def _wholly_skipped(records: pd.DataFrame, versions: Sequence[Codebook]) -> pd.DataFrame:
    """Return the records of the texts on which their annotator skipped every question."""
    text = [*_PERSON, "item"]
    latest = records[records["item"].isin(records.loc[records["status"] == "skipped", "item"])]
    latest = latest.drop_duplicates([*text, "question"], keep="last")
    latest = latest.assign(
        is_skip=latest["status"] == "skipped",
        asked=[len(versions[number - 1].questions) for number in latest["codebook"]],
    )
    by_text = latest.groupby(text)
    is_whole = by_text["is_skip"].transform("size") >= by_text["asked"].transform("min")
    return latest[is_whole & by_text["is_skip"].transform("all")]


def _by_person(records: pd.DataFrame) -> defaultdict[tuple[str, str], _QuestionsByItem]:
    """Return the questions that `records` answer, by round and annotator and then by item."""
    items, questions = records["item"].to_numpy(), records["question"].to_numpy()
    found: defaultdict[tuple[str, str], _QuestionsByItem] = defaultdict(dict)
    for person, rows in records.groupby(_PERSON).indices.items():
        theirs = found[person]
        for item, question in zip(items[rows], questions[rows], strict=True):
            theirs.setdefault(item, []).append(question)
    return found


def _debt(
    person: tuple[str, str],
    packets: list[Assignment],
    given: _QuestionsByItem,
    valid: _QuestionsByItem,
    excused: frozenset[str],
    versions: Sequence[Codebook],
) -> Debt:
    newest = versions[-1]
    layers = {packet.layers for packet in packets}
    layers |= {pass_of([question]) for question in set().union(*given.values())}
    due = {question for layer in layers for question in questions_of(layer, newest)}
    questions = tuple(question for question in newest.questions if question in due)
    sent = [item for packet in packets for item in packet.items]
    items = tuple(dict.fromkeys([*sent, *given]))
    missing = {}
    for item in items:
        lacking = [question for question in questions if question not in valid.get(item, ())]
        if lacking and item not in excused:
            missing[item] = lacking
    round_name, annotator = person
    return Debt(
        round=round_name,
        annotator=annotator,
        items=items,
        questions=questions,
        expected=_count(valid) + _count(missing),
        missing=missing,
        unsent=_count_unsent(missing, packets, versions),
    )


def _count_unsent(
    missing: _QuestionsByItem, packets: list[Assignment], versions: Sequence[Codebook]
) -> int:
    """Count the `missing` questions that none of `packets` asks in their present meaning."""
    asked: set[tuple[str, str]] = set()
    for packet in packets:
        as_sent = versions[packet.codebook - 1].questions
        for item in missing.keys() & packet.items:
            asked.update((item, as_sent[question].meaning) for question in packet.asked(item))
    meanings = {name: question.meaning for name, question in versions[-1].questions.items()}
    return sum(
        (item, meanings[question]) not in asked
        for item, questions in missing.items()
        for question in questions
    )


def _count(questions: _QuestionsByItem) -> int:
    return sum(len(on_item) for on_item in questions.values())

"""Who still owes what, under the newest codebook."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from discovery.annotation.records import Annotation
from discovery.annotation.revisions import History, read_under
from discovery.annotation.rounds import Round, pass_of, questions_of, read_rounds
from discovery.annotation.store import read_annotations
from discovery.codebook.model import Codebook
from discovery.study.folder import Folder


@dataclass(frozen=True)
class Debt:
    """One annotator's standing in one round. A skip is a response, so it is not owed."""

    round: str
    annotator: str
    items: tuple[str, ...]
    """The texts that they were sent or have answered."""
    questions: tuple[str, ...]
    """The questions of the layers that they were sent or have answered."""
    expected: int
    missing: dict[str, list[str]]
    """The questions without a valid response, by item."""
    unsent: int
    """How many of those no packet of theirs asks as it now stands: `sheets --missing` does."""

    @property
    def owed(self) -> int:
        return sum(map(len, self.missing.values()))

    def is_settled(self, item: str, question: str) -> bool:
        was_due = item in self.items and question in self.questions
        return was_due and question not in self.missing.get(item, ())


def owed(folder: Folder, versions: Sequence[Codebook]) -> list[Debt]:
    """Everyone who has a packet or an answer, by round and name; `owed` is 0 once they are done."""
    rounds = read_rounds(folder.rounds)
    theirs: dict[tuple[str, str], list[Annotation]] = defaultdict(list)
    for record in read_annotations(folder.annotations):
        if record.kind == "person":
            theirs[record.round, record.annotator].append(record)
    sent = {(name, a.annotator) for name, round_ in rounds.items() for a in round_.assignments}
    return [
        _debt(rounds.get(name, Round(name)), annotator, theirs[name, annotator], versions)
        for name, annotator in sorted({*sent, *theirs})
    ]


def _debt(
    round_: Round, annotator: str, records: list[Annotation], versions: Sequence[Codebook]
) -> Debt:
    newest = versions[-1]
    history = History(versions, newest)
    reading = read_under(history, records)
    packets = [packet for packet in round_.assignments if packet.annotator == annotator]
    done = {(response.item, response.question) for response in reading.responses}
    layers = {p.layers for p in packets} | {pass_of([record.question]) for record in records}
    questions = {question for layer in layers for question in questions_of(layer, newest)}
    meanings = {name: q.meaning for name, q in newest.questions.items() if name in questions}
    items = dict.fromkeys([*(i for p in packets for i in p.items), *(r.item for r in records)])
    # A text that has become an example cannot be asked again, so what it lacks is not owed.
    examples = newest.example_items | {r.item for r in records if history.was_example(r)}
    missing = {
        item: lacking
        for item in items
        if item not in examples and (lacking := [q for q in meanings if (item, q) not in done])
    }
    asked = set()
    for packet in packets:
        then = versions[packet.codebook - 1].questions
        asked |= {(item, then[q].meaning) for item in packet.items for q in packet.asked(item)}
    return Debt(
        round=round_.name,
        annotator=annotator,
        items=tuple(items),
        questions=tuple(meanings),
        expected=len(done) + sum(map(len, missing.values())),
        missing=missing,
        unsent=sum((item, meanings[q]) not in asked for item in missing for q in missing[item]),
    )

"""Returned responses beside each other and beside the store: new, known, changed or at odds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from discovery.annotation.checking import CheckedFile, Entry
from discovery.annotation.records import Annotation, is_pilot
from discovery.annotation.revisions import History


class Change(NamedTuple):
    earlier: Annotation
    later: Annotation
    place: str


@dataclass
class Comparison:
    new: list[Annotation] = field(default_factory=list)
    """Responses that the store lacks, or holds without this note."""
    known: int = 0
    changes: list[Change] = field(default_factory=list)


def set_aside_contradictions(files: Sequence[CheckedFile], history: History) -> None:
    """Two responses from one person to one question are both invalid: neither is the later."""
    given: dict[tuple[str, ...], dict[str, Entry]] = defaultdict(dict)
    for entry in (entry for file in files for entry in file.entries):
        given[_slot(entry.record, history)].setdefault(entry.record.response, entry)
    for file in files:
        sound = []
        for entry in file.entries:
            record = entry.record
            first, *others = given[_slot(record, history)].values()
            if not others:
                sound.append(entry)
            elif record.response != first.record.response:
                file.faults.append(
                    f"{entry.place}: {record.annotator!r} answers {record.response!r} here, but "
                    f"{first.record.response!r} in {first.place}. Keep only the one that holds."
                )
        file.invalid += len(file.entries) - len(sound)
        file.entries = sound


def compare(
    files: Sequence[CheckedFile], stored: Sequence[Annotation], history: History
) -> Comparison:
    earlier: dict[tuple[str, ...], list[Annotation]] = defaultdict(list)
    for record in stored:
        earlier[_slot(record, history)].append(record)
    result = Comparison()
    changes: dict[tuple[str, ...], Change] = {}
    for record, place in (entry for file in files for entry in file.entries):
        slot = _slot(record, history)
        before = earlier[slot]
        if not before:
            result.new.append(record)
            before.append(record)
        elif before[-1].response != record.response:
            changes.setdefault(slot, Change(before[-1], record, place))
        elif record.note and all(record.note != other.note for other in before):
            # Only the note is new: the answer keeps the version that it was given under.
            result.new.append(before[-1].model_copy(update={"note": record.note}))
            before.append(result.new[-1])
        else:
            result.known += 1
    result.changes = list(changes.values())
    return result


def _slot(record: Annotation, history: History) -> tuple[str, ...]:
    """Two records in one slot answer the same thing. Rounds are pooled, but each pilot is apart."""
    pool = record.round if is_pilot(record.round) else ""
    return pool, record.annotator, record.item, history.meaning(record)

"""The rules for one slot, each on its smallest case. All answers here are simulated."""

import pytest

from discovery.answers.merge_rules import NO_TIME, Cell, Entry, Outcome, Slot


def record(response="favor", time=NO_TIME, *, note="", kind="person", packet="p1"):
    return Entry(5, kind, packet, response, time, note, time if note else NO_TIME)


def cell(response="favor", time=NO_TIME, *, note="", kind="person", packet="p1", **others):
    is_timed = time != NO_TIME
    fields = {
        "is_blank": response == "withdrawn" and not is_timed,
        "is_download": is_timed,
        "was_noted": is_timed,
        "has_notes": True,
        "is_mostly_stored": True,
        "file_line": None,
    }
    return Cell(0, kind, packet, response, time, note, time, **(fields | others))


ANSWERS = {
    "latest of two files": ([], [cell(time=1), cell("against", 2)], ["OUTRANKED", "NEW"]),
    "same answer, later": ([record(time=1)], [cell(time=2)], ["CONFIRMED"]),
    "other answer, later": ([record(time=1)], [cell("against", 2)], ["CHANGE"]),
    "other answer, earlier": ([record(time=2)], [cell("against", 1)], ["OUTDATED"]),
    "other answer, no time": ([record(time=2)], [cell("against")], ["CHANGE"]),
    "since corrected by table": ([record(time=2), record("against")], [cell(time=2)], ["OUTDATED"]),
    "gap, new file": ([record("withdrawn")], [cell()], ["NEW"]),
    "gap, old file": ([record("withdrawn")], [cell(file_line=0)], ["CHANGE"]),
    "blank in a corrected copy": ([record()], [cell("withdrawn")], ["CHANGE"]),
    "blank in an older file": ([record()], [cell("withdrawn", file_line=0)], []),
    "blank in another packet": ([record()], [cell("withdrawn", packet="p2")], []),
    "blank in another part": ([record()], [cell("withdrawn", is_mostly_stored=False)], []),
    "blank in a download": ([record()], [cell("withdrawn", is_download=True)], []),
    "ruling on a skipped dispute": (
        [record("skip", 2, kind="ruling")],
        [cell("favor", 1, kind="ruling", packet="p2")],
        ["NEW"],
    ),
    "skip of a settled dispute": (
        [record("favor", 1, kind="ruling")],
        [cell("skip", 2, kind="ruling", packet="p2")],
        [],
    ),
}
NOTES = {
    "new": ([record(note="Hm.")], cell(note="Ironic?"), Outcome.NEW),
    "earlier": ([record(time=2, note="Hm.")], cell(time=1, note="Ironic?"), Outcome.OUTDATED),
    "had before": ([record(note="Hm."), record(note="No.")], cell(note="Hm."), Outcome.IGNORED),
    "deleted in a download": ([record(time=1, note="Hm.")], cell(time=2), Outcome.CHANGE),
    "deleted in a corrected copy": ([record(note="Hm.")], cell(), Outcome.CHANGE),
    "missing from another packet": ([record(note="Hm.")], cell(packet="p2"), Outcome.IGNORED),
}


@pytest.mark.parametrize(("stored", "cells", "expected"), ANSWERS.values(), ids=ANSWERS)
def test_answers(stored, cells, expected):
    assert [outcome.name for _, outcome in Slot(stored, cells).answer_outcomes()] == expected


@pytest.mark.parametrize(("stored", "arriving", "expected"), NOTES.values(), ids=NOTES)
def test_notes(stored, arriving, expected):
    assert list(Slot(stored, [arriving]).note_outcomes()) == [(arriving, expected)]

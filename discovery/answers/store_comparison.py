"""Comparing arriving records with each other and with the stored ones.

Records are grouped into slots. Most slots need no decision, and are handled as whole columns. Each
of the others is decided by the rules in `merge_rules`.
"""

from collections import defaultdict
from dataclasses import fields
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.answers.merge_rules import NO_TIME, Cell, Entry, Outcome, Slot, contradicting
from discovery.answers.revisions import History
from discovery.answers.rounds import is_pilot
from discovery.errors import InputError

_EntryType = TypeVar("_EntryType", bound=Entry)
_CONTENT = ["response", "changed", "note", "noted"]


class StoreComparison(NamedTuple):
    """How arriving records relate to the stored ones.

    Attributes:
        added: The responses and notes that the store lacks, and the changes that were accepted.
        timing: Records that change no answer, to be stored before `added`: a known answer's later
            time, the clearing of one that was never collected, and one that another file outdates.
        known: The number of responses that the store already has.
        changed: The records that differ from the stored one, whose response is in the column
            `earlier`. Where `is_note` is set, the answer stands, and `earlier` is a deleted note.
        outdated: The records that differ from a later one, and so do not count.
        overriding: The records whose later time sets them above another answer or note from the
            same packet. Where `is_note` is set, it is the note.
    """

    added: pd.DataFrame
    timing: pd.DataFrame
    known: int
    changed: pd.DataFrame
    outdated: pd.DataFrame
    overriding: pd.DataFrame


def contradictions(records: pd.DataFrame, history: History) -> pd.Series:
    """Find the `records` that share a slot and differ, where no time says which is the later.

    Returns:
        For each such record, the index of the first record in its slot.
    """
    records = records.assign(slot=_slots(history, records), line=records.index)
    shared = records[records["slot"].duplicated(keep=False)]
    differing = shared[shared.groupby("slot")["response"].transform("nunique") > 1]
    firsts: dict[int, int] = {}
    for cells in _entries_by_slot(differing, Entry).values():
        rivals = contradicting(cells)
        firsts |= {cell.line: rivals[0].line for cell in rivals}
    return pd.Series(firsts, dtype=int).sort_index()


def compare_with_store(
    arriving: pd.DataFrame,
    blanks: pd.DataFrame,
    stored: pd.DataFrame,
    history: History,
    *,
    replace: bool,
    ignore_times: bool = False,
) -> StoreComparison:
    """Merge arriving records with the stored ones, answer by answer.

    Args:
        arriving: The responses and clearings in the files, without contradictions.
        blanks: The other empty cells of those files, as records with the status `withdrawn`.
        stored: The records that were collected before.
        history: The codebook's versions.
        replace: Whether a change to a stored answer, or the deletion of a note, is accepted.
        ignore_times: Whether a record that is older than the stored one is a change like any other.
    """
    columns = list(stored.columns)
    slots = _slots(history, stored, arriving, blanks)
    stored = stored.assign(slot=slots[: len(stored)], line=range(len(stored)))
    # A stored note without a time of its own has that of its answer.
    is_implied = (stored["noted"] == "") & (stored["note"] != "")
    stored["noted"] = stored["noted"].mask(is_implied, stored["changed"])
    current = stored.drop_duplicates("slot", keep="last").set_index("slot")

    cells = pd.concat([arriving.assign(is_blank=False), blanks.assign(is_blank=True)])
    cells = cells.assign(slot=slots[len(stored) :]).reset_index(drop=True)
    cells = _with_latest_notes(cells, stored[:0] if ignore_times else stored)
    cells["is_stored"] = cells["slot"].isin(current.index)
    cells = cells[cells["is_stored"] | ~cells["is_blank"]].reset_index(drop=True)
    before = current[_CONTENT].reindex(cells["slot"], fill_value="").set_axis(cells.index)

    cells["outcome"], cells["note_outcome"] = _outcomes(cells, before, stored, ignore_times)
    cells["earlier"], cells["earlier_note"] = before["response"], before["note"]
    return _comparison(cells, current, columns, replace)


def refuse_stale_columns(new: pd.DataFrame, stored: pd.DataFrame, history: History) -> None:
    """Refuse `new` answers from a plain table that repeat `stored` ones on a redefined question.

    A plain table names no codebook version, so an old column could pass for fresh answers.

    Raises:
        InputError: If all the answers on such a question are repeats.
    """
    key = ["annotator", "item", "question"]
    columns = [*key, "codebook", "response"]
    from_tables, latest = new[new["packet"] == ""], stored.drop_duplicates(key, keep="last")
    now = from_tables[columns].assign(meaning=history.meanings(from_tables))
    then = latest[columns].assign(meaning=history.meanings(latest))
    both = now.merge(then, on=key, suffixes=("", "_then"))
    both = both[both["meaning"] != both["meaning_then"]]
    for (question, old, version), rows in both.groupby(["question", "codebook_then", "codebook"]):
        if (rows["response"] == rows["response_then"]).all():
            raise InputError(
                f"The answers on {question!r} all repeat those given under codebook v{old}, where "
                f"it meant something else than in v{version}. Nothing was stored. Say which "
                f"version they were given under: --codebook {old} or --codebook {version}."
            )


def _outcomes(
    cells: pd.DataFrame, before: pd.DataFrame, stored: pd.DataFrame, ignore_times: bool
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the `Outcome` of each cell's answer and note, given what its slot had `before`."""
    is_new_and_alone = ~cells["is_stored"] & ~cells["slot"].duplicated(keep=False)
    is_identical = (cells[_CONTENT].to_numpy() == before.to_numpy()).all(axis=1)
    to_decide = cells["slot"].isin(cells["slot"][~is_new_and_alone & ~is_identical])
    answers = np.select([to_decide, is_identical], [Outcome.IGNORED, Outcome.SAME], Outcome.NEW)
    notes = np.full(len(cells), Outcome.IGNORED)
    if not to_decide.any():
        return answers, notes

    undecided = _with_cell_fields(cells, stored)[to_decide]
    histories = _entries_by_slot(stored[stored["slot"].isin(undecided["slot"])], Entry)
    for number, arriving in _entries_by_slot(undecided, Cell).items():
        slot = Slot(histories.get(number, []), arriving, ignore_times)
        for cell, outcome in slot.answer_outcomes():
            answers[cell.line] = outcome
        for cell, outcome in slot.note_outcomes():
            notes[cell.line] = outcome
    return answers, notes


def _comparison(
    cells: pd.DataFrame, current: pd.DataFrame, columns: list[str], replace: bool
) -> StoreComparison:
    """Turn the outcomes of `cells` into the records to store, with `columns`, and to report."""

    def having(outcome: Outcome) -> pd.DataFrame:
        return cells[cells["outcome"] == outcome]

    new, changes, outranked = having(Outcome.NEW), having(Outcome.CHANGE), having(Outcome.OUTRANKED)
    accepted = changes if replace else changes[:0]

    # A cell that is stored brings its own note. In the other slots, the stored record is kept, and
    # with it its codebook version. It is stored again if it takes a later time or another note.
    notes = cells[cells["note_outcome"].isin([Outcome.NEW, Outcome.CONFIRMED, Outcome.CHANGE])]
    notes = notes[~notes["slot"].isin(pd.concat([new["slot"], accepted["slot"]]))]
    deletions = notes[notes["note_outcome"] == Outcome.CHANGE]
    kept = _updated(
        current, having(Outcome.CONFIRMED), notes if replace else notes.drop(deletions.index)
    )
    is_renoted = (kept["note"] != current["note"][kept.index]) & (kept["status"] != "withdrawn")

    is_clearing = new["status"] == "withdrawn"
    added = [new[~is_clearing], kept[is_renoted], accepted]
    first_answers = outranked[~outranked["is_stored"]].sort_values("changed", kind="stable")
    timing = [first_answers, new[is_clearing], kept[~is_renoted]]
    is_known = (
        (cells["response"] == cells["earlier"])
        & (cells["status"] != "withdrawn")
        & (cells["outcome"] != Outcome.IGNORED)
        & ~cells["slot"].isin(kept.index[is_renoted])
    )
    deletions = deletions.assign(earlier=deletions["earlier_note"], is_note=True)
    return StoreComparison(
        added=pd.concat([part[columns] for part in added], ignore_index=True),
        timing=pd.concat([part[columns] for part in timing], ignore_index=True),
        known=int(is_known.sum()),
        changed=pd.concat([changes.assign(is_note=False), deletions]),
        outdated=pd.concat([having(Outcome.OUTDATED), outranked]),
        overriding=_overriding(cells, current),
    )


def _overriding(cells: pd.DataFrame, current: pd.DataFrame) -> pd.DataFrame:
    """Return the `cells` whose time sets them above an answer or note from the same packet."""
    parts = []
    for outcome, time in ("outcome", "changed"), ("note_outcome", "noted"):
        taken = cells[cells["is_stored"] & cells[outcome].isin([Outcome.NEW, Outcome.CHANGE])]
        before = current.loc[taken["slot"]].set_axis(taken.index)
        is_timed = (taken[time] != "") & (before[time] != "")
        is_same_packet = taken["packet"] == before["packet"]
        parts.append(taken[is_timed & is_same_packet].assign(is_note=time == "noted"))
    return pd.concat(parts)


def _updated(current: pd.DataFrame, times: pd.DataFrame, notes: pd.DataFrame) -> pd.DataFrame:
    """Return the `current` records that take the time of a cell in `times`, or one's note."""
    times, notes = times.set_index("slot"), notes.set_index("slot")
    records = current[current.index.isin(times.index.union(notes.index))].copy()
    records.loc[times.index, "changed"] = times["changed"]
    records.loc[notes.index, ["note", "noted"]] = notes[["note", "noted"]]
    return records


def _with_latest_notes(cells: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Give the `cells` of downloads the latest note on their text, from any file or `stored`."""
    key, note = ["annotator", "item", "packet"], ["note", "noted"]
    timed = pd.concat([table.loc[table["noted"] != "", key + note] for table in (stored, cells)])
    timed = timed.iloc[np.argsort(_instants(timed["noted"]), kind="stable")]
    latest = cells[key].merge(timed.drop_duplicates(key, keep="last"), "left", key)
    has_one = cells["is_download"].to_numpy() & latest["noted"].notna().to_numpy()
    columns = {name: cells[name].mask(has_one, latest[name].to_numpy()) for name in note}
    return cells.assign(**columns)


def _with_cell_fields(cells: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Add the fields of a `Cell` that no column has yet."""
    is_stored = cells["is_stored"].astype(float).mask(cells["is_blank"])
    share_stored = is_stored.groupby([cells["file"], cells["annotator"]]).transform("mean")
    first_lines = stored.groupby("source_hash")["line"].min().to_dict()
    lines = pd.Series(map(first_lines.get, cells["source_hash"]), cells.index, dtype=object)
    return cells.assign(
        line=cells.index,
        was_noted=cells["noted"] != "",
        is_mostly_stored=share_stored > 0.5,
        file_line=lines,
    )


def _entries_by_slot(records: pd.DataFrame, kind: type[_EntryType]) -> dict[int, list[_EntryType]]:
    """Return the rows of `records` as objects, each field taken from the column of its name."""
    times = {"time": _instants(records["changed"]), "note_time": _instants(records["noted"])}
    records = records.assign(**times)
    entries = map(kind, *(records[field.name].tolist() for field in fields(kind)))
    by_slot = defaultdict(list)
    for slot, entry in zip(records["slot"].tolist(), entries, strict=True):
        by_slot[slot].append(entry)
    return by_slot


def _instants(times: pd.Series) -> NDArray[np.int64]:
    """Return ISO `times` as numbers, with `NO_TIME` for those that are empty or no times."""
    codes, distinct = pd.factorize(times)
    parsed = pd.to_datetime(distinct, format="ISO8601", utc=True, errors="coerce").as_unit("us")
    return np.asarray(np.where(parsed.isna(), NO_TIME, parsed.asi8)[codes])


def _slots(history: History, *tables: pd.DataFrame) -> NDArray[np.int64]:
    """Return the number of the slot of each row, through all the `tables` in turn.

    Rounds share their slots, but each pilot has its own, and all adjudicators count as one
    annotator.
    """
    names = ["kind", "round", "annotator", "item", "codebook", "question"]
    key = pd.concat([table[names] for table in tables], ignore_index=True)
    pilots = [name for name in key["round"].unique() if is_pilot(name)]
    pilot = key["round"].where(key["round"].isin(pilots), "")
    annotator = key["annotator"].where(key["kind"] != "ruling", "")
    return np.asarray(key.groupby([pilot, annotator, "item", history.meanings(key)]).ngroup())

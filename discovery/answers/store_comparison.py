"""Comparing arriving records with each other and with the stored ones.

Two records share a *slot* if one annotator gave both on one text and one meaning of a question.
Rounds share their slots, but each pilot has its own, and all adjudicators count as one annotator.

A download from a browser has a time for each answer, clearing and note. The latest in a slot holds,
so the order in which downloads are collected does not matter. Between records without times, or
with the same time, only the researcher can decide.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.answers.revisions import History
from discovery.answers.rounds import is_pilot
from discovery.errors import InputError

_SHEET = ["file", "annotator"]
_NO_TIME = 0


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
    """

    added: pd.DataFrame
    timing: pd.DataFrame
    known: int
    changed: pd.DataFrame
    outdated: pd.DataFrame


def contradictions(records: pd.DataFrame, history: History) -> pd.Series:
    """Find the `records` that share a slot and differ, where no time says which is the later.

    Returns:
        For each such record, the index of the first record in its slot.
    """
    slots = pd.Series(_slots(history, records), records.index)
    times = pd.Series(_instants(records["changed"]), records.index)
    may_hold = (times == _NO_TIME) | (times == times.groupby(slots).transform("max"))
    slots = slots[may_hold & ~_yields_to_a_ruling(records.set_axis(slots), records[:0])]
    differs = records["response"][slots.index].groupby(slots).transform("nunique") > 1
    return slots.index.to_series()[differs].groupby(slots[differs]).transform("first")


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
    # From here on, the index of each table is the slot.
    slots = _slots(history, stored, arriving, blanks)
    stored_slots, arriving_slots, blank_slots = np.split(
        slots, [len(stored), len(stored) + len(arriving)]
    )
    implied = stored["changed"].where(stored["note"] != "", "")
    stored = stored.assign(noted=stored["noted"].where(stored["noted"] != "", implied))
    stored = stored.set_axis(stored_slots)
    cells = pd.concat([arriving.set_axis(arriving_slots), blanks.set_axis(blank_slots)])
    cells = _with_latest_notes(cells, stored[:0] if ignore_times else stored)
    cells = cells.assign(is_new_file=~cells["source_hash"].isin(stored["source_hash"]))
    arriving, blanks = cells[: len(arriving)], cells[len(arriving) :]
    latest = _last_in_slot(stored)
    is_copy = _in_corrected_copies(cells, arriving, stored)
    cells = cells.assign(is_copy=is_copy)
    blanks = blanks[is_copy[len(arriving) :] & ~blanks.index.isin(arriving.index)]

    # Each slot has one candidate: the latest in the files, or else a blank that takes it back.
    arriving = arriving[~_yields_to_a_ruling(arriving, latest)]
    taken_back = blanks[~blanks["is_download"]]
    offered = pd.concat([arriving, taken_back])
    is_best = _is_latest(offered.index, _instants(offered["changed"]))
    best, others = offered[is_best], offered[~is_best]
    others = others[others["response"].to_numpy() != _at(best, others, "response")]

    before = _at(latest, best, "response")
    is_cleared, differs = (best["status"] == "withdrawn").to_numpy(), best["response"] != before
    order = _order(best, stored, "changed", ignore_times)
    was_open = _at(latest.assign(is_open=_leaves_open(latest)), best, "is_open", False)
    order[was_open & ~_leaves_open(best) & (best["packet"] != _at(latest, best, "packet"))] = 1
    is_vacant = was_open | (before == "withdrawn")
    fills = is_vacant & ~is_cleared & ((order > 0) | ((order == 0) & best["is_new_file"]))
    is_first = ((before == "") | (differs & fills)).to_numpy()
    is_change = differs.to_numpy() & ~is_first & (order >= 0)
    is_written = is_first | (is_change & replace)

    # The other slots keep their record, and with it their version. It may gain a time or a note.
    kept = latest[latest.index.isin(cells.index) & ~latest.index.isin(best.index[is_written])]
    confirmed = best[~differs & (order > 0)]
    notes = _note_changes(cells[cells.index.isin(kept.index)], stored, ignore_times)
    deleted = notes[(notes["note"] == "") & (notes["earlier"] != "")]
    notes = notes if replace else notes.drop(deleted.index)
    kept = kept[kept.index.isin(confirmed.index) | kept.index.isin(notes.index)].copy()
    kept.loc[confirmed.index, "changed"] = confirmed["changed"]
    kept.loc[notes.index, ["note", "noted"]] = notes[["note", "noted"]]
    has_new_note = kept.index.isin(notes.index[notes["note"] != notes["earlier"]])
    has_new_note &= (kept["status"] != "withdrawn").to_numpy()

    changed = best.assign(earlier=before, is_note=False)[is_change]
    added = [best[is_first & ~is_cleared], kept[has_new_note], best[is_change & replace]]
    replaced = others[~others.index.isin(stored.index)].sort_values("changed", kind="stable")
    timing = [replaced, best[is_first & is_cleared], kept[~has_new_note]]
    is_known = (arriving["response"] == _at(latest, arriving, "response")) & ~arriving.index.isin(
        kept.index[has_new_note]
    )
    return StoreComparison(
        added=pd.concat([part[stored.columns] for part in added], ignore_index=True),
        timing=pd.concat([part[stored.columns] for part in timing], ignore_index=True),
        known=int((is_known & (arriving["status"] != "withdrawn")).sum()),
        changed=pd.concat([changed, deleted.assign(is_note=True)]),
        outdated=pd.concat([best[differs & (order < 0)], others]),
    )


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


def _last_in_slot(records: pd.DataFrame) -> pd.DataFrame:
    return records[~records.index.duplicated(keep="last")]


def _at(table: pd.DataFrame, records: pd.DataFrame, column: str, absent: object = "") -> Any:
    """Return the `column` that `table` has in the slot of each of `records`, as an array."""
    return table[column].reindex(records.index, fill_value=absent).to_numpy()


def _instants(times: pd.Series) -> NDArray[np.int64]:
    """Return ISO `times` as numbers, with `_NO_TIME` for those that are empty or no times."""
    codes, distinct = pd.factorize(times)
    parsed = pd.to_datetime(distinct, format="ISO8601", utc=True, errors="coerce").as_unit("us")
    return np.asarray(np.where(parsed.isna(), _NO_TIME, parsed.asi8)[codes])


def _is_latest(slots: pd.Index, times: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Mark the row with the latest time in each slot, and the first such row if several have it."""
    ranked = np.argsort(-times, kind="stable")
    is_latest = np.zeros(len(slots), dtype=bool)
    is_latest[ranked] = ~slots[ranked].duplicated()
    return is_latest


def _order(
    records: pd.DataFrame, stored: pd.DataFrame, column: str, ignore_times: bool
) -> NDArray[np.int64]:
    """Compare the times in `column`: 1 if a record is later than its slot, -1 if earlier, else 0.

    A correction that was stored without a time is later than all that its slot had by then.
    """
    times = _instants(records[column])
    had = pd.Series(_instants(stored[column]), stored.index).groupby(level=0).agg(["max", "last"])
    newest, current = (_at(had, records, name, _NO_TIME) for name in ("max", "last"))
    is_earlier = (times != _NO_TIME) & ((times < newest) | (current < newest)) & (not ignore_times)
    return np.where(times > newest, 1, -is_earlier.astype(int))


def _leaves_open(records: pd.DataFrame) -> pd.Series:
    """Return whether each record is an adjudicator's skip or clearing, which settles nothing."""
    return (records["kind"] == "ruling") & records["status"].isin(["skipped", "withdrawn"])


def _yields_to_a_ruling(records: pd.DataFrame, latest: pd.DataFrame) -> NDArray[np.bool_]:
    """Mark the `records` that leave a dispute open, where another packet or a table settles it."""
    is_open = (_leaves_open(records) & (records["packet"] != "")).to_numpy()
    if not is_open.any():
        return np.asarray(is_open)
    both = pd.concat([latest, records])
    rulings = _last_in_slot(both[~_leaves_open(both)])
    is_elsewhere = records["packet"].to_numpy() != _at(rulings, records, "packet")
    return np.asarray(is_open & records.index.isin(rulings.index) & is_elsewhere)


def _with_latest_notes(cells: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Give the `cells` of downloads the latest note on their text, from any file or `stored`."""
    key, note = ["annotator", "item", "packet"], ["note", "noted"]
    timed = pd.concat([table.loc[table["noted"] != "", key + note] for table in (stored, cells)])
    timed = timed.iloc[np.argsort(_instants(timed["noted"]), kind="stable")]
    latest = cells[key].merge(timed.drop_duplicates(key, keep="last"), "left", key)
    has_one = cells["is_download"].to_numpy() & latest["noted"].notna().to_numpy()
    columns = {name: cells[name].mask(has_one, latest[name].to_numpy()) for name in note}
    return cells.assign(**columns)


def _in_corrected_copies(
    cells: pd.DataFrame, arriving: pd.DataFrame, stored: pd.DataFrame
) -> NDArray[np.bool_]:
    """Mark the `cells` that are in a corrected copy of the file that their stored answer is from.

    A file is such a copy if it is of the same packet, if any, and most of its cells are already
    stored. It corrects nothing that came in after it was first collected. A blank in any other file
    only means that the file does not have that answer.
    """
    stored = stored.assign(line=range(len(stored)))
    latest = _last_in_slot(stored)
    first_line = cells["source_hash"].map(stored.groupby("source_hash")["line"].min())
    is_older = first_line.to_numpy(dtype=float) < _at(latest, cells, "line", 0)
    is_stored = arriving.index.isin(latest.index)
    share_stored = arriving.assign(is_stored=is_stored).groupby(_SHEET)["is_stored"].mean()
    in_copy = pd.MultiIndex.from_frame(cells[_SHEET]).isin(share_stored.index[share_stored > 0.5])
    standing = latest[latest["status"] != "withdrawn"]
    is_same_packet = cells["packet"].to_numpy() == _at(standing, cells, "packet")
    return np.asarray(in_copy & cells.index.isin(standing.index) & is_same_packet & ~is_older)


def _note_changes(cells: pd.DataFrame, stored: pd.DataFrame, ignore_times: bool) -> pd.DataFrame:
    """Return the cell in each slot whose note, or note's time, should replace the `earlier` one."""
    is_untimed_blank = cells["is_download"] & (cells["note"] == "")
    cells = cells[(cells["noted"] != "") | (cells["has_notes"] & ~is_untimed_blank)]
    cells = _last_in_slot(cells.iloc[np.argsort(cells["note"].to_numpy() != "", kind="stable")])
    cells = cells.assign(earlier=_at(_last_in_slot(stored), cells, "note"))
    order = _order(cells, stored, "noted", ignore_times)
    # Without times, a note is new if its slot never had it, or has lost it.
    seen = pd.concat([stored["note"], cells["note"]]).reset_index().duplicated()[len(stored) :]
    is_new = ~seen.to_numpy() | (cells["is_new_file"] & (cells["earlier"] == ""))
    is_deleted = cells["is_copy"] | (cells["noted"] != "")
    is_change = is_new.where(cells["note"] != "", is_deleted) & (cells["note"] != cells["earlier"])
    return cells[(order > 0) | ((order == 0) & is_change)]


def _slots(history: History, *tables: pd.DataFrame) -> NDArray[np.int64]:
    """Return the number of the slot of each row, through all the `tables` in turn."""
    names = ["kind", "round", "annotator", "item", "codebook", "question"]
    key = pd.concat([table[names] for table in tables], ignore_index=True)
    pilots = [name for name in key["round"].unique() if is_pilot(name)]
    pilot = key["round"].where(key["round"].isin(pilots), "")
    annotator = key["annotator"].where(key["kind"] != "ruling", "")
    return np.asarray(key.groupby([pilot, annotator, "item", history.meanings(key)]).ngroup())

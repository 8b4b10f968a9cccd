"""Comparing arriving records with each other and with the stored ones.

Two records share a *slot* if one annotator gave both on one text and one meaning of a question.
Rounds share their slots, but each pilot has its own, and all adjudicators count as one annotator.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.answers.revisions import History
from discovery.answers.rounds import is_pilot
from discovery.errors import InputError

_SHEET = ["file", "annotator"]


class StoreComparison(NamedTuple):
    """How arriving records relate to the stored ones.

    Attributes:
        new: The responses that the store lacks, or holds without their note.
        known: The number of responses that the store already has.
        changed: The records that differ from the stored one, whose response is in the column
            `earlier`. Where `is_note` is set, the answer stands, and `earlier` is a deleted note.
        outdated: The number of differences that are older than the stored answer, so no changes.
    """

    new: pd.DataFrame
    known: int
    changed: pd.DataFrame
    outdated: int


def contradictions(records: pd.DataFrame, history: History) -> pd.Series:
    """Find the `records` that share a slot but differ. All are invalid, since none is the later.

    Returns:
        For each such record, the index of the first record in its slot.
    """
    slots = pd.Series(_slots(history, records), records.index)
    differs = records["response"].groupby(slots).transform("nunique") > 1
    return records.index.to_series()[differs].groupby(slots[differs]).transform("first")


def compare_with_store(
    arriving: pd.DataFrame, blanks: pd.DataFrame, stored: pd.DataFrame, history: History
) -> StoreComparison:
    """Sort arriving records into new, known, changed and outdated ones.

    Args:
        arriving: The records of the files that are being collected, without contradictions.
        blanks: The empty cells of those files, as records with the status `withdrawn`.
        stored: The records that were collected before.
        history: The codebook's versions.
    """
    # From here on, the index of each table is the slot.
    slots = _slots(history, stored, arriving, blanks)
    stored_slots, arriving_slots, blank_slots = np.split(
        slots, [len(stored), len(stored) + len(arriving)]
    )
    stored = stored.set_axis(stored_slots)
    arriving = arriving.set_axis(arriving_slots)
    blanks = blanks.set_axis(blank_slots)
    latest = _last_in_slot(stored)

    # A record is the first in its slot if that is empty, or if a new file fills it again.
    is_new_file = ~arriving["source_hash"].isin(stored["source_hash"]).to_numpy()
    is_refilled = is_new_file & arriving.index.isin(latest.index[latest["status"] == "withdrawn"])
    is_first = (is_refilled | ~arriving.index.isin(stored.index)) & ~arriving.index.duplicated()
    first, repeated = arriving[is_first][stored.columns], arriving[~is_first]
    earlier = _last_in_slot(pd.concat([latest, first])).loc[repeated.index]
    differs = earlier["response"].to_numpy() != repeated["response"].to_numpy()

    # A repeated answer is still new if it brings a note that its slot never had, or has lost.
    notes = pd.concat([stored["note"], first["note"], repeated["note"]]).reset_index()
    is_unseen_note = ~notes.duplicated().to_numpy()[len(stored) + len(first) :]
    is_restored_note = is_new_file[~is_first] & (earlier["note"] == "").to_numpy()
    has_note = (repeated["note"] != "").to_numpy()
    adds_note = ~differs & has_note & (is_unseen_note | is_restored_note)
    # It then keeps the codebook version that it was first given under.
    noted = earlier[adds_note].assign(note=repeated["note"].to_numpy()[adds_note])
    positions = np.concatenate([np.flatnonzero(is_first), np.flatnonzero(~is_first)[adds_note]])
    new = pd.concat([first, noted]).set_axis(positions).sort_index()

    replaced = repeated.assign(earlier=earlier["response"].to_numpy(), is_note=False)[differs]
    changed = pd.concat([replaced, *_taken_back(arriving, blanks, latest)])
    changed = changed[~changed.index.duplicated()]
    stored_time = latest["changed"].reindex(changed.index, fill_value="")
    is_outdated = (changed["changed"] != "") & (changed["changed"] < stored_time)
    return StoreComparison(
        new=new,
        known=int((~differs & ~adds_note).sum()),
        changed=changed[~is_outdated],
        outdated=int(is_outdated.sum()),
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


def _taken_back(
    arriving: pd.DataFrame, blanks: pd.DataFrame, latest: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the stored answers, and the stored notes, that a corrected copy of a file lacks.

    A file is such a copy if it is of the same packet, if any, and most of its cells are already
    stored. A blank in any other file only means that the file does not have that answer.
    """
    is_stored = arriving.index.isin(latest.index)
    share_stored = arriving.assign(is_stored=is_stored).groupby(_SHEET)["is_stored"].mean()
    copies = share_stored.index[share_stored > 0.5]
    standing = latest[latest["status"] != "withdrawn"]

    def in_copies(cells: pd.DataFrame) -> pd.DataFrame:
        cells = cells[cells.index.isin(standing.index)]
        cells = cells[pd.MultiIndex.from_frame(cells[_SHEET]).isin(copies)]
        return cells[cells["packet"].to_numpy() == standing.loc[cells.index, "packet"].to_numpy()]

    cleared = in_copies(blanks[~blanks.index.isin(arriving.index)])
    before = standing.loc[cleared.index]
    answers = cleared.assign(earlier=before["response"].to_numpy(), is_note=False)

    has_note = arriving.index.isin(arriving.index[arriving["note"] != ""])
    without_note = in_copies(arriving[arriving["has_notes"] & ~has_note])
    before = standing.loc[without_note.index]
    notes = without_note.assign(
        codebook=before["codebook"].to_numpy(),
        question=before["question"].to_numpy(),
        earlier=before["note"].to_numpy(),
        is_note=True,
    )
    return answers, notes[notes["earlier"] != ""]


def _slots(history: History, *tables: pd.DataFrame) -> NDArray[np.int64]:
    """Return the number of the slot of each row, through all the `tables` in turn."""
    names = ["kind", "round", "annotator", "item", "codebook", "question"]
    key = pd.concat([table[names] for table in tables], ignore_index=True)
    pilots = [name for name in key["round"].unique() if is_pilot(name)]
    pilot = key["round"].where(key["round"].isin(pilots), "")
    annotator = key["annotator"].where(key["kind"] != "ruling", "")
    return np.asarray(key.groupby([pilot, annotator, "item", history.meanings(key)]).ngroup())

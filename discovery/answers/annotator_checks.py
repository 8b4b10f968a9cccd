"""Checks on annotators: their attention checks, their pace, and signs of copied answers."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from discovery.agreement.checks import Caveat
from discovery.answers.rounds import Assignment
from discovery.corpus.texts import Text
from discovery.errors import counted
from discovery.progress import log

# Three times as fast as people read, so that no quick but honest reader is flagged.
WORDS_A_SECOND = 12
SECONDS_AN_ANSWER = 0.4
FEWEST_TIMED = 5
FEWEST_FOR_A_COPY = 30  # fewer answers are too often identical by honest agreement
_CELL = ["annotator", "item", "question"]


@dataclass(frozen=True)
class Conduct:
    """How one annotator worked.

    Attributes:
        texts: The number of texts that they answered.
        checks: The number of attention checks that they answered.
        failed_checks: How many of those they got wrong.
        median_seconds: Their median time on a text, or None if their form kept no time.
        timed: The number of texts whose time is known.
        rushed: How many of those were answered faster than they can be read.
        skipped: The number of texts on which they skipped every question.
    """

    annotator: str
    texts: int
    checks: int
    failed_checks: int
    median_seconds: float | None
    timed: int
    rushed: int
    skipped: int = 0

    def flags(self) -> Iterator[Caveat]:
        """Yield a warning for each of: failing a check, and skipping or rushing most texts."""
        who = self.annotator
        if self.failed_checks:
            failed = f"{self.failed_checks} of {counted(self.checks, 'attention check')}"
            yield Caveat("failed_checks", f"{who} failed {failed}.", annotators=(who,))
        if 2 * self.skipped > self.texts:
            skipped = f"{self.skipped} of {counted(self.texts, 'text')}"
            yield Caveat("skipped_most", f"{who} skipped {skipped}.", annotators=(who,))
        if self.timed >= FEWEST_TIMED and 2 * self.rushed > self.timed:
            yield Caveat(
                "too_fast",
                f"{who} answered {self.rushed} of {self.timed} texts faster than they can be read "
                f"(median {self.median_seconds:.1f} seconds).",
                annotators=(who,),
            )


def review_conduct(
    records: pd.DataFrame, packets: Mapping[str, Assignment], texts: Mapping[str, Text]
) -> list[Conduct]:
    """Return the conduct of each person in `records`, sorted by name.

    What a person first sent in counts, not a later correction.

    Args:
        records: Stored records, including the answers to attention checks.
        packets: Every packet, by id. They hold the right answers to the checks.
        texts: The study's texts, by item.
    """
    records = records[records["status"] != "withdrawn"]
    first = records.drop_duplicates(["annotator", "item", "packet", "question"])
    right_answers = {
        item: check.answer for packet in packets.values() for item, check in packet.checks.items()
    }
    checks = first[(first["kind"] == "check") & first["item"].isin(right_answers)]
    is_wrong = checks["response"] != checks["item"].map(right_answers)
    failed = is_wrong.groupby([checks["annotator"], checks["item"]]).any().groupby(level=0)
    n_checks, n_failed = failed.size(), failed.sum()

    answers = first[first["kind"] == "person"]
    is_timed = (answers["seconds"] != "") & (answers["status"] != "skipped")
    pace = _pace(answers[is_timed], texts).groupby("annotator")
    medians, timed, rushed = pace["seconds"].median(), pace.size(), pace["is_rushed"].sum()
    # A skip may be made good later, so here the latest response counts.
    latest = records[records["kind"] == "person"].drop_duplicates(_CELL, keep="last")
    is_skip = (latest["status"] == "skipped").groupby([latest["annotator"], latest["item"]])
    skipped = is_skip.all().groupby(level=0).sum()
    return [
        Conduct(
            annotator=name,
            texts=int(n_texts),
            checks=int(n_checks.get(name, 0)),
            failed_checks=int(n_failed.get(name, 0)),
            median_seconds=medians.get(name),
            timed=int(timed.get(name, 0)),
            rushed=int(rushed.get(name, 0)),
            skipped=int(skipped.get(name, 0)),
        )
        for name, n_texts in answers.groupby("annotator")["item"].nunique().items()
    ]


def warn_of_copies(new: pd.DataFrame, stored: pd.DataFrame) -> None:
    """Warn if a file among the `new` answers repeats another person's, new or `stored`.

    Copies would pass for agreement. Files are compared text by text, and also row by row, which
    finds a column that was pasted over another order of texts.
    """
    sheet, cell = ["annotator", "source_hash"], ["item", "question"]
    columns = [*sheet, *cell, "response"]
    records = pd.concat([stored[columns], new[columns]]).drop_duplicates(sheet + cell, keep="last")
    hashes = pd.util.hash_pandas_object(records[[*cell, "response"]], index=False).to_numpy()
    responses = records["response"].to_numpy()
    identical = defaultdict(list)
    for key, rows in records.groupby(sheet, sort=False).indices.items():
        if len(rows) >= FEWEST_FOR_A_COPY:
            identical["text by text", len(rows), int(hashes[rows].sum())].append(key)
            identical["row by row", len(rows), hash(tuple(responses[rows]))].append(key)
    pairs = {
        pair: (count, how)
        for (how, count, _), keys in sorted(identical.items())  # "text by text" wins, being last
        for pair in combinations(keys, 2)
    }
    arrived = set(new[sheet].drop_duplicates().itertuples(index=False, name=None))
    for (one, other), (count, how) in pairs.items():
        if one[0] != other[0] and (one in arrived or other in arrived):
            log.warning(
                "%r and %r have %d identical answers, %s. Check that neither is a copy.",
                one[0],
                other[0],
                count,
                how,
            )


def same_workers(
    arriving: pd.DataFrame, stored: pd.DataFrame, packets: Collection[str]
) -> dict[tuple[str, str], str]:
    """Find the IDs under which one worker's answers came back a second time.

    Two people never give the same answers at the same moments, so such downloads are of one
    person's work. The ID that holds is the stored one, or else that of the latest download.

    Args:
        arriving: The records of the files that are being collected.
        stored: The records that were collected before.
        packets: The ids of the packets in which workers type their own ID.

    Returns:
        The ID that holds, for each packet and other ID in `arriving`.
    """
    given = ["item", "question", "response", "changed"]
    columns = ["packet", "annotator", "seconds", *given]
    both = pd.concat([stored[columns].assign(is_old=True), arriving[columns].assign(is_old=False)])
    both = both[both["packet"].isin(packets) & (both["changed"] != "")]
    both = both[both.groupby("packet")["annotator"].transform("nunique") > 1]
    both = both.assign(seconds=pd.to_numeric(both["seconds"], errors="coerce"))
    found = {}
    for packet, records in both.groupby("packet"):
        ranks = records.groupby("annotator").agg(
            {"is_old": "any", "changed": "max", "seconds": "sum"}
        )
        work: dict[str, set[tuple[str, ...]]] = {}
        for name in ranks.sort_values(list(ranks), ascending=False).index:
            theirs = set(map(tuple, records.loc[records["annotator"] == name, given].to_numpy()))
            same = next((other for other in work if _is_same_work(theirs, work[other])), None)
            if same and not ranks.loc[name, "is_old"]:
                found[packet, name] = same
            else:
                work[name] = theirs
    return found


def _is_same_work(one: set[tuple[str, ...]], other: set[tuple[str, ...]]) -> bool:
    """One shared moment could be chance, unless the answers are the same throughout."""
    return len({changed for *_, changed in one & other}) > 1 or one <= other or other <= one


def _pace(answers: pd.DataFrame, texts: Mapping[str, Text]) -> pd.DataFrame:
    """Return the `seconds` spent on each text of each packet, and whether it `is_rushed`."""
    visits = answers.astype({"seconds": float}).groupby(["annotator", "item", "packet"])["seconds"]
    pace = visits.agg(seconds="max", answers="size").reset_index()
    words = [len(texts[item].text.split()) if item in texts else 0 for item in pace["item"]]
    least = pd.Series(words, dtype=float) / WORDS_A_SECOND + SECONDS_AN_ANSWER * pace["answers"]
    return pace.assign(is_rushed=pace["seconds"] < least)

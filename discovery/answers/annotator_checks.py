"""Checks on annotators: their attention checks, their pace, and signs of copied answers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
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
    """

    annotator: str
    texts: int
    checks: int
    failed_checks: int
    median_seconds: float | None
    timed: int
    rushed: int

    def flags(self) -> Iterator[Caveat]:
        """Yield a warning if they failed a check, and one if they rushed most of their texts."""
        who = self.annotator
        if self.failed_checks:
            failed = f"{self.failed_checks} of {counted(self.checks, 'attention check')}"
            yield Caveat("failed_checks", f"{who} failed {failed}.", annotators=(who,))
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
    return [
        Conduct(
            annotator=name,
            texts=int(n_texts),
            checks=int(n_checks.get(name, 0)),
            failed_checks=int(n_failed.get(name, 0)),
            median_seconds=medians.get(name),
            timed=int(timed.get(name, 0)),
            rushed=int(rushed.get(name, 0)),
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


def _pace(answers: pd.DataFrame, texts: Mapping[str, Text]) -> pd.DataFrame:
    """Return the `seconds` spent on each text of each packet, and whether it `is_rushed`."""
    visits = answers.astype({"seconds": float}).groupby(["annotator", "item", "packet"])["seconds"]
    pace = visits.agg(seconds="max", answers="size").reset_index()
    words = [len(texts[item].text.split()) if item in texts else 0 for item in pace["item"]]
    least = pd.Series(words, dtype=float) / WORDS_A_SECOND + SECONDS_AN_ANSWER * pace["answers"]
    return pace.assign(is_rushed=pace["seconds"] < least)

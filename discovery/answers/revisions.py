"""Reading answers that were given under one codebook version under another.

An answer counts wherever its question has the same `meaning`, whatever the question is called.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from discovery.codebook.model import Codebook
from discovery.errors import InputError
from discovery.scale import NOT_ADDRESSED, SKIP

Outcome = Literal[
    "used",  # an answer or N/A, given directly or derived
    "derived",  # those of `used` that come from the answers on merged dimensions
    "skipped",
    "failed",
    "withdrawn",  # taken back by a corrected file
    "excluded",  # given by an annotator whom the config leaves out
    "merge_conflict",  # the merged dimensions had different answers
    "merge_incomplete",  # one of the merged dimensions had no answer
    "stale",  # given before the question was redefined
    "dropped",  # given on a dimension that has since been dropped
    "later",  # given on a meaning that only a later version has
    "example",  # given on a text that the annotator's guidelines showed
    "pilot",
    "other_round",
]


OutcomeCounts = dict[str, Counter[Outcome]]
"""For each question, the number of responses with each outcome."""


class History:
    """The meanings that questions have had, as seen from one codebook version.

    Args:
        versions: Every version of the codebook.
        under: The version to read answers under. It may be one that is not stored yet.
    """

    def __init__(self, versions: Sequence[Codebook], under: Codebook) -> None:
        self.under = under
        self._versions = {version.version: version for version in [*versions, under]}
        self._meanings = {
            number: {name: question.meaning for name, question in version.questions.items()}
            for number, version in self._versions.items()
        }
        self.parts = {
            dimension.meaning: dimension.merged_from
            for version in self._versions.values()
            for dimension in version.dimensions
            if dimension.merged_from
        }

    def meanings(self, records: pd.DataFrame) -> pd.Series:
        """Return what the question of each of `records` meant when it was answered."""
        return _by_question(records, self._meaning)

    def current_ids(self, records: pd.DataFrame) -> pd.Series:
        """Return the id that the question of each of `records` has after renames and merges."""
        return _by_question(records, self._current_id)

    def on_examples(self, records: pd.DataFrame) -> pd.Series:
        """Return whether the text of each of `records` was an example in its guidelines."""
        shown = pd.Series(False, records.index)
        for number, version in self._versions.items():
            shown |= (records["codebook"] == number) & records["item"].isin(version.example_items)
        return shown

    def sources(self, meaning: str) -> set[str]:
        """Return `meaning`, and every meaning that its answers can be derived from."""
        return {meaning}.union(*map(self.sources, self.parts.get(meaning, ())))

    def _meaning(self, version: int, question: str) -> str:
        try:
            return self._meanings[version][question]
        except KeyError:
            raise InputError(
                f"annotations.jsonl holds answers to {question!r} under codebook v{version}, which "
                "is gone or has no such question. "
                f"Restore codebook/v{version}.yaml as it was frozen."
            ) from None

    def _current_id(self, version: int, name: str) -> str:
        meaning = self._meaning(version, name)
        for number in range(version + 1, self.under.version + 1):
            meanings = self._meanings[number]
            successors = (other for other in meanings if meaning in self.sources(meanings[other]))
            name = next(successors, name)
            meaning = meanings.get(name, meaning)
        return name


@dataclass(frozen=True)
class RecordsUnderVersion:
    """Stored records as one codebook version reads them.

    Attributes:
        records: The records that a response rests on. Their `question` and `response` are those of
            the version, `derived` says whether they come from merged dimensions, and `outcome` is
            `used`, `skipped` or `failed`.
        responses: The last of `records` for each annotator, text and question.
        outcomes: What became of every response, including those that are left out.
    """

    records: pd.DataFrame
    responses: pd.DataFrame
    outcomes: OutcomeCounts


def read_under(
    history: History, records: pd.DataFrame, *, rounds_apart: bool = False
) -> RecordsUnderVersion:
    """Return each annotator's latest response to each question of one codebook version.

    Args:
        history: The codebook's versions. Its `under` is the one to read under.
        records: Stored records, oldest first.
        rounds_apart: Keep a response for each round. Otherwise a later round's replaces it.
    """
    key = ["annotator", "item", "round"] if rounds_apart else ["annotator", "item"]
    latest = records.assign(meaning=history.meanings(records))
    latest = latest.drop_duplicates([*key, "meaning"], keep="last")
    latest = _with_outcomes(history, latest)
    is_valid = latest["outcome"].isin(["used", "skipped", "failed"])
    valid = latest[is_valid].reset_index(drop=True)
    if valid["derived"].any():
        merged = _derive_merged(history, valid, [*key, "question"])
        valid = pd.concat([valid[~valid["derived"]], merged], ignore_index=True)
    responses = valid.drop_duplicates([*key, "question"], keep="last")
    derived = responses[responses["derived"] & (responses["outcome"] == "used")]

    outcomes = count_outcomes(latest[~is_valid])
    count_outcomes(responses, outcomes)
    count_outcomes(derived.assign(outcome="derived"), outcomes)
    underivable = ["merge_conflict", "merge_incomplete"]
    return RecordsUnderVersion(
        records=valid[~valid["outcome"].isin(underivable)],
        responses=responses[~responses["outcome"].isin(underivable)],
        outcomes=outcomes,
    )


def count_outcomes(table: pd.DataFrame, into: OutcomeCounts | None = None) -> OutcomeCounts:
    """Count the rows of `table` by `question` and `outcome`, adding them to `into` if given."""
    outcomes: OutcomeCounts = defaultdict(Counter) if into is None else into
    sizes = table.groupby(["question", "outcome"], sort=False).size()
    for (question, outcome), count in sizes.items():
        outcomes[question][outcome] += count
    return outcomes


def describe_revision(
    versions: Sequence[Codebook], new: Codebook, records: pd.DataFrame
) -> Iterator[str]:
    """Yield a sentence for each question, on what a new codebook version does to its answers.

    Args:
        versions: The stored versions.
        new: The version that would follow them.
        records: People's answers from all rounds.
    """
    if records.empty:
        return
    before = read_under(History(versions, versions[-1]), records, rounds_apart=True).outcomes
    after = read_under(History(versions, new), records, rounds_apart=True).outcomes
    for question in dict.fromkeys([*new.questions, *after]):
        now, added = after[question], after[question] - before[question]
        underivable = added["merge_conflict"] + added["merge_incomplete"]
        counts = {
            "stay valid": now["used"] - now["derived"],
            "are derived from the merged dimensions, and marked so": now["derived"],
            "cannot be derived, and must be asked again": underivable,
            "become stale: kept, but not scored until asked again": added["stale"],
            "are kept, but dropped from the figures, which the report will say": added["dropped"],
        }
        effects = "; ".join(f"{count:,} {effect}" for effect, count in counts.items() if count)
        if effects or question in new.questions:
            yield f"{question}: {effects or 'not asked yet'}."


def _by_question(records: pd.DataFrame, find: Callable[[int, str], str]) -> pd.Series:
    """Apply `find` to each record's version and question, calling it once for each pair."""
    key = ["codebook", "question"]
    pairs = records[key].drop_duplicates().itertuples(index=False)
    found = np.array([find(*pair) for pair in pairs], dtype=object)
    return pd.Series(found[records.groupby(key, sort=False).ngroup()], records.index, object)


def _with_outcomes(history: History, records: pd.DataFrame) -> pd.DataFrame:
    """Put each record under the question that it now belongs to, and give it its outcome."""
    under = history.under
    current = {question.meaning: name for name, question in under.questions.items()}
    question_of_meaning = {
        source: name for meaning, name in current.items() for source in history.sources(meaning)
    }
    is_still_asked = records["meaning"].isin(question_of_meaning)
    question = records["meaning"].map(question_of_meaning).astype(object)
    question = question.where(is_still_asked, history.current_ids(records))
    is_valid = is_still_asked & records["answer"].isin(["", *under.categories])
    first_that_applies: dict[Outcome, Any] = {
        "withdrawn": records["status"] == "withdrawn",
        "example": is_valid & history.on_examples(records),
        "skipped": is_valid & (records["status"] == "skipped"),
        "failed": is_valid & (records["status"] == "failed"),
        "used": is_valid,
        "later": records["codebook"] > under.version,
        "stale": question.isin(under.questions),
        "dropped": np.ones(len(records), dtype=bool),
    }
    first = np.column_stack(list(first_that_applies.values())).argmax(axis=1)
    outcome = pd.Series(np.array(list(first_that_applies), object)[first], records.index, object)
    return records.assign(
        question=question, outcome=outcome, derived=~records["meaning"].isin(current)
    )


def _derive_merged(history: History, records: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Return the records on merged dimensions, each with the response derived from them."""
    parts = records[records.groupby(key)["derived"].transform("all")]
    groups: dict[tuple[str, ...], dict[str, Any]] = defaultdict(dict)
    for part in parts.itertuples():
        groups[tuple(getattr(part, name) for name in key)][part.meaning] = part
    meanings = {name: question.meaning for name, question in history.under.questions.items()}
    rows: list[tuple[int, str, Outcome]] = []
    for (*_, question), given in groups.items():
        found = _resolve(history, meanings[question], given)
        if isinstance(found, str):
            rows += [(part.Index, "", found) for part in given.values()]
        else:
            response, sources = found
            rows += [(part.Index, response, part.outcome) for part in sources]
    derived = pd.DataFrame(rows, columns=["row", "response", "outcome"], dtype=object)
    derived = derived.set_index("row")
    return parts.loc[derived.index].assign(**derived.to_dict("series"))


def _resolve(
    history: History, meaning: str, given: Mapping[str, Any]
) -> tuple[str, tuple[Any, ...]] | Outcome:
    """Return the response to `meaning` and its records, or else the reason why there is none.

    Without a direct response, it is the answer that the merged dimensions share, ignoring N/A.
    """
    if record := given.get(meaning):
        return record.response, (record,)
    parts = [_resolve(history, part, given) for part in history.parts.get(meaning, ())]
    known = [part for part in parts if not isinstance(part, str)]
    records = tuple(record for _, sources in known for record in sources)
    statuses = {record.status for record in records}
    if "merge_conflict" in parts:
        return "merge_conflict"
    if not parts or len(known) < len(parts):
        return "merge_incomplete"
    if statuses == {"skipped"}:  # whoever declined the text is not shown it again
        return SKIP, records
    if statuses & {"skipped", "failed"}:
        return "merge_incomplete"
    answers = {value for value, _ in known} - {NOT_ADDRESSED}
    if len(answers) > 1:
        return "merge_conflict"
    return next(iter(answers), NOT_ADDRESSED), records

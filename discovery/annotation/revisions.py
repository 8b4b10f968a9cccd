"""What answers given under one codebook version are worth under another.

An answer counts wherever its question has the same `meaning`, whatever the question is called.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from discovery.annotation.records import Annotation
from discovery.codebook.model import Codebook
from discovery.config import NOT_ADDRESSED, SKIP
from discovery.errors import InputError

Outcome = Literal[
    "used",  # an answer or N/A, given directly or derived
    "derived",  # those of `used` that come from the answers on merged dimensions
    "skipped",
    "failed",
    "merge_conflict",  # the merged dimensions had different answers
    "merge_incomplete",  # one of the merged dimensions had no answer
    "stale",  # given before the question was redefined
    "dropped",  # given on a dimension that has since been dropped
    "later",  # given on a meaning that only a later version has
    "example",  # given on a text that the annotator's guidelines showed
    "pilot",
    "other_round",
]


class Response(NamedTuple):
    annotator: str
    item: str
    question: str
    value: str
    """A category, `N/A`, `skip` or `failed`."""
    derived: bool
    records: tuple[Annotation, ...]
    """The record itself, or those that it is derived from."""

    @property
    def is_answer(self) -> bool:
        return all(record.status in ("answered", "not_addressed") for record in self.records)


@dataclass
class Reading:
    responses: list[Response] = field(default_factory=list)
    account: dict[str, Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))


class History:
    """The meanings that questions have had, as seen from one version."""

    def __init__(self, versions: Sequence[Codebook], under: Codebook) -> None:
        self.under = under
        self._versions = {version.version: version for version in [*versions, under]}
        self._meanings = {
            number: {name: question.meaning for name, question in version.questions.items()}
            for number, version in self._versions.items()
        }
        self._examples = {n: version.example_items for n, version in self._versions.items()}
        self.parts = {
            dimension.meaning: dimension.merged_from
            for version in self._versions.values()
            for dimension in version.dimensions
            if dimension.merged_from
        }

    def meaning(self, record: Annotation) -> str:
        try:
            return self._meanings[record.codebook][record.question]
        except KeyError:
            raise InputError(
                f"annotations.jsonl holds answers to {record.question!r} under codebook "
                f"v{record.codebook}, which is gone or has no such question. "
                f"Restore codebook/v{record.codebook}.yaml as it was frozen."
            ) from None

    def was_example(self, record: Annotation) -> bool:
        return record.item in self._examples[record.codebook]

    def sources(self, meaning: str) -> set[str]:
        """`meaning`, and every meaning that its answers can be derived from."""
        return {meaning}.union(*map(self.sources, self.parts.get(meaning, ())))

    def heir(self, record: Annotation) -> str:
        """The id that the record's question has come to, through renames and merges."""
        name, meaning = record.question, self.meaning(record)
        for number in range(record.codebook + 1, self.under.version + 1):
            meanings = self._meanings[number]
            heirs = (other for other in meanings if meaning in self.sources(meanings[other]))
            name = next(heirs, name)
            meaning = meanings.get(name, meaning)
        return name


def read_under(history: History, records: Iterable[Annotation]) -> Reading:
    """Each annotator's response to each question of `history.under`, and what is left out."""
    reading = Reading()
    latest: dict[tuple[str, str], dict[str, Annotation]] = defaultdict(dict)
    for record in records:
        latest[record.annotator, record.item][history.meaning(record)] = record
    meanings = {name: question.meaning for name, question in history.under.questions.items()}
    question_of = {s: name for name, m in meanings.items() for s in history.sources(m)}
    for (annotator, item), by_meaning in latest.items():
        valid = {}
        for meaning, record in by_meaning.items():
            name = question_of.get(meaning) or history.heir(record)
            if reason := _why_left_out(history, record, name, meaning in question_of):
                reading.account[name][reason] += 1
            else:
                valid[meaning] = record
        for name in dict.fromkeys(question_of[meaning] for meaning in valid):
            found = _resolve(history, meanings[name], valid)
            if isinstance(found, str):
                reading.account[name][found] += 1
                continue
            response = Response(
                annotator, item, name, found[0], meanings[name] not in valid, found[1]
            )
            reading.responses.append(response)
            reading.account[name].update(_outcomes(response))
    return reading


def _why_left_out(
    history: History, record: Annotation, name: str, meaning_holds: bool
) -> Outcome | None:
    if meaning_holds and record.answer in (None, *history.under.categories):
        return "example" if history.was_example(record) else None
    if record.codebook > history.under.version:
        return "later"
    return "stale" if name in history.under.questions else "dropped"


def _resolve(
    history: History, meaning: str, valid: dict[str, Annotation]
) -> tuple[str, tuple[Annotation, ...]] | Outcome:
    """The direct response; else what the merged dimensions agree on, N/A giving way."""
    if record := valid.get(meaning):
        return record.response, (record,)
    parts = [_resolve(history, part, valid) for part in history.parts.get(meaning, ())]
    known = [part for part in parts if not isinstance(part, str)]
    records = tuple(record for _, behind in known for record in behind)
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


def _outcomes(response: Response) -> list[Outcome]:
    if response.is_answer:
        return ["used", "derived"] if response.derived else ["used"]
    return ["failed" if response.records[0].status == "failed" else "skipped"]

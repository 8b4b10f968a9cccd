"""What a model's answers say of a codebook, before people are paid to use it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from discovery.answers.records import Annotation
from discovery.codebook.model import Codebook
from discovery.scale import LABEL


@dataclass(frozen=True)
class Coverage:
    question: str
    name: str
    answers: dict[str, int]
    """Texts by category."""
    not_addressed: int
    failed: int
    addressed: float | None
    """The share with a category, among the texts that did not fail; None if all did."""


@dataclass(frozen=True)
class Overlap:
    """Two dimensions, on the texts where neither failed."""

    questions: tuple[str, str]
    both: int
    either: int
    same_answer: int
    """Of the texts that address both."""
    jaccard: float


def question_names(codebook: Codebook) -> dict[str, str]:
    return {LABEL: "Overall label", **{d.id: d.name for d in codebook.dimensions}}


def coverage(codebook: Codebook, records: Sequence[Annotation]) -> list[Coverage]:
    """The label, then each dimension."""
    rows = []
    for question, name in question_names(codebook).items():
        own = [record for record in records if record.question == question]
        statuses = Counter(record.status for record in own)
        answers = {c: sum(record.answer == c for record in own) for c in codebook.categories}
        judged = len(own) - statuses["failed"]
        share = statuses["answered"] / judged if judged else None
        rows.append(
            Coverage(question, name, answers, statuses["not_addressed"], statuses["failed"], share)
        )
    return rows


def general_poles(codebook: Codebook) -> list[str]:
    """The dimensions whose poles, as the template's do, only quote the target and take a side."""
    quoted = f"“{codebook.target}”"
    return [d.name for d in codebook.dimensions if quoted in d.favor and quoted in d.against]


def overlaps(codebook: Codebook, records: Sequence[Annotation]) -> list[Overlap]:
    """The pairs that share a text, those that share most first."""
    answers = {
        d.id: {r.item: r.answer for r in records if r.question == d.id and r.status != "failed"}
        for d in codebook.dimensions
    }
    found = []
    for first, second in combinations(answers, 2):
        pairs = [
            (answers[first][i], answers[second][i]) for i in answers[first].keys() & answers[second]
        ]
        both = sum(all(pair) for pair in pairs)
        either = sum(any(pair) for pair in pairs)
        same = sum(a is not None and a == b for a, b in pairs)
        if both:
            found.append(Overlap((first, second), both, either, same, both / either))
    return sorted(found, key=lambda overlap: -overlap.jaccard)

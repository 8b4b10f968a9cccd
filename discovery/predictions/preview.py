"""What a model's answers show about a codebook, before people are paid to use it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from discovery.answers.records import Annotation
from discovery.codebook.model import Codebook, question_names


@dataclass(frozen=True)
class Coverage:
    """How a model answered one question.

    Attributes:
        question: The question's id.
        name: The question's name.
        answers: The number of texts with each category.
        not_addressed: The number of texts that it answered with N/A.
        failed: The number of texts on which the call failed.
        addressed: The share of texts with a category, among those that did not fail. It is None if
            all of them failed.
    """

    question: str
    name: str
    answers: dict[str, int]
    not_addressed: int
    failed: int
    addressed: float | None


@dataclass(frozen=True)
class Overlap:
    """How often a model found two dimensions in the same texts, where neither call failed.

    Attributes:
        questions: The ids of the two dimensions.
        both: The number of texts that address both.
        either: The number of texts that address at least one.
        same_answer: The number of texts that address both, and have the same answer on both.
        jaccard: `both` divided by `either`.
    """

    questions: tuple[str, str]
    both: int
    either: int
    same_answer: int
    jaccard: float


def coverage(codebook: Codebook, records: Sequence[Annotation]) -> list[Coverage]:
    """Count a model's `records` on the overall label of `codebook`, and then on each dimension."""
    rows = []
    for question, name in question_names(codebook).items():
        asked = [record for record in records if record.question == question]
        statuses = Counter(record.status for record in asked)
        counts = Counter(record.answer for record in asked)
        answers = {category: counts[category] for category in codebook.categories}
        judged = len(asked) - statuses["failed"]
        share = statuses["answered"] / judged if judged else None
        rows.append(
            Coverage(question, name, answers, statuses["not_addressed"], statuses["failed"], share)
        )
    return rows


def overlaps(codebook: Codebook, records: Sequence[Annotation]) -> list[Overlap]:
    """Return the pairs of dimensions of `codebook` that share a text in `records`, most first."""
    answers: dict[str, dict[str, str | None]] = {d.id: {} for d in codebook.dimensions}
    for record in records:
        if record.question in answers and record.status != "failed":
            answers[record.question][record.item] = record.answer
    pairs = [_overlap(first, second, answers) for first, second in combinations(answers, 2)]
    return sorted((pair for pair in pairs if pair), key=lambda pair: -pair.jaccard)


def _overlap(
    first: str, second: str, answers: Mapping[str, Mapping[str, str | None]]
) -> Overlap | None:
    items = answers[first].keys() & answers[second].keys()
    pairs = [(answers[first][item], answers[second][item]) for item in items]
    both = sum(all(pair) for pair in pairs)
    either = sum(any(pair) for pair in pairs)
    same_answer = sum(a is not None and a == b for a, b in pairs)
    return Overlap((first, second), both, either, same_answer, both / either) if both else None

"""When an issue is only the target again, and when two dimensions are one."""

from collections.abc import Sequence, Set

import numpy as np

from discovery.candidates.space import IssueSpace, Vectors, unit
from discovery.candidates.wording import Dispute, Topic

# Two names this near are of one issue.
SAME_NAME = 0.55
# A name this near to the target is another word for it.
_THE_TARGET = 0.7
# Two dimensions are one if their wording is the same, if their texts are, or if the wording is
# alike and one has most texts of the other.
_SAME_WORDING, _SAME_TEXTS = 0.78, 0.65
_LIKE_WORDING, _MOST_TEXTS = 0.6, 0.7


def other_than_target(space: IssueSpace, names: Sequence[str]) -> list[str]:
    target, *vectors = space.embedder.embed([space.target, *names])
    return [name for name, v in zip(names, vectors, strict=True) if v @ target < _THE_TARGET]


def wording_likeness(space: IssueSpace, worded: Sequence[tuple[Topic, Dispute | None]]) -> Vectors:
    """Of each two topics' questions or of their claims, whichever are nearer."""
    questions, claims = [], []
    for topic, dispute in worded:
        questions.append(space.meanings([(dispute and dispute.question) or topic.name])[0])
        claims.append(unit(space.meanings(dispute.claims if dispute else [topic.name]).sum(axis=0)))
    return np.asarray(np.maximum(np.inner(questions, questions), np.inner(claims, claims)))


def are_one(texts: Set[int], others: Set[int], likeness: float) -> bool:
    """Of two dimensions, from their texts and their `wording_likeness`."""
    shared, smaller = len(texts & others), max(min(len(texts), len(others)), 1)
    within = likeness >= _LIKE_WORDING and shared >= _MOST_TEXTS * smaller
    return bool(likeness >= _SAME_WORDING or within or shared >= _SAME_TEXTS * len(texts | others))

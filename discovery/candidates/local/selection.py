"""Choose the issues that cover most texts, and no two that ask the same question."""

from collections.abc import Mapping, Sequence

import numpy as np

from discovery.candidates.local.poles import Dispute, Topic
from discovery.reading.nearness import NEAR, Meanings, Nearness, Vectors, unit
from discovery.reading.queries import Wording

_FEWEST_TEXTS = 2
# What a text adds to an issue's claim to a place, once a chosen issue covers it already.
_COVERED_WORTH = 0.1
# Two issues are one if their nearness to the texts is correlated this strongly.
_SAME_TEXTS = 0.85
# Two disputes are one if their questions, or their claims, have this cosine.
_SAME_WORDING = 0.75


def shortlist(
    topics: Sequence[Topic], nearness: Nearness, texts: Sequence[str], count: int
) -> list[Topic]:
    """Return the config's own topics, then at most `count` others, the most needed first.

    Args:
        topics: The issues to choose from.
        nearness: Tells which texts are near to an issue.
        texts: The sample.
        count: How many to choose. Each is the one that adds most texts to those before it.
    """
    scores = {
        topic: nearness.of(texts, Wording("", "", topic.name, ", ".join(topic.phrases[:3])))
        for topic in topics
    }
    near = {topic: scores[topic] > NEAR for topic in topics}
    chosen = [topic for topic in topics if topic.own]
    left = [topic for topic in topics if not topic.own and near[topic].sum() >= _FEWEST_TEXTS]
    for _ in range(count):
        left = [
            t for t in left if all(_correlation(scores[t], scores[c]) < _SAME_TEXTS for c in chosen)
        ]
        if not left:
            break
        worth = np.ones(len(texts))
        for topic in chosen:
            worth[near[topic]] = _COVERED_WORTH
        chosen.append(left.pop(int(np.argmax([worth[near[topic]].sum() for topic in left]))))
    return chosen


def best_worded(
    disputes: Mapping[Topic, Dispute | None], meanings: Meanings, count: int
) -> dict[Topic, Dispute | None]:
    """Return the config's own topics, and at most `count` others that repeat no earlier one.

    A topic that has no poles, or whose question is the overall stance, takes only a spare place.
    """

    def rank(topic: Topic) -> int:
        if dispute := disputes[topic]:
            return int(dispute.is_general)
        return 2

    chosen = {topic: dispute for topic, dispute in disputes.items() if topic.own}
    places = len(chosen) + count
    for topic in sorted((topic for topic in disputes if not topic.own), key=rank):
        dispute, earlier = disputes[topic], filter(None, chosen.values())
        repeats = dispute and any(_are_one(dispute, other, meanings) for other in earlier)
        if len(chosen) < places and not repeats:
            chosen[topic] = dispute
    return chosen


def _are_one(dispute: Dispute, other: Dispute, meanings: Meanings) -> bool:
    def likeness(these: Sequence[str], those: Sequence[str]) -> float:
        return float(unit(meanings.of(these).sum(axis=0)) @ unit(meanings.of(those).sum(axis=0)))

    has_questions = dispute.question and other.question
    if has_questions and likeness([dispute.question], [other.question]) >= _SAME_WORDING:
        return True
    return likeness(dispute.claims, other.claims) >= _SAME_WORDING


def _correlation(scores: Vectors, others: Vectors) -> float:
    return float(unit(scores - scores.mean()) @ unit(others - others.mean()))

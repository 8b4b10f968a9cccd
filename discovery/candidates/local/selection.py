"""Choose the issues that cover most texts, and no two that ask the same question."""

from collections.abc import Mapping, Sequence

import numpy as np

from discovery.candidates.local.poles import Dispute, Topic
from discovery.candidates.strategy import DiscoverySettings
from discovery.models.choices import ask_log_odds, choice_request
from discovery.models.protocols import Chat
from discovery.reading.nearness import NEAR, Meanings, Nearness, Vectors, unit
from discovery.reading.queries import Wording

_FEWEST_TEXTS = 2
# An issue whose log odds are this far below the usual ones counts for half.
_DOUBTFUL = 2.0
# What a text adds to an issue's claim to a place, once a chosen issue covers it already.
_COVERED_WORTH = 0.1
# Two issues are one if their nearness to the texts is correlated this strongly.
_SAME_TEXTS = 0.85
# Two disputes are one if their questions, or their claims, have this cosine.
_SAME_WORDING = 0.75


def relevance(
    topics: Sequence[Topic], settings: DiscoverySettings, chat: Chat
) -> dict[Topic, float]:
    """Return, from 0 to 1, how far `chat` takes each of `topics` for an issue of this debate.

    A model says Yes to nearly all of them, so each is measured against the others.
    """
    from scipy.special import expit

    prompt = settings.prompt("relevant")
    messages = [prompt.messages(target=settings.target, issue=t.name.lower()) for t in topics]
    requests = [choice_request(each, "Yes", "No") for each in messages]
    odds = np.array([each or 0 for each in ask_log_odds(chat, requests, "Checking the issues")])
    return dict(zip(topics, expit(odds - np.median(odds) + _DOUBTFUL).tolist(), strict=True))


def shortlist(
    topics: Mapping[Topic, float], nearness: Nearness, texts: Sequence[str], count: int
) -> list[Topic]:
    """Return the config's own topics, then at most `count` others, the most needed first.

    Args:
        topics: The issues to choose from, each with a weight for its texts.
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
        gains = [topics[topic] * worth[near[topic]].sum() for topic in left]
        chosen.append(left.pop(int(np.argmax(gains))))
    return chosen


def best_worded(
    disputes: Mapping[Topic, Dispute | None], meanings: Meanings, count: int
) -> dict[Topic, Dispute | None]:
    """Return the config's own topics, and at most `count` others that repeat no earlier one.

    A question that is the overall stance takes only a spare place. A topic that has no poles is
    kept only if the model failed on most of them.
    """
    chosen = {topic: dispute for topic, dispute in disputes.items() if topic.own}
    places = len(chosen) + count
    others = [topic for topic in disputes if not topic.own]
    worded = {topic: dispute for topic in others if (dispute := disputes[topic])}
    for topic, dispute in sorted(worded.items(), key=lambda pair: pair[1].is_general):
        if not any(other and _are_one(dispute, other, meanings) for other in chosen.values()):
            chosen[topic] = dispute
    if 2 * len(worded) < len(others):
        chosen |= {topic: None for topic in others if topic not in worded}
    return dict(list(chosen.items())[:places])


def _are_one(dispute: Dispute, other: Dispute, meanings: Meanings) -> bool:
    def likeness(these: Sequence[str], those: Sequence[str]) -> float:
        return float(unit(meanings.of(these).sum(axis=0)) @ unit(meanings.of(those).sum(axis=0)))

    has_questions = dispute.question and other.question
    if has_questions and likeness([dispute.question], [other.question]) >= _SAME_WORDING:
        return True
    return likeness(dispute.claims, other.claims) >= _SAME_WORDING


def _correlation(scores: Vectors, others: Vectors) -> float:
    return float(unit(scores - scores.mean()) @ unit(others - others.mean()))

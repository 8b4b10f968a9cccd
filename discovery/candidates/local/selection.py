"""Choose the issues that cover most texts, and no two that ask the same question."""

from collections.abc import Mapping, Sequence

import numpy as np

from discovery.candidates.local.poles import Dispute, Topic
from discovery.candidates.local.space import Group
from discovery.candidates.strategy import DiscoverySettings
from discovery.models.choices import ask_log_odds, choice_request
from discovery.models.protocols import Chat
from discovery.names import fold
from discovery.reading.nearness import NEAR, Nearness, Vectors, unit
from discovery.reading.queries import Wording

_FEWEST_TEXTS = 2
# An issue whose log odds are this far below the usual ones counts for half.
_DOUBTFUL = 2.0
# What a text adds to an issue's claim to a place, once a chosen issue covers it already.
_COVERED_WORTH = 0.1
# Two issues are one if their nearness to the texts is correlated this strongly.
_SAME_TEXTS = 0.8
# Two disputes are one if their words have the first cosine, or the second and the same texts.
_SAME_WORDING, _LIKE_WORDING = 0.7, 0.5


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
    groups: Mapping[Topic, Group], weights: Mapping[Topic, float], nearness: Nearness, count: int
) -> list[Topic]:
    """Return the config's own topics, then at most `count` others, the most needed first.

    Args:
        groups: The issues to choose from, each with the texts that raised it.
        weights: How much an issue's texts count for. The default is 1.
        nearness: Tells which sampled texts are near to an issue.
        count: How many to choose. Each is the one that adds most texts to those before it.
    """
    texts = nearness.sample
    scores = {
        topic: nearness.of(texts, Wording("", "", topic.name, ", ".join(topic.phrases[:3])))
        for topic in groups
    }
    near = {topic: scores[topic] > NEAR for topic in groups}

    def is_new(topic: Topic, others: Sequence[Topic]) -> bool:
        return all(_correlation(scores[topic], scores[other]) < _SAME_TEXTS for other in others)

    own = [topic for topic in groups if topic.own]
    options = [topic for topic in groups if not topic.own and near[topic].sum() >= _FEWEST_TEXTS]
    chosen: list[Topic] = []
    while len(chosen) < count:
        left = [topic for topic in options if topic not in chosen and is_new(topic, own + chosen)]
        if not left:
            break
        worth = np.ones(len(texts))
        for topic in own + chosen:
            worth[near[topic]] = _COVERED_WORTH
        gains = [weights.get(topic, 1) * worth[near[topic]].sum() for topic in left]
        chosen.append(left[int(np.argmax(gains))])
    # Vague names are near to many texts, and must not crowd out the issue that most texts raised.
    raised = [topic for topic in options if topic.origin is None and weights.get(topic, 1) > 0.5]
    commonest = max(raised, key=lambda topic: len(groups[topic].texts), default=None)
    if commonest and commonest not in chosen and is_new(commonest, own):
        chosen = [commonest, *chosen][:count]
    return own + chosen


def best_worded(
    disputes: Mapping[Topic, Dispute | None], nearness: Nearness, count: int
) -> dict[Topic, Dispute | None]:
    """Return the config's own topics, `count` of `disputes` that repeat no other, and spares.

    A question that is the overall stance is kept only to make up the `count`. So is a topic that
    has no poles, if the model failed on most of them.
    """
    chosen = {topic: dispute for topic, dispute in disputes.items() if topic.own}
    places = len(chosen) + count
    others = [topic for topic in disputes if not topic.own]
    worded = {topic: dispute for topic in others if (dispute := disputes[topic])}
    for topic, dispute in sorted(worded.items(), key=lambda pair: pair[1].is_general):
        earlier = [(each, other) for each, other in chosen.items() if other]
        if not any(_are_one([(topic, dispute), other], nearness) for other in earlier):
            chosen[topic] = dispute
    if 2 * len(worded) < len(others):
        chosen |= {topic: None for topic in others if topic not in worded}
    return {
        topic: dispute
        for place, (topic, dispute) in enumerate(chosen.items())
        if place < places or (dispute and not dispute.is_general)
    }


def _are_one(pair: Sequence[tuple[Topic, Dispute]], nearness: Nearness) -> bool:
    questions = {fold(dispute.question) for _, dispute in pair}
    if len(questions) == 1 and all(questions):
        return True
    vectors, scores = [], []
    for topic, (question, claims, _, _) in pair:
        vectors.append(unit(nearness.meanings.of([topic.name, *claims]).sum(axis=0)))
        scores.append(nearness.of(nearness.sample, Wording(*claims, topic.name, question)))
    likeness = vectors[0] @ vectors[1]
    have_same_texts = _correlation(scores[0], scores[1]) >= _SAME_TEXTS
    return bool(likeness >= (_LIKE_WORDING if have_same_texts else _SAME_WORDING))


def _correlation(scores: Vectors, others: Vectors) -> float:
    return float(unit(scores - scores.mean()) @ unit(others - others.mean()))

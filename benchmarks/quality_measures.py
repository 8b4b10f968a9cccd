"""The scores of discovery and of an annotator against the aspects that people labelled."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.quality_topics import Topic
from discovery.candidates.records import Candidate

CANDIDATES = 8
FEWEST_GOLD_TEXTS = 3
# A candidate that fits an aspect less well is not about it, so its sides are not compared.
LEAST_MATCH = 0.3


class Match(NamedTuple):
    """An aspect, the position of the group that is matched to it, and the F1 of their texts."""

    aspect: str
    candidate: int
    f1: float


class PoleScore(NamedTuple):
    """The counts behind an annotator's precision, recall and F1."""

    hits: int
    answered: int
    marked: int

    @property
    def precision(self) -> float:
        """The share of the annotator's sides that people gave too."""
        return self.hits / max(self.answered, 1)

    @property
    def recall(self) -> float:
        """The share of people's sides that the annotator gave too."""
        return self.hits / max(self.marked, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.hits / max(self.answered + self.marked, 1)


def aspect_f1(topic: Topic, sampled: set[str], groups: Sequence[Collection[str]]) -> float:
    """Return the mean set F1 of the aspects and their matches, weighted by the aspects' sizes.

    Args:
        topic: The topic, with people's labels.
        sampled: The item ids of the texts that the method saw.
        groups: The item ids of each candidate, best candidate first.
    """
    gold = _gold(topic, sampled)
    matched = sum(len(gold[match.aspect]) * match.f1 for match in _matches(gold, groups))
    return matched / sum(len(items) for items in gold.values())


def aspects_found(
    topic: Topic, aspects: Sequence[str], sampled: set[str], candidates: Sequence[Candidate]
) -> list[str]:
    """Return those of `aspects` that have a candidate of their own with much the same texts.

    Args:
        topic: The topic, with people's labels.
        aspects: The aspects to look for.
        sampled: The item ids of the texts that the method saw.
        candidates: All of the method's candidates.
    """
    texts = {aspect: topic.aspects[aspect].keys() & sampled for aspect in aspects}
    gold = {aspect: items for aspect, items in texts.items() if items}
    matches = _matches(gold, [candidate.items for candidate in candidates], len(candidates))
    return [match.aspect for match in matches if match.f1 >= LEAST_MATCH]


def sides_right(topic: Topic, sampled: set[str], candidates: Sequence[Candidate]) -> list[bool]:
    """Tell, for each text that a matched candidate shares with people, if it is on their side.

    Args:
        topic: The topic, with people's labels.
        sampled: The item ids of the texts that the method saw.
        candidates: The method's candidates, best first.
    """
    right = []
    for match in _matches(_gold(topic, sampled), [candidate.items for candidate in candidates]):
        if match.f1 < LEAST_MATCH:
            continue
        candidate = candidates[match.candidate]
        poles = {"favor": candidate.favor_items, "against": candidate.against_items}
        for item in candidate.items:
            side = topic.aspects[match.aspect].get(item)
            if side in poles:
                right.append(item in poles[side])
    return right


def pole_score(topic: Topic, answers: Mapping[tuple[str, str], str | None]) -> PoleScore:
    """Count an annotator's hits on a topic's fixed dimensions, which are pooled.

    Args:
        topic: The topic, with people's labels.
        answers: The annotator's answer for each item id and dimension id that it was asked.
            Only `favor` and `against` count as sides.
    """
    hits = answered = marked = 0
    for (item, dimension), answer in answers.items():
        side = topic.aspects[dimension].get(item)
        if side is not None:
            marked += 1
        if answer in ("favor", "against"):
            answered += 1
            hits += side in (answer, "both")
    return PoleScore(hits, answered, marked)


def _gold(topic: Topic, sampled: set[str]) -> dict[str, set[str]]:
    """Return the sampled texts of each aspect that has enough of them."""
    texts = {aspect: items.keys() & sampled for aspect, items in topic.aspects.items()}
    return {aspect: items for aspect, items in texts.items() if len(items) >= FEWEST_GOLD_TEXTS}


def _matches(
    gold: dict[str, set[str]], groups: Sequence[Collection[str]], count: int = CANDIDATES
) -> list[Match]:
    """Match the aspects to the first `count` groups, one to one."""
    first = [set(items) for items in groups[:count]]
    if not first:
        return []
    f1 = np.array([[_set_f1(items, group) for group in first] for items in gold.values()])
    sizes = np.array([[len(items)] for items in gold.values()])
    rows, columns = linear_sum_assignment(sizes * f1, maximize=True)
    aspects = list(gold)
    return [
        Match(aspects[row], column, float(f1[row, column]))
        for row, column in zip(rows, columns, strict=True)
    ]


def _set_f1(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second))

"""Each text's chance of being drawn in a guided round, and a draw with just those chances."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from discovery.agreement.figures import TOLERANCE
from discovery.agreement.terms import Flags, Floats
from discovery.estimation.population import Indices
from discovery.scale import LABEL, NOT_ADDRESSED, Scale

UNGUIDED = 0.2
"""The part of a guided round that is left to plain chance, so that every text can be drawn."""
RARE = 0.1
"""A dimension is rare if the model expects it in fewer than this share of the texts."""

_UNSURE = 0.125  # the part of the guidance that goes to doubtful texts, if a dimension is named

Priority = tuple[Floats, float]
"""A score for each text, and the part of the guidance that goes to the highest."""


def priorities(
    probabilities: Mapping[str, NDArray[np.floating[Any]]], scale: Scale, dimension: str | None
) -> list[Priority]:
    """Return what an enriched round looks for.

    Args:
        probabilities: The model's probabilities as texts by answers, by question.
        scale: The answers on offer.
        dimension: The dimension to find. Without one, the round looks in equal parts for rare
            dimensions, for texts that the model is unsure of, and for texts in conflict.
    """

    def chance(question: str, answers: Sequence[str]) -> Floats:
        columns = [scale.answers(question).index(answer) for answer in answers]
        return np.asarray(probabilities[question][:, columns].sum(axis=1), dtype=float)

    doubt = {question: 1 - table.max(axis=1) for question, table in probabilities.items()}
    likely = {name: 1 - chance(name, [NOT_ADDRESSED]) for name in probabilities if name != LABEL}
    if dimension:
        return [(likely[dimension], 1 - _UNSURE), (doubt[dimension], _UNSURE)]
    aims = [[np.sum(list(doubt.values()), axis=0)]]
    if rare := [score for score in likely.values() if np.nanmean(score) < RARE]:
        aims.append(rare)
    if scale.poles and len(likely) > 1:
        favor = {name: chance(name, scale.steps(1)) for name in likely}
        against = {name: chance(name, scale.steps(-1)) for name in likely}
        conflict = np.zeros(len(aims[0][0]))
        for first, second in permutations(likely, 2):
            conflict += favor[first] * against[second]
        aims.append([conflict])
    return [(score, 1 / len(aims) / len(aim)) for aim in aims for score in aim]


def enrichment(wanted: Sequence[Priority], size: int, free: Flags) -> Floats:
    """Return how strongly to favour each text, in a round of `size` of the `free` texts.

    Only a text's rank matters, because a model's probabilities are often far too sure, or too shy.
    Of the k draws that go to one priority, half fall among its first k texts and a quarter among
    the next 2k. Texts with the same score share their chances, and a text with none has the mean.
    """
    favour = np.zeros(len(free))
    for score, part in wanted:
        k = part * (1 - UNGUIDED) * size
        score = np.where(np.isnan(score), np.nanmean(score), score)
        _, tie, counts = np.unique(-score, return_inverse=True, return_counts=True)
        after = counts.cumsum()
        own = (1 / (k + after - counts) / (k + after))[tie]
        favour += part * own / own[free].sum()
    return favour


def catching_up(earlier: Floats, size: int, free: Flags) -> Floats:
    """Return how to favour the texts that had no chance, given each text's `earlier` chance.

    Of a round of `size` of the `free` texts, they get enough to be as likely as the others were.
    """
    is_new, guided = earlier == 0, (1 - UNGUIDED) * size
    new_texts = (is_new & free).sum()
    owed = min(new_texts * earlier[~is_new].mean(), guided)
    return np.where(is_new, owed / new_texts, TOLERANCE) + float((guided - owed) / free.sum())


def stratified(
    favour: Floats, groups: Sequence[Indices], earlier: Floats, size: int, free: Flags
) -> Floats:
    """Scale `favour` so that the groups with the fewest answers get the most.

    Args:
        favour: How strongly each text is favoured so far.
        groups: The texts of each group.
        earlier: Each text's chance in the earlier rounds.
        size: The number of texts to draw.
        free: Which texts can be drawn.
    """
    groups = [texts for texts in groups if free[texts].any()]
    room = np.array([free[texts].sum() for texts in groups])
    unguided = UNGUIDED * size * room / free.sum()
    have = np.array([earlier[texts].sum() for texts in groups]) + unguided
    low, high = 0.0, have.max() + size
    for _ in range(50):  # find the level that the groups can all be filled to
        level = (low + high) / 2
        added = np.clip(level - have, 0, room - unguided)
        low, high = (level, high) if added.sum() < (1 - UNGUIDED) * size else (low, level)
    factor = np.zeros(len(free))
    for texts, more in zip(groups, added, strict=True):
        factor[texts] = np.maximum(factor[texts], more / favour[texts][free[texts]].sum())
    return favour * factor


def chances(favour: Floats, plain: Floats, size: int, free: Flags) -> Floats:
    """Return each text's chance, such that those of the `free` texts add up to `size`.

    A text that is not free gets the chance that it would have had, which an estimate needs.

    Args:
        favour: How strongly each text is favoured.
        plain: What the chances are proportional to without guidance. It is above 0.
        size: The number of texts to draw, at most the number that are free.
        free: Which texts can be drawn.
    """
    unguided = UNGUIDED * size * plain / plain[free].sum()
    # With a trace of `plain`, draws that the favoured texts have no room for go to the others.
    favour = favour / max(favour[free].sum(), 1e-300) + 1e-9 * unguided / size
    sure = np.zeros(len(free), bool)
    while (open_ := free & ~sure).any():
        left = size - (free & sure).sum() - unguided[open_].sum()
        chance = np.where(sure, 1, unguided + max(left, 0) * favour / favour[open_].sum())
        if (chance[open_] <= 1).all():
            return np.minimum(chance, 1)
        sure |= chance >= 1
    return np.ones(len(free))


def draw(chance: Floats, order: Indices, start: float) -> Indices:
    """Draw texts with exactly these chances, by systematic sampling.

    Args:
        chance: Each text's chance.
        order: The texts to draw from, shuffled. If each group's texts stand together, each group
            gets its expected number to within one.
        start: A random number from 0 to 1.
    """
    passed = np.floor(start + np.concatenate([[0], chance[order].cumsum()]))
    return np.compress(np.diff(passed) > 0, order)

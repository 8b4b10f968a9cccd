"""Differences between groups' shares, with intervals that allow for how many there are."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.special import ndtri

from discovery.agreement.figures import ALPHA, Z
from discovery.estimation.results import GroupDifference
from discovery.estimation.shares import Share, difference


class Contrast(NamedTuple):
    """One share of a question in two groups: `first` in `group`, and `second` in `other`."""

    question: str
    share: str
    group: str
    other: str
    first: Share
    second: Share
    overlap: float = 0.0
    """How far the two samples coincide, from 0 to 1."""


def adjusted_differences(contrasts: Sequence[Contrast]) -> list[GroupDifference]:
    """Return the difference of each of `contrasts`, which are one family of comparisons."""
    z = bonferroni_z(len(contrasts))
    return [
        GroupDifference(
            question=question,
            share=share,
            group=group,
            other=other,
            value=first.value - second.value,
            ci=difference(first, second, Z, overlap),
            adjusted_ci=difference(first, second, z, overlap),
            shares=(first.value, second.value),
        )
        for question, share, group, other, first, second, overlap in contrasts
    ]


def bonferroni_z(tests: int) -> float:
    """Return the normal quantile at which this many `tests` together hold 95% of the time."""
    return float(ndtri(1 - ALPHA / 2 / max(tests, 1)))

"""How much the candidates depend on which texts happened to be drawn."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from discovery.candidates.grouping import cluster
from discovery.candidates.records import Saturation
from discovery.candidates.space import Group, IssueSpace

_FEWEST_TEXTS = 10
_RESAMPLES = 30
_SHARES = (0.4, 0.6, 0.8)
# A group is found again if a new one has this Jaccard index with it, on the texts that were kept.
_FOUND_AGAIN = 0.5
# More texts are unlikely to add much if the smallest resamples already find this share.
_SETTLED = 0.8


def stability(
    space: IssueSpace, groups: Sequence[Group], seed: int
) -> tuple[Sequence[float | None], Saturation | None]:
    """Each group's recurrence, and the sample's saturation. None where there are too few texts."""
    if not groups or len(space.texts) < _FEWEST_TEXTS:
        return [None] * len(groups), None
    sizes = [round(share * len(space.texts)) for share in _SHARES]
    rates = [_found_again(space, groups, size, seed) for size in sizes]
    found = [round(float(rate.mean()), 3) for rate in rates]
    saturation = Saturation(texts=sizes, found=found, settled=found[0] >= _SETTLED)
    return rates[-1].round(3).tolist(), saturation


def _found_again(
    space: IssueSpace, groups: Sequence[Group], size: int, seed: int
) -> NDArray[np.float64]:
    """For each group, the share of subsamples of `size` texts whose own clustering has it too."""
    random = np.random.default_rng([seed, size])
    members = [space.text_numbers(group.points) for group in groups]
    hits = np.zeros(len(groups))
    for _ in range(_RESAMPLES):
        kept = random.choice(len(space.texts), size, replace=False)
        rows = np.flatnonzero(np.isin(space.owners, kept))
        again = [space.text_numbers(own) for own in cluster(space, rows, len(groups), seed)]
        for number, own in enumerate(members):
            left = own.intersection(kept.tolist())
            hits[number] += any(len(left & new) >= _FOUND_AGAIN * len(left | new) for new in again)
    return hits / _RESAMPLES

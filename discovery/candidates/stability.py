"""How much the candidates depend on which texts happened to be drawn."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from discovery.candidates.grouping import cluster
from discovery.candidates.records import Saturation
from discovery.candidates.space import Group, IssueSpace, Rows, Vectors

_FEWEST_TEXTS = 10
_RESAMPLES = 30
_SHARES = (0.4, 0.6, 0.8)
# A group recurs if a new one has this Jaccard index with it, on the texts that were kept.
_SAME_TEXTS = 0.5
# Its issue has been seen if a new group's centre is this near to its own, by cosine.
_SAME_CENTRE = 0.6
# More texts are unlikely to add much if the smallest resamples already find this share.
_SETTLED = 0.8


def stability(
    space: IssueSpace, groups: Sequence[Group], seed: int
) -> tuple[Sequence[float | None], Saturation | None]:
    """Each group's recurrence, and the sample's saturation. None where there are too few texts."""
    if not groups or len(space.texts) < _FEWEST_TEXTS:
        return [None] * len(groups), None
    members = [space.text_numbers(group.points) for group in groups]
    centres = np.array([space.centre(group.points) for group in groups])
    sizes = [round(share * len(space.texts)) for share in _SHARES]
    runs = [list(_resamples(space, len(groups), size, seed)) for size in sizes]
    recurrence = [
        round(fmean(_recurs(space, own & kept, again) for kept, again in runs[-1]), 3)
        for own in members
    ]
    found = [
        round(fmean(_share_seen(space, centres, again) for _, again in own), 3) for own in runs
    ]
    return recurrence, Saturation(texts=sizes, found=found, settled=found[0] >= _SETTLED)


def _resamples(
    space: IssueSpace, count: int, size: int, seed: int
) -> Iterator[tuple[set[int], list[Rows]]]:
    """Subsamples of `size` texts, each with the groups that it gives by itself."""
    random = np.random.default_rng([seed, size])
    for _ in range(_RESAMPLES):
        kept = random.choice(len(space.texts), size, replace=False)
        rows = np.flatnonzero(np.isin(space.owners, kept))
        yield set(kept.tolist()), cluster(space, rows, count, seed)


def _recurs(space: IssueSpace, texts: set[int], groups: Sequence[Rows]) -> bool:
    others = map(space.text_numbers, groups)
    return any(len(texts & other) >= _SAME_TEXTS * len(texts | other) for other in others)


def _share_seen(space: IssueSpace, centres: Vectors, groups: Sequence[Rows]) -> float:
    """Looser than recurrence: an issue is not new just because its texts were divided otherwise."""
    if not groups:
        return 0
    nearness = centres @ np.array([space.centre(rows) for rows in groups]).T
    return float(np.mean(nearness.max(axis=1) >= _SAME_CENTRE))

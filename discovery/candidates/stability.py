"""How much the candidates depend on which texts happened to be drawn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from discovery.candidates.records import Saturation
from discovery.progress import track

_FEWEST_TEXTS = 10
_RESAMPLES = 30
_SHARES = (0.4, 0.6, 0.8)
# More texts are unlikely to add much if the smallest resamples already find this share.
_SETTLED = 0.8


class Refound(NamedTuple):
    """For each candidate, what a part of the sample gives by itself."""

    recurs: Sequence[bool]
    seen: Sequence[bool]
    """Looser: an issue is not new just because its texts were divided or ranked otherwise."""


def stability(
    candidates: int, texts: int, seed: int, find_again: Callable[[list[int]], Refound]
) -> tuple[Sequence[float | None], Saturation | None]:
    """Each candidate's recurrence, and the sample's saturation. None with too few texts.

    `find_again` gets the places in the sample of the texts that are kept.
    """
    if not candidates or texts < _FEWEST_TEXTS:
        return [None] * candidates, None
    sizes = [round(share * texts) for share in _SHARES]
    runs = []
    for size in sizes:
        random = np.random.default_rng([seed, size])
        draws = (random.choice(texts, size, replace=False).tolist() for _ in range(_RESAMPLES))
        shown = track(draws, f"Checking their stability on {size:,} texts", _RESAMPLES)
        runs.append([find_again(kept) for kept in shown])
    recurrence = np.mean([again.recurs for again in runs[-1]], axis=0).round(3).tolist()
    found = [round(float(np.mean([again.seen for again in own])), 3) for own in runs]
    return recurrence, Saturation(texts=sizes, found=found, settled=found[0] >= _SETTLED)

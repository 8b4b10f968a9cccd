"""Seeded resampling of texts."""

import numpy as np

from discovery.agreement.figures import ALPHA, TOLERANCE, Interval, Undefined
from discovery.agreement.terms import Floats

RESAMPLES = 2000
_CELLS_AT_ONCE = 1_000_000


def resampled_sums(terms: Floats, *, seed: int, resamples: int = RESAMPLES) -> Floats:
    """The sum of ``terms`` over its first axis, the texts, in each bootstrap resample.

    A text is drawn with all its terms, so whatever is computed from one resample is paired.
    """
    n = len(terms)
    flat = terms.reshape(n, -1)
    rng = np.random.default_rng(seed)
    sums = np.empty((resamples, flat.shape[1]))
    step = max(_CELLS_AT_ONCE // n, 1)
    for block in np.split(sums, range(step, resamples, step)):
        drawn = rng.integers(n, size=(len(block), n)) + n * np.arange(len(block))[:, None]
        times_drawn = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        np.matmul(times_drawn.astype(np.float64), flat, out=block)
    return sums.reshape(resamples, *terms.shape[1:])


def percentile_interval(draws: Floats) -> Interval | Undefined:
    """The middle 95% of a figure's resampled values, which are NaN where it was undefined."""
    kept = draws[np.isfinite(draws)]
    if len(kept) < (1 - ALPHA) * len(draws):
        lost = 1 - len(kept) / len(draws)
        return Undefined(f"too few texts: the figure is undefined in {lost:.0%} of resamples")
    low, high = np.quantile(kept, [ALPHA / 2, 1 - ALPHA / 2])
    if high - low < TOLERANCE:
        return Undefined("resampling the texts does not move the figure, so shows no uncertainty")
    return Interval(float(low), float(high))

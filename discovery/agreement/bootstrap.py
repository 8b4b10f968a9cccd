"""The seeded bootstrap over texts, and its percentile interval."""

import numpy as np

from discovery.agreement.figures import ALPHA, TOLERANCE, Interval, Undefined
from discovery.agreement.terms import Floats

RESAMPLES = 2000
_CELLS_AT_ONCE = 1_000_000  # limits the memory that a block of resamples takes


def resampled_sums(terms: Floats, *, seed: int, resamples: int = RESAMPLES) -> Floats:
    """Draw texts with replacement, and sum their terms in each resample.

    A text is drawn with all its terms, so any two figures from one resample are paired.

    Args:
        terms: What each text adds to the sums, with the texts on the first axis.
        seed: The seed of the draws.
        resamples: How many resamples to draw.

    Returns:
        An array like `terms`, with the resamples in place of the texts on the first axis.
    """
    n = len(terms)
    flat = terms.reshape(n, -1)
    rng = np.random.default_rng(seed)
    sums = np.empty((resamples, flat.shape[1]))
    step = max(_CELLS_AT_ONCE // n, 1)
    for block in np.split(sums, range(step, resamples, step)):
        # Offset each resample's draws, so that one `bincount` counts them all separately.
        drawn = rng.integers(n, size=(len(block), n)) + n * np.arange(len(block))[:, None]
        times_drawn = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        np.matmul(times_drawn.astype(np.float64), flat, out=block)
    return sums.reshape(resamples, *terms.shape[1:])


def percentile_interval(draws: Floats) -> Interval | Undefined:
    """Return the middle 95% of a figure's resampled values.

    Args:
        draws: The figure in each resample, and NaN where it could not be computed.

    Returns:
        The interval. It is undefined if over 5% of the draws are NaN, or if it has no width.
    """
    usable = draws[np.isfinite(draws)]
    if len(usable) < (1 - ALPHA) * len(draws):
        lost = 1 - len(usable) / len(draws)
        return Undefined(f"too few texts: the figure is undefined in {lost:.0%} of resamples")
    low, high = np.quantile(usable, [ALPHA / 2, 1 - ALPHA / 2])
    if high - low < TOLERANCE:
        return Undefined("resampling the texts does not move the figure, so shows no uncertainty")
    return Interval(float(low), float(high))

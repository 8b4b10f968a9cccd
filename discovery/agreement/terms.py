"""Observed agreement and Gwet's coefficient, written as functions of sums over texts.

The notation is Gwet's (2014). Of the r_i ratings of text i, r_ik are in category k, and there are
q categories. Categories k and l agree by the weight w_kl. Each text adds one row of terms:

    RATED           1 if r_i >= 1. Its sum is n.
    PAIRED          1 if r_i >= 2. Its sum is n2.
    AGREEMENT       pa_i = AGREEING_PAIRS / PAIRS, or 0 for a text with no pair
    AGREEING_PAIRS  (sum_kl w_kl r_ik r_il - r_i) / 2
    PAIRS           r_i (r_i - 1) / 2
    SHARES          r_ik / r_i, with a column for each category

Every figure here depends only on the sums of these rows. A bootstrap resample is then a weighted
sum of rows, and leaving an annotator out is a correction to the sum. The functions of sums take
the terms on the last axis, allow any leading axes, and give NaN where a figure is undefined.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

RATED, PAIRED, AGREEMENT, AGREEING_PAIRS, PAIRS = range(5)
SHARES = slice(5, None)


def likeness(categories: int, ordered: bool) -> Floats:
    """Return the matrix of agreement weights w_kl.

    Args:
        categories: The number of categories, q.
        ordered: Whether to use the quadratic weights 1 - (k - l)^2 / (q - 1)^2. Otherwise a
            category agrees only with itself.
    """
    if not ordered:
        return np.eye(categories)
    steps = np.linspace(0, 1, categories)
    return np.asarray(1 - np.subtract.outer(steps, steps) ** 2)


def text_terms(counts: Ints, ordered: bool = False) -> Floats:
    """Compute each text's row of terms.

    Args:
        counts: The counts r_ik, with the categories on the last axis.
        ordered: Whether to use quadratic weights, so that a pair can agree in part.

    Returns:
        An array like `counts`, with the terms in place of the categories on the last axis.
    """
    # Keeping each term contiguous in memory is several times as fast on a million texts.
    by_category = np.ascontiguousarray(np.moveaxis(counts, -1, 0), dtype=np.float64)
    raters = by_category.sum(axis=0)
    terms = np.empty((SHARES.start + len(by_category), *raters.shape))
    terms[RATED] = raters >= 1
    terms[PAIRED] = raters >= 2
    terms[PAIRS] = raters * (raters - 1) / 2
    weighted = by_category  # sum_l w_kl r_il
    if ordered:
        weighted = np.tensordot(likeness(len(by_category), ordered), by_category, axes=1)
    terms[AGREEING_PAIRS] = (np.einsum("k...,k...->...", by_category, weighted) - raters) / 2
    np.divide(terms[AGREEING_PAIRS], np.maximum(terms[PAIRS], 1), out=terms[AGREEMENT])
    np.divide(by_category, np.maximum(raters, 1), out=terms[SHARES])
    return np.moveaxis(terms, 0, -1)


def observed(sums: Floats) -> Floats:
    """Return the observed agreement from `sums`: agreeing pairs over all pairs, pooled."""
    return divide(sums[..., AGREEING_PAIRS], sums[..., PAIRS])


def mean_agreement(sums: Floats) -> Floats:
    """Return pa from `sums`: the mean of pa_i over the texts that have a pair of ratings."""
    return divide(sums[..., AGREEMENT], sums[..., PAIRED])


def prevalence(sums: Floats) -> Floats:
    """Return pi_k from `sums`: the mean of r_ik / r_i over the rated texts."""
    return divide(sums[..., SHARES], sums[..., RATED, None])


def chance_weight(categories: int, ordered: bool) -> float:
    """Return T_w / (q (q - 1)), where T_w is the sum of `likeness(categories, ordered)`.

    For unordered categories this is 1 / (q - 1). It is NaN for fewer than two categories.
    """
    if categories < 2:
        return np.nan
    return float(likeness(categories, ordered).sum() / categories / (categories - 1))


def chance_agreement(sums: Floats, ordered: bool = False) -> Floats:
    """Return pe = T_w / (q (q - 1)) sum_k pi_k (1 - pi_k) from `sums`, weighted if `ordered`."""
    pi = prevalence(sums)
    return np.asarray((pi * (1 - pi)).sum(axis=-1) * chance_weight(pi.shape[-1], ordered))


def gwet(sums: Floats, ordered: bool = False) -> Floats:
    """Return (pa - pe) / (1 - pe) from `sums`. This is AC2 if `ordered`, and otherwise AC1."""
    pe = chance_agreement(sums, ordered)
    return (mean_agreement(sums) - pe) / (1 - pe)


def divide(part: Floats, whole: Floats) -> Floats:
    """Return `part / whole`, with NaN and no warning wherever `whole` is not positive."""
    return part / np.where(whole > 0, whole, np.nan)

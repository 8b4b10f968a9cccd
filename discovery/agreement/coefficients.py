"""Chance-corrected agreement coefficients, computed from counts.

Each function takes `counts`, which has a row for each text and a column for each category, and
holds how many annotators chose it. A category that nobody chose still needs its column. The
notation in the comments is that of `discovery.agreement.terms`.
"""

import math
from dataclasses import dataclass

import numpy as np

from discovery.agreement import terms
from discovery.agreement.figures import Interval, Undefined, Z, ratio
from discovery.agreement.terms import AGREEMENT, PAIRED, PAIRS, RATED, SHARES, Floats, Ints

NO_PAIRS = "no text has answers from two annotators"
ONE_ANSWER = "every answer is the same, so agreement by chance is complete"
ONE_CATEGORY = "only one category was used and no others were declared"
ONE_TEXT = "only one text has answers from two annotators"


@dataclass(frozen=True)
class AC1:
    """Gwet's AC1 or AC2 with its uncertainty, as `gwet_ac1` and `gwet_ac2` return it.

    Attributes:
        value: The coefficient, which is 1 for perfect agreement and 0 for agreement by chance.
            It is `Undefined` if no item has two ratings, or if there is only one category.
        se: Gwet's standard error, as the package irrCAC gives it. Items that were rated only once
            inflate it, so report `ci`. It is `Undefined` unless two items have two ratings.
        ci: The 95% confidence interval, which keeps its width when all raters agree. It is
            `Undefined` whenever `se` is.
        n_categories: The number of categories that chance agreement was computed for.
    """

    value: float
    se: float
    ci: Interval | Undefined
    n_categories: int


def observed_agreement(counts: Ints, ordered: bool = False) -> float:
    """Return the share of agreeing pairs in `counts`, with quadratic weights if `ordered`."""
    sums = terms.text_terms(counts, ordered).sum(axis=0)
    return ratio(sums[terms.AGREEING_PAIRS], sums[PAIRS], NO_PAIRS)


def gwet(counts: Ints, ordered: bool = False) -> AC1:
    """Return Gwet's AC1 of `counts`, or AC2 with quadratic weights if they are `ordered`."""
    rows = terms.text_terms(counts, ordered)
    sums = rows.sum(axis=0)
    q = counts.shape[1]
    if not sums[PAIRED] or q < 2:
        undefined = Undefined(ONE_CATEGORY if sums[PAIRED] else NO_PAIRS)
        return AC1(undefined, undefined, undefined, q)
    value = float(terms.gwet(sums, ordered))
    if sums[PAIRED] < 2:
        return AC1(value, Undefined(ONE_TEXT), Undefined(ONE_TEXT), q)

    n = sums[RATED]
    n_over_n2 = n / sums[PAIRED]
    pa = terms.mean_agreement(sums)
    pe = float(terms.chance_agreement(sums, ordered))
    # pe_i = T_w / (q (q - 1)) sum_k (r_ik / r_i) (1 - pi_k), whose mean over the texts is pe.
    pe_i = rows[:, SHARES] @ ((1 - terms.prevalence(sums)) * terms.chance_weight(q, ordered))
    # By linearization, text i moves the coefficient through pa and through pe:
    # u_i = ((n / n2) (pa_i - pa) [r_i >= 2] - 2 (1 - AC1) (pe_i - pe)) / (1 - pe).
    influence = (
        n_over_n2 * (rows[:, AGREEMENT] - pa * rows[:, PAIRED])
        - 2 * (1 - value) * (pe_i - pe * rows[:, RATED])
    ) / (1 - pe)
    variance = float(influence @ influence / (n * (n - 1)))
    # Gwet scores a text that was rated once as 0, which adds AC1 ((n / n2) [r_i >= 2] - 1) to u_i
    # and inflates his variance wherever N/A is common. The standard error includes that term, to
    # match other software. The interval does not.
    gwet_influence = influence + value * (n_over_n2 * rows[:, PAIRED] - rows[:, RATED])
    se = math.sqrt(gwet_influence @ gwet_influence / (n * (n - 1)))
    return AC1(value, se, _interval(sums, variance, ordered), q)


def _interval(sums: Floats, variance: float, ordered: bool) -> Interval:
    """Return an Agresti-Coull interval on the disagreement rate, converted to AC1's scale."""
    rate = 1 - float(terms.mean_agreement(sums))  # d = 1 - pa
    beyond_chance = 1 - float(terms.chance_agreement(sums, ordered))  # AC1 = 1 - d / (1 - pe)
    q = len(sums[SHARES])
    least_disagreement = 1 / (q - 1) ** 2 if ordered else 1  # of two answers that differ

    # Pairs within a text are not independent, so use the effective sample size at which a binomial
    # rate would have AC1's variance: d (1 - d) / (variance (1 - pe)^2). That ratio is 0 / 0 when
    # nobody disagrees. Adding one imagined disagreement makes it tend to the number of texts. On
    # an ordered scale, that disagreement spans half of the scale, or one step if that is more.
    imagined = max(least_disagreement, 1 / 4) / sums[PAIRED]
    size = (rate * (1 - rate) + imagined) / (variance * beyond_chance**2 + imagined**2)
    size = min(size, sums[PAIRS] / least_disagreement)

    centre = (rate * size + Z**2 / 2) / (size + Z**2)
    margin = Z * math.sqrt(centre * (1 - centre) / (size + Z**2))
    bounds = [1 - (centre + margin) / beyond_chance, 1 - (centre - margin) / beyond_chance]
    lowest_possible = min(-1, 1 - 1 / beyond_chance)  # AC2 can be below -1
    low, high = np.clip(bounds, lowest_possible, 1)
    return Interval(float(low), float(high))


def kappa(counts: Ints) -> float:
    """Return Fleiss' kappa of `counts`: (pa - pe) / (1 - pe), with pe = sum_k pi_k^2."""
    sums = terms.text_terms(counts).sum(axis=0)
    if not sums[PAIRED]:
        return Undefined(NO_PAIRS)
    if np.count_nonzero(sums[SHARES]) < 2:
        return Undefined(ONE_ANSWER)
    pe = (terms.prevalence(sums) ** 2).sum()
    return float((terms.mean_agreement(sums) - pe) / (1 - pe))


def alpha(counts: Ints, ordered: bool = False) -> float:
    """Return Krippendorff's alpha of `counts`, with his ordinal metric if they are `ordered`."""
    paired = counts[counts.sum(axis=1) >= 2].astype(np.float64)
    if not len(paired):
        return Undefined(NO_PAIRS)
    raters = paired.sum(axis=1)  # r_i
    totals = paired.sum(axis=0)  # n_k, the ratings in each category
    if np.count_nonzero(totals) < 2:
        return Undefined(ONE_ANSWER)
    if ordered:
        mid_ranks = totals.cumsum() - totals / 2
        distance = np.subtract.outer(mid_ranks, mid_ranks) ** 2
    else:
        distance = 1 - np.eye(len(totals))
    # alpha = 1 - D_o / D_e. Both disagreements below are multiplied by N = sum_k n_k:
    # N D_o = sum_i sum_kl r_ik r_il d_kl / (r_i - 1), and N D_e = sum_kl n_k n_l d_kl / (N - 1).
    observed = (np.einsum("ik,ik->i", paired @ distance, paired) / (raters - 1)).sum()
    expected = totals @ distance @ totals / (totals.sum() - 1)
    return float(1 - observed / expected)

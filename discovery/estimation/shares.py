"""One share of a corpus, by prediction-powered inference with power tuning (PPI++).

People answered n texts with Y, on which the model predicted f. On the N other texts there is only
the model's prediction g. The estimate is that of Angelopoulos, Duchi and Zrnic (2023):

    lambda = clip(Cov(Y, f) / ((1 + n / N) Var(f and g pooled)), 0, 1)
    value  = mean(Y) + lambda (mean(g) - mean(f))
    var    = Var(Y - lambda f) / n + lambda^2 Var(g) / N

Their normal interval fails on the small samples and rare shares of an annotation round. The
interval here is Wilson's, at the number of answers that would be as precise without the model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincinv, ndtr

from discovery.agreement.figures import TOLERANCE, Interval, Z
from discovery.agreement.terms import Flags, Floats
from discovery.errors import InputError

# A model that rarely errs often shows no error at all in a sample. Its precision is therefore
# judged as if it had made this many more. With two, the interval covers only 93% of the time for a
# model whose errors all go one way.
UNSEEN_ERRORS = 3
_FEW_CASES = 3.5  # up to this many, the lower bound may be Poisson's
_UNEVEN_LEVEL = 1e-4  # the significance level of each tail in `is_uneven`


@dataclass(frozen=True)
class Share:
    """An estimated share, as `share` returns it.

    The interval is for the population of texts that the corpus comes from. It has no
    finite-population correction, and it treats people's answers as true.

    Attributes:
        value: The estimate, from 0 to 1.
        size: The effective sample size, which is how many answers of 0 or 1 would be as precise
            without a model.
        answers: The number of texts that people answered.
        weight: How much the estimate relies on the model, from 0 to 1. This is the lambda of PPI++.

    Examples:
        >>> from discovery.estimation import share
        >>> result = share([1] * 30 + [0] * 70)
        >>> [round(bound, 3) for bound in result.ci]
        [0.219, 0.396]
        >>> [round(bound, 3) for bound in result.interval(z=1.645)]  # a 90% interval
        [0.231, 0.38]
    """

    value: float
    size: float
    answers: int
    weight: float = 0.0

    @property
    def ci(self) -> Interval:
        """The 95% confidence interval."""
        return self.interval(Z)

    @property
    def se(self) -> float:
        """The standard error. It is taken at the interval's centre, so it is never 0."""
        centre = sum(self.ci) / 2
        return math.sqrt(centre * (1 - centre) / self.size)

    def interval(self, z: float) -> Interval:
        """Return the confidence interval at any level.

        It is Wilson's interval at the effective sample size. Within about three cases of 0 or 1,
        the bound on that side is Poisson's if that makes the interval wider.

        Args:
            z: The normal quantile of the level, such as 1.96 for 95%.

        Returns:
            The bounds `low` and `high`, which lie between 0 and 1.
        """
        low = _lower_bound(self.value, self.size, z)
        high = 1 - _lower_bound(1 - self.value, self.size, z)
        return Interval(low, high)


def share(human: ArrayLike, predicted: ArrayLike | None = None) -> Share:
    """Estimate the share of a corpus's texts that people would answer with 1.

    The estimate is the mean of people's answers, adjusted by how the model's predictions on the
    other texts differ from its predictions on theirs (PPI++). A biased model does not bias it. The
    better the model agrees with people, the narrower the interval.

    The result is that of people alone if the model is absent, constant or of no help, if people
    answered every text, or if the model's gaps depend on which texts people answered.

    Args:
        human: A value for every text of the corpus. On a random sample of the texts it is 0 or 1,
            or the mean of several annotators' answers. On the others it is NaN. Texts that were
            picked by hand give a wrong estimate.
        predicted: A model's label (0 or 1) or probability for every text, in the same order, and
            NaN where it gave none. The model must not have been trained on the answers in `human`.

    Returns:
        The estimate as `value`, with its 95% interval `ci` and its standard error `se`.

    Raises:
        InputError: If the two are not flat arrays of numbers with the same length, or if `human`
            holds no answer or a value outside 0 to 1.

    Examples:
        Of 1,000 texts, 20% have some trait. A model finds it in 30%, and people answer 100 texts.

        >>> import numpy as np
        >>> from discovery.estimation import share
        >>> truth = np.tile([1, 1, 0, 0, 0, 0, 0, 0, 0, 0], 100)
        >>> predicted = np.tile([1, 1, 1, 0, 0, 0, 0, 0, 0, 0], 100)
        >>> human = np.where(np.arange(1000) < 100, truth, np.nan)
        >>> corrected = share(human, predicted)
        >>> round(corrected.value, 3), [round(bound, 3) for bound in corrected.ci]
        (0.2, [0.148, 0.265])

        People's answers alone give a wider interval.

        >>> [round(bound, 3) for bound in share(human).ci]
        [0.133, 0.289]

    References:
        Angelopoulos, A. N., Duchi, J. C. and Zrnic, T. (2023). PPI++: Efficient prediction-powered
        inference.
    """
    answers, predictions = _check_inputs(human, predicted)
    answered = ~np.isnan(answers)
    predictions = _fill_gaps(predictions, answered)
    y, f, g = answers[answered], predictions[answered], predictions[~answered]
    weight = _tuned_weight(y, f, g)
    value = y.mean()
    if weight:
        value += weight * (g.mean() - f.mean())
    size = effective_size(len(y), y.mean(), _sum_of_squares(y, weight * f, weight * g))
    return Share(float(np.clip(value, 0, 1)), size, len(y), weight)


def share_among(
    shares: tuple[Share, Share], human: Sequence[Floats], predicted: Sequence[Floats]
) -> Share:
    """Estimate the ratio a / (a + b) of two shares, such as favor among the texts with a side.

    Args:
        shares: The estimates a and b, of two traits that exclude each other.
        human: People's answers for each of the two, as `share` takes them. People must have found
            at least one text with either trait.
        predicted: The model's predictions for each of the two.

    Returns:
        The ratio. Its `answers` is the number of texts in which people found either trait.
    """
    answered = ~np.isnan(human[0])
    y_a, y_b = human[0][answered], human[1][answered]
    count = float(y_a.sum() + y_b.sum())
    sample_ratio = y_a.sum() / count
    # By the delta method, the error of a ratio R is that of the mean of (1 - R) Y_a - R Y_b,
    # divided by a + b. The same contrast is applied to the weighted predictions.
    contrast = (1 - sample_ratio, -sample_ratio)
    y = np.dot(contrast, (y_a, y_b))
    weighted = np.zeros(len(answered))
    for coefficient, part, predictions in zip(contrast, shares, predicted, strict=True):
        weighted += coefficient * part.weight * _fill_gaps(predictions, answered)
    sum_of_squares = _sum_of_squares(y, weighted[answered], weighted[~answered])

    total = shares[0].value + shares[1].value
    value = shares[0].value / total if total else float(sample_ratio)
    return Share(value, effective_size(count, sample_ratio, sum_of_squares), round(count))


def difference(first: Share, second: Share, z: float = Z) -> Interval:
    """Return Newcombe's (1998) hybrid score interval for the difference between two shares.

    Args:
        first: The share to subtract from.
        second: The share to subtract, which must come from other texts.
        z: The normal quantile of the interval's level.
    """
    first_ci, second_ci = first.interval(z), second.interval(z)
    gap = first.value - second.value
    return Interval(
        gap - math.hypot(first.value - first_ci.low, second_ci.high - second.value),
        gap + math.hypot(first_ci.high - first.value, second.value - second_ci.low),
    )


def adjust_to_total(parts: Sequence[Share], total: float = 1.0) -> list[Share]:
    """Move shares that were estimated separately so that they add up.

    Args:
        parts: The shares. Each moves in proportion to its variance.
        total: What they must add up to.

    Returns:
        The shares with their new values, and with their effective sample sizes unchanged.
    """
    values = np.array([part.value for part in parts])
    variances = values * (1 - values) / [part.size for part in parts]
    if variances.sum():
        values = np.clip(values + (total - values.sum()) * variances / variances.sum(), 0, 1)
    if values.sum():
        values *= total / values.sum()  # this matters only if a part was clipped
    return [
        replace(part, value=min(float(value), 1)) for part, value in zip(parts, values, strict=True)
    ]


def effective_size(n: float, p: float, sum_of_squares: float) -> float:
    """Return how many answers of 0 or 1 would be as precise as an estimate that uses a model.

    Args:
        n: The number of texts that people answered.
        p: The mean of their answers.
        sum_of_squares: The estimate's variance times n^2. With no model, it is n p (1 - p).
    """
    return float(n * (n * p * (1 - p) + UNSEEN_ERRORS) / (sum_of_squares + UNSEEN_ERRORS))


def is_uneven(marked: Flags, answered: Flags) -> bool:
    """Test whether people's texts hold more, or fewer, marked texts than a random draw would.

    Args:
        marked: Which texts of the corpus have some property.
        answered: Which texts people answered.

    Returns:
        Whether either tail of the hypergeometric test has a p under 0.0001.
    """
    if marked.all() or not marked.any() or not answered.any():
        return False
    from scipy.stats import hypergeom  # slow to import, and most commands never get here

    overlap = (marked & answered).sum()
    population, successes, draws = len(marked), marked.sum(), answered.sum()
    at_most = hypergeom.cdf(overlap, population, successes, draws)
    at_least = hypergeom.sf(overlap - 1, population, successes, draws)
    return bool(min(at_most, at_least) < _UNEVEN_LEVEL)


def _lower_bound(p: float, size: float, z: float) -> float:
    """Return the lower confidence bound of a share `p` that rests on `size` answers."""
    if p < TOLERANCE:
        return 0.0
    k = z * z / size
    bound = (p + k / 2 - math.sqrt(k * p * (1 - p) + k * k / 4)) / (1 + k)  # Wilson's
    # After very few cases Wilson's bound is too high, and misses a rare share one time in six.
    # The exact Poisson bound is a gamma quantile. It is one-sided here, at the whole error rate.
    cases = p * size
    if cases <= _FEW_CASES:
        bound = min(bound, gammaincinv(cases, 2 * ndtr(-z)) / size)
    return float(max(bound, 0))


def _tuned_weight(y: Floats, f: Floats, g: Floats) -> float:
    """Return the lambda that minimizes the variance, or 0 if it cannot be estimated."""
    if len(y) < 3 or not len(g):
        return 0.0
    variance = np.concatenate([f, g]).var(ddof=1)
    if variance < TOLERANCE:
        return 0.0
    covariance = np.mean((y - y.mean()) * (f - f.mean()))
    return float(np.clip(covariance / ((1 + len(y) / len(g)) * variance), 0, 1))


def _sum_of_squares(y: Floats, weighted_f: Floats, weighted_g: Floats) -> float:
    """Return the estimate's variance times n^2, from Y, lambda f and lambda g."""
    n = len(y)
    total = n * (y - weighted_f).var()
    if len(weighted_g):
        total += n * n * weighted_g.var() / len(weighted_g)
    return float(total)


def _fill_gaps(predictions: Floats, answered: Flags) -> Floats:
    """Give each text that has no prediction the mean prediction.

    Such a text is not dropped, because it may be unlike the others. If the gaps depend on which
    texts people answered, the model's accuracy on those says nothing about the rest. All the
    predictions are then set to 0, which leaves the estimate to people alone.
    """
    predicted = ~np.isnan(predictions)
    if not predicted.any() or is_uneven(predicted, answered):
        return np.zeros(len(predictions))
    return np.where(predicted, predictions, predictions[predicted].mean())


def _check_inputs(human: ArrayLike, predicted: ArrayLike | None) -> tuple[Floats, Floats]:
    y = _as_floats(human, "human")
    f = np.zeros(len(y)) if predicted is None else _as_floats(predicted, "predicted")
    if len(y) != len(f):
        raise InputError(
            f"`human` has {len(y):,} values and `predicted` {len(f):,}. Give both a value for "
            "every text of the corpus, with NaN in `human` where nobody answered."
        )
    if np.isnan(y).all():
        raise InputError("`human` holds no answer. Have people answer a random sample of texts.")
    if np.nanmin(y) < 0 or np.nanmax(y) > 1:
        raise InputError("`human` must hold values from 0 to 1, and NaN where nobody answered.")
    return y, f


def _as_floats(values: ArrayLike, name: str) -> Floats:
    error = InputError(f"`{name}` must be a flat array of finite numbers or NaN, one for a text.")
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise error from None
    if numbers.ndim != 1 or np.isinf(numbers).any():
        raise error
    return numbers

"""One share of a corpus, by prediction-powered inference with power tuning (PPI++).

The estimate is the weighted mean of people's answers Y, plus b times the amount by which the mean
prediction f on all rows exceeds its weighted mean on the answered ones. An answer's weight is its
row's weight over its chance of being drawn. With equal weights and chances, this is the estimate of
Angelopoulos, Duchi and Zrnic (2023).

Their normal interval fails on the small samples and rare shares of an annotation round. The
interval here is Wilson's, at the number of answers that would be as precise without the model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammaincinv, ndtr

from discovery.agreement.figures import TOLERANCE, Interval, Z
from discovery.agreement.terms import Floats
from discovery.errors import InputError
from discovery.estimation.population import Draws, Population, WeightedSample

# A model that rarely errs often shows no error at all in a sample. Its precision is therefore
# judged as if it had made this many more. With two, the interval covers only 93% of the time for a
# model whose errors all go one way.
UNSEEN_ERRORS = 3
_FEW_CASES = 3.5  # up to this many, the lower bound may be Poisson's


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
        low_size: The effective sample size of the lower bound, if that is not `size`. A guided
            round finds many cases, which says more about how low a share can be than how high.
        unreached: The share of the corpus that had no chance of being drawn. `value` is of the
            rest, and the interval allows for any answers at all on that part.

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
    low_size: float | None = None
    unreached: float = 0.0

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
        reached = 1 - self.unreached
        low = reached * _lower_bound(self.value, self.low_size or self.size, z)
        high = 1 - reached * _lower_bound(1 - self.value, self.size, z)
        return Interval(low, high)


def share(
    human: ArrayLike,
    predicted: ArrayLike | None = None,
    *,
    probability: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
) -> Share:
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
        probability: Every text's chance of being drawn for people, above 0 and at most 1. By
            default, the chances are equal.
        weights: Every text's survey weight, above 0.
        clusters: Every text's cluster, such as its respondent or thread. Texts of one cluster are
            not taken to be independent.

    Returns:
        The estimate as `value`, with its 95% interval `ci` and its standard error `se`.

    Raises:
        InputError: If the arrays are not flat and of the same length, if `human` holds no answer,
            or if a value is out of range.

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
    answers = _as_floats(human, "human")
    answered, texts = ~np.isnan(answers), len(answers)
    if not answered.any():
        raise InputError("`human` holds no answer. Have people answer a random sample of texts.")
    if np.nanmin(answers) < 0 or np.nanmax(answers) > 1:
        raise InputError("`human` must hold values from 0 to 1, and NaN where nobody answered.")
    predictions = (
        np.zeros(texts) if predicted is None else _as_floats(predicted, "predicted", texts)
    )
    population = Population.of_texts(answered)
    if probability is not None:
        chances = _as_floats(probability, "probability", texts)
        if not ((chances > 0) & (chances <= 1)).all():
            raise InputError("`probability` must be above 0 and at most 1 for every text.")
        population = replace(population, draws=Draws.single(chances, answered))
    if weights is not None:
        population = replace(population, weight=_as_floats(weights, "weights", texts))
        if not (population.weight > 0).all():
            raise InputError("`weights` must be above 0 for every text. Leave the others out.")
    if clusters is not None:
        codes = pd.factorize(np.ravel(clusters))[0]
        if len(codes) != texts or codes.min() < 0 or codes.max() == 0:
            raise InputError("`clusters` must name a cluster for every text, and at least two.")
        population = replace(population, cluster=codes)
    return estimate_share(population.sample(answered), answers, predictions)


def estimate_share(sample: WeightedSample, human: Floats, predicted: Floats | None = None) -> Share:
    """Return the share in `sample`, from the arrays over all texts that `share` describes."""
    y, f, reliance = tune(sample, human, predicted)
    mean = sample.mean(y)
    value = mean + sample.weight @ f - sample.mean(f[sample.seen])
    size, low_size = _effective_sizes(sample, y, f, mean, _variance(sample, y, f))
    weight = reliance * (1 - len(sample.seen) / len(f))
    value = float(np.clip(value, 0, 1))
    return Share(value, size, sample.answers, weight, low_size, sample.unreached)


def share_among(
    sample: WeightedSample,
    shares: tuple[Share, Share],
    human: Sequence[Floats],
    predicted: Sequence[Floats | None],
) -> Share:
    """Estimate the ratio a / (a + b) of two shares, such as favor among the texts with a side.

    Args:
        sample: The answered rows.
        shares: The estimates a and b, of two traits that exclude each other.
        human: People's answers for each of the two, as `share` takes them. People must have found
            at least one text with either trait.
        predicted: The model's predictions for each of the two.

    Returns:
        The ratio. Its `answers` is the number of texts in which people found either trait.
    """
    (y_a, f_a, _), (y_b, f_b, _) = map(tune, [sample, sample], human, predicted)
    either = sample.mean(y_a + y_b)
    ratio = sample.mean(y_a) / either
    # By the delta method, the error of a ratio R is that of the mean of (1 - R) Y_a - R Y_b,
    # divided by a + b. The same contrast is applied to the predictions.
    y, f = (1 - ratio) * y_a - ratio * y_b, (1 - ratio) * f_a - ratio * f_b
    variance = _variance(sample, y, f) / either**2
    size = effective_size(ratio, variance, sample.weight @ sample.answer_weight / either)

    total = shares[0].value + shares[1].value
    value = shares[0].value / total if total else float(ratio)
    count = sample.count(human[0] + human[1])
    unreached = sample.unreached / (sample.unreached + (1 - sample.unreached) * either)
    return Share(value, size / sample.small_sample_factor, count, unreached=float(unreached))


def tune(
    sample: WeightedSample, human: Floats, predicted: Floats | None
) -> tuple[Floats, Floats, float]:
    """Scale the model's predictions by the factor b that makes an estimate most precise.

    Args:
        sample: The answered rows.
        human: People's answer on each text of the corpus.
        predicted: The model's prediction for each text, if there is a model.

    Returns:
        The answers on the answered rows, b times the predictions on all rows, and b.
    """
    seen, rows = sample.seen, len(sample.weight)
    y = human[sample.rows.text[seen]]
    if predicted is None or sample.answers < 3 or len(seen) == rows:
        return y, np.zeros(rows), 0.0
    f = _fill_gaps(sample, predicted)
    stake = sample.stake
    variance = np.average((f - sample.weight @ f) ** 2, weights=stake) * rows / (rows - 1)
    if variance < TOLERANCE:
        return y, np.zeros(rows), 0.0
    products = (y - sample.mean(y)) * (f[seen] - sample.mean(f[seen]))
    covariance = np.average(products, weights=stake[seen] / sample.chance[seen])
    reliance = float(np.clip(covariance / variance, 0, rows / (rows - len(seen))))
    return y, reliance * f, reliance


def difference(first: Share, second: Share, z: float = Z, overlap: float = 0.0) -> Interval:
    """Return Newcombe's (1998) hybrid score interval for the difference between two shares.

    Args:
        first: The share to subtract from.
        second: The share to subtract.
        z: The normal quantile of the interval's level.
        overlap: How far the two samples coincide, from 0 to 1. The shares' errors are taken to be
            correlated by minus this much, which is the worst case.
    """
    first_ci, second_ci = first.interval(z), second.interval(z)
    gap = first.value - second.value

    def margin(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 + 2 * overlap * one * other)

    return Interval(
        gap - margin(first.value - first_ci.low, second_ci.high - second.value),
        gap + margin(first_ci.high - first.value, second.value - second_ci.low),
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


def effective_size(p: float, variance: float, answer_weight: float) -> float:
    """Return how many random answers of 0 or 1 would be as precise as an estimate.

    Args:
        p: The mean of people's answers.
        variance: The estimate's variance. For n random answers and no model, it is p (1 - p) / n.
        answer_weight: How much one more error would move the estimate, which is then 1 / n.
    """
    unseen = UNSEEN_ERRORS * answer_weight
    return float((p * (1 - p) + unseen) / (variance + unseen * answer_weight))


def _effective_sizes(
    sample: WeightedSample, y: Floats, f: Floats, mean: float, variance: float
) -> tuple[float, float | None]:
    """Return the effective sample size, and that of the lower bound if it is larger."""
    any_row = sample.weight @ sample.answer_weight
    size = effective_size(mean, variance, any_row) / sample.small_sample_factor
    # An unseen error can raise a share anywhere, but lower it only where it counts cases.
    cases = sample.weight * np.maximum(f, 0)
    cases[sample.seen] += sample.seen_weight * y
    if sample.is_simple or not mean:
        return size, None
    of_cases = mean * any_row + (1 - mean) * np.average(sample.answer_weight, weights=cases)
    low_size = effective_size(mean, variance, of_cases) / sample.small_sample_factor
    return size, low_size if low_size > size else None


def _variance(sample: WeightedSample, y: Floats, f: Floats) -> float:
    """Return the variance of a share, from the answers `y` and the scaled predictions `f`."""
    gap = y - f[sample.seen]
    return sample.variance(
        of_answers=sample.seen_weight * (gap - sample.mean(gap)),
        of_model=sample.weight * (f - sample.weight @ f),
        leverage=sample.weight,
    )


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


def _fill_gaps(sample: WeightedSample, predictions: Floats) -> Floats:
    """Return each row's prediction, or the mean prediction where it has none.

    Such a row is not dropped, because it may be unlike the others. If the gaps depend on which
    texts people answered, the model's accuracy on those says nothing about the rest. All the
    predictions are then set to 0, which leaves the estimate to people alone.
    """
    values = predictions[sample.rows.text]
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    if gaps.all() or sample.is_uneven(np.isnan(predictions)):
        return np.zeros(len(values))
    return np.where(gaps, values[~gaps].mean(), values)


def _as_floats(values: ArrayLike, name: str, texts: int | None = None) -> Floats:
    error = InputError(f"`{name}` must be a flat array of finite numbers or NaN, one for a text.")
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise error from None
    if numbers.ndim != 1 or np.isinf(numbers).any():
        raise error
    if texts not in (None, len(numbers)):
        raise InputError(
            f"`human` has {texts:,} values and `{name}` {len(numbers):,}. Give both a value for "
            "every text of the corpus, with NaN in `human` where nobody answered."
        )
    return numbers

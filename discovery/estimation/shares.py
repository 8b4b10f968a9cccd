"""One share of a corpus, by prediction-powered inference with power tuning (PPI++).

The value is that of Angelopoulos, Duchi and Zrnic (2023). Their normal interval fails on the small
samples and rare shares of an annotation round, so ours is Wilson's, for the number of answers that
would be as precise without the model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaincinv, ndtr

from discovery.agreement.figures import TOLERANCE, Interval, Z
from discovery.errors import InputError

Floats = NDArray[np.float64]

# A model that errs rarely often shows no error at all in a sample. Its precision is therefore
# judged as if it had made this many more. With two, a model that errs one way only covers 93%.
UNSEEN_ERRORS = 3
_FEW_CASES = 3.5
_BY_CHANCE = 1e-4


@dataclass(frozen=True)
class Share:
    """A share, of the population of texts that the corpus comes from."""

    value: float
    size: float
    """How many answers of 0 or 1 would be as precise, with no model."""
    answers: int
    """The texts that people answered."""
    weight: float = 0.0
    """How far the model is relied on, from 0 to 1: the lambda of PPI++."""

    @property
    def ci(self) -> Interval:
        """The 95% interval."""
        return self.interval(Z)

    @property
    def se(self) -> float:
        """The standard error. It is taken at the interval's centre, so it is never 0."""
        centre = sum(self.ci) / 2
        return math.sqrt(centre * (1 - centre) / self.size)

    def interval(self, z: float) -> Interval:
        """Wilson's, at the normal quantile `z`."""
        return Interval(_lower(self.value, self.size, z), 1 - _lower(1 - self.value, self.size, z))


def share(human: ArrayLike, predicted: ArrayLike | None = None) -> Share:
    """The share of texts that people would answer with 1.

    Both arrays run over the whole corpus. `human` holds 0 or 1, or the mean of several annotators,
    on a random sample of the texts, and NaN on the others. `predicted` holds a model's labels or
    probabilities, which must not have been fitted to those answers, and NaN where it gave none.

    The result is that of people alone where the model is absent, constant or no help, where people
    answered every text, and where the model's gaps depend on which texts people answered.
    """
    y, f = _checked(human, predicted)
    answered = ~np.isnan(y)
    f = _filled(f, answered)
    y, own, rest = y[answered], f[answered], f[~answered]
    weight = _weight(y, own, rest)
    value = y.mean() + (weight * (rest.mean() - own.mean()) if weight else 0)
    size = effective_size(len(y), y.mean(), _spread(y, weight * own, weight * rest))
    return Share(float(np.clip(value, 0, 1)), size, len(y), weight)


def share_among(
    shares: tuple[Share, Share], human: Sequence[Floats], predicted: Sequence[Floats]
) -> Share:
    """The first of two shares, as a share of both. People must have found one of them."""
    answered = ~np.isnan(human[0])
    first, second = (y[answered] for y in human)
    count = float(first.sum() + second.sum())
    seen = first.sum() / count
    # To first order, a ratio errs as the mean of this contrast does.
    contrast = (1 - seen, -seen)
    helped = sum(
        (
            c * part.weight * _filled(f, answered)
            for c, part, f in zip(contrast, shares, predicted, strict=True)
        ),
        np.zeros(len(answered)),
    )
    spread = _spread(np.dot(contrast, (first, second)), helped[answered], helped[~answered])
    both = shares[0].value + shares[1].value
    value = shares[0].value / both if both else float(seen)
    return Share(value, effective_size(count, seen, spread), round(count))


def difference(first: Share, second: Share, z: float = Z) -> Interval:
    """For `first` minus `second`, of separate texts: Newcombe's (1998) hybrid score interval."""
    (low_1, high_1), (low_2, high_2) = first.interval(z), second.interval(z)
    gap = first.value - second.value
    return Interval(
        gap - math.hypot(first.value - low_1, high_2 - second.value),
        gap + math.hypot(high_1 - first.value, second.value - low_2),
    )


def adding_up(parts: Sequence[Share], total: float = 1.0) -> list[Share]:
    """Shares that were corrected one by one, moved to add up. The least sure moves most."""
    values = np.array([part.value for part in parts])
    variances = values * (1 - values) / [part.size for part in parts]
    if variances.sum():
        values = np.clip(values + (total - values.sum()) * variances / variances.sum(), 0, 1)
    if values.sum():
        values *= total / values.sum()  # after a part was stopped at 0
    return [replace(part, value=min(float(v), 1)) for part, v in zip(parts, values, strict=True)]


def effective_size(answers: float, seen: float, spread: float) -> float:
    """`spread` is the sum of squares that is left, where answers of 0 or 1 would leave p(1-p)n."""
    return float(answers * (answers * seen * (1 - seen) + UNSEEN_ERRORS) / (spread + UNSEEN_ERRORS))


def is_uneven(marked: NDArray[np.bool_], answered: NDArray[np.bool_]) -> bool:
    """Whether more, or fewer, of people's texts are `marked` than a random draw can explain."""
    if marked.all() or not marked.any() or not answered.any():
        return False
    from scipy.stats import hypergeom  # slow to import, and most commands never get here

    both, sizes = (marked & answered).sum(), (len(marked), marked.sum(), answered.sum())
    return bool(min(hypergeom.cdf(both, *sizes), hypergeom.sf(both - 1, *sizes)) < _BY_CHANCE)


def _lower(p: float, size: float, z: float) -> float:
    if p < TOLERANCE:
        return 0.0
    pull = z * z / size
    wilson = (p + pull / 2 - math.sqrt(pull * p * (1 - p) + pull * pull / 4)) / (1 + pull)
    # After very few cases Wilson's bound is too high, and misses a rare share one time in six.
    poisson = gammaincinv(p * size, 2 * ndtr(-z)) / size if p * size <= _FEW_CASES else 1
    return float(max(min(wilson, poisson), 0))


def _weight(y: Floats, own: Floats, rest: Floats) -> float:
    if len(y) < 3 or not len(rest):
        return 0.0
    variance = np.concatenate([own, rest]).var(ddof=1)
    if variance < TOLERANCE:
        return 0.0
    covariance = np.mean((y - y.mean()) * (own - own.mean()))
    return float(np.clip(covariance / ((1 + len(y) / len(rest)) * variance), 0, 1))


def _spread(y: Floats, own: Floats, rest: Floats) -> float:
    """The estimate's variance, times the square of the number of answers."""
    n = len(y)
    return float(n * (y - own).var() + (n * n * rest.var() / len(rest) if len(rest) else 0))


def _filled(predicted: Floats, answered: NDArray[np.bool_]) -> Floats:
    """A text with no label is not dropped, since it may be unlike the others: it gets the mean.

    A model that labelled people's texts above all has a record that says nothing of the others.
    """
    labelled = ~np.isnan(predicted)
    if not labelled.any() or is_uneven(labelled, answered):
        return np.zeros(len(predicted))
    return np.where(labelled, predicted, predicted[labelled].mean())


def _checked(human: ArrayLike, predicted: ArrayLike | None) -> tuple[Floats, Floats]:
    y = _numbers(human, "human")
    f = np.zeros(len(y)) if predicted is None else _numbers(predicted, "predicted")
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


def _numbers(values: ArrayLike, name: str) -> Floats:
    problem = InputError(f"`{name}` must be a flat array of finite numbers or NaN, one for a text.")
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise problem from None
    if numbers.ndim != 1 or np.isinf(numbers).any():
        raise problem
    return numbers

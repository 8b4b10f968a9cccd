"""The slope of a share over time: a weighted regression, corrected as a share is.

The slope of the scaled predictions is taken on all rows, and the slope of their gaps to people's
answers on the answered rows. The sum is design-based supervised learning (Egami, Hinck, Stewart and
Wei, 2023) with power tuning, and its variance is the sandwich.
"""

import math

import numpy as np

from discovery.agreement.figures import TOLERANCE
from discovery.agreement.terms import Floats
from discovery.estimation.population import Indices, WeightedSample
from discovery.estimation.shares import tune

# A rare trait leaves few residuals, or none, to judge a slope by. Its variance is therefore taken
# as if there had been this many more.
UNSEEN_CASES = 2


class _Line:
    """A weighted regression on time, with an intercept for each stratum."""

    def __init__(self, time: Floats, strata: Indices, weight: Floats) -> None:
        self._strata, self._weight = strata, weight
        self._totals = np.bincount(strata, weight)[strata]
        self._time = self._centred(time)
        self.spread = float(weight @ self._time**2)
        self.leverage = weight * self._time / max(self.spread, TOLERANCE)

    def fit(self, values: Floats) -> tuple[float, Floats]:
        """Return the slope of `values`, and what each row adds to its error."""
        slope = float(self.leverage @ values)
        return slope, self.leverage * (self._centred(values) - slope * self._time)

    @property
    def influence(self) -> Floats:
        """How far each row pulls the line toward itself, from 0 to 1."""
        return self._weight / self._totals + self.leverage * self._time

    def _centred(self, values: Floats) -> Floats:
        return (
            values - np.bincount(self._strata, self._weight * values)[self._strata] / self._totals
        )


class TrendModel:
    """Estimates the slopes of any number of shares on one sample.

    Args:
        sample: The answered rows.
        time: The time of each of the population's rows.
        strata: Each row's value in the column whose mix is held fixed, or 0 throughout. Only
            change within a value then counts.
    """

    def __init__(self, sample: WeightedSample, time: Floats, strata: Indices) -> None:
        time, strata = time[sample.reached], strata[sample.reached]
        self._sample = sample
        self._all = _Line(time, strata, sample.weight)
        self._seen = _Line(time[sample.seen], strata[sample.seen], sample.seen_weight)

    @property
    def has_time(self) -> bool:
        """Whether the answered rows of some stratum differ in time, as a slope needs."""
        return self._seen.spread > TOLERANCE

    def slope(self, human: Floats, predicted: Floats) -> tuple[float, float]:
        """Return a share's slope and its standard error, from the arrays that `share` takes."""
        sample = self._sample
        y, f, _ = tune(sample, human, predicted)
        model_slope, of_model = self._all.fit(f)
        gap_slope, of_answers = self._seen.fit(y - f[sample.seen])
        # A row's own pull on the line hides part of its residual (HC2).
        of_answers /= np.sqrt(np.maximum(1 - self._seen.influence, 1 / sample.answers))
        variance = sample.variance(of_answers, of_model, self._all.leverage)
        one_answer = np.average(sample.answer_weight, weights=self._all.leverage**2 / sample.weight)
        variance += UNSEEN_CASES * one_answer**2 / self._all.spread
        return model_slope + gap_slope, math.sqrt(variance * sample.small_sample_factor)

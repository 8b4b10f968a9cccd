"""A measure as a function of sums over texts, so that one bootstrap serves them all."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from discovery.agreement.bootstrap import percentile_interval, resampled_sums
from discovery.agreement.figures import Interval, Undefined
from discovery.evaluation.judgments import Flags, Floats


@dataclass(frozen=True)
class Estimate:
    value: float
    ci: Interval | Undefined
    texts: int


@dataclass(frozen=True)
class Tally:
    terms: Floats
    """What each text adds to the sums."""
    texts: Flags
    """The texts that count."""
    formula: Callable[[Floats], Floats]
    """From sums, along the last axis, to the measure."""
    undefined: str
    """The reason to give where the formula has no finite value."""

    def only(self, texts: Flags) -> "Tally":
        return replace(self, texts=self.texts & texts)

    def __sub__(self, other: "Tally") -> "Tally":
        """The paired difference, on the texts that count for both."""
        width = self.terms.shape[1]
        return Tally(
            np.hstack([self.terms, other.terms]),
            self.texts & other.texts,
            lambda sums: self.formula(sums[..., :width]) - other.formula(sums[..., width:]),
            self.undefined,
        )

    def estimate(self, seed: int) -> Estimate:
        terms = self.terms[self.texts]
        with np.errstate(divide="ignore", invalid="ignore"):
            value = float(self.formula(terms.sum(axis=0)))
            if not np.isfinite(value):
                why = Undefined(self.undefined if len(terms) else "there is no text to score")
                return Estimate(why, why, len(terms))
            draws = self.formula(resampled_sums(terms, seed=seed))
        return Estimate(value, percentile_interval(draws), len(terms))


def share(sums: Floats) -> Floats:
    """The formula of a mean: the first sum over the second."""
    return sums[..., 0] / sums[..., 1]

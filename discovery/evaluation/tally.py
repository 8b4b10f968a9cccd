"""A measure as a function of sums over texts, so that one bootstrap serves every measure."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from discovery.agreement.bootstrap import percentile_interval, resampled_sums
from discovery.agreement.figures import Undefined
from discovery.evaluation.results import Score, make_score


@dataclass(frozen=True)
class Tally:
    """A measure that has not been computed yet.

    Attributes:
        terms: What each text adds to the sums, with a row for each text.
        texts: Whether each text counts.
        formula: The function from the sums, along the last axis, to the measure.
        undefined: The reason to give if the formula has no finite value.
    """

    terms: NDArray[np.float64]
    texts: NDArray[np.bool_]
    formula: Callable[[NDArray[np.float64]], NDArray[np.float64]]
    undefined: str

    def only(self, texts: NDArray[np.bool_]) -> "Tally":
        """Return the same measure on the texts that are also marked in `texts`."""
        return replace(self, texts=self.texts & texts)

    def __sub__(self, other: "Tally") -> "Tally":
        """Return the paired difference, on the texts that count for both measures."""
        width = self.terms.shape[1]

        def difference(sums: NDArray[np.float64]) -> NDArray[np.float64]:
            return self.formula(sums[..., :width]) - other.formula(sums[..., width:])

        terms = np.hstack([self.terms, other.terms])
        return Tally(terms, self.texts & other.texts, difference, self.undefined)

    def score(self, seed: int) -> Score:
        """Compute the measure, with a 95% interval from resampling the texts with `seed`."""
        terms = self.terms[self.texts]
        with np.errstate(divide="ignore", invalid="ignore"):
            value = float(self.formula(terms.sum(axis=0)))
            if not np.isfinite(value):
                undefined = Undefined(self.undefined if len(terms) else "there is no text to score")
                return make_score(undefined, undefined, len(terms))
            draws = self.formula(resampled_sums(terms, seed=seed))
        return make_score(value, percentile_interval(draws), len(terms))

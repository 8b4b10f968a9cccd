"""A light classifier on embeddings, which learns from the language model's labels on a sample.

It never sees people's answers, so these can correct it as they correct any model.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from discovery.estimation.evidence import Codes
from discovery.predictions.labels import Labels

Vectors = NDArray[np.float32]

FEWEST_TEXTS = 10
# For vectors at a mean distance of 1 from their centre. docs/benchmarks.md tells how it was chosen.
_C = 7.0
_FOLDS = 5
_LEAST_CHANCE = 1e-6
_BALANCING_ROUNDS = 5


class LightClassifier:
    """Logistic regression on one question. `labels` must hold `FEWEST_TEXTS` or more."""

    def __init__(self, vectors: Vectors, labels: Labels) -> None:
        from sklearn.metrics import cohen_kappa_score
        from sklearn.model_selection import KFold

        known = labels.codes >= 0
        vectors, codes, chances = vectors[known], labels.codes[known], labels.chances[known]
        held_out = np.empty_like(chances)
        for train, test in KFold(_FOLDS, shuffle=True, random_state=0).split(vectors):
            held_out[test] = _fit(vectors[train], chances[train])(vectors[test])
        self._chances = _fit(vectors, chances)
        self._offsets = _offsets(held_out, codes)
        self.held_out = Labels(self._choose(held_out), held_out)
        """Its labels on the known texts, each from a fit that left the text out."""
        self.kappa = float(cohen_kappa_score(codes, self.held_out.codes)) if np.ptp(codes) else None

    def predict(self, vectors: Vectors) -> Labels:
        chances = self._chances(vectors)
        return Labels(self._choose(chances), chances)

    def _choose(self, chances: Vectors) -> Codes:
        return np.asarray((_log(chances) + self._offsets).argmax(axis=1), dtype=np.int16)


def _fit(vectors: Vectors, chances: Vectors) -> Callable[[Vectors], Vectors]:
    """On the model's probabilities, which tell more than its labels where an answer is rare."""
    from sklearn.linear_model import LogisticRegression

    centre = vectors.mean(axis=0)
    radius = float(np.linalg.norm(vectors - centre, axis=1).mean()) or 1.0
    answers = chances.shape[1]
    texts, codes = np.nonzero(chances > _LEAST_CHANCE)
    if not np.ptp(codes):
        return lambda new: np.eye(answers, dtype=np.float32)[np.full(len(new), codes[0])]
    model = LogisticRegression(C=_C, max_iter=1000)
    model.fit((vectors[texts] - centre) / radius, codes, sample_weight=chances[texts, codes])

    def predict(new: Vectors) -> Vectors:
        found = np.zeros((len(new), answers), np.float32)
        found[:, model.classes_] = model.predict_proba((new - centre) / radius)
        return found

    return predict


def _offsets(chances: Vectors, codes: Codes) -> NDArray[np.float64]:
    """What to add to each log probability, so that every answer is as common as the model made it.

    The likeliest answer alone would almost never be a rare one.
    """
    scores, rates = _log(chances), np.bincount(codes, minlength=chances.shape[1]) / len(codes)
    offsets = np.where(rates > 0, 0.0, -np.inf)
    given = np.flatnonzero(rates)
    for answer in np.tile(given, _BALANCING_ROUNDS if len(given) > 1 else 0):
        rival = np.delete(scores + offsets, answer, axis=1).max(axis=1)
        offsets[answer] = np.quantile(rival - scores[:, answer], rates[answer])
    return offsets


def _log(chances: Vectors) -> NDArray[np.float64]:
    return np.asarray(np.log(chances + _LEAST_CHANCE), dtype=float)

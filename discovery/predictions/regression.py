"""A codebook's questions as trees of yes-or-no splits, with a logistic regression on each.

Splits of one kind share a part of their weights, so a rare dimension learns from the others.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from discovery.codebook.model import Codebook
from discovery.predictions.embeddings import Vectors
from discovery.predictions.features import FeatureMaker, Features
from discovery.reading.nearness import unit
from discovery.scale import LABEL

Kind = Literal["addressed", "sided", "side", "step"]
Weights = Mapping[Kind, Sequence[Vectors]]
Tally = NDArray[np.float32]
"""The weight of the answers for yes and for no, each by text and then by split."""

# The prior's standard deviations for each block of weights: of the part that all splits of a kind
# share, and of each split's own part.
_PRIORS: dict[Kind, tuple[tuple[float, float], ...]] = {
    # intercept, scores, whole, words, sentences, terms
    "addressed": ((1.5, 0.9), (0.2, 0.1), (0.7, 1), (0, 2), (0, 1.5), (0, 1.5)),
    "sided": ((1, 1), (0.3, 0.2), (1, 1), (1, 2), (0, 1.5), (0, 1)),
    "side": ((0.5, 1.5), (0.3, 0.2), (1.5, 0.5), (3, 2), (0, 2), (0, 0.5)),
    "step": ((0, 1.5), (0.3, 0.2), (0, 2), (0, 3), (0, 2), (0, 1)),
}
# By the wording alone, a usual text has these log odds of addressing a dimension, and each of its
# three scores for likeness adds to them.
_USUAL_LOG_ODDS, _LIKENESS_WEIGHTS = -2.8, (0.35, 0.35, 0.25)
_LEANING_WEIGHT = 0.25
# Most texts that address a dimension take a side on it.
_SIDED_LOG_ODDS = 2.5
_LEAST_SPREAD = 0.02
_OPTIMIZER = {"maxiter": 60, "ftol": 1e-5, "maxcor": 6}


class Split(NamedTuple):
    """A choice between two sets of a question's answers, by their positions among its options."""

    question: str
    kind: Kind
    yes: list[int]
    no: list[int]


class Design(NamedTuple):
    """Some texts as the regressions take them. The first axis of each array is the text.

    Attributes:
        features: Their features.
        offsets: The log odds of each split before any learning.
        scores: Each split's standard scores.
        intercept: 1, or 0 for a text that says nothing of how common an answer is.
    """

    features: Features
    offsets: Vectors
    scores: Vectors
    intercept: Vectors

    def take(self, rows: NDArray[np.intp]) -> "Design":
        """Return the design of the texts at the indices `rows`."""
        return Design(self.features.take(rows), *(array[rows] for array in self[1:]))


class _Block(NamedTuple):
    """Features by text. With `columns`, each split has its own along the second axis."""

    values: Any
    columns: NDArray[np.intp] | None = None

    def times(self, weights: Vectors) -> Vectors:
        if self.columns is None:
            return np.asarray(self.values @ weights.T)
        pairs = zip(self.columns, weights, strict=True)
        return np.array([self.values[:, column] @ own for column, own in pairs]).T

    def gradient(self, residuals: Vectors) -> Vectors:
        if self.columns is None:
            return np.asarray((self.values.T @ residuals).T)
        pairs = zip(self.columns, residuals.T, strict=True)
        return np.array([own @ self.values[:, column] for column, own in pairs])


class Regressions:
    """The regressions on the splits of a codebook's questions.

    Args:
        book: The codebook.
        maker: What makes the features of texts.
    """

    def __init__(self, book: Codebook, maker: FeatureMaker) -> None:
        self.book = book
        self.splits = [split for question in book.questions for split in _splits(book, question)]
        positions = {question: position for position, question in enumerate(book.questions)}
        self._questions = np.array([positions[split.question] for split in self.splits])
        kinds = np.array([split.kind for split in self.splits])
        self._of_kind = {kind: np.flatnonzero(kinds == kind) for kind in _PRIORS}
        self._contrasts = np.array([_contrast(book, split, maker) for split in self.splits])
        # Of the texts that are like a dimension, as many are taken to lean to each pole.
        likeness = maker.reference.likeness[:, self._questions, :3].mean(axis=2)
        leanings = self._leanings(maker.reference)
        self._usual_leaning = np.average(leanings, 0, np.exp(2 * np.minimum(likeness, 4)))
        self._leaning_spread = np.maximum(leanings.std(axis=0), _LEAST_SPREAD)

    def design(self, features: Features) -> Design:
        """Return the design of texts with `features`, whose offsets are from the wording alone."""
        leanings = (self._leanings(features) - self._usual_leaning) / self._leaning_spread
        scores = features.likeness[:, self._questions]
        offsets = _LEANING_WEIGHT * leanings + [_even_odds(split) for split in self.splits]
        addressed, sides = self._of_kind["addressed"], self._of_kind["side"]
        offsets[:, addressed] += scores[:, addressed, :3] @ _LIKENESS_WEIGHTS
        if len(sides):  # what a text says on other questions tells its side, and its topic does not
            scores[:, sides] = 0
            scores[:, sides, 0] = leanings[:, sides].mean(axis=1, keepdims=True)
        intercept = np.ones((len(offsets), 1), np.float32)
        return Design(
            features, offsets.astype(np.float32), np.dstack([scores, leanings]), intercept
        )

    def tally(self, shares: Mapping[str, NDArray[np.floating[Any]]]) -> Tally:
        """Return the tally of each question's `shares`, which are by text and answer."""
        yes = [shares[split.question][:, split.yes].sum(axis=1) for split in self.splits]
        no = [shares[split.question][:, split.no].sum(axis=1) for split in self.splits]
        return np.nan_to_num(np.array([yes, no], np.float32).transpose(0, 2, 1))

    def fit(self, design: Design, tally: Tally) -> Weights:
        """Return the most probable weights, given the `tally` of answers on texts of `design`."""
        weights = {}
        for kind, own in self._of_kind.items():
            if len(rows := np.flatnonzero(tally[:, :, own].any(axis=(0, 2)))):
                blocks = self._blocks(design.take(rows), kind)
                offsets = design.offsets[rows][:, own]
                weights[kind] = _regress(blocks, _PRIORS[kind], offsets, tally[:, rows][:, :, own])
        return weights

    def log_odds(self, design: Design, weights: Weights) -> Vectors:
        """Return the log odds of yes under `weights`, by text of `design` and by split."""
        log_odds = design.offsets.copy()
        for kind, own in weights.items():
            for block, block_weights in zip(self._blocks(design, kind), own, strict=True):
                log_odds[:, self._of_kind[kind]] += block.times(block_weights)
        return log_odds

    def probabilities(self, log_odds: Vectors) -> dict[str, Vectors]:
        """Return the probability of each answer by question, from the splits' `log_odds`."""
        book = self.book
        result = {
            question: np.ones((len(log_odds), len(book.options(question))), np.float32)
            for question in book.questions
        }
        for split, column in zip(self.splits, log_odds.T, strict=True):
            result[split.question][:, split.yes] *= expit(column)[:, None]
            result[split.question][:, split.no] *= expit(-column)[:, None]
        return result

    def _blocks(self, design: Design, kind: Kind) -> list[_Block]:
        features, own = design.features, self._of_kind[kind]
        return [
            _Block(design.intercept),
            _Block(design.scores, own),
            _Block(features.whole),
            _Block(features.words),
            _Block(features.sentences, self._questions[own]),
            _Block(features.terms, self._questions[own]),
        ]

    def _leanings(self, features: Features) -> Vectors:
        """Return how much more each text is like a split's yes than like its no."""
        return _Block(features.sentences, self._questions).times(self._contrasts)


def answer_groups(book: Codebook, question: str) -> list[list[int]]:
    """Return the positions among the options of the steps for, those against, and the others."""
    signs, options = book.scale.signs, book.options(question)
    return [[n for n, name in enumerate(options) if signs.get(name) == sign] for sign in (1, -1, 0)]


def _splits(book: Codebook, question: str) -> Iterator[Split]:
    favor, against, others = answer_groups(book, question)
    if question != LABEL:
        yield Split(question, "addressed", favor + against + others, [len(book.categories)])
    if favor and others:
        yield Split(question, "sided", favor + against, others)
    if favor:
        yield Split(question, "side", favor, against)
    for group in (favor, against, others):
        for step in range(1, len(group)):
            yield Split(question, "step", [group[step - 1]], group[step:])


def _contrast(book: Codebook, split: Split, maker: FeatureMaker) -> Vectors:
    """Return the direction from the wording of the no of `split` to that of its yes."""
    asked, meanings = book.questions[split.question], book.meanings(split.question)
    favor, against = maker.embed([asked.favor, asked.against])
    if split.kind == "side":
        return unit(favor - against)
    if split.kind != "step":  # no text resembles "does not raise this issue"
        return np.zeros(len(favor), np.float32)
    vectors = maker.embed([meanings.get(name, name) for name in book.categories])
    return unit(vectors[split.yes].mean(axis=0) - vectors[split.no].mean(axis=0))


def _even_odds(split: Split) -> float:
    """Return the log odds of `split` for a text of which nothing is known."""
    if split.kind == "addressed":
        return _USUAL_LOG_ODDS
    if split.kind == "sided" and split.question != LABEL:
        return _SIDED_LOG_ODDS
    return float(np.log(len(split.yes) / len(split.no)))


def _regress(
    blocks: Sequence[_Block], priors: Sequence[tuple[float, float]], offsets: Vectors, tally: Tally
) -> list[Vectors]:
    """Return each block's weights, by split and feature, at the mode of their posterior."""
    yes, total = tally[0], tally.sum(axis=0)
    # A word that none of these texts has keeps the weight 0, and would only slow the search.
    used = [
        np.unique(block.values.indices)
        if hasattr(block.values, "indices")
        else np.arange(block.values.shape[-1])
        for block in blocks
    ]
    ends = np.cumsum([len(columns) for columns in used])
    shared, own = np.repeat(np.array(priors, np.float32), np.diff([0, *ends]), axis=0).T

    def weights_of(parameters: NDArray[np.float64]) -> list[Vectors]:
        table = parameters.astype(np.float32).reshape(-1, ends[-1])
        parts = np.split(shared * table[0] + own * table[1:], ends[:-1], axis=1)
        weights = [np.zeros((len(table) - 1, b.values.shape[-1]), np.float32) for b in blocks]
        for full, columns, part in zip(weights, used, parts, strict=True):
            full[:, columns] = part
        return weights

    def loss(parameters: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_odds = offsets + sum(map(_Block.times, blocks, weights_of(parameters)))
        residuals = total * expit(log_odds) - yes
        slopes = np.hstack([b.gradient(residuals)[:, c] for b, c in zip(blocks, used, strict=True)])
        gradient = np.vstack([shared * slopes.sum(axis=0), own * slopes]).ravel()
        misfit = (total * np.logaddexp(0, log_odds) - yes * log_odds).sum(dtype=float)
        return misfit + parameters @ parameters / 2, gradient + parameters

    start = np.zeros((offsets.shape[1] + 1) * ends[-1])
    return weights_of(minimize(loss, start, jac=True, method="L-BFGS-B", options=_OPTIMIZER).x)

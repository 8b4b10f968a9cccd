"""How close predictions come to people's answers."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from discovery.evaluation.judgments import (
    NONE,
    Codes,
    Flags,
    Floats,
    Votes,
    consensus,
    majority,
    one_hot,
)
from discovery.evaluation.tally import Tally, share
from discovery.scale import Scale


class Cases(NamedTuple):
    """Predictions, each beside the votes that it is held against. A text may have several."""

    n_texts: int
    text: Codes
    votes: Floats
    predicted: Floats
    """A distribution over the answers; zeros where there is no prediction."""
    gold: Codes
    """The votes' consensus; against everyone's votes, a ruling comes first."""

    @property
    def usable(self) -> Flags:
        return np.asarray(self.votes.any(axis=1) & self.predicted.any(axis=1))

    def per_text(self, terms: Floats, counted: Flags) -> tuple[Floats, Flags]:
        sums = np.zeros((self.n_texts, terms.shape[1]))
        np.add.at(sums, self.text[counted], terms[counted])
        return sums, np.bincount(self.text[counted], minlength=self.n_texts) > 0


def against_all(votes: Votes, predicted: Floats) -> Cases:
    """One prediction a text, against everyone's votes."""
    return Cases(len(predicted), np.arange(len(predicted)), votes.counts, predicted, votes.gold)


def against_others(votes: Votes, predicted: Floats | None) -> Cases:
    """Each person left out in turn, with `predicted` in their place; if None, their own answer."""
    width = votes.counts.shape[1]
    stand_in = one_hot(votes.code, width) if predicted is None else predicted[votes.text]
    others = votes.others
    return Cases(len(votes.counts), votes.text, others, stand_in, consensus(others, votes.steps))


def f1_scores(cases: Cases, scale: Scale) -> dict[str, Tally]:
    """Macro F1 over the categories and F_avg over the two sides, where there is a gold answer.

    A prediction whose largest probabilities are tied names no label, and so is a miss.
    """
    width = cases.votes.shape[1]
    truth, guess = one_hot(cases.gold, width), one_hot(majority(cases.predicted), width)
    classes = {
        "macro_f1": (np.eye(width), _mean_f1),
        **({"f_avg": (_sides(scale)[:, :2], _f_avg)} if scale.poles else {}),
    }
    tallies = {}
    for name, (members, formula) in classes.items():
        true, guessed = truth @ members, guess @ members
        terms = np.hstack([2 * true * guessed, true + guessed])
        summed = cases.per_text(terms, cases.usable & (cases.gold != NONE))
        tallies[name] = Tally(*summed, formula, "neither side uses those labels")
    return tallies


def steps_off(cases: Cases) -> Tally:
    """The mean absolute error on an ordered scale, in steps from the gold answer."""
    guess = majority(cases.predicted)
    terms = np.column_stack([abs(guess - cases.gold), np.ones(len(guess))])
    counted = cases.usable & (cases.gold != NONE) & (guess != NONE)
    return Tally(*cases.per_text(terms, counted), share, "no text has a gold step")


def _sides(scale: Scale) -> Floats:
    """Categories by favor, against and neither."""
    return np.equal.outer([*scale.signs.values()], [1, -1, 0]).astype(np.float64)


def _mean_f1(sums: Floats) -> Floats:
    """As in scikit-learn's `f1_score(zero_division=nan)`, a class that nobody uses is left out."""
    twice_hits, sizes = np.split(sums, 2, axis=-1)
    return np.asarray(np.nansum(twice_hits / sizes, axis=-1) / (sizes > 0).sum(axis=-1))


def _f_avg(sums: Floats) -> Floats:
    """As in SemEval-2016's own script, a side that nobody uses scores 0 and still counts."""
    twice_hits, sizes = np.split(sums, 2, axis=-1)
    return np.where(sizes.any(axis=-1), np.nansum(twice_hits / sizes, axis=-1) / 2, np.nan)


def distances(cases: Cases) -> dict[str, Tally]:
    """Jensen-Shannon distance (base 2), Brier score and cross-entropy (nats) to the vote shares."""
    from scipy.spatial.distance import jensenshannon  # slow to import

    with np.errstate(divide="ignore", invalid="ignore"):
        shares = cases.votes / cases.votes.sum(axis=1, keepdims=True)
        values = {
            # Rounding can take the divergence of equal rows just below 0, whose root is NaN.
            "jensen_shannon": np.nan_to_num(jensenshannon(shares, cases.predicted, 2, axis=1)),
            "brier": ((shares - cases.predicted) ** 2).sum(axis=1),
            "cross_entropy": -xlogy(shares, cases.predicted).sum(axis=1),
        }
    infinite = "it is infinite: a label that someone gave has probability 0"
    return {
        name: Tally(
            *cases.per_text(np.column_stack([value, np.ones(len(value))]), cases.usable),
            share,
            infinite,
        )
        for name, value in values.items()
    }


def dimension_agreement(cases: Cases, scale: Scale) -> dict[str, Tally]:
    """Shares of prediction-and-vote pairs that agree that it is addressed, and on the side."""
    votes, predicted = cases.votes[:, :-1], cases.predicted[:, :-1]
    if scale.ordered and scale.poles:
        votes, predicted = votes @ _sides(scale), predicted @ _sides(scale)
    both = votes.sum(axis=1) * predicted.sum(axis=1)
    neither = cases.votes[:, -1] * cases.predicted[:, -1]
    addressed = np.column_stack([both + neither, cases.votes.sum(axis=1)])
    direction = np.column_stack([(votes * predicted).sum(axis=1), both])
    return {
        "addressed": Tally(*cases.per_text(addressed, cases.usable), share, "no pair of answers"),
        "direction": Tally(*cases.per_text(direction, both > 0), share, "no pair of answers"),
    }

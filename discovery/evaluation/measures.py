"""F1, distances and agreement between predictions and people's votes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from discovery.evaluation.tally import Tally
from discovery.evaluation.votes import Votes, consensus, majority, one_hot
from discovery.predictions.table import NO_ANSWER
from discovery.scale import Scale


class Comparisons(NamedTuple):
    """Predictions, each beside the votes that it is compared with. A text may have several.

    Attributes:
        n_texts: The number of texts.
        text: For each comparison, the position of its text.
        votes: For each comparison, the number of votes for each option.
        predicted: For each comparison, a distribution over the options; zeros if there is none.
        gold: For each comparison, the code of the gold answer, or `NO_ANSWER` for a tie.
    """

    n_texts: int
    text: NDArray[np.intp]
    votes: NDArray[np.float64]
    predicted: NDArray[np.float64]
    gold: NDArray[np.intp]

    @property
    def usable(self) -> NDArray[np.bool_]:
        """Whether each comparison has both votes and a prediction."""
        return np.asarray(self.votes.any(axis=1) & self.predicted.any(axis=1))

    def sum_by_text(
        self, terms: NDArray[np.float64], counted: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return each text's sum of the `counted` rows of `terms`, and whether it has any."""
        sums = np.zeros((self.n_texts, terms.shape[1]))
        np.add.at(sums, self.text[counted], terms[counted])
        return sums, np.bincount(self.text[counted], minlength=self.n_texts) > 0


def against_all(votes: Votes, predicted: NDArray[np.float64]) -> Comparisons:
    """Compare each text's `predicted` distribution with all of its `votes`, or with its ruling."""
    texts = np.arange(len(predicted))
    return Comparisons(len(predicted), texts, votes.counts, predicted, votes.gold)


def against_others(votes: Votes, predicted: NDArray[np.float64] | None) -> Comparisons:
    """Leave each person out in turn, and compare a prediction with the other people's votes.

    Args:
        votes: People's votes on one question.
        predicted: A distribution for each text. If None, the left-out person's answer is used.
    """
    width = votes.counts.shape[1]
    stand_in = one_hot(votes.code, width) if predicted is None else predicted[votes.text]
    others = votes.others
    gold = consensus(others, votes.steps)
    return Comparisons(len(votes.counts), votes.text, others, stand_in, gold)


def f1_scores(comparisons: Comparisons, scale: Scale) -> dict[str, Tally]:
    """Return macro F1 over the categories and, if `scale` has poles, F_avg over the two sides.

    Only the `comparisons` that have a gold answer count. A prediction whose largest probabilities
    are tied names no label, and so is a miss.
    """
    width = comparisons.votes.shape[1]
    truth = one_hot(comparisons.gold, width)
    guess = one_hot(majority(comparisons.predicted), width)
    counted = comparisons.usable & (comparisons.gold != NO_ANSWER)
    classes = {"macro_f1": (np.eye(width), _macro_f1)}
    if scale.poles:
        classes["f_avg"] = (_side_matrix(scale)[:, :2], _f_avg)
    tallies = {}
    for name, (members, formula) in classes.items():
        true, guessed = truth @ members, guess @ members
        terms = np.hstack([2 * true * guessed, true + guessed])
        sums, texts = comparisons.sum_by_text(terms, counted)
        tallies[name] = Tally(sums, texts, formula, "neither side uses those labels")
    return tallies


def steps_off(comparisons: Comparisons, steps: int) -> Tally:
    """Return the mean absolute error of the `comparisons`, where both answers are `steps`."""
    guess = majority(comparisons.predicted)
    counted = comparisons.usable & (comparisons.gold != NO_ANSWER) & (guess != NO_ANSWER)
    counted &= np.maximum(guess, comparisons.gold) < steps
    errors = abs(guess - comparisons.gold).astype(np.float64)
    return _ratio(comparisons, errors, np.ones(len(errors)), counted, "no text has a gold step")


def distances(comparisons: Comparisons) -> dict[str, Tally]:
    """Return three mean distances between the predictions and vote shares of the `comparisons`.

    They are the Jensen-Shannon distance (base 2), the Brier score and the cross-entropy (in nats).
    """
    from scipy.spatial.distance import jensenshannon  # slow to import

    votes, predicted = comparisons.votes, comparisons.predicted
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = votes / votes.sum(axis=1, keepdims=True)
        by_name = {
            # Rounding can take the divergence of equal rows just below 0, whose root is NaN.
            "jensen_shannon": np.nan_to_num(jensenshannon(shares, predicted, 2, axis=1)),
            "brier": ((shares - predicted) ** 2).sum(axis=1),
            "cross_entropy": -xlogy(shares, predicted).sum(axis=1),
        }
    reason = "it is infinite: a label that someone gave has probability 0"
    return {
        name: _ratio(comparisons, values, np.ones(len(values)), comparisons.usable, reason)
        for name, values in by_name.items()
    }


def dimension_agreement(comparisons: Comparisons, scale: Scale) -> dict[str, Tally]:
    """Return the shares of prediction-and-vote pairs that agree on a dimension.

    Args:
        comparisons: The predictions and votes on one dimension.
        scale: The codebook's scale. If it is ordered, the steps of one side count as one answer.

    Returns:
        `addressed`, the agreement on whether the text addresses the dimension, and `direction`,
        the agreement on the answer where both say that it does.
    """
    votes, predicted = comparisons.votes[:, :-1], comparisons.predicted[:, :-1]
    if scale.ordered and scale.poles:
        votes, predicted = votes @ _side_matrix(scale), predicted @ _side_matrix(scale)
    pairs = comparisons.votes.sum(axis=1)
    both_addressed = votes.sum(axis=1) * predicted.sum(axis=1)
    neither_addressed = comparisons.votes[:, -1] * comparisons.predicted[:, -1]
    same_addressed = both_addressed + neither_addressed
    same_answer = (votes * predicted).sum(axis=1)
    reason = "no pair of answers"
    return {
        "addressed": _ratio(comparisons, same_addressed, pairs, comparisons.usable, reason),
        "direction": _ratio(comparisons, same_answer, both_addressed, both_addressed > 0, reason),
    }


def _ratio(
    comparisons: Comparisons,
    numerators: NDArray[np.float64],
    denominators: NDArray[np.float64],
    counted: NDArray[np.bool_],
    undefined: str,
) -> Tally:
    """Return the sum of the `numerators` over the sum of the `denominators`, as a tally."""
    sums, texts = comparisons.sum_by_text(np.column_stack([numerators, denominators]), counted)
    return Tally(sums, texts, _first_over_second, undefined)


def _first_over_second(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    return sums[..., 0] / sums[..., 1]


def _side_matrix(scale: Scale) -> NDArray[np.float64]:
    """Return a row for each category that marks its side: favor, against or neither."""
    return np.equal.outer(list(scale.signs.values()), [1, -1, 0]).astype(np.float64)


def _macro_f1(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """Average F1 over the classes in use, as scikit-learn's `zero_division=nan` does."""
    twice_hits, sizes = np.split(sums, 2, axis=-1)
    return np.asarray(np.nansum(twice_hits / sizes, axis=-1) / (sizes > 0).sum(axis=-1))


def _f_avg(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """Average F1 over both sides. As in SemEval-2016's script, an unused side counts as 0."""
    twice_hits, sizes = np.split(sums, 2, axis=-1)
    return np.where(sizes.any(axis=-1), np.nansum(twice_hits / sizes, axis=-1) / 2, np.nan)

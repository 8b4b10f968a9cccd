"""Where a system's label differs from the gold: by class, by kind of text, and text by text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from discovery.agreement.figures import Interval, Undefined
from discovery.evaluation.results import NO_LABEL, Miss, Outcomes, Score, make_score
from discovery.evaluation.votes import HumanVotes
from discovery.predictions.table import NO_ANSWER
from discovery.scale import LABEL


def analyse_mistakes(
    people: HumanVotes,
    guess: NDArray[np.intp],
    predicted: NDArray[np.bool_],
    strata: Mapping[str, NDArray[np.bool_]],
) -> dict[str, Any]:
    """Compare a system's overall labels with the gold labels.

    Args:
        people: People's votes.
        guess: The code of the system's label on each text. On a text that is `predicted`,
            `NO_ANSWER` stands for tied probabilities.
        predicted: Whether the system has a prediction for each text.
        strata: The texts of each stratum.

    Returns:
        The fields `accuracy`, `confusion`, `classes`, `outcomes` and `misses` of `SystemScores`.
    """
    votes, categories = people.votes[LABEL], people.codebook.categories
    gold, labelled = votes.gold, votes.counts.any(axis=1)
    scored = labelled & predicted & (gold != NO_ANSWER)
    wrong = scored & (guess != gold)
    # `NO_ANSWER` is -1, so it selects the last name and the last column.
    names = [*categories, NO_LABEL]
    confusion = np.zeros((len(categories), len(names)), dtype=int)
    np.add.at(confusion, (gold[scored], guess[scored]), 1)
    outcomes = {
        "right": scored & ~wrong,
        "wrong": wrong,
        "tied": labelled & (gold == NO_ANSWER),
        "unpredicted": labelled & (gold != NO_ANSWER) & ~predicted,
    }
    return {
        "accuracy": _proportion(confusion.trace(), confusion.sum(), "there is no text to score"),
        "confusion": {
            name: dict(zip(names, row, strict=True))
            for name, row in zip(categories, confusion.tolist(), strict=True)
        },
        "classes": {
            name: _class_scores(confusion[k, k], confusion[k].sum(), confusion[:, k].sum())
            for k, name in enumerate(categories)
        },
        "outcomes": {
            stratum: Outcomes(**{name: (marked & texts).sum() for name, marked in outcomes.items()})
            for stratum, texts in strata.items()
        },
        "misses": [
            Miss(
                item=people.items[text],
                gold=names[gold[text]],
                predicted=names[guess[text]],
                votes={categories[k]: n for k, n in enumerate(votes.counts[text]) if n},
                ruled=votes.ruled[text] != NO_ANSWER,
            )
            for text in np.flatnonzero(wrong)
        ],
    }


def _class_scores(hits: int, true: int, guessed: int) -> dict[str, Score]:
    return {
        "recall": _proportion(hits, true, "the annotators give no text that label"),
        "precision": _proportion(hits, guessed, "the system never gives that label"),
        "f1": _f1(hits, true, guessed),
    }


def _f1(hits: int, true: int, guessed: int) -> Score:
    """Return F1 as 2 J / (1 + J), where J is the Jaccard index, whose interval gives F1's."""
    jaccard = _proportion(hits, true + guessed - hits, "neither side uses that label")
    if jaccard.value is None or jaccard.ci is None:
        return jaccard
    value, low, high = (2 * j / (1 + j) for j in (jaccard.value, *jaccard.ci))
    return make_score(value, Interval(low, high), jaccard.texts)


def _proportion(part: int, whole: int, reason: str) -> Score:
    """Return a share with Wilson's interval, which unlike a bootstrap's has a width at 0 and 1."""
    from scipy.stats import binomtest  # slow to import

    if not whole:
        return make_score(Undefined(reason), Undefined(reason), 0)
    ci = binomtest(int(part), int(whole)).proportion_ci(method="wilson")
    return make_score(part / whole, Interval(ci.low, ci.high), whole)

"""Where a system's label differs from the gold: by class, by kind of text, and text by text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from discovery.agreement.figures import Interval, Undefined
from discovery.evaluation.results import NO_LABEL, Miss, Outcomes, Reversal, Score, make_score
from discovery.evaluation.votes import HumanVotes
from discovery.predictions.table import NO_ANSWER
from discovery.scale import LABEL

_FEWEST_REVERSED = 3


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
    names = [*categories, NO_LABEL]
    confusion = _confusion(gold[scored], guess[scored], len(categories))
    outcomes = {
        "right": scored & ~wrong,
        "wrong": wrong,
        "tied": labelled & (gold == NO_ANSWER),
        "unpredicted": labelled & (gold != NO_ANSWER) & ~predicted,
    }
    return {
        "accuracy": _proportion(confusion.trace(), confusion.sum(), "there is no text to score"),
        "confusion": _named(confusion, categories),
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


def dimension_confusion(
    people: HumanVotes, dimension: str, codes: NDArray[np.intp]
) -> dict[str, dict[str, int]]:
    """Count the texts by the gold answer of `people` on `dimension`, and then by the `codes`."""
    gold, options = people.votes[dimension].gold, people.codebook.options(dimension)
    scored = people.votes[dimension].counts.any(axis=1) & (gold != NO_ANSWER) & (codes != NO_ANSWER)
    return _named(_confusion(gold[scored], codes[scored], len(options)), options)


def find_reversal(people: HumanVotes, question: str, codes: NDArray[np.intp]) -> Reversal | None:
    """Return how often the `codes` oppose the side of `people` on `question`, if they mostly do.

    A text's side is its ruling's, or else the one with more votes, even if most voted N/A.
    """
    votes, signs = people.votes[question], people.codebook.scale.signs
    # `NO_ANSWER` is -1, so it selects the last 0.
    sides = np.array([*(signs.get(option, 0) for option in people.codebook.options(question)), 0])
    theirs = np.where(votes.ruled == NO_ANSWER, votes.counts @ sides[:-1], sides[votes.ruled])
    agreement = theirs * sides[codes]
    opposite, same = int((agreement < 0).sum()), int((agreement > 0).sum())
    if opposite > same and opposite >= _FEWEST_REVERSED:
        return Reversal(opposite=opposite, texts=opposite + same)
    return None


def _confusion(gold: NDArray[np.intp], guess: NDArray[np.intp], options: int) -> NDArray[np.intp]:
    """Count each pair of codes. `NO_ANSWER` is -1, so it selects an added last column."""
    confusion = np.zeros((options, options + 1), dtype=np.intp)
    np.add.at(confusion, (gold, guess), 1)
    return confusion


def _named(confusion: NDArray[np.intp], options: Sequence[str]) -> dict[str, dict[str, int]]:
    return {
        name: dict(zip([*options, NO_LABEL], row, strict=True))
        for name, row in zip(options, confusion.tolist(), strict=True)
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

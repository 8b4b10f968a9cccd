"""Where a system's label departs from the gold: by class, by kind of text, and text by text."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from discovery.evaluation.judgments import NONE, Codes, Flags, Judgments
from discovery.evaluation.results import NO_LABEL, Miss, Outcomes, Score
from discovery.scale import LABEL


def mistakes(
    people: Judgments, guess: Codes, predicted: Flags, strata: Mapping[str, Flags]
) -> dict[str, Any]:
    """Fields of `SystemScores`. A text that is `predicted` with the guess NONE has a tie."""
    votes, categories = people.votes[LABEL], people.codebook.categories
    gold, labelled = votes.gold, votes.counts.any(axis=1)
    scored = labelled & predicted & (gold != NONE)
    wrong = scored & (guess != gold)
    names = [*categories, NO_LABEL]  # NONE counts from the end
    counts = np.zeros((len(categories), len(names)), dtype=int)
    np.add.at(counts, (gold[scored], guess[scored]), 1)
    fates = {
        "right": scored & ~wrong,
        "wrong": wrong,
        "tied": labelled & (gold == NONE),
        "unpredicted": labelled & (gold != NONE) & ~predicted,
    }
    return {
        "accuracy": _share(counts.trace(), counts.sum(), "there is no text to score"),
        "confusion": {
            name: dict(zip(names, row, strict=True))
            for name, row in zip(categories, counts.tolist(), strict=True)
        },
        "classes": {
            name: _class_scores(counts[k, k], counts[k].sum(), counts[:, k].sum())
            for k, name in enumerate(categories)
        },
        "outcomes": {
            stratum: Outcomes(**{fate: (own & texts).sum() for fate, own in fates.items()})
            for stratum, texts in strata.items()
        },
        "misses": [
            Miss(
                item=people.items[text],
                gold=names[gold[text]],
                predicted=names[guess[text]],
                votes={categories[k]: n for k, n in enumerate(votes.counts[text]) if n},
                ruled=votes.ruled[text] != NONE,
            )
            for text in np.flatnonzero(wrong)
        ],
    }


def _class_scores(hits: int, true: int, guessed: int) -> dict[str, Score]:
    """F1 is 2 J / (1 + J), for the share J of hits among the texts that either side puts in the
    class. So J's interval gives F1's."""
    overlap = _share(hits, true + guessed - hits, "neither side uses that label")
    if overlap.value is not None and overlap.ci:
        value, low, high = (2 * j / (1 + j) for j in (overlap.value, *overlap.ci))
        overlap = Score(value=value, ci=(low, high), texts=overlap.texts)
    return {
        "recall": _share(hits, true, "the annotators give no text that label"),
        "precision": _share(hits, guessed, "the system never gives that label"),
        "f1": overlap,
    }


def _share(part: int, whole: int, otherwise: str) -> Score:
    """With Wilson's interval, which unlike a bootstrap's keeps its width at 0 and 1."""
    from scipy.stats import binomtest  # slow to import

    if not whole:
        return Score(value=None, value_reason=otherwise, ci=None, ci_reason=otherwise, texts=0)
    ci = binomtest(int(part), int(whole)).proportion_ci(method="wilson")
    return Score(value=part / whole, ci=(ci.low, ci.high), texts=whole)

"""Score every system on every measure, and compare it with the others and a left-out person."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.agreement.conflict import CONFLICTING, CONSISTENT, UNCLASSIFIED, classify_texts
from discovery.agreement.steps import set_aside
from discovery.codebook.model import Codebook
from discovery.evaluation import measures
from discovery.evaluation.alt_test import alt_test
from discovery.evaluation.mistakes import analyse_mistakes, dimension_confusion, find_reversal
from discovery.evaluation.results import AltTest, Evaluation, ScoreDifference, Scores, SystemScores
from discovery.evaluation.tally import Tally
from discovery.evaluation.votes import HumanVotes, majority, one_hot
from discovery.predictions.systems import System
from discovery.predictions.table import NO_ANSWER
from discovery.progress import track
from discovery.scale import LABEL

PERSON = "left-out person"

# Tallies are keyed by part (`label`, `left_out` or `dimensions`), by group (a stratum or a
# dimension) and by measure.
_Tallies = dict[tuple[str, str, str], Tally]
# Strata are the kinds of text. Each marks its texts among those that people answered.
_Strata = Mapping[str, NDArray[np.bool_]]


def compare(
    answers: pd.DataFrame,
    codebook: Codebook,
    systems: Sequence[System],
    *,
    epsilon: float,
    seed: int,
    rulings: pd.DataFrame | None = None,
) -> Evaluation:
    """Score systems against people's answers.

    Args:
        answers: A row for each answer, with `item`, `annotator`, `question` and `answer`.
        codebook: The codebook that the answers were counted under.
        systems: The systems to score.
        epsilon: The lead that a person may have in the alternative annotator test.
        seed: The seed of the bootstrap.
        rulings: The rulings, which replace the majority as a text's gold answer.

    Returns:
        The scores of each system and of a left-out person, and the difference of each pair.
    """
    people = HumanVotes(answers, codebook, rulings)
    strata = _strata(answers, people)
    tallies = {system.name: _system_tallies(people, strata, system) for system in systems}
    tallies[PERSON] = _person_tallies(people, strata)
    scores = {
        name: _scores(tallies[name], seed)
        for name in track(tallies, "Scoring the systems", len(tallies))
    }
    pairs = list(itertools.combinations(tallies, 2))
    differences = [
        _difference(first, second, tallies, seed)
        for first, second in track(pairs, "Comparing the systems", len(pairs))
    ]
    votes = people.votes[LABEL]
    labelled = votes.counts.any(axis=1)
    tied = labelled & (votes.gold == NO_ANSWER)
    return Evaluation(
        target=codebook.target,
        codebook=codebook.version,
        scale=codebook.level,
        seed=seed,
        epsilon=epsilon,
        dimensions={dimension.id: dimension.name for dimension in codebook.dimensions},
        texts={name: int((labelled & texts).sum()) for name, texts in strata.items()},
        ties={name: int((tied & texts).sum()) for name, texts in strata.items()},
        rulings=int((labelled & (votes.ruled != NO_ANSWER)).sum()),
        systems=[_system_scores(people, strata, s, scores[s.name], epsilon) for s in systems],
        person=Scores(name=PERSON, **scores[PERSON]),
        always_na=_test_always_na(people, epsilon),
        differences=differences,
    )


def gold_labels(answers: pd.DataFrame, book: Codebook, rulings: pd.DataFrame) -> dict[str, str]:
    """Return the gold label by item, from people's `answers` under `book` and the `rulings`.

    A text on which people are tied is left out.
    """
    people = HumanVotes(answers, book, rulings)
    codes = zip(people.items, people.votes[LABEL].gold, strict=True)
    return {item: book.categories[code] for item, code in codes if code != NO_ANSWER}


def conflict_classes(answers: pd.DataFrame, book: Codebook) -> dict[str, str]:
    """Return whether each text's dimensions conflict in people's `answers`, by item.

    The result is empty if the categories of `book` have no poles.
    """
    if book.sides is None:
        return {}
    return classify_texts(
        set_aside(answers, book.scale)[0],
        categories=book.scale.on_scale,
        dimensions=[dimension.id for dimension in book.dimensions],
        poles=book.sides,
        ordered=book.ordered,
    )


def _strata(answers: pd.DataFrame, people: HumanVotes) -> _Strata:
    strata = {"all": np.ones(len(people.items), dtype=bool)}
    if classes := conflict_classes(answers, people.codebook):
        text_classes = np.array([classes.get(item, UNCLASSIFIED) for item in people.items])
        strata |= {name: text_classes == name for name in (CONSISTENT, CONFLICTING, UNCLASSIFIED)}
    return strata


def _system_tallies(people: HumanVotes, strata: _Strata, system: System) -> _Tallies:
    votes = people.votes[LABEL]
    label, probabilities = _label_distributions(people, system)
    tallies: _Tallies = {}
    for part, against in ("label", measures.against_all), ("left_out", measures.against_others):
        by_measure = _label_measures(people, against(votes, label), against(votes, probabilities))
        tallies |= _by_stratum(part, by_measure, strata)
    for dimension in people.codebook.dimensions:
        if system.predictions.answered_items(dimension.id):
            votes = people.votes[dimension.id]
            predicted = one_hot(_codes(people, system, dimension.id), votes.counts.shape[1])
            comparisons = measures.against_all(votes, predicted)
            tallies |= _dimension_tallies(people, dimension.id, comparisons)
    return tallies


def _person_tallies(people: HumanVotes, strata: _Strata) -> _Tallies:
    by_measure = _label_measures(people, measures.against_others(people.votes[LABEL], None))
    tallies = _by_stratum("left_out", by_measure, strata)
    for dimension in people.codebook.dimensions:
        comparisons = measures.against_others(people.votes[dimension.id], None)
        tallies |= _dimension_tallies(people, dimension.id, comparisons)
    return tallies


def _by_stratum(part: str, by_measure: Mapping[str, Tally], strata: _Strata) -> _Tallies:
    return {
        (part, stratum, measure): tally.only(texts)
        for stratum, texts in strata.items()
        for measure, tally in by_measure.items()
    }


def _dimension_tallies(
    people: HumanVotes, dimension: str, comparisons: measures.Comparisons
) -> _Tallies:
    by_measure = measures.dimension_agreement(comparisons, people.codebook.scale)
    return {("dimensions", dimension, measure): tally for measure, tally in by_measure.items()}


def _label_measures(
    people: HumanVotes,
    label: measures.Comparisons,
    probabilities: measures.Comparisons | None = None,
) -> dict[str, Tally]:
    scale = people.codebook.scale
    tallies = measures.f1_scores(label, scale)
    if scale.ordered:
        tallies["steps_off"] = measures.steps_off(label, len(scale.on_scale))
    if probabilities is not None and probabilities.predicted.any():
        return tallies | measures.distances(probabilities)
    distances = measures.distances(label)
    del distances["cross_entropy"]  # It is infinite at the first miss of a bare label.
    return tallies | distances


def _label_distributions(
    people: HumanVotes, system: System
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the distribution that decides each text's label, and the system's probabilities.

    The first is the stated label or, where there is none, the probabilities. A row is all zeros
    where the system gave nothing.
    """
    labels = system.predictions.labels_on(people.items, LABEL)
    probabilities = np.nan_to_num(labels.probabilities).astype(np.float64)
    stated = one_hot(labels.codes, probabilities.shape[1])
    return np.where(labels.has_answer[:, None], stated, probabilities), probabilities


def _codes(people: HumanVotes, system: System, dimension: str) -> NDArray[np.intp]:
    return system.predictions.labels_on(people.items, dimension).completed().codes.astype(np.intp)


def _system_scores(
    people: HumanVotes, strata: _Strata, system: System, scores: Mapping[str, Any], epsilon: float
) -> SystemScores:
    label, _ = _label_distributions(people, system)
    guess, predicted = majority(label), np.asarray(label.any(axis=1))
    labelled = people.votes[LABEL].counts.any(axis=1)
    alt_tests, confusions = {}, {}
    reversals = {LABEL: find_reversal(people, LABEL, guess)}
    if predicted.any():
        alt_tests[LABEL] = alt_test(people.votes[LABEL], guess, predicted, epsilon)
    for dimension in people.codebook.dimensions:
        codes = _codes(people, system, dimension.id)
        answered = codes != NO_ANSWER
        if answered.any():
            alt_tests[dimension.id] = alt_test(people.votes[dimension.id], codes, answered, epsilon)
            confusions[dimension.id] = dimension_confusion(people, dimension.id, codes)
            reversals[dimension.id] = find_reversal(people, dimension.id, codes)
    return SystemScores(
        name=system.name,
        model_labelled=system.model is not None,
        model=system.model,
        missing=[people.items[text] for text in np.flatnonzero(labelled & ~predicted)],
        tied_probabilities=int((labelled & predicted & (guess == NO_ANSWER)).sum()),
        alt_test=alt_tests,
        dimension_confusion=confusions,
        reversed={question: found for question, found in reversals.items() if found},
        **analyse_mistakes(people, guess, predicted, strata),
        **scores,
    )


def _test_always_na(people: HumanVotes, epsilon: float) -> dict[str, AltTest]:
    """Test a model that always answers N/A, which can pass on a dimension that is rare."""
    not_addressed = np.full(len(people.items), len(people.codebook.categories))
    every_text = np.ones(len(people.items), dtype=bool)
    return {
        dimension.id: alt_test(people.votes[dimension.id], not_addressed, every_text, epsilon)
        for dimension in people.codebook.dimensions
    }


def _difference(
    first: str, second: str, tallies: Mapping[str, _Tallies], seed: int
) -> ScoreDifference:
    paired = {
        key: tally - tallies[second][key]
        for key, tally in tallies[first].items()
        if key in tallies[second]
    }
    name = f"{first} minus {second}"
    return ScoreDifference(name=name, first=first, second=second, **_scores(paired, seed))


def _scores(tallies: _Tallies, seed: int) -> dict[str, Any]:
    """Compute the `tallies`, and nest them by part, group and measure as `Scores` does."""
    nested: dict[str, Any] = {}
    for (part, group, measure), tally in tallies.items():
        nested.setdefault(part, {}).setdefault(group, {})[measure] = tally.score(seed)
    return nested

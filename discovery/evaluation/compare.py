"""Every measure for every system, beside a left-out person and beside each other."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from discovery.agreement.conflict import CONFLICTING, CONSISTENT, UNCLASSIFIED, classify_texts
from discovery.agreement.figures import as_json
from discovery.codebook.model import Codebook
from discovery.evaluation import measures
from discovery.evaluation.alt_test import alt_test
from discovery.evaluation.judgments import (
    NONE,
    Flags,
    Floats,
    Judgments,
    System,
    majority,
    one_hot,
)
from discovery.evaluation.mistakes import mistakes
from discovery.evaluation.results import AltTest, Evaluation
from discovery.evaluation.tally import Tally
from discovery.progress import track
from discovery.scale import LABEL

PERSON = "left-out person"

Tallies = dict[tuple[str, str, str], Tally]
"""By part (`label`, `left_out` or `dimensions`), group (a stratum or a dimension) and measure."""


def compare(
    answers: pd.DataFrame,
    codebook: Codebook,
    systems: Sequence[System],
    *,
    epsilon: float,
    seed: int,
    rulings: pd.DataFrame | None = None,
) -> Evaluation:
    """Score `systems` against people's `answers`, which has a row for each answer."""
    people = Judgments(answers, codebook, rulings)
    strata = _strata(answers, people)
    tallies = {system.name: _tallies(people, strata, system) for system in systems}
    tallies[PERSON] = _tallies(people, strata, None)
    estimates = {
        name: _estimates(tallies[name], seed)
        for name in track(tallies, "Scoring the systems", len(tallies))
    }
    pairs = [*itertools.combinations(tallies, 2)]
    labels = people.votes[LABEL].counts
    labelled = labels.any(axis=1)
    tied = labelled & (people.votes[LABEL].gold == NONE)
    content = {
        "target": codebook.target,
        "codebook": codebook.version,
        "scale": codebook.level,
        "seed": seed,
        "epsilon": epsilon,
        "dimensions": {dimension.id: dimension.name for dimension in codebook.dimensions},
        "texts": {name: int((labelled & texts).sum()) for name, texts in strata.items()},
        "ties": {name: int((tied & texts).sum()) for name, texts in strata.items()},
        "rulings": int((labelled & (people.votes[LABEL].ruled != NONE)).sum()),
        "systems": [
            _describe(people, strata, system, epsilon) | estimates[system.name]
            for system in systems
        ],
        "person": {"name": PERSON} | estimates[PERSON],
        "always_na": _always_na(people, epsilon),
        "differences": [
            {"name": f"{a} minus {b}", "first": a, "second": b}
            | _estimates(_minus(tallies[a], tallies[b]), seed)
            for a, b in track(pairs, "Comparing the systems", len(pairs))
        ],
    }
    return Evaluation.model_validate(as_json(content))


def gold_labels(answers: pd.DataFrame, book: Codebook, rulings: pd.DataFrame) -> dict[str, str]:
    """Of the texts that have one."""
    people = Judgments(answers, book, rulings)
    codes = zip(people.items, people.votes[LABEL].gold, strict=True)
    return {item: book.categories[code] for item, code in codes if code != NONE}


def conflict_classes(answers: pd.DataFrame, book: Codebook) -> dict[str, str]:
    """Whether each text's dimensions conflict; empty where the answers have no direction."""
    if book.sides is None:
        return {}
    dimensions = [dimension.id for dimension in book.dimensions]
    return classify_texts(
        answers,
        categories=book.categories,
        dimensions=dimensions,
        poles=book.sides,
        ordered=book.ordered,
    )


def _strata(answers: pd.DataFrame, people: Judgments) -> dict[str, Flags]:
    strata = {"all": np.ones(len(people.items), dtype=bool)}
    if classes := conflict_classes(answers, people.codebook):
        of_text = np.array([classes[item] for item in people.items])
        strata |= {name: of_text == name for name in (CONSISTENT, CONFLICTING, UNCLASSIFIED)}
    return strata


def _tallies(people: Judgments, strata: Mapping[str, Flags], system: System | None) -> Tallies:
    """A system's measures or, for None, those of a left-out person."""
    votes = people.votes[LABEL]
    if system is None:
        parts = {"left_out": _label_measures(people, measures.against_others(votes, None))}
    else:
        label, chances = _label_of(people, system)
        references = {"label": measures.against_all, "left_out": measures.against_others}
        parts = {
            part: _label_measures(people, cases(votes, label), cases(votes, chances))
            for part, cases in references.items()
        }
    tallies = {
        (part, stratum, name): tally.only(texts)
        for part, found in parts.items()
        for stratum, texts in strata.items()
        for name, tally in found.items()
    }
    for question, votes in people.votes.items():
        if question == LABEL or (system and not system.answers.get(question)):
            continue
        if system:
            predicted = one_hot(people.codes(system, question), votes.counts.shape[1])
            pairs = measures.against_all(votes, predicted)
        else:
            pairs = measures.against_others(votes, None)
        found = measures.dimension_agreement(pairs, people.codebook.scale)
        tallies |= {("dimensions", question, name): tally for name, tally in found.items()}
    return tallies


def _label_measures(
    people: Judgments, label: measures.Cases, chances: measures.Cases | None = None
) -> dict[str, Tally]:
    scale = people.codebook.scale
    scores = measures.f1_scores(label, scale)
    if scale.ordered:
        scores["steps_off"] = measures.steps_off(label)
    if chances is not None and chances.predicted.any():
        return scores | measures.distances(chances)
    distances = measures.distances(label)
    del distances["cross_entropy"]  # infinite at the first miss of a bare label
    return scores | distances


def _label_of(people: Judgments, system: System) -> tuple[Floats, Floats]:
    """What decides the system's label (its own, else its probabilities), and its probabilities."""
    width = len(people.codebook.categories)
    chances = np.array([system.probabilities.get(item, [0.0] * width) for item in people.items])
    codes = people.codes(system, LABEL)
    return np.where(codes[:, None] == NONE, chances, one_hot(codes, width)), chances


def _describe(
    people: Judgments, strata: Mapping[str, Flags], system: System, epsilon: float
) -> dict[str, Any]:
    label, _ = _label_of(people, system)
    labelled, predicted = people.votes[LABEL].counts.any(axis=1), label.any(axis=1)
    codes = {question: people.codes(system, question) for question in people.votes}
    answered = {question: given != NONE for question, given in codes.items()}
    codes[LABEL], answered[LABEL] = majority(label), predicted
    return {
        "name": system.name,
        "model_labelled": system.model is not None,
        "model": system.model,
        "missing": [people.items[i] for i in np.flatnonzero(labelled & ~predicted)],
        "tied_probabilities": int((labelled & predicted & (codes[LABEL] == NONE)).sum()),
        "alt_test": {
            question: alt_test(people.votes[question], given, answered[question], epsilon)
            for question, given in codes.items()
            if answered[question].any()
        },
        **mistakes(people, codes[LABEL], answered[LABEL], strata),
    }


def _always_na(people: Judgments, epsilon: float) -> dict[str, AltTest]:
    """A model that never sees a dimension can pass the test on a rare one."""
    never = np.full(len(people.items), len(people.codebook.categories))
    return {
        d.id: alt_test(people.votes[d.id], never, never != NONE, epsilon)
        for d in people.codebook.dimensions
    }


def _minus(first: Tallies, second: Tallies) -> Tallies:
    return {key: tally - second[key] for key, tally in first.items() if key in second}


def _estimates(tallies: Tallies, seed: int) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for (part, group, name), tally in tallies.items():
        nested.setdefault(part, {}).setdefault(group, {})[name] = tally.estimate(seed)
    return nested

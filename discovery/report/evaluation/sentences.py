"""Sentences on what a stance model gets right and wrong.

One system is only said to do better than another where the interval of the difference shows it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from discovery.agreement.figures import stored_interval
from discovery.errors import counted
from discovery.evaluation.results import Evaluation, Score, SystemScores
from discovery.report.evaluation.tables import (
    NO_LABEL_SHOWN,
    between_systems,
    gold_name,
    mostly_missed,
)
from discovery.report.prose import PERCENT, format_estimate, is_above_zero, is_below_zero, joined
from discovery.scale import LABEL

_MOST_NAMED = 5
_TOO_MANY_TO_BE_PERFECT = 30


def describe(result: Evaluation, system: SystemScores) -> list[str]:
    """Return all the sentences on one `system` of `result`."""
    sentences = list(headline(result, system))
    if system.misses:
        sentences.append(_commonest_mistake(system.confusion))
    sentences.extend(_compared_with_people(result, system))
    return sentences


def headline(result: Evaluation, system: SystemScores) -> Iterator[str]:
    """Yield the sentences on how often `system` of `result` is right, and on what it reverses."""
    accuracy = system.accuracy
    if accuracy is None:
        yield f"{system.name} was scored by an earlier release. Evaluate it again to see more."
        return
    if accuracy.value is None or accuracy.ci is None:
        yield f"{system.name} predicts no text on which the annotators have a majority."
        return
    interval = stored_interval(accuracy.ci, accuracy.ci_reason)
    yield (
        f"{system.name} gives the annotators' label to {system.outcomes['all'].right:,} of "
        f"{counted(accuracy.texts, 'text')}: {format_estimate(accuracy.value, interval, PERCENT)}."
    )
    if system.misses:
        yield f"It is {_by_class(system.confusion)}."
    elif accuracy.texts >= _TOO_MANY_TO_BE_PERFECT:
        yield "That is so rare that you should check whether its file holds the gold labels."
    if system.missing:
        yield f"It has no prediction for {counted(len(system.missing), 'text')}."
    for question, reversal in system.reversed.items():
        yield (
            f"It reverses {result.dimensions.get(question, 'the label')}: it opposes "
            f"the annotators on {reversal.opposite:,} of the {reversal.texts:,} texts where "
            "both take a side."
        )
    if system.reversed:
        yield "Check whether its favor and against are swapped."


def comparisons(result: Evaluation) -> list[str]:
    """Return the sentence on which systems of `result` differ, or none if it has only one."""
    differences = between_systems(result)
    if not differences:
        return []
    clauses = []
    for difference in differences:
        sign = _shown_sign(difference.label["all"]["macro_f1"])
        if sign > 0:
            clauses.append(f"{difference.first} does better than {difference.second}")
        elif sign < 0:
            clauses.append(f"{difference.second} does better than {difference.first}")
    if not clauses:
        clauses.append("no difference between the systems is shown")
    elif len(clauses) < len(differences):
        clauses.append("no other difference between the systems is shown")
    return [f"With every label counting alike (macro F1), {'; '.join(clauses)}."]


def methods(result: Evaluation, annotators: Sequence[str]) -> Iterator[str]:
    """Yield the methods sentences on `result`, and on the study's own model `annotators`."""
    yield (
        f"Stance predictions ({'; '.join(system.name for system in result.systems)}) were scored "
        f"against {gold_name(result)}, leaving out "
        f"{counted(result.ties['all'], 'tied text')}, with 95% intervals from paired bootstrap "
        "resamples of texts, and Wilson intervals for single classes. The alternative annotator "
        f"test (Calderon, Reichart and Dror, 2025) used epsilon = {result.epsilon}."
    )
    if annotators:
        yield f"Model-labelled answers came from {'; '.join(annotators)}."


def _by_class(confusion: dict[str, dict[str, int]]) -> str:
    sizes = {name: sum(row.values()) for name, row in confusion.items() if any(row.values())}
    hits = {name: confusion[name][name] for name in sizes}
    always_right = [name for name in sizes if hits[name] == sizes[name]]
    never_right = [name for name in sizes if hits[name] == 0]
    partly_right = [name for name in sizes if 0 < hits[name] < sizes[name]]
    partly_right.sort(key=lambda name: (-hits[name] / sizes[name], name))

    right_on = [f"every {joined(always_right)} text"] if always_right else []
    for name in partly_right[-_MOST_NAMED:]:
        right_on.append(f"{hits[name]:,} of the {sizes[name]:,} {name} texts")
    if not right_on:
        return f"wrong on every {joined(never_right)} text"
    if never_right:
        return f"right on {joined(right_on)}, and wrong on every {joined(never_right)} one"
    return f"right on {joined(right_on)}"


def _commonest_mistake(confusion: dict[str, dict[str, int]]) -> str:
    mistakes: Counter[tuple[str, str]] = Counter()
    for gold, row in confusion.items():
        for predicted, texts in row.items():
            if texts and predicted != gold:
                mistakes[gold, predicted or NO_LABEL_SHOWN] = texts
    ranked = mistakes.most_common()
    (most_missed, _), most = ranked[0]
    if all(gold == most_missed for gold, _ in mistakes):
        answers = [f"{predicted} ({texts:,})" for (_, predicted), texts in ranked]
        return f"Where it misses {most_missed}, it says {joined(answers, 'or')}."
    commonest = [f"{predicted} for {gold}" for (gold, predicted), texts in ranked if texts == most]
    how_often = counted(most, "text") + (" each" if len(commonest) > 1 else "")
    return f"Most often it says {joined(commonest[:_MOST_NAMED], 'or')} ({how_often})."


def _compared_with_people(result: Evaluation, system: SystemScores) -> Iterator[str]:
    pair = (system.name, result.person.name)
    (difference,) = (d for d in result.differences if (d.first, d.second) == pair)
    gap = difference.left_out["all"]["macro_f1"]
    if gap.value is not None and gap.ci:
        verbs = {1: "does better than", -1: "does worse than", 0: "is not shown to differ from"}
        yield f"With every label counting alike, it {verbs[_shown_sign(gap)]} a single annotator."
    test = system.alt_test.get(LABEL)
    if test is None or test.passed is None:
        return
    name = "the test of whether it could stand in for an annotator"
    if not test.passed:
        yield f"It does not pass {name}."
    elif system.reversed:
        yield "With sides reversed it cannot stand in for an annotator, whatever its other scores."
    else:
        missed = {question: mostly_missed(system, question) for question in system.alt_test}
        caveats = [
            found if question == LABEL else f"{found} on {result.dimensions[question]}"
            for question, found in missed.items()
            if found
        ]
        scope = "On the label, it" if len(missed) > 1 else "It"
        caveat = f", but it finds only {'; '.join(caveats)}" if caveats else ""
        yield f"{scope} passes {name}{caveat}."


def _shown_sign(difference: Score) -> int:
    """Return 1 or -1 if the interval of `difference` is wholly above or below zero, and else 0."""
    interval = stored_interval(difference.ci, difference.ci_reason)
    if is_above_zero(interval):
        return 1
    return -1 if is_below_zero(interval) else 0

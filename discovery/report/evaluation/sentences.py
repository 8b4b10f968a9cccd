"""What a stance model gets right and wrong, in plain words. A comparison follows its interval."""

from collections import Counter
from collections.abc import Iterator, Sequence

from discovery.agreement.figures import Interval
from discovery.errors import counted
from discovery.evaluation.results import Evaluation, Score, SystemScores
from discovery.report.agreement.numbers import (
    PERCENT,
    estimate,
    is_above_zero,
    is_below_zero,
    joined,
)
from discovery.report.evaluation.tables import NO_LABEL_SHOWN
from discovery.scale import LABEL

_MOST_NAMED = 5
_TOO_MANY_TO_BE_PERFECT = 30


def describe(result: Evaluation, system: SystemScores) -> list[str]:
    slip = [_commonest_slip(system.confusion)] if system.misses else []
    return [*headline(system), *slip, *_beside_people(result, system)]


def headline(system: SystemScores) -> Iterator[str]:
    if not (accuracy := system.accuracy):
        yield f"{system.name} was scored by an earlier release. Evaluate it again to see more."
        return
    if accuracy.value is None or not accuracy.ci:
        yield f"{system.name} predicts no text on which the annotators have a majority."
        return
    yield (
        f"{system.name} gives the annotators' label to {system.outcomes['all'].right:,} of "
        f"{counted(accuracy.texts, 'text')}: "
        f"{estimate(accuracy.value, Interval(*accuracy.ci), PERCENT)}."
    )
    if system.misses:
        yield f"It is {_by_class(system.confusion)}."
    elif accuracy.texts >= _TOO_MANY_TO_BE_PERFECT:
        yield "That is so rare that you should check whether its file holds the gold labels."
    if system.missing:
        yield f"It has no prediction for {counted(len(system.missing), 'text')}."


def _by_class(confusion: dict[str, dict[str, int]]) -> str:
    sizes = {name: size for name, row in confusion.items() if (size := sum(row.values()))}
    hits = {name: confusion[name][name] for name in sizes}
    perfect = [name for name in sizes if hits[name] == sizes[name]]
    failed = [name for name in sizes if not hits[name]]
    partly = sorted(sizes.keys() - {*perfect, *failed}, key=lambda n: (-hits[n] / sizes[n], n))
    right = [f"every {joined(perfect)} text"] if perfect else []
    right += [f"{hits[n]:,} of the {sizes[n]:,} {n} texts" for n in partly[-_MOST_NAMED:]]
    clauses = [f"right on {joined(right)}"] if right else []
    clauses += [f"wrong on every {joined(failed)} {'one' if right else 'text'}"] if failed else []
    return ", and ".join(clauses)


def _commonest_slip(confusion: dict[str, dict[str, int]]) -> str:
    slips = Counter(
        {(gold, said): n for gold, row in confusion.items() for said, n in row.items()}
    ) - Counter({(name, name): row[name] for name, row in confusion.items()})
    (gold, _), most = slips.most_common(1)[0]
    if all(name == gold for name, _ in slips):
        given = (f"{said or NO_LABEL_SHOWN} ({n:,})" for (_, said), n in slips.most_common())
        return f"Where it misses {gold}, it says {joined(given, 'or')}."
    top = [f"{said or NO_LABEL_SHOWN} for {name}" for (name, said), n in slips.items() if n == most]
    each = " each" * (len(top) > 1)
    return f"Most often it says {joined(top[:_MOST_NAMED], 'or')} ({counted(most, 'text')}{each})."


def _beside_people(result: Evaluation, system: SystemScores) -> Iterator[str]:
    pair = (system.name, result.person.name)
    (difference,) = (d for d in result.differences if (d.first, d.second) == pair)
    gap = difference.left_out["all"]["macro_f1"]
    if gap.value is not None and gap.ci:
        how = {1: "does better than", -1: "does worse than", 0: "is not shown to differ from"}
        yield f"With every label counting alike, it {how[_sign(gap)]} a single annotator."
    if (test := system.alt_test.get(LABEL)) and test.passed is not None:
        outcome = "passes" if test.passed else "does not pass"
        blind = test.passed and any(own["recall"].value == 0 for own in system.classes.values())
        caution = ", but that test can overlook a label that is never found" * blind
        yield f"It {outcome} the test of whether it could stand in for an annotator{caution}."


def comparisons(result: Evaluation) -> list[str]:
    """Of each two systems that differ."""
    between = [d for d in result.differences if d.second != result.person.name]
    said = []
    for d in between:
        if sign := _sign(d.label["all"]["macro_f1"]):
            better, worse = (d.first, d.second)[::sign]
            said.append(f"{better} does better than {worse}")
    if len(said) < len(between):
        said.append(f"no {'other ' * bool(said)}difference between the systems is shown")
    return [f"With every label counting alike (macro F1), {'; '.join(said)}."] * bool(said)


def _sign(gap: Score) -> int:
    if not gap.ci:
        return 0
    return is_above_zero(Interval(*gap.ci)) - is_below_zero(Interval(*gap.ci))


def methods(result: Evaluation, annotators: Sequence[str]) -> Iterator[str]:
    """`annotators` are the study's own model annotators, with their revisions."""
    gold = "median" if result.scale == "ordinal" else "majority"
    yield (
        f"Stance predictions ({'; '.join(system.name for system in result.systems)}) were scored "
        f"against the {'ruling, or else the ' * bool(result.rulings)}{gold} label, leaving out "
        f"{counted(result.ties['all'], 'tied text')}, with 95% intervals from paired bootstrap "
        "resamples of texts, and Wilson intervals for single classes. The alternative annotator "
        f"test (Calderon, Reichart and Dror, 2025) used epsilon = {result.epsilon}."
    )
    if annotators:
        yield f"Model-labelled answers came from {'; '.join(annotators)}."

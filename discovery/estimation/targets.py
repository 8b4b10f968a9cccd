"""The shares of several targets side by side, and their differences on the shared questions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, NamedTuple, Self

import pandas as pd

from discovery.errors import InputError, about_targets, counted, listing
from discovery.estimation.corpus import CorpusEstimator
from discovery.estimation.differences import Contrast, adjusted_differences
from discovery.estimation.results import (
    ADDRESSED,
    LEAD,
    SIGNS,
    CorpusGroup,
    Estimates,
    ShareEstimate,
    SplitOptions,
)
from discovery.estimation.splits import CROSSED

TARGET = "target"
_PAIRS_NAMED = 6
_UNCORRECTED = "nobody has answered a random sample of this target's texts"


class TargetShares(NamedTuple):
    """One target's `estimates` for its whole corpus, and the `estimator` that computed them."""

    estimates: Estimates
    estimator: CorpusEstimator


@dataclass(kw_only=True)
class Comparison(Estimates):
    """The estimates of a project. Each target's shares have the target as their `group`.

    It has the attributes of `Estimates`. `differences` are between targets, on the shared
    questions. With `by`, there are also groups that cross a target with a value of that column.

    Attributes:
        shared: The targets that have a question, for each that several have.
        targets: Each study's own estimates.
    """

    shared: dict[str, list[str]] = field(default_factory=dict)
    targets: list[Estimates] = field(default_factory=list)

    def on_shared_questions(self) -> Estimates:
        """Return the part that compares the targets, as estimates with a group for each."""
        names = {own.target for own in self.targets}

        def compared(rows: Sequence[ShareEstimate]) -> list[ShareEstimate]:
            return [row for row in rows if row.question in self.shared and row.group in names]

        own = {name: getattr(self, name) for name in Estimates.__dataclass_fields__}
        return replace(
            Estimates(**own),
            names={question: self.names[question] for question in self.shared},
            groups=[group for group in self.groups if group.name in names],
            estimates=compared(self.estimates),
            sides=compared(self.sides),
            differences=[gap for gap in self.differences if gap.group in names],
            trends=[],
            uncovered=[],
        )

    def with_splits(self, splits: Sequence[Estimates]) -> Self:
        """Return a copy that also has the groups and trends of `splits`, one for each target."""
        groups, differences, trends = list(self.groups), list(self.differences), []
        for split in splits:
            groups += [replace(own, name=_within(split, own.name)) for own in split.groups]
            trends += [replace(own, group=_within(split, own.group)) for own in split.trends]
            differences += [
                replace(gap, group=_within(split, gap.group), other=_within(split, gap.other))
                for gap in split.differences
            ]
        return replace(
            self,
            **_rows(splits, corrected=self.corrected),
            warnings=list(dict.fromkeys([*self.warnings, *_own_warnings(splits)])),
            targets=list(splits),
            groups=groups,
            differences=differences,
            trends=trends,
            trend=splits[0].trend,
            adjust=splits[0].adjust,
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the estimates as `Estimates.to_frame` does, with whether each is `shared`."""
        frame = super().to_frame()
        return frame.assign(shared=frame["question"].isin(self.shared))

    def __repr__(self) -> str:
        return f"Comparison({[own.target for own in self.targets]!r})"


def compare_targets(targets: Sequence[TargetShares], warnings: Sequence[str] = ()) -> Comparison:
    """Put several targets' shares side by side, and compare them on the questions that they share.

    Args:
        targets: Each target's shares. Questions with the same id are taken to be the same.
        warnings: Sentences on how the shared questions differ between the codebooks.

    Returns:
        The comparison. A target that has only a model's raw counts is not compared with one that
            has estimates.

    Raises:
        InputError: If some shares are of texts and others of rows.
    """
    wholes = [target.estimates for target in targets]
    first, corrected = wholes[0], any(whole.corrected for whole in wholes)
    if other := next((whole for whole in wholes if whole.unit != first.unit), None):
        raise InputError.two_readings(
            f"The shares on {first.target!r} would be of {first.unit}s, and those on "
            f"{other.target!r} of {other.unit}s, which cannot be compared.",
            ("Distinct texts, without weights", "--unit text"),
            ("Rows, with any weights", "--unit row"),
        )
    names: dict[str, str] = {}
    holders: dict[str, list[str]] = {}
    for whole in wholes:
        for question, name in whole.names.items():
            names.setdefault(question, name)
            holders.setdefault(question, []).append(whole.target)
    shared = {question: own for question, own in holders.items() if len(own) > 1}
    steps = first.steps
    if any(whole.steps != steps for whole in wholes):
        steps = {side: [side] for side in SIGNS if all(whole.steps for whole in wholes)}
    contrasts = [contrast for pair in combinations(targets, 2) for contrast in _contrasts(*pair)]
    contrasts.sort(key=lambda contrast: list(names).index(contrast.question))
    return Comparison(
        **_rows(wholes, corrected=corrected),
        target=counted(len(wholes), TARGET),
        corrected=corrected,
        simulated=any(whole.simulated for whole in wholes),
        texts=sum(whole.texts for whole in wholes),
        unit=first.unit,
        rows=sum(whole.rows or 0 for whole in wholes),
        weight=first.weight if all(whole.weight for whole in wholes) else None,
        answers=sum(whole.answers for whole in wholes),
        names=names,
        steps=steps,
        poles=_common_poles(wholes),
        by=TARGET,
        options=SplitOptions((TARGET,)),
        groups=[CorpusGroup(own.target, own.texts, own.answers, own.rows) for own in wholes],
        differences=adjusted_differences(contrasts),
        warnings=[
            *warnings,
            *(_gaps(wholes, shared, contrasts) if corrected else ()),
            *_design_warnings(wholes, contrasts),
            *_own_warnings(wholes),
        ],
        facts=about_targets({whole.target: whole.facts for whole in wholes}),
        shared=shared,
        targets=wholes,
    )


def _rows(targets: Sequence[Estimates], *, corrected: bool) -> dict[str, Any]:
    """Return the shares of all `targets`, by the attribute of `Estimates` that holds them."""

    def grouped(target: Estimates, row: ShareEstimate) -> ShareEstimate:
        row = replace(row, group=_within(target, row.group))
        if corrected and not target.corrected:  # a raw count must not stand among estimates
            return replace(row, value=None, reason=_UNCORRECTED)
        return row

    return {
        name: [grouped(target, row) for target in targets for row in getattr(target, name)]
        for name in ("estimates", "sides", "uncovered")
    }


def _common_poles(targets: Sequence[Estimates]) -> dict[str, dict[str, str]]:
    """Return the poles of each question that has the same ones in all the `targets` that ask it."""
    poles = {question: own for target in targets for question, own in target.poles.items()}
    return {
        question: own
        for question, own in poles.items()
        if all(target.poles.get(question, own) == own for target in targets)
    }


def _own_warnings(targets: Sequence[Estimates]) -> list[str]:
    return about_targets({own.target: own.warnings for own in targets})


def _within(target: Estimates, group: str | None) -> str:
    return target.target if group is None else f"{target.target}{CROSSED}{group}"


def _contrasts(one: TargetShares, other: TargetShares) -> Iterator[Contrast]:
    """Yield the shares that two targets both have, without a side that only repeats a category.

    Where their scales have different steps, a category may mean something else in each.
    """
    theirs, overlap = other.estimator.whole_shares, _overlap(one, other)
    targets = one.estimates.target, other.estimates.target
    for (question, name), share in one.estimator.whole_shares.items():
        if one.estimates.steps != other.estimates.steps:
            is_compared = name in (ADDRESSED, LEAD, *SIGNS)
        else:
            is_compared = name not in SIGNS or one.estimates.has_degrees
        if is_compared and (question, name) in theirs:
            yield Contrast(question, name, *targets, share, theirs[question, name], overlap)


def _overlap(one: TargetShares, other: TargetShares) -> float:
    """Return how far two targets' samples may coincide, from 0 to 1.

    Studies with the same column of clusters may have the same respondents, whatever their texts.
    """
    if one.estimates.cluster and one.estimates.cluster == other.estimates.cluster:
        return 1.0
    ours, theirs = one.estimator.answered_items, other.estimator.answered_items
    return len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1)


def _gaps(
    targets: Sequence[Estimates], shared: dict[str, list[str]], contrasts: Sequence[Contrast]
) -> Iterator[str]:
    """Yield a sentence on each `shared` question that some of its targets are not compared on."""
    raw = [own.target for own in targets if not own.corrected]
    if raw:
        yield f"No estimates for {listing(raw)}, where there are only a model's raw counts."
    compared = {(own.question, own.group, own.other) for own in contrasts}
    for question, holders in shared.items():
        pairs = combinations([target for target in holders if target not in raw], 2)
        if left := [f"{a!r} with {b!r}" for a, b in pairs if (question, a, b) not in compared]:
            more = f", and {len(left) - _PAIRS_NAMED} more" if left[_PAIRS_NAMED:] else ""
            yield (
                f"Not compared on {question!r}, for lack of an estimate or of an answer in common: "
                f"{'; '.join(left[:_PAIRS_NAMED])}{more}."
            )


def _design_warnings(targets: Sequence[Estimates], contrasts: Sequence[Contrast]) -> Iterator[str]:
    if pairs := {(own.group, own.other) for own in contrasts if own.overlap}:
        yield (
            f"The samples of {counted(len(pairs), 'pair')} of targets have texts or clusters in "
            "common. Their differences have wider intervals, which allow for that."
        )
    weighted = [own.target for own in targets if own.weight]
    if 0 < len(weighted) < len(targets):
        yield f"The shares for {listing(weighted)} use survey weights, and the others' do not."

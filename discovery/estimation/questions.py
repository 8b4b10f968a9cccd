"""All the shares of one question, on the whole corpus or on a group of its texts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from discovery.agreement.figures import Undefined
from discovery.agreement.terms import Floats
from discovery.estimation.evidence import CorpusEvidence, Indicator
from discovery.estimation.results import (
    ADDRESSED,
    AGAINST_SIDE,
    FAVOR_SIDE,
    FEWEST_ANSWERS,
    FEWEST_SIDED,
    LEAD,
    SIGNS,
    ShareFigure,
)
from discovery.estimation.shares import Share, adjust_to_total, share, share_among
from discovery.scale import LABEL, Scale

_UNCORRECTED = Undefined("uncorrected: the model's raw count")
_NO_LABELS = Undefined("the model has no label to count")
_TOO_FEW_ANSWERS = Undefined(f"people answered fewer than {FEWEST_ANSWERS} texts")
_TOO_FEW_SIDED = Undefined(f"people found a side in fewer than {FEWEST_SIDED} texts")


class ShareResult(NamedTuple):
    """One share of a question.

    Attributes:
        figure: The share as it is stored and reported.
        share: The estimate that differences between groups are computed from.
    """

    figure: ShareFigure
    share: Share | Undefined


def question_indicators(evidence: CorpusEvidence, question: str) -> dict[str, Indicator]:
    """Return the indicator in `evidence` for each share of `question`, by the share's name."""
    scale = evidence.scale
    answers_of_share = {}
    if question != LABEL:
        answers_of_share[ADDRESSED] = list(scale.categories)
    for category in scale.categories:
        answers_of_share[category] = [category]
    if scale.poles:
        for side, sign in SIGNS.items():
            answers_of_share[side] = scale.steps(sign)
    return {
        name: evidence.indicator({question: answers}) for name, answers in answers_of_share.items()
    }


def estimate_question(
    indicators: Mapping[str, Indicator],
    scale: Scale,
    *,
    corrected: bool,
    refusal: str | None = None,
) -> dict[str, ShareResult]:
    """Estimate all the shares of one question, and adjust them to add up.

    Args:
        indicators: What `question_indicators` returns, for the whole corpus or for a group.
        scale: The answers on offer.
        corrected: Whether people have answered any text of the corpus. If not, each value is the
            model's raw count.
        refusal: Why people's answers to this question cannot be used, if they cannot.

    Returns:
        A result for each indicator and, if the scale has poles, lastly one for `LEAD`.
    """
    labels = {name: indicator.label for name, indicator in indicators.items()}
    if scale.poles:
        takes_a_side = labels[FAVOR_SIDE] + labels[AGAINST_SIDE] == 1
        labels[LEAD] = labels[FAVOR_SIDE][takes_a_side]
    answers = _count_answers(indicators[scale.categories[0]])
    undefined = Undefined(refusal) if refusal else _check_answers(answers, corrected)
    if undefined is not None:
        return {name: _without_estimate(labels[name], answers, undefined) for name in labels}

    separate = {
        name: share(indicator.human, indicator.probability)
        for name, indicator in indicators.items()
    }
    shares = _make_consistent(separate, scale)
    results = {
        name: _with_estimate(shares[name], share(indicator.human), indicator.label)
        for name, indicator in indicators.items()
    }
    if scale.poles:
        results[LEAD] = _favor_among_sides(indicators, shares, labels[LEAD])
    return results


def estimate_indicator(indicator: Indicator, *, corrected: bool) -> ShareFigure:
    """Estimate the share of one `indicator`, with `corrected` as for `estimate_question`."""
    answers = _count_answers(indicator)
    undefined = _check_answers(answers, corrected)
    if undefined is not None:
        return _without_estimate(indicator.label, answers, undefined).figure
    estimate = share(indicator.human, indicator.probability)
    return _with_estimate(estimate, share(indicator.human), indicator.label).figure


def _make_consistent(shares: dict[str, Share], scale: Scale) -> dict[str, Share]:
    """Adjust a question's shares so that they add up to 1, and each side's steps to that side.

    The sides are adjusted before their steps, because a model may tell sides apart but not steps.
    """
    sides = list(SIGNS) if scale.poles else []
    names = sides + scale.others
    parts = [shares[name] for name in names]
    if ADDRESSED in shares:
        # The last part is the share that does not address the dimension.
        *moved, not_addressed = adjust_to_total([*parts, _complement(shares[ADDRESSED])])
        adjusted = dict(zip(names, moved, strict=True))
        adjusted[ADDRESSED] = _complement(not_addressed)
    else:
        adjusted = dict(zip(names, adjust_to_total(parts), strict=True))

    for side in sides:
        steps = scale.steps(SIGNS[side])
        if len(steps) == 1:
            adjusted[steps[0]] = adjusted[side]
        else:
            moved = adjust_to_total([shares[step] for step in steps], adjusted[side].value)
            adjusted.update(zip(steps, moved, strict=True))
    return adjusted


def _complement(part: Share) -> Share:
    return replace(part, value=1 - part.value)


def _favor_among_sides(
    indicators: Mapping[str, Indicator], shares: Mapping[str, Share], labels: Floats
) -> ShareResult:
    favor, against = indicators[FAVOR_SIDE], indicators[AGAINST_SIDE]
    human = (favor.human, against.human)
    probabilities = (favor.probability, against.probability)
    texts_with_a_side = round(float(np.nansum(human)))
    if texts_with_a_side < FEWEST_SIDED:
        return _without_estimate(labels, texts_with_a_side, _TOO_FEW_SIDED)
    estimate = share_among((shares[FAVOR_SIDE], shares[AGAINST_SIDE]), human, probabilities)
    people_only = share_among((share(favor.human), share(against.human)), human, probabilities)
    return _with_estimate(estimate, people_only, labels)


def _with_estimate(estimate: Share, people_only: Share, labels: Floats) -> ShareResult:
    raw = _count_labels(labels)
    extra_answers = max(round(estimate.answers * (estimate.size / people_only.size - 1)), 0)
    figure = replace(
        raw,
        value=estimate.value,
        ci=estimate.ci,
        se=estimate.se,
        people_only=people_only.value,
        people_only_ci=people_only.ci,
        answers=estimate.answers,
        worth=None if raw.model_only is None else extra_answers,
    )
    return ShareResult(figure, estimate)


def _without_estimate(labels: Floats, answers: int, undefined: Undefined) -> ShareResult:
    """Return a result with no interval. It has a value only if the whole corpus is uncorrected."""
    raw = _count_labels(labels)
    value = None
    if undefined is _UNCORRECTED:
        value = raw.model_only
        if value is None:
            undefined = _NO_LABELS
    figure = replace(raw, value=value, answers=answers, reason=undefined.reason)
    return ShareResult(figure, undefined)


def _count_labels(labels: Floats) -> ShareFigure:
    present = labels[~np.isnan(labels)]
    if not len(present):
        return ShareFigure()
    return ShareFigure(model_only=float(present.mean()), model_count=int(present.sum()))


def _count_answers(indicator: Indicator) -> int:
    return int(np.count_nonzero(~np.isnan(indicator.human)))


def _check_answers(answers: int, corrected: bool) -> Undefined | None:
    """Return an undefined share if people's answers are too few for an estimate, and else None."""
    if not corrected:
        return _UNCORRECTED
    if answers < FEWEST_ANSWERS:
        return _TOO_FEW_ANSWERS
    return None

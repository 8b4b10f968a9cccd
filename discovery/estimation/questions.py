"""All the shares of one question, on the whole corpus or on a group of its texts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from discovery.agreement.figures import Undefined
from discovery.agreement.terms import Floats
from discovery.estimation.evidence import CorpusEvidence, Indicator
from discovery.estimation.population import Population, WeightedSample
from discovery.estimation.results import (
    ADDRESSED,
    AGAINST_SIDE,
    FAVOR_SIDE,
    FEWEST_ANSWERS,
    FEWEST_SIDED,
    LEAD,
    MOST_UNREACHED,
    SIGNS,
    ShareFigure,
)
from discovery.estimation.shares import Share, adjust_to_total, estimate_share, share_among
from discovery.scale import LABEL, Scale

_UNCORRECTED = Undefined("uncorrected: the model's raw count")
_NO_LABELS = Undefined("the model has no label to count")
_TOO_FEW_ANSWERS = Undefined(f"people answered fewer than {FEWEST_ANSWERS} texts")
_UNREACHED = Undefined(
    "too many of the texts had no chance of an answer (a round that reaches them must ask this too)"
)
_MIX_LACKING = Undefined("it lacks too much of the mix that is held fixed")
_TOO_FEW_SIDED = Undefined(f"people found a side in fewer than {FEWEST_SIDED} texts")


class ShareResult(NamedTuple):
    """One share of a question.

    Attributes:
        figure: The share as it is stored and reported.
        share: The estimate that differences between groups are computed from.
    """

    figure: ShareFigure
    share: Share | Undefined


def answers_of_shares(scale: Scale, question: str) -> dict[str, list[str]]:
    """Return the answers on `scale` that each share of `question` counts, by the share's name."""
    shares = {} if question == LABEL else {ADDRESSED: list(scale.categories)}
    shares |= {category: [category] for category in scale.categories}
    if scale.poles:
        shares |= {side: scale.steps(sign) for side, sign in SIGNS.items()}
    return shares


def question_indicators(evidence: CorpusEvidence, question: str) -> dict[str, Indicator]:
    """Return the indicator in `evidence` for each share of `question`, by the share's name."""
    shares = answers_of_shares(evidence.scale, question)
    return {name: evidence.indicator({question: answers}) for name, answers in shares.items()}


def answered_sample(population: Population, human: Floats) -> WeightedSample | Undefined:
    """Return the rows of `population` that have an answer in `human`, if they can stand for it."""
    answered = ~np.isnan(human)
    if population.count_texts(answered) < FEWEST_ANSWERS:
        return _TOO_FEW_ANSWERS
    if population.lacking > MOST_UNREACHED:
        return _MIX_LACKING
    sample = population.sample(answered)
    return _UNREACHED if sample.unreached > MOST_UNREACHED else sample


def estimate_question(
    indicators: Mapping[str, Indicator],
    population: Population,
    scale: Scale,
    *,
    corrected: bool,
    refusal: str | None = None,
) -> dict[str, ShareResult]:
    """Estimate all the shares of one question, and adjust them to add up.

    Args:
        indicators: What `question_indicators` returns.
        population: The rows that the shares are of: the whole corpus, or a group.
        scale: The answers on offer.
        corrected: Whether people have answered any text of the corpus. If not, each value is the
            model's raw count.
        refusal: Why people's answers to this question cannot be used, if they cannot.

    Returns:
        A result for each indicator and, if the scale has poles, lastly one for `LEAD`.
    """
    labels = {name: indicator.label[population.text] for name, indicator in indicators.items()}
    if scale.poles:
        takes_a_side = labels[FAVOR_SIDE] + labels[AGAINST_SIDE] == 1
        labels[LEAD] = np.where(takes_a_side, labels[FAVOR_SIDE], np.nan)
    raw = {name: _count_labels(own, population) for name, own in labels.items()}
    human = indicators[scale.categories[0]].human
    sample = answered_sample(population, human) if corrected else _UNCORRECTED
    if refusal:
        sample = Undefined(refusal)
    if isinstance(sample, Undefined):
        answers = population.count_texts(~np.isnan(human))
        return {name: _without_estimate(raw[name], answers, sample) for name in raw}

    alone = {name: estimate_share(sample, own.human) for name, own in indicators.items()}
    separate = {
        name: estimate_share(sample, own.human, own.probability) for name, own in indicators.items()
    }
    shares = _make_consistent(separate, scale)
    results = {name: _with_estimate(shares[name], alone[name], raw[name]) for name in indicators}
    if scale.poles:
        results[LEAD] = _favor_among_sides(sample, indicators, shares, alone, raw[LEAD])
    return results


def estimate_indicator(
    indicator: Indicator, population: Population, *, corrected: bool
) -> ShareFigure:
    """Estimate the share of one `indicator`, with the other arguments of `estimate_question`."""
    raw = _count_labels(indicator.label[population.text], population)
    sample = answered_sample(population, indicator.human) if corrected else _UNCORRECTED
    if isinstance(sample, Undefined):
        answers = population.count_texts(~np.isnan(indicator.human))
        return _without_estimate(raw, answers, sample).figure
    estimate = estimate_share(sample, indicator.human, indicator.probability)
    return _with_estimate(estimate, estimate_share(sample, indicator.human), raw).figure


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
    sample: WeightedSample,
    indicators: Mapping[str, Indicator],
    shares: Mapping[str, Share],
    alone: Mapping[str, Share],
    raw: ShareFigure,
) -> ShareResult:
    favor, against = indicators[FAVOR_SIDE], indicators[AGAINST_SIDE]
    human = (favor.human, against.human)
    texts_with_a_side = sample.count(favor.human + against.human)
    if texts_with_a_side < FEWEST_SIDED:
        return _without_estimate(raw, texts_with_a_side, _TOO_FEW_SIDED)
    probabilities = (favor.probability, against.probability)
    estimate = share_among(sample, (shares[FAVOR_SIDE], shares[AGAINST_SIDE]), human, probabilities)
    people_only = share_among(sample, (alone[FAVOR_SIDE], alone[AGAINST_SIDE]), human, (None, None))
    return _with_estimate(estimate, people_only, raw)


def _with_estimate(estimate: Share, people_only: Share, raw: ShareFigure) -> ShareResult:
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


def _without_estimate(raw: ShareFigure, answers: int, undefined: Undefined) -> ShareResult:
    """Return a result with no interval. It has a value only if the whole corpus is uncorrected."""
    value = None
    if undefined is _UNCORRECTED:
        value = raw.model_only
        if value is None:
            undefined = _NO_LABELS
    figure = replace(raw, value=value, answers=answers, reason=undefined.reason)
    return ShareResult(figure, undefined)


def _count_labels(labels: Floats, population: Population) -> ShareFigure:
    """Return the model's raw share, from its `labels` on the rows of `population`."""
    present = ~np.isnan(labels)
    if not present.any():
        return ShareFigure()
    share = np.average(labels[present], weights=population.weight[present])
    return ShareFigure(model_only=float(share), model_count=int(labels[present].sum()))

"""All the shares of one question, on the whole corpus or on a group of its texts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from discovery.errors import counted
from discovery.estimation.evidence import Evidence, Signal
from discovery.estimation.results import (
    ADDRESSED,
    AGAINST_SIDE,
    FAVOR_SIDE,
    FEWEST_ANSWERS,
    FEWEST_SIDED,
    LEAD,
    Figure,
)
from discovery.estimation.shares import Floats, Share, adding_up, share, share_among
from discovery.scale import LABEL, NOT_ADDRESSED, Scale

UNCORRECTED = "uncorrected: the model's raw count"

_SIGNS = {FAVOR_SIDE: 1, AGAINST_SIDE: -1}


class Found(NamedTuple):
    figure: Figure
    share: Share | None
    """What a difference is taken from; None where the figure has no interval."""


def signals_of(evidence: Evidence, question: str) -> dict[str, Signal]:
    """By the share's name."""
    scale = evidence.scale
    answers = {} if question == LABEL else {ADDRESSED: [*scale.categories]}
    answers |= {category: [category] for category in scale.categories}
    if scale.poles:
        answers |= {side: scale.steps(sign) for side, sign in _SIGNS.items()}
    return {name: evidence.signal(question, wanted) for name, wanted in answers.items()}


def estimate_question(
    signals: Mapping[str, Signal], scale: Scale, *, corrected: bool, refusal: str | None = None
) -> dict[str, Found]:
    """Each of `signals`, then the `LEAD`. A `refusal` says why people's answers cannot be used."""
    answers = _answers(signals[scale.categories[0]])
    if reason := refusal or _why_not(answers, corrected):
        counts = {name: _mean(signal.label) for name, signal in signals.items()}
        if scale.poles:
            counts[LEAD] = _raw_lead(signals)
        return {name: _raw(count, answers, reason) for name, count in counts.items()}
    shares = _coherent({name: share(s.human, s.chance) for name, s in signals.items()}, scale)
    found = {
        name: _found(shares[name], share(signal.human), _mean(signal.label))
        for name, signal in signals.items()
    }
    return found | ({LEAD: _lead(signals, shares)} if scale.poles else {})


def estimate_signal(signal: Signal, *, corrected: bool) -> Figure:
    if reason := _why_not(answers := _answers(signal), corrected):
        return _raw(_mean(signal.label), answers, reason).figure
    best, alone = share(signal.human, signal.chance), share(signal.human)
    return _found(best, alone, _mean(signal.label)).figure


def _coherent(shares: dict[str, Share], scale: Scale) -> dict[str, Share]:
    """The sides first, and then the steps of each, since a model may tell sides and no steps."""
    parts = {name: shares[name] for name in [*(_SIGNS if scale.poles else ()), *scale.others]}
    if ADDRESSED in shares:
        parts[NOT_ADDRESSED] = replace(shares[ADDRESSED], value=1 - shares[ADDRESSED].value)
    moved = dict(zip(parts, adding_up([*parts.values()]), strict=True))
    if rest := moved.pop(NOT_ADDRESSED, None):
        moved[ADDRESSED] = replace(rest, value=1 - rest.value)
    for side, sign in _SIGNS.items() if scale.poles else ():
        steps = scale.steps(sign)
        within = adding_up([shares[step] for step in steps], moved[side].value)
        moved |= zip(steps, within if len(steps) > 1 else [moved[side]], strict=True)
    return moved


def _lead(signals: Mapping[str, Signal], shares: Mapping[str, Share]) -> Found:
    human, chances, _ = zip(*(signals[side] for side in _SIGNS), strict=True)
    if (sided := round(float(np.nansum(human)))) < FEWEST_SIDED:
        reason = f"people found a side in fewer than {FEWEST_SIDED} texts"
        return _raw(_raw_lead(signals), sided, reason)
    best = share_among((shares[FAVOR_SIDE], shares[AGAINST_SIDE]), human, chances)
    alone = share_among((share(human[0]), share(human[1])), human, chances)
    return _found(best, alone, _raw_lead(signals))


def _found(best: Share, alone: Share, count: float | None) -> Found:
    worth = max(round(best.answers * (best.size / alone.size - 1)), 0)
    figure = Figure(
        value=best.value,
        ci=best.ci,
        se=best.se,
        people_only=alone.value,
        people_only_ci=alone.ci,
        model_only=count,
        answers=best.answers,
        worth=None if count is None else worth,
    )
    return Found(figure, best)


def _raw(count: float | None, answers: int, reason: str) -> Found:
    """The model's count stands in for the value only where the whole result is marked as raw."""
    value = count if reason == UNCORRECTED else None
    if reason == UNCORRECTED and count is None:
        reason = "the model has no label to count"
    return Found(Figure(value=value, model_only=count, answers=answers, reason=reason), None)


def _why_not(answers: int, corrected: bool) -> str | None:
    if not corrected:
        return UNCORRECTED
    if answers < FEWEST_ANSWERS:
        return f"people answered fewer than {counted(FEWEST_ANSWERS, 'text')}"
    return None


def _raw_lead(signals: Mapping[str, Signal]) -> float | None:
    favor, against = (float(np.nansum(signals[side].label)) for side in _SIGNS)
    return favor / (favor + against) if favor + against else None


def _answers(signal: Signal) -> int:
    return int(np.count_nonzero(~np.isnan(signal.human)))


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))

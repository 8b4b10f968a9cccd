"""All the shares of one question, on the whole corpus or on a group of its texts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from discovery.estimation.evidence import Evidence, Signal
from discovery.estimation.results import (
    ADDRESSED,
    AGAINST_SIDE,
    FAVOR_SIDE,
    FEWEST_ANSWERS,
    FEWEST_SIDED,
    LEAD,
    SIGNS,
    Figure,
)
from discovery.estimation.shares import Floats, Share, adding_up, share, share_among
from discovery.scale import LABEL, NOT_ADDRESSED, Scale

UNCORRECTED = "uncorrected: the model's raw count"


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
        answers |= {side: scale.steps(sign) for side, sign in SIGNS.items()}
    return {name: evidence.signal(question, wanted) for name, wanted in answers.items()}


def estimate_question(
    signals: Mapping[str, Signal], scale: Scale, *, corrected: bool, refusal: str | None = None
) -> dict[str, Found]:
    """Each of `signals`, then the `LEAD`. A `refusal` says why people's answers cannot be used."""
    labels = {name: signal.label for name, signal in signals.items()}
    if scale.poles:  # of the texts that the model puts on a side, those in favor
        labels[LEAD] = labels[FAVOR_SIDE][labels[FAVOR_SIDE] + labels[AGAINST_SIDE] == 1]
    answers = _answers(signals[scale.categories[0]])
    if reason := refusal or _why_not(answers, corrected):
        return {name: _raw(own, answers, reason) for name, own in labels.items()}
    shares = _coherent({name: share(s.human, s.chance) for name, s in signals.items()}, scale)
    found = {name: _found(shares[name], share(s.human), s.label) for name, s in signals.items()}
    return found | ({LEAD: _lead(signals, shares, labels[LEAD])} if scale.poles else {})


def estimate_signal(signal: Signal, *, corrected: bool) -> Figure:
    if reason := _why_not(answers := _answers(signal), corrected):
        return _raw(signal.label, answers, reason).figure
    return _found(share(signal.human, signal.chance), share(signal.human), signal.label).figure


def _coherent(shares: dict[str, Share], scale: Scale) -> dict[str, Share]:
    """The sides first, and then the steps of each, since a model may tell sides and no steps."""
    parts = {name: shares[name] for name in [*(SIGNS if scale.poles else ()), *scale.others]}
    if ADDRESSED in shares:
        parts[NOT_ADDRESSED] = replace(shares[ADDRESSED], value=1 - shares[ADDRESSED].value)
    moved = dict(zip(parts, adding_up([*parts.values()]), strict=True))
    if rest := moved.pop(NOT_ADDRESSED, None):
        moved[ADDRESSED] = replace(rest, value=1 - rest.value)
    for side, sign in SIGNS.items() if scale.poles else ():
        steps = scale.steps(sign)
        within = adding_up([shares[step] for step in steps], moved[side].value)
        moved |= zip(steps, within if len(steps) > 1 else [moved[side]], strict=True)
    return moved


def _lead(signals: Mapping[str, Signal], shares: Mapping[str, Share], labels: Floats) -> Found:
    human, chances, _ = zip(*(signals[side] for side in SIGNS), strict=True)
    if (sided := round(float(np.nansum(human)))) < FEWEST_SIDED:
        return _raw(labels, sided, f"people found a side in fewer than {FEWEST_SIDED} texts")
    best = share_among((shares[FAVOR_SIDE], shares[AGAINST_SIDE]), human, chances)
    alone = share_among((share(human[0]), share(human[1])), human, chances)
    return _found(best, alone, labels)


def _found(best: Share, alone: Share, labels: Floats) -> Found:
    raw = _counted(labels)
    worth = max(round(best.answers * (best.size / alone.size - 1)), 0)
    figure = replace(
        raw,
        value=best.value,
        ci=best.ci,
        se=best.se,
        people_only=alone.value,
        people_only_ci=alone.ci,
        answers=best.answers,
        worth=None if raw.model_only is None else worth,
    )
    return Found(figure, best)


def _raw(labels: Floats, answers: int, reason: str) -> Found:
    """The model's count stands in for the value only where the whole result is marked as raw."""
    raw = _counted(labels)
    if reason == UNCORRECTED and raw.model_only is None:
        reason = "the model has no label to count"
    value = raw.model_only if reason == UNCORRECTED else None
    return Found(replace(raw, value=value, answers=answers, reason=reason), None)


def _counted(labels: Floats) -> Figure:
    given = labels[~np.isnan(labels)]
    if not len(given):
        return Figure()
    return Figure(model_only=float(given.mean()), model_count=int(given.sum()))


def _why_not(answers: int, corrected: bool) -> str | None:
    if not corrected:
        return UNCORRECTED
    if answers < FEWEST_ANSWERS:
        return f"people answered fewer than {FEWEST_ANSWERS} texts"
    return None


def _answers(signal: Signal) -> int:
    return int(np.count_nonzero(~np.isnan(signal.human)))

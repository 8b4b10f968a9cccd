"""Projection loss: how much less annotators agree on the label than on the dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import fmean
from typing import Any

import numpy as np

from discovery.agreement import terms
from discovery.agreement.answers import LABEL_COLUMN, CodedAnswers
from discovery.agreement.bootstrap import percentile_interval, resampled_sums
from discovery.agreement.figures import Interval, Undefined, defined, ratio
from discovery.agreement.questions import DimensionAgreement, QuestionAgreement


@dataclass(frozen=True)
class Loss:
    """The gap between agreement on the dimensions and agreement on the label.

    The coefficient is AC1, or AC2 on an ordinal scale. Means are over the dimensions for which it
    is defined. Each interval is the middle 95% of a paired bootstrap over texts.

    Attributes:
        dimension_observed: The dimensions' mean observed agreement.
        dimension_mean: The dimensions' mean coefficient.
        dimension_min: The lowest coefficient of any dimension.
        loss: `dimension_mean` minus the label's coefficient.
        loss_ci: The interval of `loss`.
        retention: The label's coefficient divided by `dimension_mean`, if that is positive.
        retention_ci: The interval of `retention`.
        matched_loss: The loss when each dimension is compared with the label only where the same
            annotator answered that dimension. It removes most of the gap that arises because a
            hard dimension can be answered N/A while the label must be given.
        matched_loss_ci: The interval of `matched_loss`.
        matched_observed_loss: The matched loss in observed agreement. It also removes the gap that
            arises when the answers on the dimensions are more one-sided than the labels.
        matched_observed_loss_ci: The interval of `matched_observed_loss`.
    """

    dimension_observed: float
    dimension_mean: float
    dimension_min: float
    loss: float
    loss_ci: Interval | Undefined
    retention: float
    retention_ci: Interval | Undefined
    matched_loss: float
    matched_loss_ci: Interval | Undefined
    matched_observed_loss: float
    matched_observed_loss_ci: Interval | Undefined


def projection_loss(
    answers: CodedAnswers,
    label: QuestionAgreement,
    dimensions: Sequence[DimensionAgreement],
    *,
    seed: int,
) -> Loss:
    """Compute the loss, the retention and the matched losses, with their intervals.

    Args:
        answers: The answers to resample.
        label: The label's agreement in `answers`.
        dimensions: Each dimension's agreement, in the order of their columns in `answers`.
        seed: The seed of the bootstrap.
    """
    coefficient = answers.coefficient
    if not dimensions:
        return _partly_undefined({}, "there are no dimensions")
    columns = [column for column, d in enumerate(dimensions, start=1) if defined(d.gwet)]
    scored = [d for d in dimensions if defined(d.gwet)]
    if not scored:
        return _partly_undefined({}, f"no dimension has an {coefficient}")

    mean = fmean(d.gwet for d in scored)
    figures: dict[str, Any] = {
        "dimension_observed": fmean(d.uncorrected for d in scored),
        "dimension_mean": mean,
        "dimension_min": min(d.gwet for d in scored),
    }
    if not defined(label.gwet):
        return _partly_undefined(figures, f"the label has no {coefficient}")

    draws = _resample(answers, columns, seed)
    retention = ratio(label.gwet, mean, f"the dimensions' mean {coefficient} is not positive")
    retention_ci = percentile_interval(draws["retention"]) if defined(retention) else retention
    figures |= {
        "loss": mean - label.gwet,
        "loss_ci": percentile_interval(draws["loss"]),
        "retention": retention,
        "retention_ci": retention_ci,
    }
    for dimension in scored:
        if not defined(dimension.matched_label.gwet):
            reason = f"no text has two labels where {dimension.name} was answered"
            return _partly_undefined(figures, reason)

    return Loss(
        **figures,
        matched_loss=fmean(d.gwet - d.matched_label.gwet for d in scored),
        matched_loss_ci=percentile_interval(draws["matched"]),
        matched_observed_loss=fmean(d.uncorrected - d.matched_label.uncorrected for d in scored),
        matched_observed_loss_ci=percentile_interval(draws["matched_observed"]),
    )


def loss_interval(
    answers: CodedAnswers, columns: Sequence[int], *, seed: int
) -> Interval | Undefined:
    """Return the interval that the loss in `answers` has with only the dimensions in `columns`."""
    return percentile_interval(_resample(answers, columns, seed)["loss"])


def _resample(answers: CodedAnswers, columns: Sequence[int], seed: int) -> dict[str, terms.Floats]:
    """Return each figure's value in every resample, for the dimensions in `columns`."""
    ordered = answers.ordered
    # Resample the label, the dimensions and the label matched to each dimension together.
    counts = [answers.counts(LABEL_COLUMN)]
    counts += [answers.counts(column) for column in columns]
    counts += [answers.counts(LABEL_COLUMN, answers.codes[:, column] >= 0) for column in columns]
    sums = resampled_sums(terms.text_terms(np.stack(counts, axis=1), ordered), seed=seed)
    label, dimensions, matched = np.split(sums, [1, 1 + len(columns)], axis=1)

    label_gwet = terms.gwet(label[:, 0], ordered)
    dimension_mean = terms.gwet(dimensions, ordered).mean(axis=1)
    return {
        "loss": dimension_mean - label_gwet,
        "retention": terms.divide(label_gwet, dimension_mean),
        "matched": dimension_mean - terms.gwet(matched, ordered).mean(axis=1),
        "matched_observed": (terms.observed(dimensions) - terms.observed(matched)).mean(axis=1),
    }


def _partly_undefined(figures: dict[str, Any], reason: str) -> Loss:
    """Return a `Loss` with the given figures, in which all others are undefined for `reason`."""
    undefined = Undefined(reason)
    return Loss(**{field.name: figures.get(field.name, undefined) for field in fields(Loss)})

"""Agreement on one question: the label, or a dimension."""

from dataclasses import dataclass

import numpy as np

from discovery.agreement import coefficients
from discovery.agreement.answers import MISSING_CODE, NOT_ADDRESSED_CODE, Answers
from discovery.agreement.figures import Interval, Undefined, ratio
from discovery.agreement.terms import Ints

_NO_ANSWERS = "it has no answers"


@dataclass(frozen=True)
class Concord:
    """Agreement in brief, on ``n_paired`` texts with two answers or more."""

    n_paired: int
    observed: float
    ac1: float
    ac1_ci: Interval | Undefined


@dataclass(frozen=True)
class QuestionAgreement:
    question: str
    name: str
    n_items: int  # texts with an answer other than N/A
    n_paired: int  # those with two or more
    n_answers: int
    n_not_addressed: int
    n_missing: int  # an annotator answered something about the text, but not this
    observed: float
    ac1: float
    ac1_se: float
    ac1_ci: Interval | Undefined
    kappa: float
    alpha: float
    commonest_share: float


@dataclass(frozen=True)
class DimensionAgreement(QuestionAgreement):
    addressed_share: float
    addressed: Concord | Undefined  # agreement on whether the text addresses the dimension
    matched_label: Concord  # the label, only where the same annotator answered the dimension


def concord(counts: Ints) -> Concord:
    ac1 = coefficients.ac1(counts)
    return Concord(
        _with_at_least(2, counts), coefficients.observed_agreement(counts), ac1.value, ac1.ci
    )


def score_question(answers: Answers, question: int, name: str) -> QuestionAgreement:
    counts, codes = answers.counts(question), answers.codes[:, question]
    ac1 = coefficients.ac1(counts)
    return QuestionAgreement(
        question=answers.questions[question],
        name=name,
        n_items=_with_at_least(1, counts),
        n_paired=_with_at_least(2, counts),
        n_answers=int(counts.sum()),
        n_not_addressed=int((codes == NOT_ADDRESSED_CODE).sum()),
        n_missing=int((codes == MISSING_CODE).sum()),
        observed=coefficients.observed_agreement(counts),
        ac1=ac1.value,
        ac1_se=ac1.se,
        ac1_ci=ac1.ci,
        kappa=coefficients.kappa(counts),
        alpha=coefficients.alpha(counts),
        commonest_share=ratio(counts.sum(axis=0).max(initial=0), counts.sum(), _NO_ANSWERS),
    )


def score_dimension(answers: Answers, dimension: int, name: str) -> DimensionAgreement:
    scored = score_question(answers, dimension, name)
    codes = answers.codes[:, dimension]
    yes_no = np.stack([answers.per_text(codes >= 0), answers.per_text(codes == NOT_ADDRESSED_CODE)])
    return DimensionAgreement(
        **vars(scored),
        addressed_share=ratio(scored.n_answers, yes_no.sum(), _NO_ANSWERS),
        addressed=concord(yes_no.T) if scored.n_not_addressed else Undefined("nobody answered N/A"),
        matched_label=concord(answers.counts(0, rows=codes >= 0)),
    )


def _with_at_least(n_answers: int, counts: Ints) -> int:
    return int((counts.sum(axis=1) >= n_answers).sum())

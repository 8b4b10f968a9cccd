"""Agreement on one question: the label, or a dimension."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from discovery.agreement import coefficients
from discovery.agreement.answers import MISSING_CODE, NOT_ADDRESSED_CODE, Answers
from discovery.agreement.figures import Interval, Undefined, ratio
from discovery.agreement.terms import Ints

_NO_ANSWERS = "it has no answers"
NOT_ORDERED = Undefined("the scale is not ordinal")


@dataclass(frozen=True)
class Concord:
    """Agreement in brief, on ``n_paired`` texts with two answers or more."""

    n_paired: int
    observed: float
    ac1: float
    ac1_ci: Interval | Undefined
    observed_weighted: float
    ac2: float
    ac2_ci: Interval | Undefined
    _ordered: bool = field(repr=False)

    @property
    def gwet(self) -> float:
        """What loss and verdict rest on: AC2 on an ordered scale, and else AC1."""
        return self.ac2 if self._ordered else self.ac1

    @property
    def gwet_ci(self) -> Interval | Undefined:
        return self.ac2_ci if self._ordered else self.ac1_ci

    @property
    def uncorrected(self) -> float:
        """The observed agreement that goes with `gwet`."""
        return self.observed_weighted if self._ordered else self.observed


@dataclass(frozen=True)
class QuestionAgreement(Concord):
    question: str
    name: str
    n_items: int  # texts with an answer other than N/A
    n_answers: int
    n_not_addressed: int
    n_missing: int  # an annotator answered something about the text, but not this
    ac1_se: float
    ac2_se: float
    kappa: float
    alpha: float
    alpha_ordinal: float
    commonest: tuple[str, ...]  # several if they are tied
    commonest_share: float


@dataclass(frozen=True)
class DimensionAgreement(QuestionAgreement):
    addressed_share: float
    addressed: Concord | Undefined  # agreement on whether the text addresses the dimension
    matched_label: Concord  # the label, only where the same annotator answered the dimension


def concord(counts: Ints, ordered: bool = False) -> Concord:
    ac1 = coefficients.gwet(counts)
    ac2 = coefficients.gwet(counts, ordered) if ordered else None
    return Concord(
        n_paired=_with_at_least(2, counts),
        observed=coefficients.observed_agreement(counts),
        ac1=ac1.value,
        ac1_ci=ac1.ci,
        observed_weighted=coefficients.observed_agreement(counts, True) if ac2 else NOT_ORDERED,
        ac2=ac2.value if ac2 else NOT_ORDERED,
        ac2_ci=ac2.ci if ac2 else NOT_ORDERED,
        _ordered=ordered,
    )


def score_question(answers: Answers, question: int, name: str) -> QuestionAgreement:
    counts, codes, ordered = answers.counts(question), answers.codes[:, question], answers.ordered
    uses = counts.sum(axis=0)
    most = uses.max(initial=0)
    return QuestionAgreement(
        **vars(concord(counts, ordered)),
        question=answers.questions[question],
        name=name,
        n_items=_with_at_least(1, counts),
        n_answers=int(counts.sum()),
        n_not_addressed=int((codes == NOT_ADDRESSED_CODE).sum()),
        n_missing=int((codes == MISSING_CODE).sum()),
        ac1_se=coefficients.gwet(counts).se,
        ac2_se=coefficients.gwet(counts, ordered).se if ordered else NOT_ORDERED,
        kappa=coefficients.kappa(counts),
        alpha=coefficients.alpha(counts),
        alpha_ordinal=coefficients.alpha(counts, ordered) if ordered else NOT_ORDERED,
        commonest=tuple(compress(answers.categories, (uses == most) & (uses > 0))),
        commonest_share=ratio(most, counts.sum(), _NO_ANSWERS),
    )


def score_dimension(answers: Answers, dimension: int, name: str) -> DimensionAgreement:
    scored = score_question(answers, dimension, name)
    codes = answers.codes[:, dimension]
    yes_no = np.stack([answers.per_text(codes >= 0), answers.per_text(codes == NOT_ADDRESSED_CODE)])
    return DimensionAgreement(
        **vars(scored),
        addressed_share=ratio(scored.n_answers, yes_no.sum(), _NO_ANSWERS),
        addressed=concord(yes_no.T) if scored.n_not_addressed else Undefined("nobody answered N/A"),
        matched_label=concord(answers.counts(0, rows=codes >= 0), answers.ordered),
    )


def _with_at_least(n_answers: int, counts: Ints) -> int:
    return int((counts.sum(axis=1) >= n_answers).sum())

"""Agreement on one question, which is either the overall label or a dimension."""

from dataclasses import dataclass, field

import numpy as np

from discovery.agreement import coefficients
from discovery.agreement.answers import LABEL_COLUMN, MISSING_CODE, NOT_ADDRESSED_CODE, CodedAnswers
from discovery.agreement.figures import Interval, Undefined, ratio
from discovery.agreement.terms import Ints

_NO_ANSWERS = "it has no answers"
NOT_ORDERED = Undefined("the scale is not ordinal")


@dataclass(frozen=True)
class BasicAgreement:
    """Observed agreement and Gwet's coefficient for one set of answers.

    Attributes:
        n_paired: The number of texts with two answers or more, not counting N/A.
        observed: The share of all pairs of annotators on a text who gave the same answer.
        ac1: Gwet's AC1.
        ac1_ci: The 95% interval of `ac1`.
        observed_weighted: Observed agreement with quadratic weights. Like `ac2` and `ac2_ci`, it
            is `Undefined` unless the scale is ordinal.
        ac2: Gwet's AC2 with quadratic weights.
        ac2_ci: The 95% interval of `ac2`.
    """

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
        """The coefficient that the loss is measured in: `ac2` on an ordinal scale, else `ac1`."""
        return self.ac2 if self._ordered else self.ac1

    @property
    def gwet_ci(self) -> Interval | Undefined:
        """The 95% interval of `gwet`."""
        return self.ac2_ci if self._ordered else self.ac1_ci

    @property
    def uncorrected(self) -> float:
        """The observed agreement that goes with `gwet`, which is weighted on an ordinal scale."""
        return self.observed_weighted if self._ordered else self.observed


@dataclass(frozen=True)
class QuestionAgreement(BasicAgreement):
    """Agreement on one question. It also has the attributes of `BasicAgreement`.

    Attributes:
        question: The question's id, which is `"label"` for the overall label.
        name: The question's name, as reports print it.
        n_items: The number of texts with an answer other than N/A.
        n_answers: The number of answers other than N/A.
        n_not_addressed: The number of N/A answers.
        n_missing: How often an annotator answered another question on a text, but not this one.
        ac1_se: Gwet's standard error of `ac1`.
        ac2_se: Gwet's standard error of `ac2`, if the scale is ordinal.
        kappa: Fleiss' kappa.
        alpha: Krippendorff's nominal alpha.
        alpha_ordinal: Krippendorff's ordinal alpha, if the scale is ordinal.
        commonest: The most common answer, or several if they are tied.
        commonest_share: That answer's share of `n_answers`.
    """

    question: str
    name: str
    n_items: int
    n_answers: int
    n_not_addressed: int
    n_missing: int
    ac1_se: float
    ac2_se: float
    kappa: float
    alpha: float
    alpha_ordinal: float
    commonest: tuple[str, ...]
    commonest_share: float


@dataclass(frozen=True)
class DimensionAgreement(QuestionAgreement):
    """Agreement on one dimension. It also has the attributes of `QuestionAgreement`.

    Attributes:
        addressed_share: The share of the answers that are not N/A.
        addressed: Agreement on whether a text addresses the dimension. It is `Undefined` if nobody
            answered N/A.
        matched_label: Agreement on the label, counting an annotator's label for a text only if
            that annotator also answered this dimension with a category.
    """

    addressed_share: float
    addressed: BasicAgreement | Undefined
    matched_label: BasicAgreement


def basic_agreement(counts: Ints, ordered: bool = False) -> BasicAgreement:
    """Score `counts` (texts by categories), and add the weighted figures if they are `ordered`."""
    ac1 = coefficients.gwet(counts)
    if ordered:
        ac2 = coefficients.gwet(counts, ordered=True)
        observed_weighted = coefficients.observed_agreement(counts, ordered=True)
    else:
        ac2 = coefficients.AC1(NOT_ORDERED, NOT_ORDERED, NOT_ORDERED, ac1.n_categories)
        observed_weighted = NOT_ORDERED
    return BasicAgreement(
        n_paired=_texts_with_at_least(2, counts),
        observed=coefficients.observed_agreement(counts),
        ac1=ac1.value,
        ac1_ci=ac1.ci,
        observed_weighted=observed_weighted,
        ac2=ac2.value,
        ac2_ci=ac2.ci,
        _ordered=ordered,
    )


def score_question(answers: CodedAnswers, question: int, name: str) -> QuestionAgreement:
    """Score the question in column `question` of `answers`, under the given `name`."""
    counts = answers.counts(question)
    codes = answers.codes[:, question]
    ordered = answers.ordered
    totals = counts.sum(axis=0)
    largest = totals.max(initial=0)
    commonest = np.flatnonzero((totals == largest) & (totals > 0)).tolist()
    return QuestionAgreement(
        **vars(basic_agreement(counts, ordered)),
        question=answers.questions[question],
        name=name,
        n_items=_texts_with_at_least(1, counts),
        n_answers=int(counts.sum()),
        n_not_addressed=int((codes == NOT_ADDRESSED_CODE).sum()),
        n_missing=int((codes == MISSING_CODE).sum()),
        ac1_se=coefficients.gwet(counts).se,
        ac2_se=coefficients.gwet(counts, ordered).se if ordered else NOT_ORDERED,
        kappa=coefficients.kappa(counts),
        alpha=coefficients.alpha(counts),
        alpha_ordinal=coefficients.alpha(counts, ordered) if ordered else NOT_ORDERED,
        commonest=tuple(answers.categories[code] for code in commonest),
        commonest_share=ratio(largest, counts.sum(), _NO_ANSWERS),
    )


def score_dimension(answers: CodedAnswers, dimension: int, name: str) -> DimensionAgreement:
    """Score the dimension in column `dimension` of `answers`, under the given `name`."""
    scored = score_question(answers, dimension, name)
    codes = answers.codes[:, dimension]
    # Whether a text addresses the dimension is a question with two categories, yes and no.
    yes = answers.per_text(codes >= 0)
    no = answers.per_text(codes == NOT_ADDRESSED_CODE)
    yes_no = np.stack([yes, no]).T
    addressed = basic_agreement(yes_no) if no.any() else Undefined("nobody answered N/A")
    matched_labels = answers.counts(LABEL_COLUMN, rows=codes >= 0)
    return DimensionAgreement(
        **vars(scored),
        addressed_share=ratio(scored.n_answers, yes_no.sum(), _NO_ANSWERS),
        addressed=addressed,
        matched_label=basic_agreement(matched_labels, answers.ordered),
    )


def _texts_with_at_least(n_answers: int, counts: Ints) -> int:
    return int((counts.sum(axis=1) >= n_answers).sum())

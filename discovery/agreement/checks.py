"""Warnings that a figure, or an annotator's answers, should not be taken at face value."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc, ndtri

from discovery.agreement.annotators import PairAgreement
from discovery.agreement.answers import LABEL_COLUMN, MISSING_CODE, NOT_ADDRESSED_CODE, CodedAnswers
from discovery.agreement.figures import ALPHA, Undefined
from discovery.agreement.questions import DimensionAgreement, QuestionAgreement
from discovery.agreement.terms import Floats, Ints, divide
from discovery.errors import counted
from discovery.names import fold
from discovery.scale import NOT_ADDRESSED, looks_ordered

FEW_TEXTS = 10
RARELY_ADDRESSED = 0.15  # as a share of a dimension's answers
ONE_SIDED = 0.95  # as a share of a question's answers
MOSTLY_OPPOSITE = 0.75  # as a share of an annotator's texts
NEAR_CHANCE = 1 / 3  # as a share of the median annotator's kappa

_NAMES_OF_RULINGS = (
    "adjudicat",
    "consensus",
    "majority",
    "reconciled",
    "resolved",
    "gold standard",
)


@dataclass(frozen=True)
class Caveat:
    """A warning about a question or an annotator.

    Attributes:
        kind: Which check raised it, such as `"few_texts"` or `"reversed_poles"`.
        message: The warning, in full sentences.
        question: The id of the question that it is about, if it is about one.
        annotators: The annotators that it is about, if any.
    """

    kind: str
    message: str
    question: str | None = None
    annotators: tuple[str, ...] = ()


def check_scale(answers: CodedAnswers) -> Iterator[Caveat]:
    """Warn if the categories of `answers` look like steps but are scored as nominal."""
    if not answers.ordered and looks_ordered(answers.categories):
        yield Caveat(
            "looks_ordered",
            "The categories look like steps on a scale, but are scored as nominal: a near miss "
            "counts as a full disagreement. If they are in order, use `scale: ordinal` in a "
            "study's config and finalize again, or `--scale ordinal` for a table.",
        )


def check_questions(questions: Iterable[QuestionAgreement], coefficient: str) -> Iterator[Caveat]:
    """Warn of each question whose coefficient is undefined, or rests on few or uniform answers.

    Args:
        questions: The scored questions. Each gets one warning at most.
        coefficient: What the warnings call the coefficient, `"AC1"` or `"AC2"`.
    """
    for q in questions:
        says_little = f"Its {coefficient} rests on {counted(q.n_paired, 'text')} and says little."
        if isinstance(q.gwet, Undefined):
            message = f"{q.name} has no {coefficient}: {q.gwet.reason}."
            if isinstance(q, DimensionAgreement):
                message += " It is left out of the dimension mean."
            yield Caveat("undefined", message, q.question)
        elif isinstance(q, DimensionAgreement) and q.addressed_share <= RARELY_ADDRESSED:
            message = f"{q.name} is N/A in {1 - q.addressed_share:.0%} of its answers. "
            if q.n_paired < 3 * FEW_TEXTS:
                message += says_little
            else:
                message += f"Its {coefficient} speaks only for the rest."
            yield Caveat("rarely_addressed", message, q.question)
        elif q.n_paired < FEW_TEXTS:
            yield Caveat("few_texts", f"{q.name} has few answers. {says_little}", q.question)
        elif q.commonest_share >= ONE_SIDED:
            message = (
                f"{q.commonest_share:.0%} of the answers to {q.name} are the same, which by itself "
                f"makes its {coefficient} high."
            )
            yield Caveat("one_sided", message, q.question)


def check_annotators(
    answers: CodedAnswers, names: Sequence[str], poles: tuple[str, str] | None
) -> Iterator[Caveat]:
    """Warn of annotators who swap the poles, never vary, seem to guess, or are really rulings.

    Args:
        answers: Everyone's answers.
        names: The name of each question, in the order of their columns.
        poles: The favor and the against category, if they are known.
    """
    by_side = answers.by_side(poles)
    yield from _reversed_poles(by_side, names, poles)
    yield from _constant_answers(answers, names)
    yield from _near_chance(by_side)
    yield from _named_like_rulings(answers)


def check_pairs(pairs: Iterable[PairAgreement]) -> Iterator[Caveat]:
    """Warn of each of the `pairs` whose answers are all the same, as if one copied the other."""
    for pair in pairs:
        enough = pair.texts >= FEW_TEXTS and pair.answers >= 2 * FEW_TEXTS
        if enough and pair.same_answers == pair.answers:
            yield Caveat(
                "identical",
                f"{' and '.join(pair.annotators)} are identical in all {pair.answers} answers "
                "that they share. Check that one file is not a copy of the other.",
                annotators=pair.annotators,
            )


def _reversed_poles(
    answers: CodedAnswers, names: Sequence[str], poles: tuple[str, str] | None
) -> Iterator[Caveat]:
    """Warn of annotators who oppose the others' majority far more often than a coin would."""
    sides = poles or answers.categories
    if len(sides) != 2:
        return
    favor, against = sides
    signs = answers.signs((favor, against))
    favor_code, against_code = answers.categories.index(favor), answers.categories.index(against)
    for question, name in enumerate(names):
        rows, others = answers.others_counts(question)
        majority = np.sign(others[:, favor_code] - others[:, against_code])
        with_majority = signs[rows, question] * majority  # 0 for a tie or a neutral answer
        annotator = answers.annotator[rows]
        opposed = np.bincount(annotator[with_majority < 0], minlength=len(answers.annotators))
        compared = np.bincount(annotator[with_majority != 0], minlength=len(answers.annotators))
        p = bdtrc(opposed - 1, compared, 0.5)  # P(X >= opposed) for X ~ Binomial(compared, 1/2)
        flagged = (p < _bonferroni_level(answers)) & (opposed >= MOSTLY_OPPOSITE * compared)
        for r in np.flatnonzero(flagged).tolist():
            yield Caveat(
                "reversed_poles",
                f"{answers.annotators[r]} gives the opposite answer to the others on {name} in "
                f"{opposed[r]} of {compared[r]} texts. Check whether {favor} and {against} "
                "were swapped.",
                answers.questions[question],
                (answers.annotators[r],),
            )


def _constant_answers(answers: CodedAnswers, names: Sequence[str]) -> Iterator[Caveat]:
    """Warn of annotators who never vary an answer, on texts where the others do.

    An annotator who gives one answer to all the dimensions gets one warning for them all.
    """
    warned = set()
    if len(answers.dimensions) > 1:
        for caveat in _constant_on(answers, answers.dimensions, "every dimension"):
            warned.add(caveat.annotators)
            yield caveat
    for question, name in enumerate(names):
        for caveat in _constant_on(answers, [question], name):
            if question == LABEL_COLUMN or caveat.annotators not in warned:
                yield caveat


def _constant_on(answers: CodedAnswers, questions: Sequence[int], name: str) -> Iterator[Caveat]:
    """Warn of annotators who give one answer to all of `questions`, which are called `name`."""
    n = len(answers.annotators)
    table = answers.codes[:, list(questions)]
    # The next three arrays have an entry for each answer. A cell is one question on one text.
    rows, columns = np.nonzero(table != MISSING_CODE)
    annotator = answers.annotator[rows]
    codes = table[rows, columns]
    cell = answers.item[rows] * len(questions) + columns

    n_answers = np.bincount(annotator, minlength=n)
    n_texts = np.bincount(answers.annotator[np.unique(rows)], minlength=n)
    n_others = np.bincount(annotator, weights=np.bincount(cell)[cell] - 1, minlength=n)
    question = answers.questions[questions[0]] if len(questions) == 1 else None
    for code, answer in [*enumerate(answers.categories), (NOT_ADDRESSED_CODE, NOT_ADDRESSED)]:
        always = np.bincount(annotator[codes == code], minlength=n) == n_answers
        differing = np.bincount(cell, weights=codes != code)[cell]
        others_differ = np.bincount(annotator, weights=differing, minlength=n) / n_others.clip(1)
        for r in np.flatnonzero(always & (n_answers >= FEW_TEXTS)).tolist():
            # This is the chance that someone who answers like the others would never differ.
            p = (1 - others_differ[r]) ** n_answers[r]
            if p < _bonferroni_level(answers):
                yield Caveat(
                    "one_answer",
                    f"{answers.annotators[r]} answers {answer} to {name} on all {n_texts[r]} "
                    f"texts, where {others_differ[r]:.0%} of the others' answers differ.",
                    question,
                    (answers.annotators[r],),
                )


def _near_chance(answers: CodedAnswers) -> Iterator[Caveat]:
    """Warn of annotators whose Cohen's kappa against the others is near zero and unusually low.

    The label is used only if there are no dimensions. An annotator who reads like the others but
    weighs the dimensions differently departs on the label alone, and is not guessing.
    """
    n, annotator = len(answers.annotators), answers.annotator

    def sum_by_annotator(values: Floats) -> Floats:
        return np.bincount(annotator, weights=values, minlength=n).astype(np.float64)

    questions = answers.dimensions or [LABEL_COLUMN]
    gained, possible = np.sum([_kappa_terms(answers, question) for question in questions], axis=0)
    kappa = divide(sum_by_annotator(gained), sum_by_annotator(possible))
    texts = np.bincount(annotator[possible > 0], minlength=n)
    judged = texts >= FEW_TEXTS
    if judged.sum() < 3:
        return
    # Kappa is a ratio of two sums over texts, so its standard error is that of a ratio estimator.
    residual = gained - np.nan_to_num(kappa)[annotator] * possible
    se = divide(np.sqrt(sum_by_annotator(residual**2)), sum_by_annotator(possible))
    median = np.median(kappa[judged])
    critical_z = -ndtri(ALPHA / judged.sum())  # one-sided, with Bonferroni's correction
    flagged = judged & (median - kappa > critical_z * se) & (abs(kappa) < NEAR_CHANCE * median)

    subject = "the dimensions" if answers.dimensions else "the label"
    for r in np.flatnonzero(flagged).tolist():
        message = (
            f"{answers.annotators[r]} agrees with the others on {subject} about as a guess would: "
            f"{kappa[r]:z.2f} beyond chance over {texts[r]} texts, where the typical annotator has "
            f"{median:.2f}."
        )
        if not answers.dimensions:
            message += " With no dimensions, this may also be a minority view."
        yield Caveat("chance_level", message, annotators=(answers.annotators[r],))


def _kappa_terms(answers: CodedAnswers, question: int) -> tuple[Floats, Floats]:
    """Return each row's po - pe and 1 - pe on a question, with N/A as one more category.

    Here po is the share of the text's other answers that equal the row's. If the annotator's own
    answers were shuffled among their texts, that share would on average be pe.
    """
    codes, q = answers.codes[:, question], len(answers.categories)
    rows = np.flatnonzero(codes != MISSING_CODE)
    one_hot = np.eye(q + 1)[np.where(codes[rows] == NOT_ADDRESSED_CODE, q, codes[rows])]
    annotator_counts = _group_totals(one_hot, answers.annotator[rows])
    others = _group_totals(one_hot, answers.item[rows])
    others -= one_hot
    has_others = others.any(axis=1)
    others /= others.sum(axis=1, keepdims=True).clip(1)

    po = (others * one_hot).sum(axis=1)
    pe = (others * annotator_counts).sum(axis=1) / annotator_counts.sum(axis=1)
    gained, possible = np.zeros(len(codes)), np.zeros(len(codes))
    gained[rows] = po - pe
    possible[rows] = np.where(has_others, 1 - pe, 0)
    return gained, possible


def _group_totals(values: Floats, groups: Ints) -> Floats:
    """Return, for each row of `values`, the sum of all the rows in its group."""
    columns = [np.bincount(groups, weights=column)[groups] for column in values.T]
    return np.stack(columns, axis=1).astype(float)


def _named_like_rulings(answers: CodedAnswers) -> Iterator[Caveat]:
    for name in answers.annotators:
        folded = fold(name)
        if folded == "gold" or any(word in folded for word in _NAMES_OF_RULINGS):
            yield Caveat(
                "settled_answers",
                f"“{name}” is scored as an annotator. If those are settled answers, they inflate "
                "agreement: exclude them, and in a study collect them with --rulings.",
                annotators=(name,),
            )


def _bonferroni_level(answers: CodedAnswers) -> float:
    """Return the level of each test, so that a crowd does not raise warnings by its size alone."""
    return ALPHA / (len(answers.annotators) * len(answers.questions))

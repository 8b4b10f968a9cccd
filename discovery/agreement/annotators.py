"""The agreement of each annotator with the others, and of each pair of annotators."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from discovery.agreement import terms
from discovery.agreement.answers import LABEL_COLUMN, MISSING_CODE, NOT_ADDRESSED_CODE, CodedAnswers
from discovery.agreement.figures import TOLERANCE, Interval, finite, ratio
from discovery.agreement.loss import Loss, loss_interval
from discovery.agreement.questions import NOT_ORDERED
from discovery.agreement.terms import Flags, Floats, Ints

# More annotators than this make a crowd, most of whose pairs share too few texts to say anything.
CROWD = 20
FEWEST_TEXTS_IN_A_CROWD = 5
# In a survey every pair of respondents shares every text, so the number of pairs needs a limit too.
MOST_PAIRS = 20_000

_NO_AC1_WITHOUT = "the others' answers give no AC1"


@dataclass(frozen=True)
class AnnotatorAgreement:
    """One annotator's agreement with the others, and the study's figures without that annotator.

    Attributes:
        annotator: The annotator's name.
        texts: The number of texts that they answered.
        label_observed: The share of agreeing pairs of labels, among the pairs that they are in.
        dimension_observed: The same share, pooled over the dimensions.
        label_ac1_without: The label's AC1 without their answers.
        label_ac2_without: The label's AC2 without their answers, if the scale is ordinal.
        dimension_mean_without: The dimensions' mean coefficient without their answers.
        loss_without: The projection loss without their answers.
    """

    annotator: str
    texts: int
    label_observed: float
    dimension_observed: float
    label_ac1_without: float
    label_ac2_without: float
    dimension_mean_without: float
    loss_without: float


@dataclass(frozen=True)
class PairAgreement:
    """The agreement between two annotators.

    Attributes:
        annotators: Their names.
        texts: The number of texts that both answered.
        label_observed: How often they gave the same label.
        dimension_observed: How often they gave the same answer on a dimension, not counting N/A.
        answers: The number of times that both answered a question on a text, counting N/A.
        same_answers: How many of those times their answers were the same.
    """

    annotators: tuple[str, str]
    texts: int
    label_observed: float
    dimension_observed: float
    answers: int
    same_answers: int


def score_annotators(answers: CodedAnswers) -> tuple[AnnotatorAgreement, ...]:
    """Score each annotator of `answers`, in the order of their names."""
    totals, contributions = _sums_and_contributions(answers, ordered=False)
    # These are annotators by questions. They are clipped because the subtraction can round past 1.
    ac1_without = terms.gwet(totals - contributions).clip(-1, 1)
    gwet_without = ac1_without
    if answers.ordered:
        weighted_totals, weighted_contributions = _sums_and_contributions(answers, ordered=True)
        gwet_without = terms.gwet(weighted_totals - weighted_contributions, ordered=True)
        gwet_without = gwet_without.clip(max=1)

    scored = [d for d in answers.dimensions if np.isfinite(terms.gwet(totals[d]))]
    if scored:
        mean_without = gwet_without[:, scored].mean(axis=1)
    else:
        mean_without = np.full(len(answers.annotators), np.nan)

    texts = np.bincount(answers.annotator)
    results = []
    for r, name in enumerate(answers.annotators):
        label_without = finite(gwet_without[r, LABEL_COLUMN], _NO_AC1_WITHOUT)
        results.append(
            AnnotatorAgreement(
                annotator=name,
                texts=int(texts[r]),
                label_observed=_observed(contributions[r, LABEL_COLUMN]),
                dimension_observed=_observed(contributions[r, 1:].sum(axis=0)),
                label_ac1_without=finite(ac1_without[r, LABEL_COLUMN], _NO_AC1_WITHOUT),
                label_ac2_without=label_without if answers.ordered else NOT_ORDERED,
                dimension_mean_without=finite(mean_without[r], _NO_AC1_WITHOUT),
                loss_without=finite(mean_without[r] - label_without, _NO_AC1_WITHOUT),
            )
        )
    return tuple(results)


def influential_annotators(
    loss: Loss, annotators: Sequence[AnnotatorAgreement]
) -> list[AnnotatorAgreement]:
    """Return those without whom `loss` leaves its interval and changes by over half, most first."""
    interval = loss.loss_ci
    if not isinstance(interval, Interval):
        return []
    found = [
        scores
        for scores in annotators
        if abs(scores.loss_without - loss.loss) > abs(loss.loss) / 2
        and not interval.low <= scores.loss_without <= interval.high
    ]
    return sorted(found, key=lambda scores: -abs(scores.loss_without - loss.loss))


def decisive_annotator(
    answers: CodedAnswers, loss: Loss, annotators: Sequence[AnnotatorAgreement], *, seed: int
) -> tuple[str, ...]:
    """Find the most influential annotator without whom the conclusion would be another.

    Args:
        answers: Everyone's answers.
        loss: The loss with all the annotators.
        annotators: The figures without each of them.
        seed: The seed of the bootstrap.

    Returns:
        Their name, or an empty tuple if the interval keeps its side of zero without each of them.
    """
    for scores in influential_annotators(loss, annotators):
        assert isinstance(loss.loss_ci, Interval)
        columns = [d for d in answers.dimensions if (answers.counts(d).sum(axis=1) > 1).any()]
        theirs = answers.annotator == answers.annotators.index(scores.annotator)
        others = replace(answers, codes=np.where(theirs[:, None], MISSING_CODE, answers.codes))
        without = loss_interval(others, columns, seed=seed)
        if not isinstance(without, Interval):
            without = Interval(scores.loss_without, scores.loss_without)
        if _side_of_zero(without) != _side_of_zero(loss.loss_ci):
            return (scores.annotator,)
    return ()


def _side_of_zero(interval: Interval) -> int:
    return int(interval.low > TOLERANCE) - int(interval.high < -TOLERANCE)


def score_pairs(answers: CodedAnswers) -> tuple[PairAgreement, ...]:
    """Score each pair of annotators of `answers` who have enough texts in common."""
    first, second, texts = _pairs_to_score(answers)
    if not len(texts):
        return ()

    def count_both(conditions: Iterable[Flags]) -> Ints:
        """Count, for each pair, the conditions and texts on which both of their rows hold."""
        total = np.zeros(len(texts), dtype=np.int64)
        for rows in conditions:
            total += _texts_in_common(answers, rows)[first, second]
        return total

    questions = list(answers.codes.T)
    label, *dimensions = questions
    categories = range(len(answers.categories))
    same_labels = count_both(label == k for k in categories)
    labelled = count_both([label >= 0])
    same_on_dimensions = count_both(codes == k for codes in dimensions for k in categories)
    addressed = count_both(codes >= 0 for codes in dimensions)
    not_addressed = count_both(codes == NOT_ADDRESSED_CODE for codes in questions)
    answered = count_both(codes != MISSING_CODE for codes in questions)
    same_answers = same_labels + same_on_dimensions + not_addressed
    return tuple(
        PairAgreement(
            annotators=(answers.annotators[first[i]], answers.annotators[second[i]]),
            texts=int(texts[i]),
            label_observed=ratio(same_labels[i], labelled[i], "they labelled no text in common"),
            dimension_observed=ratio(
                same_on_dimensions[i], addressed[i], "they never both answered a dimension"
            ),
            answers=int(answered[i]),
            same_answers=int(same_answers[i]),
        )
        for i in range(len(texts))
    )


def _sums_and_contributions(answers: CodedAnswers, *, ordered: bool) -> tuple[Floats, Floats]:
    """Return the summed terms, and how much smaller they would be without each annotator.

    The first array is questions by terms, and the second is annotators by questions by terms.
    """
    totals, contributions = [], []
    for question in range(len(answers.questions)):
        by_text = terms.text_terms(answers.counts(question), ordered)
        rows, others = answers.others_counts(question)
        without_row = terms.text_terms(others, ordered)
        annotator, text = answers.annotator[rows], answers.item[rows]
        by_term = [
            np.bincount(annotator, term[text] - remaining, minlength=len(answers.annotators))
            for term, remaining in zip(by_text.T, without_row.T, strict=True)
        ]
        totals.append(by_text.sum(axis=0))
        contributions.append(np.stack(by_term, axis=1).astype(np.float64))
    return np.stack(totals), np.stack(contributions, axis=1)


def _observed(sums: Floats) -> float:
    return ratio(sums[terms.AGREEING_PAIRS], sums[terms.PAIRS], "no answer of theirs has a second")


def _pairs_to_score(answers: CodedAnswers) -> tuple[Ints, Ints, Ints]:
    """Return each pair's first annotator, second annotator and number of texts in common."""
    every_row = np.ones(len(answers.item), dtype=bool)
    common = sparse.triu(_texts_in_common(answers, every_row), k=1).tocsr()
    common.sort_indices()
    pairs = common.tocoo()
    fewest_texts = FEWEST_TEXTS_IN_A_CROWD if len(answers.annotators) > CROWD else 1
    kept = pairs.data >= fewest_texts
    if kept.sum() > MOST_PAIRS:
        kept = np.sort(np.argsort(-pairs.data, kind="stable")[:MOST_PAIRS])
    return pairs.row[kept], pairs.col[kept], pairs.data[kept]


def _texts_in_common(answers: CodedAnswers, rows: Flags) -> sparse.csr_array:
    """Return on how many texts both of two annotators have a flagged row, for every pair."""
    flagged = sparse.csr_array(
        (np.ones(rows.sum(), dtype=np.int32), (answers.annotator[rows], answers.item[rows])),
        shape=(len(answers.annotators), len(answers.items)),
    )
    return flagged @ flagged.T

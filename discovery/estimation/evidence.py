"""People's answers and a model's labels as arrays over a corpus, and checks on the two."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.agreement.terms import Flags, Floats
from discovery.errors import listing
from discovery.estimation.population import WeightedSample
from discovery.scale import Scale

Codes = NDArray[np.int16]
"""Indices into a question's answers, with -1 for no answer."""

Condition = Mapping[str, Sequence[str]]
"""Some answers for each of some questions. It holds if every question has one of its answers."""

_TOO_MANY_TO_BE_PERFECT = 100


def chance_column(question: str, answer: str) -> str:
    """Return the column in a table of labels that has the probability of `answer` to `question`."""
    return f"{question}_p_{answer}"


class Indicator(NamedTuple):
    """Whether each text has some trait, from 0 to 1, with NaN where there is no answer.

    Attributes:
        human: The share of the text's annotators who found the trait.
        probability: The model's probability, which narrows an interval more than its label does.
        label: Whether the model's label has the trait.
    """

    human: Floats
    probability: Floats
    label: Floats


@dataclass(frozen=True)
class CorpusEvidence:
    """What people and a model said about the texts of a corpus.

    An annotation is one annotator's answers on one text.

    Attributes:
        scale: The answers on offer.
        texts: The number of texts in the corpus.
        annotated_text: The index of each annotation's text.
        annotations: Each annotation's answer, by question.
        labels: The model's label for each text, by question.
        probabilities: The model's probabilities as texts by answers, by question.
    """

    scale: Scale
    texts: int
    annotated_text: NDArray[np.intp]
    annotations: Mapping[str, Codes]
    labels: Mapping[str, Codes]
    probabilities: Mapping[str, NDArray[np.float32]]

    @classmethod
    def from_frames(
        cls, scale: Scale, items: pd.Index, answers: pd.DataFrame, labels: pd.DataFrame | None
    ) -> Self:
        """Code people's answers and a model's labels.

        Args:
            scale: The answers on offer.
            items: The ids of the corpus's texts. Rows about other texts are ignored.
            answers: People's answers, as `CorpusEstimator` takes them.
            labels: The model's labels, as `CorpusEstimator` takes them.
        """
        answers = answers[answers["item"].isin(items)]
        wide = answers.pivot(index=["item", "annotator"], columns="question", values="answer")
        annotations = {
            question: _code(wide[question], scale.answers(question)) for question in wide
        }
        if labels is None:
            labels = pd.DataFrame()
        labels = labels.reindex(items)
        label_codes, probabilities = {}, {}
        for question, dtype in labels.dtypes.items():
            if pd.api.types.is_float_dtype(dtype):
                continue  # this column holds probabilities
            options = scale.answers(question)
            label_codes[question] = _code(labels[question], options)
            columns = [chance_column(question, option) for option in options]
            probabilities[question] = labels[columns].to_numpy(np.float32)
        annotated_text = items.get_indexer(wide.index.get_level_values("item"))
        return cls(scale, len(items), annotated_text, annotations, label_codes, probabilities)

    @cached_property
    def answered(self) -> Flags:
        """Whether people answered any question on each text."""
        return np.bincount(self.annotated_text, minlength=self.texts) > 0

    def indicator(self, *conditions: Condition) -> Indicator:
        """Return whether one of the `conditions` holds for each text.

        The conditions must name the same questions, and exclude each other. The model's
        probabilities for different questions are multiplied, as if they were independent.
        """

        def in_labels(question: str, wanted: list[int]) -> Floats:
            return _is_among(self.labels.get(question), wanted, self.texts)

        return Indicator(
            human=self.human(*conditions),
            probability=self._any_holds(conditions, self._probability),
            label=self._any_holds(conditions, in_labels),
        )

    def human(self, *conditions: Condition) -> Floats:
        """Return the share of each text's annotators for whom one of the `conditions` holds."""

        def in_annotations(question: str, wanted: list[int]) -> Floats:
            return _is_among(self.annotations.get(question), wanted, len(self.annotated_text))

        return self._mean_by_text(self._any_holds(conditions, in_annotations))

    def unevenly_labelled(self, sample: WeightedSample) -> list[str]:
        """Return the questions on which the model's gaps depend on who is in the `sample`."""
        return [question for question, codes in self.labels.items() if sample.is_uneven(codes >= 0)]

    def without_probabilities(self, questions: Sequence[str]) -> Self:
        """Return a copy in which the estimates for `questions` cannot use the model."""
        kept = {
            question: probabilities
            for question, probabilities in self.probabilities.items()
            if question not in questions
        }
        return replace(self, probabilities=kept)

    def _any_holds(
        self, conditions: Sequence[Condition], has_answer: Callable[[str, list[int]], Floats]
    ) -> Floats:
        """Multiply `has_answer` over each condition's questions, and sum over the conditions."""
        products = []
        for condition in conditions:
            factors = []
            for question, answers in condition.items():
                options = self.scale.answers(question)
                factors.append(has_answer(question, [options.index(answer) for answer in answers]))
            products.append(np.prod(factors, axis=0))
        return np.asarray(np.sum(products, axis=0))

    def _probability(self, question: str, wanted: list[int]) -> Floats:
        if question not in self.probabilities:
            return np.full(self.texts, np.nan)
        return np.asarray(self.probabilities[question][:, wanted].sum(axis=1), dtype=float)

    def _mean_by_text(self, values: Floats) -> Floats:
        """Average a value for each annotation within each text, leaving out NaN."""
        present = ~np.isnan(values)
        text = self.annotated_text[present]
        sums = np.bincount(text, weights=values[present], minlength=self.texts)
        counts = np.bincount(text, minlength=self.texts)
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))


def check_evidence(
    evidence: CorpusEvidence, sample: WeightedSample, names: Mapping[str, str]
) -> list[str]:
    """Look for signs that the model's labels cannot be corrected by people's answers.

    Args:
        evidence: The answers and the labels.
        sample: The answered rows of the whole corpus.
        names: The name of each question, by id.

    Returns:
        A warning for each sign.
    """
    warnings = []
    uneven = evidence.unevenly_labelled(sample)
    if uneven:
        warnings.append(
            f"The estimates for {listing(map(names.get, uneven))} are from people alone: the model "
            "labelled far more, or far fewer, of people's texts than of the others."
        )
    unrepresentative = [
        names.get(question)
        for question, labels in evidence.labels.items()
        if question not in uneven and _is_unrepresentative(labels, sample)
    ]
    if unrepresentative:
        warnings.append(
            f"By the model's labels on {listing(unrepresentative)}, people's texts differ "
            "from the rest of the corpus more than a random sample would. If they were not drawn "
            "at random, or the model was trained on them, these estimates are wrong."
        )
    if _repeats_every_answer(evidence):
        warnings.append(
            "The model's labels repeat every one of people's answers. If it was trained on them, "
            "or they were copied into its file, the intervals are too narrow."
        )
    return warnings


def _is_unrepresentative(labels: Codes, sample: WeightedSample) -> bool:
    """Return whether any label is far more, or less, common on people's texts than it should be."""
    codes = range(labels.max() + 1)
    return any(sample.is_uneven(labels == code, among=labels >= 0) for code in codes)


def _repeats_every_answer(evidence: CorpusEvidence) -> bool:
    """Return whether the labels equal many answers without exception, where the answers vary."""
    matches: list[bool] = []
    for question in evidence.labels.keys() & evidence.annotations.keys():
        model = evidence.labels[question][evidence.annotated_text]
        people = evidence.annotations[question]
        if len(np.unique(people[people >= 0])) > 1:
            matches += (model == people)[(model >= 0) & (people >= 0)].tolist()
    return len(matches) >= _TOO_MANY_TO_BE_PERFECT and all(matches)


def _code(answers: pd.Series, options: Sequence[str]) -> Codes:
    return np.asarray(pd.Index(options).get_indexer(answers), dtype=np.int16)


def _is_among(codes: Codes | None, wanted: list[int], size: int) -> Floats:
    """Return 1 where the code is wanted, 0 where it is another, and NaN where there is none."""
    if codes is None:
        return np.full(size, np.nan)
    return np.where(codes < 0, np.nan, np.isin(codes, wanted))

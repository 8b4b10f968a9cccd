"""People's answers and a model's labels, as numbers over the texts of a corpus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.estimation.shares import Floats, is_uneven
from discovery.scale import Scale

Codes = NDArray[np.int16]
"""Positions in a question's answers, and -1 for none."""


def chance_column(question: str, answer: str) -> str:
    """The column of a table of labels that holds the probability of this answer."""
    return f"{question}_p_{answer}"


class Signal(NamedTuple):
    """Whether each text has some trait, from 0 to 1. NaN is no answer."""

    human: Floats
    chance: Floats
    """The model's probability, which narrows the interval more than its label does."""
    label: Floats

    def on(self, texts: NDArray[np.intp] | slice) -> "Signal":
        return Signal._make(values[texts] for values in self)


@dataclass(frozen=True)
class Evidence:
    scale: Scale
    texts: int
    read: NDArray[np.intp]
    """The text of each reading: one annotator's answers on one text."""
    readings: Mapping[str, Codes]
    labels: Mapping[str, Codes]
    chances: Mapping[str, NDArray[np.float32]]

    @classmethod
    def of(
        cls, scale: Scale, items: pd.Index, answers: pd.DataFrame, labels: pd.DataFrame | None
    ) -> Self:
        """See `estimate_corpus`. Rows about other texts than `items` are passed over."""
        answers = answers[answers["item"].isin(items)]
        wide = answers.pivot(index=["item", "annotator"], columns="question", values="answer")
        labels = (pd.DataFrame() if labels is None else labels).reindex(items)
        codes, chances = {}, {}
        for question in labels.columns[~labels.dtypes.map(pd.api.types.is_float_dtype)]:
            options = scale.answers(question)
            codes[question] = _codes(labels[question], options)
            columns = [chance_column(question, option) for option in options]
            chances[question] = labels[columns].to_numpy(np.float32)
        return cls(
            scale,
            len(items),
            items.get_indexer(wide.index.get_level_values("item")),
            {question: _codes(wide[question], scale.answers(question)) for question in wide},
            codes,
            chances,
        )

    @cached_property
    def answered(self) -> NDArray[np.bool_]:
        """Whether people answered any question on each text."""
        return np.bincount(self.read, minlength=self.texts) > 0

    def signal(self, question: str, answers: Sequence[str]) -> Signal:
        """Whether a text's answer is one of `answers`."""
        return self.joint([{question: answers}])

    def joint(self, cases: Sequence[Mapping[str, Sequence[str]]]) -> Signal:
        """Whether one of these cases holds: each question of it has one of its answers.

        The cases name the same questions, and exclude each other.
        """

        def chance(question: str, wanted: list[int]) -> Floats:
            if question not in self.chances:
                return np.full(self.texts, np.nan)
            return np.asarray(self.chances[question][:, wanted].sum(axis=1), dtype=float)

        def any_case(holds: Callable[[str, list[int]], Floats]) -> Floats:
            each = [
                np.prod([holds(q, self._positions(q, answers)) for q, answers in case.items()], 0)
                for case in cases
            ]
            return np.asarray(np.sum(each, axis=0))

        by_reading = any_case(
            lambda q, wanted: _is_in(self.readings.get(q), wanted, len(self.read))
        )
        by_label = any_case(lambda q, wanted: _is_in(self.labels.get(q), wanted, self.texts))
        return Signal(self._mean_by_text(by_reading), any_case(chance), by_label)

    def unevenly_labelled(self) -> list[str]:
        """The questions on which the model's gaps depend on which texts people answered."""
        return [q for q, codes in self.labels.items() if is_uneven(codes >= 0, self.answered)]

    def without_chances(self, questions: Sequence[str]) -> Self:
        return replace(self, chances={q: c for q, c in self.chances.items() if q not in questions})

    def _positions(self, question: str, answers: Sequence[str]) -> list[int]:
        return list(map(self.scale.answers(question).index, answers))

    def _mean_by_text(self, values: Floats) -> Floats:
        given = ~np.isnan(values)
        sums, counts = (np.bincount(self.read[given], w, self.texts) for w in (values[given], None))
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))


def _codes(answers: pd.Series, options: Sequence[str]) -> Codes:
    return np.asarray(pd.Index(options).get_indexer(answers), dtype=np.int16)


def _is_in(codes: Codes | None, wanted: list[int], size: int) -> Floats:
    if codes is None:
        return np.full(size, np.nan)
    return np.where(codes < 0, np.nan, np.isin(codes, wanted))

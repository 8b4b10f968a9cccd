"""People's answers and a system's, as arrays over the same texts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import ge, gt

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.agreement.terms import likeness
from discovery.codebook.model import Codebook
from discovery.scale import LABEL

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Flags = NDArray[np.bool_]

NONE = -1
"""The code of no answer, and of a tie."""


@dataclass
class System:
    """A model's answers, by question and then by item."""

    name: str
    answers: dict[str, dict[str, str]]
    probabilities: dict[str, list[float]] = field(default_factory=dict)
    """For each item, one for each category."""
    model: str | None = None
    """The model's full name, if it is the study's own model annotator."""

    @property
    def labelled(self) -> set[str]:
        """The items for which it predicts the overall label."""
        return {*self.answers.get(LABEL, ()), *self.probabilities}


@dataclass(frozen=True)
class Votes:
    """People's answers to one question, with an entry in the first three arrays for each."""

    text: Codes
    annotator: NDArray[np.str_]
    code: Codes
    counts: Floats
    """Texts by answers."""
    steps: int
    """How many of the answers, from the first, are steps on an ordered scale."""
    ruled: Codes
    """Each text's ruling, or NONE."""

    @property
    def gold(self) -> Codes:
        return np.where(self.ruled == NONE, consensus(self.counts, self.steps), self.ruled)

    @property
    def likeness(self) -> Floats:
        """How far each two answers agree. N/A agrees only with itself."""
        alike = np.eye(self.counts.shape[1])
        alike[: self.steps, : self.steps] = likeness(self.steps, ordered=True)
        return alike

    @property
    def others(self) -> Floats:
        """For each answer, the counts of its text without it."""
        return self.counts[self.text] - one_hot(self.code, self.counts.shape[1])


class Judgments:
    """The texts that people answered. On a dimension, the last code is N/A."""

    def __init__(
        self, answers: pd.DataFrame, codebook: Codebook, rulings: pd.DataFrame | None = None
    ) -> None:
        self.items: list[str] = sorted(set(answers["item"]))
        self.codebook = codebook
        settled = () if rulings is None else rulings[["item", "question", "answer"]].to_numpy()
        self._rulings = {(item, question): answer for item, question, answer in settled}
        self.votes = {
            question: self._votes(answers[answers["question"] == question], question)
            for question in codebook.questions
        }

    def codes(self, system: System, question: str) -> Codes:
        given = system.answers.get(question, {})
        return _positions([given.get(item) for item in self.items], self.codebook.options(question))

    def _votes(self, answers: pd.DataFrame, question: str) -> Votes:
        options = self.codebook.options(question)
        text = _positions(answers["item"].tolist(), self.items)
        code = _positions(answers["answer"].tolist(), options)
        counts = np.zeros((len(self.items), len(options)))
        np.add.at(counts, (text, code), 1)
        steps = len(self.codebook.categories) * self.codebook.ordered
        ruled = _positions([self._rulings.get((item, question)) for item in self.items], options)
        return Votes(text, answers["annotator"].to_numpy(dtype=str), code, counts, steps, ruled)


def majority(counts: Floats) -> Codes:
    """Each row's largest column; NONE where that is tied, or the row is empty."""
    top = counts == counts.max(axis=1, keepdims=True)
    return np.where(top.sum(axis=1) == 1, counts.argmax(axis=1), NONE)


def consensus(counts: Floats, steps: int) -> Codes:
    """The majority or, if the first `steps` columns are in order, their median; NONE for a tie.

    A further column, N/A, is held against all the steps together.
    """
    if not steps:
        return majority(counts)
    below = counts[:, :steps].cumsum(axis=1)
    addressed, passed_over = below[:, -1], counts[:, steps:].sum(axis=1)
    low, high = ((side(2 * below, addressed[:, None])).argmax(axis=1) for side in (ge, gt))
    is_settled = (addressed > passed_over) & (low == high)
    return np.select([is_settled, passed_over > addressed], [low, steps], NONE)


def one_hot(codes: Codes, width: int) -> Floats:
    """NONE becomes a row of zeros."""
    return np.asarray(codes[:, None] == np.arange(width), dtype=np.float64)


def _positions(values: Sequence[str | None], known: Sequence[str]) -> Codes:
    index: dict[str | None, int] = {name: position for position, name in enumerate(known)}
    return np.array([index.get(value, NONE) for value in values], dtype=np.intp)

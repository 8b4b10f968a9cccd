"""People's answers as arrays of votes, and the gold answer that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.agreement.terms import likeness
from discovery.codebook.model import Codebook
from discovery.predictions.table import NO_ANSWER


@dataclass(frozen=True)
class Votes:
    """People's answers to one question.

    A code is the position of an answer among the question's options. On a dimension, the last
    option is N/A.

    Attributes:
        text: For each vote, the position of its text.
        annotator: For each vote, the name of the person who gave it.
        code: For each vote, the code of its answer.
        counts: The number of votes, with a row for each text and a column for each option.
        steps: How many of the first options are steps on an ordered scale; 0 if it is nominal.
        ruled: For each text, the code of its ruling, or `NO_ANSWER`.
    """

    text: NDArray[np.intp]
    annotator: NDArray[np.str_]
    code: NDArray[np.intp]
    counts: NDArray[np.float64]
    steps: int
    ruled: NDArray[np.intp]

    @property
    def gold(self) -> NDArray[np.intp]:
        """The code of each text's ruling, or else of its consensus. A tie has `NO_ANSWER`."""
        return np.where(self.ruled == NO_ANSWER, consensus(self.counts, self.steps), self.ruled)

    @property
    def likeness(self) -> NDArray[np.float64]:
        """How far each two options agree, from 0 to 1. N/A agrees only with itself."""
        weights = np.eye(self.counts.shape[1])
        weights[: self.steps, : self.steps] = likeness(self.steps, ordered=True)
        return weights

    @property
    def others(self) -> NDArray[np.float64]:
        """For each vote, the counts of the other votes on its text."""
        return self.counts[self.text] - one_hot(self.code, self.counts.shape[1])


class HumanVotes:
    """People's votes on every question of a codebook, over the same texts.

    Args:
        answers: A row for each answer, with `item`, `annotator`, `question` and `answer`.
        codebook: The codebook that the answers were counted under.
        rulings: A row for each ruling, with `item`, `question` and `answer`.

    Attributes:
        items: The texts that people answered, in the order of the arrays' rows.
        votes: The votes on each question, by its id.
    """

    def __init__(
        self, answers: pd.DataFrame, codebook: Codebook, rulings: pd.DataFrame | None = None
    ) -> None:
        self.items: list[str] = sorted(set(answers["item"]))
        self.codebook = codebook
        ruled = () if rulings is None else rulings[["item", "question", "answer"]].to_numpy()
        self._rulings = {(item, question): answer for item, question, answer in ruled}
        self.votes = {
            question: self._count(answers[answers["question"] == question], question)
            for question in codebook.questions
        }

    def _count(self, answers: pd.DataFrame, question: str) -> Votes:
        options = self.codebook.options(question)
        text = _positions(answers["item"].tolist(), self.items)
        code = _positions(answers["answer"].tolist(), options)
        counts = np.zeros((len(self.items), len(options)))
        np.add.at(counts, (text, code), 1)
        steps = len(self.codebook.scale.on_scale) if self.codebook.ordered else 0
        ruled = _positions([self._rulings.get((item, question)) for item in self.items], options)
        return Votes(text, answers["annotator"].to_numpy(dtype=str), code, counts, steps, ruled)


def majority(counts: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return the largest column in each row of `counts`, or `NO_ANSWER` where several tie."""
    is_largest = counts == counts.max(axis=1, keepdims=True)
    return np.where(is_largest.sum(axis=1) == 1, counts.argmax(axis=1), NO_ANSWER)


def consensus(counts: NDArray[np.float64], steps: int) -> NDArray[np.intp]:
    """Return each text's majority answer or, on an ordered scale, its median.

    Args:
        counts: The number of votes, with a row for each text and a column for each option.
        steps: How many of the first columns are in order; 0 for a nominal scale. The further
            columns, N/A and answers off the scale, are compared with all the steps together.

    Returns:
        A code for each text, which is `NO_ANSWER` for a tie.
    """
    if not steps:
        return majority(counts)
    cumulative = counts[:, :steps].cumsum(axis=1)
    addressed, not_addressed = cumulative[:, -1], counts[:, steps:].sum(axis=1)
    lower_median = (2 * cumulative >= addressed[:, None]).argmax(axis=1)
    upper_median = (2 * cumulative > addressed[:, None]).argmax(axis=1)
    has_median = (addressed > not_addressed) & (lower_median == upper_median)
    other = majority(counts[:, steps:]) if counts.shape[1] > steps else NO_ANSWER
    has_other = (not_addressed > addressed) & (other != NO_ANSWER)
    return np.select([has_median, has_other], [lower_median, steps + other], NO_ANSWER)


def one_hot(codes: NDArray[np.integer], width: int) -> NDArray[np.float64]:
    """Return a row of `width` columns for each of `codes`. `NO_ANSWER` becomes a row of zeros."""
    return np.asarray(codes[:, None] == np.arange(width), dtype=np.float64)


def _positions(values: Sequence[str | None], known: Sequence[str]) -> NDArray[np.intp]:
    index: dict[str | None, int] = {name: position for position, name in enumerate(known)}
    return np.array([index.get(value, NO_ANSWER) for value in values], dtype=np.intp)

"""The table that holds a model's answers in memory, wherever they came from.

The model's records in `annotations.jsonl`, the files of `labels/`, the systems in `systems.json`
and a user's own table are all read into `Predictions`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from discovery.files.stored import fingerprint
from discovery.scale import Scale

NO_ANSWER = -1


class Labels(NamedTuple):
    """A model's answers to one question, with a row for each text.

    A model may give an answer, probabilities, both or neither.

    Attributes:
        codes: The position of each text's answer among the question's options, or `NO_ANSWER`.
        probabilities: A column for each option. A row is NaN where the model gave none.
    """

    codes: NDArray[np.int16]
    probabilities: NDArray[np.floating[Any]]

    @classmethod
    def blank(cls, texts: int, answers: int) -> Self:
        """Return labels to fill in, for a number of `texts` and of possible `answers`."""
        codes = np.full(texts, NO_ANSWER, np.int16)
        return cls(codes, np.full((texts, answers), np.nan, np.float32))

    @property
    def has_answer(self) -> NDArray[np.bool_]:
        """Whether each text has an answer."""
        return np.asarray(self.codes != NO_ANSWER)

    @property
    def has_probabilities(self) -> NDArray[np.bool_]:
        """Whether each text has probabilities."""
        return np.asarray(~np.isnan(self.probabilities[:, 0]))

    def take(self, rows: NDArray[np.intp]) -> "Labels":
        """Return the labels in `rows`. The row -1 stands for a text that has no label."""
        exists = rows >= 0
        codes = np.full(len(rows), NO_ANSWER, np.int16)
        codes[exists] = self.codes[rows[exists]]
        shape = (len(rows), self.probabilities.shape[1])
        probabilities = np.full(shape, np.nan, self.probabilities.dtype)
        probabilities[exists] = self.probabilities[rows[exists]]
        return Labels(codes, probabilities)

    def completed(self) -> "Labels":
        """Return labels in which each text has both an answer and probabilities, or neither.

        A missing answer becomes the most probable one, and a bare answer gets the probability 1.
        """
        codes, probabilities = self.codes.copy(), self.probabilities.astype(np.float32)
        needs_answer = self.has_probabilities & ~self.has_answer
        codes[needs_answer] = self.probabilities[needs_answer].argmax(axis=1)
        is_bare = self.has_answer & ~self.has_probabilities
        probabilities[is_bare] = np.eye(probabilities.shape[1])[codes[is_bare]]
        return Labels(codes, probabilities)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One model's answers, with a row for each distinct text.

    Attributes:
        scale: The codebook's scale, which gives each question's options and their order.
        items: The item id of each row.
        labels: The answers to each question that the model was asked, by the question's id.
    """

    scale: Scale
    items: pd.Index
    labels: Mapping[str, Labels]

    @classmethod
    def from_answers(
        cls,
        scale: Scale,
        answers: Mapping[str, Mapping[str, str]],
        probabilities: Mapping[str, Mapping[str, Sequence[float]]] | None = None,
    ) -> Self:
        """Build the table from plain mappings.

        Args:
            scale: The codebook's scale.
            answers: The answers, by question and then by item.
            probabilities: The probability of each option, by question and then by item.
        """
        probabilities = probabilities or {}
        mappings = [*answers.values(), *probabilities.values()]
        items = pd.Index(list(dict.fromkeys(item for mapping in mappings for item in mapping)))
        labels = {}
        for question in dict.fromkeys([*answers, *probabilities]):
            options = scale.answers(question)
            codes = np.full(len(items), NO_ANSWER, np.int16)
            matrix = np.full((len(items), len(options)), np.nan)
            if answered := answers.get(question):
                rows = items.get_indexer(list(answered))
                codes[rows] = pd.Index(options).get_indexer(list(answered.values()))
            if scored := probabilities.get(question):
                matrix[items.get_indexer(list(scored))] = list(scored.values())
            labels[question] = Labels(codes, matrix)
        return cls(scale, items, labels)

    @classmethod
    def from_records(cls, scale: Scale, records: pd.DataFrame) -> Self:
        """Build the table from one model's counted `records`: `item`, `question` and `answer`."""
        answers = {
            question: dict(zip(rows["item"], rows["answer"], strict=True))
            for question, rows in records.groupby("question")
        }
        return cls.from_answers(scale, answers)

    def answers(self, question: str) -> dict[str, str]:
        """Return the answers to `question` by item, for the texts that have one."""
        labels, options = self.labels[question], self.scale.answers(question)
        answered = zip(self.items[labels.has_answer], labels.codes[labels.has_answer], strict=True)
        return {item: options[code] for item, code in answered}

    def probabilities(self, question: str) -> dict[str, list[float]]:
        """Return the probabilities on `question` by item, for the texts that have them."""
        labels = self.labels[question]
        rows = labels.probabilities[labels.has_probabilities].tolist()
        return dict(zip(self.items[labels.has_probabilities], rows, strict=True))

    def answered_items(self, question: str) -> set[str]:
        """Return the items that have an answer or probabilities on `question`."""
        if question not in self.labels:
            return set()
        labels = self.labels[question]
        return set(self.items[labels.has_answer | labels.has_probabilities])

    def labels_on(self, items: Sequence[str], question: str) -> Labels:
        """Return the labels on `question` with a row for each of `items`, blank if it has none."""
        if question not in self.labels:
            return Labels.blank(len(items), len(self.scale.answers(question)))
        return self.labels[question].take(self.items.get_indexer(items))

    @property
    def digest(self) -> str:
        """A hash of the table as `labels/` would store it."""
        hashes = [
            xxh3_64_hexdigest(array.tobytes())
            for labels in self.labels.values()
            for array in labels.completed()
        ]
        return fingerprint(self.items.tolist(), list(self.labels), hashes)

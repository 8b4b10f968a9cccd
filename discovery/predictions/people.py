"""What people have said about texts, in the form that labels learn from and show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from xxhash import xxh3_64_intdigest

from discovery.codebook.model import Codebook
from discovery.corpus.rows import CorpusRow
from discovery.corpus.texts import Text, canonical
from discovery.files.stored import fingerprint
from discovery.predictions.table import Labels

FOLDS = 10


@dataclass(frozen=True, eq=False)
class PeopleAnswers:
    """People's answers and rulings, with a row for each text that has any.

    Attributes:
        texts: The texts.
        shares: For each question, the share of a text's annotators who gave each answer. A ruling
            takes the whole share, and a text with no answer has a row of zeros.
        sources: For each question, `ruling` or `people` for each text, after `simulated` if so.
        weights: How many texts of the corpus each stands for, relative to the others.
    """

    texts: Sequence[Text]
    shares: Mapping[str, NDArray[np.float64]]
    sources: Mapping[str, NDArray[np.object_]]
    weights: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        book: Codebook,
        answers: pd.DataFrame,
        texts: Mapping[str, Text],
        weights: Mapping[str, float],
    ) -> Self:
        """Tally some answers.

        Args:
            book: The codebook that they answer.
            answers: The `item`, `question`, `answer` and `source` of each. A text with a ruling on
                a question has no other answer to it.
            texts: Every text that they are about, by item.
            weights: The weight of each item that does not have 1.
        """
        items = pd.Index(sorted(set(answers["item"])))
        shares, sources = {}, {}
        for question in book.questions:
            own, options = answers[answers["question"] == question], book.options(question)
            rows, counts = items.get_indexer(own["item"]), np.zeros((len(items), len(options)))
            np.add.at(counts, (rows, pd.Index(options).get_indexer(own["answer"])), 1)
            shares[question] = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            sources[question] = np.full(len(items), "", object)
            sources[question][rows] = own["source"]
        by_row = np.array([weights.get(item, 1.0) for item in items])
        return cls([texts[item] for item in items], shares, sources, by_row)

    @property
    def simulated(self) -> bool:
        """Whether any of the answers is simulated."""
        return any("simulated" in name for names in self.sources.values() for name in set(names))

    @property
    def digest(self) -> str:
        """A hash that changes with any of the answers."""
        columns = [*self.shares.values(), *self.sources.values(), self.weights.round(6)]
        return fingerprint([text.item for text in self.texts], [each.tolist() for each in columns])

    def best_known(
        self, items: Sequence[str], labels: Mapping[str, Labels]
    ) -> dict[str, tuple[NDArray[np.int16], NDArray[np.object_]]]:
        """Return the best answers on `items`, and the source of each, by question.

        That is the ruling, else most annotators' answer, else the one in the model's `labels`.
        Where annotators tie, it is the one of their answers that the model finds likeliest.
        """
        positions = pd.Index([text.item for text in self.texts]).get_indexer(items)
        best = {}
        for question, model in labels.items():
            codes, sources = model.codes.copy(), np.full(len(items), None, object)
            sources[model.has_answer] = "model"
            for row in np.flatnonzero(positions >= 0):
                shares = self.shares[question][positions[row]]
                if shares.any():
                    leading = np.flatnonzero(shares == shares.max())
                    codes[row] = leading[np.nan_to_num(model.probabilities[row, leading]).argmax()]
                    source = self.sources[question][positions[row]]
                    sources[row] = source if len(leading) == 1 else f"{source}, tied"
            best[question] = codes, sources
        return best


class Folds:
    """Puts every text in one of `FOLDS` folds, whether or not anyone has answered it.

    Copies of a text share a fold, under any context. So do the rows of a cluster, and therefore
    two clusters that hold the same text.

    Args:
        clustered: The corpus's rows, if it has clusters.
    """

    def __init__(self, clustered: Iterable[CorpusRow] = ()) -> None:
        pairs = ((_hash(row.text), _hash(row.cluster)) for row in clustered)
        hashes = np.fromiter(pairs, np.dtype((np.int64, 2)))
        texts, wordings = pd.factorize(hashes[:, 0])
        clusters, names = pd.factorize(hashes[:, 1])
        size = len(wordings) + len(names)
        links = (np.ones(len(texts)), (texts, len(wordings) + clusters))
        count, groups = connected_components(sparse.coo_array(links, (size, size)), directed=False)
        smallest = np.full(count, np.iinfo(np.int64).max)
        np.minimum.at(smallest, groups[len(wordings) :], names)
        self._wordings = pd.Index(wordings)
        self._keys = smallest[groups[: len(wordings)]]

    def of(self, texts: Iterable[str]) -> NDArray[np.int64]:
        """Return the fold of each of `texts`."""
        keys = np.fromiter(map(_hash, texts), np.int64)
        positions = self._wordings.get_indexer(keys)
        keys[positions >= 0] = self._keys[positions[positions >= 0]]
        return keys % FOLDS


def _hash(text: str) -> int:
    return xxh3_64_intdigest(canonical(text).encode()) >> 1

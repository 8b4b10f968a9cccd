"""A light classifier on embeddings, which extends a language model's labels to the whole corpus.

It learns from the model's labels on a sample. It never sees people's answers, so those can correct
it as they correct any model.
"""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.config import MaskSettings
from discovery.errors import InputError, listing
from discovery.files.atomic import write_bytes
from discovery.files.stored import fingerprint
from discovery.models.masking import mask
from discovery.predictions.labels import PART_ROWS, LabelledRows
from discovery.predictions.table import Labels, Predictions
from discovery.predictions.workers import WorkerModels, Workers, kept_busy

T = TypeVar("T")

FEWEST_TEXTS = 10
# The inverse strength of the penalty, for vectors at a mean distance of 1 from their centre.
_C = 7.0
_FOLDS = 5
_LEAST_PROBABILITY = 1e-6
_BALANCING_ROUNDS = 5


@dataclass
class Embeddings:
    """Embeds batches of texts, and keeps the vectors so that a later run need not make them again.

    Attributes:
        model: The name of the embedding model.
        folder: The folder in which the vectors are kept.
        workers: The processes that run the model.
        masking: What to hide in the texts before the model sees them.
    """

    model: str
    folder: Path
    workers: Workers
    masking: MaskSettings | None = None
    _used: set[Path] = field(default_factory=set)

    def embed(
        self, batches: Iterable[T], texts: Callable[[T], Sequence[str]]
    ) -> Iterator[tuple[T, NDArray[np.float32]]]:
        """Yield each of `batches` with the vectors of the texts that `texts` finds in it."""
        started = ((batch, self._start(texts(batch))) for batch in batches)
        for batch, wait in kept_busy(self.workers, started):
            yield batch, wait()

    def forget_unused(self) -> None:
        """Delete the kept vectors that this run has not used."""
        for path in set(self.folder.glob("*.npy")) - self._used:
            path.unlink()

    def _start(self, texts: Sequence[str]) -> Callable[[], NDArray[np.float32]]:
        """Start to embed `texts`, and return a function that waits for their vectors."""
        masked = [mask(text, self.masking) for text in texts]
        path = self.folder / f"{fingerprint(self.model, masked)}.npy"
        self._used.add(path)
        with suppress(OSError, ValueError, EOFError):  # The file is not there yet, or is damaged.
            stored = np.load(path).astype(np.float32)
            return lambda: stored
        positions, distinct = pd.factorize(np.array(masked, dtype=object))
        wait = self.workers.submit(WorkerModels.embed, self.model, distinct.tolist())

        def finish() -> NDArray[np.float32]:
            vectors, stream = wait()[positions], io.BytesIO()
            np.save(stream, vectors)
            write_bytes(path, stream.getvalue())
            return np.asarray(vectors, dtype=np.float32)

        return finish


class LightClassifier:
    """A logistic regression that predicts the answer to one question.

    Args:
        vectors: The embedding of each text of the sample.
        labels: The language model's labels on those texts. At least `FEWEST_TEXTS` must have one.

    Attributes:
        held_out: Its labels on the labelled texts, each from a fit that left the text out.
        kappa: Cohen's kappa between those and the language model's, or None if the model gave
            every text the same answer.
    """

    def __init__(self, vectors: NDArray[np.float32], labels: Labels) -> None:
        from sklearn.metrics import cohen_kappa_score
        from sklearn.model_selection import KFold

        labels = labels.completed()
        vectors, codes = vectors[labels.has_answer], labels.codes[labels.has_answer]
        probabilities = np.asarray(labels.probabilities[labels.has_answer], np.float32)
        held_out = np.empty_like(probabilities)
        for train, test in KFold(_FOLDS, shuffle=True, random_state=0).split(vectors):
            predict = _fit(vectors[train], probabilities[train])
            held_out[test] = predict(vectors[test])
        self._predict = _fit(vectors, probabilities)
        self._offsets = _balancing_offsets(held_out, codes)
        self.held_out = Labels(self._choose(held_out), held_out)
        self.kappa = float(cohen_kappa_score(codes, self.held_out.codes)) if np.ptp(codes) else None

    def predict(self, vectors: NDArray[np.float32]) -> Labels:
        """Return the labels of the texts whose embeddings are `vectors`."""
        probabilities = self._predict(vectors)
        return Labels(self._choose(probabilities), probabilities)

    def _choose(self, probabilities: NDArray[np.float32]) -> NDArray[np.int16]:
        return np.asarray((_log(probabilities) + self._offsets).argmax(axis=1), dtype=np.int16)


def train_classifiers(
    predictions: Predictions, texts: Sequence[str], embeddings: Embeddings
) -> dict[str, LightClassifier]:
    """Train a classifier for each question.

    Args:
        predictions: The language model's labels on a sample.
        texts: The text of each row of `predictions`.
        embeddings: What embeds the texts.

    Raises:
        InputError: If the model answered a question on too few texts.
    """
    by_question = predictions.labels
    if too_few := [q for q in by_question if by_question[q].has_answer.sum() < FEWEST_TEXTS]:
        raise InputError(
            f"The model answered {listing(too_few)} on fewer than {FEWEST_TEXTS} texts, which is "
            "too few to learn from. Raise --sample, or ask again with --retry-failed."
        )
    batches = (texts[start : start + PART_ROWS] for start in range(0, len(texts), PART_ROWS))
    vectors = np.concatenate([vectors for _, vectors in embeddings.embed(batches, list)])
    return {question: LightClassifier(vectors, labels) for question, labels in by_question.items()}


def label_the_rest(
    parts: Iterable[LabelledRows],
    classifiers: Mapping[str, LightClassifier],
    embeddings: Embeddings,
) -> Iterator[LabelledRows]:
    """Yield each part with the classifiers' labels on the rows that the model did not read.

    A row on which the model's call failed stays without a label.

    Args:
        parts: The corpus's rows, with the language model's labels.
        classifiers: The classifier of each question.
        embeddings: What embeds the rows' texts.
    """
    for part, vectors in embeddings.embed(parts, lambda part: [row.text for row in part.rows]):
        unread = np.array([source is None for source in part.labelled_by])
        for question, classifier in classifiers.items():
            labels, predicted = part.labels[question], classifier.predict(vectors)
            labels.codes[unread] = predicted.codes[unread]
            labels.probabilities[unread] = predicted.probabilities[unread]
        yield part._replace(labelled_by=[source or "classifier" for source in part.labelled_by])


def _fit(
    vectors: NDArray[np.float32], probabilities: NDArray[np.float32]
) -> Callable[[NDArray[np.float32]], NDArray[np.float32]]:
    """Fit to the model's probabilities, which tell more than its labels where an answer is rare.

    The result is a function from vectors to probabilities.
    """
    from sklearn.linear_model import LogisticRegression

    centre = vectors.mean(axis=0)
    radius = float(np.linalg.norm(vectors - centre, axis=1).mean()) or 1.0
    texts, codes = np.nonzero(probabilities > _LEAST_PROBABILITY)
    model = None
    if np.ptp(codes):
        model = LogisticRegression(C=_C, max_iter=1000)
        weights = probabilities[texts, codes]
        model.fit((vectors[texts] - centre) / radius, codes, sample_weight=weights)

    def predict(new_vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        predicted = np.zeros((len(new_vectors), probabilities.shape[1]), np.float32)
        if model is None:  # Every text had the same answer.
            predicted[:, codes[0]] = 1
        else:
            predicted[:, model.classes_] = model.predict_proba((new_vectors - centre) / radius)
        return predicted

    return predict


def _balancing_offsets(
    probabilities: NDArray[np.float32], codes: NDArray[np.int16]
) -> NDArray[np.float64]:
    """Return what to add to each log probability to make every answer as common as in `codes`.

    Without this, the most probable answer would almost never be a rare one.
    """
    scores = _log(probabilities)
    rates = np.bincount(codes, minlength=probabilities.shape[1]) / len(codes)
    offsets = np.where(rates > 0, 0.0, -np.inf)
    used_answers = np.flatnonzero(rates)
    if len(used_answers) == 1:
        return offsets
    for _ in range(_BALANCING_ROUNDS):
        for answer in used_answers:
            best_other = np.delete(scores + offsets, answer, axis=1).max(axis=1)
            offsets[answer] = np.quantile(best_other - scores[:, answer], rates[answer])
    return offsets


def _log(probabilities: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.asarray(np.log(probabilities + _LEAST_PROBABILITY), dtype=float)

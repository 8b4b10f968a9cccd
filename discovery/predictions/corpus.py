"""From the labels on some texts to labels on every row, a part of the corpus at a time."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest

from discovery.config import MaskSettings
from discovery.corpus.rows import CorpusRow
from discovery.errors import InputError, listing
from discovery.files.atomic import write_bytes
from discovery.files.stored import fingerprint
from discovery.models.masking import mask
from discovery.predictions.classifier import FEWEST_TEXTS, LightClassifier, Vectors
from discovery.predictions.labels import PART_ROWS, Labels, Part
from discovery.predictions.workers import Bench, Workers, kept_busy

T = TypeVar("T")

CLASSIFIER = "classifier"


@dataclass
class Embeddings:
    """They are kept in `folder`, so that neither a kill nor a revision has them made again."""

    model: str
    folder: Path
    workers: Workers
    masking: MaskSettings | None = None
    _used: set[Path] = field(default_factory=set)

    def of(
        self, batches: Iterable[T], texts: Callable[[T], Sequence[str]]
    ) -> Iterator[tuple[T, Vectors]]:
        """Each batch, with the vectors of its `texts`."""
        started = ((batch, self._start(texts(batch))) for batch in batches)
        for batch, wait in kept_busy(self.workers, started):
            yield batch, wait()

    def forget_unused(self) -> None:
        for path in {*self.folder.glob("*.npy")} - self._used:
            path.unlink()

    def _start(self, given: Sequence[str]) -> Callable[[], Vectors]:
        texts = [mask(text, self.masking) for text in given]
        path = self.folder / f"{fingerprint(self.model, texts)}.npy"
        self._used.add(path)
        with suppress(OSError, ValueError, EOFError):  # not there yet, or damaged
            stored = np.load(path).astype(np.float32)
            return lambda: stored
        positions, distinct = pd.factorize(np.array(texts, dtype=object))
        wait = self.workers.submit(Bench.embed, self.model, distinct.tolist())

        def finish() -> Vectors:
            vectors, stream = wait()[positions], io.BytesIO()
            np.save(stream, vectors)
            write_bytes(path, stream.getvalue())
            return np.asarray(vectors, dtype=np.float32)

        return finish


@dataclass(frozen=True)
class KnownLabels:
    """Those of the texts that a language model read, or that a file of predictions has."""

    items: pd.Index
    labels: Mapping[str, Labels]
    labelled_by: str

    @property
    def digest(self) -> str:
        arrays = (array for own in self.labels.values() for array in own)
        hashes = [xxh3_64_hexdigest(array.tobytes()) for array in arrays]
        return fingerprint(self.items.tolist(), [*self.labels], hashes)

    def on(self, rows: Sequence[CorpusRow]) -> Part:
        found = self.items.get_indexer([row.item for row in rows])
        labels = {question: own.at(found) for question, own in self.labels.items()}
        return Part(rows, labels, [self.labelled_by if row >= 0 else None for row in found])


def learn_from(
    known: KnownLabels, texts: Sequence[str], embeddings: Embeddings
) -> dict[str, LightClassifier]:
    """A classifier for each question. `texts` are those of `known.items`."""
    if few := [q for q, own in known.labels.items() if (own.codes >= 0).sum() < FEWEST_TEXTS]:
        raise InputError(
            f"The model answered {listing(few)} on fewer than {FEWEST_TEXTS} texts, which is too "
            "few to learn from. Raise --sample, or ask again with --retry-failed."
        )
    batches = (texts[start : start + PART_ROWS] for start in range(0, len(texts), PART_ROWS))
    vectors = np.concatenate([own for _, own in embeddings.of(batches, lambda batch: batch)])
    return {question: LightClassifier(vectors, own) for question, own in known.labels.items()}


def completed(
    parts: Iterable[Part], classifiers: Mapping[str, LightClassifier], embeddings: Embeddings
) -> Iterator[Part]:
    """The classifiers label the rows that nobody has. A failed call stays a failed call."""
    for part, vectors in embeddings.of(parts, lambda part: [row.text for row in part.rows]):
        unread = np.array([by is None for by in part.labelled_by])
        for question, classifier in classifiers.items():
            own, new = part.labels[question], classifier.predict(vectors)
            own.codes[unread], own.chances[unread] = new.codes[unread], new.chances[unread]
        yield part._replace(labelled_by=[by or CLASSIFIER for by in part.labelled_by])

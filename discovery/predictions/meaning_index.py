"""Finding the texts that are nearest in meaning to a query, by the embeddings that `label` kept.

The index holds only the signs of each sentence's vector, a sixteenth of its size. They narrow the
corpus down to a few thousand sentences, whose whole vectors then decide.
"""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from discovery.predictions.embeddings import Embeddings, Vectors
from discovery.predictions.features import sentences_of

MOST_TEXTS = 50
_CANDIDATES = 4000
_REFERENCE_SENTENCES = 4000
_PART_TEXTS = 8192
# A sentence is near if it is so many standard deviations nearer than the corpus's usual one. Unlike
# a limit on the cosine, that holds for any model.
_LEAST_SCORE = 3.0
_SCHEMA = pa.schema([("text", pa.int64()), ("key", pa.int64()), ("signs", pa.binary())])


class MeaningIndex:
    """The sentences of a corpus that have a kept embedding.

    Args:
        table: What `build` returned.
        embeddings: The kept embeddings.

    Attributes:
        texts: For each sentence, the number of its text.
    """

    def __init__(self, table: pa.Table, embeddings: Embeddings) -> None:
        self.texts: NDArray[np.int64] = table["text"].to_numpy()
        self._keys, self._embeddings = table["key"].to_numpy(), embeddings
        self._signs = table["signs"].chunks

    @staticmethod
    def build(texts: Iterable[tuple[int, str]], embeddings: Embeddings) -> pa.Table:
        """Return the table of an index, given each text's number and its masked wording."""
        batches, texts, usual = [], iter(texts), None
        while part := list(islice(texts, _PART_TEXTS)):
            pairs = [(n, embeddings.key(each)) for n, text in part for each in sentences_of(text)]
            kept = embeddings.kept([key for _, key in pairs])
            if pairs := [pair for pair in pairs if pair[1] in kept]:
                numbers, keys = zip(*pairs, strict=True)
                vectors = _stacked([kept[key] for key in keys])
                usual = vectors.mean(axis=0) if usual is None else usual
                signs = list(map(bytes, np.packbits(vectors > usual, axis=1)))
                batches.append(pa.record_batch([numbers, keys, signs], schema=_SCHEMA))
        return pa.Table.from_batches(batches, _SCHEMA)

    def nearest(self, query: Vectors, among: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Return the numbers of up to `MOST_TEXTS` texts that are near `query`, nearest first.

        Args:
            query: An embedding.
            among: For each number, whether its text may be returned.
        """
        reference = self._vectors(slice(None, None, 1 + len(self.texts) // _REFERENCE_SENTENCES))
        # Without what all of the corpus is about, the query keeps what sets it apart.
        usual = reference.mean(axis=0)
        query = query - usual * (query @ usual)
        candidates = np.flatnonzero(among[self.texts])
        if len(candidates) > _CANDIDATES:
            rough = self._rough_scores(query)[candidates]
            candidates = np.sort(candidates[np.argpartition(-rough, _CANDIDATES)[:_CANDIDATES]])
        if not len(candidates):
            return candidates
        scores, usual_scores = self._vectors(candidates) @ query, reference @ query
        order = np.argsort(-scores, kind="stable")
        is_near = scores[order] > usual_scores.mean() + _LEAST_SCORE * usual_scores.std()
        distinct = dict.fromkeys(self.texts[candidates[order[is_near]]])
        return np.fromiter(islice(distinct, MOST_TEXTS), np.intp)

    def _rough_scores(self, query: Vectors) -> Vectors:
        """Return the product of `query` and each sentence's signs, by a table for each byte."""
        bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
        tables = np.pad(query, (0, -len(query) % 8)).reshape(-1, 8) @ bits.T
        scores = []
        for part in self._signs:
            signs = np.frombuffer(part.buffers()[2], np.uint8, len(part) * len(tables))
            by_byte = signs.reshape(len(part), -1).T
            scores.append(sum(map(np.take, tables, by_byte)))
        return np.concatenate(scores)

    def _vectors(self, sentences: slice | NDArray[np.intp]) -> Vectors:
        keys = self._keys[sentences].tolist()
        kept = self._embeddings.kept(keys)
        return _stacked([kept[key] for key in keys])


def kept_vector(embeddings: Embeddings, string: str) -> Vectors | None:
    """Return the embedding of `string`, if `embeddings` has kept one."""
    kept = embeddings.kept([embeddings.key(string)])
    return _stacked(list(kept.values()))[0] if kept else None


def _stacked(vectors: list[bytes]) -> Vectors:
    numbers = np.frombuffer(b"".join(vectors), np.float16)
    return numbers.reshape(len(vectors), -1).astype(np.float32)

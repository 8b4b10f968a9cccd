"""What the classifier knows of a text: its sentences and words, and their likeness to the codebook.

Nothing here depends on anyone's answers.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from discovery.codebook.model import Codebook
from discovery.config import MaskSettings
from discovery.corpus.texts import Passage, text_and_context
from discovery.predictions.embeddings import Embeddings, Vectors
from discovery.predictions.workers import kept_busy
from discovery.reading.nearness import unit
from discovery.reading.passages import masked_passage, shown_context
from discovery.reading.words import content_words, readable, words
from discovery.scale import LABEL

T = TypeVar("T")
_Pieces = tuple[list[str], list[str]]
"""The sentences of a text, and those of its context."""

REFERENCE_TEXTS = 2000
"""So many random texts show what is usual in the corpus."""
VOCABULARY_TEXTS = 10_000
"""The words are the commonest of so many random texts."""
_MOST_WORDS = 10_000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？।])\s*")
# How sharply a question's attention picks the sentences and words that are most like it.
_SENTENCE_FOCUS, _WORD_FOCUS = 8.0, 10.0
# A feature that hardly varies in the corpus is not blown up.
_LEAST_SPREAD = 0.02


class Features(NamedTuple):
    """The features of some texts. The first axis of each array is the text.

    Attributes:
        whole: The mean of a text's sentences, and after it that of its context's, if any has one.
        words: The TF-IDF of its words.
        sentences: For each question, the mean of the sentences that are most like it.
        terms: For each question, the mean of the words that are most like it.
        likeness: For each question, standard scores. The first three are the likeness to it of the
            nearest sentence, of the nearest word and of the whole text.
    """

    whole: Vectors
    words: sparse.csr_array
    sentences: Vectors
    terms: Vectors
    likeness: Vectors

    def take(self, rows: np.ndarray) -> "Features":
        """Return the features of the texts at the indices `rows`."""
        return Features(*(block[rows] for block in self))


class FeatureMaker:
    """Turns texts into `Features`, on the scale of a random sample of the corpus.

    Args:
        book: The codebook, whose questions are the second axis of the features.
        embeddings: What embeds sentences and words.
        sample: Up to `VOCABULARY_TEXTS` texts, in random order.
        masking: What to hide in the texts before the embedding model sees them.

    Attributes:
        reference: The features of the first `REFERENCE_TEXTS` of the sample.
        embedded: The number of texts so far with a sentence that had no embedding yet.
    """

    def __init__(
        self,
        book: Codebook,
        embeddings: Embeddings,
        sample: Sequence[Passage],
        masking: MaskSettings | None = None,
    ) -> None:
        self._embeddings, self._masking, self.embedded = embeddings, masking, 0
        sample = [masked_passage(passage, masking) for passage in sample]
        self._has_context = any(map(shown_context, sample))
        counts = Counter(word for passage in sample for word in _words(passage))
        vocabulary = [word for word, _ in counts.most_common(_MOST_WORDS)]
        self._positions = {word: position for position, word in enumerate(vocabulary)}
        frequencies = np.array([counts[word] for word in vocabulary], np.float32)
        self._idf = 1 + np.log((1 + len(sample)) / (1 + frequencies))
        meaningful = set(content_words(" ".join(vocabulary)))
        self._terms = np.flatnonzero([word in meaningful for word in vocabulary])
        target, *terms = self.embed([book.target, *(vocabulary[n] for n in self._terms)])
        vectors = np.reshape(terms, (-1, len(target)))
        self._term_vectors = unit(vectors - vectors.sum(axis=0) / max(len(vectors), 1))
        self._queries = self._embed_questions(book, target)
        self._target = target

        reference = sample[:REFERENCE_TEXTS]
        pieces, wait = self._start(reference)
        vectors = wait()
        self._usual_sentence = vectors.mean(axis=0)
        raw = self._raw(reference, pieces, vectors)
        self._usual = [block.mean(axis=0) for block in (raw.whole, raw.terms, raw.likeness)]
        self._spread = np.maximum(raw.likeness.std(axis=0), _LEAST_SPREAD)
        self.reference = self._standardized(raw)

    def embed(self, strings: Sequence[str]) -> Vectors:
        """Return the embedding of each of `strings`."""
        return self._embeddings.start(strings)[0]()

    def of(self, passages: Sequence[Passage]) -> Features:
        """Return the features of `passages`, of which there is at least one."""
        return next(self.stream([(None, passages)]))[1]

    def stream(
        self, batches: Iterable[tuple[T, Sequence[Passage]]]
    ) -> Iterator[tuple[T, Features]]:
        """Yield each key in `batches` with its passages' features, keeping the workers busy."""
        masked = ((key, [masked_passage(p, self._masking) for p in own]) for key, own in batches)
        started = ((key, passages, *self._start(passages)) for key, passages in masked)
        for key, passages, pieces, wait in kept_busy(self._embeddings.workers, started):
            yield key, self._standardized(self._raw(passages, pieces, wait()))

    def _start(self, passages: Sequence[Passage]) -> tuple[list[_Pieces], Callable[[], Vectors]]:
        """Start to embed the sentences of every text, and after them those of every context."""
        pieces = list(map(_pieces, passages))
        texts, contexts = zip(*pieces, strict=True)
        wait, new = self._embeddings.start(list(chain(*texts, *contexts)))
        pairs = zip(passages, texts, strict=True)
        self.embedded += len({passage for passage, own in pairs if not new.isdisjoint(own)})
        return pieces, wait

    def _embed_questions(self, book: Codebook, target: Vectors) -> Vectors:
        """Return a vector for each question, which leaves out what all of them share."""
        wordings = [
            [each.name, each.favor, each.against]
            + ([each.definition] if each.definition not in ("", each.name) else [])
            for each in book.dimensions
        ]
        queries = np.array([self.embed(own).mean(axis=0) for own in wordings], np.float32)
        queries = queries.reshape(-1, len(target))
        queries -= queries.sum(axis=0) / max(len(queries), 1) / 2
        queries -= np.outer(queries @ target, target)
        by_id = dict(zip((each.id for each in book.dimensions), unit(queries), strict=True))
        by_id[LABEL] = np.zeros_like(target)  # the overall label attends to the whole text
        return np.array([by_id[question] for question in book.questions])

    def _raw(
        self, passages: Sequence[Passage], pieces: list[_Pieces], vectors: Vectors
    ) -> Features:
        """Return features that are not yet centred, from what `_start` gave for `passages`."""
        texts, contexts = zip(*pieces, strict=True)
        own, around = _membership(texts), _membership(contexts)
        vectors, context_vectors = vectors[: own.shape[1]], vectors[own.shape[1] :]
        sentences = unit(vectors - self._usual_sentence)
        whole, context = unit(own @ vectors), unit(around @ context_vectors)
        present = self._bag_of_words(passages)
        terms, queries = present[:, self._terms], self._queries
        by_sentence, by_term = sentences @ queries.T, self._term_vectors @ queries.T
        likeness = np.broadcast_arrays(
            _highest(own, by_sentence),
            _highest(terms, by_term),
            unit(whole - self._usual_sentence) @ queries.T,
            context @ queries.T,
            _highest(own, sentences @ self._target[:, None]),
            np.log([[10 + sum(map(len, text))] for text in texts]),
        )
        weighted = present * self._idf
        lengths = np.sqrt((weighted**2).sum(axis=1))
        return Features(
            whole=np.hstack([whole, context]) if self._has_context else whole,
            words=sparse.csr_array(weighted / np.maximum(lengths, 1)[:, None], dtype=np.float32),
            sentences=_attend(own, sentences, _SENTENCE_FOCUS * by_sentence),
            terms=_attend(terms, self._term_vectors, _WORD_FOCUS * by_term),
            likeness=np.stack(likeness, axis=-1, dtype=np.float32),
        )

    def _standardized(self, raw: Features) -> Features:
        whole, terms, likeness = self._usual
        scores = (raw.likeness - likeness) / self._spread
        # A text that is like every dimension is no likelier to address one of them.
        overall = scores[:, 1:, :3].mean(axis=2, keepdims=True)
        others = [overall.mean(axis=1), overall.max(axis=1)] if overall.size else []
        shared = [np.broadcast_to(each[:, None], (*scores.shape[:2], 1)) for each in others]
        return raw._replace(
            whole=unit(raw.whole - whole),
            terms=raw.terms - terms,
            likeness=np.concatenate([scores, *shared], axis=-1),
        )

    def _bag_of_words(self, passages: Sequence[Passage]) -> sparse.csr_array:
        known = self._positions
        rows = [[known[word] for word in _words(each) if word in known] for each in passages]
        columns = np.array([position for row in rows for position in row], np.int32)
        ends = np.cumsum([0, *map(len, rows)])
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array((ones, columns, ends), shape=(len(rows), len(known)))


def _pieces(passage: Passage) -> _Pieces:
    text, context = text_and_context(passage)
    return sentences_of(text), sentences_of(shown_context(passage)) if context else []


def sentences_of(text: str) -> list[str]:
    """Return the pieces of a masked `text` that are embedded."""
    return [part for part in _SENTENCE_END.split(readable(text)) if part] or [text]


def _words(passage: Passage) -> Iterable[str]:
    found = words(readable(text_and_context(passage)[0]).lower())
    return dict.fromkeys(word for word in found if not word.isdigit()).keys()


def _membership(texts: Sequence[Sequence[str]]) -> sparse.csr_array:
    """Return a matrix of texts by their sentences, in which a longer sentence weighs more."""
    weights = np.sqrt([1 + len(sentence) for text in texts for sentence in text], dtype=np.float32)
    ends = np.cumsum([0, *map(len, texts)])
    return sparse.csr_array((weights, np.arange(len(weights)), ends), (len(texts), len(weights)))


def _highest(members: sparse.csr_array, scores: Vectors) -> Vectors:
    """Return the highest `scores` among each text's `members`, or 0 if it has none."""
    highest = np.zeros((members.shape[0], scores.shape[1]), np.float32)
    has_any = np.diff(members.indptr) > 0
    highest[has_any] = np.maximum.reduceat(scores[members.indices], members.indptr[:-1][has_any])
    return highest


def _attend(members: sparse.csr_array, vectors: Vectors, scores: Vectors) -> Vectors:
    """Return for each text and column of `scores` the softmax mean of its members' `vectors`."""
    weights = np.exp(scores)
    return np.stack([unit((members * column).tocsr() @ vectors) for column in weights.T], axis=1)

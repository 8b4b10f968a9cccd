"""How near a text is to a dimension's wording, by embeddings, measured against the study's sample.

No fixed cosine marks the texts on an issue, since some wordings are near to every text and others
to none. So each wording gets a scale of its own from the sample's texts.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from discovery.models.protocols import Embedder
from discovery.reading.queries import Wording
from discovery.reading.words import content_words, readable, without

Vectors = NDArray[np.float32]

NEAR = 0.4
"""The nearness from which a text is likely to address a wording."""

_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")
_MOST_WORDS = 200
# The sample's nearest texts show how people put the issue, so they are added to the query. A text
# with a lower score than this is near only by chance.
_FEEDBACK_TEXTS, _FEEDBACK_SHARE, _FEEDBACK_SCORE = 4, 0.1, 0.5
# Nearness is 0 at the first quantile of the sample's scores, and 1 at the second.
_USUAL, _HIGH = 0.3, 0.975
# The least difference between those two. An issue that no text raises has a smaller one.
_LEAST_SPREAD = 0.7

_SENTENCE, _UNRELATED = "The children are playing in the garden.", "Prices rose again last year."
_TRANSLATIONS = ("Die Kinder spielen im Garten.", "Дети играют в саду.", "孩子们在花园里玩。")


class Meanings:
    """Embeds strings without what they share with the target, which every text is about."""

    def __init__(self, target: str, embedder: Embedder) -> None:
        self.target, self.embedder = target, embedder
        [self._target_vector] = embedder.embed([target])
        self._known: dict[str, Vectors] = {}

    def of(self, strings: Sequence[str]) -> Vectors:
        """Return a vector for each of `strings`. It is short where they say little else."""
        if new := [string for string in dict.fromkeys(strings) if string not in self._known]:
            vectors = self.embedder.embed([without(string, self.target) for string in new])
            vectors = vectors - np.outer(vectors @ self._target_vector, self._target_vector)
            self._known.update(zip(new, vectors, strict=True))
        return np.array([self._known[string] for string in strings])

    def is_multilingual(self) -> bool:
        """Return whether the model puts a sentence's translations nearer than another sentence."""
        sentence, unrelated, *others = self.embedder.embed([_SENTENCE, _UNRELATED, *_TRANSLATIONS])
        halfway = (1 + sentence @ unrelated) / 2
        return all(sentence @ translation > halfway for translation in others)

    def words_of(self, text: str) -> list[str]:
        """Return the words of `text` that carry meaning and are not the target's."""
        return content_words(without(readable(text), self.target))[:_MOST_WORDS] or [text]


class _Query(NamedTuple):
    """A wording's vector, and the scale of its scores."""

    vector: Vectors
    usual: float
    spread: float


class Nearness:
    """Scores a text by its sentence and its word that are nearest to a wording.

    Args:
        meanings: The embedding model.
        sample: The texts that set each wording's scale. There must be at least one.
    """

    def __init__(self, meanings: Meanings, sample: Sequence[str]) -> None:
        self.meanings, self.sample = meanings, sample
        sentences = [sentence for text in sample for sentence in _sentences(text)]
        words = sorted({word for text in sample for word in meanings.words_of(text)})
        self._usual_sentence = meanings.of(sentences).mean(axis=0)
        self._usual_word = meanings.of(words).mean(axis=0)
        self._parts = {text: self._parts_of(text) for text in sample}
        self._queries: dict[Wording, _Query] = {}

    def of(self, texts: Sequence[str], wording: Wording) -> Vectors:
        """Return how near each of `texts` is to `wording`.

        It is about 0 for a text on another issue, and about 1 for its nearest ones.
        """
        if wording not in self._queries:
            self._queries[wording] = self._query(wording)
        vector, usual, spread = self._queries[wording]
        return (self._scores(texts, vector) - usual) / spread

    def _query(self, wording: Wording) -> _Query:
        is_template = wording.has_template_poles(self.meanings.target)
        poles = [] if is_template else [wording.favor, wording.against]
        vector = np.zeros_like(self._usual_sentence)
        for part in ([wording.name], _sentences(wording.definition), poles):
            if strings := [string for string in part if string]:
                vector += unit(self.meanings.of(strings) - self._usual_sentence / 2).mean(axis=0)
        vector = unit(vector)
        scores = self._scores(self.sample, vector)
        count = min(math.ceil(_FEEDBACK_SHARE * len(scores)), _FEEDBACK_TEXTS)
        nearest = np.argsort(-scores, kind="stable")[:count]
        feedback = [
            self._gist(self.sample[n], vector) for n in nearest if scores[n] >= _FEEDBACK_SCORE
        ]
        if feedback:
            vector = unit(vector + unit(np.mean(feedback, axis=0)))
        usual, high = np.quantile(self._scores(self.sample, vector), [_USUAL, _HIGH])
        usual = min(usual, high / 2)  # where nearly every text raises the issue
        return _Query(vector, float(usual), max(float(high - usual), _LEAST_SPREAD))

    def _scores(self, texts: Sequence[str], query: Vectors) -> Vectors:
        # Embedding all that is new in one call is far quicker than text by text.
        new = [text for text in texts if text not in self._parts]
        self.meanings.of([sentence for text in new for sentence in _sentences(text)])
        self.meanings.of([word for text in new for word in self.meanings.words_of(text)])
        return np.array([self._gist(text, query) @ query for text in texts])

    def _gist(self, text: str, query: Vectors) -> Vectors:
        """Return the sum of the sentence and the word of `text` that are nearest to `query`."""
        sentences, words = self._parts.get(text) or self._parts_of(text)
        return np.asarray(sentences[(sentences @ query).argmax()] + words[(words @ query).argmax()])

    def _parts_of(self, text: str) -> tuple[Vectors, Vectors]:
        sentences = self.meanings.of(_sentences(text)) - self._usual_sentence
        words = self.meanings.of(self.meanings.words_of(text)) - self._usual_word
        return unit(sentences), unit(words)


def unit(vectors: Vectors) -> Vectors:
    """Return `vectors` scaled to length 1. What is only rounding error stays near 0."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-3), dtype=np.float32)


def _sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(readable(text))

"""Quick guesses from similar words: the texts near a wording, and a name for a group of texts.

Neither says on which side a text stands. Only the reader does.
"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from discovery.candidates.phrases import phrase_fault
from discovery.candidates.records import Mention
from discovery.corpus.texts import Text
from discovery.models.protocols import Embedder
from discovery.names import fold
from discovery.reading.queries import Wording
from discovery.reading.words import content_words, readable, stems, without

# A text is likely to address a wording from this many standard deviations above the mean nearness.
_LIKELY = 1.0
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")


class TextIndex:
    """The embedded sample. A text is as near to a wording as its nearest sentence or issue is.

    Args:
        target: What every text is about, which therefore counts for nothing.
        texts: The sample.
        mentions: The issues that were extracted from it.
        embedder: The embedding model.
    """

    def __init__(
        self, target: str, texts: Sequence[Text], mentions: Sequence[Mention], embedder: Embedder
    ) -> None:
        self._target, self._embedder = target, embedder
        self._items = [text.item for text in texts]
        [self._target_vector] = embedder.embed([target])
        phrases = _phrases_by_item(mentions)
        passages: list[str] = []
        self._starts = []
        for text in texts:
            self._starts.append(len(passages))
            passages += _SENTENCE_END.split(readable(text.text)) + phrases.get(text.item, [])
        self._vectors = self._embed(passages)

    def likely_items(self, wording: Wording) -> list[str]:
        """Return the texts that stand out as near to `wording`, the nearest first."""
        parts = [wording.name, wording.definition, wording.favor, wording.against]
        if not any(parts):
            return []
        to_passages = self._embed([part for part in parts if part]) @ self._vectors.T
        nearness = np.maximum.reduceat(to_passages, self._starts, axis=1).mean(axis=0)
        count = np.sum(nearness > nearness.mean() + _LIKELY * nearness.std())
        return [self._items[number] for number in np.argsort(-nearness, kind="stable")[:count]]

    def _embed(self, strings: Sequence[str]) -> NDArray[np.float32]:
        """Return unit vectors for what `strings` say beyond the target."""
        vectors = self._embedder.embed([without(string, self._target) for string in strings])
        vectors = vectors - np.outer(vectors @ self._target_vector, self._target_vector)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors / np.maximum(lengths, 1e-3), dtype=np.float32)


def shared_issue(
    target: str, texts: Sequence[Text], mentions: Sequence[Mention], taken: Sequence[str]
) -> str:
    """Suggest a name for what some texts have in common.

    Args:
        target: The study's target, which names no dimension.
        texts: The texts.
        mentions: The issues that were extracted from the sample.
        taken: The names that are in use.

    Returns:
        The extracted phrase, or else the word, that most of the texts use. It may be empty.
    """
    phrases_by_item = _phrases_by_item(mentions)
    phrases: list[str] = []
    words: list[str] = []
    texts_with_stem: Counter[str] = Counter()
    for text in texts:
        plain, its_phrases = readable(text.text), phrases_by_item.get(text.item, [])
        phrases += its_phrases
        words += content_words(plain)
        texts_with_stem.update(stems(" ".join([plain, *its_phrases])) - stems(target))

    def commonness(name: str) -> tuple[int, int]:
        return max(texts_with_stem[stem] for stem in stems(name)), phrases.count(name)

    taken_names = set(map(fold, taken))
    names = phrases + sorted(words, key=len, reverse=True)
    usable = [n for n in names if not phrase_fault(n, target) and fold(n) not in taken_names]
    return max(usable, key=commonness, default="")


def _phrases_by_item(mentions: Sequence[Mention]) -> dict[str, list[str]]:
    return {mention.item: [issue.phrase for issue in mention.issues] for mention in mentions}

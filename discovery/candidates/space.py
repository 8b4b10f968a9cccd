"""The issues that the model named, as points among which nearness means the same issue."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from discovery.candidates.extract import readable
from discovery.candidates.phrases import phrase_fault, proper_names
from discovery.candidates.records import Mention
from discovery.candidates.words import content_words, without
from discovery.corpus.texts import Text
from discovery.models.protocols import Embedder

Vectors = NDArray[np.float32]
Rows = NDArray[np.intp]

# How sharply a point attends to the words of its text that are nearest to it.
_ATTENTION_TEMPERATURE = 0.3
_MOST_WORDS = 200


@dataclass(frozen=True)
class Group:
    """Issues that belong together: a candidate that has no words yet."""

    points: tuple[int, ...]
    """Its rows in the `IssueSpace`, most typical first, as are its phrases and texts."""
    phrases: tuple[str, ...]
    texts: tuple[Text, ...]


class IssueSpace:
    """One point for each issue of each text, so that a text can belong to several candidates.

    A point is the sum of three views: the model's phrase, the whole text, and the text's words
    nearest to those two. The phrase generalises; the others correct it where it is vague or wrong.
    """

    def __init__(
        self, target: str, texts: Sequence[Text], mentions: Sequence[Mention], embedder: Embedder
    ) -> None:
        self.target, self.texts, self.mentions, self.embedder = target, texts, mentions, embedder
        issues = {mention.item: mention.issues for mention in mentions}
        self.issues = [issue for text in texts for issue in issues[text.item]]
        self.owners: Rows = np.repeat(np.arange(len(texts)), [len(issues[t.item]) for t in texts])
        """Each point's text, by its place in `texts`."""
        contexts = [readable(text.text) for text in texts]
        names = proper_names(contexts)
        self.sound = np.array(
            [not phrase_fault(issue.phrase, target, names) for issue in self.issues], dtype=bool
        )
        """Which points have a phrase that could name a dimension. The others follow their texts."""
        self.vectors = self._locate(contexts) if self.issues else np.zeros((0, 1), np.float32)

    def centre(self, points: Sequence[int] | Rows) -> Vectors:
        return unit(self.vectors[np.asarray(points)].sum(axis=0))

    def text_numbers(self, points: Sequence[int] | Rows) -> set[int]:
        return set(self.owners[np.asarray(points)].tolist())

    def group(self, points: Iterable[int]) -> Group:
        rows = np.array(sorted(set(points)))
        nearness = self.vectors[rows] @ self.centre(rows)
        ordered = rows[np.argsort(-nearness, kind="stable")]
        sound = ordered[self.sound[ordered]]
        phrases = Counter(self.issues[row].phrase for row in (sound if len(sound) else ordered))
        return Group(
            points=tuple(ordered.tolist()),
            phrases=tuple(phrase for phrase, _ in phrases.most_common()),
            texts=tuple(dict.fromkeys(self.texts[owner] for owner in self.owners[ordered])),
        )

    def merge(self, groups: Iterable[Group]) -> Group:
        return self.group(point for group in groups for point in group.points)

    def _locate(self, contexts: list[str]) -> Vectors:
        # Every text is about the target, so its words and its direction only hide the differences.
        [target] = self.embedder.embed([self.target])

        def view(strings: Sequence[str]) -> Vectors:
            distinct = {string: row for row, string in enumerate(dict.fromkeys(strings))}
            vectors = self.embedder.embed(list(distinct))[[distinct[s] for s in strings]]
            vectors = vectors - np.outer(vectors @ target, target)
            return unit(vectors - vectors.mean(axis=0))

        contexts = [without(context, self.target) for context in contexts]
        phrases = view([without(issue.phrase, self.target) for issue in self.issues])
        points = phrases * self.sound[:, None] + view(contexts)[self.owners]

        own_words = [content_words(context)[:_MOST_WORDS] or [context] for context in contexts]
        vocabulary = sorted({word for found in own_words for word in found})
        word_vectors = dict(zip(vocabulary, view(vocabulary), strict=True))
        for point, owner in zip(points, self.owners, strict=True):
            options = np.array([word_vectors[word] for word in own_words[owner]])
            point += unit(np.exp(options @ unit(point) / _ATTENTION_TEMPERATURE) @ options)
        return unit(points)


def unit(vectors: Vectors) -> Vectors:
    """Scaled to length 1. What is only rounding error stays near 0."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-3), dtype=np.float32)

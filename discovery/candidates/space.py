"""The issues that the model named, as points among which nearness means the same issue."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from discovery.candidates.phrases import phrase_fault, proper_names
from discovery.candidates.records import Mention
from discovery.corpus.texts import Text
from discovery.models.protocols import Embedder
from discovery.progress import working
from discovery.reading.words import content_words, readable, without, words

Vectors = NDArray[np.float32]
Rows = NDArray[np.intp]

# How sharply a point attends to the words of its text that are nearest to it.
_ATTENTION_TEMPERATURE = 0.3
_MOST_WORDS = 200
_EMBEDDED_AT_ONCE = 512
# A phrase counts for nothing toward a name at the first cosine, and in full at the second.
_UNRELATED, _SYNONYM = 0.3, 0.8
# A name that no phrase has this much affinity with is only faintly placed among the texts.
_ANCHORED = 0.5


@dataclass(frozen=True)
class Group:
    """Issues that belong together: a candidate that has no words yet."""

    points: tuple[int, ...]
    """Its rows in the `IssueSpace`, most typical first, as are its phrases and texts."""
    phrases: tuple[str, ...]
    texts: tuple[Text, ...]

    def repeats(self, other: "Group") -> bool:
        """Whether most of the points of either are those of both."""
        own, others = set(self.points), set(other.points)
        return 2 * len(own & others) > len(own | others)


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
        self.contexts = [readable(text.text) for text in texts]
        self._meanings: dict[str, Vectors] = {}
        names = proper_names(self.contexts)
        self.sound = np.array(
            [not phrase_fault(issue.phrase, target, names) for issue in self.issues], dtype=bool
        )
        """Which points have a phrase that could name a dimension. The others follow their texts."""
        self.vectors = self._locate() if self.issues else np.zeros((0, 1), np.float32)

    def centre(self, points: Sequence[int] | Rows) -> Vectors:
        return unit(self.vectors[np.asarray(points)].sum(axis=0))

    def text_numbers(self, points: Sequence[int] | Rows) -> set[int]:
        return set(self.owners[np.asarray(points)].tolist())

    def group(self, points: Iterable[int]) -> Group:
        rows = np.array(sorted(set(points)), dtype=np.intp)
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

    def nameable(self) -> list[int]:
        """The points whose phrase is sound, and more than a hashtag of its text spelled out."""
        sound = {int(p): self.issues[p].phrase.lower() for p in np.flatnonzero(self.sound)}
        untagged = {
            phrase
            for point, phrase in sound.items()
            if "#" + "".join(words(phrase)) not in self.texts[self.owners[point]].text.lower()
        }
        return [point for point, phrase in sound.items() if phrase in untagged]

    def meanings(self, strings: Sequence[str]) -> Vectors:
        """What each string says beyond the target, which every text is about."""
        return unit(self._beyond_target([without(string, self.target) for string in strings]))

    def affinity(self, names: Sequence[str]) -> Vectors:
        """Names by points: from 0 to 1, how far the point's phrase means the same."""
        if not self.issues:
            return np.zeros((len(names), 0), np.float32)
        nearness = self.meanings(names) @ self.meanings([i.phrase for i in self.issues]).T
        return np.clip((nearness - _UNRELATED) / (_SYNONYM - _UNRELATED), 0, 1)

    def around(self, names: Sequence[str]) -> Vectors:
        """For each name, the centre of the points whose phrases are like it."""
        affinity = self.affinity(names)
        anchoring = np.minimum(affinity.max(axis=1, initial=0, keepdims=True) / _ANCHORED, 1)
        return np.asarray(anchoring * unit(affinity**2 @ self.vectors))

    def text_nearness(self, names: Sequence[str]) -> Vectors:
        """Names by texts: how near the text's nearest issue is. -1 for a text with no issue."""
        return self.by_text(self.around(names) @ self.vectors.T, otherwise=-1)

    def by_text(self, by_point: Vectors, *, otherwise: float) -> Vectors:
        """Rows that have a value for each point, as the largest value for each text."""
        largest = np.full((len(self.texts), len(by_point)), otherwise, np.float32)
        np.maximum.at(largest, self.owners, by_point.T)
        return largest.T

    def example_of(self, name: str) -> str:
        """The text that raises an issue most typically; "" if none does."""
        [nearness] = self.text_nearness([name])
        return self.contexts[nearness.argmax()] if nearness.max() > _ANCHORED else ""

    def phrases_like(self, name: str, texts: Sequence[int]) -> list[str]:
        """Those of some texts' phrases that resemble a name, nearest first."""
        [affinity] = self.affinity([name]) * np.isin(self.owners, texts) * self.sound
        nearest = (p for p in np.argsort(-affinity, kind="stable") if affinity[p] > 0)
        return list(dict.fromkeys(self.issues[point].phrase for point in nearest))

    @cached_property
    def _target(self) -> Vectors:
        return self.embedder.embed([self.target])[0]  # type: ignore[no-any-return]

    def _beyond_target(self, strings: Sequence[str]) -> Vectors:
        if new := [string for string in dict.fromkeys(strings) if string not in self._meanings]:
            with working("Embedding texts and phrases", len(new)) as advance:
                for start in range(0, len(new), _EMBEDDED_AT_ONCE):
                    vectors = self.embedder.embed(part := new[start : start + _EMBEDDED_AT_ONCE])
                    vectors = vectors - np.outer(vectors @ self._target, self._target)
                    self._meanings.update(zip(part, vectors, strict=True))
                    advance(len(part))
        return np.array([self._meanings[string] for string in strings])

    def _locate(self) -> Vectors:
        def view(strings: Sequence[str]) -> Vectors:
            vectors = self._beyond_target(strings)
            return unit(vectors - vectors.mean(axis=0))

        contexts = [without(context, self.target) for context in self.contexts]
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

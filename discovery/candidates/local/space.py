"""The issues that the model named, as points among which nearness means the same issue."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from discovery.candidates.phrases import phrase_fault, proper_names
from discovery.candidates.records import Mention
from discovery.corpus.texts import Text
from discovery.reading.nearness import Meanings, Vectors, unit
from discovery.reading.words import readable, words

Rows = NDArray[np.intp]

# How sharply a point attends to the words of its text that are nearest to it.
_ATTENTION_TEMPERATURE = 0.3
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
        """Return whether this group and `other` have most of their points in common."""
        own, others = set(self.points), set(other.points)
        return 2 * len(own & others) > len(own | others)


class IssueSpace:
    """One point for each issue of each text, so that a text can belong to several candidates.

    A point is the sum of three views: the model's phrase, the whole text, and the text's words
    nearest to those two. The phrase generalises; the others correct it where it is vague or wrong.
    """

    def __init__(
        self, texts: Sequence[Text], mentions: Sequence[Mention], meanings: Meanings
    ) -> None:
        self.target, self.texts, self.meanings = meanings.target, texts, meanings
        issues = {mention.item: mention.issues for mention in mentions}
        self.issues = [issue for text in texts for issue in issues[text.item]]
        self.owners: Rows = np.repeat(np.arange(len(texts)), [len(issues[t.item]) for t in texts])
        """Each point's text, by its place in `texts`."""
        self.plain_texts = [readable(text.text) for text in texts]
        """Without their contexts, which would gather the answers to one question."""
        self._meanings: dict[str, Vectors] = {}
        names = proper_names(self.plain_texts)
        self.sound = np.array(
            [not phrase_fault(issue.phrase, self.target, names) for issue in self.issues],
            dtype=bool,
        )
        """Which points have a phrase that could name a dimension. The others follow their texts."""
        self.vectors = self._locate() if self.issues else np.zeros((0, 1), np.float32)

    def centre(self, points: Sequence[int] | Rows) -> Vectors:
        """Return the mean direction of `points`."""
        return unit(self.vectors[np.asarray(points, dtype=np.intp)].sum(axis=0))

    def text_numbers(self, points: Sequence[int] | Rows) -> set[int]:
        """Return the places in the sample of the texts that `points` belong to."""
        return set(self.owners[np.asarray(points, dtype=np.intp)].tolist())

    def group(self, points: Iterable[int]) -> Group:
        """Return `points` as a group, with their phrases and texts."""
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
        """Return one group with all the points of `groups`."""
        return self.group(point for group in groups for point in group.points)

    def nameable(self) -> list[int]:
        """Return the points whose phrase is sound, and is not just a hashtag spelled out."""
        sound = {int(p): self.issues[p].phrase.lower() for p in np.flatnonzero(self.sound)}
        untagged = {
            phrase
            for point, phrase in sound.items()
            if "#" + "".join(words(phrase)) not in self.texts[self.owners[point]].text.lower()
        }
        return [point for point, phrase in sound.items() if phrase in untagged]

    def around(self, name: str) -> Vectors:
        """Return the centre of the points whose phrases are like `name`. It is short if few are."""
        phrases = unit(self.meanings.of([issue.phrase for issue in self.issues]))
        nearness = phrases @ unit(self.meanings.of([name])[0])
        affinity = np.clip((nearness - _UNRELATED) / (_SYNONYM - _UNRELATED), 0, 1)
        anchoring = min(affinity.max() / _ANCHORED, 1)
        return np.asarray(anchoring * unit((affinity**2 @ self.vectors).astype(np.float32)))

    def _locate(self) -> Vectors:
        def view(strings: Sequence[str]) -> Vectors:
            vectors = self.meanings.of(strings)
            return unit(vectors - vectors.mean(axis=0))

        phrases = view([issue.phrase for issue in self.issues])
        points = phrases * self.sound[:, None] + view(self.plain_texts)[self.owners]

        own_words = [self.meanings.words_of(text) for text in self.plain_texts]
        vocabulary = sorted({word for found in own_words for word in found})
        word_vectors = dict(zip(vocabulary, view(vocabulary), strict=True))
        for point, owner in zip(points, self.owners, strict=True):
            options = np.array([word_vectors[word] for word in own_words[owner]])
            point += unit(np.exp(options @ unit(point) / _ATTENTION_TEMPERATURE) @ options)
        return unit(points)

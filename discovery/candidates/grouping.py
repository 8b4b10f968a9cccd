"""Group the issues that the model named into candidate dimensions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import AgglomerativeClustering
from sklearn.preprocessing import normalize

from discovery.candidates.extract import readable
from discovery.candidates.records import Issue, Mention
from discovery.corpus.texts import Text
from discovery.models.protocols import Embedder


@dataclass(frozen=True)
class Group:
    """Issues that belong together: a candidate that has no words yet."""

    points: tuple[int, ...]
    """Its rows in the `IssueSpace`, most typical first, as are the others."""
    phrases: tuple[str, ...]
    texts: tuple[Text, ...]


class IssueSpace:
    """One point for each issue of each text."""

    def __init__(
        self, target: str, texts: Sequence[Text], mentions: Sequence[Mention], embedder: Embedder
    ) -> None:
        self.target, self.texts, self.mentions, self.embedder = target, texts, mentions, embedder
        by_item = {mention.item: mention for mention in mentions}
        pairs = [(n, issue) for n, t in enumerate(texts) for issue in by_item[t.item].issues]
        self.issues: list[Issue] = [issue for _, issue in pairs]
        self.owners = np.array([number for number, _ in pairs], dtype=int)
        self.vectors: NDArray[np.float32] = np.zeros((0, 1), dtype=np.float32)
        if pairs:
            phrases = embedder.embed([issue.phrase for issue in self.issues])
            contexts = embedder.embed([readable(text.text) for text in texts])[self.owners]
            self.vectors = normalize(
                normalize(phrases - phrases.mean(0)) + normalize(contexts - contexts.mean(0))
            )

    def group(self, points: Iterable[int]) -> Group:
        rows = np.array(sorted(set(points)))
        ordered = rows[np.argsort(-self.vectors[rows] @ self.vectors[rows].sum(0), kind="stable")]
        phrases = Counter(self.issues[row].phrase for row in ordered)
        return Group(
            points=tuple(ordered.tolist()),
            phrases=tuple(phrase for phrase, _ in phrases.most_common()),
            texts=tuple(dict.fromkeys(self.texts[owner] for owner in self.owners[ordered])),
        )

    def merge(self, groups: Iterable[Group]) -> Group:
        return self.group(point for group in groups for point in group.points)


def find_groups(space: IssueSpace, count: int, seed: int = 0) -> list[Group]:
    """At most `count` groups, best first."""
    if len(space.issues) < 2:
        return []
    labels = AgglomerativeClustering(min(count, len(space.issues))).fit_predict(space.vectors)
    groups = [space.group(np.flatnonzero(labels == label)) for label in set(labels)]
    return sorted(groups, key=lambda group: -len(group.texts))

"""The texts that a wording probably covers, at once, from embeddings alone."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from discovery.candidates.phrases import phrase_fault
from discovery.candidates.records import Mention
from discovery.candidates.space import IssueSpace
from discovery.corpus.texts import Text
from discovery.models.protocols import Embedder
from discovery.names import fold
from discovery.reading.words import content_words, readable, stems

# A text is likely from this many standard deviations above the sample's mean nearness.
_LIKELY = 1.0


class Ranking(NamedTuple):
    items: list[str]
    """Every text, the nearest first."""
    likely: list[str]
    """Those of them that stand out."""


class TextIndex:
    """A text is as near to some words as its nearest sentence, or the model's phrase for it."""

    def __init__(
        self, target: str, texts: Sequence[Text], mentions: Sequence[Mention], embedder: Embedder
    ) -> None:
        # With no issues to locate, the space embeds only what it is asked about.
        blank = [Mention(item=text.item, status="no_issue") for text in texts]
        self.space = IssueSpace(target, texts, blank, embedder)
        phrases = {m.item: [issue.phrase for issue in m.issues] for m in mentions}
        passages = [
            [*re.split(r"(?<=[.!?。])\s+", context), *phrases.get(text.item, ())]
            for text, context in zip(texts, self.space.contexts, strict=True)
        ]
        self._starts = np.cumsum([0, *map(len, passages)])[:-1]
        self._vectors = self.space.meanings([passage for own in passages for passage in own])

    def ranking(self, wording: Sequence[str]) -> Ranking:
        """`wording` is as much as there is of a name, a definition and two poles."""
        items = [text.item for text in self.space.texts]
        if not (said := [part for part in wording if part]):
            return Ranking(items, [])
        to_passages = self.space.meanings(said) @ self._vectors.T
        nearness = np.maximum.reduceat(to_passages, self._starts, axis=1).mean(axis=0)
        likely = nearness > nearness.mean() + _LIKELY * nearness.std()
        ranked = [items[n] for n in np.argsort(-nearness, kind="stable")]
        return Ranking(ranked, ranked[: likely.sum()])


def shared_issue(
    target: str, texts: Sequence[Text], mentions: Sequence[Mention], taken: Sequence[str]
) -> str:
    """A name for what some texts have in common: the phrase whose words most of them use."""
    phrases = {m.item: [issue.phrase for issue in m.issues] for m in mentions}
    said = [[readable(text.text), *phrases.get(text.item, ())] for text in texts]
    uses = Counter(stem for own in said for stem in stems(" ".join(own)) - stems(target))
    named = [phrase for _, *own in said for phrase in own]
    words = sorted((word for text, *_ in said for word in content_words(text)), key=len)[::-1]
    free = (
        option
        for option in [*named, *words]
        if not phrase_fault(option, target) and fold(option) not in map(fold, taken)
    )
    return max(free, key=lambda o: (max(uses[s] for s in stems(o)), named.count(o)), default="")

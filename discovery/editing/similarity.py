"""Quick guesses from similar words: the texts near a wording, and a name for a group of texts.

Neither says on which side a text stands. Only the reader does.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from discovery.candidates.phrases import phrase_fault
from discovery.candidates.records import Mention
from discovery.corpus.texts import Text
from discovery.models.protocols import Embedder
from discovery.names import fold
from discovery.reading.nearness import NEAR, Meanings, Nearness
from discovery.reading.queries import Wording
from discovery.reading.words import content_words, readable, stems


class TextIndex:
    """The embedded sample.

    Args:
        target: What every text is about, which therefore counts for nothing.
        texts: The sample.
        embedder: The embedding model.
    """

    def __init__(self, target: str, texts: Sequence[Text], embedder: Embedder) -> None:
        self._items = [text.item for text in texts]
        self._nearness = Nearness(Meanings(target, embedder), [text.text for text in texts])

    def likely_items(self, wording: Wording) -> list[str]:
        """Return the texts that are near to `wording`, the nearest first."""
        if not (wording.name or wording.definition or wording.favor or wording.against):
            return []
        nearness = self._nearness.of(self._nearness.sample, wording)
        return [self._items[n] for n in np.argsort(-nearness, kind="stable") if nearness[n] > NEAR]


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

"""Name each group with its own phrases. A small model asked for a name copies or repeats."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from discovery.candidates.space import Group, IssueSpace, Vectors
from discovery.candidates.words import stems, words

_LONGEST_NAME = 5
_OPTIONS = 6
# A single word, or a phrase that leans on the target's words, tends to say too little.
_VAGUE_WEIGHT = 0.6
# Phrases this near, by cosine, say the same thing. Less is enough if they start with one word.
_SYNONYMS = 0.7
_VARIANTS = 0.6


def name_groups(space: IssueSpace, groups: Sequence[Group]) -> list[str | None]:
    """A distinct name for each group; None for one that only repeats those before it."""
    phrases = _nameable(space)
    if not (distinct := sorted(set(phrases.values()))):
        return [None] * len(groups)
    vectors = dict(zip(distinct, space.embedder.embed(distinct), strict=True))
    options = [_options(space, group, phrases, vectors) for group in groups]
    taken: list[str] = []

    def take(wanted: Iterable[str]) -> str | None:
        for phrase in wanted:
            if not any(_repeats(phrase, other, vectors) for other in taken):
                taken.append(phrase)
                return phrase
        return None

    # Every group gets its first phrase before any gets a second.
    heads = [take(own) for own in options]
    names: list[str | None] = []
    for head, own in zip(heads, options, strict=True):
        second = head and take(p for p, texts in own.items() if texts > 1 and _fits(head, p))
        names.append(f"{head} and {second}" if second else head)
    return names


def _nameable(space: IssueSpace) -> dict[int, str]:
    """By point, the phrases that are sound, short, and more than a hashtag spelled out."""
    sound = {int(p): space.issues[p].phrase.lower() for p in np.flatnonzero(space.sound)}
    untagged = {
        phrase
        for point, phrase in sound.items()
        if "#" + "".join(words(phrase)) not in space.texts[space.owners[point]].text.lower()
    }
    usable = {phrase for phrase in untagged if len(phrase.split()) <= _LONGEST_NAME}
    return {point: phrase for point, phrase in sound.items() if phrase in usable}


def _options(
    space: IssueSpace, group: Group, phrases: Mapping[int, str], vectors: Mapping[str, Vectors]
) -> dict[str, int]:
    """The group's phrases that could be its name, best first, with how many texts gave each."""
    if not (points := [point for point in group.points if point in phrases]):
        return {}
    typicality = np.maximum(space.vectors[points] @ space.centre(group.points), 1e-3)
    inside = np.average([vectors[phrases[point]] for point in points], axis=0, weights=typicality)
    overall = np.mean([vectors[phrase] for phrase in phrases.values()], axis=0)
    counts = Counter(phrases[point] for point in points)

    def merit(phrase: str) -> float:
        """Given often, and nearer in meaning to this group's phrases than to all phrases."""
        is_vague = " " not in phrase or stems(phrase) & stems(space.target)
        weight = _VAGUE_WEIGHT if is_vague else 1
        return float(weight * counts[phrase] ** 0.5 * vectors[phrase] @ (inside - overall / 2))

    return {p: counts[p] for p in sorted(counts, key=merit, reverse=True)[:_OPTIONS]}


def _repeats(one: str, other: str, vectors: Mapping[str, Vectors]) -> bool:
    if stems(one) <= stems(other) or stems(other) <= stems(one):
        return True  # "moral values" only adds a word to "morality"
    same_start = one.split()[0] == other.split()[0]
    return bool(vectors[one] @ vectors[other] > (_VARIANTS if same_start else _SYNONYMS))


def _fits(head: str, second: str) -> bool:
    both = f"{head} {second}".split()
    return len(both) < _LONGEST_NAME and "and" not in both and not stems(head) & stems(second)

"""Name each group with its own phrases. A small model asked for a name copies or repeats."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from discovery.candidates.local.space import Group, IssueSpace
from discovery.reading.words import stems

_LONGEST_NAME = 5
_OPTIONS = 6
# A single word, or a phrase that leans on the target's words, tends to say too little.
_VAGUE_WEIGHT = 0.6
# Phrases this near, by cosine, say the same thing. Less is enough if they start with one word.
_SYNONYMS = 0.7
_VARIANTS = 0.6
# Groups with no phrase to tell them apart are one if their centres are this near.
_TWINS = 0.3


def name_groups(space: IssueSpace, groups: Sequence[Group]) -> dict[Group, str]:
    """Return a distinct name for each of `groups`. One that only repeats a larger one joins it."""
    if not (phrases := _nameable(space)):
        return {}
    namer = _Namer(space, phrases)
    heads: dict[str, Group] = {}
    for group in groups:
        options = namer.options(group)
        head = namer.take(options)
        if not head and (twin := _twin(space, group, heads)):
            heads[twin] = space.merge([heads[twin], group])
        # Its texts are its own, so it is the embedding model that cannot tell the phrases apart.
        elif head := head or namer.take(options, by_meaning=False):
            heads[head] = group
    # Every group has its first phrase before any gets a second.
    names = {}
    for head, group in sorted(heads.items(), key=lambda pair: -len(pair[1].texts)):
        repeated = (phrase for phrase, texts in namer.options(group).items() if texts > 1)
        second = namer.take(phrase for phrase in repeated if _fits(head, phrase))
        names[group] = f"{head} and {second}" if second else head
    return names


class _Namer:
    """Ranks a group's phrases, and hands out each meaning once."""

    def __init__(self, space: IssueSpace, phrases: Mapping[int, str]) -> None:
        self._space, self._phrases = space, phrases
        distinct = [space.target, *sorted(set(phrases.values()))]
        self._vectors = dict(zip(distinct, space.meanings.embedder.embed(distinct), strict=True))
        self._overall = np.mean([self._vectors[phrase] for phrase in phrases.values()], axis=0)
        self._taken: list[str] = []

    def options(self, group: Group) -> dict[str, int]:
        """Return the phrases that could name `group`, best first, each with its count."""
        if not (points := [point for point in group.points if point in self._phrases]):
            return {}
        own = [self._phrases[point] for point in points]
        typicality = np.maximum(self._space.vectors[points] @ self._space.centre(points), 1e-3)
        inside = np.average([self._vectors[phrase] for phrase in own], axis=0, weights=typicality)
        counts = Counter(own)

        def merit(phrase: str) -> float:
            """Given often, and nearer in meaning to this group's phrases than to all phrases."""
            is_vague = " " not in phrase or stems(phrase) & stems(self._space.target)
            nearness = self._vectors[phrase] @ (inside - self._overall / 2)
            return float((_VAGUE_WEIGHT if is_vague else 1) * counts[phrase] ** 0.5 * nearness)

        return {p: counts[p] for p in sorted(counts, key=merit, reverse=True)[:_OPTIONS]}

    def take(self, phrases: Iterable[str], *, by_meaning: bool = True) -> str | None:
        """Return the first of `phrases` that repeats neither one taken before nor the target."""
        for phrase in phrases:
            repeats = any(_extends(phrase, other) for other in self._taken)
            if not repeats and not (by_meaning and self._has_synonym(phrase)):
                self._taken.append(phrase)
                return phrase
        return None

    def _has_synonym(self, phrase: str) -> bool:
        return any(
            self._vectors[phrase] @ self._vectors[other]
            > (_VARIANTS if phrase.split()[0] == other.split()[0] else _SYNONYMS)
            for other in [self._space.target, *self._taken]
        )


def _nameable(space: IssueSpace) -> dict[int, str]:
    phrases = {point: space.issues[point].phrase.lower() for point in space.nameable()}
    return {p: phrase for p, phrase in phrases.items() if len(phrase.split()) <= _LONGEST_NAME}


def _twin(space: IssueSpace, group: Group, named: Mapping[str, Group]) -> str | None:
    centre = space.centre(group.points)
    nearness = {name: float(centre @ space.centre(other.points)) for name, other in named.items()}
    twins = [name for name in named if nearness[name] > _TWINS]
    return max(twins, key=nearness.__getitem__, default=None)


def _extends(one: str, other: str) -> bool:
    """Whether either phrase only adds words to the other, as "moral values" does to "morality"."""
    return stems(one) <= stems(other) or stems(other) <= stems(one)


def _fits(head: str, second: str) -> bool:
    both = f"{head} {second}".split()
    return len(both) < _LONGEST_NAME and "and" not in both and not stems(head) & stems(second)

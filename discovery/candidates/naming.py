"""Name each group with its own phrases. A small model asked for a name copies or repeats."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from discovery.candidates.space import Group, IssueSpace
from discovery.candidates.words import stems

_LONGEST_NAME = 5
_OPTIONS = 8
# One word, such as "rights", is usually too vague to annotate.
_ONE_WORD_WEIGHT = 0.7
# Phrases this near, by cosine, say the same thing.
_SYNONYMS = 0.7


def name_groups(space: IssueSpace, groups: Sequence[Group]) -> list[str | None]:
    """A distinct name for each group; None for one that only repeats those before it."""
    options = [_options(space, group) for group in groups]
    if not (phrases := sorted({phrase for own in options for phrase in own})):
        return [None] * len(groups)
    vectors = dict(zip(phrases, space.embedder.embed(phrases), strict=True))
    taken: list[str] = []

    def take(wanted: Iterable[str]) -> str | None:
        for phrase in wanted:
            if not any(
                same_words(phrase, other) or vectors[phrase] @ vectors[other] > _SYNONYMS
                for other in taken
            ):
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


def same_words(one: str, other: str) -> bool:
    """Whether one phrase only adds words to the other, as "moral values" does to "morality"."""
    return stems(one) <= stems(other) or stems(other) <= stems(one)


def _options(space: IssueSpace, group: Group) -> dict[str, int]:
    """The group's phrases that could be its name, best first, with how many texts gave each."""
    centre = space.centre(group.points)
    nearness = defaultdict(list)
    for point in group.points:
        phrase = space.issues[point].phrase.lower()
        if space.sound[point] and len(phrase.split()) <= _LONGEST_NAME:
            nearness[phrase].append(float(space.vectors[point] @ centre))
    everywhere = Counter(issue.phrase.lower() for issue in space.issues)

    def merit(phrase: str) -> float:
        """Typical of the group, given often in it, and seldom outside it."""
        weight = 1 if " " in phrase else _ONE_WORD_WEIGHT
        return float(weight * sum(nearness[phrase]) / everywhere[phrase] ** 0.5)

    return {p: len(nearness[p]) for p in sorted(nearness, key=merit, reverse=True)[:_OPTIONS]}


def _fits(head: str, second: str) -> bool:
    both = f"{head} {second}".split()
    return len(both) < _LONGEST_NAME and "and" not in both and not stems(head) & stems(second)

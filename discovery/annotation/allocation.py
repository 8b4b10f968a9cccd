"""Who reads which texts, and in what order."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations

from discovery.files.text import text_hash


def shuffled(names: Iterable[str], *seed: object) -> list[str]:
    """An order that depends on `seed` alone, and is the same in every version of Python."""
    return sorted(names, key=lambda name: text_hash(" ".join(map(str, [*seed, name]))))


def spread(
    items: Sequence[str],
    annotators: Sequence[str],
    per_text: int,
    seed: int,
    earlier: Mapping[str, Collection[str]],
) -> dict[str, list[str]]:
    """Share out `items` until each has `per_text` readers, counting the `earlier` ones.

    Loads differ by at most one text. Among the least loaded, a text goes to whoever has shared
    fewest texts with its other readers, so that no fixed teams form.
    """
    shares: dict[str, list[str]] = {annotator: [] for annotator in annotators}
    shared = Counter[frozenset[str]]()
    for item in shuffled(items, seed):
        readers = [name for name, theirs in earlier.items() if item in theirs]
        free = shuffled(annotators, seed, item)
        while free and len(readers) < per_text:
            ranks = {
                name: (len(shares[name]), sum(shared[frozenset({name, r})] ** 2 for r in readers))
                for name in free
            }
            chosen = min(free, key=ranks.__getitem__)
            free.remove(chosen)
            readers.append(chosen)
            shares[chosen].append(item)
        shared.update(map(frozenset, combinations(readers, 2)))
    return shares

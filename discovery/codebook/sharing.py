"""The dimensions that several targets' codebooks share, by having the same id."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from discovery.codebook.consolidation import WORDING, Entry
from discovery.codebook.model import Codebook, Dimension
from discovery.errors import listing
from discovery.names import fold


def shared_dimensions(books: Sequence[Codebook]) -> dict[str, list[Codebook]]:
    """Return those of `books` that have a dimension, for each id that is in several."""
    holders: dict[str, list[Codebook]] = {}
    for book in books:
        for dimension in book.dimensions:
            holders.setdefault(dimension.id, []).append(book)
    return {id: own for id, own in holders.items() if len(own) > 1}


def sharing_warnings(books: Sequence[Codebook]) -> Iterator[str]:
    """Yield a sentence for each way in which `books` ask a question that they share differently.

    The sentences quote no wording, so an export without texts can hold them.
    """
    yield from wording_warnings(books)
    by_scale: dict[frozenset[str], list[str]] = {}
    for book in books:
        by_scale.setdefault(frozenset(book.categories), []).append(book.target)
    if len(by_scale) > 1:
        scales = [f"{listing(who)} ({', '.join(sorted(own))})" for own, who in by_scale.items()]
        yield (
            f"The answers on offer differ between {' and '.join(scales)}. A side's share depends "
            "on what else could be chosen, so their differences may come from that."
        )


def wording_warnings(books: Sequence[Codebook]) -> Iterator[str]:
    """Yield a sentence on each shared dimension that `books` word differently, or turn round."""
    for id, holders in shared_dimensions(books).items():
        asked = {book.target: _dimension(book, id) for book in holders}
        if parts := reworded_parts(list(asked.values())):
            alike: dict[tuple[str, ...], list[str]] = {}
            for target, dimension in asked.items():
                alike.setdefault(_words(dimension), []).append(target)
            groups = (" / ".join(map(repr, targets)) for targets in alike.values())
            yield (
                f"The wording of the shared dimension {id!r} differs between "
                f"{' and '.join(groups)} (in: {', '.join(parts)}), so a difference in its shares "
                "may come from the wording."
            )
        for one, other in combinations(asked, 2):
            if asked[one].has_opposite(asked[other].favor, asked[other].against):
                yield (
                    f"On {id!r}, a position that is in favor of {one!r} is against {other!r}, or "
                    "the reverse. The same side there is the opposite opinion."
                )


def reworded_parts(dimensions: Sequence[Dimension | Entry]) -> list[str]:
    """Return the parts of the wording, such as `definition`, in which the `dimensions` differ."""
    by_part = zip(*map(_words, dimensions), strict=True)
    return [part for part, words in zip(WORDING, by_part, strict=True) if len(set(words)) > 1]


def _dimension(book: Codebook, id: str) -> Dimension:
    return next(dimension for dimension in book.dimensions if dimension.id == id)


def _words(dimension: Dimension | Entry) -> tuple[str, ...]:
    return tuple(fold(getattr(dimension, part)).rstrip(".") for part in WORDING)

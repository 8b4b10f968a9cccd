"""Comparing and checking the names that people type for columns, annotators and rounds."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, count

from discovery.errors import InputError

_USABLE = re.compile(r"""[^\W_][^\x00-\x1f/\\:*?"<>|,]{0,59}(?<!\.)""")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST_SLUG = 40


@lru_cache(maxsize=4096)  # a table repeats its names on every row
def fold(name: str) -> str:
    """Return `name` in a form for comparison, without differences of case, spacing or encoding."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\ufeff", "").split()).casefold()


class Names:
    """A set of names, starting with those `known`, in which `Ana ` and `ana` are the same."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known: dict[str, str] = {}
        for name in dict.fromkeys(known):
            self.spell(name)

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._known

    def spell(self, name: str) -> str:
        """Return the spelling with which `name` was first seen, adding it if it is new."""
        return self._known.setdefault(fold(name), " ".join(name.split()))


def as_list(names: Sequence[str] | None) -> list[str] | None:
    """Return `names` as a list. A single string is one name, not a sequence of letters."""
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


def file_safe(name: str, option: str) -> str:
    """Check that a name can be a file's name on every system.

    Args:
        name: The name of an annotator or a round.
        option: The flag that gave it, for the error message.

    Returns:
        The name, unchanged.

    Raises:
        InputError: Some system would refuse the name.
    """
    if not _USABLE.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        raise InputError(
            f"{option}: {name!r} cannot name a file on every system. Start it with a letter or a "
            "digit, and use up to 60 letters, digits, hyphens and underscores."
        )
    return name


def slugs(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return a file's name for each of `names`, such as `joe-biden`, that is none of `taken`."""
    used, result = set(map(fold, taken)), []
    for name in names:
        # Marks stay, since many scripts write their vowels with them.
        kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in fold(name))
        stem = "-".join("".join(kept).split())[:_LONGEST_SLUG].rstrip("-") or "target"
        options = chain([stem], (f"{stem}-{number}" for number in count(2)))
        free = (own for own in options if own not in used and not _WINDOWS_DEVICE.fullmatch(own))
        result.append(next(free))
        used.add(result[-1])
    return result


def claim_column(name: str, taken: set[str]) -> str:
    """Return a corpus column's `name`, after `corpus_` if need be, and add its fold to `taken`."""
    while fold(name) in taken:
        name = f"corpus_{name}"
    taken.add(fold(name))
    return name

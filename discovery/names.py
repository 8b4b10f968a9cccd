"""Comparing and checking the names that people type for columns, annotators and rounds."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from discovery.errors import InputError

_USABLE = re.compile(r"""[^\W_][^\x00-\x1f/\\:*?"<>|,]{0,59}(?<!\.)""")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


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


def claim_column(name: str, taken: set[str]) -> str:
    """Return a corpus column's `name`, after `corpus_` if need be, and add its fold to `taken`."""
    while fold(name) in taken:
        name = f"corpus_{name}"
    taken.add(fold(name))
    return name

"""Recognising the marks and codes that stand for a missing answer."""

import re
from collections.abc import Mapping
from functools import lru_cache

from discovery.files.tables.cells import as_number, unlisted
from discovery.scale import NOT_ADDRESSED, SKIP, plain, spelled

# What programs write for an empty cell or a failed formula. No category has such a name.
_NOTHING = re.compile(r"#(n/a|nv|null!|value!|ref!|div/0!|name\?|num!)|nan|<na>|null|\\n")
_DOUBTFUL_WORDS = ("x", "dk", "missing", "blank", "empty", "no answer", "not answered", "refused")
_HIGH_CODE = re.compile(r"9|([6-9])\1+|9+[678]")


def is_nothing(cell: str) -> bool:
    """Return whether `cell` is a program's mark for an empty cell, such as `NaN` or `#N/A`."""
    return bool(_NOTHING.fullmatch(plain(cell)))


@lru_cache(maxsize=4096)
def answer_key(cell: str) -> str:
    """Return the standard spelling of the undeclared answer in `cell`, or "" if it is missing."""
    key = plain(unlisted(cell.strip()))
    # No initials here: with no codebook, an "n" is as likely to mean no.
    meaning = spelled(key, [NOT_ADDRESSED, SKIP], initials=False)
    if meaning == SKIP or is_nothing(key):
        return ""
    return meaning or key


def doubtful_marks(uses: Mapping[str, int]) -> list[str]:
    """Return the answers that may stand for a missing one, given how many `uses` each has."""
    numbers = {answer: n for answer in uses if (n := as_number(answer)) is not None}
    if 2 * sum(uses[answer] for answer in numbers) < sum(uses.values()):
        doubtful = list(numbers)  # a number among words
    else:
        doubtful = _outlying_codes(numbers)
    # Signs are answers where they are the scale, as + and - can be.
    signs = [answer for answer in uses if not any(map(str.isalnum, answer))]
    if "+" not in signs and len(signs) < len(uses):
        doubtful += signs
    words = [answer for answer in uses if answer in _DOUBTFUL_WORDS]
    if words != ["x"] or "y" not in uses:  # beside y, x is a category
        doubtful += words
    return doubtful


def _outlying_codes(numbers: Mapping[str, float]) -> list[str]:
    """Return codes such as 9, 99 and -1 if they lie apart from the steps of the scale."""
    scale: list[float] = []
    codes = []
    for answer in sorted(numbers, key=lambda answer: numbers[answer]):
        if _HIGH_CODE.fullmatch(answer) and scale and numbers[answer] - scale[-1] >= 2:
            codes.append(answer)
        elif numbers[answer] >= 0:
            scale.append(numbers[answer])
    if not scale:
        return codes
    top = max(scale)
    below = {answer: -number for answer, number in numbers.items() if number < 0}
    for answer, depth in below.items():
        # A scale with negative steps is about symmetric, as -2 to 2 is.
        is_lone_negative = len(below) == 1 and top >= 2 and depth != top
        if depth > top + 1 or is_lone_negative:
            codes.append(answer)
    return codes

"""Which of the allowed answers a typed cell means."""

import re
import unicodedata
from collections.abc import Sequence

from discovery.config import NOT_ADDRESSED, SKIP
from discovery.files.tables import fold

_ALSO_WRITTEN = {
    NOT_ADDRESSED: (
        "na",
        "n.a.",
        "n.a",
        "n / a",
        "not addressed",
        "not_addressed",
        "not applicable",
    ),
    SKIP: ("skipped",),
}


def plain(answer: str) -> str:
    """An answer without its case, stray spaces, wide letters, full stop and British spelling."""
    folded = fold(unicodedata.normalize("NFKC", answer)).replace("favour", "favor")
    return re.sub(r"(?<=[^\W\d]{2})\.$", "", folded)


def match_answer(cell: str, answers: Sequence[str]) -> str | None:
    """The one of `answers` that `cell` spells, or is the initial of; None if none or several."""
    typed = plain(cell)
    for matches in (
        [answer for answer in answers if fold(answer) == fold(cell)],
        [answer for answer in answers if plain(answer) in (typed, typed.removesuffix("."))],
        [answer for answer in answers if typed in _ALSO_WRITTEN.get(answer, ())],
        [answer for answer in answers if typed.isalpha() and plain(answer)[0] == typed],
    ):
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None

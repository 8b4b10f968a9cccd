"""Signs that returned answers are copies, which would pass for agreement."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from discovery.annotation.records import Annotation
from discovery.annotation.revisions import History
from discovery.errors import InputError
from discovery.progress import log

ENOUGH = 30  # answers; fewer are too often alike by honest agreement


def warn_of_twins(new: Sequence[Annotation], stored: Sequence[Annotation]) -> None:
    """Two people's answers, the same text by text or, pasted over another order, row by row."""
    sheets: dict[tuple[str, str | None], dict[tuple[str, str], str]] = defaultdict(dict)
    for record in (*stored, *new):
        sheets[record.annotator, record.source_hash][record.item, record.question] = record.response
    arrived = {(record.annotator, record.source_hash) for record in new}
    long = [key for key, answers in sheets.items() if len(answers) >= ENOUGH]
    for one, other in combinations(long, 2):
        if one[0] == other[0] or not {one, other} & arrived:
            continue
        a, b = sheets[one], sheets[other]
        if a == b or list(a.values()) == list(b.values()):
            log.warning(
                "%r and %r have %d identical answers, %s. Check that neither is a copy.",
                *(one[0], other[0], len(a), "text by text" if a == b else "row by row"),
            )


def refuse_old_columns(
    new: Sequence[Annotation], stored: Sequence[Annotation], history: History
) -> None:
    """A plain table has no version, so a stale column could pass for answers to a new meaning."""
    old = {(record.annotator, record.item, record.question): record for record in stored}
    repeats: dict[tuple[str, int, int], list[bool]] = defaultdict(list)
    for record in new:
        was = old.get((record.annotator, record.item, record.question))
        if was and not record.packet and history.meaning(was) != history.meaning(record):
            key = record.question, was.codebook, record.codebook
            repeats[key].append(was.response == record.response)
    for (question, then, now), same in repeats.items():
        if all(same):
            raise InputError(
                f"The answers on {question!r} all repeat those given under codebook v{then}, where "
                f"it meant something else than in v{now}. Nothing was stored. Say which version "
                f"they were given under: --codebook {then} or --codebook {now}."
            )

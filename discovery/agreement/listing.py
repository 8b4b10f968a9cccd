"""The texts that a person should read, each with everyone's answers and notes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from discovery.agreement.disputes import Particulars, sort_disputes
from discovery.agreement.target import TargetAgreement
from discovery.scale import NOT_ADDRESSED, SKIP

NOTED = "noted"
"""The kind of a text that nobody disputes, but somebody has left a note on."""


@dataclass(frozen=True)
class ListedText:
    item: str
    source_id: str
    text: str
    answers: dict[str, list[str]]
    """Each annotator's, for each question: a category, `N/A`, `skip`, or empty for none."""
    notes: dict[str, str]
    conflicts: bool
    """Whether anyone found one dimension in favor and another against."""


def with_particulars(target: TargetAgreement, particulars: Particulars) -> TargetAgreement:
    return replace(target, _particulars=particulars)


def listed_texts(target: TargetAgreement) -> Iterator[tuple[str, int, Iterator[ListedText]]]:
    """For each kind of dispute, and for `NOTED`: how many texts it has, and those texts."""
    coded, known, sides = target._answers, target._particulars, target._sides
    by_kind = sort_disputes(coded, sides)
    # Someone who skipped every question of a text has no row among the answers.
    others: dict[str, set[str]] = defaultdict(set)
    for item, annotator, *_ in (*known.notes, *known.skips):
        others[item].add(annotator)
    noted = {item for item, _ in known.notes}
    has_note = np.flatnonzero([item in noted for item in coded.items])
    by_kind[NOTED] = np.setdiff1d(has_note, np.concatenate([*by_kind.values()]))

    signs = coded.signs(sides)[:, 1:] if sides else np.zeros((len(coded.codes), 0))
    conflicts = coded.per_text(np.asarray((signs > 0).any(axis=1) & (signs < 0).any(axis=1))) > 0
    starts = np.searchsorted(coded.item, np.arange(len(coded.items) + 1)).tolist()
    words = (*coded.categories, NOT_ADDRESSED, "")  # the codes -2 and -1 count from the end

    def listed(number: int) -> ListedText:
        item, rows = coded.items[number], slice(starts[number], starts[number + 1])
        given = dict.fromkeys(others.get(item, ()), [-1] * len(coded.questions))
        for annotator, codes in zip(coded.annotator[rows], coded.codes[rows].tolist(), strict=True):
            given[coded.annotators[annotator]] = codes
        answers = {
            name: [
                words[code] or SKIP * ((item, name, question) in known.skips)
                for question, code in zip(coded.questions, given[name], strict=True)
            ]
            for name in sorted(given)
        }
        notes = {name: note for name in answers if (note := known.notes.get((item, name)))}
        source_id, text = known.source_ids.get(item, item), target._texts.get(item, "")
        return ListedText(item, source_id, text, answers, notes, bool(conflicts[number]))

    for kind, numbers in by_kind.items():
        yield kind, len(numbers), map(listed, numbers.tolist())

"""Sort the texts that annotators disagree on by what they disagree about."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.agreement.answers import NOT_ADDRESSED_CODE, Answers
from discovery.agreement.conflict import complete_profiles
from discovery.agreement.terms import Flags, Ints
from discovery.scale import NOT_ADDRESSED

KINDS = ("addressed", "direction", "label", "label_only", "strength")


@dataclass(frozen=True)
class Particulars:
    """What a reader of the texts wants to know, and no figure uses."""

    source_ids: Mapping[str, str] = field(default_factory=dict)
    notes: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By item and annotator."""
    skips: Collection[tuple[str, str, str]] = frozenset()
    """Item, annotator and question."""


def sort_disputes(given: Answers, poles: tuple[str, str] | None) -> dict[str, Ints]:
    """The disputed texts of each kind, the most divided labels first.

    A text is of one kind. A dispute on direction outranks one on whether a dimension is addressed.
    Only an ordered scale with poles has the last kind.
    """
    answers = given.by_side(poles)
    direction = np.zeros(len(answers.items), dtype=bool)
    addressed = direction.copy()
    for dimension in answers.dimensions:
        counts = answers.counts(dimension)
        passed_over = answers.per_text(answers.codes[:, dimension] == NOT_ADDRESSED_CODE)
        direction |= is_split(counts)
        addressed |= (passed_over > 0) & counts.any(axis=1)

    labels = answers.counts(0)
    label = is_split(labels) & ~direction & ~addressed
    # "Same dimensions" is only known of annotators who answered them all.
    profiled = is_split(answers.counts(0, rows=complete_profiles(answers))) & bool(
        answers.dimensions
    )
    kinds = [addressed & ~direction, direction, label & profiled, label & ~profiled]
    if answers is not given:
        steps = [is_split(given.counts(q)) for q in range(len(given.questions))]
        kinds.append(np.any(steps, axis=0) & ~np.any(kinds, axis=0))

    dissent = (labels.sum(axis=1) - labels.max(axis=1, initial=0)) / labels.sum(axis=1).clip(1)
    order = np.argsort(-dissent, kind="stable")
    return {kind: order[texts[order]] for kind, texts in zip(KINDS, kinds, strict=False)}


def disputed_answers(
    answers: Answers, poles: tuple[str, str] | None, texts: Mapping[str, str], limit: int | None
) -> pd.DataFrame:
    """A row for each disputed text and annotator, indexed by kind, item, text and annotator."""
    by_kind = [items[:limit] for items in sort_disputes(answers, poles).values()]
    listed = np.concatenate(by_kind)
    rank = np.full(len(answers.items), -1)
    rank[listed] = np.arange(len(listed))
    rows = np.flatnonzero(rank[answers.item] >= 0)
    rows = rows[np.argsort(rank[answers.item[rows]], kind="stable")]

    def spelled(names: Iterable[str], positions: Ints) -> NDArray[np.object_]:
        return np.array(list(names), dtype=object)[positions]

    kind = np.repeat(np.arange(len(by_kind)), [len(items) for items in by_kind])
    index = {
        "kind": spelled(KINDS, kind[rank[answers.item[rows]]]),
        "item": spelled(answers.items, answers.item[rows]),
        "text": spelled((texts.get(item, "") for item in answers.items), answers.item[rows]),
        "annotator": spelled(answers.annotators, answers.annotator[rows]),
    }
    # The codes for not addressed and missing, -2 and -1, count from the end.
    given = spelled((*answers.categories, NOT_ADDRESSED, ""), answers.codes[rows])
    return pd.DataFrame(
        given,
        index=pd.MultiIndex.from_frame(pd.DataFrame(index, dtype=object)),
        columns=list(answers.questions),
        dtype=object,
    )


def is_split(counts: Ints) -> Flags:
    return np.asarray(np.count_nonzero(counts, axis=1) > 1)

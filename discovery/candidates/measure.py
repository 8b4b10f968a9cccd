"""Turn described groups into candidates, with what a reviewer needs to judge them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from discovery.candidates.advice import candidate_notes, run_warnings
from discovery.candidates.drafts import Draft
from discovery.candidates.records import Candidate, Discovery, TextCounts
from discovery.candidates.space import Group, IssueSpace
from discovery.candidates.stability import stability
from discovery.candidates.words import words

# The cosine of two centres from which a merge is suggested.
_MERGE_NEARNESS = 0.6
_PHRASES_KEPT = 10
_LONGEST_ID = 40
# An id becomes a spreadsheet column, beside these.
_OTHER_COLUMNS = ("packet", "item", "text", "label", "note", "target", "annotator")


def measure(
    space: IssueSpace, groups: Sequence[Group], drafts: Sequence[Draft], seed: int = 0
) -> Discovery:
    """One candidate for each group and its draft, in the order given."""
    ids = distinct_ids([draft.name for draft in drafts])
    recurrences, saturation = stability(space, groups, seed)
    candidates = []
    for number, (group, draft) in enumerate(zip(groups, drafts, strict=True)):
        nearest, nearness = _nearest(space, groups, number)
        favor_items, against_items = _sides(space, group)
        candidate = Candidate(
            id=ids[number],
            name=draft.name,
            definition=draft.definition,
            favor=draft.favor,
            against=draft.against,
            items=[text.item for text in group.texts],
            neighbour=None if nearest is None else ids[nearest],
            suggest_merge=nearness >= _MERGE_NEARNESS,
            coverage=round(len(group.texts) / len(space.texts), 4),
            recurrence=recurrences[number],
            phrases=list(group.phrases[:_PHRASES_KEPT]),
            favor_items=favor_items,
            against_items=against_items,
        )
        neighbour = None if nearest is None else drafts[nearest].name
        candidate.notes = [*draft.notes, *candidate_notes(candidate, neighbour)]
        candidates.append(candidate)
    covered = {item for candidate in candidates for item in candidate.items}
    return Discovery(
        target=space.target,
        texts=_counts(space),
        candidates=candidates,
        warnings=list(run_warnings(space)),
        uncovered=[text.item for text in space.texts if text.item not in covered],
        saturation=saturation,
    )


def distinct_ids(names: Sequence[str]) -> list[str]:
    """A lower-case slug for each name, in the name's own script."""
    ids: list[str] = []
    for name in names:
        slug = "_".join(words(re.sub("['’]", "", unicodedata.normalize("NFKC", name).casefold())))
        slug = slug[:_LONGEST_ID].rstrip("_")
        if not slug[:1].isalpha():  # a spreadsheet would make a number of it
            slug = f"dimension_{slug}".rstrip("_")
        free, number = slug, 1
        while free in ids or free in _OTHER_COLUMNS:
            number += 1
            free = f"{slug}_{number}"
        ids.append(free)
    return ids


def _nearest(space: IssueSpace, groups: Sequence[Group], number: int) -> tuple[int | None, float]:
    if len(groups) == 1:
        return None, 0
    centres = np.array([space.centre(group.points) for group in groups])
    nearness = centres @ centres[number]
    nearness[number] = -np.inf
    return int(nearness.argmax()), float(nearness.max())


def _sides(space: IssueSpace, group: Group) -> tuple[list[str], list[str]]:
    """The items on each pole. A text whose issues here point both ways is on neither."""
    sides: dict[str, set[str]] = {text.item: set() for text in group.texts}
    for point in group.points:
        if side := space.issues[point].side:
            sides[space.texts[space.owners[point]].item].add(side)
    return (
        [item for item, own in sides.items() if own == {"favor"}],
        [item for item, own in sides.items() if own == {"against"}],
    )


def _counts(space: IssueSpace) -> TextCounts:
    statuses = Counter(mention.status for mention in space.mentions)
    return TextCounts(
        sampled=len(space.texts),
        used=statuses["found"],
        no_issue=statuses["no_issue"],
        failed=statuses["failed"],
    )

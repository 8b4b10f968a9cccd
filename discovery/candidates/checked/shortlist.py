"""The issues that are worth wording and checking: those that most texts' phrases come near."""

from collections.abc import Sequence

import numpy as np

from discovery.candidates.phrases import phrase_fault
from discovery.candidates.sameness import SAME_NAME, other_than_target
from discovery.candidates.space import IssueSpace

_LONGEST_NAME = 4
# What the model proposes from the target counts as this many texts. It is also the least support
# that an issue needs, so a phrase has to recur.
_PROPOSED = 1.5
# Two issues are one if the texts around them are this near.
_SAME_TEXTS = 0.5


def shortlist(
    space: IssueSpace, proposals: Sequence[str], taken: Sequence[str], size: int
) -> list[str]:
    """At most `size` names, none of them the issue of another or of one that is `taken`."""
    options = _options(space, proposals)
    if not options or not space.issues:
        return []
    names = [*taken, *options]
    meanings, affinity, centres = space.meanings(names), space.affinity(names), space.around(names)
    proposed = {proposal.casefold() for proposal in proposals}
    bonus = np.array([_PROPOSED * (name.casefold() in proposed) for name in names])
    unclaimed, is_open = np.ones(len(space.issues), np.float32), np.ones(len(names), dtype=bool)

    def take(number: int) -> None:
        unclaimed[:] *= 1 - affinity[number]
        is_open[meanings @ meanings[number] >= SAME_NAME] = False
        is_open[centres @ centres[number] >= _SAME_TEXTS] = False
        is_open[number] = False

    for number in range(len(taken)):
        take(number)
    chosen: list[str] = []
    while len(chosen) < size:
        support = is_open * (space.by_text(affinity * unclaimed, otherwise=0).sum(axis=1) + bonus)
        if support.max() < _PROPOSED:
            break
        take(best := int(support.argmax()))
        chosen.append(names[best])
    return chosen


def _options(space: IssueSpace, proposals: Sequence[str]) -> list[str]:
    """Each spelling once, the texts' own first."""
    said = [space.issues[point].phrase for point in space.nameable()]
    proposed = [proposal for proposal in proposals if not phrase_fault(proposal, space.target)]
    spellings: dict[str, str] = {}
    for phrase in [*said, *proposed]:
        if len(phrase.split()) <= _LONGEST_NAME:
            spellings.setdefault(phrase.casefold(), phrase)
    return other_than_target(space, list(spellings.values()))

"""Of the issues that were checked, keep those that the texts bear out and that add something."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from discovery.candidates.placing import Placement
from discovery.candidates.sameness import are_one, wording_likeness
from discovery.candidates.space import IssueSpace
from discovery.candidates.stability import Refound

_FEWEST_TEXTS = 2
# What a text adds to a dimension's claim to a place, once a chosen one has it already.
_COVERED_WORTH = 0.1
# The fit of its wording from which an issue has its full worth, and what is left with no wording.
_FULL_FIT = 0.7
_UNWORDED_WORTH = 0.2
# A question that is nearly the overall stance takes only a place that no other wants.
_GENERAL_WORTH = 0.01


class _Option(NamedTuple):
    members: set[int]
    stated: set[int]
    needs: int
    """The texts in which the model must find one of its claims."""
    weight: float


class Selection:
    """Chooses among placements, on the whole sample or on a part of it."""

    def __init__(self, space: IssueSpace, placements: Sequence[Placement], count: int) -> None:
        self._count = count
        self._own = [n for n, placement in enumerate(placements) if placement.topic.own]
        self._options = [_option(placement) for placement in placements]
        self._likeness = wording_likeness(space, [(p.topic, p.dispute) for p in placements])
        self.chosen = self._choose(set(range(len(space.texts))))
        """The config's own dimensions, then at most `count` others, by their place in the list."""

    def find_again(self, kept: list[int]) -> Refound:
        texts = set(kept)
        again, borne_out = self._choose(texts), self._borne_out(texts)
        return Refound(
            recurs=[n in again and n in borne_out for n in self.chosen],
            seen=[n in borne_out for n in self.chosen],
        )

    def _choose(self, texts: set[int]) -> list[int]:
        members = [option.members & texts for option in self._options]
        chosen, left = list(self._own), self._borne_out(texts)

        def is_double(one: int, other: int) -> bool:
            return are_one(members[one], members[other], self._likeness[one, other])

        def worth(number: int) -> float:
            """A text that the model confirms counts twice."""
            covered = set().union(*(members[other] for other in chosen))
            counted = [*members[number], *(self._options[number].stated & texts)]
            added = sum(_COVERED_WORTH if text in covered else 1 for text in counted)
            return self._options[number].weight * added

        while len(chosen) < len(self._own) + self._count:
            left = [n for n in left if not any(is_double(n, other) for other in chosen)]
            if not left:
                break
            chosen.append(max(left, key=worth))
        return chosen

    def _borne_out(self, texts: set[int]) -> list[int]:
        return [
            number
            for number, (members, stated, needs, _) in enumerate(self._options)
            if len(members & texts) >= _FEWEST_TEXTS and len(stated & texts) >= needs
        ]


def _option(placement: Placement) -> _Option:
    """Wording that is far from its name has strayed, or is so general that it catches all."""
    dispute, is_proposal = placement.dispute, placement.topic.origin == "target"
    needs = _FEWEST_TEXTS if is_proposal else int(dispute is not None)
    weight = np.clip(dispute.fit / _FULL_FIT if dispute else 0, _UNWORDED_WORTH, 1)
    weight *= _GENERAL_WORTH if dispute and dispute.general else 1
    return _Option(set(placement.members), placement.stated, needs, float(weight))

"""Which texts a dimension covers and on which side, and what several dimensions cover together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from discovery.candidates.records import Candidate

Place = Literal["favor", "against", "unclear", "likely"]
"""A likely text is near to the wording, but no model has read it for that wording yet."""
Standing = Place | Literal["both", "uncovered"]

_OPPOSITE: dict[Place, Place] = {"favor": "against", "against": "favor"}


@dataclass(frozen=True)
class Cover:
    places: Mapping[str, Place] = field(default_factory=dict)
    """By item, the clearest or likeliest first."""

    @classmethod
    def of(cls, candidate: Candidate) -> Self:
        places = dict.fromkeys(candidate.favor_items, "favor")
        places |= dict.fromkeys(candidate.against_items, "against")
        places |= {item: "unclear" for item in candidate.items if item not in places}
        return cls(places)  # type: ignore[arg-type]

    def on(self, place: Place) -> list[str]:
        return [item for item, own in self.places.items() if own == place]

    @property
    def items(self) -> list[str]:
        """The texts that are known to raise it."""
        return [item for item, place in self.places.items() if place != "likely"]

    def swapped(self) -> "Cover":
        return Cover({item: _OPPOSITE.get(place, place) for item, place in self.places.items()})


def merged(covers: Iterable[Cover]) -> Cover:
    """As one dimension. A text that the parts put on opposite sides is on no clear one."""
    return Cover(
        {
            item: "unclear" if standing == "both" else standing
            for item, standing in standings(covers).items()
            if standing != "uncovered"
        }
    )


def standings(covers: Iterable[Cover], items: Sequence[str] = ()) -> dict[str, Standing]:
    """Each text under all the dimensions. It is on `both` sides where they conflict."""
    places: dict[str, set[Place]] = defaultdict(set, {item: set() for item in items})
    for cover in covers:
        for item, place in cover.places.items():
            places[item].add(place)
    return {item: _standing(own) for item, own in places.items()}


def _standing(places: set[Place]) -> Standing:
    if places >= {"favor", "against"}:
        return "both"
    surest_first: tuple[Place, ...] = ("favor", "against", "unclear", "likely")
    for place in surest_first:
        if place in places:
            return place
    return "uncovered"

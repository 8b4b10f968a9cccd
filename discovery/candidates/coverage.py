"""Which texts a dimension covers and on which side, and what several dimensions cover together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from discovery.candidates.records import Candidate
from discovery.corpus.texts import Text
from discovery.reading.queries import Query, Reading, Wording
from discovery.reading.reader import Reader
from discovery.scale import NOT_ADDRESSED, STANCES, Scale

Place = Literal["favor", "against", "unclear", "likely"]
"""Where a text stands on one dimension. A likely text is near the wording, but not yet read."""
JointPlace = Place | Literal["both", "uncovered"]
"""Where a text stands on several dimensions together."""

_PLACE_OF_SIGN: dict[int, Place] = {1: "favor", -1: "against", 0: "unclear"}


@dataclass(frozen=True)
class Cover:
    """The texts that one dimension covers."""

    places: Mapping[str, Place] = field(default_factory=dict)
    """By item, the clearest or likeliest first."""
    failed: int = 0
    """The number of texts that the model failed to read."""

    @classmethod
    def of(cls, candidate: Candidate) -> Self:
        """Return the texts that `candidate` was stored with."""
        places: dict[str, Place] = dict.fromkeys(candidate.favor_items, "favor")
        places |= dict.fromkeys(candidate.against_items, "against")
        places |= {item: "unclear" for item in candidate.items if item not in places}
        return cls(places)

    @classmethod
    def from_readings(cls, readings: Mapping[str, Reading], scale: Scale) -> Self:
        """Return the texts whose `readings`, by item, address the dimension, the surest first."""
        signs = scale.signs
        places = {
            item: _PLACE_OF_SIGN[signs[reading.answer]]
            for item, reading in sorted(readings.items(), key=lambda pair: -_sureness(pair[1]))
            if reading.answer and reading.answer != NOT_ADDRESSED
        }
        return cls(places, failed=sum(reading.answer is None for reading in readings.values()))

    def on(self, place: Place) -> list[str]:
        """Return the items that stand at `place`."""
        return [item for item, its_place in self.places.items() if its_place == place]

    @property
    def items(self) -> list[str]:
        """The texts that are known to raise it."""
        return [item for item, place in self.places.items() if place != "likely"]


def scale_with_sides(scale: Scale) -> Scale:
    """Return the study's `scale` if it says which answers are for and against, or the usual one."""
    return scale if scale.poles else Scale.of(STANCES)


def read_covers(
    reader: Reader,
    texts: Sequence[Text],
    wordings: Sequence[Wording],
    *,
    retry_failed: bool = False,
) -> list[Cover]:
    """Have `reader` read `texts`, and return a cover for each of `wordings`."""
    readings = reader.read([text.passage for text in texts], wordings, retry_failed=retry_failed)
    return [
        Cover.from_readings(
            {text.item: readings[Query(text.passage, wording)] for text in texts}, reader.task.scale
        )
        for wording in wordings
    ]


def standings(covers: Iterable[Cover], items: Sequence[str] = ()) -> dict[str, JointPlace]:
    """Return where each text stands under all of `covers`: on `both` sides where they conflict.

    `items` are listed even if nothing covers them.
    """
    places: dict[str, set[Place]] = defaultdict(set, {item: set() for item in items})
    for cover in covers:
        for item, place in cover.places.items():
            places[item].add(place)
    return {item: _joint_place(its_places) for item, its_places in places.items()}


def _joint_place(places: set[Place]) -> JointPlace:
    if places >= {"favor", "against"}:
        return "both"
    surest_first: tuple[Place, ...] = ("favor", "against", "unclear", "likely")
    for place in surest_first:
        if place in places:
            return place
    return "uncovered"


def _sureness(reading: Reading) -> float:
    if reading.answer and reading.probabilities:
        return reading.probabilities[reading.answer]
    return 1

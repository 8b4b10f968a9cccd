"""A map of the sample: dimensions on a ring, and each text by the dimensions that cover it.

A text of one dimension lies beside it, and a text of several lies between them. Those that none
covers lie in rows below. So the map shows coverage and overlap exactly, which a projection of
embeddings onto a plane does not, and it needs no model.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from discovery.candidates.coverage import Cover

WIDTH = 760
HUB_RADIUS = 15
_RING_HEIGHT = 430
_CENTRE = complex(WIDTH / 2, _RING_HEIGHT / 2)
_RADII = 235, 165
_WIDEST_SPACING = 19
# The dots of the whole sample take at most this share of the ring's area.
_FILLED = 0.3
# How far from the centre a dimension's own texts lie, as a share of the way to the dimension.
_INSIDE = 0.88
_ROWS_WIDTH, _ABOVE_ROWS = 490, 40


class MapLink(NamedTuple):
    """A line from a dimension to the texts that it shares with the same others."""

    dimension: str
    end: complex
    texts: int


@dataclass(frozen=True)
class SampleMap:
    """Where to draw everything. A point is a complex number: x to the right, plus y downward."""

    hubs: dict[str, complex]
    """The place of each dimension."""
    dots: dict[str, complex]
    """The place of each text, by item, in the sample's order."""
    links: list[MapLink]
    radius: float
    """The radius of a dot."""
    uncovered: int
    """The number of texts that no dimension covers."""
    ring_bottom: float
    """Where the ring ends, and the texts that nothing covers begin."""
    height: float
    width: float = WIDTH
    hub_radius: float = HUB_RADIUS

    def outward(self, dimension: str) -> complex:
        """Return the direction in which the hub of `dimension` has room for its name."""
        away = self.hubs[dimension] - _CENTRE
        away = complex(away.real / _RADII[0], away.imag / _RADII[1])
        return away / abs(away)


def draw_map(items: Sequence[str], covers: Mapping[str, Cover]) -> SampleMap:
    """Lay out the map of a sample.

    Args:
        items: The sampled texts.
        covers: The texts of each dimension. The dimensions go clockwise from the top.
    """
    hubs = {name: _on_ring(number / len(covers)) for number, name in enumerate(covers)}
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for item in items:
        groups[tuple(name for name, cover in covers.items() if item in cover.places)].append(item)
    uncovered = groups.pop((), [])
    spacing = min(_WIDEST_SPACING, math.sqrt(_FILLED * math.pi * math.prod(_RADII) / len(items)))
    free = _slots(spacing, list(hubs.values()))
    dots: dict[str, complex] = {}
    links = []
    for names, own in sorted(groups.items(), key=lambda group: (len(group[0]), -len(group[1]))):
        between = sum(hubs[name] for name in names) / len(names)
        slots, free = _take(free, _CENTRE + _INSIDE * (between - _CENTRE), len(own))
        by_side = sorted(own, key=lambda item: [covers[name].places[item] for name in names])
        dots.update(zip(by_side, sorted(slots, key=lambda slot: -slot.real), strict=True))
        if len(names) > 1:
            links += [MapLink(name, sum(slots) / len(slots), len(own)) for name in names]
    per_row = int(_ROWS_WIDTH / spacing)
    left = (WIDTH - spacing * (min(per_row, len(uncovered)) - 1)) / 2
    for number, item in enumerate(uncovered):
        row, column = divmod(number, per_row)
        dots[item] = complex(left + spacing * column, _RING_HEIGHT + _ABOVE_ROWS + spacing * row)
    return SampleMap(
        hubs=hubs,
        dots={item: dots[item] for item in items},
        links=links,
        radius=0.4 * spacing,
        uncovered=len(uncovered),
        ring_bottom=_RING_HEIGHT,
        height=_RING_HEIGHT + _ABOVE_ROWS + spacing * math.ceil(len(uncovered) / per_row),
    )


def ring_order(covers: Mapping[str, Cover]) -> list[str]:
    """Return the keys of `covers` in an order that puts those with most shared texts side by side.

    Each dimension starts as a chain of its own. Chains are then joined end to end, beginning with
    the ends that share most texts. The first of `covers` stays first.
    """
    if not covers:
        return []
    texts = {name: set(cover.places) for name, cover in covers.items()}
    pairs = sorted(combinations(covers, 2), key=lambda pair: -len(texts[pair[0]] & texts[pair[1]]))
    chains = {name: [name] for name in covers}  # by the names at their two ends
    for one, other in pairs:
        if one in chains and other in chains and chains[one] is not chains[other]:
            left, right = chains.pop(one), chains.pop(other)
            if left[-1] != one:
                left.reverse()
            if right[0] != other:
                right.reverse()
            chains[left[0]] = chains[right[-1]] = left + right
    ring = next(iter(chains.values()))
    top = ring.index(next(iter(covers)))
    return ring[top:] + ring[:top]


def _on_ring(turn: float) -> complex:
    angle = 2 * math.pi * turn
    return _CENTRE + complex(_RADII[0] * math.sin(angle), -_RADII[1] * math.cos(angle))


def _slots(spacing: float, hubs: Sequence[complex]) -> NDArray[np.complex128]:
    """Return the places for dots: a hexagonal grid inside the ring, clear of the hubs."""
    steps = int(WIDTH / spacing)
    reach = np.arange(-steps, steps + 1)
    slots = spacing * (reach[:, None] + reach * np.exp(1j * math.pi / 3)).ravel()
    slots = _CENTRE + slots[np.hypot(slots.real / _RADII[0], slots.imag / _RADII[1]) < 1.04]
    for hub in hubs:
        slots = slots[abs(slots - hub) > HUB_RADIUS + 0.6 * spacing]
    return np.asarray(slots)


def _take(
    free: NDArray[np.complex128], goal: complex, count: int
) -> tuple[list[complex], NDArray[np.complex128]]:
    """Return `count` adjacent slots near `goal`, and the slots that are then still free."""
    start = free[abs(free - goal).argmin()]
    nearest = np.argsort(abs(free - start) + 0.2 * abs(free - goal), kind="stable")[:count]
    return free[nearest].tolist(), np.delete(free, nearest)

import random

import numpy as np
import pytest

from discovery.candidates.coverage import Cover, standings
from discovery.candidates.map import draw_map, ring_order

COST = Cover({"a": "favor", "b": "favor", "c": "unclear", "d": "likely"})
RISK = Cover({"a": "against", "b": "favor", "c": "against"})


def test_a_text_conflicts_only_where_its_dimensions_take_both_sides():
    assert standings([COST, RISK], "abcde") == {
        "a": "both",
        "b": "favor",
        "c": "against",
        "d": "likely",
        "e": "uncovered",
    }
    assert COST.items == ["a", "b", "c"]


def test_a_text_lies_by_its_dimensions_and_the_uncovered_lie_apart():
    covers = {"x": Cover({"own": "favor", "shared": "favor"}), "y": Cover({"shared": "favor"})}
    drawn = draw_map(["own", "shared", "none"], covers | {"z": Cover()})
    x, y = drawn.hubs["x"], drawn.hubs["y"]
    assert abs(drawn.dots["own"] - x) < 40
    assert abs(drawn.dots["shared"] - (x + y) / 2) < 40
    assert drawn.ring_bottom < drawn.dots["none"].imag < drawn.height
    assert ([link.dimension for link in drawn.links], drawn.uncovered) == (["x", "y"], 1)


@pytest.mark.parametrize(("texts", "dimensions"), [(1, 0), (60, 1), (600, 8), (150, 100)])
def test_no_dot_hides_another_or_leaves_the_map(texts, dimensions):
    items, draw = [f"t{n}" for n in range(texts)], random.Random(0)
    covers = {
        f"d{n}": Cover(dict.fromkeys(draw.sample(items, texts // 3), "favor"))
        for n in range(dimensions)
    }
    assert sorted(ring_order(covers)) == sorted(covers)
    drawn = draw_map(items, covers)
    dots = np.array([*drawn.dots.values()])
    assert (abs(dots[:, None] - dots) < 2 * drawn.radius).sum() == texts
    assert all(0 < dot.real < drawn.width and 0 < dot.imag < drawn.height for dot in dots)


def test_those_that_overlap_are_neighbours_on_the_ring():
    shares = {"a": "12", "b": "34", "c": "12", "d": "34"}
    ring = ring_order({name: Cover(dict.fromkeys(own, "favor")) for name, own in shares.items()})
    assert abs(ring.index("a") - ring.index("c")) in (1, 3)
    assert ring[0] == "a"

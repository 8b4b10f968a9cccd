from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from discovery.packets.allocation import spread


def share_out(texts, people, per_text, seed=0):
    items, names = [f"t{n}" for n in range(texts)], [f"w{n}" for n in range(people)]
    return spread(items, names, per_text, seed, {})


@given(st.integers(1, 40), st.integers(1, 9), st.integers(1, 9), st.integers(0, 5))
def test_each_text_has_its_readers_and_loads_are_even(texts, people, per_text, seed):
    per_text = min(per_text, people)
    shares = share_out(texts, people, per_text, seed).values()
    readers = Counter(item for share in shares for item in set(share))
    assert list(readers.values()) == [per_text] * texts
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("design", [(60, 4, 2), (60, 6, 3), (90, 9, 3), (100, 10, 5), (300, 50, 3)])
def test_every_pair_shares_about_as_many_texts(design, seed):
    shares = share_out(*design, seed).values()
    overlaps = [len({*one} & {*other}) for one, other in combinations(shares, 2)]
    assert max(overlaps) - min(overlaps) <= 3


@pytest.mark.parametrize(("texts", "people", "per_text"), [(400, 61, 3), (9, 70, 69), (5, 51, 51)])
def test_a_large_crowd_is_dealt_evenly_and_in_no_fixed_teams(texts, people, per_text):
    shares = share_out(texts, people, per_text).values()
    readers = Counter(item for share in shares for item in set(share))
    assert list(readers.values()) == [per_text] * texts
    assert max(map(len, shares)) - min(map(len, shares)) <= 1
    assert max(len({*one} & {*other}) for one, other in combinations(shares, 2)) < 10


def test_newcomers_take_only_texts_that_lack_readers():
    earlier = {"ana": {"t1", "t2"}, "ben": {"t1"}}
    assert spread(["t1", "t2"], ["cai"], 2, 0, earlier) == {"cai": ["t2"]}

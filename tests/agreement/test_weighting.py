from itertools import permutations, product

import numpy as np
import pytest

from benchmarks.calibration import coverage, firing_rate
from benchmarks.calibration_worlds import World, as_frame, null_worlds, simulate
from discovery.agreement import score_target
from discovery.agreement.planning import Scenario, weighting_power
from discovery.report.agreement.verdict import target_verdict


def weighting(world, texts=200):
    return score_target(as_frame(simulate(world, texts, np.random.default_rng(0)))).weighting


def exact_ps(labels, profiles):
    """Both tests from their definitions, over every permutation, for raters of one profile."""
    y, m = np.array(labels), np.array(profiles)
    c = m - abs(m) * (m.sum(axis=1) / abs(m).sum(axis=1))[:, None]
    e = y - y.mean(axis=1, keepdims=True)
    strata = [np.flatnonzero(np.sign(y.sum(axis=1)) == side) for side in (1, -1)]

    def dissent(orders):
        pairs = zip(strata, orders, strict=True)
        return (sum(e[s].T @ (c[list(o)] - c[s].mean(axis=0)) for s, o in pairs) ** 2).sum()

    def crossover(y):
        e = y - y.mean(axis=1, keepdims=True)
        return sum(
            max(0, e[pull > 0, r] @ pull[pull > 0] * (e[pull < 0, r] @ pull[pull < 0]))
            for r, pull in product(range(3), c.T)
        )

    first = [dissent(orders) for orders in product(*map(permutations, strata))]
    second = [
        crossover(np.array(rows)) for rows in product(*(set(permutations(r)) for r in labels))
    ]
    return (
        np.mean(np.array(first) >= dissent(strata) - 1e-9),
        np.mean(np.array(second) >= crossover(y) - 1e-9),
    )


def test_both_ps_agree_with_an_exact_enumeration(table, monkeypatch):
    labels = ["+--", "+--", "+--", "+--", "-+-", "-++"]
    profiles = ["+-n", "+-n", "+--", "+-+", "-+n", "-++"]
    pairs = zip(labels, profiles, strict=True)
    answers = table(*(" ".join(label + profile for label in text) for text, profile in pairs))
    signs = {"+": 1, "-": -1, "n": 0}
    dissent, crossover = exact_ps(*([[signs[x] for x in w] for w in s] for s in (labels, profiles)))
    assert dissent > crossover + 0.05
    assert score_target(answers).weighting.p == pytest.approx(dissent, abs=0.025)

    monkeypatch.setattr(
        "discovery.agreement.weighting._dissent_test", lambda *_: (0, np.ones((3, 3)))
    )
    assert score_target(answers).weighting.p == pytest.approx(crossover, abs=0.025)


@pytest.mark.parametrize("design", [{}, {"neutral": True}, {"annotators": 6, "per_text": 4}])
def test_it_finds_who_leans_on_what(design):
    found = weighting(World(own_weight=0.8, **design), 400)
    assert found.p < 0.01
    assert len(found.leanings) >= 3
    for leaning in found.leanings:
        assert leaning.dimension == f"d{int(leaning.annotator[1:]) % 3 + 1}"
        assert leaning.followed > leaning.others_followed


@pytest.mark.parametrize("world", null_worlds(World()).values())
def test_it_is_quiet_where_everyone_weighs_alike(world):
    assert firing_rate(world, studies=60, seed=0) <= 0.1


@pytest.mark.parametrize(
    ("world", "reason"),
    [
        (World(annotators=2), "no text has 3 labels"),
        (World(annotators=140, per_text=3), "up to 100"),
        (World(means=(0.5,)), "two dimensions"),
    ],
)
def test_it_declines_designs_that_it_is_not_calibrated_for(world, reason):
    assert reason in weighting(world).p.reason


def test_fewer_than_two_texts_give_one(table):
    found = score_target(table("++- ++- -+-", "+++ +++ -++")).weighting
    assert (found.p, found.texts) == (1, 1)


def test_intervals_cover_where_dimensions_hardly_disagree():
    assert min(coverage(World(), studies=60, seed=0)) >= 0.85


def test_it_has_power_where_annotators_seldom_meet():
    assert firing_rate(World(annotators=20, per_text=3, own_weight=0.8), studies=30, seed=0) >= 0.6


def test_a_quiet_result_says_whether_the_design_could_have_told():
    assert not weighting(World()).cannot_tell
    one_way = World(means=(1.5, -1.5), own_weight=0.8)
    found = score_target(as_frame(simulate(one_way, 200, np.random.default_rng(0))))
    assert "cannot tell" in target_verdict(found).headline
    two, three = (weighting_power(200, Scenario(0.1, 0.7, dimensions=d)) for d in (2, 3))
    assert two < 0.5 < 0.9 < three


def test_plan_says_when_a_pool_is_too_large_to_tell(cli):
    assert "cannot tell" in cli("plan", "--loss", 0.5, "--pool", 80).out
    assert "--pool is 2" in cli("plan", "--pool", 2).err

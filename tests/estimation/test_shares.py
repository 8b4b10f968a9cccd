import doctest
import json

import numpy as np
import pytest

from discovery import InputError
from discovery.estimation import Share, share
from discovery.estimation.planning import plan_width
from discovery.estimation.shares import adjust_to_total, difference


def simulated(seed, texts, kind):
    rng = np.random.default_rng(seed)
    people = (rng.random(texts) < 0.3) * 1.0
    if kind == "probabilities":
        return people, np.clip(0.25 + 0.4 * people + rng.normal(0, 0.2, texts), 0, 1)
    if kind == "timid":
        return people, 0.3 + 0.1 * people + rng.normal(0, 0.01, texts)
    says_yes = {"eager": (0.95, 0.5), "contrary": (0.2, 0.8)}.get(kind, (0.9, 0.1))
    predicted = (rng.random(texts) < np.where(people, *says_yes)) * 1.0
    return rng.binomial(3, 0.1 + 0.8 * people) / 3 if kind == "annotators" else people, predicted


def first(answers, people):
    return np.where(np.arange(len(people)) < answers, people, np.nan)


# From ppi-python 0.2.3: ppi_mean_pointestimate, and ppi_mean_ci with alpha=0.05.
ORACLE = [
    (0, 5000, 50, "labels", 0.2995153349, 0.23299, 0.36604),
    (1, 20000, 2000, "labels", 0.2953909555, 0.2818, 0.30899),
    (2, 800, 150, "eager", 0.3183514985, 0.25026, 0.38644),
    (3, 3000, 1000, "probabilities", 0.3079296953, 0.28499, 0.33087),
    (4, 3000, 100, "timid", 0.2292473759, 0.15655, 0.30194),
    (5, 3000, 100, "contrary", 0.26, 0.17403, 0.34597),
    (6, 3000, 600, "annotators", 0.3285506552, 0.30465, 0.35245),
]


@pytest.mark.parametrize(("seed", "texts", "answers", "kind", "value", "low", "high"), ORACLE)
def test_the_value_is_ppi_pythons_and_so_is_a_large_samples_interval(
    seed, texts, answers, kind, value, low, high
):
    people, predicted = simulated(seed, texts, kind)
    found = share(first(answers, people), predicted)
    assert found.value == pytest.approx(value, abs=1e-9)
    assert np.ptp(found.ci) > 0.97 * (high - low)
    if answers > 500:
        assert found.ci == pytest.approx((low, high), abs=0.001)
        assert found.se == pytest.approx((high - low) / 3.92, rel=0.03)


@pytest.mark.parametrize("predicted", [None, 0, 1, np.nan], ids=str)
def test_with_no_help_the_interval_is_wilsons(predicted):
    """The expected values are statsmodels 0.15's."""
    human = [1] * 12 + [0] * 38 + [None] * 950
    found = share(human, None if predicted is None else [predicted] * 1000)
    assert (found.value, *found.ci) == pytest.approx((0.24, 0.14297391, 0.37412684))


def test_a_difference_has_newcombes_interval():
    """The expected values are statsmodels 0.15's."""
    found = difference(Share(56 / 70, 70, 70), Share(48 / 80, 80, 80))
    assert found == pytest.approx((0.05243147, 0.33387265))


def test_a_sample_with_no_case_or_one_leaves_room():
    none = share([0] * 50 + [None] * 500, [0] * 540 + [1] * 10)
    assert (none.value, *none.ci) == pytest.approx((0, 0, 0.07135), abs=1e-5)
    assert none.se > 0
    assert share([1] + [0] * 149).ci.low == pytest.approx(-np.log(0.95) / 150)
    assert share([1] * 50).ci.high == 1


@pytest.mark.parametrize(
    ("true", "says_yes"), [(0.04, (0.95, 0.45)), (0.2, (0.8, 0)), (0.45, (0.97, 0.02))]
)
def test_a_small_samples_interval_covers(true, says_yes):
    rng, held = np.random.default_rng(0), []
    for _ in range(600):
        people = rng.random(1000) < true
        low, high = share(first(50, people), rng.random(1000) < np.where(people, *says_yes)).ci
        held.append(low <= true <= high)
    assert np.mean(held) >= 0.93


def test_texts_that_the_model_failed_on_still_count():
    people = np.tile([1.0, 0, 0, 1, 0], 1000)
    predicted = np.where(np.arange(5000) % 5 == 0, np.nan, people)  # half of those with a 1
    assert share(first(200, people), predicted).value == pytest.approx(0.4)


def test_labels_on_peoples_texts_alone_are_not_used():
    people, predicted = simulated(0, 2000, "labels")
    assert share(first(100, people), first(130, predicted)) == share(first(100, people))


def test_shares_add_up_and_the_surest_moves_least():
    parts = adjust_to_total(
        [Share(0.3, 1000, 50), Share(0.3, 50, 50), Share(0, 50, 50), Share(0.5, 50, 50)]
    )
    assert [part.value for part in parts] == pytest.approx([0.2978, 0.2554, 0, 0.4469], abs=1e-4)


@pytest.mark.parametrize(
    ("human", "predicted", "message"),
    [
        ([1, 0], [1, 0, 1], "`human` has 2 values and `predicted` 3"),
        ([np.nan, np.nan], [1, 0], "holds no answer"),
        ([2, 0], [1, 0], "from 0 to 1"),
        (["favor", 0], [1, 0], "`human` must be a flat array"),
        ([1, 0], [[0.2, 0.8], [0.9, 0.1]], "`predicted` must be a flat array"),
    ],
)
def test_arrays_that_cannot_be_meant_are_refused(human, predicted, message):
    with pytest.raises(InputError, match=message):
        share(human, predicted)


def test_the_planned_answers_give_the_wanted_width():
    plan = plan_width(0.1, share=0.3, corpus_size=2000)
    assert plan.answers_people_only == 320
    widths = []
    for seed in range(100):
        people, predicted = simulated(seed, 2000, "labels")
        widths.append(np.ptp(share(first(plan.answers_with_model, people), predicted).ci))
    assert np.mean(widths) == pytest.approx(0.1, rel=0.04)


def test_plan_says_how_many_answers_a_width_needs(cli):
    assert "381 random texts with no model" in cli("plan", "--width", 0.1).out
    assert "from 0.005 to 0.5" in cli("plan", "--width", 10).err
    assert "need --share or --width" in cli("plan", "--accuracy", 0.8).err
    assert "the corpus has 200" in cli("plan", "--width", 0.1, "--corpus-size", 200).err


def test_plan_says_what_a_guided_round_would_gain(cli):
    plan = json.loads(cli("plan", "--share", 0.02, "--corpus-size", 2000, "--json").out)
    random, guided = plan["guided_round"]["random"], plan["guided_round"]["guided"]
    assert random["cases"] == pytest.approx(2, rel=0.1)
    assert guided["cases"] > 4 * random["cases"]
    assert guided["ci"][0] > random["ci"][0]


@pytest.mark.parametrize("export", [share, Share])
def test_every_export_has_an_example_that_runs(export):
    (examples, *_) = doctest.DocTestFinder().find(export, globs={})
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed

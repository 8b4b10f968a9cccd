"""Weights, clusters, unequal chances and trends. All data are simulated."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import calibration_designs
from discovery import InputError
from discovery.estimation import guided, share
from discovery.estimation.corpus import CorpusEstimator
from discovery.estimation.population import Draws, Population
from discovery.estimation.results import SplitOptions
from discovery.estimation.splits import Split
from discovery.scale import Scale

# The expected values are those of R's survey 4.1.1 on these rows.
ROW = np.arange(3000)
WEIGHT, CLUSTER, YEARS = 1.0 + ROW * 7 % 5, ROW // 10, ROW * 37 % 1000 / 500
SITE = (ROW * 13 % 100 < 20 + 30 * YEARS).astype(int)
YES = (ROW * ROW * 31 + CLUSTER * 17) % 101 < 15 + 20 * SITE + 5 * YEARS + 12 * (CLUSTER % 3)


def estimated(by=(), trend=None, adjust=None, site=SITE):
    answers = pd.DataFrame({"item": ROW, "annotator": "ana", "question": "label"})
    rows = Population(Draws.single(np.ones(len(ROW)), ROW >= 0), ROW, WEIGHT, CLUSTER)
    estimator = CorpusEstimator(
        ROW,
        answers.assign(answer=np.where(YES, "yes", "no")),
        None,
        scale=Scale.of(("yes", "no")),
        names={"label": "Label"},
        rows=rows,
        unit="row",
    )
    columns = {
        "half": pd.Categorical(np.where(YEARS < 1, "early", "late")),
        "site": pd.Categorical.from_codes(site, ["old", "new"]),
    }
    days = 738_000 + 365.25 * YEARS if trend else None
    split = Split(SplitOptions(by, trend=trend, adjust=adjust), columns, days=days)
    return estimator.split(estimator.whole(), split)


def test_a_weighted_clustered_share_is_svymeans():
    found = share(YES, weights=WEIGHT, clusters=CLUSTER)
    assert found.value == pytest.approx(0.41077778)
    assert found.se == pytest.approx(0.01120380, rel=0.02)


def test_a_share_with_unequal_chances_is_svymeans():
    is_likely = ROW % 3 == 0
    human = np.where(np.where(is_likely, ROW % 2 == 0, ROW % 8 == 1), YES, np.nan)
    found = share(human, weights=WEIGHT, probability=np.where(is_likely, 0.5, 0.125))
    assert found.value == pytest.approx(0.36666667)
    assert found.se == pytest.approx(0.02326758, rel=0.02)


@pytest.mark.parametrize(
    ("adjust", "slope", "error"), [(None, 0.11709130, 0.01761272), ("site", 0.04891937, 0.01868114)]
)
def test_a_trend_is_svyglms(adjust, slope, error):
    found = estimated(trend="date", adjust=adjust)
    yes, no = found.trends
    assert (yes.slope, no.slope) == pytest.approx((slope, -slope))
    assert yes.se == pytest.approx(error, rel=0.02)
    assert yes.end - yes.start == pytest.approx(slope * YEARS.max())
    assert ("site" in found.shifted) == (adjust is None)


def test_groups_at_a_fixed_mix_are_svystandardizes():
    found = estimated(by=("half",), adjust="site")
    early, late = (found.get("label", "yes", group) for group in ("early", "late"))
    assert (early.value, late.value) == pytest.approx((0.40200122, 0.43520935))
    assert (early.se, late.se) == pytest.approx((0.01502402, 0.01566724), rel=0.06)
    assert found.differences[0].value == pytest.approx(early.value - late.value)


def test_a_group_that_lacks_part_of_the_mix_is_compared_on_the_rest():
    found = estimated(by=("half",), adjust="site", site=SITE * (YEARS >= 1))
    assert "lacks too much of the mix" in found.get("label", "yes", "early").reason
    halves = (YEARS < 1, (YEARS >= 1) & (SITE == 0))
    expected = [np.average(YES[half], weights=WEIGHT[half]) for half in halves]
    assert found.differences[0].shares == pytest.approx(expected)
    assert "only on the values that both have" in found.warnings[0]


def test_rows_with_no_value_to_hold_fixed_are_counted():
    found = estimated(trend="date", adjust="site", site=np.where(ROW < 7, -1, SITE))
    assert "The adjusted figures leave out 7 rows with no `site`." in found.warnings


def test_crossed_groups_are_compared_one_column_at_a_time():
    pairs = {(gap.group, gap.other) for gap in estimated(by=("half", "site")).differences}
    assert len(pairs) == 4
    assert ("early × old", "late × new") not in pairs


def test_a_round_that_is_still_out_adds_no_chance():
    draws = Draws([np.full(4, 0.5), np.array([0, 0, 0.5, 0.1])], np.array([0, 0, 1, -1]))
    assert draws.chance_of_answer(np.array([1, 1, 0, 0], bool)).tolist() == [0.5] * 4


def test_a_guided_draw_has_its_size_and_its_chances_and_reaches_every_text():
    rng, free = np.random.default_rng(0), np.arange(200) >= 20
    favour = guided.enrichment([(rng.random(200), 1)], 40, free)
    chance = guided.chances(favour, np.ones(200), 40, free)
    draws = [guided.draw(chance, rng.permutation(np.arange(20, 200)), rng.random()) for _ in ROW]
    assert {len(drawn) for drawn in draws} == {40}
    assert chance.min() >= guided.UNGUIDED * 40 / 180
    assert np.bincount(np.concatenate(draws))[free] / len(ROW) == pytest.approx(
        chance[free], abs=0.03
    )


def test_with_no_dimension_named_texts_in_conflict_are_favoured():
    answers = {"a": [0, 0] * 50, "b": [0] * 95 + [1] * 5}
    scale = Scale.of(("favor", "against"))
    wanted = guided.priorities({q: np.eye(3)[own] for q, own in answers.items()}, scale, None)
    favour = guided.enrichment(wanted, 10, np.ones(100, bool))
    assert favour[95:].min() > 5 * favour[:95].max()


@pytest.mark.parametrize("skill", [0, 3])
@pytest.mark.parametrize("design", ["random, then enriched", "copies, by copies"])
def test_shares_slopes_and_differences_cover(design, skill):
    rng = np.random.default_rng(0)
    studies = [calibration_designs.one_study(rng, design, skill, 0.1) for _ in range(80)]
    assert np.mean(studies, axis=0)[:3].min() >= 0.9  # the benchmark has more designs and studies


@pytest.mark.parametrize(
    "options", [{"probability": [0, 1]}, {"weights": [-1, 1]}, {"clusters": ["a", "a"]}]
)
def test_a_design_that_cannot_be_meant_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        share([0, 1], **options)

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import FIVE_STEPS, coverage
from benchmarks.calibration_worlds import STEPS, World, as_frame, simulate
from discovery import InputError, score_tables
from discovery.agreement import gwet_ac2, krippendorff_alpha, score_target
from discovery.agreement.planning import Scenario, _simulate
from discovery.agreement.terms import gwet
from discovery.evaluation.votes import consensus
from discovery.predictions.table import NO_ANSWER
from discovery.scale import Scale, order_problem

FIXTURES = Path(__file__).parent.parent / "fixtures"


def test_against_irrcac_and_krippendorff():
    """The figures are those of irrCAC 0.4.4 and krippendorff 0.9.0, on simulated ratings."""
    cases = [json.loads(line) for line in (FIXTURES / "ordinal.jsonl").read_bytes().splitlines()]
    assert len(cases) == 6
    for case in cases:
        ac2 = gwet_ac2(case["ratings"], categories=case["categories"])
        alpha = krippendorff_alpha(case["ratings"], categories=case["categories"], scale="ordinal")
        expected = [case[name] for name in ("ac2", "se", "alpha")]
        assert [ac2.value, ac2.se, alpha] == pytest.approx(expected, abs=1e-9)
        assert ac2.ci.low < ac2.value < ac2.ci.high


def test_near_misses_are_agreement_and_nominal_scoring_warns():
    likert = FIXTURES / "tables" / "likert.csv"
    (nominal,), (ordinal,) = (score_tables(likert, scale=s).targets for s in (None, "ordinal"))
    assert ordinal.label.alpha == nominal.label.alpha == pytest.approx(0, abs=5e-4)
    assert ordinal.label.alpha_ordinal == pytest.approx(0.8, abs=5e-4)
    assert (nominal.coefficient, ordinal.coefficient) == ("ac1", "ac2")
    assert ["looks_ordered" in [w.kind for w in t.warnings] for t in (nominal, ordinal)] == [1, 0]


def test_the_loss_is_in_ac2_and_conflict_and_weighting_go_by_side():
    world = World(neutral=True, ordered=True, own_weight=0.8)
    steps = as_frame(simulate(world, 200, np.random.default_rng(0)))
    found = score_target(steps, categories=STEPS, scale="ordinal")
    sides = score_target(steps.assign(answer=steps["answer"].str.removeprefix("strongly ")))
    assert found.loss == pytest.approx(np.mean([d.ac2 for d in found.dimensions]) - found.label.ac2)
    assert found.conflict.conflicting == sides.conflict.conflicting > 0
    assert found.weighting.p == sides.weighting.p < 0.01
    assert found.disputed["direction"] == sides.disputed["direction"]
    assert found.disputed["strength"] > 0
    rest = score_target(steps[steps["annotator"] != "a0000"], categories=STEPS, scale="ordinal")
    assert found.annotators[0].loss_without == pytest.approx(rest.loss)


@pytest.mark.parametrize("answers", [["1", "2", "4"], ["low", "high", "mid"]])
def test_an_order_is_never_guessed(answers):
    frame = pd.DataFrame(
        {"item": "t", "annotator": [*"abc"], "question": "label", "answer": answers}
    )
    with pytest.raises(InputError, match="--categories"):
        score_target(frame, scale="ordinal")


@pytest.mark.parametrize(
    ("categories", "sides", "signs"),
    [
        (STEPS, None, [-1, -1, 0, 1, 1]),
        (["strongly support", "lean support", "lean oppose", "oppose"], None, [1, 1, -1, -1]),
        (["-2", "-1", "0", "1", "2"], ["2", "-2"], [-1, -1, 0, 1, 1]),
        (["against", "neutral", "lean favor", "favor"], None, [-1, 0, 1, 1]),
    ],
)
def test_each_step_has_a_side(categories, sides, signs):
    assert [*Scale.of(categories, sides, ordered=True).signs.values()] == signs
    assert not order_problem(categories, "")
    assert order_problem(["favor", "against", "neutral"], "")


def test_the_consensus_of_steps_is_their_median():
    counts = np.array([[1, 1, 1, 0], [1, 0, 1, 0], [0, 2, 0, 1], [1, 0, 0, 2], [1, 0, 0, 1]])
    assert consensus(counts, steps=3).tolist() == [1, NO_ANSWER, 1, 3, NO_ANSWER]


def test_a_plan_simulates_the_ac2_that_it_is_asked_for():
    scenario = Scenario(0.2, categories=5, scale="ordinal")
    sums = _simulate(np.random.default_rng(0), 20_000, 1, scenario, True).sum(axis=0)[0]
    assert gwet(sums, ordered=True) == pytest.approx([0.65, 0.85, 0.85, 0.85], abs=0.02)


def test_intervals_cover():
    assert min(coverage(FIVE_STEPS, studies=30, seed=0)) >= 0.85

import numpy as np
import pandas as pd
import pytest

from discovery.estimation.corpus import CorpusEstimator
from discovery.estimation.results import AGAINST_SIDE, FAVOR_SIDE, LEAD, SplitOptions
from discovery.estimation.splits import Split
from discovery.scale import Scale

TWO = Scale.of(("favor", "against"))
FIVE = Scale.of(("strongly against", "against", "neutral", "favor", "strongly favor"), ordered=True)


def estimated(people, model=None, *, answers=100, scale=TWO, groups=None, period=None):
    """`people` and `model` have each question's answer on every text. The first are answered."""
    people = pd.DataFrame(people).rename(index="t{}".format).rename_axis("item")
    long = people[:answers].reset_index().melt("item", None, "question", "answer")
    labels = None if model is None else pd.DataFrame(model, people.index)
    for question in model or ():
        for answer in scale.answers(question):
            chance = (labels[question] == answer).where(labels[question].notna())
            labels[f"{question}_p_{answer}"] = chance.astype(float)
    names = {question: question.title() for question in people}
    estimator = CorpusEstimator(
        people.index, long.assign(annotator="ana"), labels, scale=scale, names=names
    )
    if groups is None:
        return estimator.whole()
    periods = {"group": period} if period else {}
    split = Split(SplitOptions(("group",)), {"group": pd.Categorical(groups)}, periods)
    return estimator.split(estimator.whole(), split)


def drawn(options, seed=0, texts=1000):
    return np.random.default_rng(seed).choice(options, texts)


def blurred(answers, options, wrong):
    return np.where(
        np.random.default_rng(9).random(len(answers)) < wrong, drawn(options, 8), answers
    )


def test_a_model_that_would_reverse_the_finding_is_corrected():
    people = drawn(["against"] + ["N/A"] * 9)
    model = np.where(people == "N/A", drawn(["favor", "N/A"], 1), people)
    found = estimated({"state": people}, {"state": model}, answers=200)
    addressed, lead = found.get("state", "addressed"), found.get("state", LEAD)
    assert addressed.model_only > 0.5
    assert addressed.ci.low < (people != "N/A").mean() < addressed.ci.high < 0.2
    assert lead.model_only > 0.75
    assert lead.ci.high < 0.5


def test_steps_add_up_to_their_side_though_the_model_tells_only_sides():
    people = drawn(FIVE.answers("noise"))
    model = blurred(np.char.replace(people, "strongly ", ""), ["favor", "against", "N/A"], 0.1)
    found = estimated({"noise": people}, {"noise": model}, scale=FIVE)
    value = {share: found.get("noise", share).value for share in found.shares("noise")}
    assert value[FAVOR_SIDE] == pytest.approx(value["favor"] + value["strongly favor"])
    assert value["addressed"] == pytest.approx(sum(map(value.get, FIVE.categories)))
    assert value[LEAD] == pytest.approx(
        value[FAVOR_SIDE] / (value[FAVOR_SIDE] + value[AGAINST_SIDE])
    )
    assert found.get("noise", FAVOR_SIDE).worth > 100
    assert found.get("noise", "strongly favor").worth == 0


def test_categories_with_no_poles_have_shares_and_no_sides():
    scale = Scale.of(("red", "green", "blue"))
    found = estimated({"label": ["red", "green", "blue", "red"] * 50}, scale=scale)
    assert [(e.share, e.value) for e in found.estimates] == [
        ("red", 0.5),
        ("green", 0.25),
        ("blue", 0.25),
    ]
    assert found.sides == []


def test_a_small_group_gets_no_figure_and_is_not_compared():
    people = drawn(TWO.answers("noise"))
    groups = ["a"] * 45 + ["b"] * 46 + ["few"] * 909
    found = estimated({"noise": people}, {"noise": people}, groups=groups)
    few = found.get("noise", "favor", "few")
    assert (few.value, few.ci, few.answers) == (None, None, 9)
    assert few.model_only == pytest.approx((people[91:] == "favor").mean())
    assert {(d.group, d.other) for d in found.differences} == {("a", "b")}
    for d in found.differences:
        assert d.adjusted_ci.low < d.ci.low < d.value < d.ci.high < d.adjusted_ci.high


def test_periods_are_compared_with_the_one_before_and_the_first():
    groups = ["123"[n % 3] for n in range(1000)]
    found = estimated({"label": drawn(TWO.categories)}, groups=groups, period="year")
    assert {d.group + d.other for d in found.differences} == {"21", "32", "31"}


def test_pairs_are_counted_within_each_text():
    people = {
        "a": ["favor", "favor", "N/A", "N/A"] * 50,
        "b": ["favor", "against", "N/A", "N/A"] * 50,
    }
    [pair] = estimated(people).pairs
    assert (pair.together.value, pair.conflict.value, pair.if_unrelated) == (0.5, 0.25, 0.25)


def test_signs_of_a_bad_sample_or_a_leak_are_said():
    people = drawn(TWO.categories)
    assert (
        estimated({"label": people}, {"label": blurred(people, TWO.categories, 0.3)}).warnings == []
    )
    [copied] = estimated({"label": people}, {"label": people}).warnings
    assert "repeat every one of people's answers" in copied
    picked = np.sort(people)
    [unlike] = estimated(
        {"label": picked}, {"label": blurred(picked, TWO.categories, 0.3)}
    ).warnings
    assert "differ from the rest of the corpus" in unlike
    theirs_only = [*blurred(people, TWO.categories, 0.3)[:120], *[None] * 880]
    found = estimated({"label": people}, {"label": theirs_only})
    assert "from people alone" in found.warnings[0]
    assert all(e.ci == e.people_only_ci for e in found.estimates)

import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration_worlds import World, as_frame, simulate
from discovery.agreement import Agreement, gwet_ac1, score_target
from discovery.agreement.conflict import classify_texts
from discovery.errors import InputError

TWO = ["favor", "against"]


@pytest.fixture(scope="module")
def study():
    world = World(annotators=5, per_text=4, own_weight=0.5, reading_noise=0.5, skipped=0.05)
    return as_frame(simulate(world, 80, np.random.default_rng(0)))


def grid(study, question):
    asked = study[study["question"] == question]
    return asked.pivot(index="item", columns="annotator", values="answer").reindex(
        index=sorted(set(study["item"])), columns=sorted(set(study["annotator"]))
    )


def test_observed_agreement_pools_pairs_and_leaves_out_na(table):
    scored = score_target(table("++ ++ -n", "+- +n .n", "-+ .- .n"))
    assert scored.label.observed == 2 / 4
    (dimension,) = scored.dimensions
    assert (dimension.observed, dimension.n_items, dimension.n_paired) == (1 / 2, 3, 2)
    assert (dimension.n_answers, dimension.n_not_addressed, scored.label.n_missing) == (5, 4, 3)
    assert dimension.addressed.observed == 1 / 3
    assert dimension.addressed_share == 5 / 9


def test_the_loss_interval_is_a_paired_bootstrap_over_texts(study):
    study = study[study["question"].isin(["label", "d1"])]
    label, dimension = (grid(study, q).to_numpy() for q in ("label", "d1"))
    draws = np.random.default_rng(7).integers(len(label), size=(2000, len(label)))
    found = np.array(
        [[gwet_ac1(x[rows], categories=TWO).value for x in (label, dimension)] for rows in draws]
    )
    scored = score_target(study, seed=7)
    ends = [0.025, 0.975]
    assert scored.loss_ci == pytest.approx(np.quantile(found[:, 1] - found[:, 0], ends))
    assert scored.retention_ci == pytest.approx(np.quantile(found[:, 0] / found[:, 1], ends))
    assert score_target(study, seed=8).loss_ci != scored.loss_ci


def test_matched_loss_keeps_the_label_where_the_dimension_was_answered(study):
    label = grid(study, "label")
    gaps = [
        gwet_ac1(answers).value - gwet_ac1(label.where(answers.isin(TWO))).value
        for answers in (grid(study, d) for d in ("d1", "d2", "d3"))
    ]
    assert score_target(study).matched_loss == pytest.approx(np.mean(gaps))


def test_matching_removes_a_loss_that_na_causes(table):
    scored = score_target(table(*["++ ++", "-- --", "+n -n"] * 10))
    assert scored.loss == pytest.approx(2 / 3)
    assert scored.matched_loss == scored.matched_observed_loss == 0


def test_figures_survive_pseudonyms_and_shuffled_rows(study):
    names = dict(zip(sorted(set(study["annotator"])), "ebdac", strict=True))
    moved = study.sample(frac=1, random_state=0).replace({"annotator": names})
    dimensions = {d: d for d in ("d1", "d2", "d3")}
    before, after = (score_target(x, dimensions=dimensions).to_dict() for x in (study, moved))
    assert 0.001 < before["weighting"]["p"] < 1
    for result in (before, after):
        del result["annotators"], result["pairs"], result["weighting"]["leanings"]
    assert before == after


def test_order_of_dimensions_and_categories_moves_no_interval(study):
    one = score_target(study, categories=TWO, dimensions={d: d for d in ("d1", "d2", "d3")})
    two = score_target(study, categories=TWO[::-1], dimensions={d: d for d in ("d3", "d1", "d2")})
    assert one.loss_ci == pytest.approx(two.loss_ci, abs=1e-12)
    assert one.weighting.p == two.weighting.p


def test_leaving_one_out_equals_scoring_without_them(study):
    for annotator in score_target(study).annotators:
        rest = score_target(study[study["annotator"] != annotator.annotator])
        assert annotator.label_ac1_without == pytest.approx(rest.label.ac1)
        assert annotator.loss_without == pytest.approx(rest.loss)


def test_annotators_and_pairs(table):
    scored = score_target(table("++ ++ -+", "+- -n -+", "-n -n .."))
    assert [a.label_observed for a in scored.annotators] == [2 / 5, 3 / 5, 1 / 4]
    assert [
        (p.annotators, p.texts, p.label_observed, p.dimension_observed) for p in scored.pairs
    ] == [
        (("a", "b"), 3, 2 / 3, 1),
        (("a", "c"), 2, 0, 1 / 2),
        (("b", "c"), 2, 1 / 2, 1),
    ]


def test_texts_are_classified_by_most_complete_profiles(table):
    texts = {
        "++- ++- +++": "conflicting",
        "++n +n- ++-": "consistent",
        "++- +++": "unclassified",
        "+nn +00 +++": "unclassified",
        "++- ++. +.+": "conflicting",
        "++. +.-": "unclassified",
    }
    found = classify_texts(
        table(*texts), categories=[*TWO, "neutral"], dimensions=["d1", "d2"], poles=tuple(TWO)
    )
    assert list(found.values()) == list(texts.values())


def test_the_majority_filter_keeps_exactly_sixty_percent(table):
    scored = score_target(table("++- ++- ++- -+- -+-", "++- -+-", "+++ -++", "+++"))
    found = scored.majority_filter
    assert (found.texts, found.discarded) == (3, 2)
    assert (found.discarded_conflicting, found.kept_conflicting) == (1, 1)


def test_each_disputed_text_is_of_one_kind(table):
    answers = table("+++ +++", "++n +++", "++n +-+", "++- -+-", "++. -+-")
    listed = score_target(answers, texts={"t001": "Some words"}).disputes().reset_index()
    assert dict(zip(listed["item"], listed["kind"], strict=True)) == {
        "t001": "addressed",
        "t002": "direction",
        "t003": "label",
        "t004": "label_only",
    }
    assert list(listed.iloc[0]) == ["addressed", "t001", "Some words", "a", "favor", "favor", "N/A"]


def test_conflict_needs_poles(study):
    other = study.replace({"answer": {"favor": "yes", "against": "no"}})
    assert "favor and against" in score_target(other).conflict.reason
    assert score_target(other, poles=("yes", "no")).conflict == score_target(study).conflict


def test_a_dimension_without_ac1_is_left_out_of_the_mean_and_named(table):
    scored = score_target(table(*["++n -+n", "--n --+"] * 6))
    assert scored.dimension_mean == scored.dimensions[0].ac1
    assert "d2 has no AC1" in scored.warnings[0].message


def test_retention_needs_a_positive_denominator(table):
    assert "not positive" in score_target(table(*["++ +-"] * 5)).retention.reason


def test_an_interval_that_collapses_or_rests_on_one_text_is_undefined(table):
    assert "does not move" in score_target(table(*["++ ++", "-- --"] * 5)).loss_ci.reason
    assert "too few" in score_target(table("++ ++", *["+n -n", "+n +n"] * 5)).loss_ci.reason


def nulls_without_reason(content):
    if isinstance(content, dict):
        yield from (k for k, v in content.items() if v is None and not content.get(f"{k}_reason"))
        content = list(content.values())
    if isinstance(content, list):
        for value in content:
            yield from nulls_without_reason(value)


@pytest.mark.filterwarnings("error")
@given(st.lists(st.lists(st.text("+-0n.", min_size=1, max_size=3), max_size=4), max_size=6))
def test_any_table_gives_strict_json_with_a_reason_for_each_null(table, texts):
    answers = table("n", *map(" ".join, texts))
    content = json.loads(json.dumps(Agreement([score_target(answers)]).to_dict(), allow_nan=False))
    assert not list(nulls_without_reason(content))


def test_frames_and_notebook_display(table):
    scored = score_target(table("++ ++", "+- +-"), target="<b>", categories=TWO)
    row = scored.to_frame().iloc[0]
    assert math.isnan(row["kappa"])
    assert row["undefined"].startswith("kappa, alpha: every answer is the same")
    for shown in (scored._repr_html_(), Agreement([scored])._repr_html_()):
        assert "&lt;b&gt;" in shown
        assert "NaN" not in shown


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x.drop(columns="question"), {}, "lack the column 'question'"),
        (lambda x: x, {"categories": ["favor", "none"]}, "Row 2 has the answer 'against'"),
        (lambda x: x, {"dimensions": {}}, "Row 1 has the question 'd1'"),
        (lambda x: x, {"poles": ("favor", "con")}, "must be two of the categories"),
        (lambda x: pd.concat([x, x.assign(answer="favor")]), {}, "b has two different answers"),
        (lambda x: x.assign(item=None), {}, "Row 0 has no item"),
        (lambda x: x.head(0), {}, "no answers"),
    ],
)
def test_bad_answers_are_refused(table, change, options, message):
    with pytest.raises(InputError, match=message):
        score_target(change(table("++ -+")), **options)

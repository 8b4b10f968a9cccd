import shlex

import pandas as pd
import pyreadstat
import pytest

from discovery import InputError, score_tables
from discovery.agreement import gwet_ac2
from discovery.scale import Scale, order_doubt

STEPS = ["nie", "selten", "manchmal", "oft", "immer"]
LIKERT = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
CODES = pd.DataFrame(
    {"rater1": [1, 2, 3, 4, 4, 2], "rater2": [1, 3, 3, 4, 3, 1], "rater3": [2, 2, 3, 4, 4, 1]},
    index=pd.Index([*"abcdef"], name="item"),
)
AC2 = pytest.approx(gwet_ac2(CODES, categories=range(1, 6)).value)


def named(steps):
    return CODES.map(lambda code: steps[code - 1])


def scored(table, **options):
    return score_tables(table, scale="ordinal", **options).targets[0]


@pytest.mark.parametrize("kind", ["frame", "parquet", "sav", "dta"])
def test_the_order_and_the_unused_step_come_from_the_file(kind, tmp_path):
    table = tmp_path / f"t.{kind}"
    categorical = named(STEPS).astype(pd.CategoricalDtype(STEPS, ordered=True))
    labels = dict(enumerate(STEPS, 1)) | {8: "Don't know"}
    if kind == "frame":
        table = categorical
    elif kind == "parquet":
        categorical.to_parquet(table)
    elif kind == "dta":
        codes = dict.fromkeys(CODES, labels)
        pyreadstat.write_dta(CODES.reset_index(), table, variable_value_labels=codes)
    else:
        codes, missing = dict.fromkeys(CODES, labels | {9: "k. A."}), {c: [9] for c in CODES}
        pyreadstat.write_sav(
            CODES.reset_index(), table, variable_value_labels=codes, missing_ranges=missing
        )
    found = scored(table)
    assert (list(found.categories), found.label.ac2) == (STEPS, AC2)


def test_counts_are_in_the_order_of_their_columns(caplog):
    counts = pd.DataFrame({step: (named(STEPS) == step).sum(axis=1) for step in STEPS})
    assert scored(counts, layout="counts").label.ac2 == AC2
    assert "Unless its columns run from one end of the scale" in caplog.text


def test_columns_that_differ_in_their_order_are_refused():
    table = named(STEPS).astype(pd.CategoricalDtype(STEPS, ordered=True))
    table["rater2"] = table["rater2"].cat.reorder_categories(sorted(STEPS))
    with pytest.raises(InputError, match="'rater2': orders its answers otherwise"):
        scored(table)


def test_a_list_is_only_offered_if_it_is_right_when_pasted():
    for table in named(STEPS), named(LIKERT), named(STEPS).astype("category"):
        with pytest.raises(InputError, match=r"is not known\. List .* with --categories\.$"):
            scored(table)
    table = named(LIKERT)
    table.loc["g"] = [LIKERT[-1], LIKERT[-1], "refused"]
    with pytest.raises(InputError) as refusal:
        scored(table, categories=sorted([*LIKERT, "refused"]))
    (offered,) = shlex.split(str(refusal.value).partition("--categories=")[2])
    assert offered.split(",") == [*LIKERT, "refused"]
    assert "alphabetical" in scored(named(STEPS), categories=sorted(STEPS)).disclosures[0]


@pytest.mark.parametrize(
    ("steps", "answer", "options"),
    [
        (LIKERT, "Don’t know", {"categories": [*LIKERT, "don't know"]}),
        (LIKERT, "unrelated", {"categories": ["unrelated", *LIKERT]}),
        (STEPS, "weiß nicht", {"categories": STEPS, "off_scale": "Weiß nicht"}),
        (range(1, 6), 99, {"categories": range(1, 6), "off_scale": 99}),
    ],
)
def test_an_answer_off_the_scale_is_left_out_and_counted(steps, answer, options):
    table = named(steps)
    table.loc["g"] = answer
    found = scored(table, **options)
    assert (len(found.categories), found.label.ac2) == (5, AC2)
    assert "leave out 3 answers" in found.disclosures[0]
    assert "off the scale, AC1 is 1.000" in found.disclosures[0]


def test_an_answer_that_may_be_no_step_is_asked_about():
    with pytest.raises(InputError, match=r"'spam' stands beyond 'strongly agree'.*--off-scale"):
        scored(named(LIKERT), categories=[*LIKERT, "spam"])
    table = CODES.replace({"rater1": {3: 99}})
    with pytest.raises(InputError, match="--off-scale 99"):
        scored(table)
    assert scored(table, off_scale=99).categories == ("1", "2", "3", "4")


def test_not_sure_in_the_middle_is_the_midpoint():
    steps = [*LIKERT[:2], "not sure", *LIKERT[3:]]
    assert scored(named(steps), categories=steps).label.ac2 == AC2


@pytest.mark.parametrize(
    "answer",
    ["9 Don't know", "6 - Don't know", "Don't know / No opinion", "DK/NA", "(-1) Does not apply"],
)
def test_a_numbered_or_compound_answer_is_off_the_scale(answer, tmp_path):
    steps = [f"{code} {step}" for code, step in enumerate(STEPS, 1)]
    assert Scale.of([*steps, answer], ordered=True).off_scale == (answer,)
    codes = CODES.copy()
    codes.loc["g"] = 6
    labels = {rater: dict(enumerate([*STEPS, answer], 1)) for rater in CODES}
    pyreadstat.write_sav(codes.reset_index(), tmp_path / "t.sav", variable_value_labels=labels)
    assert scored(tmp_path / "t.sav").label.ac2 == AC2


@pytest.mark.parametrize(
    "steps",
    [
        ["Never / Don't know", "Sometimes", "Often"],
        ["Oppose", "Don't know / Neutral", "Support", "Strongly support"],
        ["1 No", "2 Not sure", "3 Probably", "4 Yes"],
    ],
)
def test_a_step_may_take_in_those_who_cannot_say(steps):
    assert not Scale.of(steps, ordered=True).off_scale


@pytest.mark.parametrize(("steps", "end"), [(STEPS, "9 En osaa sanoa"), (LIKERT, "6 Pass")])
def test_an_unknown_end_that_stands_apart_is_warned_of(steps, end):
    steps = [f"{code} {step}" for code, step in enumerate(steps, 1)]
    assert order_doubt(steps, "") is None
    assert order_doubt([*steps, end], "").startswith(f"{end!r} counts as an end")
    assert order_doubt(["-1 Pass", *steps], "").startswith("'-1 Pass' counts as an end")


@pytest.mark.parametrize("margin", ["All", "Total"])
def test_the_margins_of_a_crosstab_are_no_text_and_no_category(margin):
    votes = named(STEPS).stack()
    table = pd.crosstab(votes.index.get_level_values(0), votes.array, margins=True)
    table = table.reindex(columns=[*STEPS, "All"], fill_value=0).rename_axis("item")
    table = table.rename(index={"All": margin}, columns={"All": margin})
    with pytest.raises(InputError, match="--layout counts"):
        scored(table)
    assert scored(table, layout="counts").label.ac2 == AC2

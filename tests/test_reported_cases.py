"""Model-written files as people bring them. Each gives its right result, or a clear refusal."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from discovery import Study

FOLDER = Path(__file__).parent / "fixtures" / "cases"
CASES = {case["name"]: case for case in json.loads((FOLDER / "cases.json").read_bytes())}


def favor_side(result):
    wanted = {"question": "label", "share": "favor side", "group": None}
    return next(row["value"] for row in result["sides"] if wanted.items() <= row.items())


def label_counts(result):
    return result["counts"]["label"]


def group_sizes(result):
    return {group["name"]: group["texts"] for group in result["groups"]}


def ac1(result):
    return result["targets"][0]["label"]["ac1"]


def ac2(result):
    return result["targets"][0]["label"]["ac2"]


def ac2_without_dimensions(result):
    assert result["targets"][0]["dimensions"] == []
    return ac2(result)


def ac1_and_categories(result):
    return {"ac1": ac1(result), "categories": result["targets"][0]["categories"]}


# For each case: the figure to check, and the refusal that comes first, if any. A group in the
# refusal captures a flag, which must then give the right figure.
EXPECTED = {
    "ids-beside-other-texts": (None, "the id '2' stands beside another text"),
    "own-id-column": (label_counts, None),
    "own-id-renamed": (None, "set `corpus.id` to record_id"),
    "text-repeated": (label_counts, None),
    "own-text-column": (label_counts, None),
    "predictions-r-na": (label_counts, None),
    "scores-in-rank-order": (None, "not the most probable label"),
    "series-predictions": (label_counts, None),
    "stata-dates": (group_sizes, None),
    "half-converted-dates": (group_sizes, "swapped in the former: (--dates swapped)"),
    "year-dot-quarter": (group_sizes, None),
    "gmt-dates": (group_sizes, None),
    "na-group": (group_sizes, None),
    "steps-alphabetical": (ac2, "not in order.* add (--categories=.*)"),
    "dont-know-as-step": (ac2, None),
    "spss-steps": (ac2, None),
    "off-scale-side": (favor_side, None),
    "counts-beside-row-numbers": (ac1_and_categories, ": (--layout counts.*)"),
    "counts-beside-row-numbers-declared": (ac1_and_categories, None),
    "annotator-trait": (ac2_without_dimensions, None),
    "crowd-export": (ac1, ": (--item-column _unit_id.*)"),
    "answers-keyed-by-worker": (ac1, None),
}


def label_from_series():
    predictions = pd.read_csv("na-group.predictions.csv").set_index("id").prediction
    return Study("na-group.study.yaml", output="OUT").label(predictions=predictions).to_dict()


@pytest.mark.parametrize("name", CASES)
def test_a_reported_case(name, cli, tmp_path, monkeypatch):
    figure, refusal = EXPECTED[name]
    monkeypatch.chdir(shutil.copytree(FOLDER, tmp_path / "cases"))
    for program, *arguments in map(shlex.split, CASES[name]["commands"]):
        if program == "cp":
            shutil.copy(*arguments)
        elif program == "discovery" and (ran := cli(*arguments)).code:
            break
    if refusal:
        assert ran.code == 2
        match = re.search(refusal, ran.err)
        assert match, ran.err
        if not match.groups():
            return
        ran = cli(*arguments, *shlex.split(match[1]))
    assert ran.code == 0, ran.err
    result = label_from_series() if program == "python" else json.loads(ran.out)
    rounded = json.loads(json.dumps(figure(result)), parse_float=lambda x: round(float(x), 4))
    assert rounded == CASES[name]["right"]["values"]

import json
import subprocess
import sys

import pytest

# The paper's Table 3: label, D1, D2, D3 and their mean, in observed agreement and then in AC1.
TABLE_3 = """\
Observed CC 0.708 0.875 0.818 0.917 0.870
Observed LA 0.893 0.966 0.903 0.913 0.927
Observed Biden 0.932 0.959 0.971 0.958 0.963
Observed Fauci 0.706 0.905 0.871 0.759 0.845
Observed SC 0.472 0.802 0.857 0.667 0.775
AC1 CC 0.559 0.859 0.771 0.904 0.845
AC1 LA 0.811 0.961 0.888 0.903 0.917
AC1 Biden 0.870 0.946 0.965 0.946 0.952
AC1 Fauci 0.584 0.877 0.837 0.684 0.799
AC1 SC 0.214 0.749 0.809 0.564 0.707"""
TABLE_4 = [
    "SC 0.214 0.707 0.564 0.493 30%",
    "CC 0.559 0.845 0.771 0.286 66%",
    "Fauci 0.584 0.799 0.684 0.215 73%",
    "LA 0.811 0.917 0.888 0.106 88%",
    "Biden 0.870 0.952 0.946 0.082 91%",
]
ANSWERS = """\
item,annotator,label,cost,risk
t1,ana,pro,pro,con
t1,ben,con,pro,con
t2,ana,pro,pro,N/A
t2,ben,pro,pro,pro
t3,ana,con,con,con
t3,ben,con,pro,con
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "answers.csv").write_text(ANSWERS, encoding="utf-8")
    return tmp_path


@pytest.fixture
def scored(cli):
    def run(*arguments):
        code, out, err = cli("agreement", *arguments, "--json", "--no-report")
        assert code == 0, err
        return json.loads(out)["targets"][0]

    return run


def test_the_papers_tables_with_no_flags(cli, shared, folder):
    code, out, _ = cli("agreement", shared / "paper-tables" / "annotations.csv")
    lines = [line.split() for line in out.splitlines()]
    assert code == 0
    assert TABLE_3 in "\n".join(map(" ".join, lines))
    assert [
        " ".join([*row[:5], row[7]]) for row in lines if row[7:] and row[-1].endswith("%]")
    ] == TABLE_4
    assert "15 of 15 comparisons on AC1 (one-sided binomial p = 3.05e-05)" in " ".join(out.split())
    assert "sign test p = 0.0312" in " ".join(out.split())
    assert (folder / "outputs" / "annotations-agreement" / "report.html").is_file()


def test_both_real_data_sets_as_they_are(scored, shared):
    reference = json.loads((shared.parent / "reference" / "agreement.json").read_bytes())
    expected = reference["real_data"]["values"]
    files = sorted((shared / "appropriateness").glob("*.csv"))
    arguments = scored(*files, "--label-column", "Inappropriateness")
    found = {
        "stance": scored(shared / "gwsd" / "GWSD.tsv")["label"],
        "Inappropriateness": arguments["label"],
        **{dimension["question"]: dimension for dimension in arguments["dimensions"]},
    }
    assert len(arguments["dimensions"]) == 13
    for question, figures in (expected["gwsd"] | expected["appropriateness"]).items():
        ours = [found[question][key] for key in ("ac1", "ac1_se", "observed", "kappa", "alpha")]
        assert ours == pytest.approx(list(figures.values()), abs=1e-9)


def test_json_has_the_promised_keys_and_equals_the_file(cli, folder):
    _, out, err = cli("agreement", "answers.csv", "--json", "--output", "here")
    content = json.loads(out)
    (target,) = content["targets"]
    assert list(content) == ["format", "across", "targets"]
    assert {"target", "dimension_mean", "dimension_min", "loss", "loss_ci", "retention"} < set(
        target
    )
    assert {"p", "texts"} < set(target["weighting"])
    for question in (target["label"], *target["dimensions"]):
        assert {
            "question",
            "n_items",
            "observed",
            "ac1",
            "ac1_se",
            "ac1_ci",
            "kappa",
            "alpha",
        } < set(question)
    assert json.loads((folder / "here" / "agreement.json").read_bytes()) == content
    assert "Next: open" in err


def test_conflict_waits_for_the_poles(cli, scored):
    assert "name them with --poles" in cli("agreement", "answers.csv", "--no-report").err
    assert scored("answers.csv")["conflict"] is None
    assert scored("answers.csv", "--poles", "Pro,Con")["conflict"]["conflicting"] == 1
    assert cli("agreement", "answers.csv", "--poles", "pro,pro").code == 2


def test_an_exported_benchmark_brings_its_settings(cli, scored, folder):
    dataset = {
        "format": 1,
        "target": "Trams",
        "categories": ["pro", "con", "unsure"],
        "poles": {"favor": "pro", "against": "con"},
        "dimensions": {"risk": "Risk", "cost": "Cost"},
        "seed": 4,
        "answers": "answers.csv",
    }
    alone = scored("answers.csv")
    (folder / "dataset.json").write_text(json.dumps(dataset), encoding="utf-8")
    found = scored(folder)
    assert found == scored("answers.csv")
    assert (found["target"], found["seed"], found["poles"]) == ("Trams", 4, dataset["poles"])
    assert [dimension["name"] for dimension in found["dimensions"]] == ["Risk", "Cost"]
    assert found["label"]["ac1"] > alone["label"]["ac1"]
    assert "dataset.json: gives the categories" in cli("agreement", folder, "--no-report").err

    overridden = scored(folder, "--categories", "con,pro", "--seed", "0")
    assert (overridden["label"], overridden["seed"]) == (alone["label"], 0)


def test_another_tools_dataset_file_is_ignored(scored, folder):
    (folder / "dataset.json").write_text('{"files": ["answers.csv"]}', encoding="utf-8")
    assert scored("answers.csv")["categories_inferred"]


def test_a_fault_exits_2_and_writes_nothing(cli, folder):
    code, out, err = cli("agreement", "answers.csv", "--categories", "pro,anti")
    assert (code, out) == (2, "")
    assert "answers.csv, row 3, column 'label'" in err
    assert not (folder / "outputs").exists()


def test_torch_is_never_imported():
    script = (
        "import atexit, sys; from discovery.cli.app import main;"
        "atexit.register(lambda: print('torch' in sys.modules)); main(['agreement', 'answers.csv'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.split()[-1] == b"False"


def test_a_full_stop_or_wide_letters_make_no_new_category(cli, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("item,ana,ben\n1,favor,Favor.\n2,against,ａｇａｉｎｓｔ\n", encoding="utf-8")
    (target,) = json.loads(cli("agreement", table, "--json", "--no-report").out)["targets"]
    assert (target["categories"], target["label"]["observed"]) == (["against", "favor"], 1)

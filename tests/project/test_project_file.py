"""Writing and opening a project file, and the steps up to a codebook."""

import inspect
import json
import pickle
import shlex

import pandas as pd
import pytest

from discovery import InputError, Project, Study
from discovery.config import load_config
from discovery.files.atomic import write_text
from tests.conftest import ROOT
from tests.support.models import chatty, fake_models, market_texts
from tests.support.projects import (
    MARKET,
    STADIUM,
    TARGETS,
    TRAM,
    files_of,
    finalized_project,
    sampled_project,
    write_corpus,
)
from tests.support.studies import edit, write_csv


@pytest.fixture
def understood(tmp_path, monkeypatch):
    """A project of two targets, on texts that the stand-in models understand."""
    monkeypatch.chdir(tmp_path)
    rows = [[target, f"{text} {target}."] for target in TARGETS[:2] for text in market_texts()]
    write_csv("corpus.csv", ["topic", "text"], rows)
    return fake_models(monkeypatch)


def test_init_writes_a_study_for_each_target(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    targets = ["Joe Biden", " joe  BIDEN", 'No: #1 "x"', "project", "टीका", "CON", "", "rent_cap"]
    rows = [[target, f"Opinion number {n} of some length."] for n, target in enumerate(targets)]
    result = cli("init", write_csv("c.csv", ["About", "text"], rows), "--target-column", "about")
    assert "Next: discovery run project.yaml" in result.out
    assert "No study has the 1 row whose 'About' is empty" in result.err
    assert "will read 'rent_cap' as the target" in result.err
    project = Project("project.yaml")
    assert {target: study.path.name for target, study in project.studies.items()} == {
        "Joe Biden": "joe-biden.yaml",
        'No: #1 "x"': "no-1-x.yaml",
        "project": "project-2.yaml",
        "टीका": "टीका.yaml",
        "CON": "con-2.yaml",
        "rent_cap": "rent-cap.yaml",
    }
    assert project.run(until="sample").to_frame()["target"].value_counts().tolist() == [2, *[1] * 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target-column", "id"], "more than 50 values"),
        (["--target-column", "taget"], "Did you mean 'target'?"),
        (["--target-column", "target", "--target", "x"], "Give one"),
        ([], "already has 'the-stadium.yaml'"),
    ],
)
def test_init_refuses_and_writes_nothing(cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    write_text(tmp_path / "the-stadium.yaml", "mine")
    corpus = write_corpus(tmp_path / "corpus.csv")
    before = files_of(tmp_path)
    result = cli("init", corpus, *options)
    assert (result.code, message in result.err, files_of(tmp_path)) == (2, True, before)


def test_init_takes_a_data_frame(tmp_path):
    corpus = pd.DataFrame({"target": ["a", "b"], "text": ["One opinion.", "Another opinion."]})
    project = Project.init(corpus, config=tmp_path / "p.yaml", model="chatbot")
    assert [load_config(s.path).model.name for s in project.studies.values()] == ["chatbot"] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("studies: []", "is empty"),
        ("studies: a.yaml", "must be a list"),
        ("Studies: [a.yaml]", "Did you mean 'studies'?"),
        ("studys: [a.yaml]", "Did you mean 'studies'?"),
        ("studies: [a.yaml, ./a.yaml]", "has 'a.yaml' twice"),
        ("studies: [a.yaml, gone.yaml]", "gone.yaml, which is not a file"),
        ("studies: [a.yaml, p.yaml]", "is a project itself"),
        ("studies: [a.yaml, twin.yaml]", "are both about 'a'"),
        ("studies: [a.yaml]\noutput: outputs/a", "would both write to"),
        ("studies: [report.yaml]\noutput: outputs", "would both write to"),
        ("studies: [a.yaml]\nmodel: chatbot", "unknown key `model`"),
    ],
)
def test_a_mistake_in_the_project_file_is_named(tmp_path, content, message):
    for name, target in {"a": "A", "twin": "a", "report": "R"}.items():
        write_text(tmp_path / f"{name}.yaml", f"target: {target}\ncorpus: c.csv\n")
    with pytest.raises(InputError, match=message.replace("?", r"\?")):
        Project(write_text(tmp_path / "p.yaml", content))


def test_a_project_has_every_stage_of_a_study_and_stands_in_for_one():
    project = Study(ROOT / "configs" / "paper.yaml")
    assert (type(project), len(project.studies)) == (Project, 5)
    own = {"example", "several", "replicate", "codebook"}  # which take no project
    assert {name for name in dir(Study) if name[0] != "_"} - own <= set(dir(Project))
    study = project.studies["Joe Biden"]
    assert pickle.loads(pickle.dumps(Study(study.path))).folder == study.folder
    assert list(inspect.signature(Study).parameters)[:2] == ["config", "corpus"]
    assert len(Study.several(sorted(ROOT.glob("configs/*.yaml")))) == 5


def test_the_model_steps_go_through_every_target(cli, understood):
    assert cli("init", "corpus.csv").code == 0
    assert "Nothing was sent" in cli("run", "project.yaml", "--dry-run").out
    assert "Next: discovery review project.yaml" in cli("run", "project.yaml").out
    assert understood.loads == ["local", "embedder", "local", "entailment"]  # each only once
    assert cli("finalize", "project.yaml", "--accept-top", 2).code == 0
    for command in (["annotate"], ["label", "--sample", 0], ["find", "noise", "--exact"]):
        printed = json.loads(cli(command[0], "project.yaml", *command[1:], "--json").out)
        assert [own["target"] for own in printed["targets"]] == [MARKET, TRAM]
        assert f"== {TRAM}" in cli(command[0], "project.yaml", *command[1:]).out


def test_no_model_starts_while_one_corpus_is_missing(cli, understood, tmp_path):
    cli("init", "corpus.csv")
    edit(tmp_path / "a-tram-line.yaml", "corpus.csv", "gone.csv")
    result = cli("run", "project.yaml")
    assert (result.code, understood.loads, (tmp_path / "outputs").exists()) == (2, [], False)
    assert "Error: A tram line (a-tram-line.yaml): " in result.err


def test_a_chatbot_is_carried_through_one_target_after_another(cli, understood, tmp_path):
    cli("init", "corpus.csv", "--model", "chatbot")
    result, folders = cli("run", "project.yaml"), []
    while result.code == 3:
        _, *arguments = shlex.split(result.out.partition("Next: ")[2])
        answer = tmp_path / arguments[-1]
        assert arguments[-1] in cli("status", "project.yaml").out
        write_text(answer, chatty(answer.with_name("prompt.txt").read_text(encoding="utf-8")))
        folders.append(answer.parents[1].name)
        result = cli(*arguments)
    assert folders == ["the-night-market"] * 2 + ["a-tram-line"] * 2
    assert set(Project("project.yaml").candidates()["target"]) == {MARKET, TRAM}


def test_finalize_freezes_all_or_none(cli, tmp_path):
    project = sampled_project(tmp_path)
    consolidation = project.studies[STADIUM].folder / "consolidation.yaml"
    edit(consolidation, "decision: keep", "decision: kep")
    before = files_of(tmp_path)
    result = cli("finalize", project.path)
    assert (result.code, files_of(tmp_path)) == (2, before)
    assert f"Error: {STADIUM} (" in result.err
    assert MARKET not in result.err

    edit(consolidation, "decision: kep", "decision: keep")
    assert (
        project.finalize(dry_run=True).wrote
        == project.finalize(approve=lambda _: False).wrote
        == []
    )
    assert (
        "Every study: has no codebook yet" in cli("sheets", project.path, "--annotators", "a").err
    )
    result = cli("finalize", project.path)
    assert f"'noise' differs between '{MARKET}' / '{TRAM}' and '{STADIUM}'" in result.err
    assert "'trade'" not in result.err
    assert [study.codebook().version for study in project.studies.values()] == [1, 1, 1]
    assert len(project.guidelines()) == 6


def test_status_has_one_table_and_names_a_study_that_lags(cli, tmp_path):
    project = finalized_project(tmp_path)
    for target in (MARKET, TRAM):
        project.studies[target].sheets(["ana"])
    table = project.status().to_frame().set_index("target")
    assert table["answers"].to_dict() == {MARKET: "0 of 48", TRAM: "0 of 48", STADIUM: "not yet"}
    printed = cli("status", project.path).out
    assert f"ana owes 96 answers in round 'main', on '{MARKET}', '{TRAM}'." in printed
    assert f"Next: discovery sheets {project.studies[STADIUM].path} --annotators" in printed
    found = json.loads(cli("status", project.path, "--json").out)
    assert found["stages"]["shared dimensions"] == "noise, trade"

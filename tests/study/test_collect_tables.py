"""Simulated answers come into a study from any layout, and only onto their own texts."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from discovery import InputError, Study
from tests.support import layouts
from tests.support.studies import edit, finalized_study, write_csv

RENUMBERED = Path(__file__).parent.parent / "fixtures" / "tables" / "renumbered"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A study whose ids are row numbers, which a tool's own numbers are easily taken for."""
    texts = [f"Opinion number {number} on the night market." for number in range(8)]
    return finalized_study(tmp_path_factory.mktemp("s"), texts=texts, ids=range(1, 9))[0].parent


@pytest.fixture
def study(made, tmp_path):
    return Study(shutil.copytree(made, tmp_path / "s") / "study.yaml")


@pytest.fixture
def ratings(study):
    texts = dict(study.texts()[["source_id", "text"]].itertuples(index=False))
    return layouts.simulate(0, texts, ("favor", "against"))


def held(study):
    ids = dict(study.texts()[["item", "source_id"]].itertuples(index=False))
    return {(ids[a.item], a.annotator, a.question): a.answer for a in study.answers().itertuples()}


@pytest.mark.parametrize("layout", [*layouts.WITH_DIMENSIONS, *layouts.LABEL_ONLY])
def test_every_layout_that_names_its_annotators(study, ratings, tmp_path, layout):
    ratings.mark = "-99"
    for table in layout(ratings, tmp_path):
        by_file = layout in (layouts.file_each, layouts.doccano)
        study.collect(table, missing=-99, annotator=table.stem if by_file else None)
    questions = ratings.questions if layout in layouts.WITH_DIMENSIONS else ["label"]
    assert held(study) == {key: a for key, a in ratings.answers.items() if key[2] in questions}


@pytest.mark.parametrize(
    ("layout", "message"),
    [(layouts.counts, "holds counts by category"), (layouts.no_header, "Give it a header")],
)
def test_a_layout_that_does_not(study, ratings, tmp_path, layout, message):
    with pytest.raises(InputError, match=message):
        study.collect(layout(ratings, tmp_path))


def test_rows_are_chosen_and_a_code_is_asked_about(study, ratings, tmp_path, cli):
    ratings.mark = "-99"
    command = "collect", study.folder.parent / "study.yaml", *layouts.long(ratings, tmp_path)
    assert "If it stands for no answer, add --missing=-99" in cli(*command).err
    assert "left out 16 rows" in cli(*command, "--missing=-99", "--where", "annotator=Ana").err
    assert set(study.answers()["annotator"]) == {"ana"}


def test_an_id_beside_another_text_is_refused(study):
    row = {"id": [1], "text": ["A remark on something else"], "label": ["favor"]}
    with pytest.raises(InputError, match="is not the text that the study knows by the id '1'"):
        study.collect(pd.DataFrame(row), annotator="ana")


def test_ids_that_a_sorted_corpus_has_moved_are_refused(tmp_path, caplog):
    config, study, _ = finalized_study(tmp_path)
    Study(config, corpus=RENUMBERED / "before.csv").run(until="sample")
    study.collect(RENUMBERED / "ana.csv")
    Study(config, corpus=RENUMBERED / "after.csv").run(until="sample")
    assert "The corpus's ids have moved" in caplog.text
    with pytest.raises(
        InputError, match="gives the id '1' to several texts, or has been renumbered"
    ):
        study.collect(RENUMBERED / "ben.csv")
    with pytest.raises(InputError, match="several texts have the id '1'"):
        study.evaluate(RENUMBERED / "ben.csv")


def test_predictions_in_data_frames(study, ratings, tmp_path):
    study.collect(layouts.data_frame(ratings, tmp_path))
    favor = study.texts().assign(label="favor")[["item", "label"]]
    systems = study.evaluate({"yes": favor, "no": favor.assign(label="against")}).systems
    assert [system.name for system in systems] == ["yes", "no"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda line: line[:-20], "is damaged (not JSON)"),
        (lambda line: line.replace('"favor"', '"Favor"'), "'Favor' is not one of 'favor'"),
        (lambda line: line.replace('"label"', '"lable"'), "'lable' is not one of 'label'"),
        (lambda line: line.replace('"codebook": 1', '"codebook": 7'), "names codebook v7"),
        (lambda line: line.replace("ana", "an\udcc3"), "is damaged (not JSON)"),
    ],
)
def test_a_damaged_line_of_the_store_is_named_by_every_command(study, cli, change, cause):
    config, store = study.folder.parent / "study.yaml", study.folder / "annotations.jsonl"
    table = write_csv(config.with_name("t.csv"), ["id", "ana", "ben"], [[1, "favor", "favor"]])
    study.collect(table)
    anas, bens = store.read_text().splitlines()
    store.write_text(f"{bens}\n\n{change(anas)}", errors="surrogateescape")
    for command in (["status"], ["score"], ["export"], ["collect", table], ["sheets", "--missing"]):
        code, _, err = cli(command[0], config, *command[1:])
        assert code == 2
        assert "annotations.jsonl, line 3: " in err
        assert cause in err
        assert "correct or delete that line" in err.lower()


def test_an_answer_on_no_text_of_the_study(study, ratings, tmp_path):
    study.collect(layouts.long(ratings, tmp_path))
    store = study.folder / "annotations.jsonl"
    edit(store, json.loads(store.read_text().splitlines()[0])["item"], "t0")
    with pytest.raises(InputError, match=r"line 1: the study has no text 't0'\. Correct or delete"):
        study.export()


def test_what_a_killed_command_left_is_cleared(study):
    left = study.folder / "codebook" / ".v2.yaml.0a1b2c3d.tmp"
    left.touch()
    study.guidelines()
    assert not left.exists()

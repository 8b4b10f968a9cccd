"""Which columns are a system's, and which systems a study keeps."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from discovery import InputError, Study
from tests.support.annotated import WORDS, annotated_study
from tests.support.studies import edit, write_csv

GOLD, GUESS = "ffffaann", "ffffaaaf"


@pytest.fixture
def study(tmp_path):
    return annotated_study(tmp_path, [f"{label}f-- {label}f--" for label in GOLD])[1]


def table(**columns):
    words = {name: [WORDS[letter] for letter in letters] for name, letters in columns.items()}
    return pd.DataFrame({"id": [f"p{n}" for n in range(len(GOLD))], **words})


def chances(letters):
    return {f"p_{WORDS[c]}": [0.8 if c == own else 0.1 for own in letters] for c in "fan"}


def saved(path, labels):
    path.parent.mkdir(exist_ok=True)
    return write_csv(path, ["id", "label"], table(label=labels).to_numpy())


def names(result):
    return [system.name for system in result.systems]


@pytest.mark.parametrize(
    "columns",
    [
        {"prediction": GUESS, "label": GOLD},
        {"Stance": GOLD, "predictedLabel": GUESS},
        {"label": GOLD, "y_pred": GUESS},
        {"gold": GOLD, "label": GUESS},
        {"Stance": GOLD, "label": GUESS},
    ],
    ids=",".join,
)
def test_the_gold_beside_the_predictions_is_never_scored(study, columns):
    assert study.evaluate(table(**columns)).systems[0].accuracy.value == 6 / 8


def test_nor_is_a_gold_dimension(study):
    frame = table(label=GOLD, noise="f" * 8, trade="-" * 8, pred=GUESS, noise_pred="a" * 8)
    (system,) = study.evaluate(frame).systems
    assert [*system.dimensions] == ["noise"]
    assert system.dimensions["noise"]["direction"].value == 0


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (table(label=GOLD, bert=GUESS), "'bert' is the system's: --prediction-column bert"),
        (table(label=GOLD).assign(**chances(GUESS)), "rename 'label' to gold"),
        (table(pred_a=GOLD, pred_b=GUESS), "several columns of predictions"),
        (table(prediction=GUESS).assign(**chances("aaaaffnn")), "most probable label in 8 of 8"),
    ],
)
def test_where_that_is_in_doubt_it_asks(study, frame, message):
    with pytest.raises(InputError, match=message):
        study.evaluate(frame)


def test_a_named_column_is_a_system_of_its_own(study, caplog):
    frame = {"both": table(label=GOLD, bert=GUESS).assign(**chances(GUESS))}
    study.evaluate(frame, prediction_column="bert")
    systems = study.evaluate(frame, prediction_column="label").systems
    assert {s.name: len(s.misses) for s in systems} == {"both (label)": 0, "both (bert)": 2}
    assert "not the most probable label in 2 of 8 rows" in caplog.text


def test_systems_accumulate_until_she_removes_one(study, tmp_path, cli, caplog):
    first, twin = saved(tmp_path / "bert.csv", GUESS), saved(tmp_path / "b" / "bert.csv", GOLD)
    study.evaluate(first)
    first.unlink()
    assert names(study.evaluate(twin)) == [str(twin), "bert"]
    result = study.evaluate(saved(first, "a" * 8))
    assert [len(system.misses) for system in result.systems] == [6, 0]
    assert "replaces the earlier predictions of bert" in caplog.text

    config = tmp_path / "study.yaml"
    assert "Did you mean 'bert'?" in cli("evaluate", config, "--remove", "brt").err
    assert names(study.evaluate(remove="bert")) == [str(twin)]
    assert cli("evaluate", config, "--remove", twin).code == 0
    assert b"Stance models" not in (study.folder / "report.html").read_bytes()


def test_a_kept_system_does_not_answer_a_redefined_question(study):
    study.evaluate(table(label=GUESS, noise="f" * 8, trade="-" * 8))
    edit(study.folder / "consolidation.yaml", "The noise is bearable.", "Nobody hears a thing.")
    study.finalize()
    assert [*study.evaluate().systems[0].alt_test] == ["label", "trade"]


def test_a_system_that_release_1_scored_is_not_dropped_in_silence(tmp_path, caplog):
    fixture = Path(__file__).parent.parent / "fixtures" / "format-1"
    study = Study(shutil.copytree(fixture, tmp_path / "s") / "study.yaml")
    stored = study.folder / "evaluation.json"
    stored.write_text(stored.read_text("utf-8").replace(" (model-labelled)", "-file"), "utf-8")
    study.evaluate()
    assert "name their files again" in caplog.text


def test_an_unknown_kind_of_answer_is_refused(study):
    with pytest.raises(InputError, match=r"'people' is not a kind of answer.*'person'"):
        study.answers(kind="people")

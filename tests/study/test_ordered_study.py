import json

import pandas as pd
import pytest

from benchmarks.calibration_worlds import STEPS
from discovery import InputError, Study, score_tables
from discovery.agreement import gwet_ac2
from discovery.files.stored import fingerprint
from discovery.predictions.driver import wordings_of
from discovery.reading.queries import Query, ReadingTask
from discovery.reading.single import OneWordStrategy
from discovery.scale import Poles, Scale
from tests.support.models import fake_models, market_texts
from tests.support.studies import edit, finalized_study, write_csv

CATEGORIES = f"categories: {json.dumps(STEPS)}\n"


def collect_votes(tmp_path, api, folder, votes):
    items = list(folder.texts())
    rows = [
        [item, name, step, step]
        for item, steps in zip(items, votes, strict=True)
        for name, step in zip("abc", steps, strict=True)
    ]
    api.collect(write_csv(tmp_path / "a.csv", ["item", "annotator", "label", "noise"], rows))
    return items


def test_steps_reach_the_guidelines_the_report_the_evaluation_and_the_export(tmp_path, caplog):
    path, api, folder = finalized_study(tmp_path, settings=CATEGORIES)
    assert "add `scale: ordinal`" in caplog.text
    votes = [STEPS[2:], STEPS[:3], STEPS[3:] + STEPS[4:]] * 4
    items = collect_votes(tmp_path, api, folder, votes)
    edit(path, "output:", "scale: Ordinal\noutput:")
    api.finalize()

    guidelines = folder.guidelines.read_text(encoding="utf-8")
    assert "**strongly against:** Firmly or emphatically: The noise is too much." in guidelines
    assert "**favor:** Mildly, or with reservations: Shops gain." in guidelines
    assert len(api.answers()) == 12 * 3 * 2

    (system,) = api.evaluate(pd.DataFrame({"item": items, "label": "favor"})).systems
    assert system.label["all"]["steps_off"].value == pytest.approx((0 + 2 + 1) / 3)
    assert system.label["all"]["f_avg"].value == pytest.approx((0.8 + 0) / 2)
    assert "AC2 is " in folder.report.read_text(encoding="utf-8")

    bundle = api.export()
    exported = pd.read_parquet(bundle / "items.parquet").set_index("ID").loc[items[:3]]
    assert list(exported["step"]) == ["favor", "against", "strongly favor"]
    assert list(exported["Stance"]) == ["FAVOR", "AGAINST", "FAVOR"]
    stored = json.loads((folder.path / "agreement.json").read_bytes())["targets"][0]
    assert score_tables(bundle).targets[0].label.ac2 == stored["label"]["ac2"]


def test_categories_out_of_order_are_refused(tmp_path):
    with pytest.raises(InputError, match="are not in order"):
        finalized_study(tmp_path, settings="scale: ordinal\n")


def test_a_model_is_told_every_step_or_else_gives_the_mildest(tmp_path, caplog, monkeypatch):
    settings = "categories: [-2, -1, 0, 1, 2]\npoles: {favor: 2, against: -2}\nscale: ordinal\n"
    book = finalized_study(tmp_path, texts=market_texts(6), settings=settings)[1].codebook()
    task = ReadingTask(book.target, book.scale)
    [request] = OneWordStrategy(task).requests([Query("Loud.", wordings_of(book)["noise"])])
    assert "- -2: Firmly or emphatically: The noise is too much." in request.messages[0].content

    def entailed(request):
        return "0.9" if request.messages[-1].content == "The noise is too much." else "0.01"

    fake_models(monkeypatch, entailed)
    answers = Study(tmp_path / "study.yaml").annotate(model="entailment")
    assert set(answers.loc[answers["question"] == "noise", "answer"]) == {"-1", "N/A"}
    assert "not strength" in caplog.text


def test_an_answer_can_be_taken_off_the_scale_after_the_answers_are_in(tmp_path):
    settings = "categories: [against, neutral, favor, spam]\nscale: ordinal\n"
    path, api, folder = finalized_study(tmp_path, settings=settings)
    votes = [["against", "neutral", "against"], ["favor", "favor", "spam"], ["spam"] * 3] * 4
    items = collect_votes(tmp_path, api, folder, votes)
    edit(path, "output:", "off_scale: [spam]\noutput:")
    api.finalize()

    assert api.codebook().scale.signs == {"against": -1, "neutral": 0, "favor": 1, "spam": 0}
    assert "**spam:** This is no step" in folder.guidelines.read_text(encoding="utf-8")
    (scored,) = api.score().targets
    on_scale = [[None if step == "spam" else step for step in steps] for steps in votes]
    expected = gwet_ac2(on_scale, categories=["against", "neutral", "favor"]).value
    assert scored.label.ac2 == pytest.approx(expected)
    (system,) = api.evaluate(pd.DataFrame({"item": items, "label": "favor"})).systems
    assert system.label["all"]["steps_off"].value == pytest.approx((2 + 0) / 2)
    bundle = api.export()
    exported = pd.read_parquet(bundle / "items.parquet").set_index("ID").loc[items[:3]]
    assert list(exported["step"]) == ["against", "favor", "spam"]
    assert list(exported["Stance"]) == ["AGAINST", "FAVOR", "NONE"]
    assert score_tables(bundle).targets[0].label.ac2 == pytest.approx(expected)


def test_a_scale_of_an_earlier_release_keeps_its_hash_and_loses_its_false_step():
    poles = Poles(favor="favor", against="against")
    scale = Scale((*STEPS, "unrelated"), poles, True)
    assert fingerprint(scale) == fingerprint([scale.categories, poles, True])
    assert (scale.steps(1), scale.neutral) == (["favor", "strongly favor"], "neutral")

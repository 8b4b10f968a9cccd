"""A study as release 168548f wrote it. Never regenerate the fixture: every release must open it.

Its texts are model-written, and its annotators and its hosted model are simulated. It has a pilot,
two codebook versions, a replaced answer, a crowd round with an excluded worker, rulings, model
annotations, labels, estimates, an evaluation and a replication package. `late/` holds the packets
that had not come back yet, and `late-collected.jsonl` the lines that the release stored for them.
The report and the PDF files are left out for their size.
"""

import json
import shutil

import pandas as pd
import pytest
from starlette.testclient import TestClient

from discovery import InputError, Study
from discovery.models.pool import Models
from discovery.review.routes import application
from tests.support.interface import FIXTURES
from tests.support.models import FakeEmbedder
from tests.support.server import error, only_server
from tests.support.studies import edit

FIXTURE = FIXTURES / "release-168548f"
LABELLED_SAMPLE = 50


@pytest.fixture
def server(monkeypatch):
    """The hosted model's address. It refuses every call, so only the cache can answer."""
    with only_server(monkeypatch, lambda call: error(400, "not in the cache")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "simulated")
        monkeypatch.setattr(Models, "load_embedder", lambda *_: FakeEmbedder())
        yield server


@pytest.fixture
def study(tmp_path, server):
    copy = shutil.copytree(FIXTURE, tmp_path / "study")
    (copy / "out" / "report.html").touch()
    return Study(copy / "study.yaml")


def read(path):
    return json.loads(path.read_bytes())


def changed_files(study):
    """The fixture's files that no longer have the same bytes."""
    originals = (path for path in (FIXTURE / "out").rglob("*") if path.is_file())
    names = (path.relative_to(FIXTURE / "out") for path in originals)
    return {
        name.as_posix()
        for name in names
        if not (study.folder / name).exists()
        or (study.folder / name).read_bytes() != (FIXTURE / "out" / name).read_bytes()
    }


def assert_same_figures(now, then, place=""):
    """Every key, number and flag is as it was. Keys may be added, and sentences reworded."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place}.{key}"
            assert_same_figures(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, value in enumerate(then):
            assert_same_figures(now[index], value, f"{place}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, abs=1e-9), place
    elif not (isinstance(then, str) and " " in then):
        assert now == then, place


def test_it_opens_whole_and_its_results_are_still_current(study):
    status, then = study.status(), read(FIXTURE / "status.json")
    assert (status.stages, list(status.next)) == (then["stages"], then["next"])
    assert len(study.candidates()) == 3
    assert len(study.texts()) == 24 + 5 + 40 + 12
    assert study.finalize(dry_run=True) == study.codebook(2)
    assert set(study.answers()["annotator"]) == {"ana", "ben", "W1", "W2"}
    assert len(study.answers(rounds="pilot", codebook=1)) == 2 * 5 * 4
    assert len(study.answers(kind="model")) == (24 + 40) * 4
    assert len(study.answers(kind="ruling")) == 18
    assert changed_files(study) == set()


def test_run_annotate_and_label_ask_nothing_and_change_no_result(study, server):
    assert {path.name for path in study.run().details.wrote} <= {"candidates.html"}
    assert study.annotate().details.wrote == []
    assert study.label(sample=LABELLED_SAMPLE, learn=False).wrote == []
    assert server.calls == []
    assert changed_files(study) <= {"candidates.html", "run.json", "cache.sqlite"}
    now, then = read(study.folder / "run.json"), read(FIXTURE / "out" / "run.json")
    for key in ("stages", "usage", "cost", "written"):
        assert now[key] == then[key]
    assert study.status().stages == read(FIXTURE / "status.json")["stages"]


def test_lost_mentions_are_replayed_and_only_the_draft_is_asked_anew(study, server):
    (study.folder / "mentions.jsonl").unlink()
    with pytest.raises(InputError, match="did not draft the dimensions"):
        study.run()
    assert all("draft a codebook" in str(call.body) for call in server.calls)
    assert changed_files(study) <= {"run.json", "cache.sqlite"}


def test_lost_labels_are_replayed_from_the_cache(study, server):
    shutil.rmtree(study.folder / "labels")
    labels = study.label(sample=LABELLED_SAMPLE, learn=False).to_frame()
    assert server.calls == []
    then = pd.read_parquet(FIXTURE / "out" / "labels")
    read_by_model = then["labelled_by"] == "model"
    assert read_by_model.sum() == LABELLED_SAMPLE
    pd.testing.assert_frame_equal(labels.loc[read_by_model, then.columns], then[read_by_model])
    assert not changed_files(study) & {"consolidation.yaml", "annotations.jsonl"}


def test_the_same_answers_give_the_same_agreement_and_evaluation(study):
    study.score()
    report = (study.folder / "report.html").read_text(encoding="utf-8")
    assert "Stance models" in report
    assert "ward" in report  # the stored estimates
    study.evaluate(study.folder.parent / "baseline.csv")
    for name in ("agreement.json", "evaluation.json"):
        assert_same_figures(read(study.folder / name), read(FIXTURE / "out" / name), name)


@pytest.mark.parametrize(("by", "name"), [(None, "shares.json"), ("ward", "by-ward.json")])
def test_the_same_answers_and_labels_give_the_same_shares(study, by, name):
    study.estimate(by=by)
    then = read(FIXTURE / "out" / "estimates" / name)
    del then["inputs"], then["choices"]  # fingerprints, which may cover more than they did
    assert_same_figures(read(study.folder / "estimates" / name), then, name)


def test_a_new_split_joins_the_stored_one(study):
    by_ward = read(study.folder / "estimates" / "by-ward.json")
    del by_ward["inputs"], by_ward["choices"]
    study.estimate(by="date")
    assert_same_figures(read(study.folder / "estimates" / "by-ward.json"), by_ward, "by-ward.json")
    assert "ward" in (study.folder / "estimates.html").read_text(encoding="utf-8")


def test_packets_that_were_out_are_collected_into_the_lines_that_the_release_stored(study):
    study.collect(sorted((study.folder.parent / "late").iterdir()), simulated=True)
    before = (FIXTURE / "out" / "annotations.jsonl").read_bytes()
    added = (FIXTURE / "late-collected.jsonl").read_bytes()
    assert (study.folder / "annotations.jsonl").read_bytes() == before + added
    status = study.status()
    assert {debt.owed for debt in status.annotators} == {0}
    assert status.stages["report"] == status.stages["estimates"] == "out of date"


def test_its_results_go_out_of_date_with_an_exclusion(study):
    edit(study.folder.parent / "study.yaml", "exclude: {", "exclude: {W2: too fast, ")
    stages = study.status().stages
    assert stages["report"] == stages["estimates"] == "out of date"


def test_its_replication_package_replicates_and_is_exported_again(study, tmp_path):
    bundle = study.folder / "benchmark-no-text"
    published = Study.replicate(bundle, output=tmp_path / "published")
    assert (len(published.figures), published.differences) == (6, [])
    assert study.export(text=False) == bundle
    assert not [name for name in changed_files(study) if name.endswith((".jsonl", ".csv"))]
    again = Study.replicate(bundle, output=tmp_path / "again")
    assert (again.figures.keys(), again.differences) == (published.figures.keys(), [])


def test_the_review_page_takes_every_action_that_it_took(study):
    item = study.texts()["item"][0]
    poles = {"definition": "Where cars go.", "favor": "There is room.", "against": "There is none."}
    actions = [
        {"action": "pause"},
        {"action": "add", "name": "Parking", "items": [item], **poles},
        {"action": "fill", "id": "parking", **poles},
        {"action": "draft", "id": "parking"},
        {"action": "decide", "id": "parking", "decision": "keep"},
        {"action": "reword", "id": "parking", "field": "name", "value": "Cars"},
        {"action": "example", "id": "parking", "item": item, "field": "answer", "value": "favor"},
        {"action": "remove_example", "id": "parking", "item": item},
        {"action": "neighbour", "id": "parking", "value": "noise"},
        {"action": "id", "id": "parking", "value": "cars"},
        {"action": "swap", "id": "cars"},
        {"action": "move", "id": "cars", "by": -1},
        {"action": "same_meaning", "id": "noise", "value": True},
        {"action": "merge", "id": "litter", "into": "noise"},
        {"action": "undo"},
        {"action": "redo"},
        {"action": "undo"},
        {"action": "finalize"},
        {"action": "split", "id": "cars", "first": "Spaces", "second": "Fees"},
        {"action": "resume"},
    ]
    review = study.review()
    client = TestClient(application(review, "secret", str), base_url="http://127.0.0.1")
    try:
        assert client.get("/?token=secret").status_code == 200
        view = client.get("/secret/view").json()
        assert {"stamp", "version", "html"} <= view.keys()
        version = view["version"]
        for action in actions:
            response = client.post("/secret/act", json={"action": action, "version": version})
            assert response.status_code == 200, (action, response.text)
            version = response.json()["version"]
    finally:
        review.close(None)
    assert "cars" in study.codebook(3).questions

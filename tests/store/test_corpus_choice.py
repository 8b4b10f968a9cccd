import shutil

import pytest

from discovery import Study
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.store.folder import ConfigSource
from discovery.store.snapshot import Snapshot
from tests.support.models import fake_models
from tests.support.studies import edit, finalized_study, sampled_study, write_csv


def snapshot(config):
    return Snapshot(*ConfigSource(config).open())


def other_corpus(path):
    return write_csv(path, ["id", "text"], [[f"n{n}", f"New opinion {n}."] for n in range(20)])


def test_the_config_names_the_corpus_at_once_and_without_a_warning(tmp_path, caplog):
    config, *_ = sampled_study(tmp_path)
    before = snapshot(config).corpus_fingerprint
    edit(config, "corpus.csv", "new.csv")
    with pytest.raises(InputError, match=r"new\.csv: there is no such corpus"):
        _ = snapshot(config).corpus
    other_corpus(tmp_path / "new.csv")
    assert snapshot(config).corpus.path.name == "new.csv"
    assert snapshot(config).corpus_fingerprint != before
    assert "WARNING" not in caplog.text


def test_the_flag_stands_in_a_moved_project_until_the_config_is_edited(tmp_path):
    (tmp_path / "here").mkdir()
    config, *_ = sampled_study(tmp_path / "here")
    Study(config, corpus=other_corpus(config.with_name("flag.csv"))).run(until="sample")
    config = shutil.move(config.parent, tmp_path / "there") / config.name
    assert snapshot(config).corpus.path == config.with_name("flag.csv")
    edit(config, "corpus.csv", other_corpus(config.with_name("new.csv")).name)
    assert snapshot(config).corpus.path.name == "new.csv"


def test_an_earlier_release_did_not_record_the_flag(tmp_path, caplog):
    config, _, folder = sampled_study(tmp_path)
    with folder.recording() as record:
        record.corpus.instead_of = None
    edit(config, "corpus.csv", "new.csv")
    assert snapshot(config).corpus.path.name == "corpus.csv"
    other_corpus(tmp_path / "new.csv")
    assert snapshot(config).corpus.path.name == "new.csv"
    assert "was sampled from" in caplog.text


def test_a_run_on_a_grown_corpus_keeps_the_consolidation(tmp_path, monkeypatch):
    fake_models(monkeypatch)
    texts = [f"The {topic} is bad on day {n}." for n in range(9) for topic in ("noise", "trade")]
    config, api, folder = finalized_study(tmp_path, texts=texts, size=24)
    decisions = folder.consolidation.read_text()
    other_corpus(tmp_path / "new.csv")
    edit(config, "corpus.csv", "[corpus.csv, new.csv]")
    assert api.run().details.consolidation.name == "consolidation.new.yaml"
    assert folder.consolidation.read_text() == decisions


def test_a_weight_redraws_nothing_and_a_new_context_is_explained(tmp_path, caplog):
    config, api, folder = finalized_study(tmp_path)
    api.sheets(["ana"], size=5, format="label-studio")
    stage, asked = folder.record().stages.sample, snapshot(config).rounds["main"].texts
    plain = config.read_text()
    write_text(config, plain.replace("corpus.csv", "{path: corpus.csv, weight: id, cluster: id}"))
    api.run(until="sample")
    assert folder.record().stages.sample == stage
    assert "'p0' is not a number" in caplog.text

    write_text(config, plain.replace("corpus.csv", "{path: corpus.csv, context: id}"))
    for _ in range(2):
        caplog.clear()
        api.run(until="sample")
        assert "No answer is lost" in caplog.text
    assert snapshot(config).rounds["main"].texts == asked

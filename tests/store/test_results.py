"""A stored result is shown as current only while its corpus, codebook and answers are unchanged."""

import json

import pytest

from tests.support.market import answer, draw_round, market_corpus, market_study, true_answers
from tests.support.studies import edit


@pytest.fixture
def study(tmp_path):
    """A simulated study with labels, a random sample of answers, and estimates."""
    study = market_study(tmp_path, market_corpus(80))
    study.api.label(predictions=true_answers(study.corpus))
    study.ids = draw_round(study, 30)
    answer(study, study.ids)
    study.api.estimate()
    return study


def stale(study):
    return {name for name, state in study.api.status().stages.items() if "out of date" in state}


def marked(study):
    """The pages and folders on disk that say that they are out of date."""
    top = study.folder.path
    pages = [page for page in top.rglob("*.html") if b'id="out-of-date"' in page.read_bytes()]
    folders = [notice.parent for notice in top.rglob("OUT-OF-DATE.txt")]
    return {path.relative_to(top).as_posix() for path in pages + folders}


def test_labels_and_estimates_follow_the_corpus_and_how_it_is_read(study, caplog):
    corpus = study.config.with_name("corpus.csv")
    original = corpus.read_bytes()
    assert stale(study) == set()

    market_corpus(90).to_csv(corpus, index=False)
    assert stale(study) == {"labels", "estimates", "report"}
    assert marked(study) == {"estimates.html", "estimates", "report.html", "report"}
    assert study.api.status().next == ("label", "--predictions", "FILE")
    study.api.score()
    assert "or an earlier corpus, so is not in the report" in caplog.text
    assert "What the corpus says" not in study.folder.report.read_text(encoding="utf-8")
    assert marked(study) == {"estimates.html", "estimates"}

    corpus.unlink()  # a study that is shared without its corpus cannot tell
    assert stale(study) == set()
    corpus.write_bytes(original)
    assert stale(study) == set()
    edit(study.config, "corpus: corpus.csv", "corpus: {path: corpus.csv, where: {ward: north}}")
    assert stale(study) == {"labels", "estimates"}


def test_the_evaluation_and_the_exports_follow_the_answers(study):
    predictions = true_answers(study.corpus, study.ids)[["source_id", "label"]]
    study.api.export(replication=True)
    assert stale(study) == set()
    study.api.evaluate(predictions)
    assert study.api.status().stages["export"] == "out of date: benchmark/replication"

    answer(study, study.ids, annotator="ben")
    assert marked(study) == {"estimates.html", "estimates", "report.html", "report", "benchmark"}
    assert stale(study) == {"report", "evaluation", "estimates", "export"}
    assert study.api.status().stages["export"] == "out of date: benchmark"

    study.api.evaluate()
    study.api.estimate()
    bundle = study.api.export()
    assert stale(study) == marked(study) == set()
    assert "inputs" not in json.loads((bundle / "replication" / "run.json").read_bytes())


def test_an_exclusion_or_a_revision_marks_the_pages_until_it_is_undone(study):
    answer(study, draw_round(study, 4, "pilot"), round="pilot")
    study.api.score(rounds="pilot")
    answer(study, study.ids, annotator="ben")
    study.api.estimate()
    assert marked(study) == set()  # the pilot's answers are as they were
    config, page = study.config.read_bytes(), study.folder.estimates_page.read_bytes()

    edit(study.config, "output:", "annotation: {exclude: {ben: too fast}}\noutput:")
    study.api.guidelines()
    assert marked(study) == {"estimates.html", "estimates", "report.html", "report"}
    study.config.write_bytes(config)
    study.api.status()
    assert (marked(study), study.folder.estimates_page.read_bytes()) == (set(), page)

    edit(study.folder.consolidation, "Shops gain.", "Shops thrive.")
    study.api.finalize()
    assert marked(study) >= {"estimates.html", "report.html", "reports/pilot/report.html"}


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_split_on_a_recoded_column_is_not_exported(study, monkeypatch, caplog, is_recorded):
    study.api.estimate(by="ward")
    if not is_recorded:  # only the figures themselves can show the change
        monkeypatch.setattr("discovery.store.results.corpus_has_changed", lambda *_: False)
    recoded = study.corpus.assign(ward=sorted(study.corpus["ward"]))
    recoded.to_csv(study.config.with_name("corpus.csv"), index=False)
    package = study.api.export(replication=True) / "replication"
    assert list(package.glob("published/estimates*")) == []
    assert "Run `discovery estimate`" in caplog.text


def test_after_a_new_batch_status_names_each_step_in_turn(study, cli):
    grown = study.corpus = market_corpus(120)
    grown.to_csv(study.config.with_name("corpus.csv"), index=False)

    def steps():
        status = study.api.status()
        assert ("up to date" in str(status), status.next) == (False, status.steps[0])
        return [step[0] for step in status.steps]

    shown = cli("status", study.config).out
    assert "40 new rows since it was labelled; no round for people reaches 40 new texts" in shown
    assert "2. Draw a round that reaches them: discovery sheets" in shown
    assert steps() == ["label", "sheets", "collect", "estimate"]
    assert study.api.label(predictions=true_answers(grown)).next[0] == "sheets"
    assert steps() == ["sheets", "collect", "estimate"]
    ids = draw_round(study, 30, "main-2")
    assert steps() == ["collect", "estimate"]
    answer(study, ids, round="main-2")
    assert steps() == ["estimate"]
    study.api.estimate()
    status = study.api.status()
    assert (status.steps, status.stages["estimates"], marked(study)) == ([], "up to date", set())
    assert "corpus" not in status.stages


def test_a_recoded_column_needs_no_new_round(study):
    study.corpus.assign(ward="all").to_csv(study.config.with_name("corpus.csv"), index=False)
    assert [step[0] for step in study.api.status().steps] == ["label", "estimate"]

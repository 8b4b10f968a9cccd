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


def test_labels_and_estimates_follow_the_corpus_and_how_it_is_read(study, caplog):
    corpus = study.config.with_name("corpus.csv")
    original = corpus.read_bytes()
    assert stale(study) == set()

    market_corpus(90).to_csv(corpus, index=False)
    assert stale(study) == {"labels", "estimates"}
    assert study.api.status().next == ("label", "--predictions", "FILE")
    study.api.score()
    assert "or an earlier corpus, so is not in the report" in caplog.text
    assert "What the corpus says" not in study.folder.report.read_text(encoding="utf-8")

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
    assert stale(study) == {"report", "evaluation", "estimates", "export"}
    assert study.api.status().stages["export"] == "out of date: benchmark"

    study.api.evaluate()
    study.api.estimate()
    bundle = study.api.export()
    assert stale(study) == set()
    assert "inputs" not in json.loads((bundle / "replication" / "run.json").read_bytes())

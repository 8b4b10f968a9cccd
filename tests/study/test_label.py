import json
import re

import pandas as pd
import pytest

from discovery import InputError
from discovery.files import atomic
from discovery.models.pool import Models
from discovery.models.protocols import Reply, Stop
from discovery.predictions import forecast, labels
from discovery.store.folder import ConfigSource
from discovery.store.people_answers import labels_lack_answers
from discovery.store.snapshot import Snapshot
from tests.support.market import (
    QUESTIONS,
    answer,
    market_corpus,
    market_study,
    reads_well,
    true_answers,
)
from tests.support.models import FakeEmbedder, fake_models
from tests.support.server import only_server
from tests.support.studies import edit


@pytest.fixture
def model(monkeypatch):
    return fake_models(monkeypatch, reads_well)


@pytest.fixture
def study(tmp_path):
    return market_study(tmp_path, market_corpus(30))


@pytest.fixture
def embedded(monkeypatch, model):
    strings, embed = [], FakeEmbedder.embed
    monkeypatch.setattr(FakeEmbedder, "embed", lambda e, t: strings.extend(t) or embed(e, t))
    return strings


def own_labels(study):
    return study.folder.labels.read(study.folder.labels.manifest(), study.api.codebook())


def lack_answers(study):
    return labels_lack_answers(Snapshot(*ConfigSource(study.config).open()))


def stored(study):
    return pd.read_parquet(study.folder.labels.path)


def test_every_row_gets_its_labels_probabilities_and_own_columns(cli, tmp_path, model):
    corpus = market_corpus(30).assign(label="theirs", noise_source="traffic")
    twin = corpus.iloc[[3]].assign(id="twin", ward="east")
    empty = corpus.iloc[[4]].assign(id="empty", text=" ")
    study = market_study(tmp_path, pd.concat([corpus[:9], empty, corpus[9:], twin]))
    result = cli("label", study.config)
    table = stored(study)
    assert table["source_id"].tolist() == [*corpus["id"], "twin"]
    assert table["ward"].tolist() == [*corpus["ward"], "east"]
    assert set(table["corpus_label"]) == {"theirs"}
    assert (set(table["noise_source"]), set(table["corpus_noise_source"])) == (
        {"model"},
        {"traffic"},
    )
    for question in QUESTIONS:
        assert table[question].tolist() == table[f"true_{question}"].tolist()
        chances = table.filter(like=f"{question}_p_")
        assert chances.sum(axis=1).tolist() == pytest.approx([1] * 31)
        assert (chances.idxmax(axis=1) == f"{question}_p_" + table[question]).all()
    assert 30 * 2 < len(model.requests) < 30 * 4 * 2  # A far text is not asked about.
    assert "reads 30 texts, in at most 240 new calls. That costs nothing" in result.err
    assert "uncorrected" in result.out
    assert "Next: discovery estimate" in result.out


@pytest.fixture
def clock(monkeypatch, model, embedded):
    """A slow machine: a call takes 3 seconds, embedding a text 0.1, and loading either an hour."""

    def now():
        return 3600 * len(model.loads) + 3 * len(model.requests) + 0.1 * len(embedded)

    monkeypatch.setattr(forecast, "perf_counter", now)


def minutes_in(said):
    return int(re.search(r"the language model needs (?:about (\d+)|under a) minute", said)[1] or 0)


def test_the_forecast_is_this_machines_speed_without_the_loading(cli, tmp_path, model, clock):
    study = market_study(tmp_path, market_corpus(60))
    said = cli("label", study.config).err
    # The first 12 texts are done by then, and not every text takes as many calls.
    assert minutes_in(said) == pytest.approx(3 * len(model.requests) * 48 / 60 / 60, rel=0.35)
    edit(study.folder.consolidation, "Shops lose.", "Shops lose custom.")
    study.api.finalize()
    assert minutes_in(cli("label", study.config).err) < minutes_in(said) / 2  # One question is new.


def test_the_forecast_covers_the_classifier(cli, tmp_path, clock, monkeypatch):
    monkeypatch.setattr(forecast, "_FEWEST_EMBEDDED", 100)
    study = market_study(tmp_path, market_corpus(1180))
    said = cli("label", study.config, "--sample", 20).err
    assert "and the classifier needs about 2 minutes." in said


def test_the_configs_device_is_used(tmp_path, model, monkeypatch):
    devices = []
    monkeypatch.setattr(Models, "load", lambda pool, _: devices.append(pool.device) or model)
    market_study(tmp_path, market_corpus(20), settings="device: cpu").api.label()
    assert set(devices) == {"cpu"}


def test_a_dry_run_loads_and_writes_nothing(cli, study, model):
    result = cli("label", study.config, "--dry-run", "--sample", 20)
    assert "A classifier then labels the other 10" in result.out
    assert "Nothing would be sent" in cli("label", study.config, "--dry-run", "--sample", 0).out
    assert (model.loads, study.folder.labels.path.exists()) == ([], False)


def test_a_second_run_asks_nothing_and_a_revision_only_what_changed(study, model):
    study.api.label()
    model.requests.clear()
    assert study.api.label().wrote == []
    edit(study.folder.consolidation, "Shops lose.", "Shops lose custom.")
    study.api.finalize()
    assert study.api.label().manifest.meanings["trade"] == "trade@2"
    assert 0 < len(model.requests) <= 30
    assert all("lose custom" in request.messages[-1].content for request in model.requests)


def test_an_interrupted_run_keeps_the_old_labels_and_resumes(study, model):
    study.api.label(predictions=true_answers(study.corpus)[["source_id", "label"]])
    before = stored(study)

    def interrupted(request):
        if len(model.requests) == 100:
            raise KeyboardInterrupt
        return reads_well(request)

    model.answer = interrupted
    with pytest.raises(KeyboardInterrupt):
        study.api.label()
    pd.testing.assert_frame_equal(stored(study), before)
    assert study.api.label().sent.calls > 0
    assert len(model.requests) <= len(set(model.requests)) + 64  # At most one batch was lost.
    assert stored(study)["noise"].tolist() == study.corpus["true_noise"].tolist()


def test_a_classifier_labels_what_the_model_did_not_read(tmp_path, model, embedded, monkeypatch):
    for module in (labels, "discovery.study.label"):
        monkeypatch.setattr(f"{getattr(module, '__name__', module)}.PART_ROWS", 128)
    study = market_study(tmp_path, market_corpus(400), size=60)
    done = study.api.label(sample=100)
    table = done.to_frame()
    assert len({request.messages[0] for request in model.requests if not request.choices}) == 100
    assert table["labelled_by"].value_counts().to_dict() == {"classifier": 300, "model": 100}
    assert table["source_id"].tolist() == study.corpus["id"].tolist()
    for question in QUESTIONS:  # litter is rare, and must not vanish
        right = (table[question] == table[f"true_{question}"]).groupby(table["labelled_by"]).mean()
        assert right["classifier"] > right["model"] - 0.05 > 0.8
        assert done.manifest.classifier.kappa[question] > 0.7
    embedded.clear()
    edit(study.folder.consolidation, "Shops lose.", "Shops lose custom.")
    study.api.finalize()
    assert 0 < study.api.label(sample=100).sent.calls <= 100
    assert len(set(embedded) & set(study.corpus["text"])) <= 100 + 60  # only what the reader needs


def test_people_teach_the_labels_and_are_shown_beside_the_models(cli, tmp_path, model, embedded):
    study = market_study(tmp_path, market_corpus(160))
    assert "Nobody has answered yet" in cli("label", study.config, "--sample", 0).out
    unlearned, ids = own_labels(study), study.corpus["id"][:80]
    assert not lack_answers(study)
    answer(study, ids, simulated=True)
    assert lack_answers(study)
    embedded.clear()
    said = cli("label", study.config, "--sample", 0).out
    assert (model.requests, embedded, lack_answers(study)) == ([], [], False)
    assert re.search(r"Against SIMULATED answers.*Noise +80 +\d+ +[01]\.\d\d", said, re.DOTALL)
    table, own = stored(study), own_labels(study)
    assert table["noise_source"].tolist() == ["simulated people"] * 80 + ["model"] * 80
    assert table["noise"][:80].tolist() == table["true_noise"][:80].tolist()
    assert own["noise"].tolist() == table["noise_model"].tolist()
    assert (table["noise_model"] == table["true_noise"]).mean() > 0.85
    assert study.api.label(sample=0).wrote == []
    assert study.api.label(sample=0, learn=False).manifest.options == (
        "--sample",
        "0",
        "--no-learn",
    )
    pd.testing.assert_frame_equal(own_labels(study), unlearned)
    assert (set(stored(study)["noise_source"]), lack_answers(study)) == ({"model"}, False)


def test_a_ruling_comes_before_people_and_people_before_predictions(study, model):
    def answers(**by_id):
        return pd.DataFrame({"source_id": list(by_id), "label": list(by_id.values())})

    for name, last in ("ana", "favor"), ("ben", "against"):
        table = answers(p0="favor", p1=last, p2=last).assign(noise="N/A", trade="N/A", litter="N/A")
        study.api.collect(table.assign(annotator=name))
    study.api.collect(answers(p2="neutral").assign(annotator="cy"), rulings=True)
    done = study.api.label(predictions=answers(**dict.fromkeys(study.corpus["id"], "against")))
    table = done.to_frame()[:4]
    assert table["label"].tolist() == ["favor", "against", "neutral", "against"]
    assert table["label_source"].tolist() == ["people", "people, tied", "ruling", "model"]
    assert table["noise_source"].fillna("").tolist() == ["people"] * 3 + [""]
    assert set(table["label_model"]) == set(own_labels(study)["label"]) == {"against"}
    assert done.manifest.counts["label"] == {"favor": 0, "against": 30, "neutral": 0}


def test_a_larger_corpus_reads_and_embeds_only_its_new_texts(cli, tmp_path, model, embedded):
    corpus = market_corpus(45).assign(asked="What of the market?")
    study = market_study(tmp_path, corpus[:40])
    edit(study.config, "corpus: corpus.csv", "corpus: {path: corpus.csv, context: asked}")
    study.api.label(sample=20)
    assert set(stored(study)["context"]) == {"What of the market?"}
    corpus.to_csv(tmp_path / "corpus.csv", index=False)
    model.requests.clear()
    said = cli("label", study.config, "--sample", 20).err
    read = [text for text in corpus["text"] if text in str(model.requests)]
    assert set(read) <= set(corpus["text"][40:])
    assert f"Of 45 texts, {len(read)} had to be read and 5 had to be embedded" in said


@pytest.mark.parametrize("can_exchange", [True, False])
def test_the_folder_is_whole_at_every_step_of_the_swap(study, monkeypatch, can_exchange):
    monkeypatch.setattr(labels, "PART_ROWS", 10)
    table = true_answers(study.corpus)[["source_id", "label"]]
    study.api.label(predictions=table.assign(label="favor"))
    seen, replace = [], atomic.replace_path

    def looking(source, target):
        """A kill here would leave what this sees."""
        if study.folder.labels.path.exists():
            seen.append(stored(study)["label"].value_counts().to_dict())
            assert study.folder.labels.manifest()
        replace(source, target)

    monkeypatch.setattr(atomic, "replace_path", looking)
    if not can_exchange:
        monkeypatch.setattr(atomic, "_exchange", lambda *_: False)
    study.api.label(predictions=table.assign(label="against"))
    assert len(seen) > 3
    assert all(counts in ({"favor": 30}, {"against": 30}) for counts in seen)
    assert stored(study)["label"].tolist() == ["against"] * 30


def test_an_id_that_is_another_columns_name_is_refused(study):
    edit(study.folder.consolidation, "id: litter", "id: noise_source")
    study.api.finalize()
    with pytest.raises(InputError, match="'noise_source' is also the name of another column"):
        study.api.label(sample=0)


def test_a_failed_call_is_no_answer_until_it_is_asked_again(cli, study, model):
    row = study.corpus.query("true_trade != 'N/A'").iloc[0]

    def refusing(request):
        refused = row["text"] in str(request.messages) and "Shops" in str(request.messages)
        return Reply("", Stop.REFUSED) if refused else reads_well(request)

    model.answer = refusing
    assert "1 of 120 questions got no answer (1 refused)" in cli("label", study.config).err
    assert stored(study).set_index("source_id").loc[row["id"]].filter(regex="^trade").isna().all()
    model.answer = reads_well
    figures = json.loads(cli("label", study.config, "--retry-failed", "--json").out)
    assert (figures["sent"]["calls"], sum(figures["counts"]["trade"].values())) == (2, 30)


def test_a_model_that_mostly_fails_is_not_paid_for_the_whole_corpus(tmp_path, model):
    model.answer = lambda request: Reply("", Stop.REFUSED)
    study = market_study(tmp_path, market_corpus(80))
    with pytest.raises(InputError, match=r"failed on \d+ of 240 questions"):
        study.api.label()
    assert len(model.requests) <= (60 + 12) * 4 * 2  # Twelve texts are read to measure the speed.


def test_a_remote_model_gets_masked_texts_and_keeps_the_budget(cli, tmp_path, monkeypatch):
    corpus = market_corpus(20)
    corpus["text"] += " Ask @ana_b."
    with only_server(monkeypatch, lambda call: "favor") as server:
        own = f"{{name: test, base_url: '{server.url}', price: {{input: 10, output: 10}}}}"
        settings = f"annotation: {{model: {own}}}\nmask: true\nmax_cost: 0.05\n"
        result = cli("label", market_study(tmp_path, corpus, settings=settings).config)
    assert result.code == 2
    assert result.err.index("costs up to about $") < result.err.index("Stopped before passing")
    assert 0 < len(server.calls) * 0.0011 <= 0.05
    assert not any("ana_b" in json.dumps(call.body) for call in server.calls)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sample", "5"], "Give 20 texts or more, or `all`"),
        (["--sample", "0", "--model", "entailment"], "no language model reads"),
        (["--workers", "0"], "Give 1 or more"),
        (["--workers", "2", "--scheduler", "tcp://127.0.0.1:8786"], "Give one of them"),
        (["--predictions", "p.csv", "--model", "entailment"], "runs no model"),
    ],
)
def test_options_that_cannot_work_are_refused(cli, study, model, options, message):
    result = cli("label", study.config, *options)
    assert (result.code, model.loads) == (2, [])
    assert message in result.err

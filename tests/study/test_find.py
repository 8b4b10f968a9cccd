import json

import pandas as pd
import pytest

from discovery import InputError, Study
from discovery.corpus.search_terms import search_terms, split_at_terms
from discovery.files.atomic import write_text
from discovery.predictions import meaning_index
from tests.support.market import answer, draw_round, market_corpus, market_study
from tests.support.models import fake_models
from tests.support.studies import edit, finalized_study, sampled_study, write_csv

# Model-written.
TEXTS = [
    "It is unsafe at night.",
    "I FEEL  safe there, on the whole.",
    "Safe, I feel.",
    "Die Straße ist laut.",
    "ΟΔΟΣ κλειστή",
    "夜市太吵了",
    "KIRMIZI İstanbul",
    "Cafe\u0301 owners don\u2019t mind",
    "=1+1 <script>alert(1)</script> (a.b)",
    "Safe, I feel.",
]


def ids(found):
    return [hit.source_id for hit in found.hits]


def collect(api, rows, **options):
    api.collect(pd.DataFrame(rows, columns=["source_id", "annotator", "noise"]), **options)


def test_words_are_found_in_any_case_and_script_with_no_codebook_or_model(tmp_path, monkeypatch):
    model = fake_models(monkeypatch)
    _, api, _ = sampled_study(tmp_path, texts=TEXTS, size=3)
    for words, expected, marked in [
        ("feel safe", ["p1", "p2"], ["FEEL", "safe"]),
        ('"feel safe"', ["p1"], ["FEEL  safe"]),
        ("STRASSE", ["p3"], ["Straße"]),
        ("οδος", ["p4"], ["ΟΔΟΣ"]),
        ("太吵", ["p5"], ["太吵"]),
        ("k\u0131rm\u0131z\u0131 istanbul", ["p6"], ["KIRMIZI", "İstanbul"]),
        ("CAFÉ, don't", ["p7"], ["Cafe\u0301", "don\u2019t"]),
        ("(a.b)", ["p8"], ["(a.b)"]),
    ]:
        found = api.find(words)
        assert ids(found) == expected
        assert split_at_terms(found.hits[0].text, search_terms(words))[1::2] == marked
    found = api.find("safe")
    assert [(hit.source_id, hit.copies, hit.match) for hit in found.hits] == [
        ("p2", 2, "words"),
        ("p1", 1, "words"),
        ("p0", 1, "part of a word"),
    ]
    assert found.to_frame()[["hit", "id"]].values.tolist()[:3] == [[1, "p2"], [1, "p9"], [2, "p1"]]
    assert not api.find("a.*b \udcff").hits
    assert not model.loads


def test_the_command_prints_some_and_writes_all_as_inert_text(cli, tmp_path):
    config, api, _ = finalized_study(tmp_path, texts=TEXTS, size=3)
    said = cli("find", config, "SAFE", "--limit", 1).out
    assert "1. id p2, 2 copies\n   Safe, I feel.\n\nAnd 2 more." in said
    assert "not a share" in said
    shown = json.loads(cli("find", config, "safe", "--json", "--limit", 0).out)
    assert (shown["counts"]["texts"], shown["counts"]["rows"], shown["hits"]) == (3, 4, [])
    table, page = api.find("script").wrote
    assert pd.read_csv(table)["text"].tolist() == ["'" + TEXTS[8]]
    assert "&lt;<mark>script</mark>&gt;alert" in page.read_text(encoding="utf-8")
    assert pd.read_csv(api.find("nowhere").wrote[0]).empty


def test_a_search_that_cannot_be_made_says_why(tmp_path):
    _, api, _ = finalized_study(tmp_path)
    for options, message in [
        ({"words": ' "" '}, "Nothing to search for"),
        ({"dimension": "local trad"}, "Did you mean 'Local trade'"),
        ({"side": "for"}, "--side: 'for' is not an answer"),
        ({"words": "night", "limit": -1}, "--limit"),
    ]:
        with pytest.raises(InputError, match=message):
            api.find(**options)


def test_people_overrule_the_model_and_are_counted_apart(tmp_path, caplog):
    _, api, folder = finalized_study(tmp_path)
    guesses = {"p0": "against", "p1": "against", "p2": "N/A", "p3": "against", "p5": "favor"}
    table = pd.DataFrame({"id": list(guesses), "label": "favor", "noise": guesses.values()})
    api.label(predictions=table)
    ana = {"p1": "N/A", "p2": "against", "p3": "against", "p4": "favor"}
    ben = ana | {"p3": "N/A", "p4": "against"}
    rows = [(id, name, own[id]) for name, own in [("ana", ana), ("ben", ben)] for id in own]
    collect(api, rows, simulated=True)

    found = api.find(dimension="NOISE", side="against")
    assert [(hit.source_id, hit.placements[0].source) for hit in found.hits] == [
        ("p2", "simulated people"),
        ("p3", "simulated people, disputed"),
        ("p4", "simulated people, disputed"),
        ("p0", "model-labelled"),
    ]
    first = found.hits[0].placements[0]
    assert (first.meaning, first.probability) == ("The noise is too much.", 0)
    assert first.annotators == "ana: against; ben: against"
    assert [found.counts[kind] for kind in ("confirmed", "disputed", "model_labelled")] == [1, 2, 1]
    assert found.to_frame()["noise_model"].fillna("").tolist() == ["N/A", "against", "", "against"]
    on_any = api.find(confirmed=True)
    assert {hit.source_id: hit.placements[0].answer for hit in on_any.hits} == {
        "p2": "against",
        "p4": "favor or against",
    }

    ruling = pd.DataFrame({"source_id": ["p3"], "annotator": "cy", "noise": "against"})
    api.collect(ruling, rulings=True)
    ruled = api.find("number 3", dimension="noise", confirmed=True)
    assert [hit.placements[0].source for hit in ruled.hits] == ["ruling"]

    edit(tmp_path / "corpus.csv", "number 2 on", "number two on")
    assert ids(api.find(dimension="noise", side="against")) == ["p3", "p4"]
    assert "no current labels" in caplog.text
    assert "Not listed: 1 text that people put here" in caplog.text
    assert len(list(folder.path.glob("search-index/texts-*"))) == 1


def test_labels_on_a_redefined_dimension_are_not_used(tmp_path):
    _, api, folder = finalized_study(tmp_path)
    api.label(predictions=pd.DataFrame({"id": ["p0"], "noise": "favor", "trade": "favor"}))
    edit(folder.consolidation, "Shops gain.", "Shops stay open late.")
    api.finalize()
    assert (ids(api.find(dimension="noise")), ids(api.find(dimension="trade"))) == (["p0"], [])


def test_a_side_of_an_ordered_scale_has_all_its_steps(tmp_path):
    steps = "[strongly against, against, neutral, favor, strongly favor]"
    _, api, _ = finalized_study(tmp_path, settings=f"categories: {steps}\nscale: ordinal\n")
    collect(api, [("p0", "ana", "strongly favor"), ("p1", "ana", "favor"), ("p2", "ana", "N/A")])
    assert ids(api.find(dimension="noise", side="favor")) == ["p0", "p1"]
    assert ids(api.find(dimension="noise", side="Strongly favor")) == ["p0"]


def test_a_stored_search_is_marked_once_its_inputs_change(tmp_path):
    _, api, _ = finalized_study(tmp_path)
    table, page = api.find(dimension="noise").wrote
    collect(api, [("p0", "ana", "against")])
    assert "out of date" in page.read_text(encoding="utf-8")
    assert table.with_name("OUT-OF-DATE.txt").exists()
    assert api.find(dimension="Noise").wrote == [table, page]
    assert "out of date" not in page.read_text(encoding="utf-8")
    assert not table.with_name("OUT-OF-DATE.txt").exists()


def test_texts_of_like_meaning_follow_from_the_kept_embeddings(tmp_path, monkeypatch):
    model = fake_models(monkeypatch)
    corpus = market_corpus(200)
    corpus["text"] = corpus["text"].str.replace("filthy|spotless", "fine", regex=True)
    corpus.loc[[7, 9], "text"] = ["Filthy streets.", "Well. Spotless!"]
    study = market_study(tmp_path, corpus)
    answer(study, draw_round(study, 10))
    study.api.label(sample=0)
    model.loads.clear()
    monkeypatch.setattr(meaning_index, "_CANDIDATES", 20)
    found = study.api.find("filthy")
    assert [(hit.source_id, hit.match) for hit in found.hits[:2]] == [
        ("p7", "words"),
        ("p9", "like meaning"),
    ]
    assert ids(study.api.find("filthy streets", exact=True)) == ["p7"]
    assert not model.loads  # `label` has embedded that word
    assert ids(study.api.find("so filthy"))[:2] in (["p7", "p9"], ["p9", "p7"])
    assert model.loads == ["embedder"]


def test_a_search_before_any_run_does_not_join_the_corpus(tmp_path):
    write_csv(tmp_path / "a.csv", ["text"], [[text] for text in TEXTS])
    config = write_text(tmp_path / "study.yaml", "target: x\ncorpus: '**/*.csv'\noutput: out\n")
    assert [Study(config).find("safe").counts["rows"] for _ in range(2)] == [4, 4]

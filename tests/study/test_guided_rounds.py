"""Rounds with recorded chances, on a corpus that may grow. All data are simulated."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from discovery import InputError
from discovery.answers.rounds import DRAW, read_rounds
from discovery.study import estimate
from tests.support.market import answer, draw_round, market_corpus, market_study, true_answers
from tests.support.studies import edit


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr(estimate, "score_and_report", lambda *_: None)


def ids_of(study, name):
    return [text.source_id for text in read_rounds(study.folder.rounds)[name].texts]


def grow(study, corpus):
    study.corpus = corpus
    corpus.to_csv(study.config.parent / "corpus.csv", index=False)


@pytest.fixture
def shifting():
    """Of the first 600 texts 30% are in favor, and of the next 600, 90%."""
    corpus = market_corpus(1200)
    corpus["true_label"] = np.where(
        corpus.index % 10 < np.where(corpus.index < 600, 3, 9), "favor", "against"
    )
    return corpus


@pytest.fixture
def rare(tmp_path):
    """2% of texts speak of litter. The model finds them all, among 6% more."""
    corpus = market_corpus(2000)
    corpus["true_litter"] = np.where(corpus.index % 50 == 0, "against", "N/A")
    corpus["ward"] = np.where(corpus.index % 25 == 1, "island", corpus["ward"])
    study = market_study(tmp_path, corpus)
    predicted = true_answers(corpus)
    predicted.loc[3::16, "litter"] = "against"
    study.api.label(predictions=predicted)
    return study


def test_an_enriched_round_finds_a_rare_theme_and_is_weighted_back(cli, rare):
    answer(rare, draw_round(rare, 100))
    assert "--round main-2" in cli("sheets", rare.config, "--annotators", "ana", "--enrich").err
    options = ["--annotators", "ana", "--format", "html", "--size", 100, "--round", "guided"]
    assert "enriched for “Litter”" in cli("sheets", rare.config, "--enrich", "LITTER", *options).out
    waiting = rare.api.estimate().get("litter", "addressed")
    assert waiting.ci.low < 0.02 < waiting.ci.high
    ids = ids_of(rare, "guided")
    assert (true_answers(rare.corpus, ids)["litter"] == "against").sum() >= 4 * 2
    answer(rare, ids, round="guided")
    found = rare.api.estimate()
    assert waiting.ci.low < found.get("litter", "addressed").ci.low < 0.02
    assert 0.02 < found.get("litter", "addressed").ci.high < 0.06
    assert found.guided
    assert not any("differ from the rest" in warning for warning in found.warnings)
    lines = (rare.folder.rounds / "guided" / "items.jsonl").read_text(encoding="utf-8").splitlines()
    chances = [json.loads(line)["probability"] for line in lines]
    assert max(chances) > 10 * min(chances) > 0


def test_enrich_needs_labels_and_a_known_dimension_but_none_named(cli, rare):
    options = [rare.config, "--annotators", "ana", "--format", "html", "--size", 30]
    assert "Did you mean 'litter'?" in cli("sheets", *options, "--enrich", "liter").err
    assert "doubt and conflict" in cli("sheets", "--enrich", "--round", "a", *options).out
    shutil.rmtree(rare.folder.labels.path)
    assert "Run `discovery label`" in cli("sheets", *options, "--enrich").err


def test_a_stratified_round_gives_a_small_group_an_estimate(rare):
    rare.api.sheets(["ana"], size=90, stratify="Ward", format="html")
    answer(rare, ids_of(rare, "main"))
    found = rare.api.estimate(by="ward")
    assert [group.answers for group in found.groups] == pytest.approx([30, 30, 30], abs=1)
    whole = found.get("noise", "against")
    assert whole.ci.low < (rare.corpus["true_noise"] == "against").mean() < whole.ci.high


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "earlier release"])
def test_a_pilot_before_the_corpus_grew_does_not_tilt_the_main_round(tmp_path, shifting, recorded):
    study = market_study(tmp_path, shifting[:600])
    draw_round(study, 150, "pilot")
    grow(study, shifting)
    if recorded:
        ids = draw_round(study, 200)
    else:  # It went on in the pilot's order, and so took the new texts that the pilot would have.
        (study.folder.rounds / "pilot" / DRAW).unlink()
        (tmp_path / "twin").mkdir()
        order = draw_round(market_study(tmp_path / "twin", shifting), 350)
        ids = [id_ for id_ in order if id_ not in ids_of(study, "pilot")]
        assert true_answers(shifting, ids)["label"].eq("favor").mean() > 0.75
    answer(study, ids)
    favor = study.api.estimate().get("label", "favor")
    assert favor.ci.low < 0.6 < favor.ci.high
    assert favor.value == pytest.approx(0.6, abs=0.07)


def test_a_new_batch_gets_most_of_the_next_round_and_a_place_on_the_page(tmp_path, shifting):
    study = market_study(tmp_path, shifting[:600])
    answer(study, draw_round(study, 80))
    study.api.estimate(by="ward")
    grow(study, shifting)
    ids = draw_round(study, 100, "main-2")
    assert sum(int(id_[1:]) >= 600 for id_ in ids) > 80
    with pytest.raises(InputError, match="collect the round that reaches them"):
        study.api.estimate()
    answer(study, ids, round="main-2")
    for rounds in (["main-2"], None):
        favor = study.api.estimate(rounds=rounds).get("label", "favor")
        assert favor.ci.low < 0.6 < favor.ci.high
    page = study.folder.estimates_page.read_text(encoding="utf-8")
    for words in ("By ward", "600 new texts", "% in new texts and", "address no dimension"):
        assert words in page


def test_two_new_texts_call_for_no_round(tmp_path, shifting):
    study = market_study(tmp_path, shifting[:600])
    answer(study, draw_round(study, 80))
    study.api.estimate()
    grow(study, shifting[:602])
    assert [step[0] for step in study.api.status().steps] == ["estimate"]
    assert "2 of the corpus's 602 texts joined it" in study.api.estimate().warnings[0]
    assert not study.api.status().steps


def test_a_few_new_texts_widen_the_interval_by_what_they_could_say(tmp_path, shifting):
    study = market_study(tmp_path, shifting[:600])
    answer(study, draw_round(study, 80))
    before = study.api.estimate().get("label", "favor").ci
    grow(study, shifting[:648])
    found = study.api.estimate()
    [warning] = found.warnings
    assert "48 of the corpus's 648 texts joined it" in warning
    expected = (before.low * 600 / 648, (before.high * 600 + 48) / 648)
    assert found.get("label", "favor").ci == pytest.approx(expected)


def test_a_round_outlives_its_seed_and_an_unrecorded_one_names_it(tmp_path):
    study = market_study(tmp_path, market_corpus(300))
    answer(study, draw_round(study, 40))
    edit(study.config, "sample: 12", "sample: {size: 12, seed: 7}")
    study.api.run(until="sample")
    assert study.api.estimate().answers == 40
    (study.folder.rounds / "main" / DRAW).unlink()
    with pytest.raises(InputError, match=r"(?s)tried: seed 7.*`sample.seed` has changed"):
        study.api.estimate()


def test_weights_guide_the_round_and_the_share_and_reach_the_analysis_table(tmp_path):
    corpus = market_corpus(600).assign(w=lambda rows: np.where(rows["ward"] == "north", 9, 1))
    corpus.loc[:59, ["text", "true_noise", "ward"]] = ["=Too loud.", "against", "south"]
    study = market_study(tmp_path, corpus)
    edit(study.config, "corpus: corpus.csv", "corpus: {path: corpus.csv, weight: w}")
    study.api.label(predictions=true_answers(corpus).drop(range(1, 60)))
    answer(study, ids := draw_round(study, 100))
    assert corpus[corpus["id"].isin(ids)]["w"].mean() > 7
    loud = corpus["true_noise"] == "against"
    truths = {"text": loud[59:].mean(), "row": np.average(loud, weights=corpus["w"])}
    for unit, truth in truths.items():
        found = study.api.estimate(unit=None if unit == "row" else unit)
        assert found.get("noise", "against").value == pytest.approx(truth, abs=0.02)
    assert found.facts[0].startswith("Shares are of the corpus's 600 weighted rows")
    table = pd.read_csv(
        study.folder.estimates / "analysis.csv", keep_default_na=False, na_values=""
    )
    assert list(table["id"]) == list(corpus["id"])
    assert (table["text"][0], table["copies"][0], table["probability"][0] > 0.9) == (
        "'=Too loud.",
        60,
        True,
    )
    answered = table[table["answered"] == 1]
    people = np.average(
        answered["noise_against_people"], weights=answered["weight"] / answered["probability"]
    )
    assert people == pytest.approx(found.get("noise", "against").people_only)


def test_a_trend_that_is_only_a_shift_in_the_mix_is_warned_of_and_adjusted_away(cli, tmp_path):
    corpus, rng = market_corpus(900), np.random.default_rng(0)
    day = np.where(corpus["ward"] == "north", rng.beta(3, 1, 900), rng.beta(1, 3, 900)) * 730
    corpus["date"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(day.round(), "D")
    study = market_study(tmp_path, corpus)
    study.api.label(predictions=true_answers(corpus))
    answer(study, draw_round(study, 200))

    def loud(*options):
        result = cli("estimate", study.config, "--trend", "Date", *options, "--json")
        trends = json.loads(result.out)["trends"]
        own = {
            t["group"]: t["ci"]
            for t in trends
            if (t["question"], t["share"]) == ("noise", "against")
        }
        return own, "The mix of `ward` shifts" in result.err

    by_ward, is_warned = loud("--by", "ward")
    assert is_warned
    assert by_ward[None][0] > 0 > max(by_ward["north"][0], by_ward["south"][0])
    assert loud()[1]
    adjusted, is_warned = loud("--adjust", "ward")
    assert not is_warned
    assert adjusted[None][0] < 0 < adjusted[None][1]
    assert "rose from" not in study.folder.estimates_page.read_text(encoding="utf-8")
    crossed = study.api.estimate(by=["ward", "date"], period="year")
    assert [group.name for group in crossed.groups][:2] == ["north × 2023", "north × 2024"]
    assert "Add --trend or --by" in cli("estimate", study.config, "--adjust", "ward").err
    assert "cannot be read as a date" in cli("estimate", study.config, "--trend", "ward").err
    study.api.export(text=False, replication=True)
    assert (
        study.api.replicate(
            study.folder.path / "benchmark-no-text", output=tmp_path / "again"
        ).differences
        == []
    )


def test_a_placeholder_date_does_not_decide_a_trend(tmp_path, shifting):
    study = market_study(tmp_path, shifting)
    answer(study, draw_round(study, 150))
    slopes = []
    for cell in ("", "1970-01-01"):
        grow(study, shifting.assign(date=shifting["date"].mask(shifting.index % 50 == 0, cell)))
        found = study.api.estimate(trend="date")
        slopes.append([trend.slope for trend in found.trends])
    assert slopes[0] == slopes[1] != []
    assert "24 rows whose `date` is many years from the others" in found.warnings[-1]
    assert study.api.status().stages["estimates"] == "up to date"


def test_a_missing_answer_counts_for_all_the_rows_that_it_stands_for(tmp_path, shifting):
    corpus = shifting[:200].assign(
        text=shifting["text"][:200].mask(shifting.index[:200] < 50, "No.")
    )
    study = market_study(tmp_path, corpus)
    answer(study, [id_ for id_ in draw_round(study, 151) if id_ != "p0"])
    for unit, points in (("text", 100 / 151), ("row", 25)):
        assert f"off by up to {points:.1f} points" in study.api.estimate(unit=unit).warnings[-1]


def test_a_new_batch_keeps_its_copies_of_earlier_texts(tmp_path, shifting):
    corpus = shifting[:600].copy()
    corpus.loc[::3, "text"] = "No."
    study = market_study(tmp_path, corpus[:360])
    answer(study, draw_round(study, 40))
    grow(study, corpus)
    answer(study, draw_round(study, 40, "main-2"), round="main-2")
    study.api.estimate(unit="row")
    stored = json.loads((study.folder.estimates / "by-earlier+new.json").read_bytes())
    assert [group["rows"] for group in stored["groups"]] == [360, 240]


def test_a_trend_says_that_it_lacks_a_batch_that_no_round_reaches(tmp_path, shifting):
    study = market_study(tmp_path, shifting[:600])
    answer(study, draw_round(study, 80))
    grow(study, shifting[:630])
    assert "The trends leave out 30 rows" in study.api.estimate(trend="date").warnings[-1]


def test_a_second_adjust_is_not_dropped_in_silence(cli):
    refused = cli("estimate", "study.yaml", "--trend", "date", "--adjust", "a", "--adjust=b")
    assert (refused.code, refused.err[:32]) == (2, "Error: --adjust: takes one value")

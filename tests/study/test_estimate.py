import json

import pandas as pd
import pytest

from discovery import InputError
from discovery.study import estimate
from tests.support.market import (
    answer,
    draw_round,
    market_corpus,
    market_study,
    true_answers,
)
from tests.support.studies import edit


@pytest.fixture(autouse=True)
def no_pages(monkeypatch):
    """They take a second each, and tests/report looks at them."""
    monkeypatch.setattr(estimate, "write_estimates", lambda stored, folder, page, analysis: [page])
    monkeypatch.setattr(estimate, "score_and_report", lambda *_: None)


@pytest.fixture
def study(tmp_path):
    return market_study(tmp_path, market_corpus(400))


def predict(study):
    """A model that calls every third text loud."""
    table = true_answers(study.corpus)
    table.loc[::3, "noise"] = "against"
    study.api.label(predictions=table)


def true_share(study, answer, ids=None):
    return (true_answers(study.corpus, ids)["noise"] == answer).mean()


def test_a_round_corrects_the_model_in_the_whole_corpus_and_by_group(cli, study):
    predict(study)
    answer(study, ids := draw_round(study, 120))
    figures = json.loads(cli("estimate", study.config, "--by", "WARD", "--json").out)
    rows = {(e["question"], e["share"], e["group"]): e for e in figures["estimates"]}
    assert len(rows) == len(figures["estimates"]) == (3 + 3 * 4) * 3
    whole = rows["noise", "against", None]
    assert whole["ci"][0] < true_share(study, "against") < whole["ci"][1] < whole["model_only"]
    assert whole["people_only"] == pytest.approx(true_share(study, "against", ids))
    assert whole["worth"] > 20
    [gap] = (
        d for d in figures["differences"] if (d["question"], d["share"]) == ("noise", "against")
    )
    north, south = (rows["noise", "against", ward]["value"] for ward in ("north", "south"))
    assert (gap["group"], gap["value"]) == ("north", pytest.approx(north - south))
    assert gap["ci"][0] > 0
    assert figures["warnings"] == []


def test_people_alone_are_enough(cli, study):
    answer(study, draw_round(study, 90))
    found = study.api.estimate(by="date")
    assert [group.name for group in found.groups] == ["2024-01", "2024-02", "2024-03"]
    assert all(
        (e.value, e.model_only) == (pytest.approx(e.people_only), None) for e in found.estimates
    )
    assert "Next: discovery label" in cli("estimate", study.config).out


def test_with_no_answers_there_are_raw_counts_and_the_way_to_a_round(cli, study, monkeypatch):
    monkeypatch.undo()  # The next step depends on the stored estimates.
    assert "Run `discovery label`" in cli("estimate", study.config).err
    predict(study)
    answer(study, draw_round(study, 30, "pilot"), round="pilot")
    found = study.api.estimate()
    assert not found.corrected
    assert all((e.value, e.ci) == (e.model_only, None) for e in found.estimates)
    result = cli("estimate", study.config)
    assert "uncorrected" in result.out
    assert "A pilot's answers correct nothing" in result.err
    assert f"Next: discovery sheets {study.config} --annotators" in result.out
    with pytest.raises(InputError, match="a pilot are none"):
        study.api.estimate(rounds="pilot")


def test_chosen_texts_are_refused_even_once_they_are_in_packets(cli, study):
    chosen = study.corpus.query("true_noise == 'against'")["id"][:60]
    answer(study, chosen)
    study.api.sheets(["ben"], format="label-studio")
    result = cli("estimate", study.config)
    assert (result.code, result.out) == (2, "")
    assert "--round main-2" in result.err
    assert "--drawn-at-random" in result.err
    found = study.api.estimate(drawn_at_random=True)
    assert found.get("noise", "against").value == 1
    assert "which the researcher states were drawn at random" in " ".join(found.facts)


def test_chosen_texts_count_just_where_a_later_draw_would_have_taken_them(tmp_path, study):
    chosen = study.corpus.query("true_noise == 'against'")["id"][:100]
    answer(study, chosen)
    answer(study, draw_round(study, 80, "second"), round="second")
    found = study.api.estimate()
    (tmp_path / "twin").mkdir()
    plain = draw_round(market_study(tmp_path / "twin", study.corpus), found.answers)
    assert 80 < found.answers < 130
    assert found.get("noise", "against").value == pytest.approx(true_share(study, "against", plain))
    assert "did not draw those at random" in found.warnings[0]


def test_a_round_from_before_the_corpus_grew_is_no_sample_of_it(study):
    answer(study, draw_round(study, 60))
    market_corpus(900).to_csv(study.config.with_name("corpus.csv"), index=False)
    with pytest.raises(
        InputError, match=r"(?s)500 of the corpus's 900 texts had no chance.*main-2"
    ):
        study.api.estimate()


def test_texts_that_have_left_the_corpus_leave_the_sample(study):
    answer(study, ids := draw_round(study, 40))
    rest = study.corpus[~study.corpus["id"].isin(ids[:3])]
    rest.to_csv(study.config.with_name("corpus.csv"), index=False)
    found = study.api.estimate()
    assert (found.texts, found.answers) == (397, 37)
    assert found.warnings == ["Answers on 3 texts are left out: the corpus lacks them now."]


def test_the_discovery_sample_counts_with_a_warning_and_without_its_examples(tmp_path):
    study = market_study(tmp_path, market_corpus(200), size=40)
    texts = study.api.texts()
    example = f'    examples: ["{texts["text"][3]}"]\n    name: "Noise"'
    edit(study.folder.consolidation, '    name: "Noise"', example)
    study.api.finalize()
    answer(study, texts["source_id"])
    found = study.api.estimate()
    assert found.answers == 39
    assert "39 are from the sample in which the dimensions were discovered" in found.warnings[0]
    assert "missing for 1 of the 40 texts drawn" in found.warnings[1]


def test_a_text_counts_once_as_its_ruling_or_else_its_annotators_mean(study):
    ids = draw_round(study, 20)
    table = true_answers(study.corpus, ids)
    for name, noise, rows in (("ana", "favor", 20), ("ben", "N/A", 10), ("cy", "against", 20)):
        study.api.collect(table[:rows].assign(annotator=name, noise=noise))
    study.api.collect(table[["source_id"]][:2].assign(noise="against", annotator="x"), rulings=True)
    edit(study.config, "output:", "annotation: {exclude: {cy: guessed}}\noutput:")
    found = study.api.estimate()
    shares = [found.get("noise", share).value for share in ("favor", "against", "addressed")]
    assert shares == pytest.approx([(8 * 0.5 + 10) / 20, 2 / 20, 16 / 20])
    assert "ruling (2 answers)" in " ".join(found.facts)
    assert "Excluded from every figure: 1 of 3 annotators" in " ".join(found.facts)


def test_skips_are_counted_and_blanks_do_not_pass_for_a_full_house(study):
    table = true_answers(study.corpus, draw_round(study, 50)).assign(annotator="ana")
    table.loc[:4, "noise"] = "skip"
    study.api.collect(table)
    found = study.api.estimate()
    assert found.get("noise", "addressed").answers == 45
    assert (
        "'Noise' are missing for 5 of the 50 texts drawn (responses: 5 skipped)"
        in found.warnings[0]
    )
    assert "up to 10.0 points" in found.warnings[0]
    more = true_answers(study.corpus, draw_round(study, 50, "second")).assign(annotator="ana")
    study.api.collect(more.query("trade != 'N/A'").drop(columns="litter"), round="second")
    study.api.collect(more.drop(columns="trade"), round="second")
    trade = study.api.estimate(rounds="second").get("trade", "addressed")
    assert (trade.value, "marked none N/A" in trade.reason) == (None, True)


def test_copies_count_once(tmp_path):
    corpus = market_corpus(100)
    copies = pd.concat([corpus[:1]] * 200).assign(id=[f"c{n}" for n in range(200)])
    study = market_study(tmp_path, pd.concat([corpus, copies]))
    study.api.label(predictions=true_answers(corpus))
    found = study.api.estimate()
    assert found.get("noise", "against").value == (corpus["true_noise"] == "against").mean()
    assert found.facts[0].endswith("100 distinct texts (of 300 rows, 200 duplicates).")


def test_a_redefined_question_has_no_figure_until_it_is_answered_again(study):
    predict(study)
    answer(study, draw_round(study, 40))
    before = study.api.estimate()
    edit(study.folder.consolidation, "Shops lose.", "Shops close.")
    study.api.finalize()
    found = study.api.estimate()
    assert found.get("noise", "favor") == before.get("noise", "favor")
    trade = found.get("trade", "favor")
    assert (trade.value, trade.model_only, "sheets --missing" in trade.reason) == (None, None, True)
    assert "before 'Local trade' had their present meaning" in found.warnings[0]
    assert study.api.status().stages["labels"].endswith("out of date")


def test_a_merge_that_loses_the_two_sided_texts_has_no_figure(study):
    answer(study, draw_round(study, 80))
    edit(
        study.folder.consolidation,
        "id: trade\n    decision: keep",
        "id: trade\n    decision: merge\n    into: noise",
    )
    study.api.finalize()
    assert "took both sides" in study.api.estimate().get("noise", "addressed").reason


def test_a_bad_column_or_a_small_group_gets_a_message(cli, study):
    answer(study, draw_round(study, 14))
    result = cli("estimate", study.config, "--by", "wart")
    assert (result.code, result.out) == (2, "")
    assert "has no column 'wart' for --by. Did you mean 'ward'?" in result.err
    assert "Too few answers for an estimate in" in cli("estimate", study.config, "--by", "ward").err


def test_damaged_labels_are_named_with_their_mend(study):
    predict(study)
    next(study.folder.labels.path.glob("*.parquet")).write_bytes(b"PAR1 cut")
    with pytest.raises(InputError, match=r"labels: is damaged.*run `discovery label` again"):
        study.api.estimate()

"""`label --predictions` and `evaluate` read a file alike, and check its ids against its texts."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from discovery import InputError
from discovery.predictions.systems import read_systems
from tests.support.market import QUESTIONS, answer, market_corpus, market_study, true_answers

ROWS = 12


def answered_study(where):
    """A study in which two people have answered every text."""
    study = market_study(where, market_corpus(ROWS), size=ROWS)
    for annotator in ("ana", "ben"):
        answer(study, None, annotator=annotator, simulated=True)
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return answered_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(autouse=True)
def without_scores(monkeypatch):
    """Stop `evaluate` from scoring and drawing, which takes far longer than reading."""
    monkeypatch.setattr("discovery.evaluation.compare._scores", lambda tallies, seed: {})
    no_report = SimpleNamespace(wrote=[])
    monkeypatch.setattr("discovery.study.evaluate.score_and_report", lambda basis: no_report)


def read_by_label(study, table):
    labels = study.api.label(predictions=table).to_frame().set_index("item")
    return {q: labels[f"{q}_model"].dropna().to_dict() for q in QUESTIONS if q in labels}


def read_by_evaluate(study, table):
    study.api.evaluate(table, allow_missing=True)
    newest = read_systems(study.folder.path)[0]
    predictions = newest.under(study.api.codebook()).predictions
    labels = {q: column.completed() for q, column in predictions.labels.items()}
    completed = replace(predictions, labels=labels)
    return {question: completed.answers(question) for question in labels}


both_commands = pytest.mark.parametrize("read", [read_by_label, read_by_evaluate])


def with_texts(study):
    return true_answers(study.corpus).assign(text=study.corpus["text"])


def expected_answers(study):
    items = {text.source_id: text.item for text in study.folder.sampled_texts()}
    true = true_answers(study.corpus).set_index("source_id").rename(index=items)
    return {question: true[question].to_dict() for question in QUESTIONS}


def as_probabilities(table):
    options = ["favor", "against", "neutral"]
    for question in QUESTIONS:
        answers = table.pop(question)
        for option in options if question == "label" else [*options, "N/A"]:
            table[f"{question}_p_{option}"] = (answers == option).astype(float)
    return table


AS_SAVED = {
    "ids and texts": lambda t: t,
    "only texts": lambda t: t.drop(columns="source_id")[::-1],
    "N/A lost by pandas": lambda t: t.replace("N/A", None),
    "probabilities named as in labels/": as_probabilities,
    "a row twice": lambda t: pd.concat([t, t[:1]]),
    "a row for each text and target": lambda t: pd.concat(
        [t.assign(target="Parking", label="neutral"), t.assign(target="the night market")]
    ).drop(columns="source_id"),
    "texts that were cleaned": lambda t: t.assign(text=t["text"].str.lower().str[4:-1]),
    "a bad row of another corpus": lambda t: pd.concat(
        [t, t[:1].assign(source_id="x", label="maybe")]
    ),
}


@both_commands
@pytest.mark.parametrize("change", AS_SAVED.values(), ids=AS_SAVED)
def test_both_commands_read_the_same_answers(study, read, change):
    assert read(study, change(with_texts(study))) == expected_answers(study)


def test_evaluate_reads_what_label_wrote(study):
    written = study.api.label(predictions=true_answers(study.corpus)).to_frame()
    assert read_by_evaluate(study, written) == expected_answers(study)


@both_commands
def test_a_row_without_any_answer_is_not_read_as_na(study, read):
    table = true_answers(study.corpus).replace("N/A", None)
    table.loc[0, QUESTIONS] = None
    assert [len(answers) for answers in read(study, table).values()] == [ROWS - 1] * 4


WRONG_TEXTS = {
    "shifted by a row": lambda texts: [*texts[1:], texts[0]],
    "two are swapped": lambda texts: [texts[1], texts[0], *texts[2:]],
    "of another corpus": lambda texts: [f"Bicycle lanes, remark {n}." for n in range(ROWS)],
}


@both_commands
@pytest.mark.parametrize("change", WRONG_TEXTS.values(), ids=WRONG_TEXTS)
def test_ids_beside_other_texts_are_refused(study, read, change):
    table = true_answers(study.corpus).assign(text=change(study.corpus["text"].tolist()))
    with pytest.raises(InputError, match="column 'text': the id 'p0' stands beside another text"):
        read(study, table)


def test_one_text_that_cleaning_has_worn_away_is_only_warned_of(study, caplog):
    texts = ["zzz", *study.corpus["text"].str.lower()[1:]]
    table = true_answers(study.corpus).assign(text=texts)
    assert read_by_label(study, table) == expected_answers(study)
    assert "unlike the corpus's in 1 row, with the ids 'p0'" in caplog.text


def test_the_corpus_own_column_of_texts_checks_row_numbers(tmp_path):
    corpus = market_corpus(ROWS).drop(columns="id").rename(columns={"text": "tweet"})
    study = market_study(tmp_path, corpus)
    table = pd.DataFrame({"id": range(1, ROWS + 1), "tweet": corpus["tweet"], "label": "favor"})
    assert len(read_by_label(study, table)["label"]) == ROWS
    with pytest.raises(InputError, match="column 'tweet': the id '1' stands beside another text"):
        read_by_label(study, table.assign(tweet=corpus["tweet"].tolist()[::-1]))


def test_evaluate_finds_its_texts_after_the_corpus_has_changed_or_gone(tmp_path):
    study = answered_study(tmp_path)
    path, table = tmp_path / "corpus.csv", true_answers(study.corpus)

    study.corpus.replace({"text": {study.corpus["text"][0]: "Edited."}}).to_csv(path, index=False)
    assert read_by_evaluate(study, table) == expected_answers(study)

    study.corpus.assign(id=study.corpus["id"].tolist()[::-1]).to_csv(path, index=False)
    with pytest.raises(InputError, match="repeats it or has been renumbered"):
        read_by_evaluate(study, table)
    assert read_by_evaluate(study, with_texts(study)) == expected_answers(study)

    path.unlink()
    assert read_by_evaluate(study, table) == expected_answers(study)


@both_commands
def test_rs_missing_value_is_no_answer(study, read):
    table = true_answers(study.corpus)
    table.loc[0, QUESTIONS] = "NA"
    table.loc[1, ["label", "noise"]] = "NA"
    assert [len(answers) for answers in read(study, table).values()] == [10, 10, 11, 11]


@both_commands
def test_a_text_repeated_with_other_answers_is_refused(study, read):
    table = with_texts(study).drop(columns="source_id")
    with pytest.raises(InputError, match="the text is repeated from row 0, with other answers"):
        read(study, pd.concat([table.assign(label="neutral"), table]))


def test_each_copy_of_a_repeated_text_may_have_a_row(tmp_path, caplog):
    corpus = market_corpus(ROWS)
    corpus.loc[1, "text"] = corpus["text"][0]
    table = corpus[["text"]].assign(label=["against"] + ["favor"] * (ROWS - 1))
    assert market_study(tmp_path, corpus).api.label(predictions=table).manifest.counts == {
        "label": {"favor": ROWS - 2, "against": 2, "neutral": 0}
    }
    assert "The first copy's answers count" in caplog.text


def test_a_series_is_a_table(study):
    series = true_answers(study.corpus).set_index("source_id")["label"]
    assert read_by_label(study, series)["label"] == expected_answers(study)["label"]
    for given in (series, {"bert": series}, [series.rename(None).rename_axis(None)]):
        assert read_by_evaluate(study, given) == {"label": expected_answers(study)["label"]}
    with pytest.raises(InputError, match="has no column of ids"):
        read_by_evaluate(study, series.reset_index(drop=True))


def test_sorted_scores_are_noticed_even_where_most_labels_fit_them(tmp_path, caplog):
    study = market_study(tmp_path, market_corpus(30))
    top = np.linspace(0.5, 0.85, 30)
    table = study.corpus[["id"]].assign(p_favor=top, p_against=0.95 - top, p_neutral=0.05)
    with pytest.raises(InputError, match="not the most probable label in 5 of 30 rows"):
        read_by_label(study, table.assign(prediction=["against"] * 5 + ["favor"] * 25))
    read_by_label(study, table)
    assert "rank alike in every row" in caplog.text


def with_peoples_answers(study):
    """A table as in `labels/`, in which people say neutral and the corpus has a `prediction`."""
    true = true_answers(study.corpus)
    table = as_probabilities(true.copy()).assign(prediction="against")
    for question in QUESTIONS:
        table[[question, f"{question}_source"]] = "neutral", "simulated people, tied"
        table[f"{question}_model"] = true[question]
    return table


@both_commands
@pytest.mark.parametrize("lacking", ["nothing", "_p_", "_source", "_model"])
def test_peoples_answers_in_labels_are_never_read_as_the_models(study, read, lacking):
    table = with_peoples_answers(study).replace("N/A", None)
    table = table[[name for name in table if lacking not in name]]
    assert read(study, table) == expected_answers(study)


def test_nor_in_the_folder_or_under_a_named_column(study, tmp_path):
    table = with_peoples_answers(study)
    table[:5].to_parquet(tmp_path / "part-00000.parquet")
    table[5:].to_parquet(tmp_path / "part-00001.parquet")
    assert read_by_evaluate(study, tmp_path) == expected_answers(study)
    named = study.api.label(predictions=table, prediction_column="label").manifest
    assert named.counts["label"] == study.corpus["true_label"].value_counts().to_dict()
    with pytest.raises(InputError, match="holds people's answers, as 'label_source' shows"):
        read_by_evaluate(study, table[["source_id", "label", "label_source"]])


GAPS = [1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 2]


def labels_by_row(study, table):
    return study.api.label(predictions=table).to_frame()["label"].tolist()


def test_ids_that_the_config_does_not_name_are_never_taken_for_row_numbers(tmp_path):
    corpus = market_corpus(ROWS).drop(columns="id").assign(record=GAPS)
    study, right = market_study(tmp_path, corpus), corpus["true_label"].tolist()
    table = pd.DataFrame({"record": GAPS, "label": right})[::-1]
    assert labels_by_row(study, table) == right

    table = table.rename(columns={"record": "id"})
    with pytest.raises(InputError, match=r"set `corpus\.id` to record"):
        labels_by_row(study, table)
    config = study.config.read_text()
    for setting, labels in ("record", right), ("false", [right[0], right[-1], *right[1:-1]]):
        study.config.write_text(
            config.replace("corpus.csv", f"{{path: corpus.csv, id: {setting}}}")
        )
        assert labels_by_row(study, table) == labels


def test_row_numbers_are_announced_and_must_be_the_corpuss(tmp_path, caplog):
    study = market_study(tmp_path, market_corpus(ROWS)[["text"]])
    labels_by_row(study, pd.DataFrame({"id": GAPS, "label": "favor"}))
    assert "is read as the corpus's row numbers" in caplog.text
    with pytest.raises(InputError, match="'14' cannot be row numbers, as the corpus has 12 rows"):
        labels_by_row(study, pd.DataFrame({"id": [1, 14], "label": "favor"}))


@pytest.mark.parametrize("first", [0, 1])
def test_row_numbers_are_not_taken_for_the_corpuss_ids(tmp_path, first):
    study = market_study(tmp_path, market_corpus(ROWS).assign(id=[1, *range(3, ROWS + 2)]))
    with pytest.raises(InputError, match="counts the rows, while the corpus's ids"):
        labels_by_row(study, pd.DataFrame({"id": range(first, ROWS + first), "label": "favor"}))


@pytest.mark.parametrize("context", [["asked"], ["asked", "ward"]], ids=",".join)
def test_a_wording_in_several_contexts_is_matched_by_its_context(tmp_path, context):
    corpus = market_corpus(ROWS).assign(asked=["What was good?", "What was bad?"] * (ROWS // 2))
    corpus.loc[:1, ["text", "true_label"]] = [["Nothing", "against"], ["Nothing", "favor"]]
    study = market_study(tmp_path, corpus)
    settings = f"{{path: corpus.csv, text: text, context: {context}}}"
    study.config.write_text(study.config.read_text().replace("corpus.csv", settings))
    table, right = corpus.rename(columns={"true_label": "label"}), corpus["true_label"].tolist()

    for keys in (["text", *context], ["id", "text"], ["id", "text", *context]):
        assert labels_by_row(study, table[[*keys, "label"]][::-1]) == right
    assert labels_by_row(study, table[["text", "label"]][2:])[2:] == right[2:]
    with pytest.raises(InputError, match="in several contexts\\. Add the column 'asked'"):
        labels_by_row(study, table[["text", "label"]])
    swapped = table.assign(id=["p1", "p0", *table["id"][2:]])
    with pytest.raises(InputError, match="stands beside another context"):
        labels_by_row(study, swapped[["id", "text", *context, "label"]])

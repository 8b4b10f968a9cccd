"""`label --predictions` and `evaluate` read a file alike, and check its ids against its texts."""

from dataclasses import replace
from types import SimpleNamespace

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
    return {q: labels[q].dropna().to_dict() for q in QUESTIONS if q in labels}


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

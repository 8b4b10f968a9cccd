import pandas as pd
import pytest

from discovery import InputError
from tests.support.market import QUESTIONS, market_corpus, market_study, true_answers


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    corpus = market_corpus(40)
    return market_study(tmp_path_factory.mktemp("study"), corpus.assign(id=range(100, 140)))


def taken(study, table, **saving):
    path = study.config.with_name("predictions.csv")
    table.to_csv(path, **{"index": False} | saving)
    return study.api.label(predictions=path).to_frame()


AS_SAVED = {
    "clean": lambda t: t,
    "shuffled": lambda t: t.sample(frac=1, random_state=0),
    "capitals": lambda t: t.map(lambda cell: str(cell).upper()).rename(columns=str.title),
    "names": lambda t: t.rename(columns={"trade": "Local trade", "label": "stance"}),
    "the corpus's id column": lambda t: t.rename(columns={"source_id": "id"}),
    "ids as floats": lambda t: t.astype({"source_id": float}),
    "N/A lost by pandas": lambda t: t.replace("N/A", None),
    "None for N/A": lambda t: t.replace("N/A", "None"),
    "gold beside them": lambda t: (
        t.add_suffix("_pred")
        .rename(columns={"source_id_pred": "id"})
        .assign(label="favor", noise="N/A")
    ),
    "a row twice": lambda t: pd.concat([t, t[:1]]),
    "a row of another corpus": lambda t: pd.concat([t, t[:1].assign(source_id=7)]),
}


@pytest.mark.parametrize("change", AS_SAVED.values(), ids=AS_SAVED)
def test_a_table_as_people_save_it_gives_the_same_labels(study, change):
    true = true_answers(study.corpus)
    table = taken(study, change(true), sep=";", index=True)
    assert table[QUESTIONS].to_numpy().tolist() == true[QUESTIONS].to_numpy().tolist()


@pytest.mark.parametrize("key", ["item", "text"])
def test_texts_are_also_found_by_item_or_wording(study, key):
    true = true_answers(study.corpus)
    keyed = true.drop(columns="source_id").assign(**{key: taken(study, true)[key]})
    assert taken(study, keyed[::-1])["noise"].tolist() == true["noise"].tolist()


def test_rows_and_questions_that_it_lacks_have_no_label(study):
    true = true_answers(study.corpus)[["source_id", "noise"]][:30]
    table = taken(study, true.assign(noise=["", *true["noise"][1:]]))
    assert table["noise"].isna().tolist() == [True] + [False] * 29 + [True] * 10
    assert "label" not in table
    assert study.folder.labels.manifest().missing == {"noise": 11}


def test_probabilities_give_the_label(study):
    chances = {"p_favor": "0,2", "p_against": "0,7", "p_neutral": "0,1"}
    table = taken(study, pd.DataFrame({"source_id": study.corpus["id"], **chances}), sep=";")
    assert set(table["label"]) == {"against"}
    assert table["label_p_favor"].tolist() == pytest.approx([0.2] * 40)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": [100, 101], "label": ["favor", "1"]}, r"row 3, column 'label': '1' is not an"),
        ({"id": [100, 100], "label": ["favor", "against"]}, "repeated from row 2, with other"),
        ({"id": [1, 2], "label": "favor"}, "names no text of the corpus, such as '1', '2'"),
        ({"id": [100, "1.23457E+18"], "label": "favor"}, "a spreadsheet has rounded the id"),
        ({"id": [100, 101], "label": "NA"}, "has no answer in 'label'"),
        ({"key": [100, 101], "label": "favor"}, "has no column of ids"),
        ({"id": [100, 101], "verdict": "favor"}, "answers none of the codebook's questions"),
        ({"id": [100, 101], "p_favor": 0.3}, "It lacks 'p_against', 'p_neutral'"),
        ({"id": [100], "noise_p_favor": 1}, "no probability of 'against', 'neutral', 'N/A'"),
        ({"id": [100], "p_favor": 3, "p_against": 1, "p_neutral": 0}, "are not probabilities"),
    ],
)
def test_a_bad_table_is_refused_and_the_labels_stand(study, columns, message):
    before = taken(study, true_answers(study.corpus))
    with pytest.raises(InputError, match=message):
        taken(study, pd.DataFrame(columns))
    pd.testing.assert_frame_equal(pd.read_parquet(study.folder.labels.path), before)


def test_ids_that_count_from_zero_are_not_taken_for_row_numbers(tmp_path):
    study = market_study(tmp_path, market_corpus(20).drop(columns="id"))
    with pytest.raises(InputError, match="these ids count from 0"):
        taken(study, pd.DataFrame({"id": range(20), "label": "favor"}))

"""`collect` and `label --predictions` hold a table's ids to the same rules."""

import pandas as pd
import pytest

from discovery import InputError
from discovery.corpus.texts import item_id
from tests.support.market import market_corpus, market_study

ROWS = 12
CORPUS = market_corpus(ROWS)
TEXTS, LABELS = CORPUS["text"], CORPUS["true_label"]
RIGHT = dict(zip(map(item_id, TEXTS), LABELS, strict=True))


def by_label(study, table):
    labels = study.api.label(predictions=table).to_frame().set_index("item")
    return labels["label_model"].dropna().to_dict()


def by_collect(study, table):
    [file] = study.api.collect(table, annotator="ana").details.files
    return dict(zip(file.records["item"], file.records["answer"], strict=True))


both_commands = pytest.mark.parametrize("read", [by_label, by_collect])


def set_corpus(study, setting):
    study.config.write_text(study.config.read_text().replace("corpus.csv", setting))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return market_study(tmp_path_factory.mktemp("study"), CORPUS.assign(X=range(ROWS)))


@both_commands
@pytest.mark.parametrize("key", ["id", "item"])
@pytest.mark.parametrize("column", ["text", "sentence"])
@pytest.mark.parametrize("texts", [TEXTS, TEXTS.str.lower()], ids=["exact", "lower-cased"])
def test_texts_under_any_name_check_the_ids(study, read, key, column, texts):
    ids = CORPUS["id"] if key == "id" else list(RIGHT)
    table = pd.DataFrame({key: ids, column: texts, "label": LABELS})
    assert read(study, table) == RIGHT
    table.loc[[0, 1], column] = [texts[1], texts[0]]
    with pytest.raises(InputError, match=r"beside another text|is the text of item"):
        read(study, table)


@both_commands
def test_other_prose_is_not_taken_for_the_texts(study, read):
    why = [f"The writer takes a side in sentence {number}." for number in range(ROWS)]
    assert read(study, pd.DataFrame({"id": CORPUS["id"], "why": why, "label": LABELS})) == RIGHT


def test_texts_check_a_shared_row_counter(study, caplog):
    table = pd.DataFrame({"X": range(ROWS), "input": "Stance? " + TEXTS, "label": LABELS})
    assert by_label(study, table) == RIGHT
    assert "columns not read" not in caplog.text
    with pytest.raises(InputError, match="beside another text"):
        by_label(study, table.assign(input=TEXTS)[::-1].assign(X=range(ROWS)))


def test_a_table_on_another_target_is_warned_of(study, caplog):
    by_label(study, pd.DataFrame({"id": CORPUS["id"], "target": "Parking", "label": LABELS}))
    assert "only 'Parking', but this study is about 'The night market'" in caplog.text


@both_commands
def test_an_id_of_several_files_is_settled_by_its_text_or_refused(tmp_path, read):
    study = market_study(tmp_path, CORPUS[:6].assign(id=range(1, 7)), size=6)
    wave = CORPUS[6:].assign(id=range(1, 7))
    wave.to_csv(tmp_path / "wave.csv", index=False)
    set_corpus(study, "{path: [corpus.csv, wave.csv]}")
    table = pd.DataFrame({"id": wave["id"], "label": wave["true_label"]})
    with pytest.raises(InputError, match="several texts"):
        read(study, table)
    assert read(study, table.assign(text=TEXTS.str.lower())) == dict(list(RIGHT.items())[6:])
    own_ids = [*range(1, 7), *(f"wave.csv:{number}" for number in range(1, 7))]
    assert read(study, pd.DataFrame({"id": map(str, own_ids), "label": LABELS})) == RIGHT


def test_collect_asks_whether_ids_are_row_numbers(tmp_path):
    cases = range(ROWS, 0, -1)
    study = market_study(tmp_path, CORPUS[["text"]].assign(case=cases))
    table = pd.DataFrame({"id": cases, "label": LABELS})
    with pytest.raises(InputError, match=r"set `corpus\.id` to case"):
        by_collect(study, table)
    set_corpus(study, "{path: corpus.csv, id: case}")
    assert by_collect(study, table) == RIGHT

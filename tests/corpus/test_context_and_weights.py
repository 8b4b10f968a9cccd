import pytest

from discovery.config import CorpusSettings, load_config
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.rows import find_texts, read_rows
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import item_id
from discovery.errors import InputError
from tests.support.studies import write_csv

ANSWERS = [
    ["Good?", "Nothing.", "A"],
    ["Better?", "Nothing.", "A"],
    ["Better? ", " Nothing.", ""],
    ["", "Nothing.", "B"],
]


def survey(tmp_path, rows=ANSWERS, **settings):
    path = write_csv(tmp_path / "c.csv", ["question", "text", "other"], rows)
    return CorpusSettings(path=path, **settings)


def rows_of(settings, columns=()):
    return list(read_rows(open_corpus(settings), settings, Account(), columns))


def weights_of(tmp_path, cells):
    rows = [["q", f"Text {number}", cell] for number, cell in enumerate(cells)]
    return [row.weight for row in rows_of(survey(tmp_path, rows, weight="other"))]


def test_one_answer_under_two_questions_is_two_texts(tmp_path):
    settings = survey(tmp_path, context="Question")
    sample, rows = draw_sample(settings, 9, 0), rows_of(settings)
    assert (sample.account.distinct, sample.account.duplicates) == (3, 1)
    assert {(t.item, t.context) for t in sample.texts} == {(r.item, r.context) for r in rows}
    assert rows[3].item == item_id("Nothing.")
    assert [text.context for text in find_texts(settings, [rows[0].item])] == ["Good?"]


def test_without_the_keys_nothing_more_is_stored(tmp_path):
    settings = survey(tmp_path)
    [text] = draw_sample(settings, 9, 0).texts
    assert set(text.model_dump()) == {"item", "source_id", "text"}
    assert not {"context", "weight", "cluster"} & set(settings.model_dump())
    assert survey(tmp_path, weight="a", cluster="b").text_settings == settings.text_settings
    assert rows_of(settings)[0][-3:] == ("", 1.0, "")


def test_several_columns_of_context_are_named(tmp_path):
    contexts = [row.context for row in rows_of(survey(tmp_path, context=["question", "other"]))]
    assert contexts[1:] == ["question: Better?\nother: A", "question: Better?", "other: B"]


@pytest.mark.parametrize(
    ("cells", "weights"),
    [(["1.5", " 2 ", "1e-1", "0"], [1.5, 2, 0.1, 0]), (["1,234", "2", "0,5"], [1.234, 2, 0.5])],
)
def test_weights_are_read(tmp_path, cells, weights):
    assert weights_of(tmp_path, cells) == weights


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "heavy"], "row 3, column 'other': the weight 'heavy' is not a number"),
        (["1", "nan"], "row 3.*not a number"),
        (["1", "-2"], "row 3.*negative"),
        (["1", "inf"], "row 3.*infinite"),
        (["1", " "], "row 3.*empty.*or 0"),
        (["0", "0.0"], "every row's weight is 0"),
        (["980", "1,234"], "row 3.*decimals or thousands"),
        (["1.234", "980,5"], "row 3.*'1.234' has a point"),
    ],
)
def test_a_bad_weight_names_its_row(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        weights_of(tmp_path, cells)


def test_a_cluster_is_the_same_when_written_as_a_decimal(tmp_path):
    cells = [["q", "One.", "12"], ["q", "Two.", "12.0"], ["q", "Three.", "120"]]
    rows = rows_of(survey(tmp_path, cells, cluster="other"))
    assert [row.cluster for row in rows] == ["12", "12", "120"]


def test_a_row_with_no_cluster_is_one_by_itself_and_is_counted(tmp_path, caplog):
    rows = rows_of(survey(tmp_path, [*ANSWERS, ["q", "More.", "NA"]], cluster="other"))
    assert len({row.cluster for row in rows}) == 4
    assert "row 4, column 'other': names no cluster (2 rows in all)" in caplog.text
    with pytest.raises(InputError, match="rounded the cluster"):
        rows_of(survey(tmp_path, [["q", "Text", "1.23457E+18"]], cluster="other"))


def test_a_broken_cell_beside_a_text_leaves_no_row_out(tmp_path):
    settings = survey(tmp_path, [*ANSWERS, ["q", "More.", "x" * 9]])
    settings.path.write_bytes(settings.path.read_bytes().replace(b"x" * 9, b"\xff"))
    rows = rows_of(settings.model_copy(update={"encoding": "utf-8"}), ["other"])
    assert rows[-1].cells == ("\ufffd",)


def test_init_writes_and_checks_the_three_keys(tmp_path, cli):
    config = tmp_path / "study.yaml"
    init = "init", survey(tmp_path).path, "--target", "Care", "-o", config
    assert "'A' is not a number" in cli(*init, "--weight", "other").err
    cli(*init, "--context", "question", "--cluster", "other")
    corpus = load_config(config).corpus
    assert (corpus.text, corpus.context, corpus.cluster) == ("text", ("question",), "other")

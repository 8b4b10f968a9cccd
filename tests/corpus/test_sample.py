import pytest
from hypothesis import given
from hypothesis import strategies as st

from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import canonical
from discovery.errors import InputError
from tests.support.studies import write_csv

ROWS = [[f"p{n}", f"Opinion number {n % 1500}"] for n in range(2000)]


def corpus(tmp_path, rows=ROWS, header=("id", "text"), **settings):
    return CorpusSettings(path=write_csv(tmp_path / "c.csv", header, rows), **settings)


@given(st.permutations(ROWS[:40] + ROWS[1500:1520]))
def test_row_order_does_not_matter_even_among_duplicates(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("c")
    shuffled = draw_sample(corpus(folder, rows), 10, 3).texts
    assert shuffled == draw_sample(corpus(folder, sorted(rows)), 10, 3).texts


def test_a_larger_sample_starts_with_the_smaller(tmp_path):
    settings = corpus(tmp_path)
    everything = draw_sample(settings, 5000, 0).texts
    assert len(everything) == 1500
    assert draw_sample(settings, 20, 0).texts == everything[:20]
    assert draw_sample(settings, 20, 1).texts != everything[:20]
    excluded = {text.item for text in everything[:5]}
    assert draw_sample(settings, 20, 0, exclude=excluded).texts == everything[5:25]


def test_every_row_is_accounted_for(tmp_path):
    rows = [
        ["Cats", "a  b #tag"],
        [" cats", "a b"],
        ["Cats", " #tag"],
        ["Dogs", "c"],
        ["CATS", "d"],
    ]
    settings = corpus(tmp_path, rows, ("Topic", "Text"), where={"topic": "cats"}, strip="#tag")
    sample = draw_sample(settings, 9, 0)
    assert sample.account == Account(rows=5, filtered=1, empty=1, duplicates=1, distinct=2)
    assert {(text.source_id, text.text) for text in sample.texts} == {("1", "a  b"), ("5", "d")}


@given(st.lists(st.text("ab \t\n\x0b\x1f\xa0é", max_size=5), min_size=1, max_size=30))
def test_duplicates_are_the_texts_with_one_canonical_form(tmp_path_factory, texts):
    settings = corpus(tmp_path_factory.mktemp("c"), [*enumerate(texts), ["x", "b"]])
    drawn = [canonical(text.text) for text in draw_sample(settings, 99, 0).texts]
    assert sorted(drawn) == sorted({"b", *map(canonical, texts)} - {""})


def test_a_where_that_matches_nothing_lists_the_values(tmp_path):
    settings = corpus(
        tmp_path, [["Cats", "a"], ["Dogs", "b"]], ("kind", "text"), where={"kind": "x"}
    )
    with pytest.raises(InputError, match="'kind' holds 'Cats', 'Dogs'"):
        draw_sample(settings, 1, 0)


@pytest.mark.parametrize("pattern", ["1.2345{}E+18", "1,2345{}E+18", "12345678901234{}0000"])
def test_rounded_ids_are_named_by_row(tmp_path, pattern):
    rows = [[pattern.format(n), f"text {n}"] for n in range(4)]
    with pytest.raises(InputError, match="row 2, column 'id': a spreadsheet has rounded"):
        draw_sample(corpus(tmp_path, rows), 9, 0)
    assert len(draw_sample(corpus(tmp_path, rows, id=False), 9, 0).texts) == 4


def test_the_text_column_is_found_only_where_there_is_no_doubt(tmp_path):
    rows = [[f"a long enough remark, number {n}", "yes"] for n in range(5)]
    assert draw_sample(corpus(tmp_path, rows, ("Q1", "vote")), 1, 0).text_column == "Q1"
    with pytest.raises(InputError, match=r"Set `corpus\.text` to one of 'Q1', 'Q2'"):
        draw_sample(corpus(tmp_path, [[row[0], row[0]] for row in rows], ("Q1", "Q2")), 1, 0)

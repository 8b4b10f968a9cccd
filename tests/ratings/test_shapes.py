from functools import partial

import pytest

from discovery.errors import InputError
from discovery.ratings.cells import ReadingLog
from discovery.ratings.doubts import read_or_ask
from discovery.ratings.layout import ColumnOptions
from discovery.ratings.scoring import read_ratings
from discovery.ratings.shapes import find_layouts

EXPECTED = {
    ("t1", "ana", "label", "favor"),
    ("t1", "ana", "cost", "N/A"),
    ("t1", "ben", "label", "against"),
    ("t1", "ben", "cost", "against"),
    ("t2", "ana", "cost", "favor"),
}
HEADER = "item,annotator,label,cost|"


@pytest.fixture
def read(tmp_path):
    """Read tables written with `|` for a line break."""

    def run(*tables, **columns):
        paths = [tmp_path / name for name in ("ana.csv", "ben.csv")[: len(tables)]]
        for path, table in zip(paths, tables, strict=True):
            path.write_text(table.replace("|", "\n"), encoding="utf-8")
        find = partial(find_layouts, paths)
        return read_or_ask(find, read_ratings, ColumnOptions(**columns), ReadingLog())

    return run


def rows(found):
    return set(found.answers.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "tables",
    [
        [HEADER + "t1,ana,favor,N/A|t1,ben,against,against|t2,ana,,favor"],
        [
            " Item ;ANNOTATOR;Label;cost;Note|t1;ana; Favour ;na;hm|"
            "t1 ; ben;AGAINST;against;|t2;ana; ;favor;"
        ],
        [
            "item,annotator,question,answer|t1,ana,label,favor|t1,ana,cost,N/A|t1,ben,Label,against|"
            "t1,ben,Cost,against|t2,ana,cost,favor|t2,ana,label,"
        ],
        [HEADER + "t1,ana,favor,N/A|ｔ１,ben,against,against|t2,ANA.,,favor|Total,,2,3"],
        ["item,anaStance,ana cost,benStance,ben cost|t1,favor,N/A,against,against|t2,,favor,,"],
        ["item,ana_label,ana_cost,ben_label,ben_cost|t1,favor,N/A,against,against|t2,,favor,,"],
        ["item,label.ana,label.ben,cost.ana,cost.ben|t1,favor,against,N/A,against|t2,,,favor,"],
        ["item,label,cost|t2,,favor|t1,favor,N/A", "id,COST,label|t1,against,against"],
    ],
)
def test_every_shape_gives_the_same_answers(read, tables):
    (found,) = read(*tables)
    assert rows(found) == EXPECTED
    assert (found.categories, found.dimensions) == (["against", "favor"], ["cost"])


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("item,rater1,rater2|t1,1,0.0", {}),
        ("item,gold,label,rater1,rater2|t1,x,y,1.0,0", {}),
        ("item,rater1,rater2,rater3|t1,1,0,1", {"annotators": ["rater1", "rater2"]}),
        (",item,annotator,label|0,t1,rater1,1|1,t1,rater2,0", {}),
        ("item,annotator,answer|t1,rater1,1|t1,rater2,0", {}),
        ("k,who,says|t1,rater1,1|t1,rater2,0", {"item": "K", "annotator": "who", "label": "says"}),
    ],
)
def test_tables_without_dimensions(read, table, columns):
    (found,) = read(table, **columns)
    assert rows(found) == {("t1", "rater1", "label", "1"), ("t1", "rater2", "label", "0")}


def test_a_bare_grid_has_an_item_a_row(read):
    (found,) = read("ana,ben,text|yes,no,First|no,no,Second")
    assert ("row 3", "ben", "label", "no") in rows(found)
    assert found.texts == {"row 2": "First", "row 3": "Second"}


def test_each_target_has_its_own_categories_and_dimensions(read):
    one, two = read(
        "target,item,annotator,label,cost,risk|A,1,x,favor,against,|B,1,x,neutral,,favor"
    )
    assert (one.categories, one.dimensions) == (["against", "favor"], ["cost"])
    assert (two.categories, two.dimensions) == (["favor", "neutral"], ["risk"])


def test_declared_spellings_and_more_ways_to_write_na(read):
    (found,) = read(HEADER + "t1,ana,pro,-|t1,ben,'-1,NA", categories=["Pro", "-1", "NA"], na=["-"])
    assert list(found.answers["answer"]) == ["Pro", "-1", "N/A", "NA"]


def test_dimensions_can_be_chosen_among_the_questions(read):
    table = "item,annotator,question,answer|1,x,overall,favor|1,x,cost,favor|1,x,sure,3"
    (found,) = read(table, label="overall", dimensions=["Cost"])
    assert (found.dimensions, found.categories) == (["cost"], ["favor"])


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (HEADER + "t1,ana,favor,favor|t1,ana,favor,", "Counted once: 1 answer"),
        (HEADER + "t1,ana,favor,favor|t1,Ana,favor,", "'ana' and 'Ana' are scored as two"),
        (
            HEADER + "t1,ana,against,against|t1,ben,against,agianst",
            "row 3, column 'cost': 'agianst'",
        ),
        ("item,annotator,label,split|1,a,favor,dev|1,b,against,dev", "Left out 'split'"),
        ("target,item,annotator,label|A,1,a,favor|B,1,a,", "no answers: the target 'B'"),
        (HEADER + "|".join(f"{i // 2},{i % 2},favor,favor" for i in range(40)), "a gold label"),
    ],
)
def test_what_is_doubtful_is_said(read, caplog, table, warning):
    read(table)
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (
            HEADER + "t1,ana,favor,maybe|t2,ana,maybe,favor",
            {"categories": ["favor", "against"]},
            r"row 3, column 'label'; .*row 2, column 'cost': 'maybe' is not one of",
        ),
        (
            HEADER + "t1,ana,favor,N/A|t2,ana,favor,|t1,ana,favor,against",
            {},
            r"row 2, column 'cost'; .*row 4, column 'cost': ana answers 'cost' for item t1 with",
        ),
        (HEADER + "t1,,favor,favor", {}, "row 2, column 'label': has an answer but no annotator"),
        (HEADER + "1.23457E+18,ana,favor,favor", {}, "rounded the item's id"),
        (HEADER + "t1,ana,favor,1|t1,ben,against,5", {}, "column 'cost': holds '1', '5', but"),
        (HEADER + "|".join(f"t1,a{i},favor,{i}" for i in range(30)), {}, "30 different values"),
        (HEADER + "t1,ana,favor,?|t1,ben,favor,favor", {}, "'\\?' .* may stand for no answer"),
        (HEADER + "t1,ana,favor,|t2,ben,favor,", {}, "no two of 'ana', 'ben' have answered"),
        (HEADER + "01,ana,favor,|1,ben,favor,|1,cy,favor,", {}, "ana shares no id with the others"),
        (HEADER + "1,ana,pro,|2,ana,con,|1,ben,yes,|2,ben,no,", {}, "Give everyone the same codes"),
        (HEADER + "1,ana,pro,|1,ben,con,|2,ana,con#pro,", {}, "holds several answers"),
        ("item,cost_1,cost_2,risk_1,risk_2|1,a,a,b,b", {}, "--label-column cost"),
        ("item,ana,ben,ana_cost,ben_cost|1,a,a,b,b", {}, "--annotator-columns ana,ben"),
        ("id,who,cost|1,x,a|1,y,a|2,x,b|2,y,a", {}, "--annotator-column who --label-column cost"),
        ("item,a,b,c,x,y|1,p,q,p,no,no|2,q,q,p,yes,no", {}, "--annotator-columns a,b,c"),
        (
            "item,a,b,x|1,0,0,1|2,1,1,1|3,0,1,0|4,1,1,1|5,0,0,1|6,1,1,1|7,-,1,1",
            {"missing": ["-"]},
            "'x' holds one value where the others agree",
        ),
        ("pro,con,|con,pro,pro|con,con,pro|pro,pro,con", {}, "--header-row 0"),
        (",pro,con|pro,pro,pro|pro,con,con", {}, "--header-row 0"),
        ("item,stance_2,cost_1,cost_2|1,p,p,q|2,q,q,p", {}, "only 'stance_2' is called a label"),
        (HEADER + "#N/A,ana,favor,", {}, "has an answer but no item"),
        (
            "item,ana,ben|" + "|".join(f"{n},{n % 2},{n % 2 + 1}" for n in range(8)),
            {},
            "ana answers '0', and the others '2'",
        ),
        (",pro,con|pro,10,2|con,1,12", {}, "counts the texts that got each combination"),
        ("a,b,count|p,p,9|p,q,2|q,q,7", {}, "counts the texts that got each combination"),
        ("id,a,b,label|1,p,q,p|2,q,q,q", {}, ": --annotator-columns a,b\n"),
        ("name,bus,car|ana,p,q|ben,q,q|cy,q,p", {}, "--layout raters-in-rows"),
        ("id,x,y|1,3,0|2,2,1|3,0,3", {}, "--layout counts"),
        ("id,pro,con|1,0.5,0.5", {}, "is a share, not a count"),
        ("id,pro,con|1,9000000,1", {}, "over the limit of 5,000,000"),
        (
            "item,annotator,label," + ",".join(f"d{n}" for n in range(101)) + "|1,a" + ",x" * 102,
            {},
            "101 dimensions, over the limit of 100",
        ),
        (HEADER + "1,a,x,x", {"categories": [*map(str, range(101))]}, "over the limit of 100"),
        (HEADER + "t1,ana,,", {}, "holds no answers"),
        (HEADER, {}, "holds no answers"),
        ("kind,number,w,x,y,z", {}, r"^\S+ holds no answers"),
        (HEADER + "t1,ana,favor,favor", {"dimensions": ["cots"]}, "Did you mean 'cost'"),
        (HEADER + "t1,ana,favor,favor", {"categories": ["favor"]}, "two answers or more"),
        (HEADER + "t1,ana,favor,favor", {"categories": ["favor", "n/a"]}, "means not addressed"),
        (HEADER + "t1,ana,favor,", {"na": [""]}, "a blank is a missing answer"),
        ("item,label,cost|t1,favor,favor", {}, "--annotator-column"),
        ("annotator,label|ana,favor", {}, "--item-column"),
        ("item,annotator,overall|t1,ana,favor", {}, "--label-column"),
        ("item,annotator,question,answer|t1,ana,overall,favor", {}, "no row has the question"),
    ],
)
def test_a_fault_names_its_place_and_mend(read, table, options, message):
    with pytest.raises(InputError, match=message):
        read(table, **options)


def test_a_file_cannot_be_two_annotators(tmp_path):
    with pytest.raises(InputError, match="given twice"):
        find_layouts([tmp_path / "ana.csv"] * 2, ColumnOptions())

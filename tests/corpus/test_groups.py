from datetime import date, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest

from discovery import InputError
from discovery.corpus.columns import Corpus
from discovery.corpus.table import CodedColumn, CorpusTable
from discovery.estimation.results import SplitOptions
from discovery.files.tables import Frame, open_table, read_table
from discovery.files.tables.where import rows_where
from discovery.store.corpus_splits import read_split


def grouped(cells, column="when", *, items=None, answered=(), period=None, order=None):
    """The groups as `estimate --by` makes them, each with its distinct items."""
    source = open_table(Frame(pd.DataFrame({"text": ["A text."], column: ["x"]})))
    text, items = pd.factorize(pd.Index(items or [f"t{n}" for n in range(len(cells))]))
    codes, distinct = pd.factorize(pd.Index([cell.strip() for cell in cells]))
    first_row = {cell: 2 + list(codes).index(code) for code, cell in enumerate(distinct)}
    columns = {column: CodedColumn(first_row, codes)}
    table = CorpusTable(Corpus(source, "text", None), None, items, text, None, None, columns)
    inputs = SimpleNamespace(table=table, sample=SimpleNamespace(answered=answered))
    split = read_split(inputs, SplitOptions((column,), period, order))
    groups = {
        name: list(items[text[rows]].unique()) for (name,), rows in split.cells([column]).items()
    }
    return SimpleNamespace(groups=groups, period=split.periods.get(column))


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-15", "2024/3/15", "15.03.2024", "15. 3. 2024", "15/03/24", "3/15/2024 11:05 PM"),
        *("2024-03-15T23:59:01.5+01:00", "2024-03-15 10:00:00 UTC", "2024-03-15T10:00:00Z"),
        *("15 March 2024", "MARCH 15TH, 2024", "15-Mar-24", "Friday, March 15, 2024 at 9:30 am"),
        *("Fri Mar 15 20:19:24 +0000 2024", "Fri, 15 Mar 2024 20:19:24 GMT"),
        *("20240315", "1710500000", "1710500000123", "1710500000.0", "45366"),
        "Fri Mar 15 2024 08:30:00 GMT+0000 (Coordinated Universal Time)",
        *("2024-03-15 10:00 GMT+2", "2024-03-15 10:00:00 UTC-05:00", "9:30 PM · Mar 15, 2024"),
        *("2024-03-15T10:00+01:00[Europe/Paris]", "2024-03-15 10:00:00 +0100 CET"),
        *("15mar2024", "15MAR2024:10:00:00", "15/Mar/2024:10:00:00 +0000", "2024年3月15日"),
        *("20240315103000", "20240315T103000Z", "1710500000123456789", "13929840000", "45366,5"),
    ],
)
def test_a_date_is_read_however_it_is_spelled(written):
    assert grouped([written, "", "NaT"], "createdAt", period="day").groups == {"2024-03-15": ["t0"]}


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(
        InputError, match=r"(?s)'3/4/2024', can be read in more than one way.*--dates day-first"
    ):
        grouped(["3/4/2024", "5/6/2024"])
    assert [*grouped(["3/4/2024", "5/6/2024"], order="month-first", period="month").groups] == [
        "2024-03",
        "2024-05",
    ]
    for cells in (["3/4/2024", "13/6/2024"], ["3.4.2024", "5.6.2024"]):
        assert [*grouped(cells, period="month").groups] == ["2024-04", "2024-06"]


@pytest.mark.parametrize("bad", ["yesterday", "2024-02-30", "31/13/2024"])
def test_a_date_that_cannot_be_read_is_named_with_its_row(bad):
    with pytest.raises(InputError, match=f"4, column 'when': '{bad}' cannot be read as a date"):
        grouped(["2024-03-15", "15/3/2024", bad, "16/3/2024"])


def test_a_column_that_is_called_a_date_is_not_taken_for_groups_in_silence():
    cells = ["3. März 2024", "4. März 2024"]
    with pytest.raises(InputError, match="add --period none"):
        grouped(cells, "Date")
    assert [*grouped(cells, "Date", period="none").groups] == cells


@pytest.mark.parametrize(
    ("answers", "period", "first"),
    [(0, "month", "2024-01"), (366, "month", "2024-01"), (100, "quarter", "2024-Q1")],
)
def test_a_period_is_as_short_as_the_answers_allow(answers, period, first):
    days = [str(date(2024, 1, 1) + timedelta(n)) for n in range(366)]
    found = grouped(days, answered={f"t{n * 366 // answers}" for n in range(answers)})
    assert (found.period, next(iter(found.groups))) == (period, first)


def test_years_are_periods_and_cannot_be_split():
    assert grouped(["2023", "2024"]).period == "year"
    with pytest.raises(InputError, match="name only a year"):
        grouped(["2023", "2024"], period="month")


def test_groups_ignore_case_and_hold_each_text_once():
    found = grouped(["Video 10", "video 2", " VIDEO 10", "", "None", "video 2"], items=[*"abacda"])
    assert found.period is None
    assert [*found.groups.items()] == [
        ("None", ["d"]),
        ("video 2", ["b", "a"]),
        ("Video 10", ["a"]),
    ]


def test_a_column_of_ids_or_of_nothing_is_refused():
    with pytest.raises(InputError, match="makes 300 groups, over the limit of 200"):
        grouped([f"user{n}" for n in range(300)])
    with pytest.raises(InputError, match="is empty"):
        grouped(["", " "])


@pytest.mark.parametrize(
    ("column", "cells", "period", "groups"),
    [
        ("quarter", ["2023.3", "2024.1"], "quarter", ["2023-Q3", "2024-Q1"]),
        ("when", ["2023q3", "Q4 2023", "1 Q 2024"], "quarter", ["2023-Q3", "2023-Q4", "2024-Q1"]),
        ("month", ["2023.3", "2024.1"], "month", ["2023-03", "2024-01"]),
        ("when", ["2023-03", "2023m4", "5/2023"], "month", ["2023-03", "2023-04", "2023-05"]),
        ("date", ["202303", "202311"], "month", ["2023-03", "2023-11"]),
        ("week", ["2024-02", "2024-W11"], "week", ["2024-01-08", "2024-03-11"]),
        ("when", ["2023.3", "2024.1"], None, ["2023.3", "2024.1"]),
        ("semester", ["2023-01", "2023-02"], None, ["2023-01", "2023-02"]),
        ("postcode", ["2000", "2010", "3000"], None, ["2000", "2010", "3000"]),
        ("year", ["2023", "2023.0", "2024.0"], "year", ["2023", "2024"]),
        ("school_year", ["2009-10", "2010-11"], None, ["2009-10", "2010-11"]),
        ("posted_by", ["17", "user1"], None, ["17", "user1"]),
        ("published", ["0", "1"], None, ["0", "1"]),
        ("region", ["1", "1.0", "1.1", "1.10", "2.0"], None, ["1", "1.1", "1.10", "2.0"]),
        ("postcode", ["45366", "202303"], None, ["45366", "202303"]),
    ],
)
def test_a_part_of_a_year_is_only_read_where_its_unit_is_known(column, cells, period, groups):
    assert bool(grouped(cells, column).period) == bool(period)
    assert [*grouped(cells, column, period=period).groups] == groups


@pytest.mark.parametrize(
    ("cells", "convention", "groups"),
    [
        (["23450"], "stata", ["2024-03"]),
        (["24-Mar-03", "24-Apr-28"], "year-first", ["2024-03", "2024-04"]),
        (["19797"], "unix", ["2024-03"]),
        (["24-03-15", "24-04-02"], "year-first", ["2024-03", "2024-04"]),
        (["2023.3", "2023.4"], "year-month", ["2023-03", "2023-04"]),
        (["2024-05-03", "14/02/2024", "2024-01-01"], "swapped", ["2024-01", "2024-02", "2024-03"]),
        (["45415", "14/02/2024"], "swapped", ["2024-02", "2024-03"]),
    ],
)
def test_dates_in_doubt_are_asked_about_with_a_flag_that_works(cells, convention, groups):
    with pytest.raises(InputError, match=f"--dates {convention}"):
        grouped(cells, "date", period="month")
    assert [*grouped(cells, "date", period="month", order=convention).groups] == groups


def test_a_month_that_lost_its_zero_is_not_january():
    with pytest.raises(InputError, match=r"'2023\.1' cannot be read"):
        grouped(["2023.09", "2023.1", "2023.11"], "month")


def test_missing_values_are_in_no_group_but_namibia_is(caplog):
    cells = ["old", "NA", "#N/A", "NaN", "NULL", ".", "<NA>", "Nan"]
    assert [*grouped(cells).groups] == ["Nan", "old"]
    assert "are taken to have no value" in caplog.text
    assert [*grouped(["ZA", "NA", "BW", "NULL"]).groups] == ["BW", "NA", "ZA"]
    assert "'NA' is taken as a group" in caplog.text


def test_the_date_types_of_stata_spss_and_parquet_are_read(tmp_path):
    import pyreadstat

    def first_row(name):
        return list(next(iter(read_table(tmp_path / name))).cells.values())

    formats = ["%tdDD/NN/CCYY", "%tcCCYY", "%tm", "%tq", "%th", "%tw"]
    counts = pd.DataFrame([[23450, 2026116e6, 770, 256, 128, 3338]], columns=[*"abcdef"])
    pyreadstat.write_dta(
        counts, tmp_path / "t.dta", variable_format=dict(zip(counts, formats, strict=True))
    )
    expected = ["2024-03-15", "2024-03-15T10:00:00", "2024-03", "2024-Q1", "2024-H1", "2024-03-11"]
    assert first_row("t.dta") == expected
    seconds = pd.DataFrame({"a": [13929840000.0], "b": [13929840000.0]})
    pyreadstat.write_sav(seconds, tmp_path / "t.sav", variable_format={"a": "QYR8", "b": "MOYR8"})
    assert first_row("t.sav") == ["2024-Q1", "2024-03"]
    days = pd.to_datetime(["2024-03-15", None])
    periods = pd.DataFrame({"a": days.to_period("M"), "b": days.to_period("Q"), "c": days.date})
    periods.to_parquet(tmp_path / "t.parquet")
    assert first_row("t.parquet") == ["2024-03", "2024Q1", "2024-03-15"]


@pytest.mark.parametrize("order", [None, "day-first"])
def test_a_column_with_both_orders_is_refused_with_a_row_of_each(order):
    both = r"day first \('30/09/2021', row 2\).*month first \('10/17/2021', row 4\)"
    with pytest.raises(InputError, match=both) as refusal:
        grouped(["30/09/2021", "05/10/2021", "10/17/2021", "29/09/2021"], order=order)
    assert "--dates mixed" in str(refusal.value)


def test_of_mixed_dates_only_those_that_fit_one_order_are_used(caplog):
    cells = ["30/09/2021", "05/10/2021", "10/17/2021", "10/10/2021", "2021-09-02", "05/10/2021"]
    found = grouped(cells, order="mixed", period="month")
    assert found.groups == {"2021-09": ["t0", "t4"], "2021-10": ["t2", "t3"]}
    assert "1 distinct date may have the day or the month first" in caplog.text


def test_a_count_of_seconds_says_where_it_is_taken_to_start(caplog):
    assert [*grouped(["1735896600000"], "date", period="year", order="stata").groups] == ["2015"]
    assert not caplog.text
    assert [*grouped(["1735896600000"], "date", period="year").groups] == ["2025"]
    assert "1735896600000 is 2025-01-03" in caplog.text
    assert "`stata` (from 1960)" in caplog.text


def test_a_programs_zero_date_is_warned_of(caplog):
    grouped(["1970-01-01", "2024-01-04", "2024-03-05"])
    assert "1970-01-01 counts as a date" in caplog.text


@pytest.mark.parametrize("wanted", ["1", "1.0"])
def test_where_takes_a_whole_number_however_it_is_written(wanted):
    table = read_table(Frame(pd.DataFrame({"region": ["1", "1.0", "10", "1.05"]})))
    assert rows_where(table, {"region": wanted}).cells["region"] == ["1", "1.0"]

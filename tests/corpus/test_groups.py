from datetime import date, timedelta

import pandas as pd
import pytest

from discovery import InputError
from discovery.corpus.groups import group_texts
from discovery.corpus.rows import CorpusRow
from discovery.files.tables import Frame, open_table


def grouped(cells, column="when", *, items=None, answered=(), **options):
    source = open_table(Frame(pd.DataFrame({"text": ["A text."], column: ["x"]})))
    items = items or [f"t{n}" for n in range(len(cells))]
    rows = [
        CorpusRow(item, "", "", n + 2, [cell])
        for n, (item, cell) in enumerate(zip(items, cells, strict=True))
    ]
    return group_texts(rows, source, column, answered=answered, **options)


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-15", "2024/3/15", "15.03.2024", "15. 3. 2024", "15/03/24", "3/15/2024 11:05 PM"),
        *("2024-03-15T23:59:01.5+01:00", "2024-03-15 10:00:00 UTC", "2024-03-15T10:00:00Z"),
        *("15 March 2024", "MARCH 15TH, 2024", "15-Mar-24", "Friday, March 15, 2024 at 9:30 am"),
        *("Fri Mar 15 20:19:24 +0000 2024", "Fri, 15 Mar 2024 20:19:24 GMT"),
        *("20240315", "1710500000", "1710500000123", "1710500000.0", "45366"),
    ],
)
def test_a_date_is_read_however_it_is_spelled(written):
    assert grouped([written, "", "NaT"], "createdAt", period="day").groups == {"2024-03-15": ["t0"]}


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(
        InputError, match=r"(?s)'3/4/2024', can be read in two ways.*--dates day-first"
    ):
        grouped(["3/4/2024", "5/6/2024"])
    assert [*grouped(["3/4/2024", "5/6/2024"], order="month-first", period="month").groups] == [
        "2024-03",
        "2024-05",
    ]
    for cells in (["3/4/2024", "13/6/2024"], ["3.4.2024", "5.6.2024"]):
        assert [*grouped(cells, period="month").groups] == ["2024-04", "2024-06"]


@pytest.mark.parametrize("bad", ["yesterday", "2024-02-30", "3/13/2024"])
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
    found = grouped(["Video 10", "video 2", " VIDEO 10", "", "NA", "video 2"], items=[*"abacda"])
    assert found.period is None
    assert [*found.groups.items()] == [("NA", ["d"]), ("video 2", ["b", "a"]), ("Video 10", ["a"])]


def test_a_column_of_ids_or_of_nothing_is_refused():
    with pytest.raises(InputError, match="makes 300 groups, over the limit of 200"):
        grouped([f"user{n}" for n in range(300)])
    with pytest.raises(InputError, match="is empty"):
        grouped(["", " "])

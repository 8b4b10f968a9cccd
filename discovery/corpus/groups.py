"""Grouping the rows of a corpus by one of its columns, or by period if that holds dates."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.corpus.dates import Date, read_date_column
from discovery.corpus.table import CorpusTable
from discovery.errors import InputError, counted, listing, suggestion
from discovery.files.tables import is_missing
from discovery.files.tables.cells import value_key
from discovery.names import fold
from discovery.progress import log

MOST_GROUPS = 200
PERIODS = ("day", "week", "month", "quarter", "year")
NO_PERIOD = "none"

_MOST_PERIODS = 24
_ANSWERS_A_PERIOD = 20


class Grouping(NamedTuple):
    """Each row's group, in natural order, and the groups' `period` if they come from dates."""

    groups: pd.Categorical
    period: str | None


def read_dates(
    table: CorpusTable, column: str, *, convention: str | None = None, required: bool = False
) -> dict[str, Date] | None:
    """Return the date of each cell in a `column` of `table`, as `read_date_column` does."""
    cells, source = table.columns[column].first_row, table.corpus.source
    return read_date_column(cells, source, column, convention=convention, required=required)


def row_days(table: CorpusTable, column: str, dates: Mapping[str, Date]) -> NDArray[np.float64]:
    """Return the ordinal of each row's day, or NaN, from the `dates` in a `column` of `table`."""
    cells, codes = table.columns[column]
    days = [dates[cell].day.toordinal() if cell in dates else np.nan for cell in cells]
    return np.array(days, dtype=float)[codes]


def group_by_value(table: CorpusTable, column: str) -> Grouping:
    """Group the rows of `table` by a `column`. Case, spacing and `.0` make no new group."""
    cells = table.columns[column].first_row
    missing = missing_cells(cells, table.corpus.source.place(column=column))
    first: dict[str, str] = {}
    names = {
        cell: first.setdefault(value_key(cell), " ".join(cell.split()))
        for cell in cells
        if cell not in missing
    }
    return _grouping(table, column, names, None)


def group_by_period(
    table: CorpusTable,
    column: str,
    dates: Mapping[str, Date],
    period: str | None,
    answers: NDArray[np.float64],
) -> Grouping:
    """Group the rows of a corpus by the period of their dates.

    Args:
        table: The corpus.
        column: The column of dates.
        dates: The date of each of its cells.
        period: One of `PERIODS`. By default, the shortest that gives most groups enough answers.
        answers: How many of people's texts each row is, or is expected to be.

    Raises:
        InputError: If the dates are too coarse for `period`, or there are no groups or too many.
    """
    coarsest = max((PERIODS.index(parsed.precision) for parsed in dates.values()), default=0)
    possible = PERIODS[coarsest:]
    if period and period not in possible:
        place = table.corpus.source.place(column=column)
        raise InputError(f"{place}: has dates that name only a {possible[0]}. Give that --period.")
    if not period:
        by_day = pd.Series(answers).groupby(row_days(table, column, dates)).sum()
        period = _choose_period({date.fromordinal(int(d)): n for d, n in by_day.items()}, possible)
    names = {parsed: _period_name(parsed.day, period) for parsed in set(dates.values())}
    return _grouping(table, column, {cell: names[day] for cell, day in dates.items()}, period)


def check_period(period: str | None) -> str | None:
    """Return the `period` that `--period` gives, in lower case, or raise `InputError`."""
    known = [*PERIODS, NO_PERIOD]
    if period is not None and (period := fold(period)) not in known:
        raise InputError(f"--period: {period!r} is not a period. {suggestion(period, known)}")
    return period


def missing_cells(cells: Collection[str], place: str) -> set[str]:
    """Return those of a column's distinct `cells` that stand for no value, and warn of them.

    Among codes such as `DE` and `EU`, `NA` is kept: it may be Namibia or North America.
    """
    missing = {cell for cell in cells if is_missing(cell)}
    others = [cell for cell in cells if cell not in missing]
    are_codes = others and all(re.fullmatch("[A-Z]{2,5}|[a-z]{2}", cell) for cell in others)
    if are_codes and (kept := missing & {"NA", "na"}):
        missing -= kept
        log.warning(
            "%s: %r is taken as a group, since the other values are codes too. If it stands for "
            "a missing value, empty those cells.",
            place,
            min(kept),
        )
    if spelled := sorted(missing - {""}):
        log.warning(
            "%s: rows with %s are taken to have no value, and are in no group. If that is a "
            "group, give it another name.",
            place,
            listing(spelled),
        )
    return missing


def _grouping(
    table: CorpusTable, column: str, names: Mapping[str, str], period: str | None
) -> Grouping:
    """Group the rows, given the group's name for each cell that has one."""
    groups = sorted(set(names.values()), key=_natural_sort_key)
    place = table.corpus.source.place(column=column)
    if not groups:
        raise InputError(f"{place}: is empty. Choose another column.")
    if len(groups) > MOST_GROUPS:
        fix = "Choose a longer --period" if period else "Choose a column with fewer values"
        raise InputError(
            f"{place}: makes {counted(len(groups), 'group')}, over the limit of {MOST_GROUPS}. "
            f"{fix}."
        )
    cells, codes = table.columns[column]
    of_cell = pd.Categorical([names.get(cell) for cell in cells], categories=groups)
    return Grouping(of_cell.take(codes), period)


def _choose_period(answers: Mapping[date, float], possible: tuple[str, ...]) -> str:
    """Choose among the `possible` periods by how many texts were answered on each day.

    The answers themselves play no part, so the choice cannot favour a result.
    """
    chosen = possible[-1]
    for period in possible:
        counts: dict[str, float] = defaultdict(float)
        for day, count in answers.items():
            counts[_period_name(day, period)] += count
        if len(counts) > 1:
            chosen = period
            in_full = sum(count for count in counts.values() if count >= _ANSWERS_A_PERIOD)
            if len(counts) <= _MOST_PERIODS and in_full >= 0.8 * sum(counts.values()):
                break
    return chosen


def _period_name(day: date, period: str) -> str:
    """Return the name of the `period` that holds `day`. A week is named by its Monday."""
    return {
        "day": day.isoformat(),
        "week": (day - timedelta(day.weekday())).isoformat(),
        "month": day.isoformat()[:7],
        "quarter": f"{day.year}-Q{(day.month + 2) // 3}",
        "year": str(day.year),
    }[period]


def _natural_sort_key(name: str) -> str:
    """Return a key by which `video-2` sorts before `video-10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), fold(name))

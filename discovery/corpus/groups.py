"""Grouping the texts of a corpus by one of its columns, or by period if that holds dates."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from discovery.corpus.dates import Date, read_date_column
from discovery.corpus.rows import CorpusRow
from discovery.errors import InputError, counted, listing, suggestion
from discovery.files.tables import Source, is_missing
from discovery.names import Names, fold
from discovery.progress import log

MOST_GROUPS = 200
PERIODS = ("day", "week", "month", "quarter", "year")
NO_PERIOD = "none"

_MOST_PERIODS = 24
_ANSWERS_A_PERIOD = 20


@dataclass(frozen=True)
class Grouping:
    """The groups that a column makes, and their `period` if the column holds dates."""

    column: str
    period: str | None
    groups: dict[str, list[str]]
    """Each group's distinct items. A text whose copies are in several groups is in each."""


def group_texts(
    rows: Iterable[CorpusRow],
    source: Source,
    column: str,
    *,
    answered: Collection[str],
    period: str | None = None,
    order: str | None = None,
) -> Grouping:
    """Group a corpus's texts by a column, or by period if the column holds dates.

    Args:
        rows: The corpus's rows, each with its value of `column` as its only cell.
        source: The open corpus, for error messages.
        column: The column to group by.
        answered: The items that people have answered.
        period: One of `PERIODS`, or `none` to take dates as plain values. By default, it is the
            shortest period that gives most groups enough answered texts.
        order: One of `dates.CONVENTIONS`, for dates that can be read in several ways.

    Returns:
        The groups, in natural order.

    Raises:
        InputError: A date cannot be read, or there are no groups or too many.
    """
    if period is not None:
        period = fold(period)
        known = [*PERIODS, NO_PERIOD]
        if period not in known:
            raise InputError(f"--period: {period!r} is not a period. {suggestion(period, known)}")
    cells: dict[str, list[str]] = defaultdict(list)
    first_row: dict[str, int] = {}
    for row in rows:
        cell = row.cells[0].strip()
        cells[cell].append(row.item)
        first_row.setdefault(cell, row.number)
    dates = None
    if period != NO_PERIOD:
        dates = read_date_column(first_row, source, column, convention=order, required=bool(period))
    if dates:
        period = _choose_period(dates, cells, answered, period, source.place(column=column))
        periods = {parsed: _period_name(parsed.day, period) for parsed in set(dates.values())}
        groups = _merge_groups(cells, {cell: periods[parsed] for cell, parsed in dates.items()})
    else:
        period = None
        names = Names([])
        missing = missing_cells(cells, source.place(column=column))
        named = {cell: names.spell(cell) for cell in cells if cell not in missing}
        groups = _merge_groups(cells, named)
    if not groups:
        raise InputError(f"{source.place(column=column)}: is empty. Give --by another column.")
    if len(groups) > MOST_GROUPS:
        fix = "Choose a longer --period" if period else "Give --by a column with fewer values"
        raise InputError(
            f"{source.place(column=column)}: makes {counted(len(groups), 'group')}, over the limit "
            f"of {MOST_GROUPS}. {fix}."
        )
    return Grouping(column, period, groups)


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


def _choose_period(
    dates: Mapping[str, Date],
    cells: Mapping[str, list[str]],
    answered: Collection[str],
    requested: str | None,
    place: str,
) -> str:
    """Return the `requested` period, or choose one by how many texts were answered in each.

    The answers themselves play no part, so the choice cannot favour a result.
    """
    coarsest = max(PERIODS.index(parsed.precision) for parsed in dates.values())
    possible = PERIODS[coarsest:]
    if requested and requested not in possible:
        raise InputError(f"{place}: has dates that name only a {possible[0]}. Give that --period.")
    if requested:
        return requested
    days: dict[date, int] = defaultdict(int)
    for cell, parsed in dates.items():
        days[parsed.day] += sum(item in answered for item in cells[cell])
    chosen = possible[-1]
    for period in possible:
        answers: dict[str, int] = defaultdict(int)
        for day, count in days.items():
            answers[_period_name(day, period)] += count
        if len(answers) > 1:
            chosen = period
            in_full = sum(count for count in answers.values() if count >= _ANSWERS_A_PERIOD)
            if len(answers) <= _MOST_PERIODS and in_full >= 0.8 * sum(answers.values()):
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


def _merge_groups(cells: Mapping[str, list[str]], names: Mapping[str, str]) -> dict[str, list[str]]:
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for cell, name in names.items():
        groups[name].update(dict.fromkeys(cells[cell]))
    return {name: list(groups[name]) for name in sorted(groups, key=_natural_sort_key)}


def _natural_sort_key(name: str) -> str:
    """Return a key by which `video-2` sorts before `video-10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), fold(name))

"""The texts of a corpus by one of its columns: in groups, or in periods if it holds dates."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from discovery.corpus.dates import Date, read_dates
from discovery.corpus.rows import CorpusRow
from discovery.errors import InputError, counted, suggestion
from discovery.files.tables import Source
from discovery.names import Names, fold

MOST_GROUPS = 200
PERIODS = ("day", "week", "month", "quarter", "year")
NO_PERIOD = "none"

_DATE_NAME = re.compile(r"(?<![a-z])(date|datetime|datum|timestamp|created|published|posted)")
_NO_DATE = {"", "na", "n/a", "nat", "nan", "null", "none"}
_MOST_PERIODS = 24
_ANSWERS_A_PERIOD = 20


@dataclass(frozen=True)
class Grouping:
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
    """Each row's one cell is of `column`. Unless told, a period holds enough `answered` texts."""
    if period is not None and (period := fold(period)) not in (*PERIODS, NO_PERIOD):
        raise InputError(
            f"--period: {period!r} is none. {suggestion(period, [*PERIODS, NO_PERIOD])}"
        )
    cells: dict[str, list[str]] = defaultdict(list)
    first_row: dict[str, int] = {}
    for row in rows:
        cells[cell := row.cells[0].strip()].append(row.item)
        first_row.setdefault(cell, row.number)
    dates = None if period == NO_PERIOD else _dates(first_row, source, column, period, order)
    if dates:
        period = _period(dates, cells, answered, period, source.place(column=column))
        groups = _gathered(cells, {cell: _name(own.day, period) for cell, own in dates.items()})
    else:
        names, period = Names([]), None
        groups = _gathered(cells, {cell: names.spell(cell) for cell in cells if cell})
    if not groups:
        raise InputError(f"{source.place(column=column)}: is empty. Give --by another column.")
    if len(groups) > MOST_GROUPS:
        mend = "Choose a longer --period" if period else "Give --by a column with fewer values"
        raise InputError(
            f"{source.place(column=column)}: makes {counted(len(groups), 'group')}, over the limit "
            f"of {MOST_GROUPS}. {mend}."
        )
    return Grouping(column, period, groups)


def _dates(
    first_row: Mapping[str, int], source: Source, column: str, period: str | None, order: str | None
) -> dict[str, Date] | None:
    """None unless the column is meant as dates: by the options, its name, or most of its values."""
    words = fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", column))
    filled = [cell for cell in first_row if fold(cell) not in _NO_DATE]
    is_named = _DATE_NAME.search(words) and any(re.search(r"\d", cell) for cell in filled)
    is_meant = bool(period or order or is_named)
    read = read_dates(filled, order, numbers=is_meant, place=source.place(column=column))
    dates = {cell: own for cell, own in read.items() if own}
    if not is_meant and 2 * len(dates) <= len(filled):
        return None
    if unread := [cell for cell in filled if cell not in dates]:
        more = f", nor can {counted(len(unread) - 1, 'other value')}" if unread[1:] else ""
        raise InputError(
            f"{source.place(first_row[unread[0]], column)}: {unread[0][:60]!r} cannot be read as a "
            f"date{more}. Write dates as 2024-03-31, or leave the cell empty. If this column holds "
            f"no dates, add --period {NO_PERIOD}."
        )
    return dates


def _period(
    dates: Mapping[str, Date],
    cells: Mapping[str, list[str]],
    answered: Collection[str],
    given: str | None,
    place: str,
) -> str:
    """It looks at how many texts were answered, and never at the answers."""
    possible = PERIODS[max(PERIODS.index(own.precision) for own in dates.values()) :]
    if given and given not in possible:
        raise InputError(f"{place}: has dates that name only a {possible[0]}. Give that --period.")
    if given:
        return given
    days: dict[date, int] = defaultdict(int)
    for cell, own in dates.items():
        days[own.day] += sum(item in answered for item in cells[cell])
    several = possible[-1]
    for period in possible:
        answers: dict[str, int] = defaultdict(int)
        for day, count in days.items():
            answers[_name(day, period)] += count
        if len(answers) > 1:
            several = period
            in_full = sum(count for count in answers.values() if count >= _ANSWERS_A_PERIOD)
            if len(answers) <= _MOST_PERIODS and in_full >= 0.8 * sum(answers.values()):
                break
    return several


def _name(day: date, period: str) -> str:
    """A week is named by its Monday."""
    return {
        "day": day.isoformat(),
        "week": (day - timedelta(day.weekday())).isoformat(),
        "month": day.isoformat()[:7],
        "quarter": f"{day.year}-Q{(day.month + 2) // 3}",
        "year": str(day.year),
    }[period]


def _gathered(cells: Mapping[str, list[str]], names: Mapping[str, str]) -> dict[str, list[str]]:
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    for cell, name in names.items():
        groups[name].update(dict.fromkeys(cells[cell]))
    return {name: [*groups[name]] for name in sorted(groups, key=_naturally)}


def _naturally(name: str) -> str:
    """So that `video-2` comes before `video-10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), fold(name))

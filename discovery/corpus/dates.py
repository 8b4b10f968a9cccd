"""Parsing dates as people and platforms write them. Times and time zones are ignored."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from discovery.errors import InputError, suggestion
from discovery.names import fold

ORDERS = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}

_FORMS = {
    "day": ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %b %d"),
    "month": ("%Y %m", "%m %Y", "%b %Y", "%B %Y"),
    "year": ("%Y",),
}
_TIME = re.compile(
    r"(?:T|[\s,]+(?:at\s)?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?i:\s*[ap]\.?m\b\.?)?"
    r"(?:\s*(?:Z|[A-Z]{3,4})\b)?(?:\s*[+-]\d\d(?::?\d\d)?\b)?"
)
_DECORATION = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_YEARS = range(1700, 2200)


class Date(NamedTuple):
    """A date that may name only a month or a year."""

    day: date
    precision: str
    """`day`, `month` or `year`. For the last two, the attribute `day` is the period's first day."""


def read_dates(
    cells: Collection[str], order: str | None, *, numbers: bool, place: str
) -> dict[str, Date | None]:
    """Parse the cells of one column as dates.

    Args:
        cells: The column's distinct values.
        order: `day-first` or `month-first`. By default, the one that reads more cells is used.
        numbers: Whether timestamps and a spreadsheet's day numbers are dates too.
        place: The column's place, for error messages.

    Returns:
        The date of each cell, or None for a cell that is not a date.

    Raises:
        InputError: The order is unknown, or both orders fit and give different dates.
    """
    if order is not None and order not in ORDERS:
        raise InputError(f"--dates: {order!r} is no order. {suggestion(order, ORDERS)}")
    without_time = {cell: _TIME.sub(" ", cell).strip() for cell in cells}
    if order:
        return _read_in_order(without_time, order, numbers)
    day_first = _read_in_order(without_time, "day-first", numbers)
    month_first = _read_in_order(without_time, "month-first", numbers)
    if _read_count(day_first) != _read_count(month_first):
        return max(day_first, month_first, key=_read_count)
    for cell, text in without_time.items():
        # Only those who put the day first write it with full stops.
        if day_first[cell] != month_first[cell] and not re.match(r"\d+\. ?\d+\.", text):
            raise InputError.two_readings(
                f"{place}: its dates, such as {cell!r}, can be read in two ways.",
                ("The day comes first", "--dates day-first"),
                ("The month comes first", "--dates month-first"),
            )
    return day_first


def _read_in_order(texts: Mapping[str, str], order: str, numbers: bool) -> dict[str, Date | None]:
    dates = {}
    for cell, text in texts.items():
        dates[cell] = _parse_words(text, order)
        if numbers and dates[cell] is None:
            dates[cell] = _parse_number(text)
    return dates


def _read_count(dates: Mapping[str, Date | None]) -> int:
    return sum(map(bool, dates.values()))


def _parse_words(text: str, order: str) -> Date | None:
    words = re.split(r"[-/.,\s]+", _DECORATION.sub("", fold(text)).replace("sept ", "sep "))
    is_worded = len(words) > 1 or len(text) == 4
    if not is_worded or len(text) >= 40:
        return None
    return _parse_format(" ".join(word for word in words if word), order)


@cache
def _parse_format(words: str, order: str) -> Date | None:
    for precision, forms in [*_FORMS.items(), ("day", ORDERS[order])]:
        for form in forms:
            with suppress(ValueError):
                if (day := datetime.strptime(words, form).date()).year in _YEARS:
                    return Date(day, precision)
    return None


def _parse_number(text: str) -> Date | None:
    if not (number := re.fullmatch(r"(\d+)(\.\d+)?", text)):
        return None
    digits = number[1]
    match len(digits):
        case 5:  # a spreadsheet's count of days
            return Date(date(1899, 12, 30) + timedelta(int(digits)), "day")
        case 8:
            return _parse_format(f"{digits[:4]} {digits[4:6]} {digits[6:]}", "day-first")
        case 9 | 10 | 12 | 13:  # seconds or milliseconds since 1970
            seconds = int(digits[:-3] if len(digits) > 10 else digits)
            return Date(date(1970, 1, 1) + timedelta(seconds // 86_400), "day")
    return None

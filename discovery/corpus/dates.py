"""Dates as people and platforms write them. A date stays as written, whatever its time zone."""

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
    day: date
    precision: str
    """`day`; or `month` or `year`, of which `day` is the first."""


def read_dates(
    cells: Collection[str], order: str | None, *, numbers: bool, place: str
) -> dict[str, Date | None]:
    """None for a cell that is no date. With `numbers`, timestamps and serial days are dates too."""
    if order is not None and order not in ORDERS:
        raise InputError(f"--dates: {order!r} is no order. {suggestion(order, ORDERS)}")
    bare = {cell: _TIME.sub(" ", cell).strip() for cell in cells}
    readings = [
        {
            cell: _read(text, own) or (_number(text) if numbers else None)
            for cell, text in bare.items()
        }
        for own in ([order] if order else ORDERS)
    ]
    first, second = readings[0], readings[-1]
    if _read_count(first) != _read_count(second):
        return max(first, second, key=_read_count)
    # Only those who put the day first write it with full stops.
    doubtful = (
        c for c in cells if first[c] != second[c] and not re.match(r"\d+\. ?\d+\.", bare[c])
    )
    if cell := next(doubtful, None):
        raise InputError.two_readings(
            f"{place}: its dates, such as {cell!r}, can be read in two ways.",
            ("The day comes first", "--dates day-first"),
            ("The month comes first", "--dates month-first"),
        )
    return first


def _read_count(dates: Mapping[str, Date | None]) -> int:
    return sum(map(bool, dates.values()))


def _read(text: str, order: str) -> Date | None:
    words = re.split(r"[-/.,\s]+", _DECORATION.sub("", fold(text)).replace("sept ", "sep "))
    is_worded = len(words) > 1 or len(text) == 4
    return _parsed(" ".join(filter(None, words)), order) if is_worded and len(text) < 40 else None


@cache
def _parsed(words: str, order: str) -> Date | None:
    for precision, forms in (*_FORMS.items(), ("day", ORDERS[order])):
        for form in forms:
            with suppress(ValueError):
                if (day := datetime.strptime(words, form).date()).year in _YEARS:
                    return Date(day, precision)
    return None


def _number(text: str) -> Date | None:
    if not (number := re.fullmatch(r"(\d+)(\.\d+)?", text)):
        return None
    digits = number[1]
    match len(digits):
        case 5:  # a spreadsheet's count of days
            return Date(date(1899, 12, 30) + timedelta(int(digits)), "day")
        case 8:
            return _parsed(f"{digits[:4]} {digits[4:6]} {digits[6:]}", "day-first")
        case 9 | 10 | 12 | 13:  # seconds or milliseconds since 1970
            seconds = int(digits[:-3] if len(digits) > 10 else digits)
            return Date(date(1970, 1, 1) + timedelta(seconds // 86_400), "day")
    return None

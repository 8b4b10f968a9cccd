"""Reading a column of dates as people and programs write them. Times and zones are ignored."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from discovery.errors import InputError, counted, suggestion
from discovery.files.tables import Source, is_missing
from discovery.names import fold
from discovery.progress import log

_ORDERS = {
    "day-first": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
    "year-first": ("%y %m %d", "%y %b %d"),
}
_PARTS = {"year-month": "month", "year-quarter": "quarter", "year-week": "week"}
_EPOCHS = {
    "excel": date(1899, 12, 30),
    "stata": date(1960, 1, 1),
    "unix": date(1970, 1, 1),
    "spss": date(1582, 10, 14),
}
_PROGRAMS = {"excel": "spreadsheets", "stata": "Stata and SAS", "unix": "R", "spss": "SPSS"}
CONVENTIONS = (*_ORDERS, "mixed", "swapped", *_PARTS, *_EPOCHS)
"""The values of `--dates`."""
EPOCH_NAMES = tuple(_EPOCHS)
"""Those of them that say where a count of days or seconds starts."""

_FORMS = {
    "day": ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %b %d"),
    "month": ("%Y m %m", "%b %Y", "%B %Y", "%Y %b", "%Y %B"),
    "year": ("%Y",),
}
_TIME = re.compile(
    r"(?:^|[T:_]|[\s,]+(?:at\s)?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?i:\s*[ap]\.?m\b\.?)?"
    r"(?:\s*(?:Z|[A-Z]{3,4})\b)?(?:\s*[+-]\d\d?(?::?\d\d)?\b)?"
    r"(?:\s*(?:\(\D*\)|\[\D*\]|[A-Z][a-z]+/\D+$|[A-Z]{3,4}$))?"
)
_DECORATION = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b")
_SEPARATOR = re.compile(r"[-/.,·\s年月日]+|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)")
_COMPACT = re.compile(
    r"(\d{4})(\d\d)(\d\d)(?:\.0+|T\d{4,6}Z?)?|((?:19|20)\d\d)(\d\d)(\d\d)\d{4}(?:\d\d)?"
)
_DAYS, _SECONDS = "\0d", "\0s"  # marks before a count of days that no cell's text can have
_COUNT = re.compile(r"(\d{5}|\d{9,19})(?:[.,]\d+)?")
_THREE_NUMBERS = re.compile(r"\d\d?[-/.,\s]+\d\d?[-/.,\s]+\d\d(\d\d)?\.?")
_MONTH_BETWEEN = re.compile(r"\d\d[-/. ]?[A-Za-z]{3}[-/. ]?\d\d")
_YEAR_AND_NUMBER = re.compile(r"(?P<year>\d{4})(?:[-/.,\s]+|(?=\d\d))(?P<number>\d\d?)")
_NUMBER_AND_YEAR = re.compile(r"(?P<number>\d\d?)[-/.,\s]+(?P<year>\d{4})")
_DATE_WORDS = re.compile(r"(?:(?:\d{1,4}|m|[a-z]{3,9})(?: |$)){1,3}")
_DATE_NAME = re.compile(r"(?<![a-z])(date|datum|timestamp|created|published|posted)(?![ _.-]?by)")
_PART_NAME = re.compile(
    r"(month)|(quarter|qtr)|(week)|(?<![a-z])(?:semester|half|term|wave|season|round)"
)
_YEARS = range(1700, 2200)
_ZERO_DAYS = {*_EPOCHS.values(), date(1899, 12, 31), date(1900, 1, 1)}


class Date(NamedTuple):
    """A date that may name only a longer period."""

    day: date
    precision: str
    """`day`, `week`, `month`, `quarter` or `year`. The attribute `day` is the period's first."""


Dates = dict[str, Date | None]


def read_date_column(
    first_row: Mapping[str, int],
    source: Source,
    column: str,
    *,
    convention: str | None = None,
    required: bool = False,
) -> dict[str, Date] | None:
    """Read a whole column as dates.

    Args:
        first_row: Each distinct cell, stripped, with the number of the first row that holds it.
        source: The open table, for messages.
        column: The column's name.
        convention: One of `CONVENTIONS`, for dates that can be read in several ways.
        required: Whether the user has said that the column holds dates.

    Returns:
        The date of each cell that is not blank or missing. It is None if the column holds no
        dates: neither the options, nor its name, nor most of its values point to them.

    Raises:
        InputError: A date cannot be read, or can be read in several ways.
    """
    if convention is not None and (convention := fold(convention)) not in CONVENTIONS:
        fix = suggestion(convention, CONVENTIONS)
        raise InputError(f"--dates: {convention!r} is no way to read dates. {fix}")
    # Without their times, a million cells are only some thousands of texts to parse.
    texts = {cell: _without_time(cell) for cell in first_row}
    examples = {text: cell for cell, text in texts.items()}
    for text in list(examples):
        if is_missing(text) or fold(text) in ("none", "-", "0000-00-00"):
            del examples[text]
    if convention == "mixed" and (in_doubt := list(filter(_fits_both_orders, examples))):
        log.warning(
            "%s: %s may have the day or the month first, such as %r. Their rows count as undated.",
            source.place(column=column),
            counted(len(in_doubt), "distinct date"),
            examples[in_doubt[0]],
        )
        for text in in_doubt:
            del examples[text]
    name = fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", column))
    is_named = _DATE_NAME.search(name) and any(re.search(r"\b\d.*\d", c) for c in examples.values())
    is_meant = bool(required or convention or is_named)
    reader = _DateReader(examples, first_row, source.place(column=column), convention, is_meant)
    dates = reader.read(name)
    filled = [cell for cell, text in texts.items() if text in examples]
    unread = [cell for cell in filled if not dates[texts[cell]]]
    if not is_meant and 2 * len(unread) >= len(filled):
        return None
    if unread:
        more = f", nor can {counted(len(unread) - 1, 'other value')}" if len(unread) > 1 else ""
        raise InputError(
            f"{source.place(first_row[unread[0]], column)}: {unread[0][:60]!r} cannot be read as a "
            f"date{more}. Write dates as 2024-03-31, or leave the cell empty. If this column holds "
            "no dates, add --period none."
        )
    days = sorted(set(_days(dates)))
    if len(days) > 2 and days[0] in _ZERO_DAYS and days[1] - days[0] > days[-1] - days[1]:
        log.warning(
            "%s: %s counts as a date, far before all others. Programs write it for a missing "
            "date. If so, empty those cells.",
            source.place(column=column),
            days[0],
        )
    return {cell: parsed for cell in filled if (parsed := dates[texts[cell]])}


class _DateReader(NamedTuple):
    """Reads the forms whose meaning shows only in the whole column, or must be asked."""

    examples: dict[str, str]
    """Each distinct text without its time, and a cell that it came from."""
    first_row: Mapping[str, int]
    place: str
    convention: str | None
    is_meant: bool

    def read(self, name: str) -> Dates:
        """Return the date of each text, or None where it is none. `name` is the column's."""
        texts = self.examples
        if all(re.fullmatch(r"\d{4}(\.0+)?", text) for text in texts):
            years = {text: _parse_words(text[:4]) for text in texts}
            # Postcodes and other codes have four digits too.
            return years if self.is_meant or _are_past(years) else dict.fromkeys(texts)
        dates = {text: _parse_words(text) for text in texts}
        # 24-Jan-03 has the day first, unless that may be what spreads the dates over many years.
        named = {text: dates[text] for text in texts if _MONTH_BETWEEN.fullmatch(text)}
        if named and (self.convention == "year-first" or _span(named).days > 3000):
            dates |= {text: day for text, day in self._in_order(list(named)).items() if day}
        dates |= self._parts_of_years([text for text in texts if _year_and_number(text)], name)
        if self.is_meant:
            dates |= self._counts([text for text in texts if text[:2] in (_DAYS, _SECONDS)])
        ordered = self._in_order([text for text in texts if _THREE_NUMBERS.fullmatch(text)])
        return dates | self._unswapped(dates, ordered) | ordered

    def _in_order(self, texts: list[str]) -> Dates:
        """Read dates such as 3/4/2024 in the order that fits the most."""
        readings = {order: {text: _parse_in(order, text) for text in texts} for order in _ORDERS}
        if self.convention == "mixed":
            return {t: readings["day-first"][t] or readings["month-first"][t] for t in texts}
        self._refuse_both_orders(readings["day-first"], readings["month-first"])
        if self.convention in readings:
            return readings[self.convention]
        most = max(len(_days(dates)) for dates in readings.values())
        fitting = {order: dates for order, dates in readings.items() if len(_days(dates)) == most}
        first = next(iter(fitting.values()))
        # 15/03/24 fits year-first too. That is only in doubt if it brings the dates closer.
        if len(fitting) > 1 and _span(readings["year-first"]) >= _span(first):
            fitting.pop("year-first", None)
        # Only those who put the day first write it with full stops.
        if "day-first" in fitting and all(re.match(r"\d+\. ?\d+\.", text) for text in texts):
            fitting.pop("month-first", None)
        return self._only(fitting, lambda order: f"The {order.removesuffix('-first')} comes first")

    def _refuse_both_orders(self, day_first: Dates, month_first: Dates) -> None:
        by_day = [self.examples[t] for t in day_first if day_first[t] and not month_first[t]]
        by_month = [self.examples[t] for t in day_first if month_first[t] and not day_first[t]]
        if by_day and by_month:
            raise InputError(
                f"{self.place}: mixes dates with the day first ({by_day[0]!r}, row "
                f"{self.first_row[by_day[0]]}) and dates with the month first ({by_month[0]!r}, "
                f"row {self.first_row[by_month[0]]}), so a date such as 3/4/2024 may be either. "
                "Find which source wrote each kind, and rewrite the dates as 2024-03-31. Or add "
                "--dates mixed, which uses only the dates that fit one order."
            )

    def _parts_of_years(self, texts: list[str], name: str) -> Dates:
        """Read a year with a number, such as 2023.3, which may be a month, a quarter or a week."""
        pairs = {text: pair for text in texts if (pair := _year_and_number(text))}
        readings = {
            convention: {text: _part_of_year(*pair, part) for text, pair in pairs.items()}
            for convention, part in _PARTS.items()
        }
        if self.convention in readings:
            return readings[self.convention]
        if not self.is_meant and any(map(str.isdigit, texts)):
            return {}
        # A number loses its last zero, so that 2023.1 beside 2023.09 is October.
        decimals = {len(text) for text in texts if re.fullmatch(r"\d{4}[.,]\d\d?", text)}
        if len(decimals) > 1:
            return {text: day for text, day in readings["year-month"].items() if len(text) > 6}
        if named := _PART_NAME.search(name):
            dates = readings[list(_PARTS)[named.lastindex - 1]] if named.lastindex else {}
            may_be_first_months = named[2] and any(len(text) > 6 for text in texts)
            if dates and all(dates.values()) and not may_be_first_months:
                return dates
        elif len(pairs) > 1 and all(n == (year + 1) % 100 for year, n in pairs.values()):
            return {}  # school or fiscal years, such as 2010-11
        elif 6 not in decimals and any(n > 4 or len(text) > 6 for text, (_, n) in pairs.items()):
            return readings["year-month"]
        if not self.is_meant:
            return {}
        return self._only(
            {key: dates for key, dates in readings.items() if all(dates.values())},
            lambda key: f"They are {_PARTS[key]}s",
            always=True,
        )

    def _counts(self, texts: list[str]) -> Dates:
        """Read counts of days or seconds, from the epoch that puts none of them in the future."""
        readings = {
            epoch: {text: _after(start, int(text[2:])) for text in texts}
            for epoch, start in _EPOCHS.items()
        }
        if self.convention in readings:
            return readings[self.convention]
        fitting = {epoch: dates for epoch, dates in readings.items() if _are_past(dates)}
        others = ""
        if all(text.startswith(_SECONDS) for text in texts):  # no spreadsheet counts seconds
            fitting.pop("excel", None)
            if texts and "unix" in fitting:  # by far the commonest, though 1960 always fits too
                fitting = {"unix": fitting["unix"]}
                others = " That is `unix` (from 1970) or, for Stata and SAS, `stata` (from 1960)."
        else:
            fitting.pop("spss", None)
        dates = self._only(
            fitting, lambda epoch: f"They count from {_EPOCHS[epoch]}, as in {_PROGRAMS[epoch]}"
        )
        if dates and (parsed := dates[texts[0]]):
            log.warning(
                "%s: its numbers are read as dates, so that %s is %s. If that is wrong, name the "
                "program that wrote them with --dates.%s",
                self.place,
                self.examples[texts[0]],
                parsed.day,
                others,
            )
        return dates

    def _unswapped(self, dates: Dates, ordered: Dates) -> Dates:
        """Return corrections for the dates whose day and month a spreadsheet has swapped.

        One that expects the other order converts 05/03/2024 wrongly, and leaves 14/03/2024 as text.
        """
        converted = {text: d.day for text, d in dates.items() if d and d.precision == "day"}
        changed = [text for text, day in converted.items() if day.day != day.month]
        left = _days(ordered)
        is_half_converted = (
            changed
            and all(day.day <= 12 for day in converted.values())
            and all(day.day > 12 for day in left)
        )
        if self.convention == "swapped":
            if changed and not is_half_converted:
                raise InputError(f"{self.place}: not all its dates can be swapped. Drop --dates.")
            return {
                text: Date(date(day.year, day.day, day.month), "day")
                for text, day in converted.items()
            }
        if is_half_converted and left:
            text = next(text for text, parsed in ordered.items() if parsed)
            doubt = (
                f"{self.place}: a spreadsheet may have swapped day and month. Its dates such as "
                f"{self.examples[changed[0]]!r} all have a day of 12 or less, and those such as "
                f"{self.examples[text]!r} all have a later one."
            )
            if self.convention is None:
                order = "day-first" if int(_words(text).split()[0]) > 12 else "month-first"
                raise InputError.two_readings(
                    doubt,
                    ("Day and month are swapped in the former", "--dates swapped"),
                    ("All are right as they stand", f"--dates {order}"),
                )
            log.warning("%s If so, use --dates swapped.", doubt)
        return {}

    def _only(
        self, readings: dict[str, Dates], describe: Callable[[str], str], *, always: bool = False
    ) -> Dates:
        """Return the one result of the `readings`, or ask which is meant if they differ."""
        first = next(iter(readings.values()), {})
        for text, parsed in first.items():
            if always or any(dates[text] != parsed for dates in readings.values()):
                raise InputError.two_readings(
                    f"{self.place}: its dates, such as {self.examples[text]!r}, can be read in "
                    "more than one way.",
                    *[(describe(key), f"--dates {key}") for key in readings],
                )
        return first


def _without_time(cell: str) -> str:
    """Return the part of `cell` that tells its day. A count becomes a mark and whole days."""
    if ":" in cell:
        return _TIME.sub(" ", cell).strip(" ·,-") or cell
    if compact := _COMPACT.fullmatch(cell):
        return "-".join(filter(None, compact.groups()))
    if not (count := _COUNT.fullmatch(cell)):
        return cell
    digits = count[1]
    if len(digits) == 5:
        return _DAYS + digits
    fraction = (len(digits) - 9) // 3 * 3  # the digits of milli-, micro- or nanoseconds
    return f"{_SECONDS}{int(digits) // (86_400 * 10**fraction)}"


def _days(dates: Dates) -> list[date]:
    return [parsed.day for parsed in dates.values() if parsed]


def _are_past(dates: Dates) -> bool:
    """Return whether all `dates` were read, and none is over a year into the future."""
    latest = date.today() + timedelta(366)
    return all(parsed and parsed.day <= latest for parsed in dates.values())


def _span(dates: Dates) -> timedelta:
    days = _days(dates)
    return max(days) - min(days) if days else timedelta.max


def _after(epoch: date, days: int) -> Date | None:
    day = epoch + timedelta(days)
    return Date(day, "day") if day.year in _YEARS else None


def _words(text: str) -> str:
    return " ".join(filter(None, _SEPARATOR.split(_DECORATION.sub("", fold(text)))))


def _year_and_number(text: str) -> tuple[int, int] | None:
    match = _YEAR_AND_NUMBER.fullmatch(text) or _NUMBER_AND_YEAR.fullmatch(text)
    return (int(match["year"]), int(match["number"])) if match else None


def _parse_words(text: str) -> Date | None:
    """Return the date of a `text` that can be read in only one way."""
    if len(text) >= 40 or not re.search(r"\d{4}|\d.*[A-Za-z]{3}.*\d", text):
        return None
    words = _words(text)
    if part := re.fullmatch(r"(\d{4}) (q|w) (\d\d?)", _year_first(words)):
        return _part_of_year(int(part[1]), int(part[3]), "quarter" if part[2] == "q" else "week")
    if not _DATE_WORDS.fullmatch(words) or (words.isdigit() and len(text) != 4):
        return None
    for precision, forms in _FORMS.items():
        if parsed := _parse_forms(words, forms, precision):
            return parsed
    return None


def _year_first(words: str) -> str:
    """Turn `q 1 2024`, and SPSS's `1 q 2024` and `11 wk 2024`, into the form `2024 q 1`."""
    words = re.sub(r"^(\d\d?) (q|w)k? ", r"\2 \1 ", words)
    return re.sub(r"^([qw] \d\d?) (\d{4})$", r"\2 \1", words)


def _parse_in(order: str, text: str) -> Date | None:
    return _parse_forms(_words(text), _ORDERS[order], "day")


def _fits_both_orders(text: str) -> bool:
    """Return whether `text` is one date with the day first, and another with the month first."""
    return len({_parse_in("day-first", text), _parse_in("month-first", text)} - {None}) == 2


def _parse_forms(words: str, forms: Collection[str], precision: str) -> Date | None:
    for form in forms:
        with suppress(ValueError):
            if (day := datetime.strptime(words, form).date()).year in _YEARS:
                return Date(day, precision)
    return None


def _part_of_year(year: int, number: int, part: str) -> Date | None:
    if year in _YEARS:
        with suppress(ValueError):
            if part == "week":
                return Date(date.fromisocalendar(year, number, 1), part)
            return Date(date(year, number if part == "month" else 3 * number - 2, 1), part)
    return None

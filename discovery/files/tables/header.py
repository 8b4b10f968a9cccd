"""Finding and reading the header among the first rows of a table."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest
from statistics import median_low
from typing import NamedTuple

from discovery.files.tables.cells import as_number, is_prose
from discovery.names import fold

CellRows = Sequence[Sequence[str]]

_ROWS_ABOVE = 20
_DUMMY = re.compile(r"(column|col|field|spalte|unnamed:?|var|_c|[cfvx])?[ _]?\d+|[a-z]")
_UNNAMED = re.compile(r"Unnamed: \d+")  # what pandas calls a blank
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId""")
_MISSING_NUMBERS = ("na", "n/a", "nan", "#n/a", "none", "null")
_OPEN_ENDED = "open-ended response"
_NO_SUBQUESTION = ("", "response", _OPEN_ENDED)
_QUALTRICS = ("responseid", "startdate", "enddate", "recordeddate")


class Header(NamedTuple):
    """The names of a table's columns, and the rows that they stand in."""

    rows: range
    """The indices of the rows that it takes up."""
    names: Sequence[str]
    other_names: Sequence[str] = ()
    """The second row of a survey's header, whose cells also name the columns."""


def find_header(rows: CellRows, expect: Collection[str]) -> int | None:
    """Find the row that names the columns, below any title or placeholder names.

    Args:
        rows: The first rows of the file.
        expect: Likely column names. The row that has most of them is preferred.

    Returns:
        The row's index, or None if every row is empty.
    """
    filled = {}
    for index, row in enumerate(rows):
        if width := filled_width(row):
            filled[index] = [fold(cell) for cell in row[:width]]
    if not filled:
        return None
    top = list(filled)[:_ROWS_ABOVE]
    survey_header = _find_survey_header(filled, top[:3])
    if survey_header is not None:
        return survey_header
    # A name that many rows hold, such as "comment" in a column of kinds, is data.
    rows_with = Counter(cell for row in filled.values() for cell in set(row))
    known = {name for name in map(fold, expect) if rows_with[name] <= 2}
    usual_width = median_low(map(len, filled.values()))
    wide = [i for i in top if len(filled[i]) >= usual_width] or top
    if len(wide) > 1 and _is_dummy(filled[wide[0]]) and _is_names(filled[wide[1]], rows_with):
        del wide[0]
    return max([wide[0], *top], key=lambda i: len(known.intersection(filled[i])))


def _find_survey_header(filled: dict[int, list[str]], indices: list[int]) -> int | None:
    """Return the one of `indices` at which a survey tool's header starts, if there is one."""
    for index in indices:
        if {"responseid", "collector id", "collector_id"}.intersection(filled[index]):
            return index
    for upper, lower in pairwise(indices):
        if _OPEN_ENDED in filled[lower]:
            return upper
    return None


def read_header(rows: CellRows, index: int) -> Header:
    """Return the header at `index` of `rows`, joined with any rows around it that belong to it."""
    later = [i for i in range(index + 1, len(rows)) if filled_width(rows[i])]
    return (
        _qualtrics_header(rows, index, later)
        or _surveymonkey_header(rows, index, later)
        or _merged_header(rows, index, later)
        or Header(range(index, index + 1), _tidy(rows[index]))
    )


def _qualtrics_header(rows: CellRows, index: int, later: list[int]) -> Header | None:
    """Read names, then the questions' wording, then, except in a workbook, a row of import ids."""
    names = _tidy(rows[index])
    below = _tidy(rows[later[0]]) if later else []
    under = _cells_by_name(names, below)
    import_rows = [i for i in later[:2] if any(map(_IMPORT_ID.match, rows[i]))]
    is_worded = any(fold(under.get(name, "")).replace(" ", "") == name for name in _QUALTRICS)
    is_translated = "startdate" in under and not under.get("responseid", "R_").startswith("R_")
    if not (import_rows or is_worded or is_translated):
        return None
    last = max(import_rows or later[:1], default=index)
    return Header(range(index, last + 1), names, below)


def _surveymonkey_header(rows: CellRows, index: int, later: list[int]) -> Header | None:
    """Read a row of questions, and under each question its kind or its parts."""
    if not later:
        return None
    names = _tidy(rows[index])
    below = _tidy(rows[later[0]])
    under = _cells_by_name([name.replace("_", " ") for name in names], below)
    has_no_ids = under.get("respondent id") == under.get("collector id") == ""
    if not has_no_ids and _OPEN_ENDED not in map(fold, below):
        return None
    parts = ["" if fold(part) in _NO_SUBQUESTION else part for part in below]
    return Header(range(index, later[0] + 1), _joined(names, parts, " - "), below)


def _merged_header(rows: CellRows, index: int, later: list[int]) -> Header | None:
    """Read two rows with merged cells, such as each annotator's name above their questions."""
    names = _tidy(rows[index])
    above = _tidy(rows[index - 1]) if index else []
    joined = _joined(above, names)
    if _has_repeats(names) and sum(map(bool, above)) > 1 and not _has_repeats(joined):
        return Header(range(index - 1, index + 1), joined)
    below = _tidy(rows[later[0]]) if later else []
    joined = _joined(names, below)
    if _has_repeats(below) and not below[0] and not _has_repeats(joined):
        data = {cell for i in later[1:] for cell in rows[i]} - {""}
        if (_has_repeats(names) or "" in names[1:]) and data.isdisjoint(below):
            return Header(range(index, later[0] + 1), joined)
    return None


def _cells_by_name(names: Sequence[str], row: Sequence[str]) -> dict[str, str]:
    return dict(zip_longest(map(fold, names), row, fillvalue=""))


def looks_like_data(names: Sequence[str], below: CellRows, expect: Collection[str]) -> bool:
    """Return whether a supposed header is more likely a row of data.

    Args:
        names: The cells of the supposed header.
        below: The rows under it.
        expect: Likely column names. Any one of them settles that it is a header.

    Returns:
        True if at least half of the names are like the cells under them, and none stands apart.
    """
    names = _tidy(names)
    if not below or set(map(fold, names)) & set(map(fold, expect)):
        return False
    anywhere = {fold(cell) for row in below for cell in row} - {""}
    alike = 0
    for index, name in enumerate(names):
        column = [row[index].strip() for row in below if index < len(row) and row[index].strip()]
        if fold(name) in anywhere or _has_same_form(name, column):
            alike += 1
        elif not name and not index and not _has_repeats(column):
            return False  # the blank corner of a table with named rows
        elif _is_word(name) and column and all(map(_has_digit, column)):
            return False
    return 2 * alike >= sum(map(bool, names))


def filled_width(row: Sequence[str]) -> int:
    """Return the number of cells in `row` up to its last filled one."""
    if not "".join(row).strip():
        return 0
    return next(i for i in range(len(row), 0, -1) if row[i - 1].strip())


def _has_same_form(name: str, column: Sequence[str]) -> bool:
    if len(name.split()) > 3 and "?" not in name and is_prose(column):
        return True
    if as_number(name) is not None:
        return any(as_number(cell) is not None for cell in column)
    forms = {re.sub(r"\d+", "0", cell) for cell in column[:20]}
    return _has_digit(name) and re.sub(r"\d+", "0", name) in forms


def _is_word(cell: str) -> bool:
    """Return whether `cell` is neither a number nor a placeholder for a missing one."""
    return len(cell) > 1 and not _has_digit(cell) and fold(cell) not in _MISSING_NUMBERS


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _tidy(row: Sequence[str]) -> list[str]:
    return [" ".join(cell.replace("\ufeff", "").split()) for cell in row[: filled_width(row)]]


def _joined(upper: Sequence[str], lower: Sequence[str], between: str = " ") -> list[str]:
    """Join two rows of names. A blank in the upper row continues the name to its left."""
    names, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        if above and not _UNNAMED.fullmatch(above):
            group = above
        names.append(between.join(part for part in (group, below) if part))
    return names


def _has_repeats(names: Sequence[str]) -> bool:
    filled = [fold(name) for name in names if name]
    return len(set(filled)) < len(filled)


def _is_dummy(row: Sequence[str]) -> bool:
    """Return whether `row` holds only placeholder names, such as `V1` or `Column 2`."""
    return all(_DUMMY.fullmatch(cell) for cell in row if cell)


def _is_names(row: Sequence[str], rows_with: Counter[str]) -> bool:
    names = [cell for cell in row if cell]
    return (
        not _has_repeats(names)
        and all(len(name.split()) <= 4 and not name[0].isdigit() for name in names)
        and 2 * sum(rows_with[name] > 1 for name in names) < len(names)
    )

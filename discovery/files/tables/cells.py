"""Converting single cells to text, and recognising what they hold."""

import datetime
import json
import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from discovery.names import fold

_LIST_OF_ONE = re.compile(r"""\[\s*(?:"([^"\\]*)"|'([^'\\]*)'|(-?\d+))?\s*\]""")
_MISSING = re.compile(r"|(?i:#?n/a|na|<na>|#?null!?)|nan|NaN|NAN|NaT|\\N|\.[a-z]?")
_NOT_PROSE = re.compile(r"""https?://\S*|\[?\s*\{\s*["'].*|[!-~]*[\d_/@][!-~]*""", re.DOTALL)


def cell_text(value: object) -> str:
    """Return `value` as the text that a CSV file would hold for it."""
    match value:
        case str():
            return value.replace("\r\n", "\n").replace("\r", "\n") if "\r" in value else value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if value != value:  # NaN
            return ""
        case float() if abs(value) >= 1e15:  # past 15 digits a spreadsheet has already rounded it
            return f"{value:.14E}"
        case float() if value.is_integer():
            return str(int(value))
        case bytes():
            return cell_text(value.decode("utf-8", "surrogateescape"))
        case datetime.date() | datetime.time():
            return value.isoformat()
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return cell_text(value.tolist()) if hasattr(value, "tolist") else str(value)


def as_texts(values: object) -> list[str]:
    """Return `values`, which may be one value or several, as a list of cell texts."""
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return list(map(cell_text, several))


def ranks(values: Iterable[object]) -> dict[str, float]:
    """Return the position of each of `values`, by its text."""
    return {cell_text(value): rank for rank, value in enumerate(values)}


def is_missing(cell: str) -> bool:
    """Return whether `cell` is blank, or is how a program writes a missing value, such as `NA`."""
    return _MISSING.fullmatch(cell.strip()) is not None


def value_key(cell: str) -> str:
    """Return `cell` for comparison, without case, spacing or the `.0` that pandas adds."""
    key = fold(cell)
    return key.partition(".")[0] if ".0" in key and re.fullmatch(r"-?\d+\.0+", key) else key


def is_rounded(identifier: str) -> bool:
    """Return whether a spreadsheet has rounded `identifier`, as in `1.23457E+18`."""
    return re.fullmatch(r"\d([.,]\d+[eE]\+?|[eE]\+)\d\d", identifier.strip()) is not None


def as_number(cell: str) -> float | None:
    """Return the number in `cell`, which may have a decimal comma, or None if it is none."""
    plain = re.fullmatch(r"\s*[-+]?\d{1,30}([.,]\d+)?\s*", cell)
    return float(cell.replace(",", ".")) if plain else None


def unlisted(cell: str) -> str:
    """Return `cell` without the list that tools put around one choice, as in `["favor"]`."""
    match = _LIST_OF_ONE.fullmatch(cell) if cell.startswith("[") else None
    return "".join(match.groups("")) if match else cell


def is_prose(cells: Sequence[str]) -> bool:
    """Return whether the filled `cells` are long and mostly differ, as texts do.

    Links, codes and JSON do not count as long.
    """
    filled = [cell.strip() for cell in cells if cell.strip()]
    letters = (0 if _NOT_PROSE.fullmatch(text) else sum(map(str.isalpha, text)) for text in filled)
    return len(set(filled)) > len(filled) / 2 and fmean(letters) >= 15

"""The types of a statistical figure, and their conversion to JSON, table rows and HTML.

`Undefined` is the one type that stands for a figure that cannot be computed. Two other forms
exist, each in one place only:

- Inside an array, such a figure is NaN. `finite` and `ratio` turn it into an `Undefined` as it
  leaves the array.
- In a stored result it is None, with the reason in a field beside it. `as_json` writes that form,
  and `stored_value` and `stored_interval` read it back.
"""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:
    import pandas as pd

ALPHA = 0.05  # the significance level of every test and interval
Z = 1.959963984540054  # the normal quantile of a two-sided 95% interval
TOLERANCE = 1e-9  # figures closer than this are equal but for rounding


class Undefined(float):
    """A figure that cannot be computed from the data, with the reason why.

    It is a `float` whose value is NaN, so `math.isnan`, NumPy and pandas treat it as missing. It
    prints as its reason, whatever the format. Arithmetic on it gives a plain NaN.

    Args:
        reason: Why the figure cannot be computed, as a clause in lower case.

    Attributes:
        reason: Why the figure cannot be computed.

    Examples:
        >>> from discovery.agreement import Undefined, fleiss_kappa
        >>> kappa = fleiss_kappa([["yes", None], ["no", None]])
        >>> isinstance(kappa, Undefined)
        True
        >>> kappa.reason
        'no text has answers from two annotators'
    """

    reason: str

    def __new__(cls, reason: str) -> Self:
        """Return a NaN that carries `reason`."""
        figure = super().__new__(cls, math.nan)
        figure.reason = reason
        return figure

    def __repr__(self) -> str:
        return f"undefined ({self.reason})"

    def __format__(self, format_spec: str) -> str:
        return repr(self)

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.reason,)


class Interval(NamedTuple):
    """A confidence interval. Its level is 95% unless the result that holds it says otherwise.

    Attributes:
        low: The lower bound.
        high: The upper bound.
    """

    low: float
    high: float


def defined(figure: object) -> bool:
    """Return whether `figure` could be computed, that is, whether it is not an `Undefined`."""
    return not isinstance(figure, Undefined)


def finite(value: float, reason: str) -> float:
    """Return `value` as a float, or `Undefined(reason)` if it is NaN or infinite."""
    return float(value) if math.isfinite(value) else Undefined(reason)


def ratio(part: float, whole: float, reason: str) -> float:
    """Return `part / whole`, or `Undefined(reason)` if `whole` is not positive."""
    return float(part / whole) if whole > TOLERANCE else Undefined(reason)


def stored_value(value: float | None, reason: str | None) -> float:
    """Return the `value` of a stored result, or `Undefined(reason)` if it is None."""
    return Undefined(reason or "") if value is None else value


def stored_interval(bounds: tuple[float, float] | None, reason: str | None) -> Interval | Undefined:
    """Return the `bounds` of a stored result, or `Undefined(reason)` if they are None."""
    return Undefined(reason or "") if bounds is None else Interval(*bounds)


def as_json(result: Any) -> Any:
    """Convert a result to the dicts, lists and numbers that JSON can hold.

    Args:
        result: A dataclass, mapping, sequence or plain value, nested to any depth. A dataclass
            field that is declared with `repr=False` is left out.

    Returns:
        The same data, in which an undefined figure `x` is None and has `x_reason` beside it.
    """
    if dataclasses.is_dataclass(result):
        names = [field.name for field in dataclasses.fields(result) if field.repr]
        result = {name: getattr(result, name) for name in names}
    if isinstance(result, Mapping):
        plain: dict[str, Any] = {}
        for name, value in result.items():
            if isinstance(value, Undefined):
                plain[name] = None
                plain[f"{name}_reason"] = value.reason
            else:
                plain[name] = as_json(value)
        return plain
    if isinstance(result, list | tuple):
        return [as_json(value) for value in result]
    return result


def interval_columns(name: str, interval: Interval | Undefined) -> dict[str, float]:
    """Return `interval` as the two columns `<name>_low` and `<name>_high` of a table's row."""
    low, high = (interval, interval) if isinstance(interval, Undefined) else interval
    return {f"{name}_low": low, f"{name}_high": high}


def with_reasons(row: dict[str, Any]) -> dict[str, Any]:
    """Return a table's `row` with a last column, `undefined`, that explains each NaN in it."""
    columns_by_reason: dict[str, list[str]] = {}
    for column, value in row.items():
        if isinstance(value, Undefined):
            columns_by_reason.setdefault(value.reason, []).append(column)
    notes = [f"{', '.join(columns)}: {reason}" for reason, columns in columns_by_reason.items()]
    return row | {"undefined": "; ".join(notes)}


def frame_html(frames: Iterable["pd.DataFrame"], notes: Iterable[str]) -> str:
    """Return the HTML that a notebook shows: `frames` as tables, then `notes` as paragraphs."""
    tables = [
        frame.to_html(index=False, na_rep="undefined", float_format="{:.3f}".format)
        for frame in frames
    ]
    paragraphs = [f"<p>{escape(note)}</p>" for note in notes]
    return "\n".join(tables + paragraphs)

"""What a figure is: a number, an interval, or the reason why there is none."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

ALPHA = 0.05
Z = 1.959963984540054  # the normal quantile of a two-sided 95% interval
TOLERANCE = 1e-9  # figures closer than this are equal but for rounding


class Undefined(float):
    """A figure that the data cannot give. It computes as NaN and prints its ``reason``."""

    reason: str

    def __new__(cls, reason: str) -> Self:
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
    """A 95% confidence interval."""

    low: float
    high: float


def defined(figure: object) -> bool:
    return not isinstance(figure, Undefined)


def bounds(name: str, interval: Interval | Undefined) -> dict[str, float]:
    """An interval as two columns of a table."""
    low, high = (interval, interval) if isinstance(interval, Undefined) else interval
    return {f"{name}_low": low, f"{name}_high": high}


def with_reasons(row: dict[str, Any]) -> dict[str, Any]:
    """A table's row, with a last column that says why its undefined figures are."""
    names: dict[str, list[str]] = {}
    for name, value in row.items():
        if isinstance(value, Undefined):
            names.setdefault(value.reason, []).append(name)
    return row | {"undefined": "; ".join(f"{', '.join(n)}: {why}" for why, n in names.items())}


def ratio(part: float, whole: float, otherwise: str) -> float:
    """``part / whole``, undefined for the reason ``otherwise`` unless ``whole`` is positive."""
    return float(part / whole) if whole > TOLERANCE else Undefined(otherwise)


def as_json(result: Any) -> Any:
    """A result as plain data. An undefined ``x`` becomes ``null``, with ``x_reason`` beside it."""
    if dataclasses.is_dataclass(result):
        fields = (field.name for field in dataclasses.fields(result) if field.repr)
        result = {name: getattr(result, name) for name in fields}
    if isinstance(result, Mapping):
        plain: dict[str, Any] = {}
        for name, value in result.items():
            if isinstance(value, Undefined):
                plain |= {name: None, f"{name}_reason": value.reason}
            else:
                plain[name] = as_json(value)
        return plain
    if isinstance(result, list | tuple):
        return [as_json(value) for value in result]
    return result

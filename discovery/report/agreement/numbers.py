"""Figures as they are printed."""

from collections.abc import Iterable

from discovery.agreement.figures import TOLERANCE, Interval, Undefined

COEFFICIENT = "z.3f"
PERCENT = "z.0%"


def interval(bounds: Interval, style: str = COEFFICIENT) -> str:
    return f"[{bounds.low:{style}}, {bounds.high:{style}}]"


def estimate(value: float, bounds: Interval | Undefined, style: str = COEFFICIENT) -> str:
    """A figure in a sentence, with its interval if it has one."""
    if isinstance(bounds, Undefined):
        return f"{value:{style}}"
    return f"{value:{style}} (95% interval {bounds.low:{style}} to {bounds.high:{style}})"


def is_above_zero(bounds: Interval | Undefined) -> bool:
    return isinstance(bounds, Interval) and bounds.low > TOLERANCE


def is_below_zero(bounds: Interval | Undefined) -> bool:
    return isinstance(bounds, Interval) and bounds.high < -TOLERANCE


def p_value(p: float) -> str:
    return f"{p:.3g}"


def joined(words: Iterable[str], last_by: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`."""
    *first, last = words
    return f"{', '.join(first)} {last_by} {last}" if first else last

"""Figures as they are printed."""

from collections.abc import Iterable

from discovery.agreement.figures import Interval, Undefined

COEFFICIENT = "z.3f"
PERCENT = "z.0%"


def interval(bounds: Interval, style: str = COEFFICIENT) -> str:
    return f"[{bounds.low:{style}}, {bounds.high:{style}}]"


def estimate(value: float, bounds: Interval | Undefined, style: str = COEFFICIENT) -> str:
    """A figure in a sentence, with its interval if it has one."""
    if isinstance(bounds, Undefined):
        return f"{value:{style}}"
    return f"{value:{style}} (95% interval {bounds.low:{style}} to {bounds.high:{style}})"


def p_value(p: float) -> str:
    return f"{p:.3g}"


def joined(words: Iterable[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last

"""Number formats and phrases that every report uses."""

from collections.abc import Iterable

from discovery.agreement.figures import TOLERANCE, Interval, Undefined

# The "z" prints a negative number that rounds to zero without its sign.
COEFFICIENT = "z.3f"
PERCENT = "z.0%"

KINDS_OF_TEXT = (
    "In a conflicting text, most annotators found one dimension in favor and another against. In a "
    "consistent one, most found the dimensions on one side. The rest are unclassified."
)


def format_estimate(value: float, ci: Interval | Undefined, style: str = COEFFICIENT) -> str:
    """Format a figure for a sentence, as in `0.120 (95% interval 0.050 to 0.190)`.

    Args:
        value: The figure.
        ci: Its interval. If that is undefined, only the figure is printed.
        style: The format of all three numbers.
    """
    if isinstance(ci, Undefined):
        return f"{value:{style}}"
    return f"{value:{style}} (95% interval {ci.low:{style}} to {ci.high:{style}})"


def format_p(p: float) -> str:
    """Format the p-value `p` to three significant digits."""
    return f"{p:.3g}"


def is_above_zero(ci: Interval | Undefined) -> bool:
    """Return whether the interval `ci` is defined and lies wholly above zero."""
    return isinstance(ci, Interval) and ci.low > TOLERANCE


def is_below_zero(ci: Interval | Undefined) -> bool:
    """Return whether the interval `ci` is defined and lies wholly below zero."""
    return isinstance(ci, Interval) and ci.high < -TOLERANCE


def joined(words: Iterable[str], conjunction: str = "and") -> str:
    """Join one or more `words` as `a, b and c`, with `conjunction` before the last."""
    *first, last = words
    return f"{', '.join(first)} {conjunction} {last}" if first else last

"""Number formats and phrases that every report uses."""

from collections.abc import Iterable, Mapping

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


def attributed(sentences: Mapping[str, Iterable[str]]) -> list[str]:
    """Return each target's `sentences` for a methods text, each once and after whose it is.

    Those that hold for every target come first.
    """
    holders: dict[str, list[str]] = {}
    for target, own in sentences.items():
        for sentence in dict.fromkeys(own):
            holders.setdefault(sentence, []).append(target)
    by_holders: dict[tuple[str, ...], list[str]] = {tuple(sentences): []}
    for sentence, targets in holders.items():
        by_holders.setdefault(tuple(targets), []).append(sentence)
    result = []
    for holding, own in by_holders.items():
        who = "every target" if holding == tuple(sentences) else joined(f'"{t}"' for t in holding)
        if own:
            result.append(f"For {who}: {' '.join(own)}")
    return result

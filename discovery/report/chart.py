"""A chart of figures with their intervals, which `templates/intervals.html` draws in HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from discovery.agreement.figures import Interval, Undefined, defined
from discovery.scale import Scale

Colour = Literal["accent", "favor", "against", "neutral"]

_COLOUR_OF_SIGN = {1: "favor", -1: "against", 0: "neutral"}


@dataclass(frozen=True)
class ChartRow:
    """One figure of a chart.

    Attributes:
        name: What the figure is, printed on the left.
        value: Where the dot is drawn. An undefined figure has no dot.
        ci: Where the bar is drawn. An undefined interval has no bar.
        text: The figure as it is printed on the right.
        colour: The style sheet's class for the dot and the bar.
        strong: Whether the row is printed in bold.
    """

    name: str
    value: float
    ci: Interval | Undefined
    text: str
    colour: Colour = "accent"
    strong: bool = False

    @property
    def has_dot(self) -> bool:
        """Whether the figure is defined."""
        return defined(self.value)

    @property
    def has_bar(self) -> bool:
        """Whether the interval is defined."""
        return defined(self.ci)

    @property
    def positions(self) -> list[float]:
        """The values that the axis must cover to show this row."""
        positions = [self.value] if self.has_dot else []
        if isinstance(self.ci, Interval):
            positions.extend(self.ci)
        return positions


@dataclass(frozen=True)
class Chart:
    """Rows of figures on one axis.

    Attributes:
        rows: The figures, from top to bottom.
        ticks: The label of each tick, by its value. The axis runs from the least to the greatest.
        marked: The value at which a dashed line crosses every row, if any.
    """

    rows: Sequence[ChartRow]
    ticks: Mapping[float, str]
    marked: float | None = None

    def place(self, value: float) -> str:
        """Return how far along the axis `value` lies, as a CSS percentage."""
        low, high = min(self.ticks), max(self.ticks)
        fraction = (value - low) / (high - low)
        return f"{min(max(fraction, 0), 1):.2%}"


def side_colours(scale: Scale) -> dict[str, str]:
    """Return the style sheet's class for each category of `scale`, by the side that it is on."""
    return {category: _COLOUR_OF_SIGN[sign] for category, sign in scale.signs.items()}

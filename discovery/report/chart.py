"""Figures with their intervals, a row for each, as `templates/intervals.html` draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from discovery.scale import Scale

Colour = Literal["accent", "favor", "against", "neutral"]


@dataclass(frozen=True)
class Row:
    name: str
    value: float | None
    ci: Sequence[float] | None
    shown: str
    """The figure in words, printed beside the row."""
    colour: Colour = "accent"
    strong: bool = False


@dataclass(frozen=True)
class Chart:
    rows: Sequence[Row]
    ticks: Mapping[float, str]
    """The axis runs from the least tick to the greatest."""
    marked: float | None = None
    """Where a dashed line crosses every row."""

    def place(self, value: float) -> str:
        """How far along the axis a value lies, as a CSS length."""
        low, high = min(self.ticks), max(self.ticks)
        return f"{min(max((value - low) / (high - low), 0), 1):.2%}"


def side_colours(scale: Scale) -> dict[str, str]:
    """The style sheet's class for each category."""
    return {name: ("neutral", "favor", "against")[sign] for name, sign in scale.signs.items()}

"""The estimates for a screen that is too narrow for their plots."""

import math
from collections.abc import Iterator

from discovery.agreement.figures import defined, stored_interval, stored_value
from discovery.estimation.results import ADDRESSED, AGAINST_SIDE, FAVOR_SIDE, Estimates, ShareFigure
from discovery.report.chart import Chart, ChartRow, Colour
from discovery.scale import LABEL

_SHARES: dict[str, tuple[str, Colour]] = {
    FAVOR_SIDE: ("in favor", "favor"),
    AGAINST_SIDE: ("against", "against"),
    ADDRESSED: ("addressed", "accent"),
}


def charts(found: Estimates) -> Iterator[tuple[str, Chart]]:
    """One for each question, with its name. They share an axis."""
    groups: list[str | None] = [group.name for group in found.groups]
    rows = {
        name: [
            _row(found.get(question, share, group), share, group, corrected=found.corrected)
            for share in found.steps or [ADDRESSED]
            for group in groups or [None]
        ]
        for question, name in found.names.items()
        if found.steps or question != LABEL
    }
    ends = (max(row.positions, default=0) for own in rows.values() for row in own)
    quarters = max(math.ceil(4 * max(ends, default=0)), 1)
    ticks = {n / 4: f"{n / 4:.0%}" for n in range(quarters + 1)}
    return ((name, Chart(own, ticks)) for name, own in rows.items())


def _row(figure: ShareFigure, share: str, group: str | None, *, corrected: bool) -> ChartRow:
    words, colour = _SHARES[share]
    name = words.capitalize() if group is None else f"{group}, {words}"
    value = stored_value(figure.value, figure.reason)
    ci = stored_interval(figure.ci, figure.reason)
    if not defined(value):
        return ChartRow(name, value, ci, "no estimate")
    shown = f"{figure.value:.0%}{'' if corrected else ', uncorrected'}"
    return ChartRow(name, value, ci, shown, colour)

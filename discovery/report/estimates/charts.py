"""The estimates as HTML charts, which replace the plots on a narrow screen."""

import math

from discovery.agreement.figures import defined, stored_interval, stored_value
from discovery.estimation.results import (
    ADDRESSED,
    AGAINST_SIDE,
    FAVOR_SIDE,
    Estimates,
    ShareEstimate,
)
from discovery.report.chart import Chart, ChartRow, Colour
from discovery.scale import LABEL

# The words and the colour for each share that is drawn.
SHARE_STYLES: dict[str, tuple[str, Colour]] = {
    FAVOR_SIDE: ("in favor", "favor"),
    AGAINST_SIDE: ("against", "against"),
    ADDRESSED: ("addressed", "accent"),
}


def question_charts(estimates: Estimates) -> list[tuple[str, Chart]]:
    """Return the name and the chart of each question in `estimates`. All have the same axis."""
    groups: list[str | None] = [group.name for group in estimates.groups]
    rows = {}
    for question in plotted_questions(estimates):
        rows[estimates.names[question]] = [
            _row(estimates.get(question, share, group), corrected=estimates.corrected)
            for share in plotted_shares(estimates)
            for group in groups or [None]
            if estimates.has(question, share, group)
        ]
    positions = [position for own in rows.values() for row in own for position in row.positions]
    quarters = max(math.ceil(4 * max(positions, default=0)), 1)
    ticks = {n / 4: f"{n / 4:.0%}" for n in range(quarters + 1)}
    return [(name, Chart(own, ticks)) for name, own in rows.items()]


def plotted_questions(estimates: Estimates) -> list[str]:
    """Return the questions of `estimates` to draw. The label is drawn only if it has sides."""
    return [question for question in estimates.names if estimates.steps or question != LABEL]


def plotted_shares(estimates: Estimates) -> list[str]:
    """Return the shares of `estimates` to draw: the sides, or `ADDRESSED` if there are none."""
    return list(estimates.steps) or [ADDRESSED]


def _row(estimate: ShareEstimate, *, corrected: bool) -> ChartRow:
    words, colour = SHARE_STYLES[estimate.share]
    name = words.capitalize() if estimate.group is None else f"{estimate.group}, {words}"
    value = stored_value(estimate.value, estimate.reason)
    ci = stored_interval(estimate.ci, estimate.reason)
    if not defined(value):
        return ChartRow(name, value, ci, "no estimate")
    text = f"{value:.0%}" if corrected else f"{value:.0%}, uncorrected"
    return ChartRow(name, value, ci, text, colour)

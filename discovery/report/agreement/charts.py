"""The HTML charts that stand beside the verdicts on the page."""

import math
from collections.abc import Sequence

from discovery.agreement.figures import Interval, Undefined, defined
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement
from discovery.report.chart import Chart, ChartRow, Colour
from discovery.report.prose import COEFFICIENT

_MOST_DIMENSIONS = 8
_NO_BAR = Undefined("no interval is computed")


def agreement_chart(target: TargetAgreement) -> Chart:
    """Return a chart of the agreement on the label and dimensions of `target`, and of its loss."""
    rows = [_row("The label", target.label.gwet, target.label.gwet_ci, strong=True)]
    if len(target.dimensions) <= _MOST_DIMENSIONS:
        for dimension in target.dimensions:
            rows.append(_row(dimension.name, dimension.gwet, dimension.gwet_ci, colour="neutral"))
    if defined(target.loss):
        rows.append(_row("Average dimension", target.dimension_mean, _NO_BAR, strong=True))
        rows.append(_row("Loss", target.loss, target.loss_ci, strong=True))
    return Chart(rows, _ticks(rows, step=0.5, up_to=1), marked=0)


def loss_chart(result: Agreement) -> Chart:
    """Return a chart of the projection loss of each target in `result`."""
    rows = [_row(target.target, target.loss, target.loss_ci) for target in result.ranked]
    return Chart(rows, _ticks(rows, step=0.25, up_to=0.25), marked=0)


def _row(
    name: str,
    value: float,
    ci: Interval | Undefined,
    *,
    colour: Colour = "accent",
    strong: bool = False,
) -> ChartRow:
    if not defined(value):
        return ChartRow(name, value, _NO_BAR, "undefined", colour, strong)
    return ChartRow(name, value, ci, f"{value:{COEFFICIENT}}", colour, strong)


def _ticks(rows: Sequence[ChartRow], *, step: float, up_to: float) -> dict[float, str]:
    """Return about five ticks at multiples of `step`, which cover 0, `up_to` and every row."""
    positions = [0, up_to] + [position for row in rows for position in row.positions]
    low, high = min(positions), max(positions)
    step *= math.ceil((high - low) / step / 4)
    multiples = range(math.floor(low / step), math.ceil(high / step) + 1)
    return {n * step: f"{n * step:g}" for n in multiples}

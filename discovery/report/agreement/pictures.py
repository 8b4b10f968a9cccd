"""The pictures that stand beside the verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace

from discovery.agreement.figures import Interval, Undefined, defined
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement
from discovery.report.chart import Chart, ChartRow
from discovery.report.prose import COEFFICIENT

_MOST_DIMENSIONS = 8
_NO_BAR = Undefined("no interval is computed")


def agreement_chart(t: TargetAgreement) -> Chart:
    rows = [_row("The label", t.label.gwet, t.label.gwet_ci)]
    if len(t.dimensions) <= _MOST_DIMENSIONS:
        dimensions = (_row(d.name, d.gwet, d.gwet_ci) for d in t.dimensions)
        rows += [replace(row, colour="neutral", strong=False) for row in dimensions]
    if defined(t.loss):
        rows += [_row("Average dimension", t.dimension_mean), _row("Loss", t.loss, t.loss_ci)]
    return Chart(rows, _ticks(rows, 0.5, 1), marked=0)


def loss_chart(result: Agreement) -> Chart:
    rows = [replace(_row(t.target, t.loss, t.loss_ci), strong=False) for t in result.ranked]
    return Chart(rows, _ticks(rows, 0.25, 0.25), marked=0)


def _row(name: str, value: float, ci: Interval | Undefined = _NO_BAR) -> ChartRow:
    if not defined(value):
        return ChartRow(name, value, _NO_BAR, "undefined", strong=True)
    return ChartRow(name, value, ci, f"{value:{COEFFICIENT}}", strong=True)


def _ticks(rows: Sequence[ChartRow], step: float, reach: float) -> dict[float, str]:
    """They span zero, `reach` and every row."""
    shown = [0, reach, *(x for row in rows for x in row.positions)]
    step *= math.ceil((max(shown) - min(shown)) / step / 4)
    steps = range(math.floor(min(shown) / step), math.ceil(max(shown) / step) + 1)
    return {n * step: f"{n * step:g}" for n in steps}

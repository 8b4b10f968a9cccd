"""The SVG and PDF plots of agreement and of projection loss."""

from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from discovery.agreement.figures import Interval, Undefined
from discovery.agreement.results import Agreement
from discovery.report.plots import plot_files, plot_style, short_name

_ORANGE, _BLUE, _GREY = "#b4490f", "#24599c", "#566070"


class _PlotRow(NamedTuple):
    name: str
    value: float
    interval: Interval | Undefined
    is_label: bool = False


def figure_files(result: Agreement) -> dict[str, bytes]:
    """Return the plots of the agreement and of the loss in `result`, by file name."""
    questions, losses = {}, []
    for target in result.ranked:
        questions[target.target] = [
            _PlotRow(question.name, question.gwet, question.gwet_ci, question is target.label)
            for question in target.questions
        ]
        losses.append(_PlotRow(target.target, target.loss, target.loss_ci))
    names = list(questions) + [row.name for rows in questions.values() for row in rows]
    with plot_style(names):
        agreement = _plot(questions, f"Gwet's {result.coefficient}, with 95% interval", up_to=1)
        loss = _plot({"": losses}, "Projection loss, with 95% interval", up_to=0.1)
        return plot_files(agreement, "agreement") | plot_files(loss, "loss")


def _plot(groups: dict[str, list[_PlotRow]], title: str, *, up_to: float) -> Figure:
    """Plot each group's rows under its heading, on an axis that covers at least 0 to `up_to`."""
    headings = [heading for heading in groups if heading]
    height = len(headings) + sum(len(rows) for rows in groups.values())
    figure = Figure(figsize=(6.5, 0.7 + 0.22 * height), layout="constrained")
    axes = figure.subplots()
    labels: list[tuple[str, str]] = []  # the text and the font weight of each line
    for heading, rows in groups.items():
        if heading:
            labels.append((heading, "bold"))
        for row in rows:
            _draw_row(axes, row, y=len(labels), group_size=len(rows))
            labels.append((row.name, "normal"))
    axes.set_yticks(range(height), [short_name(name) for name, _ in labels])
    for tick, (_, weight) in zip(axes.get_yticklabels(), labels, strict=True):
        tick.set_fontweight(weight)
    low, high = min(axes.dataLim.x0, 0), max(axes.dataLim.x1, up_to)
    axes.set(xlabel=title, xlim=(low - 0.02, high + 0.02), ylim=(height - 0.4, -0.6))
    axes.axvline(0, color=_GREY, linewidth=0.8)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#e4e7ec", linewidth=0.6)
    axes.set_axisbelow(True)
    return figure


def _draw_row(axes: Axes, row: _PlotRow, *, y: int, group_size: int) -> None:
    if isinstance(row.value, Undefined):
        axes.text(0.01, y, "undefined", color=_GREY, va="center", fontstyle="italic")
        return
    colour = _ORANGE if row.is_label else _BLUE
    if isinstance(row.interval, Interval):
        axes.hlines(y, row.interval.low, row.interval.high, color=colour, linewidth=1.5)
    if row.is_label:
        # A dotted line carries the label's value down past its dimensions, for comparison.
        axes.vlines(row.value, y, y + group_size - 0.6, color=colour, linestyle=":", lw=1)
    axes.plot(row.value, y, "D" if row.is_label else "o", color=colour, markersize=5)

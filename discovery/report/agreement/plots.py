"""Estimates with their intervals, one to a line."""

from typing import NamedTuple

from matplotlib.figure import Figure

from discovery.agreement.figures import Interval, Undefined
from discovery.agreement.results import Agreement
from discovery.report.plots import plot_files, plot_style, short_name

_LABEL, _DIMENSION, _SOFT = "#b4490f", "#24599c", "#566070"


class _Line(NamedTuple):
    name: str
    value: float
    interval: Interval | Undefined
    stressed: bool = False


def figure_files(result: Agreement) -> dict[str, bytes]:
    """The label-against-dimensions plot and the loss plot, by file name."""
    questions = {
        t.target: [_Line(q.name, q.gwet, q.gwet_ci, q is t.label) for q in t.questions]
        for t in result.ranked
    }
    losses = {"": [_Line(t.target, t.loss, t.loss_ci) for t in result.ranked]}
    names = [*questions, *(line.name for lines in questions.values() for line in lines)]
    files: dict[str, bytes] = {}
    with plot_style(names):
        for name, figure in (
            (
                "agreement",
                _plot(questions, f"Gwet's {result.coefficient}, with 95% interval", (0, 1)),
            ),
            ("loss", _plot(losses, "Projection loss, with 95% interval", (0, 0.1))),
        ):
            files |= plot_files(figure, name)
    return files


def _plot(groups: dict[str, list[_Line]], title: str, spans: tuple[float, float]) -> Figure:
    """Each group is a heading and its lines. The axis covers at least ``spans``."""
    height = sum(len(lines) + bool(heading) for heading, lines in groups.items())
    figure = Figure(figsize=(6.5, 0.7 + 0.22 * height), layout="constrained")
    axes = figure.subplots()
    names: list[tuple[str, str]] = []
    for heading, lines in groups.items():
        names += [(heading, "bold")] * bool(heading)
        for line in lines:
            y, colour = len(names), _LABEL if line.stressed else _DIMENSION
            names.append((line.name, "normal"))
            if isinstance(line.value, Undefined):
                axes.text(0.01, y, "undefined", color=_SOFT, va="center", fontstyle="italic")
                continue
            if isinstance(line.interval, Interval):
                axes.hlines(y, *line.interval, color=colour, linewidth=1.5)
            if line.stressed:
                axes.vlines(line.value, y, y + len(lines) - 0.6, color=colour, linestyle=":", lw=1)
            axes.plot(line.value, y, "D" if line.stressed else "o", color=colour, markersize=5)
    axes.set_yticks(range(height), [short_name(name) for name, _ in names])
    for tick, (_, weight) in zip(axes.get_yticklabels(), names, strict=True):
        tick.set_fontweight(weight)
    low, high = min(axes.dataLim.x0, spans[0]), max(axes.dataLim.x1, spans[1])
    axes.set(xlabel=title, xlim=(low - 0.02, high + 0.02), ylim=(height - 0.4, -0.6))
    axes.axvline(0, color=_SOFT, linewidth=0.8)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x", color="#e4e7ec", linewidth=0.6)
    axes.set_axisbelow(True)
    return figure

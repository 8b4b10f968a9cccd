"""The SVG and PDF plots of the estimates: bars by question or by group, and lines over time."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from discovery.estimation.results import ADDRESSED, AGAINST_SIDE, SIGNS, Estimates
from discovery.report.estimates.charts import SHARE_STYLES, plotted_questions, plotted_shares
from discovery.report.plots import plot_files, plot_style, short_name

# Each key is the CSS variable that replaces the colour when a plot is shown on a page.
COLOURS = {
    "favor": "#14695c",
    "against": "#a8431c",
    "accent": "#24599c",
    "ink": "#1d2430",
    "soft": "#566070",
    "line": "#d9dde4",
    "paper": "#ffffff",
}
_STYLE: dict[Any, Any] = {
    "text.color": COLOURS["ink"],
    "axes.labelcolor": COLOURS["ink"],
    "xtick.color": COLOURS["ink"],
    "ytick.color": COLOURS["ink"],
    "axes.edgecolor": COLOURS["soft"],
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "grid.color": COLOURS["line"],
    "legend.frameon": False,
}

_WIDTH = 6.5
_MOST_GROUPS = 24
_MOST_PAIRS = 10
_SHORT_NAME = 12  # beside longer names of groups, two panels' titles would run together
_PERCENT = FuncFormatter(lambda share, _: f"{round(100 * abs(share), 1):g}%")
_CROSS_STYLE: dict[str, Any] = {
    "marker": "x",
    "markersize": 4.5,
    "linestyle": "none",
    "markeredgecolor": COLOURS["ink"],
}
_NO_ESTIMATE_STYLE: dict[str, Any] = {
    "color": COLOURS["soft"],
    "ha": "center",
    "va": "center",
    "fontstyle": "italic",
    "fontsize": 8,
    "bbox": {"facecolor": COLOURS["paper"], "linewidth": 0, "pad": 1},
}


def figure_files(estimates: Estimates, stem: str) -> dict[str, bytes]:
    """Draw the plots of the whole corpus or, if it is grouped, of its groups.

    Args:
        estimates: The estimates to plot.
        stem: The main plot's file name, without its extension.

    Returns:
        The contents of each SVG and PDF file, by file name.
    """
    questions = plotted_questions(estimates)
    if not questions or (estimates.options and not estimates.by):
        return {}
    names = list(estimates.names.values()) + [group.name for group in estimates.groups]
    with plot_style(names), matplotlib.rc_context(_STYLE):
        if estimates.by:
            plot = _over_time if estimates.period else _by_group
            return plot_files(plot(estimates, questions), stem)
        files = plot_files(_whole_corpus(estimates, questions), stem)
        if any(pair.together.value for pair in estimates.pairs):
            files |= plot_files(_pairs(estimates), "pairs")
        return files


def _whole_corpus(estimates: Estimates, questions: Sequence[str]) -> Figure:
    figure = _figure(estimates, 1.1 + 0.34 * len(questions))
    axes = figure.subplots()
    _bars(axes, estimates, [(question, None) for question in questions])
    _name_rows(axes, [estimates.names[question] for question in questions])
    return _with_key(figure, estimates)


def _by_group(estimates: Estimates, questions: Sequence[str]) -> Figure:
    largest = sorted(estimates.groups, key=lambda group: -group.texts)[:_MOST_GROUPS]
    groups = [group.name for group in estimates.groups if group in largest]
    is_wide = max(map(len, groups)) > _SHORT_NAME
    figure, panels = _panels(estimates, questions, 0.55 + 0.2 * len(groups), 1 if is_wide else 2)
    for axes, question in zip(panels, questions, strict=True):
        _bars(axes, estimates, [(question, group) for group in groups])
        _name_rows(axes, groups)
    return _with_key(figure, estimates)


def _over_time(estimates: Estimates, questions: Sequence[str]) -> Figure:
    figure, panels = _panels(estimates, questions, 1.6, 2)
    names = [group.name for group in estimates.groups]
    # An export without texts numbers its periods, as `month 1`.
    is_numbered = names[0] == f"{estimates.period} 1"
    times = range(len(names)) if is_numbered else [pd.Period(name).start_time for name in names]
    for axes, question in zip(panels, questions, strict=True):
        for share in plotted_shares(estimates):
            points = [estimates.get(question, share, group.name) for group in estimates.groups]
            colour = _colour(share)
            # A period with too few answers becomes NaN, which breaks the line.
            values = np.array([point.value for point in points], dtype=float)
            low, high = np.array([point.ci or (None, None) for point in points], dtype=float).T
            axes.fill_between(times, low, high, color=colour, alpha=0.13, linewidth=0)
            axes.vlines(times, low, high, color=colour, alpha=0.45, linewidth=1)
            line = "-" if estimates.corrected else ":"
            marker = "s" if share == AGAINST_SIDE else "o"
            axes.plot(times, values, color=colour, linestyle=line, marker=marker, markersize=3.5)
        axes.yaxis.set_major_formatter(_PERCENT)
        axes.grid(axis="y", linewidth=0.6)
        shown = slice(None, None, math.ceil(len(times) / 4))
        axes.set_xticks(times[shown], names[shown])
    panels[0].set_ylim(bottom=0)
    return _with_key(figure, estimates)


def _pairs(estimates: Estimates) -> Figure:
    pairs = [pair for pair in estimates.pairs if pair.together.value][:_MOST_PAIRS]
    figure = _figure(estimates, 1.1 + 0.4 * len(pairs))
    axes = figure.subplots()
    together = _filling(estimates, COLOURS["accent"])
    conflict = _filling(estimates, COLOURS["against"])
    for y, pair in enumerate(pairs):
        bars = [(y - 0.18, pair.together, together), (y + 0.18, pair.conflict, conflict)]
        for position, share, filling in bars:
            if share is None:
                continue
            if share.value is not None:
                axes.barh(position, share.value, 0.34, **filling)
            if share.ci:
                low, high = share.ci
                axes.hlines(position, low, high, color=COLOURS["ink"], linewidth=1)
        axes.plot(pair.if_unrelated, y - 0.3, **_CROSS_STYLE)
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.grid(axis="x", linewidth=0.6)
    names = [
        "\n+ ".join(short_name(estimates.names[question]) for question in pair.questions)
        for pair in pairs
    ]
    axes.set_yticks(range(len(pairs)), names, fontsize=8)
    axes.set_ylim(len(pairs) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    key: list[Patch | Line2D] = [Patch(label="Together", **together)]
    if estimates.steps:
        key.append(Patch(label="In conflict", **conflict))
    key.append(Line2D([], [], label="If unrelated", **_CROSS_STYLE))
    _legend(figure, estimates, key)
    return figure


def _bars(axes: Axes, estimates: Estimates, rows: Sequence[tuple[str, str | None]]) -> None:
    """Draw against to the left and favor to the right, with the mildest steps in the middle."""
    for y, (question, group) in enumerate(rows):
        for share in plotted_shares(estimates):
            is_asked = estimates.has(question, share, group)  # a target may lack a dimension
            if not is_asked or (whole := estimates.get(question, share, group)).value is None:
                middle = axes.get_yaxis_transform()  # 0 may be the left edge, beside the names
                words = "no estimate" if is_asked else "not asked"
                axes.text(0.5, y, words, transform=middle, **_NO_ESTIMATE_STYLE)
                break
            sign = SIGNS.get(share, 1)
            steps = estimates.steps.get(share, [ADDRESSED])
            start = 0.0
            for number, step in enumerate(steps):
                width = sign * (estimates.get(question, step, group).value or 0)
                filling = _filling(estimates, _colour(share), (number + 1) / len(steps))
                axes.barh(y, width, 0.62, start, **filling)
                start += width
            if whole.ci:
                low, high = whole.ci
                axes.hlines(y, sign * low, sign * high, color=COLOURS["ink"], linewidth=1)
            if whole.ci and whole.model_only is not None and group is None:
                axes.plot(sign * whole.model_only, y - 0.2, **_CROSS_STYLE)
    axes.use_sticky_edges = not estimates.steps
    axes.axvline(0, color=COLOURS["soft"], linewidth=0.8)
    axes.xaxis.set(major_formatter=_PERCENT, major_locator=MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axes.grid(axis="x", linewidth=0.6)


def _colour(share: str) -> str:
    _, colour = SHARE_STYLES[share]
    return COLOURS[colour]


def _filling(estimates: Estimates, colour: str, strength: float = 1) -> dict[str, Any]:
    """Return a bar's style. Raw counts are hatched, so that they cannot pass for estimates."""
    if estimates.corrected:
        return {"facecolor": colour, "alpha": 0.75 * strength, "linewidth": 0}
    return {"fill": False, "edgecolor": colour, "hatch": "////", "alpha": strength}


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [short_name(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _figure(estimates: Estimates, height: float) -> Figure:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    if estimates.simulated or not estimates.corrected:
        stamp = "Uncorrected counts of a model's labels"
        if estimates.simulated:
            stamp = "Simulated answers"
        figure.suptitle(stamp, color=COLOURS["against"], fontsize=9, fontweight="bold")
    return figure


def _panels(
    estimates: Estimates, questions: Sequence[str], height: float, columns: int
) -> tuple[Figure, list[Axes]]:
    columns = min(len(questions), columns)
    rows = math.ceil(len(questions) / columns)
    figure = _figure(estimates, 0.6 + rows * height)
    panels = list(figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat)
    for axes in panels[len(questions) :]:
        axes.remove()
    for axes, question in zip(panels, questions, strict=False):
        axes.set_title(short_name(estimates.names[question]))
        axes.tick_params(axis="x", labelbottom=True, labelsize=8)
    return figure, panels[: len(questions)]


def _with_key(figure: Figure, estimates: Estimates) -> Figure:
    key: list[Patch | Line2D] = []
    for share in reversed(plotted_shares(estimates)):
        words, _ = SHARE_STYLES[share]
        colour = _colour(share)
        steps = [words.capitalize()]
        if estimates.has_degrees and not estimates.period:
            steps = estimates.steps[share]
        patches = [
            Patch(label=short_name(step), **_filling(estimates, colour, (number + 1) / len(steps)))
            for number, step in enumerate(steps)
        ]
        if share == AGAINST_SIDE:
            patches.reverse()  # its bars run leftward
        key += patches
    if not estimates.by and estimates.corrected and estimates.labelled_by:
        key.append(Line2D([], [], label="Model alone", **_CROSS_STYLE))
    _legend(figure, estimates, key)
    return figure


def _legend(figure: Figure, estimates: Estimates, key: Sequence[Patch | Line2D]) -> None:
    interval: Patch | Line2D = Line2D([], [], color=COLOURS["ink"], linewidth=1)
    if estimates.period:
        interval = Patch(facecolor=COLOURS["soft"], alpha=0.2)
    interval.set_label("95% interval")
    handles = [*key, interval] if estimates.corrected else list(key)
    columns = len(handles) if len(handles) < 5 else math.ceil(len(handles) / 2)
    figure.legend(handles=handles, loc="outside lower center", ncols=min(columns, 4))

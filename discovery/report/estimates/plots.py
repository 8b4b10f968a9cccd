"""Diverging bars, panels by group, lines over time, and pairs of dimensions."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from discovery.estimation.results import ADDRESSED, AGAINST_SIDE, FAVOR_SIDE, SIGNS, Estimates
from discovery.report.plots import short_name
from discovery.scale import LABEL

COLOURS = {
    "favor": "#14695c",
    "against": "#a8431c",
    "accent": "#24599c",
    "ink": "#1d2430",
    "soft": "#566070",
    "line": "#d9dde4",
    "paper": "#ffffff",
}
"""By the name of the page's variable that takes the place of each."""
STYLE: dict[Any, Any] = {
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), COLOURS["ink"]
    ),
    "axes.edgecolor": COLOURS["soft"],
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "grid.color": COLOURS["line"],
    "legend.frameon": False,
}

_SERIES = {FAVOR_SIDE: "favor", AGAINST_SIDE: "against", ADDRESSED: "accent"}
_NAMES = {FAVOR_SIDE: "In favor", AGAINST_SIDE: "Against", ADDRESSED: "Addressed"}
_WIDTH = 6.5
_MOST_GROUPS = 24
_MOST_PAIRS = 10
_PERCENT = FuncFormatter(lambda share, _: f"{round(100 * abs(share), 1):g}%")
_MARK: dict[str, Any] = {
    "marker": "x",
    "markersize": 4.5,
    "linestyle": "none",
    "markeredgecolor": COLOURS["ink"],
}
_ABSENT: dict[str, Any] = {
    "color": COLOURS["soft"],
    "ha": "center",
    "va": "center",
    "fontstyle": "italic",
    "fontsize": 8,
    "bbox": {"facecolor": COLOURS["paper"], "linewidth": 0, "pad": 1},
}


def plots(found: Estimates) -> Iterator[tuple[str, Figure]]:
    """Those of the whole corpus or, if it is split, those of its groups. Each with its name."""
    questions = [question for question in found.names if found.steps or question != LABEL]
    if not questions:
        return
    if found.by:
        yield "", (_over_time if found.period else _by_group)(found, questions)
        return
    figure = _figure(found, 1.1 + 0.34 * len(questions))
    axes = figure.subplots()
    _bars(axes, found, [(question, None) for question in questions])
    _name_rows(axes, [found.names[question] for question in questions])
    yield "shares", _with_key(figure, found)
    if any(pair.together.value for pair in found.pairs):
        yield "pairs", _pairs(found)


def _by_group(found: Estimates, questions: Sequence[str]) -> Figure:
    largest = sorted(found.groups, key=lambda group: -group.texts)[:_MOST_GROUPS]
    groups = [group.name for group in found.groups if group in largest]
    figure, panels = _panels(found, questions, 0.55 + 0.2 * len(groups))
    for axes, question in zip(panels, questions, strict=True):
        _bars(axes, found, [(question, group) for group in groups])
        _name_rows(axes, groups)
    return _with_key(figure, found)


def _over_time(found: Estimates, questions: Sequence[str]) -> Figure:
    figure, panels = _panels(found, questions, 1.6)
    times = [pd.Period(group.name).start_time for group in found.groups]
    for axes, question in zip(panels, questions, strict=True):
        for share in found.steps or [ADDRESSED]:
            figures = [found.get(question, share, group.name) for group in found.groups]
            colour = COLOURS[_SERIES[share]]
            # A period with too few answers breaks the line.
            values = np.array([f.value for f in figures], dtype=float)
            low, high = np.array([f.ci or (None, None) for f in figures], dtype=float).T
            axes.fill_between(times, low, high, color=colour, alpha=0.13, linewidth=0)
            axes.vlines(times, low, high, color=colour, alpha=0.45, linewidth=1)
            line, marker = "-" if found.corrected else ":", "s" if share == AGAINST_SIDE else "o"
            axes.plot(times, values, color=colour, linestyle=line, marker=marker, markersize=3.5)
        axes.yaxis.set_major_formatter(_PERCENT)
        axes.grid(axis="y", linewidth=0.6)
        shown = slice(None, None, math.ceil(len(times) / 4))
        axes.set_xticks(times[shown], [group.name for group in found.groups][shown])
    panels[0].set_ylim(bottom=0)
    return _with_key(figure, found)


def _pairs(found: Estimates) -> Figure:
    pairs = [pair for pair in found.pairs if pair.together.value][:_MOST_PAIRS]
    figure = _figure(found, 1.1 + 0.4 * len(pairs))
    axes, kinds = figure.subplots(), {"Together": "accent", "In conflict": "against"}
    for y, pair in enumerate(pairs):
        both = zip((-0.18, 0.18), (pair.together, pair.conflict), kinds.values(), strict=True)
        for offset, own, colour in both:
            if own and own.value is not None:
                axes.barh(y + offset, own.value, 0.34, **_filling(found, COLOURS[colour]))
            if own and own.ci:
                axes.hlines(y + offset, *own.ci, color=COLOURS["ink"], linewidth=1)
        axes.plot(pair.if_unrelated, y - 0.3, **_MARK)
    axes.xaxis.set_major_formatter(_PERCENT)
    axes.grid(axis="x", linewidth=0.6)
    names = ["\n+ ".join(short_name(found.names[q]) for q in pair.questions) for pair in pairs]
    axes.set_yticks(range(len(pairs)), names, fontsize=8)
    axes.set_ylim(len(pairs) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    key = [Patch(label=name, **_filling(found, COLOURS[c])) for name, c in kinds.items()]
    _legend(
        figure,
        found,
        [*key[: 1 + bool(found.steps)], Line2D([], [], label="If unrelated", **_MARK)],
    )
    return figure


def _bars(axes: Axes, found: Estimates, rows: Sequence[tuple[str, str | None]]) -> None:
    """Against to the left and favor to the right, the mildest step nearest the middle."""
    for y, (question, group) in enumerate(rows):
        for share, steps in (found.steps or {ADDRESSED: [ADDRESSED]}).items():
            sign, whole, start = SIGNS.get(share, 1), found.get(question, share, group), 0.0
            if whole.value is None:
                axes.text(0, y, "no estimate", **_ABSENT)
                break
            for number, step in enumerate(steps):
                width = sign * (found.get(question, step, group).value or 0)
                filling = _filling(found, COLOURS[_SERIES[share]], (number + 1) / len(steps))
                axes.barh(y, width, 0.62, start, **filling)
                start += width
            if whole.ci:
                low, high = whole.ci
                axes.hlines(y, sign * low, sign * high, color=COLOURS["ink"], linewidth=1)
            if whole.ci and whole.model_only is not None and group is None:
                axes.plot(sign * whole.model_only, y - 0.2, **_MARK)
    axes.use_sticky_edges = not found.steps
    axes.axvline(0, color=COLOURS["soft"], linewidth=0.8)
    axes.xaxis.set(major_formatter=_PERCENT, major_locator=MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axes.grid(axis="x", linewidth=0.6)


def _filling(found: Estimates, colour: str, strength: float = 1) -> dict[str, Any]:
    """Raw counts are hatched, so that they cannot pass for estimates."""
    if found.corrected:
        return {"facecolor": colour, "alpha": 0.75 * strength, "linewidth": 0}
    return {"fill": False, "edgecolor": colour, "hatch": "////", "alpha": strength}


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [short_name(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _figure(found: Estimates, height: float) -> Figure:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    if found.simulated or not found.corrected:
        stamp = "Simulated answers" if found.simulated else "Uncorrected counts of a model's labels"
        figure.suptitle(stamp, color=COLOURS["against"], fontsize=9, fontweight="bold")
    return figure


def _panels(found: Estimates, questions: Sequence[str], height: float) -> tuple[Figure, list[Axes]]:
    columns = min(len(questions), 2)
    rows = math.ceil(len(questions) / columns)
    figure = _figure(found, 0.6 + rows * height)
    panels = [*figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flat]
    for axes in panels[len(questions) :]:
        axes.remove()
    for axes, question in zip(panels, questions, strict=False):
        axes.set_title(short_name(found.names[question]))
        axes.tick_params(axis="x", labelbottom=True, labelsize=8)
    return figure, panels[: len(questions)]


def _with_key(figure: Figure, found: Estimates) -> Figure:
    key: list[Patch | Line2D] = []
    for share in reversed([*found.steps] or [ADDRESSED]):
        colour, name = COLOURS[_SERIES[share]], _NAMES[share]
        steps = found.steps[share] if found.has_degrees and not found.period else [name]
        patches = [
            Patch(label=short_name(step), **_filling(found, colour, (number + 1) / len(steps)))
            for number, step in enumerate(steps)
        ]
        key += patches[:: SIGNS.get(share, 1)]
    if not found.by and found.corrected and found.labelled_by:
        key.append(Line2D([], [], label="Model alone", **_MARK))
    _legend(figure, found, key)
    return figure


def _legend(figure: Figure, found: Estimates, key: Sequence[Patch | Line2D]) -> None:
    interval: Patch | Line2D = Line2D([], [], color=COLOURS["ink"], linewidth=1)
    if found.period:
        interval = Patch(facecolor=COLOURS["soft"], alpha=0.2)
    interval.set_label("95% interval")
    handles = [*key, *[interval] * found.corrected]
    columns = len(handles) if len(handles) < 5 else math.ceil(len(handles) / 2)
    figure.legend(handles=handles, loc="outside lower center", ncols=min(columns, 4))

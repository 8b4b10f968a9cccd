"""Estimates with their intervals, one to a line."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure

from discovery.agreement.figures import Interval, Undefined
from discovery.agreement.results import Agreement
from discovery.errors import listing
from discovery.progress import log

_LABEL, _DIMENSION, _SOFT = "#b4490f", "#24599c", "#566070"
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "discovery",  # the same figures give the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
}


class _Line(NamedTuple):
    name: str
    value: float
    interval: Interval | Undefined
    stressed: bool = False


@contextmanager
def plot_style(names: Iterable[str]) -> Iterator[None]:
    """Draw and save a plot inside this. `names` are the user's words on it."""
    families, lacking = _fonts_for({*filter(str.isprintable, "".join(names))})
    if lacking:
        log.warning(
            "No font on this machine has the letters %s, so the PDF plots show boxes. Install "
            "one, such as Noto Sans for that script, or use the SVG plots.",
            listing(sorted(lacking), most=5),
        )
    with (
        matplotlib.style.context(["default", _STYLE, {"font.family": families}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _fonts_for(letters: set[str]) -> tuple[list[str], set[str]]:
    """Our own font and as few others as it takes, and the letters that none has."""
    manager, families = font_manager.fontManager, ["DejaVu Sans"]

    def lacking_in(path: str) -> set[str]:
        font = font_manager.get_font(path)
        return {letter for letter in letters if not font.get_char_index(ord(letter))}

    if letters := lacking_in(manager.findfont(families[0])):
        # Its list of fonts is made once, so lacks any that were installed since.
        for path in {*font_manager.findSystemFonts()} - {font.fname for font in manager.ttflist}:
            with suppress(OSError, RuntimeError):
                manager.addfont(path)
        others = {
            font.name: font.fname
            for font in manager.ttflist
            if (font.style, font.weight) == ("normal", 400) and Path(font.fname).exists()
            if "Last Resort" not in font.name  # which has a box for every letter
        }
        for family in sorted(others, key=lambda name: (len(lacking_in(others[name])), name)):
            if (left := lacking_in(others[family])) != letters:
                families, letters = [*families, family], left
    return [*families, "sans-serif"], letters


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
            files |= saved(figure, name)
    return files


def saved(figure: Figure, name: str) -> dict[str, bytes]:
    """As SVG and PDF, by file name."""
    files = {}
    for kind, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
        stream = io.BytesIO()
        figure.savefig(stream, format=kind, metadata=undated)
        files[f"{name}.{kind}"] = stream.getvalue()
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


def short_name(name: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in name)
    return printable if len(printable) <= 40 else printable[:39] + "…"

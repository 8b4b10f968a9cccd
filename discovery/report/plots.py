"""The style, fonts and file formats of every Matplotlib plot.

Matplotlib is slow to import, so import this module only where a plot is drawn.
"""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure

from discovery.errors import listing
from discovery.progress import log

_DEFAULT_FONT = "DejaVu Sans"
_LONGEST_NAME = 40
_STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in a name does not start a formula
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "discovery",  # the same figures give the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
}


@contextmanager
def plot_style(names: Iterable[str]) -> Iterator[None]:
    """Apply the reports' style to the plots that are drawn and saved inside this context.

    Args:
        names: The user's words that appear on the plots. Fonts are chosen to cover their letters,
            and a warning is logged if no installed font does.
    """
    letters = {letter for letter in "".join(names) if letter.isprintable()}
    families, missing = _choose_fonts(letters)
    if missing:
        log.warning(
            "No font on this machine has the letters %s, so the PDF plots show boxes. Install "
            "one, such as Noto Sans for that script, or use the SVG plots.",
            listing(sorted(missing), most=5),
        )
    with (
        matplotlib.style.context(["default", _STYLE, {"font.family": families}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def plot_files(figure: Figure, stem: str) -> dict[str, bytes]:
    """Return the contents of `<stem>.svg` and `<stem>.pdf` for `figure`, by file name."""
    files = {}
    # Without a date, the same figures give the same file.
    for extension, date_field in (("svg", "Date"), ("pdf", "CreationDate")):
        stream = io.BytesIO()
        figure.savefig(stream, format=extension, metadata={date_field: None})
        files[f"{stem}.{extension}"] = stream.getvalue()
        figure.set_layout_engine(None)  # laying out is the slow part, and one layout serves both
    return files


def short_name(name: str) -> str:
    """Return `name` on one line and cut to the length of an axis label."""
    printable = "".join(character if character.isprintable() else " " for character in name)
    if len(printable) <= _LONGEST_NAME:
        return printable
    end = _LONGEST_NAME // 3  # long names often differ only there
    return f"{printable[: _LONGEST_NAME - 1 - end]}…{printable[-end:]}"


def _choose_fonts(letters: set[str]) -> tuple[list[str], set[str]]:
    """Return as few font families as cover `letters`, and the letters that no font has."""
    families = [_DEFAULT_FONT]
    missing = _missing_letters(font_manager.fontManager.findfont(_DEFAULT_FONT), letters)
    if missing:
        paths = _installed_fonts()
        gaps = {family: _missing_letters(path, missing) for family, path in paths.items()}
        for family in sorted(gaps, key=lambda family: (len(gaps[family]), family)):
            if missing - gaps[family]:
                families.append(family)
                missing = missing & gaps[family]
    return [*families, "sans-serif"], missing


def _missing_letters(font_path: str, letters: set[str]) -> set[str]:
    font = font_manager.get_font(font_path)
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def _installed_fonts() -> dict[str, str]:
    """Return the file of each installed font family's regular style."""
    manager = font_manager.fontManager
    # Matplotlib caches its list of fonts, so the list lacks any that were installed since.
    listed = {font.fname for font in manager.ttflist}
    for path in set(font_manager.findSystemFonts()) - listed:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    return {
        font.name: font.fname
        for font in manager.ttflist
        if font.style == "normal" and font.weight == 400 and Path(font.fname).exists()
        if "Last Resort" not in font.name  # this font draws a box for every letter
    }

"""Tables as LaTeX, Markdown and CSV."""

import re
import textwrap
from collections.abc import Iterable, Sequence

import pandas as pd

from discovery.files.tables.writer import csv_text
from discovery.files.templates import markdown_text
from discovery.report.tables import ReportTable

_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # special after \\
        **{chr(code): " " for code in (*range(32), *range(127, 160))},  # control characters
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)
_LONGEST_UNWRAPPED_CELL = 14
_LONGEST_UNBROKEN_WORD = 11
_NARROWEST_HEADING = 7
_COLUMN_GAP = 0.85  # in em
# A piece of a long word ends after punctuation, or after eight letters if nine more follow.
_WORD_PIECE = re.compile(r"[\W_]*(?:[^\W_]{8}(?=[^\W_]{9})|[^\W_]+[\W_]*)|[\W_]+")
_OPENING_QUOTE = re.compile(r'(?<![^\s(])"')
_MINUS_SIGN = re.compile(r"(?<!\\)-(?=\d)")


def latex(tables: Iterable[ReportTable]) -> str:
    """Return `tables` as LaTeX `table*` environments, which need the package booktabs."""
    preamble = (
        "% Needs \\usepackage{booktabs}. Scripts other than Latin need XeLaTeX or LuaLaTeX.\n"
    )
    return "\n".join([preamble] + [_latex_table(table) for table in tables])


def latex_text(text: str) -> str:
    """Return `text` escaped for LaTeX, with TeX's quotation marks and breaks in long words."""
    escaped = "".join(_latex_word(word) for word in re.split(r"(\s+)", text))
    return _OPENING_QUOTE.sub("``", escaped).replace('"', "''")


def markdown(tables: Iterable[ReportTable]) -> str:
    """Return `tables` as Markdown, each under its title and above its notes."""
    return "\n".join(_markdown_table(table) for table in tables)


def frame_csv(frame: pd.DataFrame) -> str:
    """Return `frame` as CSV at full precision, with an empty cell for each NaN."""
    cells = frame.astype(object).where(frame.notna(), None)
    return csv_text(list(frame.columns), cells.itertuples(index=False))


def _latex_word(word: str) -> str:
    """Escape a word and mark where it may break, since TeX cannot break an id or a URL itself."""
    if len(word) <= _LONGEST_UNBROKEN_WORD:
        return word.translate(_LATEX_ESCAPES)
    *pieces, last = _WORD_PIECE.findall(word)
    escaped = ""
    for piece in pieces:
        escaped += piece.translate(_LATEX_ESCAPES)
        escaped += r"\-" if piece[-1].isalnum() else r"\allowbreak{}"
    return escaped + str(last).translate(_LATEX_ESCAPES)


def _latex_table(table: ReportTable) -> str:
    left = table.left
    columns = list(zip(table.header, *table.rows, strict=True))
    header = [_latex_name(name) for name in table.header[:left]]
    figure_columns = []
    for name, *cells in columns[left:]:
        # Wrap the heading, so that it is hardly wider than the figures below it.
        width = max([_NARROWEST_HEADING] + [len(cell) for cell in cells])
        heading_lines = textwrap.wrap(name, width, break_long_words=False)
        header.append(_latex_heading(heading_lines))
        figure_columns.append(heading_lines + cells)
    rows = [
        [_latex_name(cell) for cell in row[:left]] + [_latex_figure(cell) for cell in row[left:]]
        for row in table.rows
    ]
    caption = " ".join([f"{table.title}.", *table.notes])
    lines = [
        r"\begin{table*}[tp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3.5pt}",
        r"\begin{tabular}{@{}" + _column_types(columns[:left], figure_columns) + "@{}}",
        r"\toprule",
        _latex_row(header),
        r"\midrule",
        *[_latex_row(row) for row in rows],
        r"\bottomrule",
        r"\end{tabular}",
        r"\caption{" + latex_text(caption) + "}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(cells: Sequence[str]) -> str:
    # In a ragged cell, two backslashes end a line of the cell and not the row.
    is_ragged = cells[-1].startswith(r"\raggedright")
    return " & ".join(cells) + (r" \tabularnewline" if is_ragged else r" \\")


def _latex_name(cell: str) -> str:
    if len(cell) > _LONGEST_UNWRAPPED_CELL:
        return r"\raggedright\hspace{0pt}" + latex_text(cell)
    return latex_text(cell)


def _latex_figure(cell: str) -> str:
    return _MINUS_SIGN.sub("$-$", latex_text(cell))


def _latex_heading(lines: Sequence[str]) -> str:
    stacked = r"\\".join(_latex_figure(line) for line in lines)
    return r"\shortstack[r]{" + stacked + "}" if len(lines) > 1 else stacked


def _column_types(names: Sequence[Sequence[str]], figures: Sequence[Sequence[str]]) -> str:
    """Return the tabular's column types. Columns of long names share the width that is left."""
    short = [cells for cells in names if max(map(len, cells)) <= _LONGEST_UNWRAPPED_CELL]
    used_width = sum(max(map(_width_in_em, cells), default=0) for cells in [*short, *figures])
    used_width += _COLUMN_GAP * (len(names) + len(figures) - 1)
    wrapped = rf"p{{\dimexpr(\linewidth-{used_width:.1f}em)/{len(names) - len(short)}\relax}}"
    return "".join("l" if cells in short else wrapped for cells in names) + "r" * len(figures)


def _width_in_em(cell: str) -> float:
    """Estimate the width of a cell, a little over what the font Computer Modern takes."""
    narrow = len(re.findall(r"[][ .,fijlt]", cell))
    wide = len(re.findall(r"[-A-Zmw%]", cell))
    return 0.52 * len(cell) - 0.2 * narrow + 0.3 * wide


def _markdown_table(table: ReportTable) -> str:
    def line(cells: Sequence[str]) -> str:
        names = [markdown_text(cell) for cell in cells[: table.left]]
        return "| " + " | ".join(names + list(cells[table.left :])) + " |"

    alignment = "|" + ":--|" * table.left + "--:|" * (len(table.header) - table.left)
    grid = "\n".join([line(table.header), alignment] + [line(row) for row in table.rows])
    notes = [markdown_text(note) for note in table.notes]
    return "\n\n".join([f"## {markdown_text(table.title)}", grid, *notes]) + "\n"

"""Tables as LaTeX and as Markdown."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from discovery.files.templates import markdown_text
from discovery.report.agreement.tables import Table

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # special after \\
        **{chr(code): " " for code in (*range(32), *range(127, 160))},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)
_LONGEST_UNWRAPPED = 14
_LONGEST_WORD = 11
_PIECE = re.compile(r"[\W_]*(?:[^\W_]{8}(?=[^\W_]{9})|[^\W_]+[\W_]*)|[\W_]+")
_GAP = 0.85  # between two columns, in em


def latex_text(text: str) -> str:
    escaped = "".join(map(_breakable, re.split(r"(\s+)", text)))
    return re.sub(r'(?<![^\s(])"', "``", escaped).replace('"', "''")


def _breakable(word: str) -> str:
    """TeX cannot break an id or an address by itself."""
    pieces = _PIECE.findall(word) if len(word) > _LONGEST_WORD else [word]
    joints = [r"\-" if piece[-1:].isalnum() else r"\allowbreak{}" for piece in pieces[:-1]]
    escaped = (piece.translate(_LATEX) for piece in pieces)
    return "".join(piece + joint for piece, joint in zip(escaped, [*joints, ""], strict=True))


def latex(tables: Iterable[Table]) -> str:
    preamble = (
        "% Needs \\usepackage{booktabs}. Scripts other than Latin need XeLaTeX or LuaLaTeX.\n"
    )
    return "\n".join([preamble, *map(_latex_table, tables)])


def _latex_table(table: Table) -> str:
    def word(cell: str) -> str:
        return r"\raggedright\hspace{0pt}" * (len(cell) > _LONGEST_UNWRAPPED) + latex_text(cell)

    def figure(cell: str) -> str:
        return re.sub(r"(?<!\\)-(?=\d)", "$-$", latex_text(cell))

    def line(words: Iterable[str], figures: Iterable[str]) -> str:
        return " & ".join([*map(word, words), *figures]) + r" \\"

    left, columns = table.left, [*zip(table.header, *table.rows, strict=True)]
    headings = [_heading(name, cells) for name, *cells in columns[left:]]
    stacked = (r"\\".join(map(figure, heading)) for heading in headings)
    figures = [
        (*heading, *cells[1:]) for heading, cells in zip(headings, columns[left:], strict=True)
    ]
    lines = [
        r"\begin{table*}[tp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3.5pt}",
        rf"\begin{{tabular}}{{@{{}}{_columns(columns[:left], figures)}@{{}}}}",
        r"\toprule",
        line(
            table.header[:left], (rf"\shortstack[r]{{{s}}}" if r"\\" in s else s for s in stacked)
        ),
        r"\midrule",
        *(line(row[:left], map(figure, row[left:])) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{latex_text(' '.join([f'{table.title}.', *table.notes]))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _heading(name: str, cells: Sequence[str]) -> list[str]:
    """Its lines, so that it is hardly wider than the figures below it."""
    return textwrap.wrap(name, max([7, *map(len, cells)]), break_long_words=False)


def _columns(words: Sequence[Sequence[str]], figures: Sequence[Sequence[str]]) -> str:
    """Columns of long names share the width that the others leave."""
    short = [cells for cells in words if max(map(len, cells)) <= _LONGEST_UNWRAPPED]
    taken = sum(max(map(_width, cells), default=0) for cells in (*short, *figures))
    taken += _GAP * (len(words) + len(figures) - 1)
    share = rf"p{{\dimexpr(\linewidth-{taken:.1f}em)/{len(words) - len(short)}\relax}}"
    return "".join("l" if cells in short else share for cells in words) + "r" * len(figures)


def _width(cell: str) -> float:
    """In em, a little over what Computer Modern takes."""
    narrow, wide = (len(re.findall(letters, cell)) for letters in (r"[][ .,fijlt]", r"[-A-Zmw%]"))
    return 0.52 * len(cell) - 0.2 * narrow + 0.3 * wide


def markdown(tables: Iterable[Table]) -> str:
    return "\n".join(map(_markdown_table, tables))


def _markdown_table(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join([*map(markdown_text, cells[: table.left]), *cells[table.left :]])} |"

    rule = "|" + ":--|" * table.left + "--:|" * (len(table.header) - table.left)
    grid = "\n".join([line(table.header), rule, *map(line, table.rows)])
    parts = [f"## {markdown_text(table.title)}", grid, *map(markdown_text, table.notes)]
    return "\n\n".join(parts) + "\n"

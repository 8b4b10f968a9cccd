"""Tables as LaTeX and as Markdown."""

import re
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


def latex_text(text: str) -> str:
    opened = re.sub(r'(?<![^\s(])"', "``", text.translate(_LATEX))
    return opened.replace('"', "''")


def latex(tables: Iterable[Table]) -> str:
    preamble = (
        "% Needs \\usepackage{booktabs}. Scripts other than Latin need XeLaTeX or LuaLaTeX.\n"
    )
    return "\n".join([preamble, *map(_latex_table, tables)])


def _latex_table(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        words = (
            rf"\raggedright {latex_text(cell)}"
            if len(cell) > _LONGEST_UNWRAPPED
            else latex_text(cell)
            for cell in cells[: table.left]
        )
        figures = (re.sub(r"-(?=\d)", "$-$", latex_text(cell)) for cell in cells[table.left :])
        return " & ".join([*words, *figures]) + r" \\"

    widths = (max(len(row[i]) for row in table.rows) for i in range(table.left))
    columns = "".join("l" if width <= _LONGEST_UNWRAPPED else "p{7.5em}" for width in widths)
    lines = [
        r"\begin{table*}[tp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3.5pt}",
        rf"\begin{{tabular}}{{@{{}}{columns}{'r' * (len(table.header) - table.left)}@{{}}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{latex_text(' '.join([f'{table.title}.', *table.notes]))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def markdown(tables: Iterable[Table]) -> str:
    return "\n".join(map(_markdown_table, tables))


def _markdown_table(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join([*map(markdown_text, cells[: table.left]), *cells[table.left :]])} |"

    rule = "|" + ":--|" * table.left + "--:|" * (len(table.header) - table.left)
    grid = "\n".join([line(table.header), rule, *map(line, table.rows)])
    parts = [f"## {markdown_text(table.title)}", grid, *map(markdown_text, table.notes)]
    return "\n\n".join(parts) + "\n"

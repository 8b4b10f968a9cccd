"""The agreement report: a page to read, and tables, figures and methods to publish."""

from collections.abc import Sequence
from pathlib import Path

from discovery.agreement.results import Agreement
from discovery.files.atomic import write_bytes, write_text
from discovery.files.stored import write_json
from discovery.files.templates import render
from discovery.progress import working
from discovery.report import ReportSection as Section
from discovery.report.agreement.csv_files import csv_files
from discovery.report.agreement.methods import methods_text
from discovery.report.agreement.page import Edition, report_page
from discovery.report.agreement.tables import publishable_tables
from discovery.report.markup import latex, latex_text, markdown

__all__ = ["Edition", "Section", "reading_section", "write_report"]


def reading_section(lines: Sequence[str]) -> Section:
    return Section("reading", "How the tables were read", render("reading.html", lines=lines))


@working("Writing the report")
def write_report(
    result: Agreement,
    folder: Path,
    *,
    sections: Sequence[Section] = (),
    edition: Edition | None = None,
) -> list[Path]:
    """Write `report.html`, `agreement.json` and the folder `report`, and return those paths."""
    from discovery.report.agreement.plots import figure_files  # matplotlib is slow to import

    tables = publishable_tables(result)
    methods = methods_text(result, (section.methods for section in sections))
    page = report_page(result, methods, sections, edition or Edition())
    pieces = folder / "report"
    for name, content in figure_files(result).items():
        write_bytes(pieces / name, content)
    for name, text in csv_files(result):
        write_text(pieces / name, text)
    write_text(pieces / "tables.tex", latex(tables))
    write_text(pieces / "tables.md", markdown(tables))
    write_text(pieces / "methods.txt", "\n\n".join(methods) + "\n")
    write_text(pieces / "methods.tex", "\n\n".join(map(latex_text, methods)) + "\n")
    return [
        write_text(folder / "report.html", page),
        write_json(folder / "agreement.json", result.to_dict()),
        pieces,
    ]

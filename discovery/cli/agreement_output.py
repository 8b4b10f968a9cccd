"""Print agreement figures, for `agreement` and `score` alike."""

import shutil
import textwrap

from discovery.agreement.results import Agreement
from discovery.cli.console import print_json, print_table, say
from discovery.errors import about_targets
from discovery.progress import log
from discovery.report.agreement import tables
from discovery.report.agreement.verdict import paper_claims, target_verdict
from discovery.report.tables import ReportTable

_MOST_WARNINGS = 20


def show_agreement(result: Agreement, *, as_json: bool = False, pilot: bool = False) -> None:
    """Print `result` and its warnings, as tables or as JSON. A `pilot` gets its own advice."""
    if as_json:
        print_json(result.to_dict())
    else:
        _show_tables(result)
        _show_verdicts(result, pilot)
    for disclosure in about_targets({own.target: own.disclosures for own in result.targets}):
        log.warning("%s", disclosure)
    for figures in result.targets:
        for warning in figures.warnings[:_MOST_WARNINGS]:
            log.warning("%s: %s", figures.target, warning.message)
        if more := len(figures.warnings[_MOST_WARNINGS:]):
            log.warning("%s: %d more warnings are in the JSON.", figures.target, more)


def show_table(table: ReportTable) -> None:
    """Print one `table` of a report, with its heading and notes."""
    print_table(table.header, table.rows, title=table.heading, left=table.left)
    if table.notes:
        paragraph(*table.notes)


def _show_tables(result: Agreement) -> None:
    shown = [tables.question_table(figures) for figures in result.targets]
    if tables.has_dimensions(result):
        if tables.fits_across(result):  # turned sideways, it would only repeat the tables above
            shown.append(tables.paper_table(result))
        shown.append(tables.loss_table(result))
    for table in shown:
        show_table(table)


def _show_verdicts(result: Agreement, pilot: bool) -> None:
    for headline, details in paper_claims(result):
        paragraph(headline, " ".join(details))
    for figures in result.ranked:
        verdict = target_verdict(figures, pilot=pilot)
        parts = {
            "Found": " ".join(verdict.found),
            "How sure": verdict.certainty,
            "What could overturn it": " ".join(verdict.doubts),
            "What to do": verdict.advice,
        }
        lines = [f"{heading}: {text}" for heading, text in parts.items() if text]
        paragraph(f"{figures.target}: {verdict.headline}")
        paragraph(*lines)


def paragraph(*lines: str) -> None:
    """Print `lines`, each wrapped to the terminal's width, and then a blank line."""
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    for line in lines:
        say(textwrap.fill(line, width, break_on_hyphens=False))
    say()

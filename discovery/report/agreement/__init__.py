"""The agreement report: a page to read, and tables, plots and methods to publish."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from discovery.agreement.figures import defined
from discovery.agreement.results import Agreement
from discovery.answers.annotator_checks import Conduct
from discovery.files.atomic import replacing_folder, write_bytes, write_text, writing
from discovery.files.stored import write_json
from discovery.files.templates import render
from discovery.progress import working
from discovery.report import ReportSection
from discovery.report.agreement import charts, tables, verdict
from discovery.report.agreement.csv_files import csv_files
from discovery.report.agreement.disputes import disputed_texts
from discovery.report.agreement.methods import methods_text
from discovery.report.markup import latex, latex_text, markdown


class Edition(NamedTuple):
    """How a report differs from a study's main report.

    Attributes:
        pilot: Whether it is on a pilot round, which changes its title and its advice.
        scope: Words to add to its title, such as `codebook version 1`.
        simulated: Whether the answers were simulated.
    """

    pilot: bool = False
    scope: str = ""
    simulated: bool = False


@working("Writing the report")
def write_report(
    result: Agreement,
    folder: Path,
    *,
    sections: Sequence[ReportSection] = (),
    edition: Edition | None = None,
) -> list[Path]:
    """Write the agreement report.

    Args:
        result: The agreement figures.
        folder: Where to write.
        sections: Further sections for the page.
        edition: How this report differs from a study's main report, if it does.

    Returns:
        The paths of `report.html`, which needs no network, of `agreement.json`, and of the folder
        `report`, which holds the tables, plots and methods text.
    """
    from discovery.report.agreement.plots import figure_files  # matplotlib is slow to import

    published = tables.publishable_tables(result)
    methods = methods_text(result, [section.methods for section in sections])
    page = _page(result, methods, sections, edition or Edition())
    files = folder / "report"
    with replacing_folder(files) as new:
        if files.is_dir():  # the researcher may keep files of her own there
            with writing(files):
                outdated = shutil.ignore_patterns("OUT-OF-DATE.txt")
                shutil.copytree(files, new, symlinks=True, ignore=outdated, dirs_exist_ok=True)
        for name, content in figure_files(result).items():
            write_bytes(new / name, content)
        for name, text in csv_files(result).items():
            write_text(new / name, text)
        write_text(new / "tables.tex", latex(published))
        write_text(new / "tables.md", markdown(published))
        write_text(new / "methods.txt", "\n\n".join(methods) + "\n")
        write_text(new / "methods.tex", "\n\n".join(map(latex_text, methods)) + "\n")
    return [
        write_text(folder / "report.html", page),
        write_json(folder / "agreement.json", result.to_dict()),
        files,
    ]


def reading_section(lines: Sequence[str]) -> ReportSection:
    """Return a section that lists `lines`, the sentences on how the user's tables were read."""
    return ReportSection("reading", "How the tables were read", render("reading.html", lines=lines))


def studies_section(addresses: Mapping[str, str]) -> ReportSection:
    """Return a section with a link to each study's own report, from its `addresses` by target."""
    links = render("study_reports.html", addresses=addresses)
    return ReportSection("studies", "Each target's own report", links)


def conduct_section(
    everyone: Sequence[Conduct], excluded: Mapping[str, str]
) -> ReportSection | None:
    """Build the section on how each annotator worked, and on who was excluded.

    Args:
        everyone: Each annotator's attention checks and pace.
        excluded: The reason for each exclusion, by annotator.

    Returns:
        The section, or None if there is no check, no timing and no exclusion to show.
    """
    if not any(one.checks or one.timed or one.annotator in excluded for one in everyone):
        return None
    table = tables.conduct_table(everyone, excluded)
    return ReportSection("conduct", "Annotators", render("tables.html", tables=[table]))


def _page(
    result: Agreement, methods: Sequence[str], sections: Sequence[ReportSection], edition: Edition
) -> str:
    targets = [
        (target, verdict.target_verdict(target, pilot=edition.pilot), disputed_texts(target))
        for target in result.ranked
    ]
    return render(
        "report.html",
        result=result,
        edition=edition,
        targets=targets,
        claims=verdict.paper_claims(result),
        across=verdict.across_targets(result),
        sections=sections,
        methods=methods,
        defined=defined,
        charts=charts,
        tables=tables,
        weighting_sentence=verdict.weighting_sentence,
        filter_sentence=verdict.filter_sentence,
    )

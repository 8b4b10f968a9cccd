"""What the corpus says: a page, a section of the report, and files to publish."""

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from discovery.estimation.results import Estimates, SplitOptions, as_row
from discovery.estimation.targets import Comparison
from discovery.files.atomic import replacing_folder, write_bytes, write_text, writing
from discovery.files.stored import write_json
from discovery.files.templates import render
from discovery.files.text import text_hash
from discovery.progress import working
from discovery.report import ReportSection
from discovery.report.estimates import findings, prose, tables
from discovery.report.estimates.analysis import ANALYSIS
from discovery.report.estimates.charts import question_charts
from discovery.report.markup import frame_csv, latex, latex_text, markdown
from discovery.store.results import STALE_NOTICE, WHOLE_CORPUS, StoredEstimates

_OUR_FILES = re.compile(r"(shares|pairs|methods|(by|trend)-.*)\.(json|csv|tex|txt|md|svg|pdf)")
_DIFFERENCE_COLUMNS = "question share group other value low high adjusted_low adjusted_high".split()


@working("Writing the estimates")
def write_estimates(
    stored: StoredEstimates, folder: Path, page: Path, write_analysis: Callable[[Path], None] | None
) -> list[Path]:
    """Write the estimates as a page, and as tables, plots and a methods text.

    Args:
        stored: The estimates to write.
        folder: Where to write everything but the page. It is replaced whole, but for any files of
            the user's own.
        page: The path of the page.
        write_analysis: Writes the table for further analysis to a path. Without it, the table
            that is there stays.

    Returns:
        The paths `page` and `folder`.
    """
    with replacing_folder(folder) as new:
        if folder.exists():
            _carry_over(folder, new, [STALE_NOTICE, ANALYSIS] if write_analysis else [STALE_NOTICE])
        for estimates in (stored.whole, *stored.splits):
            _write_files(estimates, new)
        if write_analysis:
            write_analysis(new / ANALYSIS)
        section = estimates_section(stored, new)
        _write_methods(section, new)
    return [write_text(page, render("estimates.html", found=stored.whole, section=section)), folder]


@working("Writing the comparison")
def write_comparison(comparison: Comparison, folder: Path, page: Path) -> list[Path]:
    """Write a `comparison` of targets into `folder` and as a `page`, as `write_estimates` does."""
    with replacing_folder(folder) as new:
        if folder.exists():
            _carry_over(folder, new, [STALE_NOTICE])
        _write_files(comparison.on_shared_questions(), new)
        write_json(new / f"{WHOLE_CORPUS}.json", comparison.to_dict())
        frame = comparison.to_frame().assign(simulated=comparison.simulated)
        write_text(new / f"{WHOLE_CORPUS}.csv", frame_csv(frame.assign(of=prose.units(comparison))))
        section = comparison_section(comparison, new)
        _write_methods(section, new)
    return [write_text(page, render("estimates.html", found=comparison, section=section)), folder]


def estimates_section(stored: StoredEstimates, folder: Path) -> ReportSection:
    """Return the report's section on the `stored` estimates, whose plots are in `folder`."""
    whole, splits = stored
    html = render(
        "estimates_section.html",
        found=whole,
        splits=[
            (split, file_stem(split.options))
            for split in sorted(splits, key=lambda own: not findings.changes(own))
        ],
        picture=lambda stem: _inline_svg(folder / f"{stem}.svg"),
        charts=question_charts,
        findings=findings,
        prose=prose,
        tables=tables,
    )
    methods = prose.methods(whole, splits)
    return ReportSection("corpus", "What the corpus says", html, findings.headline(whole), methods)


def comparison_section(comparison: Comparison, folder: Path) -> ReportSection:
    """Return the report's section on a `comparison` of targets, whose plot is in `folder`."""
    shared = comparison.on_shared_questions()
    html = render(
        "comparison_section.html",
        found=comparison,
        shared=shared,
        stem=file_stem(shared.options),
        picture=lambda stem: _inline_svg(folder / f"{stem}.svg"),
        charts=question_charts,
        findings=findings,
        prose=prose,
        tables=tables,
    )
    summary = findings.comparison_headline(comparison)
    methods = prose.comparison_methods(comparison)
    return ReportSection("corpus", "How people argue about each target", html, summary, methods)


def file_stem(options: SplitOptions | None) -> str:
    """Return the name, without an extension, of the files for the split that `options` ask for."""
    if options is None:
        return WHOLE_CORPUS
    if options.new:
        return "by-earlier+new"
    parts = [f"by-{_plain(column)}" for column in options.by]
    if options.trend:
        parts.append(f"trend-{_plain(options.trend)}")
    if options.adjust:
        parts.append(f"adjust-{_plain(options.adjust)}")
    return "+".join(parts)


def _carry_over(folder: Path, new: Path, outdated: Sequence[str]) -> None:
    """Copy into `new` what is in `folder`, but for the files that are rewritten or `outdated`."""

    def left_behind(directory: str, names: list[str]) -> list[str]:
        return (
            [*outdated, *filter(_OUR_FILES.fullmatch, names)] if Path(directory) == folder else []
        )

    with writing(folder):
        shutil.copytree(folder, new, symlinks=True, ignore=left_behind, dirs_exist_ok=True)


def _write_methods(section: ReportSection, folder: Path) -> None:
    methods = " ".join(section.methods)
    write_text(folder / "methods.txt", methods + "\n")
    write_text(folder / "methods.tex", latex_text(methods) + "\n")


def _write_files(estimates: Estimates, folder: Path) -> None:
    from discovery.report.estimates.plots import figure_files  # matplotlib is slow to import

    stem = file_stem(estimates.options)
    published = tables.publishable_tables(estimates)
    frames = {}
    if estimates.by or not estimates.options:
        frames[stem] = estimates.to_frame().assign(simulated=estimates.simulated)
    if estimates.by:
        rows = map(as_row, estimates.differences)
        frames[f"{stem}-differences"] = pd.DataFrame(rows, columns=_DIFFERENCE_COLUMNS)
    if estimates.trends:
        frames[f"{stem}-trends"] = pd.DataFrame(map(as_row, estimates.trends))
    texts = {f"{stem}.tex": latex(published), f"{stem}.md": markdown(published)}
    for name, frame in frames.items():
        texts[f"{name}.csv"] = frame_csv(frame.assign(of=prose.units(estimates)))
    for name, text in texts.items():
        write_bytes(folder / name, text.encode())
    for name, content in figure_files(estimates, stem).items():
        write_bytes(folder / name, content)
    write_json(folder / f"{stem}.json", estimates.to_dict())


def _inline_svg(path: Path) -> str:
    """Return an SVG file for use inside a page, with CSS variables so that dark mode applies."""
    from discovery.report.estimates.plots import COLOURS

    if not path.exists():
        return ""
    svg = path.read_text(encoding="utf-8")
    svg = re.sub(r"(?s)<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :])
    variables = {colour: f"var(--{name})" for name, colour in COLOURS.items()}
    fill_or_stroke = r"(?:(?<=fill: )|(?<=stroke: ))#\w{6}"
    return re.sub(fill_or_stroke, lambda match: variables.get(match[0], match[0]), svg)


def _plain(column: str) -> str:
    """Return a `column`'s name as part of a file's."""
    plain = re.sub(r"\W+", "-", column).strip("-")[:40].lower()
    # The hash keeps apart two columns that differ only in what was just cut or replaced.
    return plain if plain == column.lower() else f"{plain}-{text_hash(column)[:6]}"

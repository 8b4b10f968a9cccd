"""What the corpus says: a page, a section of the report, and files to publish."""

import re
from pathlib import Path

from discovery.estimation.results import Estimates
from discovery.files.atomic import write_bytes, write_text, writing
from discovery.files.stored import write_json
from discovery.files.tables.writer import csv_text
from discovery.files.templates import render
from discovery.files.text import text_hash
from discovery.progress import working
from discovery.report import ReportSection
from discovery.report.estimates import prose, tables
from discovery.report.estimates.charts import question_charts
from discovery.report.markup import frame_csv, latex, latex_text, markdown
from discovery.store.results import WHOLE_CORPUS, StoredEstimates, read_estimates

_EXTENSIONS = ("json", "csv", "tex", "md", "svg", "pdf")


@working("Writing the estimates")
def write_estimates(estimates: Estimates, folder: Path, page: Path) -> list[Path]:
    """Write the estimates as a page, and as tables, plots and a methods text.

    Earlier groupings stay on the page if they rest on the same answers and labels. The files of
    the others are removed, so that none is published by mistake.

    Args:
        estimates: The estimates to write.
        folder: Where to write everything but the page.
        page: The path of the page.

    Returns:
        The paths `page` and `folder`.
    """
    earlier = read_estimates(folder)
    splits = {}
    with writing(folder):
        _remove_files(folder, "pairs")  # the new estimates may have no such plot
        for split in earlier.splits if earlier else []:
            if (split.inputs, split.choices) == (estimates.inputs, estimates.choices):
                splits[_stem(split)] = split
            else:
                _remove_files(folder, _stem(split))

    whole = estimates.without_groups()
    _write_files(whole, folder)
    if estimates.by:
        _write_files(estimates, folder)
        splits[_stem(estimates)] = estimates

    stored = StoredEstimates(whole, [splits[stem] for stem in sorted(splits)])
    section = estimates_section(stored, folder)
    methods = " ".join(section.methods)
    write_text(folder / "methods.txt", methods + "\n")
    write_text(folder / "methods.tex", latex_text(methods) + "\n")
    return [write_text(page, render("estimates.html", found=whole, section=section)), folder]


def estimates_section(stored: StoredEstimates, folder: Path) -> ReportSection:
    """Return the report's section on the `stored` estimates, whose plots are in `folder`."""
    whole, splits = stored
    html = render(
        "estimates_section.html",
        found=whole,
        splits=[(split, _stem(split)) for split in splits],
        picture=lambda stem: _inline_svg(folder / f"{stem}.svg"),
        charts=question_charts,
        prose=prose,
        tables=tables,
    )
    methods = prose.methods(whole, grouped=bool(splits))
    return ReportSection("corpus", "What the corpus says", html, prose.summary(whole), methods)


def _write_files(estimates: Estimates, folder: Path) -> None:
    from discovery.report.estimates.plots import figure_files  # matplotlib is slow to import

    stem = _stem(estimates)
    published = tables.publishable_tables(estimates)
    texts = {
        f"{stem}.csv": frame_csv(estimates.to_frame().assign(simulated=estimates.simulated)),
        f"{stem}.tex": latex(published),
        f"{stem}.md": markdown(published),
    }
    if estimates.by:
        texts[f"{stem}-differences.csv"] = _differences_csv(estimates)
    for name, text in texts.items():
        write_bytes(folder / name, text.encode())
    for name, content in figure_files(estimates, stem).items():
        write_bytes(folder / name, content)
    write_json(folder / f"{stem}.json", estimates.to_dict())


def _remove_files(folder: Path, stem: str) -> None:
    for extension in _EXTENSIONS:
        (folder / f"{stem}.{extension}").unlink(missing_ok=True)
    (folder / f"{stem}-differences.csv").unlink(missing_ok=True)


def _differences_csv(estimates: Estimates) -> str:
    bounds = ["low", "high", "adjusted_low", "adjusted_high"]
    rows = [
        (gap.question, gap.share, gap.group, gap.other, gap.value, *gap.ci, *gap.adjusted_ci)
        for gap in estimates.differences
    ]
    return csv_text(["question", "share", "group", "other", "value", *bounds], rows)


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


def _stem(estimates: Estimates) -> str:
    """Return the name of the files for `estimates`, without an extension."""
    if estimates.by is None:
        return WHOLE_CORPUS
    plain = re.sub(r"\W+", "-", estimates.by).strip("-")[:40].lower()
    if plain != estimates.by.lower():
        # The hash keeps apart two columns that differ only in what was just cut or replaced.
        return f"by-{plain}-{text_hash(estimates.by)[:6]}"
    return f"by-{plain}"

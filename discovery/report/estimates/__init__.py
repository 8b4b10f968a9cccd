"""What the corpus says: a page, a section of the report, and files to publish."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from discovery.estimation.results import Estimates
from discovery.files.atomic import write_bytes, write_text, writing
from discovery.files.stored import write_json
from discovery.files.tables.writer import csv_text
from discovery.files.templates import render
from discovery.files.text import text_hash
from discovery.progress import working
from discovery.report.agreement import Section
from discovery.report.estimates import prose, tables
from discovery.report.estimates.charts import charts
from discovery.report.markup import latex, latex_text, markdown
from discovery.store.results import WHOLE_CORPUS, StoredEstimates, read_estimates

_KINDS = ("json", "csv", "tex", "md", "svg", "pdf")


@working("Writing the estimates")
def write_estimates(found: Estimates, folder: Path, page: Path) -> list[Path]:
    """Files from other answers or labels are removed, so that none is published by mistake."""
    whole, earlier = found.without_groups(), read_estimates(folder)
    splits = {_stem(split): split for split in (earlier.splits if earlier else ())}
    outdated = [
        s for s, own in splits.items() if (own.inputs, own.choices) != (found.inputs, found.choices)
    ]
    with writing(folder):
        for stem in ("pairs", *outdated):
            for name in (*(f"{stem}.{kind}" for kind in _KINDS), f"{stem}-differences.csv"):
                (folder / name).unlink(missing_ok=True)
            splits.pop(stem, None)
    for own in (whole, *([found] if found.by else [])):
        for name, content in _files(own):
            write_bytes(folder / name, content)
        write_json(folder / f"{_stem(own)}.json", own.to_dict())
    splits |= {_stem(found): found} if found.by else {}
    section = estimates_section(
        StoredEstimates(whole, [splits[stem] for stem in sorted(splits)]), folder
    )
    methods = " ".join(section.methods)
    write_text(folder / "methods.txt", methods + "\n")
    write_text(folder / "methods.tex", latex_text(methods) + "\n")
    return [write_text(page, render("estimates.html", found=whole, section=section)), folder]


def estimates_section(stored: StoredEstimates, folder: Path) -> Section:
    """Its pictures are the files in `folder`."""
    whole, splits = stored
    html = render(
        "estimates_section.html",
        found=whole,
        splits=[(split, _stem(split)) for split in splits],
        picture=lambda stem: _picture(folder / f"{stem}.svg"),
        charts=charts,
        prose=prose,
        tables=tables,
    )
    methods = prose.methods(whole, grouped=bool(splits))
    return Section("corpus", "What the corpus says", html, prose.summary(whole), methods)


def _files(found: Estimates) -> Iterator[tuple[str, bytes]]:
    import matplotlib  # it is slow to import

    from discovery.report.estimates.plots import STYLE, plots
    from discovery.report.plots import plot_files, plot_style

    stem, published = _stem(found), tables.publishable_tables(found)
    frame = found.to_frame().assign(simulated=found.simulated)
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    yield f"{stem}.csv", csv_text([*frame.columns], cells).encode()
    if found.by:
        header = ["question", "share", "group", "other", "value", "low", "high"]
        rows = (
            (d.question, d.share, d.group, d.other, d.value, *d.ci, *d.adjusted_ci)
            for d in found.differences
        )
        yield (
            f"{stem}-differences.csv",
            csv_text([*header, "adjusted_low", "adjusted_high"], rows).encode(),
        )
    yield f"{stem}.tex", latex(published).encode()
    yield f"{stem}.md", markdown(published).encode()
    names: Sequence[str] = [*found.names.values(), *(group.name for group in found.groups)]
    with plot_style(names), matplotlib.rc_context(STYLE):
        drawn = [plot_files(figure, name or stem) for name, figure in plots(found)]
    for files in drawn:
        yield from files.items()


def _picture(path: Path) -> str:
    """An SVG file as part of a page, in the page's colours, so that dark mode reaches it."""
    from discovery.report.estimates.plots import COLOURS

    if not path.exists():
        return ""
    svg = path.read_text(encoding="utf-8")
    svg = re.sub(r"(?s)<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :])
    names = {colour: f"var(--{name})" for name, colour in COLOURS.items()}
    return re.sub(r"(?:(?<=fill: )|(?<=stroke: ))#\w{6}", lambda c: names.get(c[0], c[0]), svg)


def _stem(found: Estimates) -> str:
    """A column's name may hold anything, and two may differ only in what a file's name cannot."""
    if found.by is None:
        return WHOLE_CORPUS
    plain = re.sub(r"\W+", "-", found.by).strip("-")[:40].lower()
    name = plain if plain == found.by.lower() else f"{plain}-{text_hash(found.by)[:6]}"
    return f"by-{name}"

"""Recomputing the figures of a replication package, and comparing them with the published ones."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from discovery.agreement.disputes import Particulars
from discovery.agreement.figures import TOLERANCE
from discovery.agreement.results import Agreement
from discovery.agreement.target import with_particulars
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.stored import read_json, read_jsonl, write_json
from discovery.files.tables.writer import csv_text
from discovery.publishing.checksums import CHECKSUMS, altered_files
from discovery.publishing.materials import (
    MANIFEST,
    Materials,
    PublishedFigures,
    has_package,
    require_file,
)
from discovery.publishing.project import PROJECT_FILE, ProjectSettings
from discovery.publishing.provenance import package_versions
from discovery.ratings.datasets import DATASET, studies_in
from discovery.report import ReportSection
from discovery.report.agreement import Edition, studies_section, write_report
from discovery.report.benchmark import BenchmarkRows, item_rows, semeval_text
from discovery.report.estimates import (
    comparison_section,
    estimates_section,
    write_comparison,
    write_estimates,
)
from discovery.report.evaluation import evaluation_section
from discovery.store.folder import REPLICATION
from discovery.store.results import StoredEstimates


@dataclass(frozen=True)
class Replication:
    """The outcome of checking a replication package.

    Attributes:
        figures: The number of figures in each file of `published/`, and in each study of a project.
        differences: A sentence for each altered file, and each figure that came out differently.
        versions: The packages that are installed in another version than the study had.
        wrote: The files of the recomputed report.
        altered: Those of the `differences` that are about files.
    """

    figures: dict[str, int]
    differences: list[str]
    versions: list[str]
    wrote: list[Path]
    altered: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _BenchmarkItem:
    """A line of a benchmark's `items.jsonl`, with SemEval's names."""

    ID: str
    source_id: str = ""
    Tweet: str = ""
    context: str = ""


@dataclass(frozen=True)
class _CheckedStudy:
    """The `outcome` of checking one study's `materials`, with its recomputed `agreement`."""

    outcome: Replication
    materials: Materials
    agreement: Agreement


def replicate(bundle: Path, output: Path | None) -> Replication:
    """Check the package in `bundle`. `Study.replicate` describes the arguments and the result."""
    if (bundle / MANIFEST).is_file():  # the package itself was named
        bundle = bundle.resolve().parent
    folder = output or Path("outputs", f"{bundle.resolve().name}-replicated")
    if (folder / "run.json").exists():
        raise InputError(
            f"{folder}: is a study's or a project's folder. Name another with --output."
        )
    is_project = (bundle / REPLICATION / PROJECT_FILE).exists()
    if is_project or (has_package(bundle) and studies_in(bundle)):
        return _check_project(bundle, folder)
    return _check_study(bundle, folder).outcome


def _check_project(bundle: Path, folder: Path) -> Replication:
    """Check each study's package, and then the figures across them."""
    require_file(bundle / CHECKSUMS)
    require_file(bundle / DATASET)
    settings = read_json(require_file(bundle / REPLICATION / MANIFEST), ProjectSettings)
    studies = {name: _check_study(bundle / name, folder / name) for name in studies_in(bundle)}
    counts: dict[str, int] = {}
    altered, differences = list(altered_files(bundle)), []
    for name, outcome in ((name, study.outcome) for name, study in studies.items()):
        counts[name] = sum(outcome.figures.values())
        altered += [f"{name}/{sentence}" for sentence in outcome.altered]
        differences += [f"{name}/{sentence}" for sentence in outcome.differences]
    found = settings.figures(
        [study.materials for study in studies.values()],
        [study.agreement for study in studies.values()],
    )
    own_counts, own_differences = _compare(bundle, found.by_file(), folder)
    sections = []
    if found.comparison:
        write_comparison(found.comparison, folder / "estimates", folder / "estimates.html")
        sections.append(comparison_section(found.comparison, folder / "estimates"))
    links = {own.materials.book.target: f"{quote(n)}/report.html" for n, own in studies.items()}
    simulated = any(study.materials.settings.simulated for study in studies.values())
    wrote = write_report(
        found.agreement,
        folder,
        sections=[*sections, studies_section(links)],
        edition=Edition(scope="replicated", simulated=simulated),
    )
    versions = (version for study in studies.values() for version in study.outcome.versions)
    return Replication(
        own_counts | counts,
        list(dict.fromkeys([*altered, *differences, *own_differences])),
        list(dict.fromkeys(versions)),
        wrote,
        list(dict.fromkeys(altered)),
    )


def _check_study(bundle: Path, folder: Path) -> _CheckedStudy:
    materials = Materials.read(bundle)
    texts = {
        row.ID: Text(item=row.ID, source_id=row.source_id, text=row.Tweet, context=row.context)
        for row in read_jsonl(require_file(bundle / "items.jsonl"), _BenchmarkItem)
    }
    found = materials.figures({item: text.text for item, text in texts.items()})

    altered = list(_contradictions(bundle, materials, texts))
    if materials.settings.has_checksums or (bundle / CHECKSUMS).exists():
        require_file(bundle / CHECKSUMS)
        altered = [*altered_files(bundle), *altered]
    else:
        published_files = (path.name for path in (bundle / REPLICATION).glob("published/*.json"))
        extra = sorted(set(published_files) - found.by_file().keys())
        altered += [f"{REPLICATION}/published/{name}: is from another export." for name in extra]
    counts, differences = _compare(bundle, found.by_file(), folder)

    ids = Particulars(
        source_ids={item: text.source_id for item, text in texts.items()},
        contexts={item: text.context for item, text in texts.items()},
    )
    agreement = Agreement(with_particulars(target, ids) for target in found.agreement.targets)
    wrote = write_report(
        agreement,
        folder,
        sections=_sections(folder, materials, found, texts),
        edition=Edition(scope="replicated", simulated=materials.settings.simulated),
    )
    installed = package_versions()
    versions = [
        f"{name} {installed.get(name, 'is missing')} (the study had {number})"
        for name, number in materials.settings.versions.items()
        if installed.get(name) != number
    ]
    outcome = Replication(counts, [*altered, *differences], versions, wrote, altered)
    return _CheckedStudy(outcome, materials, agreement)


def _compare(
    bundle: Path, recomputed: Mapping[str, dict[str, Any]], folder: Path
) -> tuple[dict[str, int], list[str]]:
    """Write the `recomputed` files to `folder`, and compare each with the one in `bundle`.

    Returns:
        The number of published figures in each file, and a sentence on each that differs.
    """
    counts, differences = {}, list[str]()
    for name, content in recomputed.items():
        path = require_file(bundle / REPLICATION / "published" / name)
        published = dict(_numbers(read_json(path, dict[str, Any])))
        counts[name] = len(published)
        differences += _differences(name, published, dict(_numbers(content)))
        write_json(folder / name, content)
    return counts, differences


def _contradictions(bundle: Path, materials: Materials, texts: Mapping[str, Text]) -> Iterator[str]:
    """Yield a sentence for each table that does not follow from the answers and rulings."""
    tables = {
        name: read_jsonl(path, dict[str, Any])
        for name in ("items", "annotations", "rulings")
        if (path := bundle / f"{name}.jsonl").exists()
    }
    items, expected = tables["items"], {}
    if set(materials.answers["item"]) == texts.keys() and len(items) == len(texts):
        rows = item_rows(
            materials.answers, materials.rulings, materials.book, texts, with_text=True
        )
        expected = {row["ID"]: row for row in rows}
    if not expected or any(not row.items() <= expected[row["ID"]].items() for row in items):
        yield "items.jsonl: does not follow from the answers and rulings."
    for name, rows in tables.items():
        for path in bundle / f"{name}.csv", bundle / f"{name}.parquet":
            if rows and path.exists() and not _holds(path, rows):
                yield f"{path.name}: does not hold the same as {name}.jsonl."
    semeval = bundle / "semeval.txt"
    if semeval.exists() and expected:
        written = semeval_text([expected[row["ID"]] for row in items])
        if semeval.read_text("utf-8", errors="replace") != written:
            yield f"{semeval.name}: does not follow from the answers and rulings."


def _holds(path: Path, rows: BenchmarkRows) -> bool:
    """Return whether the CSV or Parquet file at `path` has just these `rows`."""

    def cells(text: str) -> list[list[str]]:
        # Releases may differ in the cells that they put an apostrophe before.
        lines = csv.reader(io.StringIO(text, newline=None))
        return [[cell.lstrip("'") for cell in line] for line in lines]

    try:
        if path.suffix == ".parquet":
            return bool(pq.read_table(path).to_pylist() == rows)
        written = csv_text(list(rows[0]), (row.values() for row in rows))
        found = path.read_text("utf-8-sig", errors="replace")
        return found == written or cells(found) == cells(written)
    except (OSError, pa.ArrowException, csv.Error):
        return False


def _sections(
    folder: Path, materials: Materials, found: PublishedFigures, texts: Mapping[str, Text]
) -> list[ReportSection]:
    """Return the report's sections on the estimates, which are written too, and the evaluation."""
    sections, estimates_folder = [], folder / "estimates"
    if found.estimates:
        whole, *splits = found.estimates
        stored = StoredEstimates(whole, splits)
        write_estimates(stored, estimates_folder, folder / "estimates.html", None)
        sections.append(estimates_section(stored, estimates_folder))
    scale = materials.book.scale
    if found.evaluation and (section := evaluation_section(found.evaluation, scale, texts)):
        sections.append(section)
    return sections


def _differences(
    file: str, published: Mapping[str, float], recomputed: Mapping[str, float]
) -> Iterator[str]:
    for key, then in published.items():
        now = recomputed.get(key, math.nan)
        if not math.isclose(then, now, abs_tol=TOLERANCE):
            yield f"{file}: {key} is {then:.6g} as published, and {now:.6g} here."


def _numbers(content: Any, key: str = "") -> Iterator[tuple[str, float]]:
    """Yield each number in `content` with its path. Wording may change, so is not compared."""
    if isinstance(content, dict):
        for name, value in content.items():
            if name != "format":
                yield from _numbers(value, f"{key}.{name}".lstrip("."))
    elif isinstance(content, list | tuple):
        for index, value in enumerate(content):
            yield from _numbers(value, f"{key}[{index}]")
    elif isinstance(content, int | float):
        yield key, float(content)

"""Recomputing the figures of a replication package, and comparing them with the published ones."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
from discovery.publishing.materials import MANIFEST, Materials, PublishedFigures, require_file
from discovery.publishing.provenance import package_versions
from discovery.report.agreement import Edition, write_report
from discovery.report.benchmark import BenchmarkRows, item_rows, semeval_text
from discovery.report.estimates import estimates_section, write_estimates
from discovery.report.evaluation import evaluation_section
from discovery.store.folder import REPLICATION
from discovery.store.results import StoredEstimates


@dataclass(frozen=True)
class Replication:
    """The outcome of checking a replication package.

    Attributes:
        figures: The number of figures in each file of `published/`.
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


def replicate(bundle: Path, output: Path | None) -> Replication:
    """Check the package in `bundle`. `Study.replicate` describes the arguments and the result."""
    if (bundle / MANIFEST).is_file():  # the package itself was named
        bundle = bundle.resolve().parent
    materials = Materials.read(bundle)
    texts = {
        row.ID: Text(item=row.ID, source_id=row.source_id, text=row.Tweet, context=row.context)
        for row in read_jsonl(require_file(bundle / "items.jsonl"), _BenchmarkItem)
    }
    folder = output or Path("outputs", f"{bundle.resolve().name}-replicated")
    if (folder / "run.json").exists():
        raise InputError(f"{folder}: is a study's folder. Name another with --output.")
    found = materials.figures({item: text.text for item, text in texts.items()})

    counts: dict[str, int] = {}
    altered = list(_contradictions(bundle, materials, texts))
    if materials.settings.has_checksums or (bundle / CHECKSUMS).exists():
        require_file(bundle / CHECKSUMS)
        altered = [*altered_files(bundle), *altered]
    else:
        published_files = (path.name for path in (bundle / REPLICATION).glob("published/*.json"))
        extra = sorted(set(published_files) - found.by_file().keys())
        altered += [f"{REPLICATION}/published/{name}: is from another export." for name in extra]
    differences = list(altered)
    for name, content in found.by_file().items():
        path = require_file(bundle / REPLICATION / "published" / name)
        published = dict(_numbers(read_json(path, dict[str, Any])))
        counts[name] = len(published)
        differences += _differences(name, published, dict(_numbers(content)))
        write_json(folder / name, content)

    wrote = _write_report(folder, materials, found, texts)
    installed = package_versions()
    versions = [
        f"{name} {installed.get(name, 'is missing')} (the study had {number})"
        for name, number in materials.settings.versions.items()
        if installed.get(name) != number
    ]
    return Replication(counts, differences, versions, wrote, altered)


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


def _write_report(
    folder: Path, materials: Materials, found: PublishedFigures, texts: Mapping[str, Text]
) -> list[Path]:
    sections, estimates_folder = [], folder / "estimates"
    if found.estimates:
        whole, *splits = found.estimates
        stored = StoredEstimates(whole, splits)
        write_estimates(stored, estimates_folder, folder / "estimates.html", None)
        sections.append(estimates_section(stored, estimates_folder))
    scale = materials.book.scale
    if found.evaluation and (section := evaluation_section(found.evaluation, scale, texts)):
        sections.append(section)
    ids = Particulars(
        source_ids={item: text.source_id for item, text in texts.items()},
        contexts={item: text.context for item, text in texts.items()},
    )
    return write_report(
        Agreement(with_particulars(target, ids) for target in found.agreement.targets),
        folder,
        sections=sections,
        edition=Edition(scope="replicated", simulated=materials.settings.simulated),
    )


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

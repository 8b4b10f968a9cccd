"""Recompute every figure of a replication package, and hold each against the published one."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from discovery.agreement.disputes import Particulars
from discovery.agreement.figures import TOLERANCE
from discovery.agreement.results import Agreement
from discovery.agreement.target import with_particulars
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.stored import read_json, read_jsonl, write_json
from discovery.publishing.materials import MANIFEST, PACKAGE, Figures, Materials, present
from discovery.publishing.provenance import package_versions
from discovery.report.agreement import Edition, write_report
from discovery.report.estimates import Stored, estimates_section, write_estimates
from discovery.report.evaluation import evaluation_section


@dataclass(frozen=True)
class Replication:
    figures: dict[str, int]
    """How many each file of `published/` holds."""
    differences: list[str]
    """Empty if all of them came out the same."""
    versions: list[str]
    """The packages that are installed in another version than the study had."""
    wrote: list[Path]


@dataclass(frozen=True)
class _Item:
    ID: str
    source_id: str
    Tweet: str = ""


def replicate(benchmark: Path, output: Path | None) -> Replication:
    """Recompute the figures of a folder from `export(replication=True)`. It needs no study."""
    bundle = Path(benchmark)
    bundle = bundle.resolve().parent if (bundle / MANIFEST).is_file() else bundle
    materials = Materials.read(bundle)
    texts = {
        row.ID: Text(item=row.ID, source_id=row.source_id, text=row.Tweet)
        for row in read_jsonl(present(bundle / "items.jsonl"), _Item)
    }
    found = materials.figures({item: text.text for item, text in texts.items()})
    folder = Path(output or Path("outputs", f"{bundle.resolve().name}-replicated"))
    if (folder / "run.json").exists():
        raise InputError(f"{folder}: is a study's folder. Name another with --output.")

    figures, differences = {}, []
    for name, content in found.by_file().items():
        published = read_json(present(bundle / PACKAGE / "published" / name), dict[str, Any])
        then, now = dict(_numbers(published)), dict(_numbers(content))
        figures[name] = len(then)
        differences += [
            f"{name}: {key} is {value:.6g} as published, and {now.get(key, math.nan):.6g} here."
            for key, value in then.items()
            if not math.isclose(value, now.get(key, math.nan), abs_tol=TOLERANCE)
        ]
        write_json(folder / name, content)

    wrote = _write_report(folder, materials, found, texts)
    here = package_versions()
    versions = [
        f"{name} {here.get(name, 'is missing')} (the study had {number})"
        for name, number in materials.settings.versions.items()
        if here.get(name) != number
    ]
    return Replication(figures, differences, versions, wrote)


def _write_report(
    folder: Path, materials: Materials, found: Figures, texts: Mapping[str, Text]
) -> list[Path]:
    sections, files = [], folder / "estimates"
    for own in found.estimates:
        write_estimates(own, files, folder / "estimates.html")
    if found.estimates:
        whole, *splits = found.estimates
        sections.append(estimates_section(Stored(whole, splits), files))
    if found.evaluation:
        sections += filter(
            None, [evaluation_section(found.evaluation, materials.book.scale, texts)]
        )
    ids = Particulars(source_ids={item: text.source_id for item, text in texts.items()})
    return write_report(
        Agreement(with_particulars(target, ids) for target in found.agreement.targets),
        folder,
        sections=sections,
        edition=Edition(scope="replicated", simulated=materials.settings.simulated),
    )


def _numbers(content: Any, key: str = "") -> Iterator[tuple[str, float]]:
    """Each with its place. Wording may change between releases, so it is not compared."""
    if isinstance(content, dict):
        for name, value in content.items():
            yield from _numbers(value, f"{key}.{name}".lstrip(".")) if name != "format" else ()
    elif isinstance(content, list | tuple):
        for index, value in enumerate(content):
            yield from _numbers(value, f"{key}[{index}]")
    elif isinstance(content, int | float):
        yield key, float(content)

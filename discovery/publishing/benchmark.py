"""Writing the two-layer benchmark: its tables, codebook and data card."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from discovery import __version__
from discovery.files.atomic import replacing_folder, write_bytes, write_text, writing
from discovery.files.stored import FORMAT, write_json, write_jsonl
from discovery.files.tables.writer import csv_text
from discovery.files.templates import render
from discovery.files.text import file_hash
from discovery.files.yaml import yaml_document
from discovery.progress import log
from discovery.publishing.checksums import (
    CARD,
    cards_in,
    files_in,
    publishers_files,
    write_checksums,
)
from discovery.publishing.contents import describe_export
from discovery.publishing.materials import Materials, has_package
from discovery.publishing.package import Publication, with_pseudonyms_if_chosen, write_package
from discovery.ratings.datasets import DATASET
from discovery.report import benchmark
from discovery.store.editable import numbered
from discovery.store.folder import REPLICATION, Folder
from discovery.store.results import record_export


def write_benchmark(publication: Publication, bundle: Path) -> Path:
    """Replace the benchmark in `bundle` with `publication`, log what it holds, and return it.

    The caller holds the study's lock.
    """
    [publication] = with_pseudonyms_if_chosen([publication])

    def write(staging: Path) -> None:
        write_data(staging, publication)
        if publication.replication:
            write_package(staging / REPLICATION, publication)

    kept = replace_export(publication.snapshot.folder, bundle, write)
    record_export(publication.scored, bundle)
    for line in describe_export(publication, kept):
        log.info("%s", line)
    return bundle


def replace_export(folder: Folder, bundle: Path, write: Callable[[Path], None]) -> list[str]:
    """Replace an export whole, and keep what its publisher has added or edited.

    Args:
        folder: The study's or project's folder, which records each data card as it was written.
        bundle: The export's folder.
        write: Writes the new export into an empty folder.

    Returns:
        The names of the publisher's files that were kept.
    """

    def key(name: str) -> str:
        return (bundle / name).relative_to(folder.path).as_posix()

    written = folder.record().written
    with replacing_folder(bundle) as staging:
        write(staging)
        if has_package(staging):
            write_checksums(staging)
        cards = {name: file_hash(staging / name) for name in cards_in(staging)}
        with writing(bundle):
            unedited = {
                name
                for name in cards_in(bundle)
                if file_hash(bundle / name) in (written.get(key(name)), cards.get(name))
            }
            kept = list(_keep_publishers_files(bundle, staging, unedited))
    with folder.recording() as record:
        record.written |= {key(name): checksum for name, checksum in cards.items()}
    return kept


def write_data(bundle: Path, publication: Publication) -> benchmark.BenchmarkRows:
    """Write the benchmark of `publication` into the empty `bundle`, and return its items."""
    materials, text = publication.materials, publication.choices.text
    answers, book, rulings = materials.answers, materials.book, materials.rulings
    items = benchmark.item_rows(
        answers,
        rulings,
        book,
        publication.snapshot.texts,
        with_text=text,
        with_ids=publication.with_ids,
    )
    _write_table(bundle, "items", items)
    _write_table(bundle, "annotations", benchmark.annotation_rows(answers, book))
    _write_table(bundle, "rulings", rulings.to_dict("records"))
    if text:
        write_text(bundle / "semeval.txt", benchmark.semeval_text(items))
    frozen = book.model_dump(mode="json", exclude_none=True)
    write_text(bundle / "codebook.yaml", yaml_document(frozen))
    write_json(bundle / DATASET, _description(materials))
    card = render(
        "data_card.md",
        book=book,
        settings=materials.settings,
        rulings=rulings,
        items=items,
        annotators=answers["annotator"].nunique(),
        text=text,
        version=__version__,
        replication=publication.replication,
    )
    write_text(bundle / CARD, card)
    return items


def _write_table(bundle: Path, name: str, rows: benchmark.BenchmarkRows) -> None:
    """Write `rows` in three formats, if there are any."""
    if rows:
        write_text(bundle / f"{name}.csv", csv_text(list(rows[0]), (row.values() for row in rows)))
        write_jsonl(bundle / f"{name}.jsonl", rows)
        write_bytes(bundle / f"{name}.parquet", benchmark.parquet_bytes(rows))


def _keep_publishers_files(bundle: Path, staging: Path, unedited: set[str]) -> Iterator[str]:
    """Copy what the publisher has added to `bundle`, such as a licence, and yield each name."""
    own = publishers_files(bundle) - files_in(staging) - unedited
    edited = cards_in(bundle) - own - unedited
    only_exported = _folders_of(files_in(bundle)) - _folders_of(own)

    def keep(source: str, destination: str) -> None:
        if Path(source).relative_to(bundle).as_posix() in own:
            with suppress(OSError):  # quicker than a copy, for a clone's history
                os.link(source, destination)
                return
            shutil.copy2(source, destination)

    def exported_folders(folder: str, names: list[str]) -> list[str]:
        paths = {name: Path(folder, name).relative_to(bundle).as_posix() for name in names}
        return [name for name in names if paths[name] in only_exported]

    if own:
        shutil.copytree(
            bundle,
            staging,
            symlinks=True,
            ignore=exported_folders,
            copy_function=keep,
            dirs_exist_ok=True,
        )
    yield from sorted(name for name in own if not name.startswith(".git/"))
    for card in sorted(edited):
        copy = next(path for path in numbered(staging / card, "edited") if not path.exists())
        shutil.copy2(bundle / card, copy)
        log.warning("%s had been edited. Your copy is kept as %s.", bundle / card, copy.name)
        yield copy.relative_to(staging).as_posix()


def _folders_of(files: Iterable[str]) -> set[str]:
    return {folder.as_posix() for name in files for folder in Path(name).parents}


def _description(materials: Materials) -> dict[str, Any]:
    """Return what `discovery agreement` needs, beside the answers, to rebuild the figures."""
    book, settings = materials.book, materials.settings
    return {
        "format": FORMAT,
        "target": book.target,
        "categories": book.categories,
        "scale": book.level,
        **({"off_scale": book.scale.off_scale} if book.scale.off_scale else {}),
        "poles": book.poles.model_dump() if book.poles else None,
        "dimensions": {dimension.id: dimension.name for dimension in book.dimensions},
        "seed": settings.seed,
        "answers": "annotations.jsonl",
        "facts": settings.facts,
        "disclosures": settings.disclosures,
    }

"""Writing the two-layer benchmark: its tables, codebook and data card."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from discovery import __version__
from discovery.files.atomic import replacing_folder, write_bytes, write_text, writing
from discovery.files.stored import FORMAT, write_json, write_jsonl
from discovery.files.tables.writer import csv_text
from discovery.files.templates import render
from discovery.files.text import file_hash, text_hash
from discovery.files.yaml import yaml_document
from discovery.progress import log
from discovery.publishing.checksums import CARD, files_in, publishers_files, write_checksums
from discovery.publishing.choices import ExportChoices
from discovery.publishing.contents import describe_export
from discovery.publishing.materials import MANIFEST, Materials
from discovery.publishing.package import Publication, gather_publication, write_package
from discovery.ratings.scoring import DATASET
from discovery.report import benchmark
from discovery.store.editable import numbered
from discovery.store.folder import BENCHMARK, BENCHMARK_NO_TEXT, REPLICATION
from discovery.store.results import record_export
from discovery.store.scored_answers import ScoredAnswers


def write_benchmark(scored: ScoredAnswers, choices: ExportChoices, *, replication: bool) -> Path:
    """Replace the benchmark whole, log what it holds, and return its folder.

    Args:
        scored: The answers to publish. The caller holds their study's lock.
        choices: What is published beside them.
        replication: Add the replication package. One that is there already is updated in any case.
    """
    folder = scored.snapshot.folder
    bundle = scored.results / (BENCHMARK if choices.text else BENCHMARK_NO_TEXT)
    replication = replication or (bundle / REPLICATION / MANIFEST).exists()
    publication = gather_publication(scored, choices, replication=replication)
    card_key = (bundle / CARD).relative_to(folder.path).as_posix()
    with replacing_folder(bundle) as staging:
        card = _write_data(staging, publication)
        if replication:
            write_package(staging / REPLICATION, publication)
            write_checksums(staging)
        unedited = folder.record().written.get(card_key), text_hash(card)
        is_edited = (bundle / CARD).exists() and file_hash(bundle / CARD) not in unedited
        with writing(bundle):
            kept = list(_keep_publishers_files(bundle, staging, with_card=is_edited))
    with folder.recording() as record:
        record.written[card_key] = text_hash(card)
    record_export(scored, bundle)
    for line in describe_export(publication, kept):
        log.info("%s", line)
    return bundle


def _write_data(bundle: Path, publication: Publication) -> str:
    """Write the benchmark's own files into the empty `bundle`, and return the data card."""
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
    return card


def _write_table(bundle: Path, name: str, rows: benchmark.BenchmarkRows) -> None:
    """Write `rows` in three formats, if there are any."""
    if rows:
        write_text(bundle / f"{name}.csv", csv_text(list(rows[0]), (row.values() for row in rows)))
        write_jsonl(bundle / f"{name}.jsonl", rows)
        write_bytes(bundle / f"{name}.parquet", benchmark.parquet_bytes(rows))


def _keep_publishers_files(bundle: Path, staging: Path, *, with_card: bool) -> Iterator[str]:
    """Copy what the publisher has added to `bundle`, such as a licence, and yield each name."""
    own = publishers_files(bundle) - files_in(staging)

    def keep(source: str, destination: str) -> None:
        if Path(source).relative_to(bundle).as_posix() in own:
            with suppress(OSError):  # quicker than a copy, for a clone's history
                os.link(source, destination)
                return
            shutil.copy2(source, destination)

    if own:
        shutil.copytree(bundle, staging, symlinks=True, copy_function=keep, dirs_exist_ok=True)
    yield from sorted(name for name in own if not name.startswith(".git/"))
    if with_card:
        copy = next(path for path in numbered(staging / CARD, "edited") if not path.exists())
        shutil.copy2(bundle / CARD, copy)
        log.warning("%s had been edited. Your copy is kept as %s.", bundle / CARD, copy.name)
        yield copy.name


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

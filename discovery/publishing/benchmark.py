"""Writing the two-layer benchmark: its tables, codebook and data card."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from discovery import __version__
from discovery.codebook.model import Codebook
from discovery.files.atomic import write_bytes, write_text
from discovery.files.stored import FORMAT, write_json, write_jsonl
from discovery.files.tables.writer import csv_text
from discovery.files.templates import render
from discovery.files.yaml import yaml_document
from discovery.publishing.materials import MANIFEST
from discovery.publishing.package import write_package
from discovery.publishing.redaction import Redactor
from discovery.ratings.scoring import DATASET
from discovery.report import benchmark
from discovery.store.editable import write_keeping_edits
from discovery.store.folder import BENCHMARK, BENCHMARK_NO_TEXT, REPLICATION
from discovery.store.results import package_fingerprint
from discovery.store.scored_answers import ScoredAnswers


def write_benchmark(scored: ScoredAnswers, *, text: bool, replication: bool) -> Path:
    """Write the benchmark, and return its folder. The caller holds the study's lock.

    Args:
        scored: The answers to publish.
        text: Include the texts. Without them, the annotators also get pseudonyms.
        replication: Add the replication package. One that is there already is updated in any case.
    """
    snapshot, folder = scored.snapshot, scored.snapshot.folder
    bundle = scored.results / (BENCHMARK if text else BENCHMARK_NO_TEXT)
    package = bundle / REPLICATION
    replication = replication or (package / MANIFEST).exists()
    answers, book, rulings = scored.answers.frame, scored.answers.codebook, scored.rulings
    redactor = None
    if not text:
        redactor = Redactor((known.text for known in snapshot.texts.values()), book.target)
        book = redactor.codebook(book)
        scored = replace(scored, disclosures=redactor.redact(scored.disclosures))
        [answers] = benchmark.with_pseudonyms([answers])
        rulings = rulings.drop(columns="reason")  # a reason may quote the text or name an annotator
    items = benchmark.item_rows(answers, scored.rulings, book, snapshot.texts, with_text=text)
    card = render(
        "data_card.md",
        book=book,
        scored=scored,
        items=items,
        annotators=answers["annotator"].nunique(),
        text=text,
        version=__version__,
        replication=replication,
    )
    _write_table(bundle, "items", items)
    _write_table(bundle, "annotations", benchmark.annotation_rows(answers, book))
    _write_table(bundle, "rulings", rulings.to_dict("records"))
    if text:
        write_text(bundle / "semeval.txt", benchmark.semeval_text(items))
    frozen = book.model_dump(mode="json", exclude_none=True)
    write_text(bundle / "codebook.yaml", yaml_document(frozen))
    write_json(bundle / DATASET, _description(book, scored))
    if replication:
        write_package(package, scored, redactor)
        folder.record_inputs(package, package_fingerprint(snapshot))
    write_keeping_edits(folder, bundle / "README.md", card)
    folder.record_inputs(bundle, snapshot.fingerprint)
    return bundle


def _write_table(bundle: Path, name: str, rows: benchmark.BenchmarkRows) -> None:
    """Write `rows` in three formats. With no rows, remove what an earlier export wrote."""
    if not rows:
        for stale in bundle.glob(f"{name}.*"):
            stale.unlink()
        return
    write_text(bundle / f"{name}.csv", csv_text(list(rows[0]), (row.values() for row in rows)))
    write_jsonl(bundle / f"{name}.jsonl", rows)
    write_bytes(bundle / f"{name}.parquet", benchmark.parquet_bytes(rows))


def _description(book: Codebook, scored: ScoredAnswers) -> dict[str, Any]:
    """Return what `discovery agreement` needs, beside the answers, to rebuild the figures."""
    return {
        "format": FORMAT,
        "target": book.target,
        "categories": book.categories,
        "scale": book.level,
        "poles": book.poles.model_dump() if book.poles else None,
        "dimensions": {dimension.id: dimension.name for dimension in book.dimensions},
        "seed": scored.snapshot.config.sample.seed,
        "answers": "annotations.jsonl",
        "facts": scored.facts,
        "disclosures": scored.disclosures,
    }

"""Write the two-layer benchmark: tables, codebook and data card."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from discovery import __version__
from discovery.codebook.model import Codebook
from discovery.config import Config
from discovery.files.atomic import write_bytes, write_text
from discovery.files.stored import FORMAT, write_json, write_jsonl
from discovery.files.tables.writer import csv_text
from discovery.files.templates import render
from discovery.files.yaml import yaml_document
from discovery.progress import working
from discovery.publishing.materials import MANIFEST, PACKAGE
from discovery.publishing.package import write_package
from discovery.publishing.redaction import Redactor
from discovery.ratings.scoring import DATASET
from discovery.report import benchmark
from discovery.store.editable import write_keeping_edits
from discovery.store.folder import Folder
from discovery.store.scored_answers import ScoredAnswers, read_scored_answers
from discovery.store.snapshot import Snapshot
from discovery.study.score import with_origins


@working("Writing the benchmark")
def export(
    config: Config,
    folder: Folder,
    *,
    text: bool = True,
    rounds: Sequence[str] | None = None,
    codebook: int | None = None,
    replication: bool = False,
) -> Path:
    """Write the benchmark and return its folder. Without `text`, annotators get pseudonyms too.

    `replication` adds how the study was made, and all that `replicate` needs. A package that is
    there already is kept up to date.
    """
    with Snapshot.locked(config, folder) as snapshot:
        basis = with_origins(read_scored_answers(snapshot, rounds, codebook, needs_texts=True))
    bundle = basis.results / ("benchmark" if text else "benchmark-no-text")
    replication = replication or (bundle / PACKAGE / MANIFEST).exists()
    answers, book, texts = basis.answers.frame, basis.answers.codebook, folder.texts()
    redact = None if text else Redactor((known.text for known in texts.values()), book.target)
    if redact:
        book, basis = redact.codebook(book), replace(basis, disclosures=redact(basis.disclosures))
        [answers] = benchmark.with_pseudonyms([answers])
    items = benchmark.item_rows(answers, basis.rulings, book, texts, with_text=text)
    annotations = benchmark.annotation_rows(answers, book)
    # A reason may quote the text or name an annotator.
    rulings = basis.rulings if text else basis.rulings.drop(columns="reason")
    tables = {"items": items, "annotations": annotations, "rulings": rulings.to_dict("records")}
    card = render(
        "data_card.md",
        book=book,
        basis=basis,
        items=items,
        annotators=answers["annotator"].nunique(),
        text=text,
        version=__version__,
        replication=replication,
    )
    with folder.lock():
        for name, rows in tables.items():
            if not rows:
                for stale in bundle.glob(f"{name}.*"):
                    stale.unlink()
                continue
            write_text(bundle / f"{name}.csv", csv_text([*rows[0]], (r.values() for r in rows)))
            write_jsonl(bundle / f"{name}.jsonl", rows)
            write_bytes(bundle / f"{name}.parquet", benchmark.parquet_bytes(rows))
        if text:
            write_text(bundle / "semeval.txt", benchmark.semeval_text(items))
        frozen = book.model_dump(mode="json", exclude_none=True)
        write_text(bundle / "codebook.yaml", yaml_document(frozen))
        write_json(bundle / DATASET, _description(book, basis, config.sample.seed))
        if replication:
            write_package(bundle / PACKAGE, config, folder, basis, redact)
        write_keeping_edits(folder, bundle / "README.md", card)
    return bundle


def _description(book: Codebook, basis: ScoredAnswers, seed: int) -> dict[str, Any]:
    """What `discovery agreement` needs, beside the answers, to rebuild the study's figures."""
    return {
        "format": FORMAT,
        "target": book.target,
        "categories": book.categories,
        "scale": book.level,
        "poles": book.poles and book.poles.model_dump(),
        "dimensions": {dimension.id: dimension.name for dimension in book.dimensions},
        "seed": seed,
        "answers": "annotations.jsonl",
        "facts": basis.facts,
        "disclosures": basis.disclosures,
    }

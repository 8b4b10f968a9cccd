"""The `init` stage, which writes a config for the user's corpus or copies the example study."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from discovery.config import CorpusSettings, ModelSettings
from discovery.corpus.columns import Corpus, open_corpus
from discovery.corpus.rows import check_rows
from discovery.errors import InputError, listing
from discovery.files.atomic import write_bytes, write_text
from discovery.files.tables import Frame, Origin, TableOptions, read_table
from discovery.files.tables.cells import as_texts
from discovery.files.templates import render, shipped
from discovery.files.text import read_text
from discovery.models.endpoint import resolve
from discovery.names import fold
from discovery.progress import log
from discovery.store.folder import relative_path

_TARGET_COLUMNS = ("target", "topic")


def write_config(
    origin: Origin,
    target: str,
    path: Path,
    *,
    text: str | None,
    header_row: int | None,
    model: str | None,
    context: str | Sequence[str] = (),
    weight: str | None = None,
    cluster: str | None = None,
) -> Path:
    """Write a commented config that names the columns found in the corpus.

    A DataFrame is saved beside it, since later stages read the corpus again. `Study.init` describes
    the arguments. The result is the config's `path`.
    """
    for flag, name in [("--weight", weight), ("--cluster", cluster)]:
        if name is not None and not name.strip():
            raise InputError(f"{flag} is empty. Name a column of the corpus.")
    if not target.strip():
        raise InputError("--target is empty. Say what the texts take a stance on.")
    if path.exists():
        raise InputError(f"{path}: already exists. Name another file with -o, or delete it.")
    if model is not None:
        if not model.strip():
            raise InputError("--model is empty. Name `chatbot`, `local` or provider/name.")
        resolve(ModelSettings(name=model))
    corpus_path = _saved(origin, path) if isinstance(origin, Frame) else origin
    settings = CorpusSettings(
        path=corpus_path,
        text=text,
        header_row=header_row,
        context=tuple(as_texts(context)),
        weight=weight,
        cluster=cluster,
    )
    corpus = open_corpus(settings, flags=True)
    check_rows(corpus, settings)
    files = corpus.files.values() or [corpus]
    config = render(
        "config.yaml",
        target=target.strip(),
        path=relative_path(corpus_path, path.parent),
        columns=corpus.source.columns,
        # Files that call these columns by different names are left to detection.
        text=corpus.text if len({file.text for file in files}) == 1 else None,
        id=corpus.id if len({file.id for file in files}) == 1 else None,
        context=corpus.context,
        weight=corpus.weight,
        cluster=corpus.cluster,
        model=model,
        model_choices=render("model_choices.txt"),
        where=_target_column(corpus, target),
    )
    if header_row is not None:
        config = config.replace("\ncorpus:\n", f"\ncorpus:\n  header_row: {header_row}\n", 1)
    ids = f"their ids in {corpus.id!r}" if corpus.id else "and will be known by row number"
    log.info("The texts are in column %r, %s.", corpus.text, ids)
    return write_text(path, config)


def copy_example(folder: Path) -> Path:
    """Copy the example study to `folder`, and return its config. Results go to `outputs/` there."""
    names = ("study.yaml", "corpus.csv", "positions.csv", "simulate.py")
    files = {folder / name: read_text(shipped("configs", "example", name)) for name in names}
    config = folder / names[0]
    files[config] = re.sub(r"(?m)^output: .*\n", "", files[config])
    for path, content in files.items():
        if path.exists() and read_text(path) != content:
            raise InputError(f"{path}: already exists, and differs. Name another folder.")
    for path, content in files.items():
        write_text(path, content)
    return config


def _saved(frame: Frame, config: Path) -> Path:
    path = config.with_name(f"{config.stem}-corpus.parquet")
    table = read_table(frame, TableOptions(replace_broken=True))
    content = pd.DataFrame(table.cells, dtype=str).to_parquet(index=False)
    if path.exists() and path.read_bytes() != content:
        raise InputError(f"{path}: already exists, and differs. Name another config, or delete it.")
    return write_bytes(path, content)


def _target_column(corpus: Corpus, target: str) -> str | None:
    """Return the column of `corpus` that marks the rows about `target`, if it has one."""
    column = next(filter(None, map(corpus.source.find, _TARGET_COLUMNS)), None)
    if column is None:
        return None
    values: dict[str, None] = {}
    for batch in corpus.source.batches([column]):
        values.update(dict.fromkeys(batch.columns[0]))
        if fold(target) in map(fold, set(batch.columns[0])):
            log.info("Only the rows whose %r is the target will be used.", column)
            return column
    if len(values) > 1:
        log.warning(
            "Column %r holds %s, and not this target. To use only some rows, set `where`.",
            column,
            listing(values),
        )
    return None

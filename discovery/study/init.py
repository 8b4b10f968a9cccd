"""The `init` stage, which writes a config for the user's corpus or copies the example study."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from discovery.config import CorpusSettings, ModelSettings
from discovery.corpus.columns import Corpus, open_corpus
from discovery.corpus.rows import check_rows
from discovery.errors import InputError, listing
from discovery.files.atomic import write_bytes, write_text
from discovery.files.tables import Frame, TableOptions, read_table
from discovery.files.tables.cells import as_texts
from discovery.files.templates import render, shipped
from discovery.files.text import read_text
from discovery.models.endpoint import resolve
from discovery.names import fold
from discovery.progress import log
from discovery.store.folder import File, relative_path

_TARGET_COLUMNS = ("target", "topic")


@dataclass(frozen=True)
class NewCorpus:
    """A corpus that has no config yet, with the `model` that its config is to name.

    Attributes:
        path: Its file, folder or pattern.
        header_row: The row that names its columns, if the user has said.
    """

    path: Path
    corpus: Corpus
    header_row: int | None
    model: str | None

    @classmethod
    def open(
        cls,
        given: File | pd.DataFrame,
        config: Path,
        *,
        text: str | None = None,
        header_row: int | None = None,
        model: str | None = None,
        context: str | Sequence[str] = (),
        weight: str | None = None,
        cluster: str | None = None,
    ) -> Self:
        """Find the columns of the corpus `given`. `Study.init` describes the arguments.

        A DataFrame is saved beside the `config`, since later stages read the corpus again.
        """
        for flag, name in [("--weight", weight), ("--cluster", cluster)]:
            if name is not None and not name.strip():
                raise InputError(f"{flag} is empty. Name a column of the corpus.")
        if config.exists():
            raise InputError(f"{config}: already exists. Name another file with -o, or delete it.")
        if model is not None:
            if not model.strip():
                raise InputError("--model is empty. Name `chatbot`, `local` or provider/name.")
            resolve(ModelSettings(name=model))
        path = _saved(Frame(given), config) if isinstance(given, pd.DataFrame) else Path(given)
        settings = CorpusSettings(
            path=path,
            text=text,
            header_row=header_row,
            context=tuple(as_texts(context)),
            weight=weight,
            cluster=cluster,
        )
        corpus = open_corpus(settings, flags=True)
        check_rows(corpus, settings)
        ids = f"their ids in {corpus.id!r}" if corpus.id else "and will be known by row number"
        log.info("The texts are in column %r, %s.", corpus.text, ids)
        return cls(path, corpus, header_row, model)

    @property
    def target_column(self) -> str | None:
        """The column that is called as columns of targets usually are, if there is one."""
        return next(filter(None, map(self.corpus.source.find, _TARGET_COLUMNS)), None)

    def config_text(self, target: str, column: str | None, folder: Path) -> str:
        """Return a commented config for `folder`, on the rows whose `column` is the `target`."""
        corpus = self.corpus
        files = corpus.files.values() or [corpus]
        config = render(
            "config.yaml",
            target=target.strip(),
            path=relative_path(self.path, folder),
            columns=corpus.source.columns,
            # Files that call these columns by different names are left to detection.
            text=corpus.text if len({file.text for file in files}) == 1 else None,
            id=corpus.id if len({file.id for file in files}) == 1 else None,
            context=corpus.context,
            weight=corpus.weight,
            cluster=corpus.cluster,
            model=self.model,
            model_choices=render("model_choices.txt"),
            where=column,
        )
        if self.header_row is None:
            return config
        return config.replace("\ncorpus:\n", f"\ncorpus:\n  header_row: {self.header_row}\n", 1)


def write_config(new: NewCorpus, target: str, path: Path) -> Path:
    """Write the config of a study of `target` in the `new` corpus to `path`, and return that."""
    if not target.strip():
        raise InputError("--target is empty. Say what the texts take a stance on.")
    return write_text(path, new.config_text(target, _column_of(new, target), path.parent))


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


def _column_of(new: NewCorpus, target: str) -> str | None:
    """Return the column of the `new` corpus that marks the rows about `target`, if it has one."""
    corpus, column = new.corpus, new.target_column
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

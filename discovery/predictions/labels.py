"""`labels/`: a model's labels on every row of the corpus, as Parquet files."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import BaseModel

from discovery.codebook.model import Codebook
from discovery.corpus.rows import CorpusRow
from discovery.errors import InputError
from discovery.estimation.evidence import Codes, chance_column
from discovery.files.atomic import write_bytes, writing
from discovery.files.stored import FORMAT, read_json, write_json
from discovery.names import fold

PART_ROWS = 2048
_PARTS = "part-*.parquet"


class Labels(NamedTuple):
    """One question's labels on some texts."""

    codes: Codes
    chances: NDArray[np.float32]
    """A column for each answer; NaN where there is no label."""

    @classmethod
    def blank(cls, texts: int, answers: int) -> "Labels":
        return cls(np.full(texts, -1, np.int16), np.full((texts, answers), np.nan, np.float32))

    def at(self, rows: NDArray[np.intp]) -> "Labels":
        """Those of some rows. Row -1 has no label."""
        found = rows >= 0
        chances = np.where(found[:, None], self.chances[rows], np.nan)
        return Labels(np.where(found, self.codes[rows], -1), chances)


class Part(NamedTuple):
    rows: Sequence[CorpusRow]
    labels: Mapping[str, Labels]
    labelled_by: Sequence[str | None]


class Classifier(BaseModel):
    """The light classifier that labelled what the language model did not read."""

    embedding_model: str
    kappa: dict[str, float | None]
    """For each question, its agreement with the language model on texts it was not trained on."""


class Manifest(BaseModel):
    """`labels/_labels.json`. Parquet readers pass over a name that starts with `_`."""

    format: int = FORMAT
    inputs: str
    """A fingerprint of all that the labels depend on."""
    labelled_by: str
    """The model, or the file of predictions."""
    outside: bool = False
    codebook: int
    meanings: dict[str, str]
    """Of the questions that were labelled."""
    read: int
    """The distinct texts that the language model read, or that the file has."""
    classifier: Classifier | None = None
    rows: int = 0
    counts: dict[str, dict[str, int]] = {}
    """For each question, the rows with each answer."""

    @property
    def missing(self) -> dict[str, int]:
        """For each question, the rows with no label: the call failed, or the file has none."""
        return {question: self.rows - sum(own.values()) for question, own in self.counts.items()}


@dataclass(frozen=True)
class LabelStore:
    path: Path

    @property
    def embeddings(self) -> Path:
        return self.path / "_embeddings"

    @property
    def _manifest(self) -> Path:
        return self.path / "_labels.json"

    def manifest(self) -> Manifest | None:
        """None until a run has finished."""
        return read_json(self._manifest, Manifest) if self._manifest.exists() else None

    def is_whole(self, manifest: Manifest) -> bool:
        return all(path.exists() for path in self._parts(manifest))

    def write(
        self, parts: Iterable[Part], columns: Sequence[str], book: Codebook, manifest: Manifest
    ) -> Manifest:
        """The earlier labels stand until all the new ones are written. `columns` name the cells."""
        staging = self.path / "_unfinished"
        shutil.rmtree(staging, ignore_errors=True)
        counts = {q: np.zeros(len(book.options(q)), int) for q in manifest.meanings}
        rows = 0
        for number, part in enumerate(parts):
            stream = pa.BufferOutputStream()
            pq.write_table(_table(part, columns, book), stream)
            write_bytes(staging / _part_name(number), stream.getvalue().to_pybytes())
            rows += len(part.rows)
            for question, (codes, _) in part.labels.items():
                counts[question] += np.bincount(codes[codes >= 0], minlength=len(counts[question]))
        named = {q: dict(zip(book.options(q), c.tolist(), strict=True)) for q, c in counts.items()}
        manifest = manifest.model_copy(update={"rows": rows, "counts": named})
        with writing(self.path):
            for old in (self._manifest, *self.path.glob(_PARTS)):
                old.unlink(missing_ok=True)
            for new in staging.glob(_PARTS):
                new.replace(self.path / new.name)
            staging.rmdir()
        write_json(self._manifest, manifest)
        return manifest

    def read(self, manifest: Manifest, book: Codebook) -> pd.DataFrame:
        """By item, the labels on the questions of `book` that still mean what they meant."""
        names = {}
        for now, then in current_questions(manifest, book).items():
            names[then] = now
            names |= {chance_column(then, o): chance_column(now, o) for o in book.options(now)}
        table = self._read(manifest, ["item", *names]).to_pandas()
        return table.drop_duplicates("item").set_index("item").rename(columns=names)

    def texts(self, manifest: Manifest, items: Sequence[str]) -> dict[str, str]:
        table = self._read(manifest, ["item", "text"], filters=[("item", "in", items)])
        return dict(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def _read(self, manifest: Manifest, columns: list[str], **options: object) -> pa.Table:
        try:
            return pq.read_table([*map(str, self._parts(manifest))], columns=columns, **options)
        except (pa.ArrowException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{self.path}: is damaged ({cause}). Delete {self._manifest.name} there, and run "
                "`discovery label` again: the model's replies are kept."
            ) from None

    def _parts(self, manifest: Manifest) -> list[Path]:
        return [self.path / _part_name(n) for n in range(-(-manifest.rows // PART_ROWS))]


def current_questions(manifest: Manifest, book: Codebook) -> dict[str, str]:
    """For each question of `book` that has labels, the id that they are stored under."""
    stored = {meaning: question for question, meaning in manifest.meanings.items()}
    return {
        name: then
        for name, question in book.questions.items()
        if (then := stored.get(question.meaning))
        and manifest.counts[then].keys() == {*book.options(name)}
    }


def stale_questions(manifest: Manifest, book: Codebook) -> list[str]:
    """Those that have no labels because of a revision. A file of predictions may lack others."""
    absent = book.questions.keys() - current_questions(manifest, book)
    return [
        q
        for q in book.questions
        if q in absent and (q in manifest.meanings or not manifest.outside)
    ]


def _part_name(number: int) -> str:
    return _PARTS.replace("*", f"{number:05}")


def _table(part: Part, columns: Sequence[str], book: Codebook) -> pa.Table:
    items, ids, texts, _, cells = zip(*part.rows, strict=True)
    words = {"item": items, "source_id": ids, "text": texts, "labelled_by": part.labelled_by}
    table = {name: pa.array(values, pa.string()) for name, values in words.items()}
    for question, (codes, chances) in part.labels.items():
        options = book.options(question)
        table[question] = pa.array(options).take(pa.array(codes, mask=codes < 0))
        for option, column in zip(options, chances.T, strict=True):
            table[chance_column(question, option)] = pa.array(
                column, pa.float32(), from_pandas=True
            )
    # A corpus's own `label` must not pass for the model's, even on a question that it left out.
    taken = {*map(fold, table), *map(fold, book.questions)}
    for name, values in zip(columns, zip(*cells, strict=True), strict=True):
        while fold(name) in taken:
            name = f"corpus_{name}"
        taken.add(fold(name))
        table[name] = pa.array(values, pa.string())
    return pa.table(table)

"""The folder `labels/`, which holds a model's labels on every row of the corpus in Parquet."""

import math
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import BaseModel

from discovery.codebook.model import Codebook
from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.files import corpus_digest
from discovery.corpus.rows import CorpusRow, in_parts, other_columns, read_rows
from discovery.errors import InputError
from discovery.estimation.evidence import chance_column
from discovery.files.atomic import remove_file, replace_path, write_bytes, writing
from discovery.files.stored import FORMAT, fingerprint, read_json, write_json
from discovery.names import fold
from discovery.predictions.table import NO_ANSWER, Labels, Predictions
from discovery.scale import Scale

PART_ROWS = 2048
_PART_PATTERN = "part-*.parquet"


class LabelledRows(NamedTuple):
    """Some rows of the corpus with their labels, which become one Parquet file.

    Attributes:
        labels: The labels of the rows, by question.
        labelled_by: For each row, `model`, `classifier`, `predictions`, or None if it has no label.
    """

    rows: Sequence[CorpusRow]
    labels: Mapping[str, Labels]
    labelled_by: Sequence[str | None]


class Classifier(BaseModel):
    """The light classifier that labelled the texts that the language model did not read.

    Attributes:
        embedding_model: The model whose embeddings it was trained on.
        kappa: For each question, its agreement with the language model on held-out texts.
    """

    embedding_model: str
    kappa: dict[str, float | None]


class Manifest(BaseModel):
    """How the labels were made, as `labels/_labels.json` stores it.

    Attributes:
        format: The version of the stored format.
        inputs: A fingerprint of everything that the labels depend on.
        labelled_by: The name of the model, or of the file of predictions.
        outside: Whether the labels came from a file of predictions.
        codebook: The codebook version that the labels were made under.
        meanings: What each question that was labelled meant in that version.
        read: The number of distinct texts that the language model read, or that the file has.
        classifier: The classifier that labelled the other texts, if there were any.
        rows: The number of the corpus's usable rows.
        counts: The number of rows, by question and then by answer.
    """

    format: int = FORMAT
    inputs: str
    labelled_by: str
    outside: bool = False
    codebook: int
    meanings: dict[str, str]
    read: int
    classifier: Classifier | None = None
    rows: int = 0
    counts: dict[str, dict[str, int]] = {}

    @property
    def missing(self) -> dict[str, int]:
        """For each question, the rows with no label: the call failed, or the file has none."""
        return {
            question: self.rows - sum(counts.values()) for question, counts in self.counts.items()
        }


class CorpusToLabel:
    """A corpus and a codebook, which turn predictions on texts into labels on rows.

    Args:
        book: The codebook whose questions the labels answer.
        settings: The config's settings for the corpus.

    Attributes:
        corpus: The open corpus.
        columns: The corpus's columns that are stored beside the labels.
    """

    def __init__(self, book: Codebook, settings: CorpusSettings) -> None:
        self.book, self.settings = book, settings
        self.corpus = open_corpus(settings)
        self.columns = other_columns(self.corpus)

    def parts(self, predictions: Predictions, labelled_by: str) -> Iterator[LabelledRows]:
        """Yield the rows in parts, with the `predictions` for their texts marked `labelled_by`."""
        all_rows = read_rows(self.corpus, self.settings, Account(), self.columns)
        for rows in in_parts(all_rows, PART_ROWS):
            positions = predictions.items.get_indexer([row.item for row in rows])
            labels = {
                question: column.take(positions).completed()
                for question, column in predictions.labels.items()
            }
            sources = [labelled_by if position >= 0 else None for position in positions]
            yield LabelledRows(rows, labels, sources)

    def fingerprint(self, *more: object) -> str:
        """Return a hash of the corpus, its settings, the codebook and any `more` inputs."""
        settings = self.settings.model_dump(exclude={"path"})
        return fingerprint(corpus_digest(self.settings), settings, self.book, *more)

    def manifest(self, predictions: Predictions, inputs: str, labelled_by: str) -> Manifest:
        """Return the manifest of `predictions`. `Manifest` describes the other arguments."""
        questions = self.book.questions
        return Manifest(
            inputs=inputs,
            labelled_by=labelled_by,
            codebook=self.book.version,
            meanings={question: questions[question].meaning for question in predictions.labels},
            read=len(predictions.items),
        )


@dataclass(frozen=True)
class LabelStore:
    """Reads and writes the folder at `path`.

    All but the labels have names that start with `_`, which Parquet readers skip.
    """

    path: Path

    @property
    def embeddings(self) -> Path:
        """The folder in which the classifier's embeddings are kept."""
        return self.path / "_embeddings"

    @property
    def _manifest_path(self) -> Path:
        return self.path / "_labels.json"

    def manifest(self) -> Manifest | None:
        """Return the stored manifest, or None if no run has finished."""
        return read_json(self._manifest_path, Manifest) if self._manifest_path.exists() else None

    def is_whole(self, manifest: Manifest) -> bool:
        """Return whether every file that `manifest` implies is there."""
        return all(path.exists() for path in self._part_paths(manifest))

    def write(
        self,
        parts: Iterable[LabelledRows],
        columns: Sequence[str],
        book: Codebook,
        manifest: Manifest,
    ) -> Manifest:
        """Replace the stored labels. The earlier ones stay until all the new ones are written.

        Args:
            parts: The labelled rows, in parts of `PART_ROWS`.
            columns: The names of the corpus's columns that the rows' cells come from.
            book: The codebook that the labels answer.
            manifest: How the labels were made.

        Returns:
            The manifest as it was stored, with the counts of rows and answers.
        """
        staging = self.path / "_unfinished"
        shutil.rmtree(staging, ignore_errors=True)
        counts = {q: np.zeros(len(book.options(q)), int) for q in manifest.meanings}
        rows = 0
        for number, part in enumerate(parts):
            stream = pa.BufferOutputStream()
            pq.write_table(_stored_table(part, columns, book), stream)
            write_bytes(staging / _part_name(number), stream.getvalue().to_pybytes())
            rows += len(part.rows)
            for question, labels in part.labels.items():
                codes = labels.codes[labels.has_answer]
                counts[question] += np.bincount(codes, minlength=len(counts[question]))
        by_answer = {
            question: dict(zip(book.options(question), numbers.tolist(), strict=True))
            for question, numbers in counts.items()
        }
        manifest = manifest.model_copy(update={"rows": rows, "counts": by_answer})
        with writing(self.path):
            if self._manifest_path.exists():
                remove_file(self._manifest_path)
            for old in list(self.path.glob(_PART_PATTERN)):
                remove_file(old)
            for new in staging.glob(_PART_PATTERN):
                replace_path(new, self.path / new.name)
            staging.rmdir()
        write_json(self._manifest_path, manifest)
        return manifest

    def predictions(self, manifest: Manifest, book: Codebook) -> Predictions:
        """Read the labels of `manifest` on the questions of `book` that mean what they meant."""
        items = pd.Index(self._read(manifest, ["item"])["item"].to_pandas())
        is_first = ~items.duplicated()
        labels = {}
        for question, stored_id in current_questions(manifest, book).items():
            options = book.options(question)
            names = [chance_column(stored_id, option) for option in options]
            table = self._read(manifest, [stored_id, *names]).filter(is_first)
            codes = pc.index_in(table[stored_id], pa.array(options)).fill_null(NO_ANSWER)
            probabilities = np.column_stack([table[name].to_numpy() for name in names])
            labels[question] = Labels(codes.to_numpy().astype(np.int16), probabilities)
        return Predictions(book.scale, items[is_first], labels)

    def read(self, manifest: Manifest, book: Codebook) -> pd.DataFrame:
        """Return `predictions(manifest, book)` in the form that estimation takes.

        It is indexed by item, and has a column for each question and for each probability.
        """
        predictions = self.predictions(manifest, book)
        columns = {"item": pa.array(predictions.items, pa.string())}
        columns |= _label_columns(predictions.labels, book.scale)
        return pa.table(columns).to_pandas().set_index("item")

    def texts(self, manifest: Manifest, items: Sequence[str]) -> dict[str, str]:
        """Return the text of each of `items`, from the files of `manifest`."""
        table = self._read(manifest, ["item", "text"], filters=[("item", "in", items)])
        return dict(zip(table["item"].to_pylist(), table["text"].to_pylist(), strict=True))

    def _read(self, manifest: Manifest, columns: list[str], **options: object) -> pa.Table:
        paths = [str(path) for path in self._part_paths(manifest)]
        try:
            return pq.read_table(paths, columns=columns, **options)
        except (pa.ArrowException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"{self.path}: is damaged ({cause}). Delete {self._manifest_path.name} there, and "
                "run `discovery label` again: the model's replies are kept."
            ) from None

    def _part_paths(self, manifest: Manifest) -> list[Path]:
        parts = math.ceil(manifest.rows / PART_ROWS)
        return [self.path / _part_name(number) for number in range(parts)]


def current_questions(manifest: Manifest, book: Codebook) -> dict[str, str]:
    """Return the stored id of each question of `book` that `manifest` has usable labels on."""
    stored_ids = {meaning: question for question, meaning in manifest.meanings.items()}
    current = {}
    for name, question in book.questions.items():
        stored_id = stored_ids.get(question.meaning)
        if stored_id and set(manifest.counts[stored_id]) == set(book.options(name)):
            current[name] = stored_id
    return current


def stale_questions(manifest: Manifest, book: Codebook) -> list[str]:
    """Return the questions of `book` that a revision has left without labels in `manifest`.

    A question that a file of predictions never answered is not stale.
    """
    current = current_questions(manifest, book)
    return [
        question
        for question in book.questions
        if question not in current and (question in manifest.meanings or not manifest.outside)
    ]


def _part_name(number: int) -> str:
    return f"part-{number:05}.parquet"


def _label_columns(labels: Mapping[str, Labels], scale: Scale) -> dict[str, pa.Array]:
    """Return a column of answers for each question, followed by its probabilities."""
    columns = {}
    for question, (codes, probabilities) in labels.items():
        options = scale.answers(question)
        columns[question] = pa.array(options).take(pa.array(codes, mask=codes == NO_ANSWER))
        for option, values in zip(options, probabilities.T, strict=True):
            name = chance_column(question, option)
            columns[name] = pa.array(values, pa.float32(), from_pandas=True)
    return columns


def _stored_table(part: LabelledRows, corpus_columns: Sequence[str], book: Codebook) -> pa.Table:
    columns = {
        "item": pa.array([row.item for row in part.rows], pa.string()),
        "source_id": pa.array([row.source_id for row in part.rows], pa.string()),
        "text": pa.array([row.text for row in part.rows], pa.string()),
        "labelled_by": pa.array(part.labelled_by, pa.string()),
    }
    columns |= _label_columns(part.labels, book.scale)
    # A corpus's own `label` must not pass for the model's, even on a question that it left out.
    taken = {fold(name) for name in [*columns, *book.questions]}
    for position, name in enumerate(corpus_columns):
        while fold(name) in taken:
            name = f"corpus_{name}"
        taken.add(fold(name))
        columns[name] = pa.array([row.cells[position] for row in part.rows], pa.string())
    return pa.table(columns)

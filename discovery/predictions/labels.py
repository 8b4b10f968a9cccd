"""The folder `labels/`, which holds the labels on every row of the corpus in Parquet.

A question's column has the best answer that is known, people's included. All that this module reads
back is the model's own.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import BaseModel

from discovery.codebook.model import Codebook
from discovery.config import CorpusSettings
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.files import corpus_digest
from discovery.corpus.rows import CorpusRow, in_parts, other_columns, read_rows
from discovery.errors import InputError
from discovery.estimation.evidence import chance_column
from discovery.files.atomic import replacing_folder, write_bytes
from discovery.files.stored import FORMAT, added_field, fingerprint, read_json, write_json
from discovery.names import claim_column, fold
from discovery.predictions.people import PeopleAnswers
from discovery.predictions.table import NO_ANSWER, Labels, Predictions

PART_ROWS = 2048
_MANIFEST = "_labels.json"


class LabelledRows(NamedTuple):
    """Some rows of the corpus with their labels, which become one Parquet file.

    Attributes:
        labels: The model's labels on the rows, by question.
        labelled_by: For each row, `model`, `classifier`, `predictions`, or None if it has no label.
    """

    rows: Sequence[CorpusRow]
    labels: Mapping[str, Labels]
    labelled_by: Sequence[str | None]


class ClassifierRecord(BaseModel):
    """The classifier that made the labels.

    Attributes:
        embedding_model: The model whose embeddings it was trained on.
        kappa: For each question, its agreement with the language model on held-out texts. It is
            empty if the language model read every text, or none.
    """

    embedding_model: str
    kappa: dict[str, float | None]


class Quality(BaseModel):
    """How good the cross-fitted labels on one question are, against people.

    Attributes:
        texts: The number of texts that people answered.
        cases: How many of those they found to address it.
        kappa: Cohen's kappa, or None if people gave every text the same answer.
        f1: On a dimension with any cases, the F1 of the answers other than N/A.
        more_answers: Whether more answers would help: `yes`, `little`, or `few cases` where there
            are too few to learn much from or to tell.
    """

    texts: int
    cases: int
    kappa: float | None
    f1: float | None
    more_answers: Literal["yes", "little", "few cases"]


class Learned(BaseModel):
    """People's answers and rulings that the labels show, and that a classifier learned from.

    Attributes:
        answers: A hash of them.
        texts: The number of texts that have any.
        simulated: Whether any of them is simulated.
        quality: How good the classifier's labels are, by question.
    """

    answers: str
    texts: int
    simulated: bool
    quality: dict[str, Quality] = {}


class Manifest(BaseModel):
    """How the labels were made, as `labels/_labels.json` stores it.

    Attributes:
        format: The version of the stored format.
        inputs: A fingerprint of everything that the labels depend on.
        labelled_by: The name of the language model or of the file of predictions, or else of the
            classifier's embedding model.
        outside: Whether the labels came from a file of predictions.
        codebook: The codebook version that the labels were made under.
        meanings: What each question that was labelled meant in that version.
        read: The number of distinct texts that the language model read, or that the file has.
        classifier: The classifier, unless the language model read every text and people none.
        rows: The number of the corpus's usable rows.
        counts: The number of rows by question, and then by the model's own answer.
        learned: What the labels have from people. It is None after `--no-learn`, and for the
            labels of earlier releases, where a question's column is the model's own.
        options: The options with which `label` makes these labels again.
    """

    format: int = FORMAT
    inputs: str
    labelled_by: str
    outside: bool = False
    codebook: int
    meanings: dict[str, str]
    read: int
    classifier: ClassifierRecord | None = None
    rows: int = 0
    counts: dict[str, dict[str, int]] = {}
    learned: Learned | None = added_field(None)
    options: tuple[str, ...] = added_field(())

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
        names = ["labelled_by", *_question_columns(book)]
        if self.corpus.context:
            names.append("context")
        if taken := [question for question in book.questions if names.count(question) > 1]:
            raise InputError(
                f"The dimension id {taken[0]!r} is also the name of another column of the labels. "
                "Give it another id in consolidation.yaml, and run `discovery finalize`."
            )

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
        settings = self.settings.text_settings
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

    The manifest's name starts with `_`, so that Parquet readers skip it.
    """

    path: Path

    @property
    def embeddings(self) -> Path:
        """The file of the classifier's embeddings. It is outside the folder, which is swapped."""
        return self.path.with_name("embeddings.sqlite")

    @property
    def _manifest_path(self) -> Path:
        return self.path / _MANIFEST

    def manifest(self) -> Manifest | None:
        """Return the stored manifest, or None if no run has finished."""
        return read_json(self._manifest_path, Manifest) if self._manifest_path.exists() else None

    def is_whole(self, manifest: Manifest) -> bool:
        """Return whether every file that `manifest` implies is there."""
        return all(path.exists() for path in self._part_paths(manifest))

    def write(
        self,
        parts: Iterable[LabelledRows],
        corpus: CorpusToLabel,
        people: PeopleAnswers,
        manifest: Manifest,
    ) -> Manifest:
        """Replace the stored labels whole. The earlier ones stay until all the new are written.

        Args:
            parts: The rows with the model's labels, in parts of `PART_ROWS`.
            corpus: The corpus that the rows come from.
            people: The answers that take the place of the model's in each question's column.
            manifest: How the labels were made.

        Returns:
            The manifest as it was stored, with the counts of rows and answers.
        """
        book, rows = corpus.book, 0
        counts = {q: np.zeros(len(book.options(q)), int) for q in manifest.meanings}
        with replacing_folder(self.path) as staging:
            for number, part in enumerate(parts):
                stream = pa.BufferOutputStream()
                pq.write_table(_stored_table(part, corpus, people), stream)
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
            write_json(staging / _MANIFEST, manifest)
        return manifest

    def predictions(self, manifest: Manifest, book: Codebook) -> Predictions:
        """Read the model's own labels of `manifest`, on the unchanged questions of `book`."""
        items = pd.Index(self._read(manifest, ["item"])["item"].to_pandas())
        is_first = ~items.duplicated()
        labels = {}
        for question, stored_id in current_questions(manifest, book).items():
            options = book.options(question)
            names = [chance_column(stored_id, option) for option in options]
            own = f"{stored_id}_model" if manifest.learned else stored_id
            table = self._read(manifest, [own, *names]).filter(is_first)
            codes = pc.index_in(table[own], pa.array(options)).fill_null(NO_ANSWER)
            probabilities = np.column_stack([table[name].to_numpy() for name in names])
            labels[question] = Labels(codes.to_numpy().astype(np.int16), probabilities)
        return Predictions(book.scale, items[is_first], labels)

    def read(self, manifest: Manifest, book: Codebook) -> pd.DataFrame:
        """Return `predictions(manifest, book)` in the form that estimation takes.

        It is indexed by item, and has a column for each question and for each probability.
        """
        predictions = self.predictions(manifest, book)
        columns = {"item": pa.array(predictions.items, pa.string())}
        for question, labels in predictions.labels.items():
            columns[question] = _answer_column(book, question, labels.codes)
            columns |= _probability_columns(book, question, labels)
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


def _answer_column(book: Codebook, question: str, codes: NDArray[np.int16]) -> pa.Array:
    return pa.array(book.options(question)).take(pa.array(codes, mask=codes == NO_ANSWER))


def _probability_columns(book: Codebook, question: str, labels: Labels) -> dict[str, pa.Array]:
    return {
        chance_column(question, option): pa.array(values, pa.float32(), from_pandas=True)
        for option, values in zip(book.options(question), labels.probabilities.T, strict=True)
    }


def _stored_table(part: LabelledRows, corpus: CorpusToLabel, people: PeopleAnswers) -> pa.Table:
    book, items = corpus.book, [row.item for row in part.rows]
    columns = {
        "item": pa.array(items, pa.string()),
        "source_id": pa.array([row.source_id for row in part.rows], pa.string()),
        "text": pa.array([row.text for row in part.rows], pa.string()),
    }
    if corpus.corpus.context:
        columns["context"] = pa.array([row.context for row in part.rows], pa.string())
    columns["labelled_by"] = pa.array(part.labelled_by, pa.string())
    # A file of predictions may lack a question that people answered.
    asked = [q for q in book.questions if q in part.labels or people.shares[q].any()]
    labels = {
        q: part.labels.get(q) or Labels.blank(len(items), len(book.options(q))) for q in asked
    }
    for question, (codes, sources) in people.best_known(items, labels).items():
        columns[question] = _answer_column(book, question, codes)
        columns[f"{question}_source"] = pa.array(sources, pa.string())
        columns[f"{question}_model"] = _answer_column(book, question, labels[question].codes)
        if question in part.labels:
            columns |= _probability_columns(book, question, labels[question])
    # A corpus's own `label` must not pass for the model's, even on a question that it left out.
    taken = {fold(name) for name in [*columns, *_question_columns(book)]}
    for position, name in enumerate(corpus.columns):
        columns[claim_column(name, taken)] = pa.array(
            [row.cells[position] for row in part.rows], pa.string()
        )
    return pa.table(columns)


def _question_columns(book: Codebook) -> list[str]:
    return [
        question + ending for question in book.questions for ending in ("", "_source", "_model")
    ]

"""`analysis.csv`: a row for each row of the corpus, for a regression in R, Stata or Python."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from discovery.corpus.cleaning import Account, usable_rows
from discovery.corpus.rows import other_columns
from discovery.estimation.evidence import CorpusEvidence
from discovery.estimation.population import Indices
from discovery.estimation.questions import answers_of_shares
from discovery.estimation.results import SIGNS
from discovery.files.atomic import writing
from discovery.files.tables.writer import inert
from discovery.names import claim_column, fold
from discovery.store.estimate_inputs import EstimateInputs

ANALYSIS = "analysis.csv"


def write_analysis(path: Path, inputs: EstimateInputs, evidence: CorpusEvidence) -> None:
    """Write the table to `path`, from the `inputs` of the estimates and their `evidence`."""
    tables = _in_parts(inputs, evidence)
    first = next(tables)
    with writing(path), pyarrow.csv.CSVWriter(path, first.schema) as writer:
        writer.write(first)
        for table in tables:
            writer.write(table)


def _in_parts(inputs: EstimateInputs, evidence: CorpusEvidence) -> Iterator[pa.Table]:
    table, corpus = inputs.table, inputs.table.corpus
    others = other_columns(corpus)
    chance, copies = inputs.rows.draws.chance_of_answer(evidence.answered), np.bincount(table.text)
    answers = _AnswerColumns(evidence, list(inputs.book.questions))
    start = 0
    for rows in usable_rows(corpus, inputs.snapshot.corpus, Account(), others):
        own = slice(start, start := start + len(rows.texts))
        text = table.text[own]
        columns = {
            "item": pa.array(table.items[text], pa.string()),
            "source_id": _texts(list(map(str, rows.ids))),
            "answered": pa.array(evidence.answered[text].astype(np.int8)),
            "probability": pa.array(chance[text]),
            "weight": pa.array(table.weight[own]),
            "cluster": pa.array(1 + (text if table.cluster is None else table.cluster[own])),
            "copies": pa.array(copies[text]),
            **answers.of(text),
        }
        taken = {fold(name) for name in columns}
        for name, cells in zip([corpus.text, *others], [rows.texts, *rows.others], strict=True):
            columns[claim_column(name, taken)] = _texts(cells)
        yield pa.table(list(columns.values()), names=list(map(inert, columns)))


class _AnswerColumns:
    """For each question, people's answer and the model's, and then each share as a number."""

    def __init__(self, evidence: CorpusEvidence, questions: Sequence[str]) -> None:
        self._evidence, self._questions = evidence, questions
        answered = np.flatnonzero(evidence.answered)
        self._position = np.full(evidence.texts, len(answered))  # the last row is of no answer
        self._position[answered] = np.arange(len(answered))
        self._votes = {}
        for question in questions:
            options = evidence.scale.answers(question)
            votes = [evidence.human({question: [option]})[answered] for option in options]
            self._votes[question] = np.vstack([np.transpose(votes), np.full(len(options), np.nan)])

    def of(self, texts: Indices) -> dict[str, pa.Array]:
        """Return the columns for these `texts`."""
        evidence, scale, columns = self._evidence, self._evidence.scale, {}
        for question in self._questions:
            options = scale.answers(question)
            votes = self._votes[question][self._position[texts]]
            has_winner = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) == 1
            codes = {"people": np.where(has_winner, votes.argmax(axis=1), -1)}
            numbers = {"people": votes}
            if question in evidence.probabilities:
                codes["model"] = evidence.labels[question][texts]
                numbers["model"] = evidence.probabilities[question][texts].astype(float)
            for who, own in codes.items():
                columns[f"{question}_{who}"] = _texts(options).take(pa.array(own, mask=own < 0))
            for share, answers in answers_of_shares(scale, question).items():
                if share in SIGNS and not scale.has_degrees:
                    continue
                wanted = [options.index(answer) for answer in answers]
                for who, table in numbers.items():
                    values = pa.array(table[:, wanted].sum(axis=1).round(4), from_pandas=True)
                    columns[f"{question}_{share.replace(' ', '_')}_{who}"] = values
        return columns


def _texts(cells: Sequence[str]) -> pa.Array:
    return pa.array(list(map(inert, cells)), pa.string())

"""The two-layer benchmark's tables: the standard label, with the dimensions beside it."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from discovery.agreement.conflict import CONFLICTING, CONSISTENT
from discovery.codebook.model import Codebook
from discovery.corpus.texts import Text
from discovery.evaluation.compare import conflict_classes
from discovery.evaluation.votes import HumanVotes
from discovery.names import fold
from discovery.predictions.table import NO_ANSWER
from discovery.scale import LABEL

NO_MAJORITY = "UNKNOWN"
SEMEVAL_COLUMNS = ("ID", "Target", "Tweet", "Stance")

BenchmarkRows = list[dict[str, Any]]


def item_rows(
    answers: pd.DataFrame,
    rulings: pd.DataFrame,
    book: Codebook,
    texts: Mapping[str, Text],
    *,
    with_text: bool,
    with_ids: bool = True,
) -> BenchmarkRows:
    """Return a row for each text that people answered. It starts with SemEval's columns.

    Args:
        answers: A row for each answer, with `item`, `annotator`, `question` and `answer`.
        rulings: The rulings, which replace the majority as a text's gold answer.
        book: The codebook that the answers were counted under.
        texts: The study's texts, by item.
        with_text: Whether the rows hold the texts' wording, and their contexts if they have any.
        with_ids: Whether they hold the corpus's own ids.
    """
    people = HumanVotes(answers, book, rulings)
    classes, stances = conflict_classes(answers, book), _stance_names(book)
    gold = {}
    for question, votes in people.votes.items():
        options = book.options(question)
        gold[question] = [None if code == NO_ANSWER else options[code] for code in votes.gold]

    with_context = with_text and any(texts[item].context for item in people.items)
    rows = []
    for position, item in enumerate(people.items):
        row: dict[str, Any] = {"ID": item, "Target": book.target}
        if with_text:
            row["Tweet"] = texts[item].text
        row["Stance"] = stances.get(gold[LABEL][position], NO_MAJORITY)
        if book.ordered:
            row["step"] = gold[LABEL][position]
        if with_context:
            row["context"] = texts[item].context
        if with_ids:
            row["source_id"] = texts[item].source_id
        row["conflicting"] = {CONFLICTING: True, CONSISTENT: False}.get(classes.get(item, ""))
        if len(rulings):
            ruled = [q for q, votes in people.votes.items() if votes.ruled[position] != NO_ANSWER]
            row["ruled"] = " ".join(ruled) or None
        for dimension in book.dimensions:
            row[f"dimension.{dimension.id}"] = gold[dimension.id][position]
        rows.append(row | _vote_counts(people, position))
    return rows


def _vote_counts(people: HumanVotes, position: int) -> dict[str, int]:
    counts = {}
    for question, votes in people.votes.items():
        options = people.codebook.options(question)
        for option, count in zip(options, votes.counts[position], strict=True):
            counts[f"votes.{question}.{option}"] = int(count)
    return counts


def with_pseudonyms(answers: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Return each table of `answers` with its annotators renamed, alike in all the tables.

    Annotators are numbered in the sort order of their answers, which says nothing of their names.
    """
    pseudonyms: dict[str, str] = {}
    for table in answers:
        sort_keys = {name: str(given) for name, given in _by_annotator(table).items()}
        for name in sorted(sort_keys, key=sort_keys.__getitem__):
            pseudonyms.setdefault(fold(name), f"annotator-{len(pseudonyms) + 1}")
    return [
        table.assign(annotator=table["annotator"].map(fold).map(pseudonyms)) for table in answers
    ]


def _by_annotator(answers: pd.DataFrame) -> dict[str, dict[str, dict[str, str]]]:
    """Return the `answers` by annotator, then by item, then by question."""
    given: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    rows = answers[["annotator", "item", "question", "answer"]].to_numpy()
    for name, item, question, answer in rows:
        given[name][item][question] = answer
    return given


def annotation_rows(answers: pd.DataFrame, book: Codebook) -> BenchmarkRows:
    """Return `answers` with a row for each text and annotator, as `discovery agreement` reads them.

    Each question of `book` has a column, which holds None where the annotator gave no answer.
    """
    rows = []
    for name, by_item in _by_annotator(answers).items():
        for item, given in by_item.items():
            row: dict[str, Any] = {"target": book.target, "item": item, "annotator": name}
            rows.append(row | {question: given.get(question) for question in book.questions})
    return sorted(rows, key=lambda row: (row["item"], row["annotator"]))


def semeval_text(items: BenchmarkRows) -> str:
    """Return the rows of `item_rows` in the format of SemEval-2016's files.

    That is tab-separated and unquoted, so each run of white space becomes one space.
    """
    lines = ["\t".join(SEMEVAL_COLUMNS)]
    for row in items:
        lines.append("\t".join(" ".join(row[column].split()) for column in SEMEVAL_COLUMNS))
    return "\n".join(lines) + "\n"


def parquet_bytes(rows: BenchmarkRows) -> bytes:
    """Return `rows` as the content of a Parquet file."""
    table = pa.Table.from_pylist(rows)
    typed = []
    for field in table.schema:
        usual_type = pa.bool_() if field.name == "conflicting" else pa.string()
        # A column with no value at all still needs its type.
        typed.append(field.with_type(usual_type) if pa.types.is_null(field.type) else field)
    stream = io.BytesIO()
    pq.write_table(table.cast(pa.schema(typed)), stream)
    return stream.getvalue()


def _stance_names(book: Codebook) -> dict[str | None, str]:
    """Name the categories FAVOR, AGAINST and NONE where they map onto those."""
    if book.poles is None or len(set(book.scale.others) & set(book.scale.on_scale)) > 1:
        return {category: category for category in book.categories}
    names = {1: "FAVOR", -1: "AGAINST", 0: "NONE"}
    return {category: names[sign] for category, sign in book.scale.signs.items()}

"""The two-layer benchmark's tables: the standard label, with the dimensions beside it."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from discovery.agreement.conflict import CONFLICTING, CONSISTENT
from discovery.codebook.model import Codebook
from discovery.corpus.texts import Text
from discovery.evaluation.compare import conflict_classes
from discovery.evaluation.judgments import NONE, Judgments
from discovery.scale import LABEL

NO_MAJORITY = "UNKNOWN"
SEMEVAL_COLUMNS = ("ID", "Target", "Tweet", "Stance")

Rows = list[dict[str, Any]]


def item_rows(
    answers: pd.DataFrame,
    rulings: pd.DataFrame,
    book: Codebook,
    texts: Mapping[str, Text],
    *,
    with_text: bool,
) -> Rows:
    """A row for each text, disputed or not, that starts with SemEval's columns."""
    people = Judgments(answers, book, rulings)
    # NONE, the code of a tie, counts from the end.
    gold = {q: np.array([*book.options(q), None])[v.gold].tolist() for q, v in people.votes.items()}
    classes, stances = conflict_classes(answers, book), _stance_names(book)

    def ruled(row: int) -> str:
        return " ".join(q for q, votes in people.votes.items() if votes.ruled[row] != NONE)

    return [
        {
            "ID": item,
            "Target": book.target,
            **({"Tweet": texts[item].text} if with_text else {}),
            "Stance": stances.get(gold[LABEL][row], NO_MAJORITY),
            **({"step": gold[LABEL][row]} if book.ordered else {}),
            "source_id": texts[item].source_id,
            "conflicting": {CONFLICTING: True, CONSISTENT: False}.get(classes.get(item, "")),
            **({"ruled": ruled(row) or None} if len(rulings) else {}),
            **{f"dimension.{d.id}": gold[d.id][row] for d in book.dimensions},
            **{
                f"votes.{question}.{answer}": int(count)
                for question, votes in people.votes.items()
                for answer, count in zip(book.options(question), votes.counts[row], strict=True)
            },
        }
        for row, item in enumerate(people.items)
    ]


def with_pseudonyms(answers: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Annotators are numbered in the order of their answers, which tells nothing of their names."""
    names = (
        name
        for given in map(_by_annotator, answers)
        for name in sorted(given, key=lambda name: str(given[name]))
    )
    hidden = {name: f"annotator-{number}" for number, name in enumerate(dict.fromkeys(names), 1)}
    return [own.assign(annotator=own["annotator"].map(hidden)) for own in answers]


def _by_annotator(answers: pd.DataFrame) -> dict[str, dict[str, dict[str, str]]]:
    given: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for name, item, question, answer in answers[
        ["annotator", "item", "question", "answer"]
    ].to_numpy():
        given[name][item][question] = answer
    return given


def annotation_rows(answers: pd.DataFrame, book: Codebook) -> Rows:
    """A row for each text and annotator, as `discovery agreement` reads it. None is no answer."""
    rows = [
        {"target": book.target, "item": item, "annotator": name}
        | {question: cells.get(question) for question in book.questions}
        for name, theirs in _by_annotator(answers).items()
        for item, cells in theirs.items()
    ]
    return sorted(rows, key=lambda row: (row["item"], row["annotator"]))


def semeval_text(items: Rows) -> str:
    """Tab-separated and unquoted, like the 2016 files, so white space becomes single spaces."""
    lines = [
        SEMEVAL_COLUMNS,
        *([" ".join(row[c].split()) for c in SEMEVAL_COLUMNS] for row in items),
    ]
    return "".join("\t".join(line) + "\n" for line in lines)


def parquet_bytes(rows: Rows) -> bytes:
    table = pa.Table.from_pylist(rows)
    typed = [  # a column with no value at all still needs its type
        field.with_type(pa.bool_() if field.name == "conflicting" else pa.string())
        if pa.types.is_null(field.type)
        else field
        for field in table.schema
    ]
    stream = io.BytesIO()
    pq.write_table(table.cast(pa.schema(typed)), stream)
    return stream.getvalue()


def _stance_names(book: Codebook) -> dict[str | None, str]:
    """FAVOR, AGAINST and NONE where the categories map onto them; else their own names."""
    if book.poles is None or len(book.scale.others) > 1:
        return {category: category for category in book.categories}
    names = {1: "FAVOR", -1: "AGAINST", 0: "NONE"}
    return {category: names[sign] for category, sign in book.scale.signs.items()}

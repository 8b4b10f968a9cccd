"""The record of one response to one question about one text, and tables of such records."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import islice
from operator import attrgetter
from typing import Any, Literal

import pandas as pd
from pydantic import PositiveInt

from discovery.scale import NOT_ADDRESSED, SKIP

AnnotatorKind = Literal["person", "model", "ruling", "check"]
"""Independent answers, model labels, rulings and answers to attention checks: never pooled."""
ResponseStatus = Literal["answered", "not_addressed", "skipped", "failed", "withdrawn"]

_WORDS: dict[ResponseStatus, str] = {"not_addressed": NOT_ADDRESSED, "skipped": SKIP}
_STATUSES = {word: status for status, word in _WORDS.items()}
_BATCH = 20_000


@dataclass(slots=True)
class Annotation:
    """A line of `annotations.jsonl`. A question that was not asked, or was left blank, has none."""

    item: str
    annotator: str
    kind: AnnotatorKind
    question: str
    """`label`, or the dimension's id in the version that `codebook` names."""
    round: str
    codebook: PositiveInt
    source: str
    """The name of the collected file, or of the model."""
    status: ResponseStatus
    answer: str | None = None
    """One of the codebook's categories, exactly when the status is `answered`."""
    note: str | None = None
    """The annotator's note on the text, a ruling's reason, or why a model's call failed."""
    packet: str | None = None
    source_hash: str | None = None
    """A hash of the collected file, or of the model's prompt and settings."""
    simulated: bool = False
    seconds: float | None = None
    """How long the text was on screen, where the form measures that."""
    changed: str | None = None
    """When the answer was last changed in the form, in UTC. Older forms timed the whole text."""
    noted: str | None = None
    """When the note was last changed or deleted. It is left out if a note has the answer's time."""

    def __post_init__(self) -> None:
        if (self.status == "answered") != (self.answer is not None):
            raise ValueError("there must be an answer exactly when the status is `answered`")

    @property
    def response(self) -> str:
        """The category, `N/A` or `skip`, as a form shows it. Otherwise `failed` or `withdrawn`."""
        return self.answer or _WORDS.get(self.status, self.status)


FIELDS = [field.name for field in fields(Annotation)]
_OPTIONAL = [field.name for field in fields(Annotation) if field.default is None]
_TIMES = ("seconds", "changed", "noted")


def status_and_answer(response: str) -> tuple[ResponseStatus, str | None]:
    """Return the status and answer that store `response`: a category, `N/A` or `skip`."""
    if response in _STATUSES:
        return _STATUSES[response], None
    return "answered", response


def as_table(annotations: Iterable[Annotation]) -> pd.DataFrame:
    """Return `annotations` as a table, with a column for each field and one for the `response`.

    None becomes an empty string. Equal strings share one object, so a cell takes eight bytes.
    """
    columns: dict[str, list[Any]] = {name: [] for name in [*FIELDS, "response"]}
    interned: dict[str, dict[Any, Any]] = {name: {None: ""} for name in columns}
    remaining = iter(annotations)
    while batch := list(islice(remaining, _BATCH)):
        for name, column in columns.items():
            values = list(map(attrgetter(name), batch))
            column.extend(map(interned[name].setdefault, values, values))
    types = {"codebook": int, "simulated": bool}
    series = {
        name: pd.Series(columns.pop(name), dtype=types.get(name, object)) for name in interned
    }
    return pd.DataFrame(series, copy=False)


def as_lines(records: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield each row of the table `records` as the object that `annotations.jsonl` stores."""
    for row in records[FIELDS].itertuples(index=False, name=None):
        line = dict(zip(FIELDS, row, strict=True))
        line |= {name: None for name in _OPTIONAL if line[name] == ""}
        if line["note"] and line["noted"] == line["changed"]:
            line["noted"] = None
        yield {name: value for name, value in line.items() if value or name not in _TIMES}

"""The exports of Label Studio: the full JSON, and the flat CSV and JSON-MIN."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from discovery.errors import InputError
from discovery.files.exports.plain_table import (
    ACCOUNT,
    SKIPPED,
    TASK,
    choices_cell,
    identifying_columns,
    make_plain_table,
)
from discovery.files.tables import Table
from discovery.scale import plain

NAME = "Label Studio"

# `asks` is a field of our own packets.
_TOOL_COLUMNS = ("annotation_id", "created_at", "updated_at", "lead_time", "agreement", "asks")


class _ResultValue(BaseModel):
    choices: list[str] = []
    rating: str = ""
    text: list[str] | str = []


class _QuestionResult(BaseModel):
    from_name: str = ""
    value: _ResultValue = _ResultValue()


class _TaskAnnotation(BaseModel):
    result: list[_QuestionResult] = []
    completed_by: str | dict[str, Any] | None = None
    was_cancelled: bool = False


_ANNOTATIONS = TypeAdapter(list[_TaskAnnotation])


def read(table: Table) -> Table | None:
    """Return `table` as a plain table, or None if Label Studio did not export it."""
    columns = set(table.columns)
    if {"annotation_id", "annotator"} <= columns and columns & {"lead_time", "packet"}:
        renamed = {"id": TASK, "annotator": ACCOUNT}
        names = {
            name: renamed.get(name, name) for name in table.columns if name not in _TOOL_COLUMNS
        }
        return make_plain_table(table, NAME, names)
    if "annotations" in columns and any(name.startswith("data.") for name in columns):
        return _from_tasks(table)
    return None


def _from_tasks(tasks: Table) -> Table:
    """Make a row for each annotation. A task's `drafts` and `predictions` are not answers."""
    task_indices = []
    annotations = []
    for index in range(len(tasks)):
        for annotation in _annotations(tasks, index) or [_TaskAnnotation()]:
            task_indices.append(index)
            annotations.append(annotation)
    rows = replace(
        tasks,
        numbers=[tasks.numbers[i] for i in task_indices],
        cells={name: [cells[i] for i in task_indices] for name, cells in tasks.cells.items()},
    )
    columns = {
        ACCOUNT: [_account(annotation) for annotation in annotations],
        SKIPPED: ["true" if annotation.was_cancelled else "" for annotation in annotations],
    }
    names = {"id": TASK} | identifying_columns(tasks, "data.")
    return make_plain_table(rows, NAME, names, columns | _answer_columns(annotations))


def _answer_columns(annotations: list[_TaskAnnotation]) -> dict[str, list[str]]:
    """Return a column for each question, under its first spelling, with a cell per annotation."""
    spellings: dict[str, str] = {}
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * len(annotations))
    for index, annotation in enumerate(annotations):
        if annotation.was_cancelled:
            continue
        for result in annotation.result:
            if question := spellings.setdefault(plain(result.from_name), result.from_name):
                columns[question][index] = _cell(result.value)
    return dict(columns)


def _annotations(tasks: Table, index: int) -> list[_TaskAnnotation]:
    try:
        return _ANNOTATIONS.validate_json(tasks.cells["annotations"][index] or "[]")
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{tasks.place(tasks.numbers[index])}: is not as Label Studio exports it "
            f"({'.'.join(map(str, first['loc']))}: {first['msg']}). Export it again as JSON."
        ) from None


def _account(annotation: _TaskAnnotation) -> str:
    account = annotation.completed_by
    return str((account.get("id") if isinstance(account, dict) else account) or "")


def _cell(value: _ResultValue) -> str:
    typed = value.text if isinstance(value.text, str) else "\n".join(value.text)
    return choices_cell(value.choices) or value.rating or typed.strip()

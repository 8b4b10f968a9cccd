"""Mechanical Turk's batch results, which have a row for each assignment."""

import json
from collections import defaultdict
from dataclasses import replace

from discovery.errors import InputError
from discovery.files.exports.plain_table import (
    ACCOUNT,
    TASK,
    identifying_columns,
    make_plain_table,
    merge_option_columns,
)
from discovery.files.tables import Table
from discovery.files.tables.cells import cell_text
from discovery.names import fold


def read(table: Table) -> Table | None:
    """Return `table` as a plain table, or None if it is not a batch result of MTurk."""
    if not _answer_columns(table):
        return None
    hit = table.find("HITId")
    worker = table.find("WorkerId")
    if not hit or not worker:
        return None
    if bundle := table.find("Answer.taskAnswers"):
        table = _unbundled(table, bundle)
    names = {hit: TASK, worker: ACCOUNT} | identifying_columns(table, "Input.")
    options = []
    for column in _answer_columns(table):
        name = column.partition(".")[2]
        question, _, option = name.rpartition(".")
        # A group of radio buttons has a column for each; a classifier has one, `<name>.label`.
        if question and set(map(fold, table.cells[column])) <= {"true", "false", ""}:
            options.append((column, question, option))
        else:
            names[column] = name.removesuffix(".label")
    return make_plain_table(table, "MTurk", names, merge_option_columns(table, options))


def _answer_columns(table: Table) -> list[str]:
    return [name for name in table.columns if fold(name).startswith("answer.")]


def _unbundled(table: Table, column: str) -> Table:
    """Spread out a `column` that holds all answers as JSON: `[{"stance": {"label": "favor"}}]`."""
    added: dict[str, list[str]] = defaultdict(lambda: [""] * len(table))
    for index, cell in enumerate(table.cells[column]):
        try:
            (form,) = json.loads(cell or "[{}]")
            answers = form.items()
        except (ValueError, TypeError, AttributeError, RecursionError):
            place = table.place(table.numbers[index], column)
            raise InputError(f"{place}: is not as MTurk writes it. Download it again.") from None
        for question, answer in answers:
            options = answer if isinstance(answer, dict) else {"label": answer}
            for option, value in options.items():
                added[f"Answer.{question}.{option}"][index] = cell_text(value)
    columns = [name for name in table.columns if name != column and name not in added]
    return replace(table, columns=columns + list(added), cells=table.cells | dict(added))

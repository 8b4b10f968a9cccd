"""The steps, shared by all tools, that turn an export's columns into plain ones."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from discovery.files.tables import Table
from discovery.names import fold

TASK = "task"
ACCOUNT = "account"
SKIPPED = "_skipped"
"""A hidden column, filled where the tool's own button skipped the text."""

_PACKET_COLUMNS = {
    name: name for name in ("packet", "item", "source_id", "annotator", "target", "text")
}
_PLAIN_NAMES = (
    _PACKET_COLUMNS
    | dict.fromkeys(("id", "item_id", "text_id", "post_id", "tweet_id"), "source_id")
    | dict.fromkeys(("tweet", "sentence", "post", "comment", "body", "content"), "text")
)
_UNCHOSEN = ("", "false")


def make_plain_table(
    table: Table, tool: str, names: Mapping[str, str], added: Mapping[str, list[str]] = {}
) -> Table:
    """Give a tool's table plain columns.

    Args:
        table: The table as it was exported.
        tool: The tool's name, for messages.
        names: The plain name of each column to keep. If several share a name, the first is kept.
        added: The cells of new columns, by name.

    Returns:
        The plain table. The other exported columns are hidden, but can still be found by name.
    """
    shown: dict[str, str] = {}
    for column, name in names.items():
        if column in table.cells and name not in added:
            shown.setdefault(name, column)
    renamed = {column: name for name, column in shown.items()}
    aliases = {column: renamed.get(column, column) for column in table.columns}
    aliases |= {alias: aliases[column] for alias, column in table.aliases.items()}
    cells = {**table.cells, **{name: table.cells[old] for name, old in shown.items()}, **added}
    columns = [name for name in (*shown, *added) if name != SKIPPED]
    return replace(table, tool=tool, columns=columns, cells=cells, aliases=aliases)


def identifying_columns(table: Table, prefix: str) -> dict[str, str]:
    """Return plain names for the columns under `prefix` that say which text a row is about."""
    fields = {
        fold(column.removeprefix(prefix)): column
        for column in table.columns
        if column.startswith(prefix)
    }
    return {fields[name]: plain for name, plain in _PLAIN_NAMES.items() if name in fields}


def merge_option_columns(
    table: Table, options: Iterable[tuple[str, str, str]]
) -> dict[str, list[str]]:
    """Turn a column for each option into a column for each question.

    Args:
        table: The exported table.
        options: For each option, its column, its question and its name.

    Returns:
        The cells of each question, which hold the names of the chosen options.
    """
    questions: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for column, question, option in options:
        questions[question][option] = table.cells[column]
    answers = {}
    for question, columns in questions.items():
        (option, cells), *others = columns.items()
        checkbox_values = {*_UNCHOSEN, "true", "on", fold(option)}
        if not others and any(fold(cell) not in checkbox_values for cell in set(cells)):
            answers[question] = cells  # a menu or a text box holds the answer itself
            continue
        answers[question] = []
        # Where several were stored for one choice, Potato adds a column with the final one.
        finals = table.cells.get(question, [""] * len(table))
        for final, *row in zip(finals, *columns.values(), strict=True):
            boxes = zip(columns, row, strict=True)
            chosen = {name: cell for name, cell in boxes if fold(cell) not in _UNCHOSEN}
            resolved = [name for name, cell in chosen.items() if final in (name, cell)]
            answers[question].append(choices_cell(resolved or list(chosen)))
    return answers


def choices_cell(chosen: list[str]) -> str:
    """Return the `chosen` options as a cell. Several stay a list, which is no valid answer."""
    return json.dumps(chosen, ensure_ascii=False) if len(chosen) > 1 else "".join(chosen)

"""Read answers from a table: a workbook, a form's download, a tool's export or a plain table."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

from discovery.errors import InputError, listing
from discovery.files.exports import ACCOUNT, SKIPPED, TASK, read_answers
from discovery.files.tables import Origin, Table, TableOptions
from discovery.files.tables.cells import unlisted
from discovery.files.tables.records import RecordSource
from discovery.names import fold
from discovery.packets.matching import StudyIndex
from discovery.packets.returned import (
    CHANGED_COLUMN,
    CONTEXT_COLUMN,
    CONTEXT_FIELD,
    FORM_SHEET,
    KEY_COLUMNS,
    METADATA_COLUMNS,
    REASON_COLUMN,
    CollectOptions,
    ReturnedFile,
    ReturnedRow,
    ReturnedTable,
    cells_of,
)
from discovery.progress import log
from discovery.ratings.layout import ColumnOptions, Layout
from discovery.ratings.shapes import counts, find_layout, names_annotators
from discovery.ratings.vocabulary import ROLES, bare
from discovery.scale import LABEL

_FORM_NAME = re.compile(rf"\d+ {FORM_SHEET} - ")


class _ColumnGroup(NamedTuple):
    """The columns that hold one annotator's answers on one text. A wide table has many groups."""

    metadata: dict[str, str]
    """The annotator or item that these columns belong to, if the header names one."""
    columns: dict[str, str]
    """The column for each question."""


def read_tables(
    origin: Origin, questions: Collection[str], options: CollectOptions
) -> list[ReturnedTable]:
    """Open a returned file.

    Args:
        origin: The file, or a table in memory.
        questions: The names that a question's column may have, which help to find the header.
        options: What the user said about the file.

    Returns:
        Its table, or each sheet's if a workbook has one for each annotator or for each target.
    """

    def sheet(name: str | None) -> Table:
        expect = [*METADATA_COLUMNS, *questions, *ROLES["label"], *ROLES["annotator"]]
        return read_answers(origin, TableOptions(sheet=name), expect=expect, where=options.where)

    table = sheet(None)
    headers = table.source.headers
    names_owner = options.annotator or table.find("packet")
    tables = [ReturnedTable(table)]
    # A form that has lost its header is read too, so that its fault is reported.
    forms = [name for name in headers if "packet" in headers[name] or _FORM_NAME.match(name)]
    if len(forms) > 1:
        tables = [ReturnedTable(form) for form in _without_copies(map(sheet, forms))]
        read = {own.table.source.sheet for own in tables}
        columns = {*METADATA_COLUMNS, *questions}
        if unread := [name for name in headers if name not in read and headers[name] & columns]:
            log.warning(
                "%s: the workbook has several sheets. Not read: %s.", origin, listing(unread)
            )
    elif (
        table.source.like_sheets
        and not names_owner
        and not names_annotators(table, ColumnOptions())
    ):
        sheets = [table.source.sheet, *table.source.like_sheets]
        tables = [ReturnedTable(sheet(name), owner=name) for name in sheets]
    for table in (own.table for own in tables):
        table.source.warn()
        for what in table.left_out:
            log.info("%s: left out %s.", table.place(), what)
    return tables


def _without_copies(forms: Iterable[Table]) -> Iterator[Table]:
    """Yield the first of the `forms` of each packet."""
    seen: set[str] = set()
    for form in forms:
        packets = set(cells_of(form, "packet")) - {""}
        if not (packets and packets <= seen):
            yield form
        seen |= packets


def read_rows(returned: ReturnedTable, study: StudyIndex, options: CollectOptions) -> ReturnedFile:
    """Read a table of answers in any layout as rows of one annotator and one text.

    Args:
        returned: The table.
        study: The study, whose questions and texts help to recognise the columns.
        options: What the user said about the file.
    """
    table, owner, is_part = returned
    metadata = _metadata_columns(table, study.question_names)
    if study.has_context and (context := _context_column(table, study.question_names)):
        metadata.setdefault(CONTEXT_COLUMN, context)
        if context not in table.columns:  # a tool's export hides the task's own fields
            table = replace(table, columns=[*table.columns, context])
    if reason := _reason_column(table, study.question_names, options.rulings):
        metadata["note"] = reason
    id_column = metadata.get("item") or metadata.get("source_id")
    if id_column and "text" not in metadata and "packet" not in metadata:
        taken = [*metadata.values(), *study.question_names]
        if text_column := study.text_column(table, id_column, taken):
            metadata["text"] = text_column
    layout = _special_layout(table, study, options, owner)
    if layout:
        log.info("%s", layout.describe())
        for column, why in layout.left_out.items():
            log.warning("%s: is not read: %s.", table.place(column=column), why)
        _add_layout_roles(metadata, layout)
        groups = _column_groups(layout)
    else:
        groups = [_plain_columns(table, metadata, study.question_names)]
    if not _has_key([*metadata, *groups[0].metadata]):
        raise InputError(
            f"{table.place()}: has no column 'item' to say which text a row is about. Its columns "
            f"are {listing(table.columns)}. Call the column of ids `item`."
        )

    # A tool's account stands for the annotator, unless a packet or an option names them. The
    # account then only selects which rows to take.
    by_account = bool(table.tool and ("packet" in metadata or options.account or options.annotator))
    if by_account and metadata.get("annotator") == ACCOUNT:
        del metadata["annotator"]
    elif not by_account and table.tool and ACCOUNT in table.columns:
        metadata.setdefault("annotator", ACCOUNT)

    question_column = layout.roles.get("question") if layout else None
    rows = list(_rows(table, metadata, groups, question_column, owner, by_account))
    is_download = isinstance(table.source, RecordSource) and "packet" in metadata and not table.tool
    if is_download or any(column.endswith(CHANGED_COLUMN) for column in table.columns):
        cleared = _empty_strings(table, metadata) if CHANGED_COLUMN in metadata else set()
        rows = [_with_times(row, cleared) for row in rows]
    columns = metadata | groups[0].columns if len(groups) == 1 else metadata
    return ReturnedFile(table.source.origin, rows, partial(_place, table, columns), is_part)


def _with_times(row: ReturnedRow, cleared: Collection[tuple[int, str, str]]) -> ReturnedRow:
    """Move a download's times out of the row's answers, or give them all the text's one time."""
    suffix = f" {CHANGED_COLUMN}"
    answers = {name: cell for name, cell in row.answers.items() if not name.endswith(suffix)}
    times = {}
    for name, cell in (answers | {"note": row.metadata.get("note", "")}).items():
        is_touched = cell or (row.number, row.metadata.get("item", ""), name) in cleared
        of_text = row.metadata.get(CHANGED_COLUMN) if is_touched else None
        if time := row.answers.get(name + suffix) or of_text:
            times[name] = time
    return row._replace(answers=answers, times=times)


def _empty_strings(table: Table, metadata: dict[str, str]) -> set[tuple[int, str, str]]:
    """Find the cells where JSON has `""` and not null, which a table reads alike.

    Returns:
        Each cell's row number, item and column. Rows on one line of JSON share a number.
    """
    if not isinstance(table.source, RecordSource):
        return set()
    return {
        (number, str(row.get(metadata.get("item", ""), "")).strip(), name)
        for number, row in table.source.objects()
        for name, value in row.items()
        if value == ""
    }


def _place(table: Table, columns: dict[str, str], number: int | None, name: str | None) -> str:
    """Describe a cell for a message, using the table's own name for the column."""
    column = columns.get(name or "", name)
    return table.place(number, column if column in table.columns else None)


def _rows(
    table: Table,
    metadata_columns: dict[str, str],
    groups: list[_ColumnGroup],
    question_column: str | None,
    owner: str | None,
    by_account: bool,
) -> Iterator[ReturnedRow]:
    """Yield a row for each group of columns in each row of the table."""
    blanks = [""] * len(table)
    accounts = table.cells.get(ACCOUNT, blanks) if by_account else blanks
    skips = table.cells.get(SKIPPED, blanks) if table.tool else blanks
    for (number, cells), account, skipped in zip(table, accounts, skips, strict=True):
        metadata = {name: cells[column].strip() for name, column in metadata_columns.items()}
        if owner:
            metadata["annotator"] = owner
        for group in groups:
            answers = {}
            for question, column in group.columns.items():
                name = cells[question_column].strip() if question_column else question
                answers[name] = unlisted(cells[column].strip())
            # In a wide table, blanks may be a text that was never sent to that annotator.
            if len(groups) == 1 or any(answers.values()):
                yield ReturnedRow(
                    number, metadata | group.metadata, answers, account, bool(skipped)
                )


def _has_key(names: Collection[str]) -> bool:
    return any(key in names for key in KEY_COLUMNS)


def _metadata_columns(table: Table, questions: Collection[str]) -> dict[str, str]:
    """Find the table's column for each of `METADATA_COLUMNS`. `id` can stand for `source_id`."""
    tool_columns = (ACCOUNT, TASK) if table.tool else ()
    found = {}
    for name in (*METADATA_COLUMNS, "id"):
        column = None if name in questions else table.find(name)
        if column and column in table.columns and column not in tool_columns:
            found[name] = column
    id_column = found.pop("id", None)
    if id_column and "item" not in found:
        found.setdefault("source_id", id_column)
    return found


def _context_column(table: Table, questions: Collection[str]) -> str | None:
    """Find the texts' context under another name than a workbook gives it."""
    names = (CONTEXT_FIELD, "context", f"data.{CONTEXT_FIELD}", "data.context")
    return next(filter(None, (table.find(name) for name in names if name not in questions)), None)


def _reason_column(table: Table, questions: Collection[str], rulings: bool) -> str | None:
    """Find the column with an adjudicator's reasons, which are stored as notes."""
    reason = table.find(REASON_COLUMN)
    if rulings and "reason" not in questions:
        return table.find("reason") or reason
    return reason


def _plain_columns(
    table: Table, metadata: dict[str, str], questions: Collection[str]
) -> _ColumnGroup:
    """Take every column but the metadata for a question. `stance` can stand for the label."""
    taken = set(metadata.values())
    if table.tool:
        taken |= {ACCOUNT, TASK}
    stance = None if table.find(LABEL) or "stance" in questions else table.find("stance")
    columns = [column for column in table.columns if column not in taken]
    return _ColumnGroup({}, {LABEL if column == stance else column: column for column in columns})


def _special_layout(
    table: Table, study: StudyIndex, options: CollectOptions, owner: str | None
) -> Layout | None:
    """Detect a wide, long or transposed table. Return None if it has a column per question."""
    names = study.question_names
    has_question = any(fold(column) in names for column in table.columns)
    if table.find("packet") or (has_question and not table.find("question")):
        return None
    has_key = _has_key(_metadata_columns(table, names))
    is_transposed = not has_key and sum(map(study.names_text, table.columns)) > 1
    asked = ColumnOptions(
        layout="raters-in-rows" if is_transposed else None, missing=options.missing
    )
    try:
        layout = find_layout(table, asked, owner or options.annotator)
    except InputError:
        return None  # reading it as a plain table gives the better error message
    if layout.shape == counts.SHAPE:
        raise InputError(
            f"{table.place()}: holds counts by category, and a study needs to know who gave each "
            "answer. Score it with `discovery agreement`."
        )
    # A column that looks like an annotator's may be a question with a misspelled name.
    people = (fold(column.name) for column in layout.answers if column.annotator == column.name)
    is_misspelled = any(get_close_matches(name, names, cutoff=0.75) for name in people)
    return None if is_misspelled or (has_question and "question" not in layout.roles) else layout


def _add_layout_roles(metadata: dict[str, str], layout: Layout) -> None:
    """Add the annotator and id columns that the layout found to `metadata`."""
    if "annotator" in layout.roles:
        metadata["annotator"] = layout.roles["annotator"]
    # Only a column that is called an id holds the corpus's ids. Others number rows or tasks.
    item = layout.roles.get("item", "")
    if not _has_key(metadata) and bare(item) in map(bare, ROLES["item"]):
        metadata["source_id"] = item


def _column_groups(layout: Layout) -> list[_ColumnGroup]:
    """Group a layout's answer columns by the annotator and the item that they belong to."""
    groups: dict[tuple[str | None, str | None], _ColumnGroup] = {}
    for column in layout.answers:
        annotator = None if column.annotator == layout.owner else column.annotator
        named = {"annotator": annotator, "item": column.item}
        metadata = {name: value for name, value in named.items() if value}
        group = groups.setdefault((annotator, column.item), _ColumnGroup(metadata, {}))
        group.columns[column.question or LABEL] = column.name
    return list(groups.values())

"""Reading the exports of annotation and survey tools as plain tables.

A plain table has a column for each question, beside the user's own columns that say which text a
row is about. The tool's number for a text is called `task`, and its name for a person `account`.
"""

import re
from collections.abc import Collection
from dataclasses import replace

from discovery.errors import counted, listing
from discovery.files.exports import label_studio, mturk, other_tools
from discovery.files.exports.plain_table import ACCOUNT, SKIPPED, TASK
from discovery.files.tables import Origin, Table, TableOptions, open_table
from discovery.files.tables.cells import as_number
from discovery.files.tables.where import Where, rows_where
from discovery.names import fold
from discovery.progress import log
from discovery.scale import plain

__all__ = ["ACCOUNT", "SKIPPED", "TASK", "read_answers"]

TOOLS = (
    label_studio.read,
    mturk.read,
    other_tools.read_prodigy,
    other_tools.read_potato,
    other_tools.read_doccano,
    other_tools.read_survey,
)
# For each tool: its columns of statuses, those that void a row's answers, and a name for such rows.
# Qualtrics writes `Status` as a code or in the account's language, and the channel in English.
_VOID_ROWS = {
    "MTurk": (["AssignmentStatus"], "rejected", "rejected assignment"),
    "Qualtrics": (
        ["Status", "DistributionChannel"],
        r".*(preview|test|spam).*|1|2|8|9|12|17|40",
        "preview, test or spam row",
    ),
}
_VALID_STATUS = re.compile(r"|\d+|ip address|imported|offline|normal|ex")  # in Qualtrics
_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt")


def read_answers(
    origin: Origin,
    options: TableOptions,
    *,
    expect: Collection[str],
    where: Where,
    header_flag: str | None = None,
) -> Table:
    """Read a table of answers, whichever tool wrote it.

    Broken characters are replaced, and repeated headers and a last row of totals are dropped.

    Args:
        origin: The file or DataFrame.
        options: How to read it.
        expect: Likely column names, which help to find the header.
        where: The values that a row must have to be kept.
        header_flag: How the user can name the header's row, with `{}` for its number.

    Returns:
        The plain table. Its `left_out` describes the rows that were not kept.
    """
    options = options.model_copy(update={"replace_broken": True})
    source = open_table(origin, options, expect=expect, whole=True)
    source.require_header(header_flag)
    table = _without_total(_without_repeated_headers(Table.read(source)))
    for read in TOOLS:
        export = read(table)
        if export is not None:
            table = export
            break
    return rows_where(_without_void_rows(table, where), where)


def _without_void_rows(table: Table, where: Where) -> Table:
    """Drop the rows that the tool marks as void, unless `where` selects by their status."""
    if table.tool not in _VOID_ROWS:
        return table
    names, void, noun = _VOID_ROWS[table.tool]
    columns = list(filter(None, map(table.find, names)))
    if not columns or any(table.find(name) in columns for name in where):
        return table
    rows = zip(*(table.cells[column] for column in columns), strict=True)
    kept = table.only([not any(re.fullmatch(void, plain(cell)) for cell in row) for row in rows])
    if len(columns) < len(names) and (status := table.find("Status")):
        statuses = sorted(set(kept.cells[status]))
        if len(statuses) > 1 and not all(_VALID_STATUS.fullmatch(plain(s)) for s in statuses):
            log.warning(
                "%s: holds %s, which all count. If one marks previews, tests or spam, name those "
                "to keep with --where.",
                table.place(column=status),
                listing(statuses),
            )
    dropped = len(table) - len(kept)
    return replace(kept, left_out=[*table.left_out, counted(dropped, noun)]) if dropped else table


def _without_total(table: Table) -> Table:
    """Drop the last row if it is a spreadsheet's row of totals."""
    *above, last = map(fold, table.cells[table.columns[0]] or [""])
    is_total = last.rstrip(":") in _TOTALS
    if last == "all":  # pandas's name for a margin, which may also be a text's
        *numbers, total = map(as_number, table.cells[table.columns[-1]])
        is_total = total == sum(filter(None, numbers))
    if not is_total or last in above:
        return table
    kept = table.only([True] * len(above) + [False])
    return replace(kept, left_out=[f"the last row, which is called {last!r}"])


def _without_repeated_headers(table: Table) -> Table:
    """Drop the copies of the header that joining files end to end leaves behind."""
    first = table.columns[0]
    if not any(cell.strip("\ufeff ") == first for cell in set(table.cells[first])):
        return table
    is_data = [
        any(cell.strip("\ufeff ") != name for name, cell in row.cells.items()) for row in table
    ]
    return table if first[0].isdigit() else table.only(is_data)

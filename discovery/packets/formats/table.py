"""Answers in a table: a workbook, the HTML form's download, a tool's export, a plain table."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from discovery.errors import InputError, listing
from discovery.files.exports import ACCOUNT, SKIPPED, TASK, read_answers
from discovery.files.tables import Origin, Table, TableOptions
from discovery.files.tables.cells import unlisted
from discovery.names import fold
from discovery.packets.addressing import Declared, Register
from discovery.packets.returned import OWN_COLUMNS, REASON, Returned, ReturnedRow
from discovery.progress import log
from discovery.ratings.layout import ColumnOptions, Layout
from discovery.ratings.shapes import counts, find_layout, names_annotators
from discovery.ratings.vocabulary import ROLES, bare
from discovery.scale import LABEL

_KEYS = {"item", "source_id", "text"}


def read(origin: Origin, register: Register, declared: Declared) -> list[Returned]:
    """The file's table or, if each annotator has a sheet, all of those."""

    def sheet(name: str | None) -> Table:
        expect = [*OWN_COLUMNS, *register.question_names, *ROLES["label"], *ROLES["annotator"]]
        return read_answers(origin, TableOptions(sheet=name), expect=expect, where=declared.where)

    table = sheet(None)
    says_who = declared.annotator or table.find("packet")
    if table.source.like_sheets and not says_who and not names_annotators(table, ColumnOptions()):
        sheets = [table.source.sheet, *table.source.like_sheets]
        return [_returned(sheet(name), register, declared, owner=name) for name in sheets]
    return [_returned(table, register, declared)]


def _returned(
    table: Table, register: Register, declared: Declared, owner: str | None = None
) -> Returned:
    table.source.warn()
    for what in table.left_out:
        log.info("%s: left out %s.", table.place(), what)
    names = register.question_names
    own = _own_columns(table, names)
    for name in (REASON, "reason") if declared.rulings and "reason" not in names else (REASON,):
        if reason := table.find(name):
            own["note"] = reason
    if layout := _other_layout(table, register, declared, owner):
        log.info("%s", layout.describe())
        for column, reason in layout.left_out.items():
            log.warning("%s: is not read: %s.", table.place(column=column), reason)
        own |= {name: layout.roles[name] for name in ("annotator",) if name in layout.roles}
        # Only a column that is called an id holds the corpus's: others number rows or tasks.
        if bare(item := layout.roles.get("item", "")) in map(bare, ROLES["item"]):
            own = own if own.keys() & _KEYS else own | {"source_id": item}
        answers = _by_layout(layout)
    else:
        taken = {*own.values(), *((ACCOUNT, TASK) if table.tool else ())}
        stance = None if table.find(LABEL) or "stance" in names else table.find("stance")
        answers = [({}, {LABEL if c == stance else c: c for c in table.columns if c not in taken})]
    if not {*own, *answers[0][0]} & _KEYS:
        raise InputError(
            f"{table.place()}: has no column 'item' to say which text a row is about. Its columns "
            f"are {listing(table.columns)}. Call the column of ids `item`."
        )
    # A packet is one person's, so a tool's account only says whose rows to take.
    by_account = table.tool and ("packet" in own or declared.account or declared.annotator)
    if by_account and own.get("annotator") == ACCOUNT:
        del own["annotator"]
    elif not by_account and table.tool and ACCOUNT in table.columns:
        own.setdefault("annotator", ACCOUNT)
    fixed = {"annotator": owner} if owner else {}
    asks = layout.roles.get("question") if layout else None
    rows = _rows(table, own, [(fixed | a, b) for a, b in answers], asks, bool(by_account))

    def place(number: int | None, column: str | None) -> str:
        found = (own | answers[0][1] if len(answers) == 1 else own).get(column or "", column)
        return table.place(number, found if found in table.columns else None)

    return Returned(table.source.origin, list(rows), place)


Answers = list[tuple[dict[str, str], dict[str, str]]]
"""For each part of a row: any annotator or item that the header names, and the columns."""


def _rows(
    table: Table, own: dict[str, str], answers: Answers, asks: str | None, by_account: bool
) -> Iterator[ReturnedRow]:
    blanks = [""] * len(table)
    accounts = table.cells.get(ACCOUNT, blanks) if by_account else blanks
    skips = table.cells.get(SKIPPED, blanks) if table.tool else blanks
    for (number, cells), account, skipped in zip(table, accounts, skips, strict=True):
        named = {name: cells[column].strip() for name, column in own.items()}
        for fixed, columns in answers:
            given = {
                cells[asks].strip() if asks else question: unlisted(cells[column].strip())
                for question, column in columns.items()
            }
            # In a grid, a blank may be a text that was never sent to that annotator.
            if len(answers) == 1 or any(given.values()):
                yield ReturnedRow(number, named | fixed, given, account, bool(skipped))


def _own_columns(table: Table, questions: Collection[str]) -> dict[str, str]:
    found = {name: table.find(name) for name in (*OWN_COLUMNS, "id") if name not in questions}
    tools = (ACCOUNT, TASK) if table.tool else ()
    own = {n: c for n, c in found.items() if c and c in table.columns and c not in tools}
    ids = own.pop("id", None)
    return own | {"source_id": ids} if ids and not own.keys() & {"item", "source_id"} else own


def _other_layout(
    table: Table, register: Register, declared: Declared, owner: str | None
) -> Layout | None:
    """None for a plain table, which has a column for a question, even if that is misspelled."""
    names = register.question_names
    has_question = any(fold(column) in names for column in table.columns)
    if table.find("packet") or (has_question and not table.find("question")):
        return None
    has_key = _own_columns(table, names).keys() & _KEYS
    is_turned = not has_key and sum(map(register.names_text, table.columns)) > 1
    asked = ColumnOptions(layout="raters-in-rows" if is_turned else None, missing=declared.missing)
    try:
        layout = find_layout(table, asked, owner or declared.annotator)
    except InputError:
        return None  # reading it as a plain table names what it lacks
    if layout.shape == counts.SHAPE:
        raise InputError(
            f"{table.place()}: holds counts by category, and a study needs to know who gave each "
            "answer. Score it with `discovery agreement`."
        )
    people = (fold(column.name) for column in layout.answers if column.annotator == column.name)
    is_misspelled = any(get_close_matches(name, names, cutoff=0.75) for name in people)
    return None if is_misspelled or (has_question and "question" not in layout.roles) else layout


def _by_layout(layout: Layout) -> Answers:
    parts: dict[tuple[str | None, str | None], dict[str, str]] = defaultdict(dict)
    for column in layout.answers:
        annotator = None if column.annotator == layout.owner else column.annotator
        parts[annotator, column.item][column.question or LABEL] = column.name
    return [
        (
            {name: value for name, value in zip(("annotator", "item"), key, strict=True) if value},
            columns,
        )
        for key, columns in parts.items()
    ]

"""Finding the shape of a table of ratings.

`counts`, `rater_rows`, `rater_columns` and `long` each recognise one shape, and are tried in that
order. The other modules hold the steps that they share.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from discovery.errors import InputError, listing, suggestion
from discovery.files.exports import read_answers
from discovery.files.tables import Origin, Table, TableOptions
from discovery.files.tables.where import Where
from discovery.ratings.layout import ColumnOptions, Layout, LayoutName, ShapeInDoubt, flag
from discovery.ratings.shapes import counts, long, rater_columns, rater_rows
from discovery.ratings.shapes.roles import find_roles
from discovery.ratings.vocabulary import ROLES


def find_layouts(
    origins: Sequence[Origin],
    asked: ColumnOptions,
    *,
    header_row: int | None = None,
    sheets: Sequence[str] = (),
    where: Where | None = None,
) -> list[Layout]:
    """Read tables of answers, and find the layout of each.

    Args:
        origins: The files or DataFrames.
        asked: What the user has specified about their columns.
        header_row: The row that names the columns, or 0 for none. By default it is detected.
        sheets: The sheets to read. By default, the likeliest one, or one for each annotator.
        where: The values that a row must have to be read.

    Returns:
        A layout for each file, or for each of its sheets that is read.
    """
    known = get_args(LayoutName)
    if asked.layout and asked.layout not in known:
        raise InputError(
            f"--layout: {asked.layout!r} is unknown. {suggestion(asked.layout, known)}"
        )
    if header_row is not None and header_row < 0:
        raise InputError(f"--header-row: is {header_row}. Give the row's number, or 0 for none.")
    expect = [name for role in ROLES if (name := getattr(asked, role, None))]
    expect += [name for names in ROLES.values() for name in names]

    def read(origin: Origin, sheet: str | None) -> Table:
        options = TableOptions(header_row=header_row, sheet=sheet)
        return read_answers(
            origin, options, expect=expect, where=where or {}, header_flag="--header-row {}"
        )

    layouts = []
    for origin, owner in zip(origins, _owners(origins), strict=True):
        tables = [read(origin, sheet) for sheet in sheets] or [read(origin, None)]
        first = tables[0].source
        if first.like_sheets and not names_annotators(tables[0], asked):
            tables = [read(origin, sheet) for sheet in (first.sheet, *first.like_sheets)]
        if len(tables) == 1:
            layouts.append(find_layout(tables[0], asked, owner))
        else:
            layouts += [_sheet_layout(table, asked, owner) for table in tables]
    _check_ignored(layouts, asked)
    return layouts


def find_layout(table: Table, asked: ColumnOptions, owner: str | None = None) -> Layout:
    """Find what each column of a table holds.

    Args:
        table: The table of answers.
        asked: What the user has specified about its columns.
        owner: The annotator whose file or sheet this is, if it is one of several.

    Returns:
        The layout.

    Raises:
        InputError: No shape fits, or several do.
    """
    layout = Layout(table, find_roles(table, asked), asked, owner)
    if not (counts.read(layout) or rater_rows.read(layout) or rater_columns.read(layout)):
        long.read(layout)
    return layout


def names_annotators(table: Table, asked: ColumnOptions) -> bool:
    """Return whether `table`, with what was `asked`, itself says who gave each answer."""
    layout = Layout(table, find_roles(table, asked), replace(asked, dimensions=None))
    return bool(
        asked.layout or "annotator" in layout.roles or rater_columns.named_annotators(layout)
    )


def _sheet_layout(table: Table, asked: ColumnOptions, file: str | None) -> Layout:
    sheet = table.source.sheet or ""
    try:
        return find_layout(table, asked, f"{file} {sheet}" if file else sheet)
    except InputError as error:
        advice = (
            "Each sheet is taken for one annotator's. To read one by itself, add "
            f"{flag('--sheet', [sheet])}."
        )
        if isinstance(error, ShapeInDoubt):
            raise ShapeInDoubt(error.layout, f"{error.doubt} {advice}", *error.options) from None
        raise InputError(f"{error} {advice}") from None


def _owners(origins: Sequence[Origin]) -> Sequence[str | None]:
    """Return a name for the annotator of each of several files, or None for a single file."""
    if not origins:
        raise InputError("No table was given. Name at least one.")
    if len(origins) == 1:
        return [None]
    resolved = [origin.resolve() if isinstance(origin, Path) else origin for origin in origins]
    for origin, path in zip(origins, resolved, strict=True):
        if resolved.count(path) > 1:
            raise InputError(f"{origin}: is given twice. Name each file once.")
    stems = [_stem(origin) for origin in origins]
    if len(set(stems)) == len(stems):
        return stems
    return [origin.as_posix() if isinstance(origin, Path) else origin.name for origin in origins]


def _stem(origin: Origin) -> str:
    return Path(origin.name.removesuffix(".gz")).stem if isinstance(origin, Path) else origin.name


def _check_ignored(layouts: Sequence[Layout], asked: ColumnOptions) -> None:
    tables = [layout.table for layout in layouts]
    if absent := [name for name in asked.ignore if not any(table.find(name) for table in tables)]:
        fix = suggestion(absent[0], layouts[0].table.columns)
        raise InputError(f"--ignore-columns: no table has {listing(absent)}. {fix}")

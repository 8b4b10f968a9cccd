"""Tables with a row for each item and annotator, or for each single answer."""

from discovery.errors import InputError, listing
from discovery.files.tables.cells import is_prose
from discovery.names import fold
from discovery.ratings.layout import AnswerColumn, Layout, ShapeInDoubt, ShapeOption
from discovery.ratings.vocabulary import ROLES, bare
from discovery.scale import LABEL

_IDS = {bare(name) for name in (*ROLES["item"], *ROLES["annotator"], "source_id", "packet")}


def read(layout: Layout) -> None:
    """Fill in `layout` as a long table. It is the last shape tried, so a misfit raises."""
    owner = None if "annotator" in layout.roles else layout.owner
    if "annotator" not in layout.roles and owner is None:
        raise _no_annotators(layout)
    if not _read_row_per_answer(layout, owner):
        _read_column_per_question(layout, owner)
    require_item(layout)


def require_item(layout: Layout) -> None:
    """Make sure that `layout` has a column of items, using its texts if it has no ids."""
    if "item" not in layout.roles:
        if "text" not in layout.roles:
            raise layout.unknown("the items' ids", "--item-column")
        layout.roles["item"] = layout.roles["text"]


def _read_row_per_answer(layout: Layout, owner: str | None) -> bool:
    table, roles = layout.table, layout.roles
    answer = table.find("answer") or table.find("value")
    if "question" not in roles:
        return False
    # A column of questions may also be one of texts, or say the same on every row.
    item_role = "item" if "item" in roles else "text"
    key = [roles[role] for role in (item_role, "annotator") if role in roles]
    if not (answer or fold(roles["question"]) == "dimension" or not layout.is_unique(*key)):
        return False
    label = roles.pop("label", None)
    answer = answer or label
    if not answer:
        raise InputError(f"{table.place()}: has no column 'answer'. Give the answers one.")
    layout.shape = "one row per answer"
    layout.answers = [AnswerColumn(answer, None, owner)]
    return True


def _read_column_per_question(layout: Layout, owner: str | None) -> None:
    table, roles, asked = layout.table, layout.roles, layout.asked
    roles.pop("question", None)
    layout.shape = "one row per item and annotator" if owner is None else "one annotator's answers"
    if asked.label:
        roles["label"] = table.require(asked.label, "--label-column")
    others = [name for name in layout.candidates if bare(name) not in _IDS and bare(name) != LABEL]
    dimensions = _choose_dimensions(layout, others)
    if "label" not in roles and table.tool and len(dimensions) == 1 and not asked.dimensions:
        roles["label"] = dimensions.pop()  # a project's only question
    if "label" not in roles:
        raise ShapeInDoubt(
            layout,
            f"{table.place()}: has {layout.shape}, but no column is called 'label'. Name the "
            f"overall label's with --label-column. Its other columns are {listing(others)}.",
        )
    layout.answers = [AnswerColumn(roles["label"], LABEL, owner)]
    for name in dict.fromkeys(dimensions):
        if name in roles.values() or fold(name) == LABEL:
            raise InputError(
                f"{table.place()}: {name!r} is no dimension. Take it out of --dimensions."
            )
        layout.answers.append(AnswerColumn(name, name, owner))


def _choose_dimensions(layout: Layout, columns: list[str]) -> list[str]:
    """Return the dimensions that the user named, or else all `columns` that are not free text."""
    if layout.asked.dimensions is not None:
        return [layout.table.require(name, "--dimensions") for name in layout.asked.dimensions]
    prose = [name for name in columns if _is_free_text(layout.table.cells[name])]
    layout.left_out |= dict.fromkeys(prose, "free text")
    return [name for name in columns if name not in prose]


def _is_free_text(cells: list[str]) -> bool:
    """Return whether `cells` are prose with more distinct values than a scale would have."""
    return len(set(cells[:1000]) - {""}) > 7 and is_prose(cells[:1000])


def _no_annotators(layout: Layout) -> InputError:
    """Return the error for a table with no known annotators."""
    labels = layout.values(layout.roles["label"]) if "label" in layout.roles else {}
    alike = [name for name in layout.candidates if layout.values(name).keys() & labels]
    advice = " For a column per annotator, use --annotator-columns; for a file each, name them all."
    error = layout.unknown("the annotators", "--annotator-column", advice)
    item = layout.roles.get("item")
    if len(alike) < 2 or (item and not layout.is_unique(item)):
        return error
    option = ShapeOption(f"{listing(alike, most=4)} are annotators", {"annotators": alike})
    doubt = f"{layout.table.place()}: cannot tell which column holds the annotators."
    advice = "If one column names them, use --annotator-column; for a file each, name them all."
    return ShapeInDoubt(layout, doubt, option, advice=advice)

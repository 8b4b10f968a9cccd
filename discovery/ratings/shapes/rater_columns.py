"""Tables with a row for each item and a column for each annotator, such as `ana` or `worker_3`."""

from discovery.errors import InputError, counted, listing
from discovery.files.tables.cells import as_number
from discovery.names import fold
from discovery.ratings.layout import AnswerColumn, Layout, ShapeInDoubt, ShapeOption
from discovery.ratings.shapes.compound_names import compound_columns, refuse_several_questions
from discovery.ratings.shapes.long import require_item
from discovery.ratings.shapes.non_answers import answer_columns, key_column, refuse_doubtful
from discovery.ratings.shapes.proposals import has_named_keys
from discovery.ratings.shapes.rater_rows import BY_ROW
from discovery.ratings.vocabulary import (
    ANNOTATOR_NAME,
    ITEM_NAME,
    POSSIBLE_ROLES,
    ROLES,
    SUMMARIES,
    bare,
    has_word,
)
from discovery.scale import LABEL

SHAPE = "one column per annotator"

_ITEM_WORDS = ("item", "text", "guid", "post", "tweet", "unit", "doc", "instance", "source")


def read(layout: Layout) -> bool:
    """Fill in `layout` and return True if its annotators are columns. Otherwise return False."""
    asked, roles = layout.asked, layout.roles
    by_file = layout.owner and "label" in roles
    if ("annotator" in roles or by_file) and not (asked.annotators or asked.layout):
        return False
    answers = named_annotators(layout) or _inferred_annotators(layout)
    if not answers:
        return False
    question = roles.pop("question", None)
    if question and "item" in roles and not layout.is_unique(roles["item"]):
        roles["question"] = question  # a row for each item and question
        answers = [column._replace(question=None) for column in answers]
    elif asked.dimensions and all(column.name == column.annotator for column in answers):
        raise InputError(
            f"{layout.table.place()}: has {SHAPE}, and none for --dimensions. Name the columns "
            f"like '{answers[0].name}_label' and '{answers[0].name}_{asked.dimensions[0]}'."
        )
    layout.shape = SHAPE
    layout.answers = answers
    for role in ("label", "annotator"):
        roles.pop(role, None)
    if layout.owner:
        require_item(layout)
    return True


def named_annotators(layout: Layout) -> list[AnswerColumn]:
    """Return the answer columns of `layout` if the user or the header names the annotators."""
    table = layout.table
    asked = layout.asked.annotators
    are_whole_names = asked and all(table.find(name) for name in asked)
    compounds = [] if are_whole_names else compound_columns(layout, asked)
    if compounds:
        answers = []
        for column, question, annotator in compounds:
            if not asked and has_word(annotator, SUMMARIES):
                layout.left_out[column] = "by its name, it holds no one's answers"
            else:
                answers.append(AnswerColumn(column, question, annotator))
        return answers
    if asked:
        return _label_columns([table.require(name, "--annotator-columns") for name in asked])
    numbered = [name for name in layout.candidates if ANNOTATOR_NAME.fullmatch(fold(name))]
    return _label_columns(numbered)


def _inferred_annotators(layout: Layout) -> list[AnswerColumn]:
    """Return every answer column as an annotator's, unless something speaks against that."""
    asked, roles = layout.asked, layout.roles
    if (layout.owner or asked.label or "label" in roles) and not asked.layout:
        return []
    item = roles.get("item")
    if item and "question" not in roles and not layout.is_unique(item):
        full = (name for name in layout.candidates if all(layout.table.cells[name]))
        if any(layout.is_unique(item, name) for name in full):
            return []  # that column tells an item's rows apart, so it may name their annotators
    if has_named_keys(layout):
        return []
    if not item and (key := key_column(layout)):
        roles["item"] = key
    names = answer_columns(layout)
    if len(names) < 2:
        return []
    if not asked.layout:
        _refuse_transposed(layout, names)
    each = ShapeOption("Each column is an annotator", {"annotators": names})
    refuse_several_questions(layout, names, each)
    refuse_doubtful(layout, names, are_annotators=True)
    labels = [name for name in names if has_word(name, frozenset(ROLES["label"]))]
    if len(labels) == 1:
        doubt = f"{layout.table.place()}: of its columns, only {labels[0]!r} is called a label."
        advice = "If the others are other questions, give each annotator a column for the label."
        raise ShapeInDoubt(layout, doubt, each, advice=advice)
    return _label_columns(names)


def _label_columns(names: list[str]) -> list[AnswerColumn]:
    if len(names) < 2:
        return []
    return [AnswerColumn(name, LABEL, name) for name in dict.fromkeys(names)]


def _refuse_transposed(layout: Layout, columns: list[str]) -> None:
    """Ask the user if the rows may be the annotators, as in surveys and Krippendorff's tables."""
    table = layout.table
    key = layout.roles.get("item")
    row_names = [fold(cell) for cell in table.cells[key]] if key else []
    if _rows_are_items(layout, row_names):
        return
    is_annotator_key = key is not None and fold(key) in POSSIBLE_ROLES["annotator"]
    is_wide = len(columns) > max(len(table), 3)
    if is_annotator_key or is_wide or _columns_look_like_items(columns, row_names):
        raise ShapeInDoubt(
            layout,
            f"{table.place()}: has {counted(len(table), 'row')} and "
            f"{counted(len(columns), 'column')} of answers ({listing(columns, most=3)}).",
            BY_ROW,
            ShapeOption(
                "Each column is an annotator, each row a text", {"layout": "raters-in-columns"}
            ),
        )


def _rows_are_items(layout: Layout, row_names: list[str]) -> bool:
    key = layout.roles.get("item")
    if "text" in layout.roles or (key and bare(key).startswith(_ITEM_WORDS)):
        return True
    return bool(row_names) and all(map(ITEM_NAME.fullmatch, row_names))


def _columns_look_like_items(columns: list[str], row_names: list[str]) -> bool:
    if all(ITEM_NAME.fullmatch(fold(name)) or len(name.split()) > 3 for name in columns):
        return True
    if not row_names or any(as_number(name) is None for name in columns):
        return False
    return all(map(ANNOTATOR_NAME.fullmatch, row_names)) or all(map(str.isalpha, row_names))

"""Tables with a row for each annotator and a column for each item, as surveys save them."""

from discovery.errors import InputError
from discovery.ratings.layout import AnswerColumn, Layout, ShapeOption
from discovery.ratings.shapes.compound_names import compound_columns, refuse_several_questions
from discovery.ratings.shapes.non_answers import answer_columns, key_column, refuse_doubtful
from discovery.ratings.vocabulary import POSSIBLE_ROLES
from discovery.scale import LABEL

SHAPE = "one row per annotator"
BY_ROW = ShapeOption("Each row is an annotator, each column a text", {"layout": "raters-in-rows"})


def read(layout: Layout) -> bool:
    """Fill in `layout` and return True if its annotators are rows. Otherwise return False."""
    asked, roles = layout.asked, layout.roles
    if asked.layout:
        if asked.layout != "raters-in-rows":
            return False
    elif asked.annotators or not _is_evident(layout):
        return False
    key = _annotator_column(layout)
    layout.roles = {"target": roles["target"]} if "target" in roles else {}
    if key:
        layout.roles["annotator"] = key
    answers = [AnswerColumn(c.column, c.question, item=c.who) for c in compound_columns(layout)]
    if not answers:
        names = answer_columns(layout)
        if len(names) < 2:
            raise InputError(
                f"{layout.table.place()}: has {SHAPE}, but answers on fewer than two texts. Give "
                "each text a column, or name a column of texts or ids with --item-column."
            )
        refuse_doubtful(layout, names, are_annotators=False)
        if not asked.layout:
            refuse_several_questions(layout, names, BY_ROW)
        answers = [AnswerColumn(name, LABEL, item=name) for name in names]
    layout.shape = SHAPE
    layout.answers = answers
    return True


def _is_evident(layout: Layout) -> bool:
    """Return whether each annotator has one row, and no column names a text for that row."""
    roles = layout.roles
    is_bare = roles.keys() <= {"annotator", "target"} and len(layout.candidates) > 1
    return is_bare and "annotator" in roles and layout.is_unique(roles["annotator"])


def _annotator_column(layout: Layout) -> str | None:
    if column := layout.roles.get("annotator") or layout.roles.get("item"):
        return column
    for name in POSSIBLE_ROLES["annotator"]:
        if column := layout.table.find(name):
            return column
    return key_column(layout)

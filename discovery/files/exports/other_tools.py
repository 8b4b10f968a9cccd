"""The exports of doccano, Potato, Prodigy, Qualtrics and SurveyMonkey."""

import re
from dataclasses import replace

from discovery.errors import counted, listing
from discovery.files.exports.plain_table import (
    ACCOUNT,
    SKIPPED,
    TASK,
    identifying_columns,
    make_plain_table,
    merge_option_columns,
)
from discovery.files.tables import Table
from discovery.names import fold

# Potato's tables have `stance:::favor` or, since version 2, `stance.favor`. Its JSON Lines nest.
_POTATO_OPTION = re.compile(r"(?:labels\.|label_annotations\.)?(.+?)(?::::|\.)(.+)")
_POTATO_NOT_ANSWERS = re.compile(r"(span|link|behavioral)\w*[.:].*|.*\._spans")
_POTATO_NAMES = {"instance_id": "item", "id": "item", "displayed_text": "text"}

# The two columns that identify each survey tool's export. The first holds the respondents' ids.
_SURVEY_SIGNATURES = (
    ("Qualtrics", "ResponseId", "StartDate"),
    ("SurveyMonkey", "Respondent ID", "Collector ID"),
    ("SurveyMonkey", "respondent_id", "collector_id"),
)
# The columns that every export has, without spaces and underscores.
_SURVEY_METADATA = re.compile(
    r"(start|end|recorded)date|date(created|modified)|status|ipaddress|progress|finished"
    r"|duration\(inseconds\)|(recipient)?((first|last)name|email(address)?)|collectorid"
    r"|external\w*reference|location(latitude|longitude|accuracy)|distributionchannel"
    r"|userlanguage|custom(data)?\d*"
)
# Qualtrics's optional fields, timers and display orders. A question could have such a name.
_SURVEY_EXTRAS = re.compile(
    r"Q_([A-Z][a-z]+[A-Z]\w*|Language|URL|CHL)|.*_((First|Last) Click|Page Submit|Click Count)"
    r"|.*_DO(_.*)?"
)


def read_doccano(table: Table) -> Table | None:
    """Return `table` as a plain table, or None if doccano did not export it.

    doccano writes a file for each annotator, whose `id` is the tool's own number for a text.
    """
    columns = table.columns
    if columns[:2] != ["id", "text"] or columns[-2:] != ["label", "Comments"]:
        return None
    return make_plain_table(table, "doccano", {"id": TASK} | {name: name for name in columns[1:-1]})


def read_potato(table: Table) -> Table | None:
    """Return `table` as a plain table, or None if Potato did not export it.

    Potato writes a row for each text and user, and a column for each option of each question.
    """
    user = table.find("user") or table.find("user_id")
    if not user or not (table.find("instance_id") or table.find("displayed_text")):
        return None
    options = []
    for column in table.columns:
        match = _POTATO_OPTION.fullmatch(column)
        if match and not _POTATO_NOT_ANSWERS.fullmatch(column):
            options.append((column, match[1], match[2]))
    if not options:
        return None
    names = {}
    for potato_name, plain_name in _POTATO_NAMES.items():
        if exported := table.find(potato_name):
            names[exported] = plain_name
    names[user] = ACCOUNT
    return make_plain_table(table, "Potato", names, merge_option_columns(table, options))


def read_prodigy(table: Table) -> Table | None:
    """Return `table` as a plain table, or None if Prodigy's `db-out` did not export it.

    The chosen options are in `accept`, and `answer` is the button that was pressed.
    """
    if not {"_input_hash", "answer"}.issubset(table.columns):
        return None
    if "accept" in table.columns:
        task_column, label_column = "_input_hash", "accept"
        answering_buttons = {"accept"}
    else:  # a yes-or-no task, of which a text has one for each label
        task_column, label_column = "_task_hash", "answer"
        answering_buttons = {"accept", "reject"}
    names = {task_column: TASK, "_annotator_id": ACCOUNT, "_session_id": ACCOUNT}
    names[label_column] = "label"
    tasks = table.cells.get(task_column)
    own = identifying_columns(table, "") | identifying_columns(table, "meta.")
    for column, name in own.items():
        is_id = name in ("item", "source_id")
        if not (is_id and tasks) or _names_tasks(table.cells[column], tasks):
            names[column] = name
    skipped = ["" if button in answering_buttons else "true" for button in table.cells["answer"]]
    cells = table.cells[label_column]
    labels = ["" if skip else cell for cell, skip in zip(cells, skipped, strict=True)]
    plain = make_plain_table(table, "Prodigy", names, {"label": labels, SKIPPED: skipped})
    skips = skipped.count("true")
    left_out = [f"{counted(skips, 'task')} that the annotator passed over"] if skips else []
    return replace(plain, aliases=plain.aliases | {label_column: "label"}, left_out=left_out)


def _names_tasks(ids: list[str], tasks: list[str]) -> bool:
    """Return whether each of `ids` is one task's, and not that of a document with several."""
    return all(ids) and len(set(zip(ids, tasks, strict=True))) == len(set(ids))


def read_survey(table: Table) -> Table | None:
    """Return `table` as a plain table, or None unless Qualtrics or SurveyMonkey exported it.

    Both write a row for each respondent, with columns of metadata that are left out here.
    """
    for tool, *signature in _SURVEY_SIGNATURES:
        respondent, other = map(table.find, signature)
        if respondent and other:
            extras = [name for name in table.columns if _SURVEY_EXTRAS.fullmatch(name)]
            names = {
                name: name
                for name in table.columns
                if name not in extras
                and not _SURVEY_METADATA.fullmatch(re.sub("[ _]", "", fold(name)))
            }
            plain = make_plain_table(table, tool, names | {respondent: ACCOUNT})
            hidden = [f"{tool}'s own columns {listing(extras)}"] if extras else []
            return replace(plain, left_out=[*table.left_out, *hidden])
    return None

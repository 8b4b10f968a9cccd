"""The exports of Qualtrics and SurveyMonkey, which have a row for each respondent."""

import re

from discovery.files.exports.plain_table import ACCOUNT, make_plain_table
from discovery.files.tables import Table
from discovery.names import fold

# The two columns that identify each tool's export. The first holds the respondents' ids.
_SIGNATURES = {
    "Qualtrics": ("ResponseId", "StartDate"),
    "SurveyMonkey": ("Respondent ID", "Collector ID"),
}
_TOOL_COLUMN = re.compile(
    r"(start|end|recorded) ?date|status|ip ?address|progress|duration \(in seconds\)|finished"
    r"|recipient\w+|external\w*reference|location\w+|distributionchannel|userlanguage|q_\w+"
    r"|collector id|email address|(first|last) name|custom data.*"
    r"|.*_((first|last) click|page submit|click count|do(_.*)?)"
)


def read(table: Table) -> Table | None:
    """Return `table` without the tool's own columns, or None if neither tool exported it."""
    for tool, signature in _SIGNATURES.items():
        respondent, other = map(table.find, signature)
        if respondent and other:
            names = {name: name for name in table.columns if not _TOOL_COLUMN.fullmatch(fold(name))}
            return make_plain_table(table, tool, names | {respondent: ACCOUNT})
    return None

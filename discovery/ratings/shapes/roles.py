"""Finding the columns that hold a row's item, annotator, target, question, text and label."""

from collections.abc import Iterable
from itertools import chain

from discovery.files.exports import ACCOUNT, TASK
from discovery.files.tables import Table
from discovery.files.tables.cells import is_prose
from discovery.ratings.layout import ColumnOptions
from discovery.ratings.vocabulary import POSSIBLE_ROLES, ROLES, bare


def find_roles(table: Table, asked: ColumnOptions) -> dict[str, str]:
    """Assign columns to roles: first as the user specified, then by their names and cells.

    Args:
        table: The table of answers.
        asked: What the user has specified.

    Returns:
        The column of each role that has one: item, annotator, target, label, question and text.
    """
    finder = _RoleFinder(table, asked)
    # --label-column may name a question instead, in a table with one row per answer.
    if asked.label:
        finder.assign("label", [asked.label])
    if table.tool:
        finder.assign("item", ["item", "source_id", TASK])
        finder.assign("annotator", [*ROLES["annotator"], ACCOUNT])
    for role, names in ROLES.items():
        finder.assign(role, names)
    roles = finder.roles
    if "text" not in roles:
        finder.assign("item", POSSIBLE_ROLES["item"])
    for column in finder.unassigned(POSSIBLE_ROLES["text"]):
        if "text" not in roles and is_prose(list(set(table.cells[column][:1000]))):
            roles["text"] = column
    # A user is an annotator where items recur, and otherwise more likely a text's author.
    key = roles.get("item") or roles.get("text")
    if key and len(set(table.cells[key])) < len(table):
        items = table.cells[key]
        for column in finder.unassigned(POSSIBLE_ROLES["annotator"]):
            if len(set(zip(items, table.cells[column], strict=True))) > len(set(items)):
                roles.setdefault("annotator", column)
    return roles


class _RoleFinder:
    """The roles found so far, starting with those that the user specified."""

    def __init__(self, table: Table, asked: ColumnOptions) -> None:
        self.roles: dict[str, str] = {}
        for role in ROLES:
            name = getattr(asked, role, None)
            if name and role != "label":
                self.roles[role] = table.require(name, f"--{role}-column")
        self._table = table
        specified = chain(asked.dimensions or (), asked.annotators or (), asked.ignore)
        self._reserved = {table.find(name) for name in specified}
        self._by_bare_name = {bare(column): column for column in reversed(table.columns)}

    def unassigned(self, names: Iterable[str]) -> list[str]:
        """Return the columns called by one of `names` that are still free."""
        taken = self._reserved.union(self.roles.values())
        columns = []
        for name in names:
            column = self._table.find(name) or self._by_bare_name.get(bare(name))
            if column and column in self._table.columns and column not in taken:
                columns.append(column)
        return columns

    def assign(self, role: str, names: Iterable[str]) -> None:
        """Give `role` the first free column called by one of `names`, unless it has one."""
        if columns := self.unassigned(names):
            self.roles.setdefault(role, columns[0])

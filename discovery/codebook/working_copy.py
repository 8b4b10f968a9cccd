"""The consolidation file during a review, when it may be unfinished and have mistakes."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from discovery.codebook.consolidation import Entry, check_consolidation
from discovery.codebook.draft import GUESS_COMMENT
from discovery.codebook.edits import ORDER, Edit, EditableContent, EditContext, Setting
from discovery.codebook.model import Codebook
from discovery.errors import InputError
from discovery.files.schema import check
from discovery.files.text import text_hash
from discovery.files.yaml import Document, Problem, parse_yaml
from discovery.files.yaml_patch import patched


@dataclass(frozen=True)
class Fault:
    """A mistake in the file that must be fixed before the codebook can be finalized."""

    entry: str | None
    """The id of the entry with the mistake. None for the label and for the file as a whole."""
    field: str
    """The key with the mistake, such as `favor`, `label.favor`, or `dimensions` if none is kept."""
    message: str
    line: int


class WorkingCopy:
    """One state of the consolidation file. An edit makes a new copy, and nothing is written.

    Args:
        text: The file's content.
        path: The file's path, for messages.
        categories: The study's answer categories.
        history: The codebook versions so far, oldest first.

    Attributes:
        version: A short hash of the content.
        entries: The entries by id, in the file's order.
        decisions: The decisions, as far as they can be read.
        kept: The ids of the kept entries.

    Raises:
        InputError: If the file or one of its entries cannot be read, or two entries share an id.
    """

    def __init__(
        self, text: str, path: Path, categories: Sequence[str], history: Sequence[Codebook]
    ) -> None:
        self.text = text if text.endswith("\n") else text + "\n"
        self.version = text_hash(self.text)[:16]
        self._categories, self._history = categories, history
        self._document = document = parse_yaml(self.text, path)
        self.entries = _entries(document)
        self.decisions = check_consolidation(document, categories, history)
        self.kept = [entry.id for entry in self.decisions.kept]

    @cached_property
    def faults(self) -> list[Fault]:
        """The mistakes in the file, each listed once."""
        return list(dict.fromkeys(self._fault(problem) for problem in self._document.problems))

    @cached_property
    def settings(self) -> dict[Setting, Any]:
        """Every value of the label and of the entries as it is written, and the entries' order."""
        content = self._document.content
        entries = zip(self.entries, content.get("dimensions") or (), strict=True)
        questions = [(None, content.get("label") or {}), *entries]
        values = {(id, key): its[key] for id, its in questions for key in its}
        return {**values, ORDER: list(self.entries)}

    def changed(self, edit: Edit, context: EditContext) -> "WorkingCopy":
        """Apply an edit, keeping the file's comments and layout.

        Args:
            edit: The edit to make.
            context: What the edit needs to know about the study.

        Returns:
            The edited copy, or this one if the edit changes nothing.

        Raises:
            InputError: If the edit does not fit the file, or would change another part of it.
        """
        path, old = self._document.path, self._document.content
        new = copy.deepcopy(old)
        edit.apply(EditableContent(new, context))
        if new == old:
            return self
        text = patched(self.text, old, new, disposable=GUESS_COMMENT)
        if not _parses_to(text, new, path):
            raise InputError(
                f"{path}: this change would also alter another part of the file, as it does where "
                "a value is shared by `&name` and `*name`. Write such values out, or make the "
                "change in your editor."
            )
        return WorkingCopy(text, path, self._categories, self._history)

    def _fault(self, problem: Problem) -> Fault:
        match problem.key:
            case ("dimensions", int(number), str(field), *_):
                return Fault(list(self.entries)[number], field, problem.message, problem.line)
        return Fault(None, ".".join(map(str, problem.key)), problem.message, problem.line)


def _entries(document: Document) -> dict[str, Entry]:
    content = document.content
    if not (
        isinstance(content, dict)
        and isinstance(content.get("label") or {}, dict)
        and isinstance(content.get("dimensions") or [], list)
    ):
        document.complain((), "needs `label:` with its poles, and `dimensions:` with a list.")
        document.raise_problems()
    entries: dict[str, Entry] = {}
    for number, given in enumerate(content.get("dimensions") or ()):
        entry = check(document, Entry, given, ("dimensions", number))
        if entry and entries.setdefault(entry.id, entry) is not entry:
            document.complain(
                ("dimensions", number, "id"), f"duplicate id {entry.id!r}. Change one."
            )
    document.raise_problems()
    return entries


def _parses_to(text: str, content: object, path: Path) -> bool:
    try:
        return bool(parse_yaml(text, path).content == content)
    except InputError:
        return False

"""The consolidation file while a person works on it: unfinished, with a fault here and there."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from discovery.codebook.consolidation import check_consolidation
from discovery.codebook.content import Content, Setting
from discovery.codebook.draft import GUESS
from discovery.codebook.edits import Edit
from discovery.codebook.entries import Entry
from discovery.codebook.model import Codebook
from discovery.errors import InputError
from discovery.files.schema import check
from discovery.files.yaml import Document, Problem, parse_yaml
from discovery.files.yaml_patch import patched


@dataclass(frozen=True)
class Fault:
    """What stands in the way of finalizing."""

    entry: str | None
    """The id of the entry that has it; None for the label and for the file as a whole."""
    field: str
    """Such as `favor`, `label.favor`, or `dimensions` where none is kept."""
    message: str
    line: int


class WorkingCopy:
    """Raises `InputError` for a file whose entries cannot be told apart, or cannot be read."""

    def __init__(
        self, text: str, path: Path, categories: Sequence[str], history: Sequence[Codebook]
    ) -> None:
        self.text = text if text.endswith("\n") else text + "\n"
        self._categories, self._history = categories, history
        self._document = document = parse_yaml(self.text, path)
        self.entries = _entries(document)
        """By id, in the file's order."""
        self.decisions = check_consolidation(document, categories, history)
        self.kept = [entry.id for entry in self.decisions.kept]

    @cached_property
    def faults(self) -> list[Fault]:
        return [*dict.fromkeys(map(self._fault, self._document.problems))]

    def changed(self, edit: Edit, setting: Setting) -> "WorkingCopy":
        path, old = self._document.path, self._document.content
        new = copy.deepcopy(old)
        edit.apply(Content(new, setting))
        if new == old:
            return self
        text = patched(self.text, old, new, disposable=GUESS)
        if not _says(text, new, path):
            raise InputError(
                f"{path}: this change would also alter another part of the file, as it does where "
                "a value is shared by `&name` and `*name`. Write such values out, or make the "
                "change in your editor."
            )
        return WorkingCopy(text, path, self._categories, self._history)

    def _fault(self, problem: Problem) -> Fault:
        match problem.key:
            case ("dimensions", int(number), str(field), *_):
                return Fault([*self.entries][number], field, problem.message, problem.line)
        return Fault(None, ".".join(map(str, problem.key)), problem.message, problem.line)


def _entries(document: Document) -> dict[str, Entry]:
    content, entries = document.content, dict[str, Entry]()
    shapes = {"label": dict, "dimensions": list}
    if not isinstance(content, dict) or not all(
        isinstance(content.get(key) or shape(), shape) for key, shape in shapes.items()
    ):
        document.complain((), "needs `label:` with its poles, and `dimensions:` with a list.")
        document.raise_problems()
    for number, given in enumerate(content.get("dimensions") or ()):
        entry = check(document, Entry, given, ("dimensions", number))
        if entry and entries.setdefault(entry.id, entry) is not entry:
            document.complain(
                ("dimensions", number, "id"), f"duplicate id {entry.id!r}. Change one."
            )
    document.raise_problems()
    return entries


def _says(text: str, content: object, path: Path) -> bool:
    try:
        return bool(parse_yaml(text, path).content == content)
    except InputError:
        return False

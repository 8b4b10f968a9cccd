"""Saves edits to `consolidation.yaml` at once, with undo, and never over someone else's."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from discovery.codebook.edits import Edit, EditContext, Reword, SetExample, Value
from discovery.codebook.working_copy import WorkingCopy
from discovery.editing.journal import Journal
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.stored import read_json, write_json
from discovery.files.text import open_bytes, read_text
from discovery.files.yaml import MAX_CHARACTERS
from discovery.store.folder import Folder


class ChangedElsewhere(InputError):
    """The file has changed since the version that an edit was made on."""


@dataclass
class Editor:
    """The consolidation file in `folder`, whose edits are checked against `context`."""

    folder: Folder
    context: EditContext
    _undo: list[str] = field(default_factory=list)
    _redo: list[str] = field(default_factory=list)
    _last: WorkingCopy | None = None
    _typing: object = None
    """The field that the last edit was typed into. More typing there is the same step."""

    @property
    def can_undo(self) -> bool:
        """Whether there is an edit to undo."""
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        """Whether there is an edit to redo."""
        return bool(self._redo)

    @property
    def journal_file(self) -> Path:
        """The file that holds the `Journal`."""
        return self.folder.path / ".review.json"

    def read(self) -> WorkingCopy:
        """Return the file as it is now.

        An edit from outside clears the undo history, since undoing would erase that edit. One that
        has itself erased edits of the page's can be undone instead.
        """
        text = read_text(self.folder.consolidation, most=MAX_CHARACTERS + 1)
        copy = self._last
        if copy is None or copy.text.rstrip("\n") != text.rstrip("\n"):
            old, copy, journal = copy, self._open(text), self._journal()
            if old and any(v not in journal.overwritten(old) for v in journal.overwritten(copy)):
                self._undo.append(old.text)
            else:
                self._undo = []
            self._last, self._redo, self._typing = copy, [], None
        return copy

    def overwritten(self) -> list[Value]:
        """Return the values from the page that another program has set back to earlier ones."""
        return self._journal().overwritten(self.read())

    def forget_overwritten(self) -> None:
        """Accept that those values are gone."""
        with self.folder.lock():
            journal = self._journal()
            journal.forget(self.overwritten())
            write_json(self.journal_file, journal)

    def saved_as(self, key: str | None) -> str | None:
        """Return the version that the edit `key` gave, if this or an earlier review saved it."""
        saves = self._journal().completed(self.read().version) if key else []
        return next((save.after for save in saves if save.key == key), None)

    def expect(self, version: str) -> WorkingCopy:
        """Return the file, or raise `ChangedElsewhere` if it is no longer at `version`."""
        if (copy := self.read()).version != version:
            raise ChangedElsewhere(
                f"{self.folder.consolidation.name} was changed in an editor or in another tab, "
                "so nothing was overwritten."
            )
        return copy

    def apply(self, edit: Edit, version: str, key: str | None = None) -> WorkingCopy:
        """Make `edit` to the file at `version`, record it under `key`, and return the result.

        An edit that changes nothing is accepted at any version.
        """
        with self.folder.lock():
            old = self.read()
            if (new := old.changed(edit, self.context)) is old:
                return old
            self._replace(version, new, key)
        typing = _typed_into(edit)
        if not typing or typing != self._typing:
            self._undo.append(old.text)
        self._redo, self._typing = [], typing
        return new

    def step(self, version: str, *, back: bool) -> WorkingCopy:
        """Undo (if `back`) or redo an edit of the file at `version`, and return the result."""
        with self.folder.lock():
            old = self.expect(version)
            source, sink = (self._undo, self._redo) if back else (self._redo, self._undo)
            if source:
                self._replace(version, self._open(source[-1]))
                source.pop()
                sink.append(old.text)
        self._typing = None
        return self.read()

    def move_to(self, folder: Folder, context: EditContext) -> None:
        """Go on with a new `folder` and `context`, and keep the undo history."""
        self.folder, self.context = folder, context
        self._last = self._last and self._open(self._last.text)

    def _replace(self, version: str, new: WorkingCopy, key: str | None = None) -> None:
        path, journal = self.folder.consolidation, self._journal()
        journal.record(key, self.expect(version), new)
        write_json(self.journal_file, journal)
        with open_bytes(path) as file:
            has_crlf = re.search(rb"\r\0?\n", file.readline())  # in UTF-8 or UTF-16
        self.expect(version)  # at the last moment, since an editor takes no lock
        write_text(path, new.text.replace("\n", "\r\n") if has_crlf else new.text)
        self._last, journal.is_writing = new, False
        with suppress(InputError):  # the edit is saved, and the file's version shows that too
            write_json(self.journal_file, journal)

    def _journal(self) -> Journal:
        return read_json(self.journal_file, Journal) if self.journal_file.exists() else Journal()

    def _open(self, text: str) -> WorkingCopy:
        scale, history = self.context.scale, self.context.history
        return WorkingCopy(text, self.folder.consolidation, scale.categories, history)


def _typed_into(edit: Edit) -> tuple[object, ...]:
    if isinstance(edit, Reword):
        return edit.id, edit.field
    if isinstance(edit, SetExample) and edit.field == "reason":
        return edit.id, edit.item
    return ()

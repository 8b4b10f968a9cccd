"""Saves edits to `consolidation.yaml` at once, with undo, and never over someone else's."""

from dataclasses import dataclass, field

from discovery.codebook.edits import Edit, EditContext, Reword, SetExample
from discovery.codebook.working_copy import WorkingCopy
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.text import read_text, text_hash
from discovery.files.yaml import MAX_CHARACTERS
from discovery.store.folder import Folder


class ChangedElsewhere(InputError):
    """The file has changed since the version that an edit was made on."""


def version_of(copy: WorkingCopy) -> str:
    """Return a short hash of the content of `copy`."""
    return text_hash(copy.text)[:16]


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

    def read(self) -> WorkingCopy:
        """Return the file as it is now.

        An edit from outside clears the undo history, since undoing would erase that edit.
        """
        text = read_text(self.folder.consolidation, most=MAX_CHARACTERS + 1)
        copy = self._last
        if copy is None or copy.text.rstrip("\n") != text.rstrip("\n"):
            self._undo, self._redo, self._typing = [], [], None
            copy = self._last = self._open(text)
        return copy

    def expect(self, version: str) -> WorkingCopy:
        """Return the file, or raise `ChangedElsewhere` if it is no longer at `version`."""
        if version_of(copy := self.read()) != version:
            raise ChangedElsewhere(
                f"{self.folder.consolidation.name} was changed in an editor or in another tab, "
                "so nothing was overwritten."
            )
        return copy

    def apply(self, edit: Edit, version: str) -> WorkingCopy:
        """Make `edit` to the file at `version`, and return the result.

        An edit that the file already has is accepted at any version, because the page sends an
        edit again if the response was lost.
        """
        with self.folder.lock():
            old = self.read()
            if (new := old.changed(edit, self.context)) is old:
                return old
            self._replace(version, new)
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

    def _replace(self, version: str, new: WorkingCopy) -> None:
        self.expect(version)  # at the last moment, since an editor takes no lock
        write_text(self.folder.consolidation, new.text)
        self._last = new

    def _open(self, text: str) -> WorkingCopy:
        scale, history = self.context.scale, self.context.history
        return WorkingCopy(text, self.folder.consolidation, scale.categories, history)


def _typed_into(edit: Edit) -> tuple[object, ...]:
    if isinstance(edit, Reword):
        return edit.id, edit.field
    if isinstance(edit, SetExample) and edit.field == "reason":
        return edit.id, edit.item
    return ()

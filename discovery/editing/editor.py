"""Edits to `consolidation.yaml`: each saved at once, none over another's, and all undoable."""

from dataclasses import dataclass, field

from discovery.codebook.edits import Edit, EditContext, Reword, SetExample
from discovery.codebook.working_copy import WorkingCopy
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.text import read_text, text_hash
from discovery.files.yaml import MAX_CHARACTERS
from discovery.store.folder import Folder


class ChangedElsewhere(InputError):
    """The file is not the one that the change was made on."""


def version_of(copy: WorkingCopy) -> str:
    return text_hash(copy.text)[:16]


@dataclass
class Editor:
    folder: Folder
    setting: EditContext
    _undo: list[str] = field(default_factory=list)
    _redo: list[str] = field(default_factory=list)
    _last: WorkingCopy | None = None
    _typing: object = None
    """The field that the last edit was typed into. More typing there is the same step."""

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def read(self) -> WorkingCopy:
        """The file as it is now. An outside edit ends the steps, since undoing would erase it."""
        text = read_text(self.folder.consolidation, most=MAX_CHARACTERS + 1)
        copy = self._last
        if copy is None or copy.text.rstrip("\n") != text.rstrip("\n"):
            self._undo, self._redo, self._typing = [], [], None
            copy = self._last = self._open(text)
        return copy

    def expect(self, version: str) -> WorkingCopy:
        if version_of(copy := self.read()) != version:
            raise ChangedElsewhere(
                f"{self.folder.consolidation.name} was changed in an editor or in another tab, "
                "so nothing was overwritten."
            )
        return copy

    def apply(self, edit: Edit, version: str) -> WorkingCopy:
        """An edit that the file already has needs no version: its reply may have been lost."""
        with self.folder.lock():
            old = self.read()
            if (new := old.changed(edit, self.setting)) is old:
                return old
            self._replace(version, new)
        typing = _typed_into(edit)
        if not typing or typing != self._typing:
            self._undo.append(old.text)
        self._redo, self._typing = [], typing
        return new

    def step(self, version: str, *, back: bool) -> WorkingCopy:
        with self.folder.lock():
            old = self.expect(version)
            source, sink = (self._undo, self._redo) if back else (self._redo, self._undo)
            if source:
                self._replace(version, self._open(source[-1]))
                source.pop()
                sink.append(old.text)
        self._typing = None
        return self.read()

    def move_to(self, folder: Folder, setting: EditContext) -> None:
        """Go on under a changed config or a new codebook, with the steps so far."""
        self.folder, self.setting = folder, setting
        self._last = self._last and self._open(self._last.text)

    def _replace(self, version: str, new: WorkingCopy) -> None:
        self.expect(version)  # at the last moment, since an editor takes no lock
        write_text(self.folder.consolidation, new.text)
        self._last = new

    def _open(self, text: str) -> WorkingCopy:
        scale, history = self.setting.scale, self.setting.history
        return WorkingCopy(text, self.folder.consolidation, scale.categories, history)


def _typed_into(edit: Edit) -> tuple[object, ...]:
    if isinstance(edit, Reword):
        return edit.id, edit.field
    if isinstance(edit, SetExample) and edit.field == "reason":
        return edit.id, edit.item
    return ()

"""What the review page has saved, kept across restarts so that no edit is lost or made twice."""

from typing import Any

from pydantic import BaseModel

from discovery.codebook.edits import ORDER, Setting, Value
from discovery.codebook.working_copy import WorkingCopy
from discovery.files.stored import FORMAT

_SAVES_KEPT = 500
_VALUES_KEPT = 30


class Save(BaseModel):
    """One write of the consolidation file, between the versions `before` and `after`."""

    key: str | None
    """The page's own id for the edit."""
    before: str
    after: str


class Journal(BaseModel):
    """The content of `.review.json`, which is written before and after the consolidation file.

    Attributes:
        format: The number of the stored format.
        saves: The latest writes, oldest first.
        is_writing: Whether the last of them may not have reached the file.
        values: For each setting that the page has changed, the values that it has had. The page's
            own is the last.
    """

    format: int = FORMAT
    saves: list[Save] = []
    is_writing: bool = False
    values: list[tuple[Setting, list[Any]]] = []

    def completed(self, version: str) -> list[Save]:
        """Return the saves, but not a last one that never reached the file, now at `version`."""
        has_failed = self.is_writing and self.saves[-1].before == version
        return self.saves[:-1] if has_failed else self.saves

    def record(self, key: str | None, old: WorkingCopy, new: WorkingCopy) -> None:
        """Note that the edit `key` is about to turn `old` into `new`."""
        save = Save(key=key, before=old.version, after=new.version)
        self.saves = [*self.completed(old.version), save][-_SAVES_KEPT:]
        self.is_writing = True
        values = dict(self.values)
        for setting in old.settings | new.settings:
            change = [old.settings.get(setting), new.settings.get(setting)]
            if change[0] != change[1]:
                known = [v for v in values.get(setting, ()) if v not in change] + change
                del known[1:-_VALUES_KEPT]
                values[setting] = known
        self.values = list(values.items())

    def overwritten(self, copy: WorkingCopy) -> list[Value]:
        """Return the page's values in whose place `copy` has an earlier one again.

        That is what a save from an editor's outdated buffer does.
        """
        lost = []
        for setting, (*earlier, own) in self.values:
            now = copy.settings.get(setting)
            if not _is_same(setting, now, own) and any(_is_same(setting, now, v) for v in earlier):
                lost.append(Value(*setting, own))
        # An entry that was deleted by hand stays deleted, unless the page had added it.
        ids = {None, *copy.entries, *(value.id for value in lost if value.key == "id")}
        return [value for value in lost if value.id in ids]

    def forget(self, values: list[Value]) -> None:
        """Stop offering `values`."""
        settings = {(value.id, value.key) for value in values}
        self.values = [pair for pair in self.values if pair[0] not in settings]


def _is_same(setting: Setting, one: Any, other: Any) -> bool:
    """Two orders are the same if the entries that both have are in the same order."""
    if setting == ORDER:
        return [id for id in one if id in other] == [id for id in other if id in one]
    return bool(one == other)

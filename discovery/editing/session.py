"""A review under way: all that the page asks for and does."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError

from discovery.candidates.drafts import Draft
from discovery.candidates.likely import shared_issue
from discovery.candidates.wording import Topic
from discovery.codebook.consolidation import Entry
from discovery.codebook.edits import AddEntry, Edit, EditContext, FillBlanks
from discovery.codebook.guidelines import guideline_blocks, guidelines_fragment
from discovery.codebook.model import Codebook
from discovery.codebook.versions import read_versions
from discovery.config import OwnDimension
from discovery.editing.assistant import Assistant
from discovery.editing.editor import Editor, version_of
from discovery.editing.evidence import Evidence
from discovery.editing.state import State, rows_of
from discovery.errors import InputError
from discovery.files.stored import fingerprint
from discovery.models.masking import mask
from discovery.models.pool import Models
from discovery.progress import log
from discovery.reading.words import readable
from discovery.store.finalizing import Revision, check_drafted
from discovery.store.folder import ConfigSource

_EDIT: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="action")])


class Saved(NamedTuple):
    version: str
    show: str | None = None
    """The id of an entry that is new, or that undoing has changed."""


@dataclass(frozen=True)
class Preview:
    """What finalizing would do."""

    revision: Revision
    guidelines: str
    """As HTML."""
    warnings: list[str]


class Review:
    """Any thread may call it. A `version` names the file that the caller has last seen."""

    def __init__(
        self, source: ConfigSource, models: Models, finalize: Callable[..., Codebook]
    ) -> None:
        self._source, self._models, self._finalize = source, models, finalize
        self._lock = threading.RLock()
        self._config, self._folder = source.open()
        check_drafted(self._folder)
        self._editor = Editor(self._folder, EditContext(self._config.scale, {}, ()))
        self._drafts: list[Draft] = []
        self._inputs, self._versions = self._inputs_now(), ""
        self._evidence = Evidence.read(self._config, self._folder)
        self._assistant = Assistant(self._config, self._folder, self._evidence, self._models)
        self.wrote: dict[Path, None] = {}
        self._catch_up()

    @property
    def file(self) -> Path:
        return self._folder.consolidation

    def stamp(self) -> str:
        """It changes whenever `state` or `preview` may have."""
        folder = self._folder
        files = _stamp(folder.consolidation, folder.annotations, folder.codebook)
        return fingerprint(files, self._inputs_now(), self._assistant.progress)

    def state(self, first: str | None = None) -> State:
        """It also sets the model to read what is unread, and the entry `first` before the rest."""
        with self._lock:
            self._catch_up()
            editor, assistant = self._editor, self._assistant
            copy, history = editor.read(), editor.setting.history
            state = State(
                config=self._config,
                evidence=self._evidence,
                assistant=assistant,
                codebook=history[-1] if history else None,
                version=version_of(copy),
                label=copy.decisions.label,
                rows=rows_of(copy, self._config.target, self._evidence, assistant, self._drafts),
                faults=copy.faults,
                can_undo=editor.can_undo,
                can_redo=editor.can_redo,
            )
            urgent_first = sorted(state.to_read, key=lambda row: row.id != first)
            assistant.want([row.wording for row in urgent_first])
            return state

    def edit(self, given: Mapping[str, Any], version: str) -> Saved:
        """Save one of `codebook.edits`. A new entry that lacks poles has them drafted."""
        try:
            edit = _EDIT.validate_python(given)
        except ValidationError as error:
            detail = error.errors()[0]
            place = ".".join(map(str, detail["loc"]))
            raise InputError(f"This change cannot be made ({place}: {detail['msg']}).") from None
        with self._lock:
            self._catch_up()
            old = self._editor.read()
            if isinstance(edit, AddEntry) and not edit.name:
                edit = edit.model_copy(update={"name": self._name_for(edit.items)})
            new = self._editor.apply(edit, version)
            if isinstance(edit, FillBlanks) and (
                draft := self._assistant.drafts.pop(edit.id, None)
            ):
                self._drafts.append(draft)
            if new is old:
                return Saved(version)  # she has still to see a file that has changed
            self.wrote[self.file] = None
            added = [id for id in new.entries if id not in old.entries]
            for id in added if len(new.entries) > len(old.entries) else ():
                self.draft(id)
            return Saved(version_of(new), next(iter(added), None))

    def step(self, version: str, *, back: bool) -> Saved:
        """Undo, or redo."""
        with self._lock:
            old, new = self._editor.read().entries, self._editor.step(version, back=back)
            changed = (id for id, entry in new.entries.items() if entry != old.get(id))
            return Saved(version_of(new), next(changed, None))

    def draft(self, id: str) -> None:
        """Have the model draft what an entry leaves blank."""
        with self._lock:
            entry = self._editor.read().entries.get(id)
            if entry and entry.name.strip() and entry.has_blanks:
                self._assistant.draft(id, self._topic(entry))

    def pause(self, paused: bool) -> None:
        with self._lock:
            self._assistant.go_on(paused=paused)

    def preview(self) -> Preview:
        shown: list[Revision] = []

        def only_look(revision: Revision) -> bool:
            shown.append(revision)
            return False

        with self._lock, _warnings() as warnings:
            self._finalize(approve=only_look)
            codebook = shown[0].codebook
            blocks = guideline_blocks(
                codebook, self._editor.setting.history[: codebook.version - 1]
            )
        return Preview(shown[0], guidelines_fragment(blocks), warnings)

    def finalize(self, version: str) -> None:
        def approve(revision: Revision) -> bool:
            self._editor.expect(version)
            self.wrote |= dict.fromkeys(revision.files)
            return True

        with self._lock:
            self._finalize(approve=approve)

    def next_step(self) -> tuple[str, ...]:
        """The next command and its arguments, without the config."""
        with suppress(InputError):
            if not (revision := self.preview().revision).is_new:
                return revision.next
            return ("finalize",)
        return ("review",)

    def close(self, seconds: float | None = 0) -> bool:
        """Stop the model, and say whether it has stopped within so many seconds."""
        return self._assistant.close(seconds)

    def _catch_up(self) -> None:
        """With the config, a new run and a new codebook, which may all come while she works."""
        inputs = self._inputs_now()
        if inputs != self._inputs:
            config, folder = self._source.open()
            evidence = Evidence.read(config, folder)
            self._assistant = Assistant(config, folder, evidence, self._models, self._assistant)
            self._config, self._folder, self._evidence = config, folder, evidence
            self._inputs, self._versions = inputs, ""
        if (versions := _stamp(self._folder.codebook)) != self._versions:
            history = read_versions(self._folder.codebook)
            setting = EditContext(self._config.scale, self._evidence.texts, history)
            self._editor.move_to(self._folder, setting)
            self._versions = versions

    def _inputs_now(self) -> str:
        return _stamp(self._source.path, self._folder.sample, self._folder.candidates)

    def _name_for(self, items: tuple[str, ...]) -> str:
        evidence, taken = self._evidence, self._editor.read().decisions.names.values()
        texts = [evidence.texts[item] for item in items if item in evidence.texts]
        return shared_issue(self._config.target, texts, evidence.mentions, [*taken])

    def _topic(self, entry: Entry) -> Topic:
        own = {part: getattr(entry, part).strip() for part in ("definition", "favor", "against")}
        if any(own.values()):
            return Topic.of(OwnDimension(name=entry.name, **{k: v for k, v in own.items() if v}))
        example = entry.examples[0].text if entry.examples else ""
        return Topic(entry.name, readable(mask(example, self._config.mask)))


def _stamp(*paths: Path) -> str:
    states = (path.stat() for path in paths if path.exists())
    return fingerprint([(state.st_mtime_ns, state.st_size, state.st_ino) for state in states])


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Take this thread's warnings from the log, to show them on the page."""
    taken: list[str] = []
    thread = threading.get_ident()

    def take(record: logging.LogRecord) -> bool:
        if is_ours := record.thread == thread and record.levelno == logging.WARNING:
            taken.append(record.getMessage())
        return not is_ours

    log.addFilter(take)
    try:
        yield taken
    finally:
        log.removeFilter(take)

"""A review session: everything that the page can ask for and do."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError

from discovery.candidates.drafts import Draft
from discovery.codebook.consolidation import Entry
from discovery.codebook.edits import AddEntry, Edit, EditContext, FillBlanks, SplitEntry
from discovery.codebook.guidelines import guideline_blocks, guidelines_fragment
from discovery.codebook.model import Codebook
from discovery.codebook.versions import read_versions
from discovery.editing.assistant import Assistant
from discovery.editing.editor import Editor
from discovery.editing.findings import RunFindings
from discovery.editing.model_work import ModelWork
from discovery.editing.similarity import shared_issue
from discovery.editing.state import ReviewState, rows_of
from discovery.errors import InputError
from discovery.files.stored import fingerprint
from discovery.models.pool import Models
from discovery.progress import taken_warnings
from discovery.store.finalizing import Revision, check_drafted, consolidation_state
from discovery.store.folder import ConfigSource
from discovery.store.snapshot import Snapshot

_EDIT: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="action")])


class Saved(NamedTuple):
    """The result of an edit."""

    version: str
    """The version of the file that the caller has now seen."""
    show: str | None = None
    """The id of an entry that is new, or that undoing has changed."""


@dataclass(frozen=True)
class Preview:
    """What finalizing would do: the next version, its guidelines as HTML, and the warnings."""

    revision: Revision
    guidelines: str
    warnings: list[str]


class Summary(NamedTuple):
    """Whether a codebook holds all the decisions, and the entries that are kept and worded."""

    stamp: str
    """It changes whenever the others may have."""
    is_finalized: bool = False
    kept: tuple[Entry, ...] = ()


class Review:
    """A review of `consolidation.yaml`. Any thread may call it.

    Where a method takes a `version`, that is the version of the file that the caller saw last. If
    the file has changed since, the method raises `ChangedElsewhere` and overwrites nothing.

    Args:
        source: The study's config, which is read again when it changes.
        models: The models that are loaded already.
        finalize: The study's `finalize`.

    Attributes:
        source: The study's config.
        models: The models that are loaded.
        wrote: Its keys are the files that the review has written.
    """

    def __init__(
        self, source: ConfigSource, models: Models, finalize: Callable[..., Codebook]
    ) -> None:
        self.source, self.models, self._finalize = source, models, finalize
        self._lock = threading.RLock()
        self._config, self._folder = source.open()
        check_drafted(self._folder)
        self._editor = Editor(self._folder, EditContext(self._config.scale, {}, ()))
        self._drafts: list[Draft] = []
        self._reread: set[str] = set()
        self._inputs_stamp, self._codebooks_stamp = self._stamp_inputs(), ""
        self._summary = Summary("")
        self._findings = RunFindings.read(self._folder)
        self._assistant = Assistant(ModelWork(self._config, self._folder, self._findings, models))
        self.wrote: dict[Path, None] = {}
        self._catch_up()

    @property
    def file(self) -> Path:
        """The consolidation file."""
        return self._folder.consolidation

    def stamp(self) -> str:
        """Return a string that changes whenever `state` or `preview` may have changed."""
        folder = self._folder
        journal = self._editor.journal_file
        files = _stamp(folder.consolidation, journal, folder.annotations, folder.codebook)
        return fingerprint(files, self._stamp_inputs(), self._assistant.progress)

    def summary(self) -> Summary:
        """Return what the other targets of a project are shown of this one. No model is roused."""
        with self._lock:
            stamp = _stamp(self.source.path, self._folder.consolidation, self._folder.codebook)
            if self._summary.stamp != stamp:
                self._summary = Summary(stamp)
                with suppress(InputError):
                    state = consolidation_state(Snapshot(*self.source.open()))
                    kept = [own for own in self._editor.read().decisions.kept if not own.has_blanks]
                    self._summary = Summary(stamp, state == "finalized", tuple(kept))
            return self._summary

    def state(self, first: str | None = None) -> ReviewState:
        """Return how things stand, and set the model to read the wordings that are new.

        Args:
            first: The id of the entry that a local model is to read before the others.
        """
        with self._lock:
            self._catch_up()
            editor, assistant = self._editor, self._assistant
            copy, history = editor.read(), editor.context.history
            rows = rows_of(copy, assistant, self._drafts, self._reread)
            state = ReviewState(
                config=self._config,
                findings=self._findings,
                assistant=assistant,
                history=history,
                version=copy.version,
                label=copy.decisions.label,
                rows=rows,
                faults=copy.faults,
                overwritten=editor.overwritten(),
                can_undo=editor.can_undo,
                can_redo=editor.can_redo,
            )
            assistant.follow(copy.entries.values(), [row.wording for row in rows.values()])
            unread = {row.id: row.wording for row in state.unread}
            assistant.want(list(unread.values()), unread.get(first or ""))
            return state

    def edit(self, given: Mapping[str, Any], version: str, key: str | None = None) -> Saved:
        """Save the edit `given`, which is the JSON of one in `codebook.edits`.

        A new entry that lacks poles has them drafted. An edit with a unique `key` is made only
        once, however often it is sent, also to a later review.
        """
        try:
            edit = _EDIT.validate_python(given)
        except ValidationError as error:
            detail = error.errors()[0]
            place = ".".join(map(str, detail["loc"]))
            raise InputError(f"This change cannot be made ({place}: {detail['msg']}).") from None
        with self._lock:
            self._catch_up()
            if saved := self._editor.saved_as(key):
                return Saved(saved)
            old = self._editor.read()
            if isinstance(edit, AddEntry) and not edit.name:
                edit = edit.model_copy(update={"name": self._name_for(edit.items)})
            new = self._editor.apply(edit, version, key)
            if isinstance(edit, FillBlanks) and edit.id in self._assistant.drafts:
                self._drafts.append(self._assistant.drafts.pop(edit.id))
            if new is old:
                return Saved(version)  # if the file has changed, the caller has yet to see that
            self.wrote[self.file] = None
            new_ids = [id for id in new.entries if id not in old.entries]
            if isinstance(edit, AddEntry | SplitEntry):
                for id in new_ids:
                    self.draft(id)
            return Saved(new.version, next(iter(new_ids), None))

    def step(self, version: str, *, back: bool) -> Saved:
        """Undo the last edit if `back` is true, and otherwise redo one."""
        with self._lock:
            old, new = self._editor.read().entries, self._editor.step(version, back=back)
            changed = (id for id, entry in new.entries.items() if entry != old.get(id))
            return Saved(new.version, next(changed, None))

    def forget_overwritten(self) -> None:
        """Stop offering the edits that another program has overwritten."""
        with self._lock:
            self._editor.forget_overwritten()

    def draft(self, id: str) -> None:
        """Have the model draft what the entry `id` leaves blank."""
        with self._lock:
            if entry := self._editor.read().entries.get(id):
                self._assistant.draft(entry)

    def reread(self, id: str) -> None:
        """Have the annotator read the entry `id`, whose counts so far are an earlier model's."""
        with self._lock:
            self._reread.add(id)
            self._assistant.progress += 1

    def pause(self, paused: bool) -> None:
        """Pause the model's reading if `paused` is true, and otherwise resume it."""
        with self._lock:
            self._assistant.set_paused(paused)

    def retry(self) -> None:
        """Try again what ended in an error. A reading that is paused stays paused."""
        with self._lock:
            self._assistant.retry()

    def show_prompt(self, shown: bool = True) -> None:
        """Put the chatbot's next prompt into `state`, or take it away if `shown` is false."""
        with self._lock:
            if shown:
                self.state().assistant.show_prompt()
            else:
                self._assistant.hide_prompt()

    def answer(self, answer: str) -> None:
        """Use a chatbot's `answer`. `state` then has the next prompt, or what was wrong."""
        with self._lock:
            self.state().assistant.take_answer(answer)

    def preview(self) -> Preview:
        """Return what `finalize` would do. Nothing is written."""
        revisions: list[Revision] = []

        def decline(revision: Revision) -> bool:
            revisions.append(revision)
            return False

        with self._lock, taken_warnings() as warnings:
            self._finalize(approve=decline)
            codebook = revisions[0].codebook
            earlier = self._editor.context.history[: codebook.version - 1]
            blocks = guideline_blocks(codebook, earlier)
        return Preview(revisions[0], guidelines_fragment(blocks), warnings)

    def finalize(self, version: str) -> None:
        """Freeze the decisions of that `version` as the next codebook."""

        def approve(revision: Revision) -> bool:
            self._editor.expect(version)
            self.wrote |= dict.fromkeys(revision.files)
            return True

        with self._lock:
            self._finalize(approve=approve)

    def next_step(self) -> tuple[str, ...]:
        """Return the next command and its arguments, without the config."""
        with suppress(InputError):
            revision = self.preview().revision
            return ("finalize",) if revision.is_new else revision.next
        return ("review",)

    def close(self, seconds: float | None = 0) -> bool:
        """Stop the model, and return whether it has stopped within `seconds`."""
        return self._assistant.close(seconds)

    def _catch_up(self) -> None:
        """Take in a changed config, a new run or a new codebook."""
        if (stamp := self._stamp_inputs()) != self._inputs_stamp:
            config, folder = self.source.open()
            findings = RunFindings.read(folder)
            work = ModelWork(config, folder, findings, self.models)
            self._assistant = Assistant(work, previous=self._assistant)
            self._config, self._folder, self._findings = config, folder, findings
            self._inputs_stamp, self._codebooks_stamp = stamp, ""
        if (stamp := _stamp(self._folder.codebook)) != self._codebooks_stamp:
            history = read_versions(self._folder.codebook)
            context = EditContext(self._config.scale, self._findings.texts, history)
            self._editor.move_to(self._folder, context)
            self._codebooks_stamp = stamp

    def _stamp_inputs(self) -> str:
        return _stamp(self.source.path, self._folder.sample, self._folder.candidates)

    def _name_for(self, items: tuple[str, ...]) -> str:
        findings, taken = self._findings, self._editor.read().decisions.names.values()
        texts = [findings.texts[item] for item in items if item in findings.texts]
        return shared_issue(self._config.target, texts, findings.mentions, list(taken))


def _stamp(*paths: Path) -> str:
    states = (path.stat() for path in paths if path.exists())
    return fingerprint([(state.st_mtime_ns, state.st_size, state.st_ino) for state in states])

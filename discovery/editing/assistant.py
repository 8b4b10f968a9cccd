"""Schedules the models' work during a review, and holds its results.

A model that we can call works in a thread, and nothing waits for it. A chatbot's work goes on only
when the researcher asks for a prompt, or brings back an answer.
"""

import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from discovery.candidates.drafts import Draft
from discovery.codebook.consolidation import Entry
from discovery.editing.model_work import ModelWork
from discovery.editing.similarity import TextIndex
from discovery.errors import InputError
from discovery.files.text import read_text
from discovery.models.chatbot import AwaitingReply, UnusableAnswer, chatbot_beside
from discovery.models.endpoint import Endpoint
from discovery.models.local.loading import can_run_models
from discovery.progress import log
from discovery.reading.queries import Reading, Wording

# Reading starts once every wording has stood this long, so that no half-typed one is paid for.
SECONDS_TO_SETTLE = 1.5
# The texts that are read in one turn, after which a new wording or a draft can come first.
_LOCAL_TEXTS, _REMOTE_TEXTS = 8, 60
_PROMPTS_REMEMBERED = 5


@dataclass(frozen=True)
class ModelTask:
    """Some work for one model: `entries` to draft, or else `items` to read on `wordings`."""

    model: Endpoint
    entries: tuple[Entry, ...] = ()
    wordings: tuple[Wording, ...] = ()
    items: tuple[str, ...] = ()


@dataclass(frozen=True)
class ChatbotPrompt:
    """A prompt that the page shows, for the researcher to paste into her chatbot."""

    task: ModelTask
    text: str
    texts: int
    """How many texts it wants an entry for, or 0 if it drafts dimensions."""
    is_repeat: bool
    """Whether it asks again for what an answer left out or got wrong."""
    problem: str | None = None
    """Why the last answer could not be used."""


@dataclass
class _WordingProgress:
    readings: dict[str, Reading]
    since: float = field(default_factory=time.monotonic)
    likely: list[str] | None = None


class Assistant:
    """Has the models do what a review needs.

    Args:
        work: The study's models.
        previous: The assistant that this one replaces, which must stop using the models first.

    Attributes:
        is_unbounded: Whether nothing limits the bill. The reading then starts out paused.
        paused: Whether the reading is paused.
        error: Why the work has stopped, if it has.
        progress: A number that grows whenever there is more to show.
        drafting: The ids of the entries that wait for a draft.
        drafts: The finished drafts that are not in the file yet, by the entry's id.
        prompt: The prompt that is waiting for a chatbot's answer.
    """

    def __init__(self, work: ModelWork, previous: "Assistant | None" = None) -> None:
        self.work = work
        self.is_unbounded = work.annotator.is_remote and work.config.max_cost is None
        self.paused: bool = self.is_unbounded or bool(previous and previous.paused)
        self.error: str | None = None
        self.progress = 0
        self.drafting: set[str] = set()
        self.drafts: dict[str, Draft] = {}
        self.prompt: ChatbotPrompt | None = None
        self._prompted: list[ModelTask] = []
        self._entries: dict[str, Entry] = {}
        self._wordings: dict[Wording, _WordingProgress] = {}
        self._wanted: Sequence[Wording] = ()
        self._first: Wording | None = None
        self._index: TextIndex | None = None
        # A study with a chatbot downloads no model, so it does without embeddings.
        self._can_embed = work.annotator.kind != "chatbot" and can_run_models()
        # A large model needs no embeddings, so they are not loaded until a wording is new.
        self._wants_index = work.annotator.is_in_process
        self._wake, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._run, args=(previous,), daemon=True)

    @property
    def is_embedding(self) -> bool:
        """Whether the sample has yet to be embedded, so that no likely texts are known."""
        return self._wants_index and self._can_embed and self._index is None

    @property
    def chatbot_tasks(self) -> list[ModelTask]:
        """The work that waits for a chatbot: all drafts together, then all readings together."""
        work, tasks = self.work, []
        if work.writer.kind == "chatbot" and (entries := self._to_draft()):
            tasks.append(ModelTask(work.writer, entries=entries))
        if work.annotator.kind == "chatbot" and (unread := self._unread()):
            # Always the whole sample, so that the same calls are made and find their replies.
            items = tuple(work.findings.texts)
            tasks.append(ModelTask(work.annotator, wordings=tuple(unread), items=items))
        return tasks

    def is_drafting(self, id: str) -> bool:
        """Return whether the entry `id` waits for a draft, or for its draft to be saved."""
        has_blanks = id in self._entries and self._entries[id].has_blanks
        return has_blanks and (id in self.drafting or id in self.drafts)

    def readings(self, wording: Wording) -> dict[str, Reading]:
        """Return the readings on `wording` so far, by item. It makes no call."""
        return self._progress_of(wording).readings.copy()

    def likely_items(self, wording: Wording) -> list[str] | None:
        """Return the texts near `wording`, or None if the sample is not embedded."""
        self._wants_index = True
        progress = self._progress_of(wording)
        if progress.likely is None and self._index:
            progress.likely = self._index.likely_items(wording)
        return progress.likely

    def follow(self, entries: Iterable[Entry], wordings: Iterable[Wording]) -> None:
        """Take note of the file's `entries` and their `wordings`, and forget all others."""
        self._entries = {entry.id: entry for entry in entries}
        self.drafting &= {id for id, entry in self._entries.items() if _can_be_drafted(entry)}
        in_use = {form for each in wordings for form in (each, replace(each, examples=()))}
        self._wordings = {w: known for w, known in self._wordings.items() if w in in_use}

    def want(self, wordings: Sequence[Wording], first: Wording | None) -> None:
        """Have `wordings` read in place of any others. A local model starts with `first`."""
        self._wanted, self._first = wordings, first
        self._rouse()

    def draft(self, entry: Entry) -> None:
        """Have the model draft what `entry` leaves blank, if it has a name."""
        if _can_be_drafted(entry):
            self.drafts.pop(entry.id, None)
            self._entries[entry.id] = entry
            self.drafting.add(entry.id)
            self.retry()

    def set_paused(self, paused: bool) -> None:
        """Pause or resume the reading. Either way, what ended in an error is tried again."""
        self.paused = paused
        self.retry()

    def retry(self) -> None:
        """Try again what ended in an error. A reading that is paused stays paused."""
        self.error = None
        self._wordings = {  # a server's errors are not stored, so these are looked up again
            wording: progress
            for wording, progress in self._wordings.items()
            if not any(reading.failure for reading in progress.readings.copy().values())
        }
        self.progress += 1
        self._rouse()

    def show_prompt(self) -> None:
        """Set `prompt` to the next one for the chatbot, or to None if no work is waiting."""
        self.hide_prompt()
        with chatbot_beside(self.work.folder.cache).keeping_prompt():
            for task in self.chatbot_tasks:
                self.prompt = self._next_prompt(task)
                if self.prompt:
                    return

    def hide_prompt(self) -> None:
        """Set `prompt` to None. Its answer can still be taken later."""
        self.prompt = None
        self.progress += 1

    def take_answer(self, answer: str) -> None:
        """Use a chatbot's `answer`, and set `prompt` to the next one, or to what was wrong.

        It may answer an earlier prompt, since the researcher can edit while the chatbot writes.
        """
        problems = []
        with chatbot_beside(self.work.folder.cache).keeping_prompt():
            for task in self._prompted[::-1]:
                if not self._do_by_hand(task):  # which makes its prompt the one that is waiting
                    continue
                try:
                    self.work.take_answer(task.model, answer)
                except UnusableAnswer as error:
                    problems.append(error.problem)
                    continue
                self.progress += 1
                self.prompt = self._next_prompt(task)
                if not self.prompt:
                    self.show_prompt()
                return
        self.show_prompt()
        if self.prompt and problems:
            self.prompt = replace(self.prompt, problem=problems[0])

    def close(self, seconds: float | None = None) -> bool:
        """Stop the thread, and return whether it ended within `seconds`."""
        self._closed = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(seconds)
        return not self._thread.is_alive()

    def _progress_of(self, wording: Wording) -> _WordingProgress:
        if wording not in self._wordings:
            self._wordings[wording] = _WordingProgress(self.work.stored(wording))
        return self._wordings[wording]

    def _to_draft(self) -> tuple[Entry, ...]:
        return tuple(entry for id, entry in self._entries.copy().items() if id in self.drafting)

    def _unread(self) -> dict[Wording, _WordingProgress]:
        known, sample_size = self._wordings, len(self.work.findings.texts)
        wanted = {wording: known[wording] for wording in self._wanted if wording in known}
        return {w: its for w, its in wanted.items() if len(its.readings) < sample_size}

    def _do(self, task: ModelTask) -> None:
        if task.entries:
            drafts = self.work.draft(task.entries)
            self.drafts.update(drafts)
            self.drafting.difference_update(drafts)
            return
        for wording, item, reading in self.work.read(task.items, task.wordings):
            if progress := self._wordings.get(wording):
                progress.readings[item] = reading
            self.progress += 1
            if self._closed:
                return

    def _do_by_hand(self, task: ModelTask) -> AwaitingReply | None:
        """Do as much of `task` as the chatbot has answered, and return where it stops."""
        try:
            self._do(task)
        except AwaitingReply as waiting:
            return waiting
        self._prompted = [other for other in self._prompted if other != task]
        return None

    def _next_prompt(self, task: ModelTask) -> ChatbotPrompt | None:
        waiting = self._do_by_hand(task)
        if not waiting:
            return None
        others = [other for other in self._prompted if other != task]
        self._prompted = [*others, task][-_PROMPTS_REMEMBERED:]
        return ChatbotPrompt(task, read_text(waiting.prompt), waiting.texts, waiting.is_repeat)

    def _rouse(self) -> None:
        self._wake.set()
        if self._thread.ident is None:
            self._thread.start()

    def _run(self, previous: "Assistant | None") -> None:
        if previous:
            previous.close()
        while not self._closed:
            self._wake.clear()
            try:
                if self.error or not self._take_turn():
                    self._wake.wait(SECONDS_TO_SETTLE / 3)
                    continue
            except InputError as error:
                self.error = str(error)
            except Exception as error:  # the page must say so, and go on without the model
                log.exception("The model failed.")
                self.error = f"The model failed: {error!r}"
            self.progress += 1

    def _take_turn(self) -> bool:
        """Do what is most urgent, and return whether there was anything to do."""
        task = self._next_task()
        # A local model is slow, so the likely texts come before it, and tell it where to start.
        if self.is_embedding and (task is None or task.model.is_in_process):
            work = self._embed_sample
        elif task:
            work = partial(self._do, task)
        else:
            return False
        with self.work.models.turn():
            if not self._closed:
                work()
        return True

    def _embed_sample(self) -> None:
        try:
            self._index = self.work.embed_sample()
        except InputError as error:
            self._can_embed = False
            self.work.warnings.append(f"No likely texts can be shown for a new wording. {error}")

    def _next_task(self) -> ModelTask | None:
        writer, annotator = self.work.writer, self.work.annotator
        if writer.kind != "chatbot" and (entries := self._to_draft()):
            return ModelTask(writer, entries=entries[:1] if writer.is_in_process else entries)
        if self.paused or annotator.kind == "chatbot":
            return None
        unread, settled = self._unread(), time.monotonic() - SECONDS_TO_SETTLE
        if not unread or any(progress.since > settled for progress in unread.values()):
            return None
        # A large model reads all wordings in one call. A local one takes longer for each.
        if annotator.is_in_process and (first := self._first) in unread:
            unread = {first: unread[first]}
        likely = [item for progress in unread.values() for item in progress.likely or ()]
        items = [
            item
            for item in dict.fromkeys([*likely, *self.work.findings.texts])
            if any(item not in progress.readings for progress in unread.values())
        ]
        count = _LOCAL_TEXTS if annotator.is_in_process else _REMOTE_TEXTS
        return ModelTask(annotator, wordings=tuple(unread), items=tuple(items[:count]))


def _can_be_drafted(entry: Entry) -> bool:
    return bool(entry.name.strip()) and entry.has_blanks

"""The models' work during a review. It has a thread of its own, and nothing waits for it."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from discovery.candidates.drafts import Draft
from discovery.candidates.likely import Ranking, TextIndex
from discovery.candidates.redrafting import draft_poles
from discovery.candidates.strategy import DiscoverySettings
from discovery.candidates.wording import Topic
from discovery.config import Config, ModelSettings
from discovery.corpus.texts import Text
from discovery.editing.evidence import Evidence
from discovery.errors import InputError
from discovery.models.cached import CachedChat
from discovery.models.endpoint import SMALL_MODEL, resolve
from discovery.models.pool import Models
from discovery.models.protocols import Embedder
from discovery.predictions.trial import Reading, Trial, Wording
from discovery.progress import log
from discovery.scale import STANCES, Scale
from discovery.store.folder import Folder
from discovery.store.model_choice import annotator_model, discovery_model
from discovery.store.model_use import masked, study_chat, study_reader
from discovery.store.proposals import ProposedDimension, keep_draft

# A wording is read once it has stood this long, so that no half-typed sentence is paid for.
SECONDS_TO_SETTLE = 1.5
# Readings at a go, after which a new wording or a draft gets its turn.
_LOCAL_BATCH, _REMOTE_BATCH = 8, 24


@dataclass(frozen=True)
class Tried:
    """What is known so far of one wording."""

    ranking: Ranking
    readings: dict[str, Reading]
    since: float


class Assistant:
    def __init__(
        self,
        config: Config,
        folder: Folder,
        evidence: Evidence,
        models: Models,
        after: "Assistant | None" = None,
    ) -> None:
        """It takes over the models from the assistant that it comes `after`."""
        self._config, self._folder, self._evidence, self._models = config, folder, evidence, models
        self._texts = {text.item: text for text in masked([*evidence.texts.values()], config)}
        self._writer = discovery_model(config, folder.record())
        self.reader = resolve(_reader(config, folder, self._writer))
        self.is_unbounded = self.reader.is_remote and config.max_cost is None
        """Where nothing limits the bill, the reading waits to be asked for."""
        self.paused: bool = self.is_unbounded or bool(after and after.paused)
        self.is_cold = not self.reader.is_remote
        """Whether a local model may still have to be loaded."""
        self.error: str | None = None
        self.progress = 0
        """Grows whenever there is more to show."""
        self.drafting: dict[str, Topic] = {}
        self.drafts: dict[str, Draft] = {}
        """Both by the entry's id."""
        self._index: TextIndex | None = None
        self._tried: dict[Wording, Tried] = {}
        self._wanted: Sequence[Wording] = ()
        self._wake, self._closed = threading.Event(), False
        self._thread = threading.Thread(target=self._work, args=(after,), daemon=True)

    @property
    def is_ready(self) -> bool:
        return self._index is not None

    def tried(self, wording: Wording) -> Tried | None:
        """Likely texts and stored readings, at once. None until the sample has been embedded."""
        if self._index and wording not in self._tried:
            ranking = self._index.ranking(wording)
            items = ranking.items if wording.is_readable(self._config.target) else []
            with self._models.open(self.reader.settings, self._folder.cache) as chat:
                stored = self._trial(chat).stored(wording, [self._texts[item] for item in items])
            self._tried[wording] = Tried(ranking, stored, time.monotonic())
        return self._tried.get(wording)

    def want(self, wordings: Sequence[Wording]) -> None:
        """Have these read in place of any others, the first before the rest."""
        self._wanted = [wording for wording in dict.fromkeys(wordings) if wording in self._tried]
        self._rouse()

    def draft(self, id: str, topic: Topic) -> None:
        self.drafts.pop(id, None)
        self.drafting[id] = topic
        self.go_on(paused=self.paused)

    def go_on(self, *, paused: bool) -> None:
        """Pause or resume the reading. Either way, what ended in an error is tried again."""
        self.paused, self.error = paused, None
        self.progress += 1
        self._rouse()

    def close(self, seconds: float | None = None) -> bool:
        """Stop, and say whether that happened within so many seconds."""
        self._closed = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(seconds)
        return not self._thread.is_alive()

    def _rouse(self) -> None:
        self._wake.set()
        if self._thread.ident is None:
            self._thread.start()

    def _work(self, after: "Assistant | None") -> None:
        if after:
            after.close()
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
        """Do what is most urgent; False if there is nothing to do."""
        config, evidence = self._config, self._evidence
        if not self._index:
            embedder = _OneAtATime(self._models.embedder(evidence.embedding_model))
            texts = [*self._texts.values()]
            self._index = TextIndex(config.target, texts, evidence.mentions, embedder)
        elif self.drafting:
            id, topic = next(iter(self.drafting.copy().items()))
            brief = DiscoverySettings(config.target, own_prompts=config.prompts)
            with self._chat(self._writer) as chat:
                draft = draft_poles(topic, brief, self._index.space, chat)
            proposed = ProposedDimension(
                definition=draft.definition, favor=draft.favor, against=draft.against
            )
            keep_draft(self._folder, chat.endpoint.name, proposed)
            self.is_cold = self.is_cold and not chat.sent.calls
            self.drafts[id] = draft
            del self.drafting[id]
        elif self._unread():
            self._read()
        else:
            return False
        return True

    def _read(self) -> None:
        with self._chat(self.reader.settings) as chat:
            while not self.drafting and (pairs := self._unread()):
                for wording, text, reading in self._trial(chat).read(pairs):
                    self._tried[wording].readings[text.item] = reading
                    self.is_cold = self.is_cold and not chat.sent.calls
                    self.progress += 1
                    if self._closed:
                        return

    def _unread(self) -> list[tuple[Wording, Text]]:
        """The next batch. The first wording is read by itself, the likeliest texts first. The
        others go text by text together, since a local model then reads each text once."""
        due = time.monotonic() - SECONDS_TO_SETTLE
        wanted = () if self.paused or self._closed else self._wanted
        for group in wanted[:1], wanted[1:]:
            settled = {w: self._tried[w] for w in group if self._tried[w].since <= due}
            by_rank = zip(*(tried.ranking.items for tried in settled.values()), strict=True)
            unread = (
                (wording, self._texts[item])
                for item in dict.fromkeys(chain.from_iterable(by_rank))
                for wording, tried in settled.items()
                if item not in tried.readings
            )
            if batch := [*islice(unread, _REMOTE_BATCH if self.reader.is_remote else _LOCAL_BATCH)]:
                return batch
        return []

    def _trial(self, chat: CachedChat) -> Trial:
        return Trial(
            study_reader(self._config, self._folder, chat, self._config.target, Scale.of(STANCES))
        )

    @contextmanager
    def _chat(self, settings: ModelSettings) -> Iterator[CachedChat]:
        """The folder is locked only at the end, while the bill is written, so edits go on."""
        config, folder = self._config, self._folder
        with ExitStack() as held, study_chat(config, folder, settings, self._models) as chat:
            try:
                yield chat
            finally:
                held.enter_context(folder.lock())


def _reader(config: Config, folder: Folder, writer: ModelSettings) -> ModelSettings:
    """The config's annotator; else the model that found the candidates, which is at hand."""
    if config.annotation.model:
        return annotator_model(config, folder.record(), None)
    return ModelSettings(name="entailment") if resolve(writer).model == SMALL_MODEL else writer


class _OneAtATime:
    """A tokenizer cannot serve two threads at once."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self._lock = embedder, threading.Lock()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with self._lock:
            return self._embedder.embed(texts)

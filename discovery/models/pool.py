"""Opens the model that a config names. Each is loaded once, and only when a reply is missing."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

from discovery.config import ModelSettings
from discovery.models.cache import ReplyCache
from discovery.models.cached import CachedChat
from discovery.models.chatbot import chatbot_beside
from discovery.models.cost import Budget
from discovery.models.endpoint import Endpoint, resolve
from discovery.models.local.chat import LocalChat
from discovery.models.local.embedding import SentenceEmbedder
from discovery.models.local.entailment import EntailmentModel
from discovery.models.local.loading import Device
from discovery.models.local.pair import Pair
from discovery.models.protocols import Chat, Embedder
from discovery.models.remote.chat import RemoteChat


class Models:
    """The models that are in memory, on one `device`. Several studies can share them."""

    def __init__(self, device: Device = "auto") -> None:
        self.device = device
        self._loaded: dict[str, Chat] = {}
        self._embedders: dict[str, Embedder] = {}
        self._in_use, self._next_in_line = threading.Lock(), threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until no other thread has its turn with these models. Whoever waits goes next."""
        with self._next_in_line:
            self._in_use.acquire()
        try:
            yield
        finally:
            self._in_use.release()

    @contextmanager
    def open(
        self, settings: ModelSettings, cache_path: Path, *, max_cost: float | None = None
    ) -> Iterator[CachedChat]:
        """Open the model of `settings` behind the cache at `cache_path`.

        `max_cost` limits the cost of all the replies in that cache, earlier ones included.
        """
        endpoint = resolve(settings)
        with ExitStack() as stack:
            replies = stack.enter_context(closing(ReplyCache(cache_path)))

            @cache
            def model() -> Chat:
                if endpoint.kind == "chatbot":
                    return chatbot_beside(cache_path)
                if endpoint.is_remote:
                    spent = sum(usage.cost or 0 for usage in replies.usage().values())
                    budget = Budget(endpoint, max_cost, spent, replies.longest_reply(endpoint.name))
                    return stack.enter_context(closing(RemoteChat(endpoint, budget)))
                if endpoint.is_pair:
                    halves = (resolve(ModelSettings(name=name)) for name in ("local", "entailment"))
                    return Pair(*map(self._in_process, halves))
                return self._in_process(endpoint)

            yield CachedChat(endpoint, replies, model)

    def embedder(self, name: str) -> Embedder:
        """Return the embedding model `name`, which is made only once."""
        if name not in self._embedders:
            self._embedders[name] = self.load_embedder(name)
        return self._embedders[name]

    def _in_process(self, endpoint: Endpoint) -> Chat:
        if endpoint.name not in self._loaded:
            self._loaded[endpoint.name] = self.load(endpoint)
        return self._loaded[endpoint.name]

    def load(self, endpoint: Endpoint) -> Chat:
        """Return a new in-process model for `endpoint`. A cluster's pool overrides this."""
        name = "@".join(filter(None, endpoint.hub_name))
        return (EntailmentModel if endpoint.kind == "entailment" else LocalChat)(name, self.device)

    def load_embedder(self, name: str) -> Embedder:
        """Return a new embedding model called `name`."""
        return SentenceEmbedder(name, self.device)

"""Where local models run: in this process, or on a Dask cluster's workers.

Workers only run models. The cache, the files and every call to a remote model stay in this process.
So a cluster needs no shared disk and gets no key, and the limits on cost and concurrency hold.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from discovery.models.endpoint import Endpoint
from discovery.models.pool import Models
from discovery.models.protocols import Chat, Reply, Request

T = TypeVar("T")

# The same wherever they run, since a batch's last digits can depend on what else is in it.
_REQUESTS_AT_ONCE = 64


class Bench:
    """One process's models. Each loads once."""

    def __init__(self) -> None:
        self._models = Models()
        self._chats: dict[str, Chat] = {}

    def complete(self, endpoint: Endpoint, requests: Sequence[Request]) -> list[tuple[int, Reply]]:
        if endpoint.name not in self._chats:
            self._chats[endpoint.name] = self._models.load(endpoint)
        return list(self._chats[endpoint.name].complete(requests))

    def embed(self, model: str, texts: Sequence[str]) -> NDArray[np.float16]:
        return self._models.embedder(model).embed(texts).astype(np.float16)


class Workers(Protocol):
    @property
    def room(self) -> int:
        """How many jobs to have under way, beside the one that is waited for."""
        ...

    def submit(self, job: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        """Start a method of `Bench`. Calling the result waits for it."""
        ...


class ThisProcess:
    room = 0

    def __init__(self) -> None:
        self._bench = Bench()

    def submit(self, job: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        return partial(job, self._bench, *arguments)


def kept_busy(workers: Workers, submitted: Iterable[T]) -> Iterator[T]:
    """Run ahead in an iterator that submits jobs, as far as the workers have room."""
    waiting: deque[T] = deque()
    for job in submitted:
        waiting.append(job)
        while len(waiting) > workers.room:
            yield waiting.popleft()
    yield from waiting


class SpreadModels(Models):
    """Local models answer on the workers, behind this process's cache."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self._workers = workers

    def load(self, endpoint: Endpoint) -> Chat:
        return _SpreadChat(self._workers, endpoint)


class _SpreadChat:
    def __init__(self, workers: Workers, endpoint: Endpoint) -> None:
        self._workers, self._endpoint = workers, endpoint

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        submit = partial(self._workers.submit, Bench.complete, self._endpoint)
        submitted = (
            (start, submit(requests[start : start + _REQUESTS_AT_ONCE]))
            for start in range(0, len(requests), _REQUESTS_AT_ONCE)
        )
        for start, replies in kept_busy(self._workers, submitted):
            yield from ((start + index, reply) for index, reply in replies())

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
from discovery.models.hub import HubName
from discovery.models.local.embedding import full_name
from discovery.models.local.loading import Device
from discovery.models.pool import Models
from discovery.models.protocols import Chat, Reply, Request

T = TypeVar("T")

# The same wherever they run, since a batch's last digits can depend on what else is in it.
_REQUESTS_AT_ONCE = 64


class WorkerModels:
    """The models of one process, each loaded once on `device`. Its methods are the jobs.

    Attributes:
        commits: The commit at which each model that has run was read, or None for a folder.
    """

    def __init__(self, device: Device) -> None:
        self.commits: dict[HubName, str | None] = {}
        self._models = Models(device)
        self._chats: dict[str, Chat] = {}

    def complete(self, endpoint: Endpoint, requests: Sequence[Request]) -> list[tuple[int, Reply]]:
        """Return the index of each of `requests` with the reply of the model at `endpoint`."""
        if endpoint.name not in self._chats:
            self._chats[endpoint.name] = self._models.load(endpoint)
        replies = list(self._chats[endpoint.name].complete(requests))
        self._note_commit(endpoint.hub_name)
        return replies

    def embed(self, model: str, texts: Sequence[str]) -> NDArray[np.float16]:
        """Return the vector of each of `texts`, from the embedding model called `model`."""
        vectors = self._models.embedder(model).embed(texts)
        self._note_commit(HubName.read(full_name(model)))
        return vectors.astype(np.float16)

    def _note_commit(self, model: HubName) -> None:
        if model not in self.commits:
            self.commits[model] = model.commit_here()


class Workers(Protocol):
    """The processes that run local models."""

    @property
    def room(self) -> int:
        """How many jobs to have under way, beside the one that is waited for."""
        ...

    def submit(self, job: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        """Start `job`, a method of `WorkerModels`, and return a function that waits for it."""
        ...

    def commits(self, model: HubName) -> list[str]:
        """Return the commits at which the jobs that have finished read `model`."""
        ...


class ThisProcess:
    """The only worker when there is no cluster. It runs a job on `device` when it is waited for."""

    room = 0

    def __init__(self, device: Device) -> None:
        self._models = WorkerModels(device)

    def submit(self, job: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        """Return a function that runs `job` with `arguments`."""
        return partial(job, self._models, *arguments)

    def commits(self, model: HubName) -> list[str]:
        """Return the commit at which `model` was read, if it has run."""
        commit = self._models.commits.get(model)
        return [commit] if commit else []


def kept_busy(workers: Workers, submitted: Iterable[T]) -> Iterator[T]:
    """Yield from `submitted`, which submits jobs, running ahead as far as `workers` have room."""
    waiting: deque[T] = deque()
    for job in submitted:
        waiting.append(job)
        while len(waiting) > workers.room:
            yield waiting.popleft()
    yield from waiting


class ModelsOnWorkers(Models):
    """A pool whose local chat models answer on `workers`, behind this process's cache."""

    def __init__(self, workers: Workers, device: Device) -> None:
        super().__init__(device)
        self._workers = workers

    def load(self, endpoint: Endpoint) -> Chat:
        """Return a chat that sends its requests to the model at `endpoint` on the workers."""
        return _ChatOnWorkers(self._workers, endpoint)


class _ChatOnWorkers:
    def __init__(self, workers: Workers, endpoint: Endpoint) -> None:
        self._workers, self._endpoint = workers, endpoint

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        submit = partial(self._workers.submit, WorkerModels.complete, self._endpoint)
        submitted = (
            (start, submit(requests[start : start + _REQUESTS_AT_ONCE]))
            for start in range(0, len(requests), _REQUESTS_AT_ONCE)
        )
        for start, replies in kept_busy(self._workers, submitted):
            yield from ((start + index, reply) for index, reply in replies())

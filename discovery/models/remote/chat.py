"""A chat model on a server, which is sent several requests at a time."""

import queue
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from discovery.errors import InputError
from discovery.models.cost import Budget
from discovery.models.endpoint import Endpoint
from discovery.models.protocols import Reply, Request, Stop
from discovery.models.remote.caller import Caller, Client, PendingRequest
from discovery.models.remote.keys import Secrets, read_key

# This many errors with no reply between them mean that the server is down.
_ERRORS_IN_A_ROW = 8
_SECONDS_TO_DRAIN = 5


class _CallResult(NamedTuple):
    number: int
    reply: Reply | None
    error: Exception | None = None


class RemoteChat:
    """The `Chat` for a remote `endpoint`. It keeps its calls within `budget`."""

    def __init__(self, endpoint: Endpoint, budget: Budget) -> None:
        key = read_key(endpoint)
        self._endpoint = endpoint
        self._client = _open_client(endpoint, key)
        self._caller = Caller(endpoint, self._client, budget, Secrets(key))

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Yield the index of each of `requests` with its reply, in the order of arrival.

        A call starts only once an earlier reply has been taken, so a killed process loses no more
        than the calls in flight. If the run ends early, each unfinished request that may have been
        billed first yields an error reply that carries its tokens.
        """
        batch = _RequestBatch(self._caller, requests)
        errors_in_a_row = 0
        try:
            batch.start(self._endpoint.settings.concurrency)
            while batch.in_flight:
                index, reply, error = batch.next_result()
                if reply:
                    yield index, reply
                    errors_in_a_row = errors_in_a_row + 1 if reply.stop is Stop.ERROR else 0
                    if errors_in_a_row == _ERRORS_IN_A_ROW and not error:
                        error = self._outage(reply)
                if error:
                    yield from batch.finish(_SECONDS_TO_DRAIN)
                    raise error
                batch.start(1)
        except KeyboardInterrupt:
            yield from batch.finish(0)
            raise
        finally:
            batch.ended.set()

    def close(self) -> None:
        """Close the connections to the server."""
        self._client.close()

    def _outage(self, last: Reply) -> InputError:
        return InputError(
            f"{self._endpoint.host} failed {_ERRORS_IN_A_ROW} calls in a row ({last.detail}). "
            "Check the server and the config's `model`, then run the command again: "
            "finished calls are kept."
        )


class _RequestBatch:
    """The requests of one `complete`, each asked in a thread of its own."""

    def __init__(self, caller: Caller, requests: Sequence[Request]) -> None:
        self.ended = threading.Event()
        self.in_flight: dict[int, PendingRequest] = {}
        self._caller = caller
        self._unsent = enumerate(requests)
        self._arrived: queue.SimpleQueue[_CallResult] = queue.SimpleQueue()

    def start(self, count: int) -> None:
        """Start up to `count` more requests."""
        for index, request in islice(self._unsent, count):
            pending = self.in_flight[index] = PendingRequest(self.ended)
            # An executor's threads would hold up Ctrl-C until every hung call had timed out.
            threading.Thread(target=self._ask, args=(index, request, pending), daemon=True).start()

    def next_result(self) -> _CallResult:
        """Wait for the next request to end, and return its result."""
        while True:
            with suppress(queue.Empty):  # on Windows, Ctrl-C cannot break a wait that has no end
                return self._take(timeout=0.2)

    def finish(self, seconds: float) -> Iterator[tuple[int, Reply]]:
        """End the run. Yield the replies that arrive within `seconds`, then the others' bills."""
        self.ended.set()
        deadline = time.monotonic() + seconds
        with suppress(queue.Empty):
            while self.in_flight:
                index, reply, _ = self._take(timeout=max(0, deadline - time.monotonic()))
                if reply:
                    yield index, reply
        for index, pending in self.in_flight.items():
            if bill := _unfinished_reply(pending):
                yield index, bill

    def _take(self, timeout: float) -> _CallResult:
        result = self._arrived.get(timeout=timeout)
        del self.in_flight[result.number]
        return result

    def _ask(self, index: int, request: Request, pending: PendingRequest) -> None:
        try:
            self._arrived.put(_CallResult(index, self._caller.ask(request, pending)))
        except Exception as error:
            self._arrived.put(_CallResult(index, _unfinished_reply(pending), error))


def _unfinished_reply(pending: PendingRequest) -> Reply | None:
    """Return an error reply that carries the request's tokens, or None if it cost nothing."""
    if not pending.input_tokens:
        return None
    return pending.billed(Reply("", Stop.ERROR, detail="the run ended first"))


def _open_client(endpoint: Endpoint, key: str | None) -> Client:
    if endpoint.kind == "litellm":
        from discovery.models.remote.litellm_client import LiteLLMClient

        return LiteLLMClient(endpoint, key)
    from discovery.models.remote.openai_client import OpenAIClient

    return OpenAIClient(endpoint, key)

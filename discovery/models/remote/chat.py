"""A model on a server, asked several things at once."""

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
from discovery.models.remote.caller import Caller, Client, Errand
from discovery.models.remote.keys import Secrets, read_key

# So many errors with no reply between them are the server's fault, and no longer the texts'.
_ERRORS_IN_A_ROW = 8
_SECONDS_TO_DRAIN = 5


class _Outcome(NamedTuple):
    number: int
    reply: Reply | None
    """Beside an error, it only carries the bill for the calls before that."""
    error: Exception | None = None


class RemoteChat:
    def __init__(self, endpoint: Endpoint, budget: Budget) -> None:
        key = read_key(endpoint)
        self._endpoint = endpoint
        self._client = _open_client(endpoint, key)
        self._caller = Caller(endpoint, self._client, budget, Secrets(key))

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """A call starts only once an earlier reply is taken, so a kill loses no more than those
        in flight."""
        arrived: queue.SimpleQueue[_Outcome] = queue.SimpleQueue()
        ended = threading.Event()
        unsent = iter(range(len(requests)))

        def ask(index: int) -> None:
            errand = Errand(ended)
            try:
                arrived.put(_Outcome(index, self._caller.ask(requests[index], errand)))
            except Exception as error:
                bill = errand.billed(Reply("", Stop.ERROR, detail="the run ended first"))
                arrived.put(_Outcome(index, bill if bill.input_tokens else None, error))

        def start(most: int) -> int:
            indices = list(islice(unsent, most))
            for index in indices:
                # An executor's threads would hold up Ctrl-C until every hung call had timed out.
                threading.Thread(target=ask, args=(index,), daemon=True).start()
            return len(indices)

        try:
            in_flight, errors = start(self._endpoint.settings.concurrency), 0
            while in_flight:
                index, reply, error = _next(arrived)
                in_flight -= 1
                if reply:
                    yield index, reply
                    errors = errors + 1 if reply.stop is Stop.ERROR else 0
                    if errors == _ERRORS_IN_A_ROW:
                        error = error or self._outage(reply)
                if error:
                    ended.set()
                    yield from _drain(arrived, in_flight)
                    raise error
                in_flight += start(1)
        finally:
            ended.set()

    def close(self) -> None:
        self._client.close()

    def _outage(self, last: Reply) -> InputError:
        return InputError(
            f"{self._endpoint.host} failed {_ERRORS_IN_A_ROW} calls in a row ({last.detail}). "
            "Check the server and the config's `model`, then run the command again: "
            "finished calls are kept."
        )


def _next(arrived: queue.SimpleQueue[_Outcome]) -> _Outcome:
    while True:
        with suppress(queue.Empty):  # on Windows, Ctrl-C cannot break a wait that has no end
            return arrived.get(timeout=0.2)


def _drain(arrived: queue.SimpleQueue[_Outcome], in_flight: int) -> Iterator[tuple[int, Reply]]:
    """The calls in flight when a run ends are paid for, so their replies are worth a short wait."""
    deadline = time.monotonic() + _SECONDS_TO_DRAIN
    with suppress(queue.Empty):
        for _ in range(in_flight):
            index, reply, _ = arrived.get(timeout=max(0, deadline - time.monotonic()))
            if reply:
                yield index, reply


def _open_client(endpoint: Endpoint, key: str | None) -> Client:
    if endpoint.kind == "litellm":
        from discovery.models.remote.litellm_client import LiteLLMClient

        return LiteLLMClient(endpoint, key)
    from discovery.models.remote.openai_client import OpenAIClient

    return OpenAIClient(endpoint, key)

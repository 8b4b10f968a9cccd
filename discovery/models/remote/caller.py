"""From one request to its reply, or to the error that ends the run."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from discovery.errors import InputError
from discovery.models.cost import Budget, prompt_tokens
from discovery.models.endpoint import OPENAI_URL, Endpoint
from discovery.models.protocols import Message, Reply, Request, Stop
from discovery.models.remote.completion import Reading, read_completion
from discovery.models.remote.dialect import Call, Need, rejects_temperature
from discovery.models.remote.failures import Cause, Failure
from discovery.models.remote.keys import Secrets
from discovery.models.remote.mends import explain
from discovery.models.remote.retries import Abandoned, Retrier
from discovery.models.thoughts import SPENT_ON_THOUGHT
from discovery.progress import log

_LONGEST_DETAIL = 400
_OF_ONE_REQUEST = {
    Cause.FILTERED: Stop.FILTERED,
    Cause.OVERFLOW: Stop.OVERFLOW,
    Cause.REJECTED: Stop.ERROR,
    Cause.FORBIDDEN: Stop.ERROR,
    Cause.TIMEOUT: Stop.ERROR,
    Cause.SERVER: Stop.ERROR,
}
_NOTICES = {
    Need.NO_TEMPERATURE: "does not take a temperature of 0, so it runs at its own, and its "
    "replies may vary.",
    Need.NO_SCHEMA: "does not take a JSON schema, so it is asked without one. Replies are still "
    "checked.",
    Need.ROOM_TO_THINK: "reasons before it answers, so its replies get more room.",
}
# A question so easy that a model ends its reply within the limit, even if it thinks first.
_EASY = Request((Message("user", "What is the capital of France?"),), 1024)


class Client(Protocol):
    def send(self, parameters: dict[str, Any]) -> Any:
        """Try once. Return the completion as plain data, or raise a `Failure`."""
        ...

    def close(self) -> None: ...


@dataclass
class Errand:
    """One request's way to its reply, which may take several calls. All of them are billed."""

    ended: threading.Event
    """Set once the run is over."""
    input_tokens: int = 0
    output_tokens: int = 0

    def billed(self, reply: Reply) -> Reply:
        return replace(reply, input_tokens=self.input_tokens, output_tokens=self.output_tokens)


class Caller:
    """Shared by all threads, so that what one learns of the server spares the others."""

    def __init__(
        self, endpoint: Endpoint, client: Client, budget: Budget, secrets: Secrets
    ) -> None:
        self._endpoint = endpoint
        self._client = client
        self._budget = budget
        self._secrets = secrets
        self._retrier = Retrier(endpoint.settings, self._report)
        self._needs = {Need.NEW_LIMIT_NAME} if endpoint.url == OPENAI_URL else set()
        self._thinks_aloud: bool | None = None
        self._probing = threading.Lock()
        self._said: dict[Hashable, object] = {}

    def ask(self, request: Request, errand: Errand) -> Reply:
        try:
            call, reply = self._answer(self._call(request), errand)
            if reply.detail == SPENT_ON_THOUGHT and (roomier := call.with_room_to_think()):
                _, reply = self._answer(roomier, errand)
        except Failure as failure:
            reply = self._give_up(failure)
        text, detail = self._secrets.removed(reply.text), self._tidy(reply.detail)
        return errand.billed(replace(reply, text=text, detail=detail))

    def _call(self, request: Request) -> Call:
        return Call(request, self._endpoint.settings, frozenset(self._needs))

    def _answer(self, call: Call, errand: Errand) -> tuple[Call, Reply]:
        call, (reply, shows_thoughts) = self._negotiate(call, errand)
        if shows_thoughts is None and self._opens_with_thoughts(errand):
            return call, Reply("", Stop.TRUNCATED, detail=SPENT_ON_THOUGHT)
        return call, reply

    def _opens_with_thoughts(self, errand: Errand) -> bool:
        """Where the server's template opens the thoughts, nothing marks a reply that is cut within
        them. Only a whole reply tells such a model from one that answers and runs on."""
        with self._probing:
            if self._thinks_aloud is None:
                _, reading = self._negotiate(self._call(_EASY), errand)
                self._thinks_aloud = reading.shows_thoughts is not False
            return self._thinks_aloud

    def _negotiate(self, call: Call, errand: Errand) -> tuple[Call, Reading]:
        """Change the call until the server takes it."""
        while True:
            try:
                reading = self._retrier.call(partial(self._attempt, call, errand), errand.ended)
            except Failure as failure:
                if not (changed := call.after(failure)):
                    raise
                call = changed
            else:
                self._learn(call, reading)
                return call, reading

    def _attempt(self, call: Call, errand: Errand) -> Reading:
        held = self._budget.hold(call.request, call.limit)
        billed: tuple[int, int] | None = (0, 0)
        try:
            if errand.ended.is_set():
                raise Abandoned
            reading = read_completion(self._client.send(call.parameters), call.request, call.limit)
            billed = reading.reply.input_tokens, reading.reply.output_tokens
        except Failure as failure:
            billed = failure.billed
            if failure.cause is not Cause.LIMIT_SPENT:
                raise
            billed = prompt_tokens(call.request), call.limit  # the error comes with no counts
            reading = Reading(Reply("", Stop.TRUNCATED, detail=SPENT_ON_THOUGHT))
        finally:
            self._budget.settle(held, billed)
            if billed:
                errand.input_tokens += billed[0]
                errand.output_tokens += billed[1]
        return reading

    def _learn(self, call: Call, reading: Reading) -> None:
        self._needs |= call.needs
        if reading.shows_thoughts:
            self._thinks_aloud = True
        for need in call.needs & _NOTICES.keys():
            self._say_once(need, f"{self._endpoint.name} {_NOTICES[need]}")
        if call.halvings:
            notice = "has too small a context for our limit on a reply, so the limit is lowered."
            self._say_once("limit", f"{self._endpoint.name} {notice}")

    def _report(self, failure: Failure) -> None:
        if failure.cause is Cause.LOADING:
            self._say_once(failure.cause, f"Waiting for {self._endpoint.host} to load its model.")
        elif failure.cause is not Cause.UNREACHABLE:
            notice = f"Trying again after a failed call ({self._tidy(failure.words)})."
            self._say_once(failure.cause, notice)

    def _say_once(self, subject: Hashable, notice: str) -> None:
        if self._said.setdefault(subject, first := object()) is first:  # atomic, as threads need
            log.info("%s", notice)

    def _give_up(self, failure: Failure) -> Reply:
        words, cause = self._tidy(failure.words), failure.cause
        # Once other texts have got through, neither the key nor the temperature can be at fault.
        if not self._retrier.answered:
            if cause is Cause.FORBIDDEN:
                cause = Cause.KEY
            elif rejects_temperature(failure) and self._endpoint.settings.temperature is not None:
                cause = Cause.TEMPERATURE
        if stop := _OF_ONE_REQUEST.get(cause):
            return Reply("", stop, detail=words)
        problem, mend = explain(cause, self._endpoint, failure.retry_after)
        raise InputError(f"{self._endpoint.host} {problem} ({words}). {mend}") from None

    def _tidy(self, words: str) -> str:
        line = " ".join(self._secrets.removed_from_error(words).split())
        return line[:_LONGEST_DETAIL].encode(errors="replace").decode()

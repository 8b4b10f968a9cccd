"""Getting the reply to one request: retries, changed parameters, billing and error messages."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from discovery.errors import InputError
from discovery.models.cost import Budget, most_input_tokens, prompt_tokens
from discovery.models.endpoint import Endpoint
from discovery.models.protocols import Message, Reply, Request, Stop
from discovery.models.remote.completion import ParsedReply, read_completion
from discovery.models.remote.deadline import call_within, seconds_per_call
from discovery.models.remote.failures import Cause, Failure
from discovery.models.remote.keys import Secrets, key_variable
from discovery.models.remote.parameters import (
    Call,
    Requirement,
    known_requirements,
    prefers_default_temperature,
    rejects_temperature,
)
from discovery.models.remote.retries import Abandoned, Retrier
from discovery.models.thoughts import SPENT_ON_THOUGHT
from discovery.progress import log

_LONGEST_DETAIL = 400
_STOP_FOR_CAUSE = {
    Cause.FILTERED: Stop.FILTERED,
    Cause.OVERFLOW: Stop.OVERFLOW,
    Cause.REJECTED: Stop.ERROR,
    Cause.FORBIDDEN: Stop.ERROR,
    Cause.TIMEOUT: Stop.ERROR,
    Cause.SERVER: Stop.ERROR,
}
_NOTICES = {
    Requirement.NO_TEMPERATURE: (
        "does not take a temperature of 0, so it runs at its own, and its replies may vary."
    ),
    Requirement.NO_SCHEMA: (
        "does not take a JSON schema, so it is asked without one. Replies are still checked."
    ),
    Requirement.ROOM_TO_THINK: "reasons before it answers, so its replies get more room.",
}
# A question so easy that a model ends its reply within the limit, even if it thinks first.
_EASY_REQUEST = Request((Message("user", "What is the capital of France?"),), 1024)


class Client(Protocol):
    """What `Caller` needs from an HTTP client."""

    def send(self, parameters: dict[str, Any]) -> Any:
        """Send `parameters` once. Return the completion as plain data, or raise a `Failure`."""
        ...

    def close(self) -> None:
        """Release what the client holds."""


@dataclass
class PendingRequest:
    """A request in progress, with the tokens of all the calls that it has taken so far."""

    ended: threading.Event
    """Set once the run is over, after which the request may start no further call."""
    input_tokens: int = 0
    output_tokens: int = 0

    def charge(self, input_tokens: int, output_tokens: int) -> None:
        """Add a call's tokens, or correct an earlier charge with negative numbers."""
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens

    def billed(self, reply: Reply) -> Reply:
        """Return `reply` with these token counts."""
        return replace(reply, input_tokens=self.input_tokens, output_tokens=self.output_tokens)


class Caller:
    """Asks one endpoint. All threads share it, so what one learns of the server helps the rest."""

    def __init__(
        self, endpoint: Endpoint, client: Client, budget: Budget, secrets: Secrets
    ) -> None:
        self._endpoint = endpoint
        self._client = client
        self._budget = budget
        self._secrets = secrets
        self._retrier = Retrier(endpoint.settings, self._report)
        self._requirements = known_requirements(endpoint)
        self._writes_thoughts: bool | None = None
        self._probing = threading.Lock()
        self._logged: set[Hashable] = set()
        self._logging = threading.Lock()
        self._explain_temperature()

    def ask(self, request: Request, pending: PendingRequest) -> Reply:
        """Get the reply to one request, which may take several calls.

        Args:
            request: What to ask.
            pending: Collects the tokens of every call, even if this method raises.

        Returns:
            The reply. A failure that concerns only this request is a reply too.

        Raises:
            InputError: The failure concerns the whole run, or `max_cost` is reached.
        """
        try:
            call, reply = self._answer(self._call(request), pending)
            if reply.detail == SPENT_ON_THOUGHT and (longer := call.with_room_to_think()):
                _, reply = self._answer(longer, pending)
        except Failure as failure:
            reply = self._give_up(failure)
        text = self._secrets.redact(reply.text)
        return pending.billed(replace(reply, text=text, detail=self._tidy(reply.detail)))

    def _explain_temperature(self) -> None:
        if not prefers_default_temperature(self._endpoint.model):
            return
        advice = f"Google advises against a temperature below 1 for {self._endpoint.name}"
        temperature = self._endpoint.settings.temperature
        if temperature is None:
            notice = f"{advice}, so it runs at its default, and its replies may vary."
            self._log_once(Requirement.NO_TEMPERATURE, notice)
        elif temperature < 1:
            log.warning("%s. If its replies loop, remove `model.temperature`.", advice)

    def _call(self, request: Request) -> Call:
        return Call(request, self._endpoint.settings, frozenset(self._requirements))

    def _answer(self, call: Call, pending: PendingRequest) -> tuple[Call, Reply]:
        call, (reply, shows_thoughts) = self._negotiate(call, pending)
        if shows_thoughts is None and self._opens_with_thoughts(pending):
            return call, Reply("", Stop.TRUNCATED, detail=SPENT_ON_THOUGHT)
        return call, reply

    def _opens_with_thoughts(self, pending: PendingRequest) -> bool:
        """Return whether the model's replies start with reasoning, asking it once to find out.

        If the server's chat template holds the opening tag, a reply that is cut off during the
        reasoning has no tag at all. Only a complete reply tells such a model from one that answers
        and then keeps writing.
        """
        with self._probing:
            if self._writes_thoughts is None:
                _, parsed = self._negotiate(self._call(_EASY_REQUEST), pending)
                self._writes_thoughts = parsed.shows_thoughts is not False
            return self._writes_thoughts

    def _negotiate(self, call: Call, pending: PendingRequest) -> tuple[Call, ParsedReply]:
        """Change the call's parameters until the server accepts it."""
        while True:
            try:
                parsed = self._retrier.call(partial(self._attempt, call, pending), pending.ended)
            except Failure as failure:
                if not (changed := call.after(failure)):
                    raise
                call = changed
            else:
                self._learn(call, parsed)
                return call, parsed

    def _attempt(self, call: Call, pending: PendingRequest) -> ParsedReply:
        """Make one call, and charge it to the budget and to `pending`."""
        held = self._budget.hold(call.request, call.limit)
        if pending.ended.is_set():
            self._budget.settle(held, (0, 0))
            raise Abandoned
        # The most that the call can cost is charged first, and corrected once the server has said
        # what it did cost. So a call that is cut off counts towards `max_cost` in later runs too.
        most_input = most_input_tokens(call.request)
        pending.charge(most_input, call.limit)
        billed: tuple[int, int] | None = (0, 0)
        try:
            send = partial(self._client.send, call.parameters)
            body = call_within(seconds_per_call(self._endpoint.settings), send)
            parsed = read_completion(body, call.request, call.limit)
            billed = parsed.reply.input_tokens, parsed.reply.output_tokens
        except Failure as failure:
            billed = failure.billed
            if failure.cause is not Cause.LIMIT_SPENT:
                raise
            billed = prompt_tokens(call.request), call.limit  # the error comes with no counts
            parsed = ParsedReply(Reply("", Stop.TRUNCATED, detail=SPENT_ON_THOUGHT))
        finally:
            if billed is not None:
                pending.charge(billed[0] - most_input, billed[1] - call.limit)
            self._budget.settle(held, billed)
        return parsed

    def _learn(self, call: Call, parsed: ParsedReply) -> None:
        """Remember what made `call` succeed, and tell the user of each change once."""
        self._requirements |= call.requirements
        if parsed.shows_thoughts:
            self._writes_thoughts = True
        for requirement in call.requirements & _NOTICES.keys():
            self._log_once(requirement, f"{self._endpoint.name} {_NOTICES[requirement]}")
        if call.halvings:
            notice = "has too small a context for our limit on a reply, so the limit is lowered."
            self._log_once("limit", f"{self._endpoint.name} {notice}")

    def _report(self, failure: Failure) -> None:
        if failure.cause is Cause.LOADING:
            self._log_once(failure.cause, f"Waiting for {self._endpoint.host} to load its model.")
        elif failure.cause is not Cause.UNREACHABLE:
            notice = f"Trying again after a failed call ({self._tidy(failure.detail)})."
            self._log_once(failure.cause, notice)

    def _log_once(self, subject: Hashable, notice: str) -> None:
        with self._logging:
            if subject not in self._logged:
                self._logged.add(subject)
                log.info("%s", notice)

    def _give_up(self, failure: Failure) -> Reply:
        """Return `failure` as the request's reply, or raise it if it concerns the whole run."""
        detail = self._tidy(failure.detail)
        cause = failure.cause
        # Once other calls have succeeded, neither the key nor the temperature can be at fault.
        if not self._retrier.answered:
            if cause is Cause.FORBIDDEN:
                cause = Cause.KEY
            elif rejects_temperature(failure) and self._endpoint.settings.temperature is not None:
                cause = Cause.TEMPERATURE
        if stop := _STOP_FOR_CAUSE.get(cause):
            return Reply("", stop, detail=detail)
        problem, fix = _problem_and_fix(cause, self._endpoint, failure.retry_after)
        raise InputError(f"{self._endpoint.host} {problem} ({detail}). {fix}") from None

    def _tidy(self, message: str) -> str:
        """Return a server's `message` as one short line with no keys in it."""
        line = " ".join(self._secrets.redact_error(message).split())
        return line[:_LONGEST_DETAIL].encode(errors="replace").decode()


def _problem_and_fix(
    cause: Cause, endpoint: Endpoint, retry_after: float | None
) -> tuple[str, str]:
    """Return the two halves of the message for a failure that ends the run."""
    again = "then run the command again: finished calls are kept."
    match cause:
        case Cause.UNSET:
            problem = "was not called, because a key or an address is missing"
            fix = "Set that environment variable, then run the command again."
        case Cause.KEY if variable := key_variable(endpoint):
            problem = "did not accept the key"
            fix = f"Check the key in {variable}, and what it may use."
        case Cause.KEY:
            problem = "wants a valid key"
            fix = "Put it in an environment variable, and name that in `model.api_key_env`."
        case Cause.QUOTA:
            problem = "has no quota left for this key"
            fix = f"Add credit to the account, {again}"
        case Cause.MODEL:
            problem = f"has no model {endpoint.model!r}"
            fix = "Check the model's name."
            if endpoint.settings.base_url:
                fix = "Check the model's name, and that `base_url` is whole (most end in /v1)."
        case Cause.RATE_LIMIT:
            problem = "keeps limiting the rate"
            wait = f"Wait {retry_after:.0f} seconds" if retry_after else "Wait"
            fix = f"{wait} or lower `model.concurrency`, {again}"
        case Cause.LOADING:
            problem = "is still loading its model"
            fix = f"Wait until it has, {again}"
        case Cause.UNREACHABLE:
            problem = "cannot be reached"
            fix = f"Start the server, or check its address and the network, {again}"
        case Cause.TEMPERATURE:
            problem = "does not take this temperature"
            fix = "Remove `model.temperature` from the config."
        case _:
            problem = "does not answer chat calls at this address"
            fix = "Check `base_url`: most end in /v1."
    return problem, fix

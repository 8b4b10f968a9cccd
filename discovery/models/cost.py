"""The cost of model calls: estimates before a run, and the budget that enforces `max_cost`."""

import json
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from discovery.config import Price
from discovery.errors import InputError
from discovery.models.endpoint import Endpoint
from discovery.models.protocols import Request

BYTES_PER_TOKEN = 4
# What a chat template adds to each message, generously.
_FRAME_TOKENS = 16


def cost_of(price: Price | None, input_tokens: int, output_tokens: int) -> float | None:
    """Return the dollars that the tokens cost at `price`, or None if the price is unknown."""
    if price is None:
        return None
    return (input_tokens * price.input + output_tokens * price.output) / 1e6


def dollars(amount: float) -> str:
    """Format `amount` to the cent, or to two significant digits if it is under ten cents."""
    if not 0 < amount < 0.1:
        return f"${amount:,.2f}"
    return f"${amount:.{1 - math.floor(math.log10(amount))}f}"


def _prompt_bytes(request: Request) -> int:
    schema = json.dumps(request.schema) if request.schema else ""
    return len(schema) + sum(len(message.content.encode()) for message in request.messages)


def prompt_tokens(request: Request) -> int:
    """Return a rough count of the input tokens of `request`, for when no server has counted."""
    return _prompt_bytes(request) // BYTES_PER_TOKEN


def most_input_tokens(request: Request) -> int:
    """Return an upper bound on the input tokens of `request`. No token is shorter than a byte."""
    return _prompt_bytes(request) + _FRAME_TOKENS * (len(request.messages) + 1)


@dataclass(frozen=True)
class CostEstimate:
    """What a stage would send. Calls that depend on replies are left out."""

    model: str
    host: str
    calls: int
    stored: int
    """Further calls whose replies the cache already holds."""
    input_tokens: int
    max_output_tokens: int
    cost: float | None
    """In US dollars, if every reply reached its limit; None where the price is unknown."""


def estimate(endpoint: Endpoint, requests: Sequence[Request], *, stored: int) -> CostEstimate:
    """Estimate what some requests would cost, without sending them.

    Args:
        endpoint: The model that would answer.
        requests: The requests that would be sent.
        stored: How many further requests the cache already answers.

    Returns:
        Their number, tokens and highest cost.
    """
    limit = endpoint.settings.max_tokens if endpoint.is_remote else None
    input_tokens = sum(prompt_tokens(request) for request in requests)
    output_tokens = sum(limit or request.max_tokens for request in requests)
    return CostEstimate(
        model=endpoint.name,
        host=endpoint.host,
        calls=len(requests),
        stored=stored,
        input_tokens=input_tokens,
        max_output_tokens=output_tokens,
        cost=cost_of(endpoint.price, input_tokens, output_tokens),
    )


class Budget:
    """Keeps a study's spending within `max_cost`.

    A call may start only if the limit would hold when it and every call in flight cost the most
    that they can. Some providers bill reasoning beyond a reply's token limit. So a call is also
    assumed to be as long as the longest reply so far, and calls go one at a time until there is a
    reply.

    Args:
        endpoint: The model, whose price must be known if there is a limit.
        limit: The most dollars to spend, or None for no limit.
        spent: The dollars that earlier runs have spent.
        longest: The tokens of the longest reply in earlier runs.
    """

    def __init__(
        self, endpoint: Endpoint, limit: float | None, spent: float = 0, longest: int = 0
    ) -> None:
        if limit is not None and endpoint.price is None:
            raise InputError(
                f"`max_cost` cannot be kept, because the price of {endpoint.name} is unknown. Give "
                "it under `model`, in dollars for a million tokens: `price: {input: 1, output: 4}`."
            )
        self._price = None if limit is None else endpoint.price
        self._limit = limit or 0
        self._spent = spent
        self._longest = longest
        self._held: list[float] = []
        self._changed = threading.Condition()

    def hold(self, request: Request, max_tokens: int) -> float:
        """Reserve the most that a call can cost, waiting for other calls to end if need be.

        Args:
            request: What the call asks.
            max_tokens: The token limit of its reply.

        Returns:
            The dollars reserved, to be passed to `settle`.

        Raises:
            InputError: The call could pass the limit even with no other in flight.
        """
        input_tokens = most_input_tokens(request)
        with self._changed:
            while True:
                most = cost_of(self._price, input_tokens, max(max_tokens, self._longest)) or 0
                fits = self._spent + sum(self._held) + most <= self._limit
                must_go_alone = not self._longest and bool(self._held)
                if not most or (fits and not must_go_alone):
                    self._held.append(most)
                    return most
                if not self._held:
                    raise InputError(
                        f"Stopped before passing `max_cost` of {dollars(self._limit)}: this study "
                        f"has spent {dollars(self._spent)}, and the next call could cost up to "
                        f"{dollars(most)}. Raise `max_cost` and run the command again: "
                        "finished calls are kept."
                    )
                self._changed.wait()

    def settle(self, held: float, tokens: tuple[int, int] | None) -> None:
        """Replace a call's reservation by what it cost.

        Args:
            held: What `hold` returned for the call.
            tokens: The billed input and output tokens. If they are unknown, all of `held` is spent.
        """
        with self._changed:
            self._held.remove(held)
            if tokens is None:
                self._spent += held
            else:
                input_tokens, output_tokens = tokens
                self._longest = max(self._longest, output_tokens)
                self._spent += cost_of(self._price, input_tokens, output_tokens) or 0
            self._changed.notify_all()

"""What calls cost: beforehand as an estimate, and as they run against `max_cost`."""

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
    if price is None:
        return None
    return (input_tokens * price.input + output_tokens * price.output) / 1e6


def dollars(amount: float) -> str:
    """In cents; a smaller amount to two significant digits."""
    if not 0 < amount < 0.1:
        return f"${amount:,.2f}"
    return f"${amount:.{1 - math.floor(math.log10(amount))}f}"


def prompt_bytes(request: Request) -> int:
    schema = json.dumps(request.schema) if request.schema else ""
    return len(schema) + sum(len(message.content.encode()) for message in request.messages)


def prompt_tokens(request: Request) -> int:
    """Roughly, where no server has counted them."""
    return prompt_bytes(request) // BYTES_PER_TOKEN


@dataclass(frozen=True)
class Estimate:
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


def estimate(endpoint: Endpoint, requests: Sequence[Request], *, stored: int) -> Estimate:
    limit = endpoint.settings.max_tokens if endpoint.is_remote else None
    tokens = (
        sum(map(prompt_tokens, requests)),
        sum(limit or request.max_tokens for request in requests),
    )
    cost = cost_of(endpoint.price, *tokens)
    return Estimate(endpoint.name, endpoint.host, len(requests), stored, *tokens, cost)


class Budget:
    """Lets a call start only if the limit would hold were it and all in flight at their dearest.

    Some providers bill reasoning beyond the limit on a reply. So a call is also taken to be as long
    as the `longest` reply so far, in tokens, and until there is one, calls go singly.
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
        """Set aside the most that a call can cost, waiting for others to end if need be."""
        # No token is shorter than a byte.
        input_tokens = prompt_bytes(request) + _FRAME_TOKENS * (len(request.messages) + 1)
        with self._changed:
            while most := cost_of(self._price, input_tokens, max(max_tokens, self._longest)) or 0:
                fits = self._spent + sum(self._held) + most <= self._limit
                if fits and (self._longest or not self._held):
                    break
                if not self._held:
                    raise InputError(
                        f"Stopped before passing `max_cost` of {dollars(self._limit)}: this study "
                        f"has spent {dollars(self._spent)}, and the next call could cost up to "
                        f"{dollars(most)}. Raise `max_cost` and run the command again: "
                        "finished calls are kept."
                    )
                self._changed.wait()
            self._held.append(most)
        return most

    def settle(self, held: float, tokens: tuple[int, int] | None) -> None:
        """End a call. With no `tokens`, its bill is unknown and all that was held is spent."""
        with self._changed:
            self._held.remove(held)
            self._longest = max(self._longest, tokens[1] if tokens else 0)
            self._spent += held if tokens is None else cost_of(self._price, *tokens) or 0
            self._changed.notify_all()

"""The parameters of a call, and how those that we chose give way when a server rejects them.

Names do not tell what a model takes, and servers word their refusals in many ways. So a change is
only a guess, until a call gets through with it.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, Self

from discovery.config import ModelSettings
from discovery.models.protocols import Request
from discovery.models.remote.failures import Cause, Failure

_REASONING_TOKENS = 8192
_SMALLEST_CUT_LIMIT = 256

# Some servers quote the request in an error. There a parameter is a key, and has a colon after it.
_NO_KEY = r"""\b(?!\\?["']\s*:)"""
_TEMPERATURE = re.compile(f"temperature{_NO_KEY}", re.IGNORECASE)
_SCHEMA = re.compile(f"(response_format|json.schema|grammar){_NO_KEY}", re.IGNORECASE)
_LIMIT = re.compile(rf"(max|maximum)[\w ]{{0,16}}tokens{_NO_KEY}", re.IGNORECASE)
_NEW_LIMIT_NAME = re.compile(r"use \W*max_completion_tokens", re.IGNORECASE)


class Need(Enum):
    """What a model has shown that it needs."""

    NO_TEMPERATURE = auto()
    NO_SCHEMA = auto()
    NEW_LIMIT_NAME = auto()
    ROOM_TO_THINK = auto()


def rejects_temperature(failure: Failure) -> bool:
    return failure.cause is Cause.REJECTED and bool(_TEMPERATURE.search(failure.words))


@dataclass(frozen=True)
class Call:
    request: Request
    settings: ModelSettings
    needs: frozenset[Need]
    halvings: int = 0
    """Of the limit on the reply. The room for that depends on the prompt, so it is no `Need`."""

    @property
    def limit(self) -> int:
        own = self.request.max_tokens + _REASONING_TOKENS * (Need.ROOM_TO_THINK in self.needs)
        return self.settings.max_tokens or own >> self.halvings

    @property
    def parameters(self) -> dict[str, Any]:
        turns = [message._asdict() for message in self.request.messages]
        if turns[1:] and turns[-1]["role"] == "assistant":
            # Few servers go on from a reply's opening, so it ends the question instead.
            opening = turns.pop()["content"]
            turns[-1]["content"] += f"\n\n{opening}"
        limit_name = "max_completion_tokens" if Need.NEW_LIMIT_NAME in self.needs else "max_tokens"
        parameters: dict[str, Any] = {"messages": turns, limit_name: self.limit}
        if Need.NO_TEMPERATURE not in self.needs:
            parameters["temperature"] = self.settings.temperature or 0
        if self.request.schema and Need.NO_SCHEMA not in self.needs:
            schema = {"name": "reply", "strict": True, "schema": self.request.schema}
            parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
        return parameters

    def with_room_to_think(self) -> Self | None:
        """None if it has that already, or if the config sets the limit."""
        if self.settings.max_tokens or self.halvings:
            return None
        return self._with(Need.ROOM_TO_THINK)

    def after(self, failure: Failure) -> Self | None:
        """The call to try next; None if nothing that we chose can be the cause."""
        words, rejected = failure.words, failure.cause is Cause.REJECTED
        if rejected and _NEW_LIMIT_NAME.search(words):
            return self._with(Need.NEW_LIMIT_NAME)
        if rejects_temperature(failure) and self.settings.temperature is None:
            return self._with(Need.NO_TEMPERATURE)
        if failure.cause is Cause.OVERFLOW or (rejected and _LIMIT.search(words)):
            may_cut = not self.settings.max_tokens and self.limit >= 2 * _SMALLEST_CUT_LIMIT
            return replace(self, halvings=self.halvings + 1) if may_cut else None
        # A refusal that names nothing is most often of the schema, which few servers take whole.
        suspect = rejected or (failure.cause is Cause.SERVER and _SCHEMA.search(words))
        return self._with(Need.NO_SCHEMA) if suspect and self.request.schema else None

    def _with(self, need: Need) -> Self | None:
        return None if need in self.needs else replace(self, needs=self.needs | {need})

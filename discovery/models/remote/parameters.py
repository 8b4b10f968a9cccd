"""The parameters of a chat call, and how our defaults change when a server rejects them.

A model's name rarely tells which parameters it accepts, and servers word their refusals in many
ways. A change is therefore a guess until a call succeeds with it.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, Self

from discovery.config import ModelSettings
from discovery.models.endpoint import OPENAI_URL, Endpoint
from discovery.models.protocols import Request
from discovery.models.remote.failures import Cause, Failure

_REASONING_TOKENS = 8192
_SMALLEST_CUT_LIMIT = 256
_GEMINI_3_OR_LATER = re.compile(
    r"gemini-([3-9]\b|\d\d\b|(pro|flash|flash-lite)-latest)", re.IGNORECASE
)

# Some servers quote the request in an error. There a parameter is a key, and has a colon after it.
_NOT_A_KEY = r"""\b(?!\\?["']\s*:)"""
_TEMPERATURE = re.compile(f"temperature{_NOT_A_KEY}", re.IGNORECASE)
_SCHEMA = re.compile(f"(response_format|json.schema|grammar){_NOT_A_KEY}", re.IGNORECASE)
_LIMIT = re.compile(rf"(max|maximum)[\w ]{{0,16}}tokens{_NOT_A_KEY}", re.IGNORECASE)
_NEW_LIMIT_NAME = re.compile(r"use \W*max_completion_tokens", re.IGNORECASE)


class Requirement(Enum):
    """A change to the default parameters that a model needs."""

    NO_TEMPERATURE = auto()
    NO_SCHEMA = auto()
    NEW_LIMIT_NAME = auto()
    ROOM_TO_THINK = auto()


def prefers_default_temperature(model: str) -> bool:
    """Return whether the maker of `model` advises against lowering its temperature.

    Google does so for Gemini 3, which can loop or reason worse below 1. The server accepts a lower
    value without an error, so only the name can tell.
    """
    return bool(_GEMINI_3_OR_LATER.search(model))


def known_requirements(endpoint: Endpoint) -> set[Requirement]:
    """Return the requirements of `endpoint` that are known before any call is made."""
    requirements = set()
    if endpoint.url == OPENAI_URL:
        requirements.add(Requirement.NEW_LIMIT_NAME)
    if endpoint.settings.temperature is None and prefers_default_temperature(endpoint.model):
        requirements.add(Requirement.NO_TEMPERATURE)
    return requirements


def rejects_temperature(failure: Failure) -> bool:
    """Return whether `failure` is a server's rejection of the temperature."""
    return failure.cause is Cause.REJECTED and bool(_TEMPERATURE.search(failure.detail))


@dataclass(frozen=True)
class Call:
    """A request, with everything that decides how it is sent."""

    request: Request
    settings: ModelSettings
    requirements: frozenset[Requirement]
    halvings: int = 0
    """How often the reply's token limit was halved. This depends on the prompt, not the model."""

    @property
    def limit(self) -> int:
        """The most tokens that the reply may have."""
        if self.settings.max_tokens:
            return self.settings.max_tokens
        limit = self.request.max_tokens
        if Requirement.ROOM_TO_THINK in self.requirements:
            limit += _REASONING_TOKENS
        return limit >> self.halvings

    @property
    def parameters(self) -> dict[str, Any]:
        """The body of the call in OpenAI's format, without the model's name."""
        turns = [message._asdict() for message in self.request.messages]
        if len(turns) > 1 and turns[-1]["role"] == "assistant":
            # Few servers can continue a reply, so its opening is appended to the question.
            opening = turns.pop()["content"]
            turns[-1]["content"] += f"\n\n{opening}"
        limit_name = (
            "max_completion_tokens"
            if Requirement.NEW_LIMIT_NAME in self.requirements
            else "max_tokens"
        )
        parameters: dict[str, Any] = {"messages": turns, limit_name: self.limit}
        if Requirement.NO_TEMPERATURE not in self.requirements:
            parameters["temperature"] = self.settings.temperature or 0
        if self.request.schema and Requirement.NO_SCHEMA not in self.requirements:
            schema = {"name": "reply", "strict": True, "schema": self.request.schema}
            parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
        return parameters

    def with_room_to_think(self) -> Self | None:
        """Return this call with a higher token limit, or None if the limit cannot be raised."""
        if self.settings.max_tokens or self.halvings:
            return None
        return self._with(Requirement.ROOM_TO_THINK)

    def after(self, failure: Failure) -> Self | None:
        """Return the call to try after `failure`, or None if no default of ours can be at fault."""
        is_rejected = failure.cause is Cause.REJECTED
        if is_rejected and _NEW_LIMIT_NAME.search(failure.detail):
            return self._with(Requirement.NEW_LIMIT_NAME)
        if rejects_temperature(failure) and self.settings.temperature is None:
            return self._with(Requirement.NO_TEMPERATURE)
        if failure.cause is Cause.OVERFLOW or (is_rejected and _LIMIT.search(failure.detail)):
            if self.settings.max_tokens or self.limit < 2 * _SMALLEST_CUT_LIMIT:
                return None
            return replace(self, halvings=self.halvings + 1)
        # A rejection that names no parameter is most often about the schema, which few servers
        # support in full.
        names_schema = failure.cause is Cause.SERVER and _SCHEMA.search(failure.detail)
        if self.request.schema and (is_rejected or names_schema):
            return self._with(Requirement.NO_SCHEMA)
        return None

    def _with(self, requirement: Requirement) -> Self | None:
        if requirement in self.requirements:
            return None
        return replace(self, requirements=self.requirements | {requirement})

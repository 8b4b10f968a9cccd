"""What the rest of the package asks of a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

CUT_TO_FIT = "cut to fit the model's context"


class Message(NamedTuple):
    """One turn of a conversation."""

    role: str
    content: str


@dataclass(frozen=True)
class Request:
    """One call to a model."""

    messages: tuple[Message, ...]
    """A last message from the assistant is the opening of the reply, and is not repeated in it."""
    max_tokens: int
    stop: tuple[str, ...] = ()
    """The reply ends before the first of these."""
    schema: dict[str, Any] | None = None
    """A JSON schema for the reply. A model may ignore it, so the caller still validates."""
    choices: tuple[str, ...] = ()
    """Two words that the reply is to choose between. `models.choices` makes and reads these."""
    ids: tuple[str, ...] = ()
    """The ids of the texts that the reply is to have an entry for."""
    is_repeat: bool = False
    """Whether it asks again for what an earlier reply left out or got wrong."""


def entailment_request(premise: str, hypothesis: str) -> Request:
    """Return the call that asks how probable `hypothesis` is, given `premise`."""
    return Request((Message("premise", premise), Message("hypothesis", hypothesis)), max_tokens=0)


def is_entailment(request: Request) -> bool:
    """Return whether `request` is for an entailment model."""
    return request.messages[0].role == "premise"


class Stop(StrEnum):
    """Why a call ended. All but DONE are faults of one request; a fault of the run is raised."""

    DONE = "done"
    TRUNCATED = "truncated"
    FILTERED = "filtered"
    REFUSED = "refused"
    OVERFLOW = "overflow"
    ERROR = "error"


@dataclass(frozen=True)
class Reply:
    """A model's answer to one call, with why it ended and its tokens."""

    text: str
    stop: Stop = Stop.DONE
    input_tokens: int = 0
    output_tokens: int = 0
    detail: str = ""
    """The model's or the server's own words on a fault; or `CUT_TO_FIT`, of the prompt."""

    @property
    def fault(self) -> str | None:
        """Why this is no answer, such as `refused: I cannot help`; None if it is one."""
        if self.stop is Stop.DONE:
            return None
        return f"{self.stop}: {self.detail}" if self.detail else str(self.stop)


class Chat(Protocol):
    """Any model that answers requests."""

    def complete(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        """Yield each request's index with its reply, in the order that replies arrive."""
        ...


class Embedder(Protocol):
    """Any model that turns texts into vectors."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a row of length 1 for each of `texts`."""
        ...

"""A call that brought no reply, and what its status and its words say of the cause."""

import re
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto


class Cause(Enum):
    # One request's.
    FILTERED = auto()
    OVERFLOW = auto()
    LIMIT_SPENT = auto()
    REJECTED = auto()
    FORBIDDEN = auto()
    # Passing.
    RATE_LIMIT = auto()
    TIMEOUT = auto()
    SERVER = auto()
    LOADING = auto()
    # The run's.
    UNREACHABLE = auto()
    UNSET = auto()
    KEY = auto()
    QUOTA = auto()
    MODEL = auto()
    ADDRESS = auto()
    TEMPERATURE = auto()


class Failure(Exception):
    def __init__(self, cause: Cause, words: str, retry_after: float | None = None) -> None:
        super().__init__(words)
        self.cause = cause
        self.words = words
        self.retry_after = retry_after
        self.billed: tuple[int, int] | None = None if cause is Cause.TIMEOUT else (0, 0)
        """Tokens in and out. Unknown after a timeout, since the server may have finished."""


_ANY = range(600)
_BUT_RATE_LIMIT = set(_ANY) - {429}
# Some servers quote the request in an error, so these are codes and phrases that no text is
# likely to hold. Statuses differ between servers, so the words go first.
_WORDS: list[tuple[Cause, Container[int], str]] = [
    (
        Cause.QUOTA,
        _ANY,
        r"insufficient_quota|credit balance is too low|insufficient (credits|balance)"
        r"|billing_(hard_limit|not_active)",
    ),
    (
        Cause.KEY,
        _BUT_RATE_LIMIT,
        r"invalid_api_key|api_key_invalid|authentication_?error|api key not valid",
    ),
    (
        Cause.FILTERED,
        _BUT_RATE_LIMIT,
        r"content_?filter|content_?policy_?violation|invalid_prompt"
        r"|content (management|filtering) policy|requires moderation",
    ),
    (Cause.FILTERED, {403}, r"request blocked(:| by)|guardrail|flagged|error_type\W+refusal"),
    (Cause.LIMIT_SPENT, {400}, r"max_tokens or model output limit was reached"),
    # llama.cpp says this with a 500 when the calls in flight fill its context together.
    (
        Cause.OVERFLOW,
        set(range(500)) - {429},
        r"context[_ ]?(length|window|size)|prompt is too long|maximum model length"
        r"|input token count|string_above_max_length",
    ),
    (
        Cause.MODEL,
        _BUT_RATE_LIMIT,
        r"model_not_found|invalid model|unknown model|not a valid model"
        r"|model \S+ (does not exist|not found)|server is pinned to",
    ),
    (Cause.LOADING, {503}, r"loading model|is currently loading"),
]


def from_response(status: int, words: str, headers: Mapping[str, str]) -> Failure:
    retry_after = _retry_after(headers)
    # OpenRouter asks for a wait in this way while calls in flight hold all the credit.
    cause = Cause.RATE_LIMIT if status == 402 and retry_after else _cause(status, words)
    return Failure(cause, f"HTTP {status}: {words}", retry_after)


def unwrapped(error: BaseException) -> list[BaseException]:
    """An error and those behind it, the first cause last. Clients wrap several times over."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return chain


def from_connection(error: BaseException) -> Failure | None:
    """The network's part in an error; None if it had none."""
    chain = unwrapped(error)
    # By name, since the two clients use two HTTP libraries with the same classes.
    kinds = {kind.__name__ for link in chain for kind in type(link).__mro__}
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError"}:
        return Failure(Cause.UNREACHABLE, str(chain[-1]))
    if "TimeoutException" in kinds:
        return Failure(Cause.TIMEOUT, "no reply within `model.timeout`")
    if "TransportError" in kinds:
        return Failure(Cause.SERVER, f"the connection broke: {chain[-1]}")
    return None


def _cause(status: int, words: str) -> Cause:
    for cause, statuses, pattern in _WORDS:
        if status in statuses and re.search(pattern, words, re.IGNORECASE):
            return cause
    match status:
        case 401:
            return Cause.KEY
        case 402:
            return Cause.QUOTA
        case 403:
            return Cause.FORBIDDEN
        case 404:
            return Cause.MODEL
        case 413:
            return Cause.OVERFLOW
        case 429:
            return Cause.RATE_LIMIT
        case _ if status < 400 or status == 405:
            return Cause.ADDRESS
        case _ if status >= 500 or status in (408, 409):
            return Cause.SERVER
    return Cause.REJECTED


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None

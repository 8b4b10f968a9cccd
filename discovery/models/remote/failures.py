"""Failed calls, and how their cause is read from an HTTP response or a connection error."""

import re
import time
from collections.abc import Container, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto


class Cause(Enum):
    """Why a call failed."""

    # These concern one request.
    FILTERED = auto()
    OVERFLOW = auto()
    LIMIT_SPENT = auto()
    REJECTED = auto()
    FORBIDDEN = auto()
    # These are temporary.
    RATE_LIMIT = auto()
    TIMEOUT = auto()
    SERVER = auto()
    LOADING = auto()
    # These concern the whole run.
    UNREACHABLE = auto()
    UNSET = auto()
    KEY = auto()
    QUOTA = auto()
    MODEL = auto()
    ADDRESS = auto()
    TEMPERATURE = auto()


class Failure(Exception):
    """A call that brought no reply.

    Attributes:
        cause: Why it failed.
        detail: What the server or the client said about it.
        retry_after: The seconds that the server asked us to wait, if it did.
        billed: The input and output tokens that the server charged. None means that the call was
            cut off, so the server may have finished it and charged an unknown amount.
    """

    def __init__(
        self,
        cause: Cause,
        detail: str,
        retry_after: float | None = None,
        *,
        billed: tuple[int, int] | None = (0, 0),
    ) -> None:
        super().__init__(detail)
        self.cause = cause
        self.detail = detail
        self.retry_after = retry_after
        self.billed = billed


_GATEWAY_TIMEOUTS = (504, 524)  # the model behind the gateway may still finish the call
_ANY = range(600)
_EXCEPT_RATE_LIMIT = set(_ANY) - {429}
# Some servers quote the request in an error, so these are codes and phrases that no text is
# likely to hold. Statuses differ between servers, so the patterns are tried first.
_PATTERNS: list[tuple[Cause, Container[int], str]] = [
    (
        Cause.QUOTA,
        _ANY,
        r"insufficient_quota|credit balance is too low|insufficient (credits|balance)"
        r"|billing_(hard_limit|not_active)",
    ),
    (
        Cause.KEY,
        _EXCEPT_RATE_LIMIT,
        r"invalid_api_key|api_key_invalid|authentication_?error|api key not valid",
    ),
    (
        Cause.FILTERED,
        _EXCEPT_RATE_LIMIT,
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
        _EXCEPT_RATE_LIMIT,
        r"model_not_found|invalid model|unknown model|not a valid model"
        r"|model \S+ (does not exist|not found)|server is pinned to",
    ),
    (Cause.LOADING, {503}, r"loading model|is currently loading"),
]


def response_failure(status: int, body: str, headers: Mapping[str, str]) -> Failure:
    """Return the failure that an HTTP error's `status`, `body` and `headers` describe."""
    retry_after = _retry_after(headers)
    # OpenRouter asks for a wait in this way while calls in flight hold all the credit.
    cause = Cause.RATE_LIMIT if status == 402 and retry_after else _cause(status, body)
    billed = None if status in _GATEWAY_TIMEOUTS else (0, 0)
    return Failure(cause, f"HTTP {status}: {body}", retry_after, billed=billed)


def error_chain(error: BaseException) -> list[BaseException]:
    """Return `error` and the errors that it wraps, with the root cause last."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return chain


def connection_failure(error: BaseException) -> Failure | None:
    """Return the network failure behind `error`, or None if the network was not the cause."""
    chain = error_chain(error)
    # The two clients use two HTTP libraries, whose classes differ but have the same names.
    kinds = {kind.__name__ for link in chain for kind in type(link).__mro__}
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError"}:
        return Failure(Cause.UNREACHABLE, str(chain[-1]))
    if "TimeoutException" in kinds:
        return Failure(Cause.TIMEOUT, "no reply within `model.timeout`", billed=None)
    if "TransportError" in kinds:
        return Failure(Cause.SERVER, f"the connection broke: {chain[-1]}", billed=None)
    return None


def _cause(status: int, body: str) -> Cause:
    for cause, statuses, pattern in _PATTERNS:
        if status in statuses and re.search(pattern, body, re.IGNORECASE):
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

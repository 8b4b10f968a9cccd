"""A limit on the total time of a call.

The timeout of an HTTP library only limits silence. Some servers send spaces to keep a connection
open while a model works, and a stuck one can do so for ever.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from discovery.config import ModelSettings
from discovery.models.remote.failures import Cause, Failure

T = TypeVar("T")

# A server that keeps sending is probably at work, so it gets longer than a silent one.
_TIMEOUTS_PER_CALL = 3


def seconds_per_call(settings: ModelSettings) -> float:
    """Return the longest time that one call may take under `settings`."""
    return _TIMEOUTS_PER_CALL * settings.timeout


def overdue() -> Failure:
    """Return the failure of a call that has passed its deadline."""
    detail = f"the reply was not complete after {_TIMEOUTS_PER_CALL} times `model.timeout`"
    return Failure(Cause.TIMEOUT, detail, billed=None)


def call_within(seconds: float, send: Callable[[], T]) -> T:
    """Return what `send` returns, or raise a `Failure` if that takes over `seconds`.

    `send` runs in a thread of its own, which is left behind if it is late.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(send())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if not wait([outcome], min(seconds, threading.TIMEOUT_MAX)).done:
        raise overdue()
    return outcome.result()

"""The one retry layer: how often, and after what wait, a call is repeated as it was."""

import random
import threading
import time
from collections.abc import Callable
from typing import TypeVar, cast

from tenacity import RetryCallState, Retrying, retry_if_exception

from discovery.config import ModelSettings
from discovery.models.remote.failures import Cause, Failure

T = TypeVar("T")

FIRST_WAIT = 0.5
_LONGEST_WAIT = 30
_LONGEST_RETRY_AFTER = 120

_PASSING = {Cause.RATE_LIMIT, Cause.TIMEOUT, Cause.SERVER, Cause.LOADING, Cause.UNREACHABLE}


class Abandoned(Exception):
    """The run ended while this request was waiting for its turn."""


class Retrier:
    """Shared by all threads, so that a server's wish for a pause holds for every one."""

    def __init__(self, settings: ModelSettings, report: Callable[[Failure], None]) -> None:
        self.answered = 0
        """The calls that have got through."""
        self._settings = settings
        self._report = report
        self._not_before = 0.0

    def call(self, attempt: Callable[[], T], ended: threading.Event) -> T:
        """Raises the last `Failure` if it is not a passing one, or does not pass."""
        failures, answered = 0, self.answered

        def count(state: RetryCallState) -> None:
            nonlocal failures, answered
            cause = _failure_of(state).cause
            is_queue = cause is Cause.RATE_LIMIT and self.answered > answered  # others get through
            failures = 1 if is_queue or cause is Cause.LOADING else failures + 1
            answered = self.answered

        def pause(seconds: float) -> None:
            if ended.wait(max(seconds, self._not_before - time.monotonic())):
                raise Abandoned

        pause(0)
        result = Retrying(
            retry=retry_if_exception(_is_passing),
            after=count,
            wait=lambda state: _wait_after(_failure_of(state), failures),
            stop=lambda state: self._is_enough(state, failures),
            before_sleep=self._before_sleep,
            sleep=pause,
            reraise=True,
        )(attempt)
        self.answered += 1
        return result

    def _is_enough(self, state: RetryCallState, failures: int) -> bool:
        cause, retries = _failure_of(state).cause, self._settings.retries
        if cause is Cause.LOADING and (state.seconds_since_start or 0) > self._settings.timeout:
            return True
        never_up = cause is Cause.UNREACHABLE and not self.answered
        return failures > (min(1, retries) if never_up else retries)

    def _before_sleep(self, state: RetryCallState) -> None:
        self._report(failure := _failure_of(state))
        self._not_before = max(self._not_before, time.monotonic() + (failure.retry_after or 0))


def _is_passing(error: BaseException) -> bool:
    return (
        isinstance(error, Failure)
        and error.cause in _PASSING
        and (error.retry_after or 0) <= _LONGEST_RETRY_AFTER
    )


def _failure_of(state: RetryCallState) -> Failure:
    return cast(Failure, state.outcome and state.outcome.exception())


def _wait_after(failure: Failure, failures: int) -> float:
    if failure.retry_after is not None:
        return failure.retry_after
    # A rate limit is usually counted by the minute, so it gets longer to clear.
    first = FIRST_WAIT * (8 if failure.cause is Cause.RATE_LIMIT else 1)
    return min(first * 2.0 ** (failures - 1), _LONGEST_WAIT) * random.uniform(1, 1.25)

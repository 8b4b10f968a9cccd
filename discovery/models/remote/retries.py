"""Retries: how often, and after what wait, a failed call is repeated unchanged."""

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

_TEMPORARY = {Cause.RATE_LIMIT, Cause.TIMEOUT, Cause.SERVER, Cause.LOADING, Cause.UNREACHABLE}


class Abandoned(Exception):
    """The run ended while this request was waiting for its turn."""


class Retrier:
    """Repeats failed calls as `settings` allow, and calls `report` before each retry.

    All threads share one, so that a pause that the server asks for holds for all of them.
    """

    def __init__(self, settings: ModelSettings, report: Callable[[Failure], None]) -> None:
        self.answered = 0
        """How many calls have succeeded."""
        self._settings = settings
        self._report = report
        self._not_before = 0.0

    def call(self, attempt: Callable[[], T], ended: threading.Event) -> T:
        """Call `attempt` until it succeeds, and return its result.

        Raises:
            Failure: The failure is not temporary, or it outlasts the retries.
            Abandoned: `ended` was set during a wait.
        """
        failures = 0
        answered = self.answered

        def count(state: RetryCallState) -> None:
            nonlocal failures, answered
            cause = _failure_of(state).cause
            # A rate limit is only a queue while other calls succeed, so it uses up no retry.
            is_queue = cause is Cause.RATE_LIMIT and self.answered > answered
            failures = 1 if is_queue or cause is Cause.LOADING else failures + 1
            answered = self.answered

        def pause(seconds: float) -> None:
            if ended.wait(max(seconds, self._not_before - time.monotonic())):
                raise Abandoned

        pause(0)
        result = Retrying(
            retry=retry_if_exception(_is_temporary),
            after=count,
            wait=lambda state: _wait_after(_failure_of(state), failures),
            stop=lambda state: self._should_stop(state, failures),
            before_sleep=self._before_sleep,
            sleep=pause,
            reraise=True,
        )(attempt)
        self.answered += 1
        return result

    def _should_stop(self, state: RetryCallState, failures: int) -> bool:
        cause = _failure_of(state).cause
        retries = self._settings.retries
        if cause is Cause.LOADING and (state.seconds_since_start or 0) > self._settings.timeout:
            return True
        never_up = cause is Cause.UNREACHABLE and not self.answered
        return failures > (min(1, retries) if never_up else retries)

    def _before_sleep(self, state: RetryCallState) -> None:
        failure = _failure_of(state)
        self._report(failure)
        self._not_before = max(self._not_before, time.monotonic() + (failure.retry_after or 0))


def _is_temporary(error: BaseException) -> bool:
    return (
        isinstance(error, Failure)
        and error.cause in _TEMPORARY
        and (error.retry_after or 0) <= _LONGEST_RETRY_AFTER
    )


def _failure_of(state: RetryCallState) -> Failure:
    assert state.outcome is not None
    return cast(Failure, state.outcome.exception())


def _wait_after(failure: Failure, failures: int) -> float:
    if failure.retry_after is not None:
        return failure.retry_after
    # A rate limit is usually counted by the minute, so it gets longer to clear.
    first = FIRST_WAIT * (8 if failure.cause is Cause.RATE_LIMIT else 1)
    return min(first * 2.0 ** (failures - 1), _LONGEST_WAIT) * random.uniform(1, 1.25)

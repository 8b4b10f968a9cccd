"""Progress and warnings. Both go to stderr, so that stdout holds results alone."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("discovery")

SECONDS_BETWEEN_LINES = 10


def track(steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `steps` under a progress bar or, where stderr is a file, a line now and then."""
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    if console.is_terminal or console.is_jupyter:
        yield from rich.progress.track(steps, description, total, console=console, transient=True)
        return
    last = time.monotonic()
    for done, step in enumerate(steps, 1):
        if done == total or time.monotonic() - last > SECONDS_BETWEEN_LINES:
            log.info("%s: %d of %d", description, done, total)
            last = time.monotonic()
        yield step

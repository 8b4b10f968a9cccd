"""Progress and warnings. Both go to stderr, so that stdout holds results alone."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

log = logging.getLogger("discovery")

SECONDS_BETWEEN_LINES = 10.0
_SECONDS_BETWEEN_LOOKS = 0.5

Advance = Callable[..., None]
"""It takes the number of parts that were just done; by default, one."""

_unfinished: list[threading.Event] = []
"""The steps that are logged, innermost last."""


def track(steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `steps`, showing how many of them are done."""
    with working(description, total) as advance:
        for step in steps:
            advance()
            yield step


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Advance]:
    """Show a step as a bar or, where stderr is no terminal, as a line now and then.

    Steps may nest, and a quick one leaves no trace. Call what is yielded as each of `total` parts
    is done.
    """
    from rich.console import Console

    console = Console(stderr=True)
    has_bar = console.is_terminal or (console.is_jupyter and total is not None)
    with (_bar if has_bar else _lines)(description, total) as advance:
        yield advance


@contextmanager
def watching(description: str, total: int | None, count: Callable[[], int]) -> Iterator[None]:
    """`working`, for a step that cannot report: `count` is asked how far it has come."""
    finished = threading.Event()

    def watch(advance: Advance) -> None:
        done = 0
        while not finished.wait(_SECONDS_BETWEEN_LOOKS):
            advance((now := count()) - done)
            done = now

    with working(description, total) as advance:
        watcher = threading.Thread(target=watch, args=[advance], daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Advance]:
    bars = _bars()
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        yield partial(bars.advance, task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def _lines(description: str, total: int | None) -> Iterator[Advance]:
    """A thread writes the lines, since one part of a step can take minutes."""
    started, finished, done = time.monotonic(), threading.Event(), 0

    def advance(parts: int = 1) -> None:
        nonlocal done
        done += parts

    def tell() -> None:
        while not finished.wait(SECONDS_BETWEEN_LINES):
            if _unfinished[-1:] == [finished]:
                so_far = f"{time.monotonic() - started:.0f} s so far"
                log.info("%s: %s", description, f"{done:,} of {total:,}" if total else so_far)

    _unfinished.append(finished)
    threading.Thread(target=tell, daemon=True).start()
    try:
        yield advance
    finally:
        finished.set()
        _unfinished.remove(finished)

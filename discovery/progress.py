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
_SECONDS_BETWEEN_POLLS = 0.5

Advance = Callable[..., None]
"""A function that takes the number of parts just done, which is one by default."""

_unfinished: list[threading.Event] = []
"""An event for each running step that logs lines. Only the last, the innermost, writes any."""


def track(steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `steps`, showing under `description` how many of the `total` are done."""
    with working(description, total) as advance:
        for step in steps:
            advance()
            yield step


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Advance]:
    """Show that a step is running: as a bar in a terminal, and elsewhere as occasional log lines.

    Steps may be nested, and a quick one leaves no trace.

    Args:
        description: What the step does.
        total: How many parts it has, if that is known.

    Yields:
        A function to call as parts are done.
    """
    from rich.console import Console

    console = Console(stderr=True)
    has_bar = console.is_terminal or (console.is_jupyter and total is not None)
    display = _bar if has_bar else _lines
    with display(description, total) as advance:
        yield advance


@contextmanager
def watching(description: str, total: int | None, count: Callable[[], int]) -> Iterator[None]:
    """Show the progress of a step that cannot report it, by polling.

    Args:
        description: What the step does.
        total: How many parts it has, if that is known.
        count: Returns how many parts are done so far.
    """
    finished = threading.Event()

    def watch(advance: Advance) -> None:
        done = 0
        while not finished.wait(_SECONDS_BETWEEN_POLLS):
            now = count()
            advance(now - done)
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
def taken_warnings() -> Iterator[list[str]]:
    """Yield a list that receives this thread's warnings in place of the log."""
    taken: list[str] = []
    thread = threading.get_ident()

    def take(record: logging.LogRecord) -> bool:
        if record.thread != thread or record.levelno != logging.WARNING:
            return True
        taken.append(record.getMessage())
        return False

    with _filtering(take):
        yield taken


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Drop repeated warnings, which come from a stage that reads the corpus several times."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        is_repeated = record.levelno >= logging.WARNING and record.getMessage() in seen
        seen.add(record.getMessage())
        return not is_repeated

    with _filtering(is_new):
        yield


@contextmanager
def logging_about(subject: str) -> Iterator[None]:
    """Start each line that is logged with its `subject`, such as one target of a project."""

    def add_subject(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if not message.startswith(" "):  # an indented line continues the one before
            record.msg, record.args = "%s: %s", (subject, message)
        return True

    with _filtering(add_subject):
        yield


@contextmanager
def _filtering(keep: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    """Show `keep` each record before the filters of any enclosing block see it."""
    log.filters.insert(0, keep)
    try:
        yield
    finally:
        log.removeFilter(keep)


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
    """Log progress from a thread, since one part of a step can take minutes."""
    started = time.monotonic()
    finished = threading.Event()
    done = 0

    def advance(parts: int = 1) -> None:
        nonlocal done
        done += parts

    def log_progress() -> None:
        while not finished.wait(SECONDS_BETWEEN_LINES):
            if _unfinished[-1:] == [finished]:
                so_far = f"{time.monotonic() - started:.0f} s so far"
                log.info("%s: %s", description, f"{done:,} of {total:,}" if total else so_far)

    _unfinished.append(finished)
    threading.Thread(target=log_progress, daemon=True).start()
    try:
        yield advance
    finally:
        finished.set()
        _unfinished.remove(finished)

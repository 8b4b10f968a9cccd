"""Opening a config or a project file, and showing a result of either."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import discovery
from discovery.cli.console import say

if TYPE_CHECKING:
    from discovery import Project, Study

T = TypeVar("T")


def open_config(path: Path, **overrides: Any) -> "Study | Project":
    """Return the study or the project at `path`, with the `overrides` that both take."""
    return discovery.Study(path, **overrides)


def each_target(result: T | Mapping[str, T], *, quietly: bool = False) -> Iterator[T]:
    """Yield a study's `result`, or each of a project's under a heading, unless `quietly`."""
    if not isinstance(result, Mapping):
        yield result
        return
    for target, own in result.items():
        if not quietly:
            say(f"\n== {target}")
        yield own

"""Printing lines, tables, JSON and commands.

Markup is off everywhere, so a user's `[text]` is shown as it is.
"""

import logging
import os
import re
import shlex
import subprocess
import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from discovery.progress import log

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Each library reads these as it is imported, in worker processes too. Set one to see its messages.
_QUIET_LIBRARIES = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
    "LITELLM_LOG": "ERROR",
}


def say(text: str = "", *, stderr: bool = False) -> None:
    """Print a line, without the control characters that would steer a terminal."""
    print(_CONTROL.sub("\ufffd", text), file=sys.stderr if stderr else sys.stdout, flush=True)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "", left: int = 1
) -> None:
    """Print a table whose first `left` columns hold words, and the others figures."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        justify: Any = "left" if index < left else "right"
        table.add_column(_CONTROL.sub("", name), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(_CONTROL.sub("", str(cell)) for cell in row))
    if title:
        say(title)
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
    say()


def print_json(content: dict[str, Any]) -> None:
    """Print `content` as JSON, in ASCII if stdout is not UTF-8."""
    import json

    from discovery.files.stored import json_text

    readable = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    print(json_text(content) if readable else json.dumps(content, indent=2) + "\n", end="")


def conclude(wrote: Iterable[Path], next_step: str, *, stderr: bool = False) -> None:
    """End a command by naming the files that it `wrote` and the `next_step`.

    With --json, set `stderr`, so that stdout stays one JSON document.
    """
    for path in wrote:
        say(f"Wrote {os.path.normpath(path)}", stderr=stderr)
    say(f"Next: {next_step}", stderr=stderr)


def command(name: str, config: Path, output: Path | None, *more: str) -> str:
    """Return the command `name` with `more` arguments, on the study of `config` and `output`."""
    arguments = [name, str(config), *more]
    if output:
        arguments += ["--output", str(output)]
    return command_line(arguments)


def command_line(arguments: Sequence[str]) -> str:
    """Return the `discovery` command with `arguments`, quoted so that it can be pasted."""
    words = ["discovery", *arguments]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def step_command(step: Sequence[str], config: Path, output: Path | None) -> str:
    """Return a result's next `step` as a command on the study of `config` and `output`."""
    name, *arguments = step
    return command(name, config, output, *arguments)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        say(prefix + record.getMessage(), stderr=True)


def show_log() -> None:
    """Send the package's progress lines and warnings to stderr, and no library's."""
    log.handlers = [_ToStderr()]
    log.setLevel(logging.INFO)
    for name, value in _QUIET_LIBRARIES.items():
        os.environ.setdefault(name, value)
    logging.lastResort = logging.NullHandler()  # it takes the records of loggers with no handler
    if not sys.warnoptions:
        warnings.simplefilter("ignore")

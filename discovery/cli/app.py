"""The `discovery` command, and how it ends when something goes wrong."""

import importlib.util
import io
import sys
from typing import Annotated

import typer

from discovery import __version__
from discovery.cli.console import say, show_log
from discovery.errors import InputError

app = typer.Typer(
    help="Find the dimensions that people argue along, and measure what one stance label loses.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name in (
    *("init", "run", "finalize", "guidelines", "sheets", "collect", "annotate", "score"),
    *("agreement", "evaluate", "export", "plan", "status"),
):
    if importlib.util.find_spec(f"discovery.cli.{name}"):
        app.command()(getattr(importlib.import_module(f"discovery.cli.{name}"), name))


def _print_version(asked: bool) -> None:
    if asked:
        say(f"dimension-discovery {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    show_log()


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a terminal that lacks a script must not stop us
            stream.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="discovery")
    except InputError as error:
        say(f"Error: {error}", stderr=True)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == 130:  # typer's answer to Ctrl-C
            say("Interrupted. Finished work is kept: run the command again to go on.", stderr=True)
        raise

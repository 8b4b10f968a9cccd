"""The `discovery` command, and how it ends when something goes wrong."""

import io
import sys
from typing import Annotated

import typer

import discovery
from discovery.cli.agreement import agreement, score
from discovery.cli.annotate import annotate
from discovery.cli.collect import collect
from discovery.cli.console import say, show_log
from discovery.cli.estimate import estimate
from discovery.cli.evaluate import evaluate
from discovery.cli.export import export, replicate
from discovery.cli.finalize import finalize, guidelines
from discovery.cli.find import find
from discovery.cli.init import init
from discovery.cli.label import label
from discovery.cli.model_output import ask_for_reply
from discovery.cli.options import Command
from discovery.cli.packets import adjudicate, sheets
from discovery.cli.plan import plan
from discovery.cli.review import review
from discovery.cli.run import run
from discovery.cli.status import status
from discovery.errors import InputError

app = typer.Typer(
    help="Find the dimensions that people argue along, and measure what one stance label loses.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for function in (
    init,
    run,
    review,
    finalize,
    guidelines,
    sheets,
    collect,
    annotate,
    score,
    adjudicate,
    agreement,
    evaluate,
    label,
    find,
    estimate,
    export,
    replicate,
    plan,
    status,
):
    app.command(cls=Command)(function)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"dimension-discovery {discovery.__version__}")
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
    """Run the command with `arguments`, by default the process's own.

    It exits with 2 for input that the user can correct, and with 3 to wait for a chatbot's answer.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # print escapes for what it cannot encode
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
    except discovery.AwaitingReply as waiting:  # last, since looking it up imports the models
        ask_for_reply(waiting, sys.argv[1:] if arguments is None else arguments)
        sys.exit(3)

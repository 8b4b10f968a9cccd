"""`discovery review`."""

import os
from typing import Annotated

import typer

from discovery.cli.console import command, conclude, say
from discovery.cli.opening import open_config
from discovery.cli.options import ConfigFile, Output

_SECONDS_TO_STOP = 2


def review(
    config: ConfigFile,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="The port. [default: 8642, if free]"),
    ] = None,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Only print the address; open no browser.")
    ] = False,
    output: Output = None,
) -> None:
    """Decide on the dimensions in your browser, and see what each choice covers."""
    from rich.console import Console

    from discovery.project.results import joint_step
    from discovery.review import serve

    def announce(address: str) -> None:
        say(address)
        say("That is the review page. Every change is saved at once; Ctrl-C ends it.", stderr=True)

    def spelled(name: str, *arguments: str) -> str:
        return command(name, config, output, *arguments)

    review = open_config(config, output=output).review()
    serve(review, port=port, open_browser=not no_open, announce=announce, command=spelled)
    sessions = list(review.values()) if isinstance(review, dict) else [review]
    has_stopped = all(session.close(_SECONDS_TO_STOP) for session in sessions)
    step = joint_step(session.next_step() for session in sessions)
    conclude((path for session in sessions for path in session.wrote), spelled(*step))
    if not has_stopped:
        # A model that is loading cannot be interrupted, and torch aborts if Python ends around it.
        Console(stderr=True).show_cursor()  # which its progress bar hides
        os._exit(0)

from pathlib import Path
from typing import Annotated

import typer

import discovery
from discovery.cli.console import conclude, say
from discovery.errors import counted

_MOST_SHOWN = 20


def replicate(
    benchmark: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="What `export --replication` wrote.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The report's folder. [default: outputs/FOLDER-replicated]"
        ),
    ] = None,
) -> None:
    """Recompute a replication package's figures. It exits with 1 if any differs."""
    result = discovery.Study.replicate(benchmark, output=output)
    for line in result.differences[:_MOST_SHOWN]:
        say(line)
    files = ", ".join(f"{count:,} in {name}" for name, count in result.figures.items())
    total = f"{counted(sum(result.figures.values()), 'published figure')} ({files})"
    if not result.differences:
        say(f"All {total} come out the same.")
        conclude(result.wrote, f"open {result.wrote[0]} in a browser.")
        return
    say(f"Of {total}, {len(result.differences):,} come out differently.")
    advice = "check that no file of the folder has been changed."
    if result.versions:
        say(f"Installed here: {'; '.join(result.versions)}.")
        advice = "install the versions in replication/requirements.txt, and run this again."
    conclude(result.wrote, advice)
    raise typer.Exit(1)

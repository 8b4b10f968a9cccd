import os
from pathlib import Path
from typing import Annotated

import typer

import discovery
from discovery.cli.console import command, conclude
from discovery.cli.options import CodebookVersion, ConfigFile, Output, Rounds, names


def export(
    config: ConfigFile,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave the texts out, and give annotators pseudonyms.")
    ] = False,
    replication: Annotated[
        bool,
        typer.Option(
            "--replication",
            help="Add the config, prompts, candidates, decisions, codebooks and versions, and all "
            "that `discovery replicate` needs to recompute the figures.",
        ),
    ] = False,
    rounds: Rounds = None,
    codebook: CodebookVersion = None,
    output: Output = None,
) -> None:
    """Write the two-layer benchmark: labels, dimensions, votes, codebook and data card."""
    study = discovery.Study(config, output=output)
    bundle = study.export(
        text=not no_text, rounds=names(rounds), codebook=codebook, replication=replication
    )
    step = "fill in the source and licence in its README.md, and publish that folder."
    if replication:
        check = command("replicate", Path(os.path.normpath(bundle)), None)
        step += f" Anyone can check its figures with\n  {check}"
    conclude([bundle], step)

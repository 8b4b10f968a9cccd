from typing import Annotated

import typer

from discovery.cli.console import conclude
from discovery.cli.options import CodebookVersion, ConfigFile, Output, Rounds, names


def export(
    config: ConfigFile,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave the texts out, and give annotators pseudonyms.")
    ] = False,
    rounds: Rounds = None,
    codebook: CodebookVersion = None,
    output: Output = None,
) -> None:
    """Write the two-layer benchmark: labels, dimensions, votes, codebook and data card."""
    from discovery.study import exporting
    from discovery.study.folder import open_study
    from discovery.study.selection import select_answers

    settings, folder = open_study(config, output)
    selection = select_answers(folder, rounds=names(rounds), version=codebook)
    bundle = exporting.export(settings, folder, selection, text=not no_text)
    conclude([bundle], "fill in the source and licence in its README.md, and publish that folder.")

"""`discovery export`, and `discovery replicate`, which checks what it wrote."""

import os
from pathlib import Path
from typing import Annotated

import typer

import discovery
from discovery.cli.console import command, conclude, say
from discovery.cli.opening import open_config
from discovery.cli.options import CodebookVersion, ConfigFile, Output, Rounds, names
from discovery.errors import counted

_DIFFERENCES_SHOWN = 20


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
    include: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PARTS",
            help="With --no-text, publish these too, separated by commas: ids, reasons, filters, "
            "names, prompts, quotations. The export lists what it leaves out.",
        ),
    ] = None,
    name_groups: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="With --no-text, publish the names of this column's groups, and not numbers. "
            "Can be repeated.",
        ),
    ] = None,
    omit_split: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN",
            help="Leave the estimates that use this column out of the package. Can be repeated.",
        ),
    ] = None,
    no_ids: Annotated[
        bool, typer.Option("--no-ids", help="Leave out the corpus's own ids.")
    ] = False,
    rounds: Rounds = None,
    codebook: CodebookVersion = None,
    output: Output = None,
) -> None:
    """Write the two-layer benchmark: labels, dimensions, votes, codebook and data card."""
    study = open_config(config, output=output)
    bundle = study.export(
        text=not no_text,
        rounds=names(rounds),
        codebook=codebook,
        replication=replication,
        ids=not no_ids,
        include=names(",".join(include or ())),
        name_groups=name_groups,
        omit_splits=omit_split,
    )
    step = "fill in the source and licence in its README.md, and publish that folder."
    if replication:
        check = command("replicate", Path(os.path.normpath(bundle)), None)
        step += f" Anyone can check its figures with\n  {check}"
    conclude([bundle], step)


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
    """Recompute a replication package's figures. It exits with 1 if a figure or file differs."""
    result = discovery.Study.replicate(benchmark, output=output)
    for line in result.differences[:_DIFFERENCES_SHOWN]:
        say(line)
    files = ", ".join(f"{count:,} in {name}" for name, count in result.figures.items())
    total = f"{counted(sum(result.figures.values()), 'published figure')} ({files})"
    if not result.differences:
        say(f"All {total} come out the same.")
        conclude(result.wrote, f"open {result.wrote[0]} in a browser.")
        return
    differing = len(result.differences) - len(result.altered)
    say(f"Of {total}, {differing:,} come out differently.")
    advice = "check that no file of the folder has been changed."
    if result.altered:
        say("The folder's files are not those of one export, as it was written.")
        advice = "get the folder again from its source, or export it again."
    elif result.versions:
        say(f"Installed here: {'; '.join(result.versions)}.")
        advice = "install the versions in replication/requirements.txt, and run this again."
    conclude(result.wrote, advice)
    raise typer.Exit(1)

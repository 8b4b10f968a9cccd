"""`discovery init`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import discovery
from discovery.cli.console import command, conclude, say
from discovery.cli.options import HeaderRow
from discovery.errors import InputError


def init(
    corpus: Annotated[
        Path | None,
        typer.Argument(metavar="CORPUS", help="Your texts: a file, or a quoted pattern."),
    ] = None,
    target: Annotated[str | None, typer.Option(help="What the texts take a stance on.")] = None,
    target_column: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Write a project, with a study for each target in this column. "
            "[default: without --target, a column called target or topic]",
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(
            "--config", "-o", help="The file to write. [default: study.yaml, or project.yaml]"
        ),
    ] = None,
    text: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of texts, if it is unclear.")
    ] = None,
    context: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Each text's question or parent post. Repeatable."),
    ] = None,
    weight: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of survey weights.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The respondent or thread of each row.")
    ] = None,
    header_row: HeaderRow = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="chatbot, provider/name or local. [default: local]"),
    ] = None,
    example: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Copy the example study here instead.")
    ] = None,
) -> None:
    """Write a config for your corpus, or a project for its targets, or copy the example study."""
    options: dict[str, Any] = {
        "text": text,
        "header_row": header_row,
        "model": model,
        "context": context or (),
        "weight": weight,
        "cluster": cluster,
    }
    if target is not None and target_column is not None:
        raise InputError(
            "--target is for one study, and --target-column for a project of several. Give one."
        )
    if example and not corpus and target is None and target_column is None:
        discovery.Study.example(example)
        names = ("study.yaml", "corpus.csv", "positions.csv", "simulate.py")
        wrote = [example / name for name in names]
    elif not corpus or example:
        raise InputError(
            'Give either a corpus and its target (discovery init tweets.csv --target "Rent '
            'control"), or a folder for the example (discovery init --example my-study).'
        )
    elif target is not None:
        config = config or Path("study.yaml")
        discovery.Study.init(corpus, target=target, config=config, **options)
        wrote = [config]
        if model is None:
            _offer_models(str(config))
    else:
        config = config or Path("project.yaml")
        project = discovery.Project.init(
            corpus, target_column=target_column, config=config, **options
        )
        wrote = [config, *(study.path for study in project.studies.values())]
        if model is None:
            _offer_models("each target's config")
    conclude(wrote, command("run", wrote[0], None))


def _offer_models(config: str) -> None:
    from discovery.files.templates import render

    say(f"Choose a model, on the last line of {config}. It is `local` until you do.\n")
    say(render("model_choices.txt"))

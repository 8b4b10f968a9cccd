"""`discovery init`."""

from pathlib import Path
from typing import Annotated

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
    config: Annotated[Path, typer.Option("--config", "-o", help="The file to write.")] = Path(
        "study.yaml"
    ),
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
    """Write a config for your corpus, or copy the example study."""
    if example and not corpus and target is None:
        discovery.Study.example(example)
        names = ("study.yaml", "corpus.csv", "positions.csv", "simulate.py")
        wrote = [example / name for name in names]
    elif corpus and target is not None and not example:
        discovery.Study.init(
            corpus,
            target=target,
            config=config,
            text=text,
            header_row=header_row,
            model=model,
            context=context or (),
            weight=weight,
            cluster=cluster,
        )
        wrote = [config]
        if model is None:
            _offer_models(config)
    else:
        raise InputError(
            'Give either a corpus and its target (discovery init tweets.csv --target "Rent '
            'control"), or a folder for the example (discovery init --example my-study).'
        )
    conclude(wrote, command("run", wrote[0], None))


def _offer_models(config: Path) -> None:
    from discovery.files.templates import render

    say(f"Choose a model, on the last line of {config}. It is `local` until you do.\n")
    say(render("model_choices.txt"))

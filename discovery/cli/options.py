"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG", help="The study's config file.")]
ConfigFiles = Annotated[list[Path], typer.Argument(metavar="CONFIG...", help="Config files.")]
Output = Annotated[
    Path | None, typer.Option("--output", help="The study's folder, in place of the config's.")
]
Rounds = Annotated[
    str | None,
    typer.Option("--round", metavar="A,B", help="The rounds to read. [default: all but pilots]"),
]
CodebookVersion = Annotated[
    int | None,
    typer.Option("--codebook", metavar="N", help="Read under this version. [default: the newest]"),
]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]


def names(text: str | None) -> list[str] | None:
    """The values of an option such as `--annotators ana,ben`."""
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]

"""Arguments and options that several commands share."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from discovery.errors import InputError

# A user may expect these to add up, as `--by` does, where only the last one would count.
_ONCE_ONLY = ("--adjust", "--trend", "--enrich", "--stratify")


class Command(TyperCommand):
    """Lets `--enrich` stand without a value, and refuses some options if they are repeated."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse `args` for `ctx`, giving a bare `--enrich` an empty value."""
        flags = [word.partition("=")[0] for word in args]
        if flag := next((flag for flag in _ONCE_ONLY if flags.count(flag) > 1), None):
            raise InputError(
                f"{flag}: takes one value, so give it once. To cross two columns, add a column to "
                "the corpus that joins them. A bare --enrich favours all rare dimensions."
            )
        filled = [
            "--enrich=" if word == "--enrich" and after.startswith("--") else word
            for word, after in pairwise([*args, "--"])
        ]
        return super().parse_args(ctx, filled)


ConfigFile = Annotated[
    Path, typer.Argument(metavar="CONFIG", help="A study's config file, or a project file.")
]
ConfigFiles = Annotated[
    list[Path], typer.Argument(metavar="CONFIG...", help="Config files, or a project file.")
]
Output = Annotated[
    Path | None,
    typer.Option("--output", help="The study's or project's folder, in place of its file's."),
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
ScaleLevel = Annotated[
    str | None,
    typer.Option(
        "--scale", metavar="nominal|ordinal", help="Ordinal if the categories are steps, in order."
    ),
]
HeaderRow = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="The row that names the columns; 0 if there is none."),
]
Missing = Annotated[
    list[str] | None,
    typer.Option(metavar="CODE", help="A code for no answer, such as -99. May be repeated."),
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Read only the rows that match. May be repeated."),
]


def conditions(given: list[str] | None) -> dict[str, list[str]]:
    """Return the values of `--where` that were `given`, as the accepted values of each column."""
    where: dict[str, list[str]] = {}
    for condition in given or ():
        column, equals, value = condition.partition("=")
        if not equals or not column.strip() or column.endswith("!"):
            raise InputError(f"--where: {condition!r} is not COLUMN=VALUE, such as round=main.")
        where.setdefault(column.strip(), []).append(value)
    return where


def names(text: str | None) -> list[str] | None:
    """Return the comma-separated values in `text`, as in `--annotators ana,ben`."""
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]

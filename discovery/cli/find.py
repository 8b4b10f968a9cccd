"""`discovery find`."""

import os
import shutil
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import conclude, print_json, say
from discovery.cli.opening import each_target, open_config
from discovery.cli.options import ConfigFile, Json, Output

if TYPE_CHECKING:
    from discovery.study.find import Found

_LONGEST_TEXT, _LONGEST_CONTEXT, _BEFORE_MATCH = 500, 160, 120


def find(
    config: ConfigFile,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORDS]...", help="Words that a text has, or is like in meaning."),
    ] = None,
    dimension: Annotated[
        str | None,
        typer.Option(metavar="ID|NAME", help="Only the texts that address this dimension."),
    ] = None,
    side: Annotated[
        str | None,
        typer.Option(
            metavar="favor|against|ANSWER",
            help="Only this side of the dimension, or else of the overall label.",
        ),
    ] = None,
    confirmed: Annotated[
        bool, typer.Option("--confirmed", help="Only the texts that people or a ruling put there.")
    ] = False,
    exact: Annotated[
        bool, typer.Option("--exact", help="Leave out texts of like meaning. No model loads.")
    ] = False,
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="The texts to print. The table has all.")
    ] = 10,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Search the whole corpus by words or by a dimension, and list the confirmed cases."""
    found = open_config(config, output=output).find(
        words,
        dimension=dimension,
        side=side,
        confirmed=confirmed,
        exact=exact,
        limit=limit,
    )
    if as_json:
        print_json(found.to_dict())
    pages = []
    for own in each_target(found, quietly=as_json):
        if not as_json:
            _show(own)
        if own.counts["texts"]:
            pages.append(os.path.normpath(own.wrote[-1]))
    step = f"open {' or '.join(pages)} to read them" if pages else "try a wider search"
    conclude(found.wrote, step, stderr=as_json)


def _show(found: "Found") -> None:
    from discovery.report.found import facts, heading, says_so, summary

    say(heading(found.matches))
    _wrap(summary(found.matches))
    for number, hit in enumerate(found.hits, 1):
        say(f"\n{number}. {' '.join(facts(hit).split())}")
        if hit.context:
            _wrap(f"[{_excerpt(hit.context, 0, _LONGEST_CONTEXT)}]", "   ")
        before, *matched = found.matches.pieces(hit)
        _wrap(_excerpt(hit.text, len(before) if matched else 0, _LONGEST_TEXT), "   ")
        for placement in hit.placements:
            pole = f" “{placement.meaning}”" if placement.meaning else ""
            _wrap(f"{placement.name}: {placement.answer}{pole}", "   > ")
            _wrap(says_so(placement), "     ")
    say()
    if more := found.counts["texts"] - len(found.hits):
        say(f"And {more:,} more. --limit prints more, and the table has all.")
    for note in found.notes:
        _wrap(note)


def _excerpt(text: str, match: int, length: int) -> str:
    """Return up to `length` characters of `text`, among them the one at `match`."""
    start = max(0, min(match - _BEFORE_MATCH, len(text) - length))
    before, after = "…" if start else "", "…" if start + length < len(text) else ""
    return before + text[start : start + length] + after


def _wrap(text: str, indent: str = "") -> None:
    width = min(max(shutil.get_terminal_size((100, 0)).columns, 40), 100)
    wrapper = textwrap.TextWrapper(width, indent, " " * len(indent), break_on_hyphens=False)
    say(wrapper.fill(" ".join(text.split())))

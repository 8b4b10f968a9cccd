"""`discovery estimate`."""

from typing import TYPE_CHECKING, Annotated

import typer

import discovery
from discovery.cli.console import conclude, print_json, step_command
from discovery.cli.options import ConfigFile, Json, Output, Rounds, names
from discovery.progress import log

if TYPE_CHECKING:
    from discovery.estimation.results import Estimates


def estimate(
    config: ConfigFile,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Also split by this column of the corpus."),
    ] = None,
    period: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT",
            help="For dates: day, week, month, quarter or year; or none, if they are no dates. "
            "[default: the shortest with enough answers]",
        ),
    ] = None,
    dates: Annotated[
        str | None,
        typer.Option(metavar="day-first|month-first", help="How to read a date such as 3/4/2024."),
    ] = None,
    rounds: Rounds = None,
    drawn_at_random: Annotated[
        bool,
        typer.Option(
            "--drawn-at-random", help="You drew people's texts from the corpus at random yourself."
        ),
    ] = False,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Estimate what the whole corpus says, corrected by people's answers."""
    from discovery.report.estimates.prose import cautions, group_cautions

    found = discovery.Study(config, output=output).estimate(
        by=by, period=period, dates=dates, rounds=names(rounds), drawn_at_random=drawn_at_random
    )
    if as_json:
        print_json(found.to_dict())
    else:
        _show(found)
    for caution in (*cautions(found), *group_cautions(found)):
        log.warning("%s", caution)
    next_step = f"open {found.wrote[0].name}."
    if found.next:
        next_step = step_command(found.next, config, output)
    conclude(found.wrote, next_step, stderr=as_json)


def _show(found: "Estimates") -> None:
    from discovery.cli.agreement_output import paragraph, show_table
    from discovery.report.estimates import prose, tables

    shown = [tables.shares_table(found)]
    if found.by:
        shown += [tables.group_table(found, question) for question in found.names]
    for table in (*shown, tables.differences_table(found)):
        if table and table.rows:
            show_table(table)
    paragraph(" ".join([*prose.summary(found), *prose.group_summary(found)]))
    paragraph(found.facts[0])

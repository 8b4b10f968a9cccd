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
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Also split by this column. Give it twice to cross two."
        ),
    ] = None,
    trend: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Give each share's slope over this column of dates."),
    ] = None,
    adjust: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Hold this column's mix fixed, for --trend and --by."),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(
            metavar="text|row",
            help="Shares of distinct texts, or of rows. [default: text, or row with corpus.weight]",
        ),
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
        typer.Option(
            metavar="HOW",
            help="How to read dates that are in doubt, such as day-first or month-first. "
            "The command asks when it needs this.",
        ),
    ] = None,
    rounds: Rounds = None,
    drawn_at_random: Annotated[
        bool,
        typer.Option(
            "--drawn-at-random", help="You drew people's texts from the corpus at random yourself."
        ),
    ] = False,
    forget: Annotated[
        bool, typer.Option("--forget", help="Drop the groups and trends of earlier runs.")
    ] = False,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Estimate what the whole corpus says, corrected by people's answers."""
    from discovery.report.estimates.prose import cautions, group_cautions

    found = discovery.Study(config, output=output).estimate(
        by=by,
        period=period,
        dates=dates,
        trend=trend,
        adjust=adjust,
        unit=unit,
        rounds=names(rounds),
        drawn_at_random=drawn_at_random,
        forget=forget,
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
    from discovery.report.estimates import findings, tables

    shown = [tables.shares_table(found) if found.by or not found.trend else None]
    if found.by:
        shown += [tables.group_table(found, question) for question in found.names]
    shown.append(tables.trends_table(found) or tables.differences_table(found))
    if found.trends and not found.period:
        shown.append(tables.differences_table(found))
    for table in shown:
        if table and table.rows:
            show_table(table)
    paragraph(" ".join(findings.headline(found)))
    sentences = [
        *map(findings.theme_sentence, findings.themes(found)),
        *findings.themes_left_out(found),
    ]
    if found.options:
        sentences = [*findings.changes(found), *findings.changes_left_out(found)]
    for sentence in (*sentences, found.facts[0]):
        paragraph(sentence)

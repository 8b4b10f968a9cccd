"""`discovery estimate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import conclude, print_json, say, step_command
from discovery.cli.opening import open_config
from discovery.cli.options import ConfigFile, Json, Output, Rounds, names
from discovery.progress import log

if TYPE_CHECKING:
    from discovery.estimation.results import Estimates
    from discovery.estimation.targets import Comparison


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
    from discovery.estimation.targets import Comparison
    from discovery.report.estimates.prose import cautions, group_cautions

    found = open_config(config, output=output).estimate(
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
    elif isinstance(found, Comparison):
        _show_comparison(found)
    else:
        _show(found)
    for caution in cautions(found):
        log.warning("%s", caution)
    for own in found.targets if isinstance(found, Comparison) else [found]:
        for caution in group_cautions(own):
            log.warning("%s", caution if own is found else f"{own.target}: {caution}")
    next_step = f"open {found.wrote[0].name}."
    if found.next:
        next_step = step_command(found.next, config, output)
    conclude(found.wrote, next_step, stderr=as_json)


def _show_comparison(found: "Comparison") -> None:
    from discovery.cli.agreement_output import paragraph, show_table
    from discovery.report.estimates import findings, tables

    for own in found.targets:
        say(f"\n== {own.target}")
        if own.options:
            _show(own)
        else:
            show_table(tables.overview_table(own))
    shared = found.on_shared_questions()
    say("\n== Across the targets")
    for question in shared.names:
        show_table(tables.group_table(shared, question))
    summary = findings.comparison_headline(found)[0]
    for sentence in (summary, *findings.changes(shared), *findings.changes_left_out(shared)):
        paragraph(sentence)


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

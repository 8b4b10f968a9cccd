"""`discovery sheets` and `discovery adjudicate`, the two commands that make packets."""

from typing import Annotated, Any, cast

import typer

import discovery
from discovery.cli.console import command, conclude, print_table, say
from discovery.cli.options import ConfigFile, Output, Rounds, names
from discovery.errors import counted


def sheets(
    config: ConfigFile,
    annotators: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="Who is to annotate.")
    ] = None,
    format: Annotated[
        str, typer.Option(metavar="xlsx|html|label-studio", help="The kind of packet.")
    ] = "xlsx",
    round: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="Each round has fresh texts. A name that starts with pilot keeps its answers out "
            "of the headline figures.",
        ),
    ] = "main",
    size: Annotated[
        int | None,
        typer.Option(metavar="N", help="Texts in a new round, in place of the config's."),
    ] = None,
    per_text: Annotated[
        int | None, typer.Option(metavar="K", help="Give each text to K annotators, not to all.")
    ] = None,
    layers: Annotated[
        str | None,
        typer.Option(
            "--pass",
            metavar="both|label|dimensions",
            help="Send one layer by itself. The label's packet shows no dimensions.",
        ),
    ] = None,
    missing: Annotated[
        bool, typer.Option("--missing", help="Ask only what is stale or missing.")
    ] = False,
    crowd: Annotated[
        int | None,
        typer.Option(metavar="N", help="Make N html packets for workers who are not known yet."),
    ] = None,
    checks: Annotated[
        int | None,
        typer.Option(metavar="N", help="Attention checks in a packet. [default: 2 with --crowd]"),
    ] = None,
    enrich: Annotated[
        str | None,
        typer.Option(
            metavar="[DIMENSION]",
            help="Draw more of the texts that are likely on this dimension. With none named: "
            "on any rare one, in doubt, or in conflict.",
        ),
    ] = None,
    stratify: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Draw more from this column's small groups."),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(
            metavar="text|row",
            help="With row, a text is likelier the more copies and weight it has. "
            "[default: text, or row with corpus.weight]",
        ),
    ] = None,
    output: Output = None,
) -> None:
    """Make one blind packet for each annotator."""
    result = discovery.Study(config, output=output).sheets(
        names(annotators),
        format=format,
        round=round,
        size=size,
        per_text=per_text,
        layers=cast(Any, layers),  # the study says what is wrong with another word
        missing=missing,
        crowd=crowd,
        checks=checks,
        enrich=True if enrich == "" else enrich or False,
        stratify=stratify,
        unit=unit,
    )
    if not result.packets:
        say(f"Nothing is stale or missing in round {result.round!r}, so no packet was made.")
        conclude([], command("status", config, output))
        return
    sent = [packet.assignment for packet in result.packets]
    texts = counted(len({item for packet in sent for item in packet.items}), "text")
    version = max(packet.codebook for packet in sent)
    rows = []
    for packet in sent:
        answers = sum(len(packet.asked(item)) for item in packet.items)
        rows.append([packet.annotator, ", ".join(packet.questions), len(packet.items), answers])
    print_table(
        ["Annotator", "Questions", "Texts", "Answers"],
        rows,
        title=f"Round {result.round!r}: {texts}, codebook v{version}",
        left=2,
    )
    if result.design:
        say(f"The round was {result.design}. `estimate` allows for its unequal chances.")
    if most := max(len(packet.checks) for packet in sent):
        say(f"Each also has {counted(most, 'attention check')}, which no figure counts.")
    for path in result:
        if path not in result.wrote:
            say(f"Kept {path}, which already asks this. A packet is never overwritten.")
    conclude(
        result.wrote,
        f"{result.how_to_send} Then run {command('collect', config, output, 'FILE...')}",
    )


def adjudicate(
    config: ConfigFile,
    format: Annotated[str, typer.Option(metavar="html|xlsx", help="The kind of packet.")] = "html",
    annotator: Annotated[str, typer.Option(metavar="NAME", help="Who rules.")] = "adjudicator",
    size: Annotated[
        int | None, typer.Option(metavar="N", help="Only the N most disputed texts.")
    ] = None,
    label_only: Annotated[
        bool, typer.Option("--label-only", help="Leave disputes on the dimensions as they are.")
    ] = False,
    rounds: Rounds = None,
    output: Output = None,
) -> None:
    """Make a packet of the disputed texts, with everyone's answers and notes, to rule on."""
    found = discovery.Study(config, output=output).adjudicate(
        format=format, annotator=annotator, size=size, label_only=label_only, rounds=names(rounds)
    )
    if not found.path:
        say("No dispute is left to settle, so no packet was made.")
        conclude([], command("export", config, output))
        return
    say(
        f"The packet asks for {counted(found.questions, 'ruling')} on {found.texts:,} of the "
        f"{counted(found.disputed, 'disputed text')}, most disputed first."
    )
    if not found.wrote:
        say(f"Kept {found.path}, which already asks this. A packet is never overwritten.")
    returned = "its download" if format == "html" else "the workbook"
    collect = command("collect", config, output, "FILE")
    conclude(found.wrote, f"rule in {found.path.name}, then take in {returned}: {collect}")

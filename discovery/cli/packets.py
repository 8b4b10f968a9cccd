"""`discovery sheets` and `discovery adjudicate`, the two commands that make packets."""

from collections import defaultdict
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from discovery.cli.console import command, conclude, print_table, say
from discovery.cli.opening import open_config
from discovery.cli.options import ConfigFile, Output, Rounds, names
from discovery.errors import counted

if TYPE_CHECKING:
    from discovery.packets.sending import SentPacket
    from discovery.study.sheets import Sheets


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
    result = open_config(config, output=output).sheets(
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
    _show_packets(result)
    if result.design:
        say(f"The round was {result.design}. `estimate` allows for its unequal chances.")
    if most := max(len(packet.assignment.checks) for packet in result.packets):
        each = " for each target" if len({packet.target for packet in result.packets}) > 1 else ""
        say(f"Each also has {counted(most, 'attention check')}{each}, which no figure counts.")
    for path in result:
        if path not in result.wrote:
            say(f"Kept {path}, which already asks this. A packet is never overwritten.")
    conclude(
        result.wrote,
        f"{result.how_to_send} Then run {command('collect', config, output, 'FILE...')}",
    )


def _show_packets(result: "Sheets") -> None:
    """Print a row for each annotator. With several targets, it has the sums over them."""
    by_person: dict[str, list[SentPacket]] = defaultdict(list)
    for packet in result.packets:
        by_person[packet.assignment.annotator].append(packet)
    targets = dict.fromkeys(packet.target for packet in result.packets)
    texts = {(packet.target, item) for packet in result.packets for item in packet.assignment.items}
    edition = f"codebook v{max(packet.assignment.codebook for packet in result.packets)}"
    is_joint = len(targets) > 1
    rows = []
    for person, theirs in by_person.items():
        asked = [own.assignment.asked(item) for own in theirs for item in own.assignment.items]
        what = str(len(theirs)) if is_joint else ", ".join(theirs[0].assignment.questions)
        rows.append([person, what, len(asked), sum(map(len, asked))])
    title = f"Round {result.round!r}: {counted(len(texts), 'text')}, "
    title += f"on {len(targets)} targets" if is_joint else edition
    header = ["Annotator", "Targets" if is_joint else "Questions", "Texts", "Answers"]
    print_table(header, rows, title=title, left=1 if is_joint else 2)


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
    found = open_config(config, output=output).adjudicate(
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

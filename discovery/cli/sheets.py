"""`discovery sheets`."""

from typing import Annotated, Any

import typer

from discovery.cli.console import command, conclude, print_table, say
from discovery.cli.options import ConfigFile, Output, names
from discovery.errors import counted

_HOW_TO_SEND = {
    "xlsx": "send each annotator their own workbook.",
    "html": "send each annotator their own page; they send back its download.",
    "label-studio": "make a Label Studio project for each annotator: paste config.xml as its "
    "labeling interface and guidelines.html as its instructions, and import tasks.json. "
    "Export each as JSON.",
}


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
    output: Output = None,
) -> None:
    """Make one blind packet for each annotator."""
    from discovery.study.folder import open_study
    from discovery.study.sheets import sheets as make_sheets

    options: dict[str, Any] = {"size": size, "per_text": per_text, "layers": layers}
    result = make_sheets(
        *open_study(config, output),
        annotators=names(annotators),
        format=format,
        round=round,
        missing=missing,
        **options,
    )
    if not result.packets:
        say(f"Nothing is stale or missing in round {result.round!r}, so no packet was made.")
        conclude([], command("status", config, output))
        return
    sent = [packet.assignment for packet in result.packets]
    texts = counted(len({item for packet in sent for item in packet.items}), "text")
    print_table(
        ["Annotator", "Questions", "Texts", "Answers"],
        [
            [
                s.annotator,
                ", ".join(s.questions),
                len(s.items),
                sum(map(len, map(s.asked, s.items))),
            ]
            for s in sent
        ],
        title=f"Round {result.round!r}: {texts}, codebook v{sent[0].codebook}",
        left=2,
    )
    for path in (path for p in result.packets if not p.written for path in p.paths):
        say(f"Kept {path}, which already asks this. A packet is never overwritten.")
    conclude(
        [path for packet in result.packets if packet.written for path in packet.paths],
        f"{_HOW_TO_SEND[format]} Then run {command('collect', config, output, 'FILE...')}",
    )

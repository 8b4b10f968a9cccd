"""`discovery collect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import command, conclude, print_json, print_table, say
from discovery.cli.options import ConfigFile, Json, Output
from discovery.errors import counted

if TYPE_CHECKING:
    from discovery.study.collecting import Collection
    from discovery.study.owed import Debt

NOTES_SHOWN = 30


def collect(
    config: ConfigFile,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Returned packets, tool exports or plain tables."),
    ],
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who filled in these files.")
    ] = None,
    account: Annotated[
        str | None, typer.Option(metavar="ID", help="Read only this Label Studio account's work.")
    ] = None,
    round: Annotated[
        str | None, typer.Option(metavar="NAME", help="The round that a plain table belongs to.")
    ] = None,
    codebook: Annotated[
        int | None,
        typer.Option(metavar="N", help="The version that a plain table was filled in under."),
    ] = None,
    na: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Another mark that stands for N/A.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let changed answers replace the earlier ones.")
    ] = False,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Store the valid answers despite faults.")
    ] = False,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Mark the answers as simulated, in every report.")
    ] = False,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Read returned answers into the study."""
    from discovery.study.collecting import InvalidAnswers
    from discovery.study.collecting import collect as collect_files
    from discovery.study.folder import open_study
    from discovery.study.owed import owed

    settings, folder = open_study(config, output)
    try:
        result = collect_files(
            settings,
            folder,
            files,
            annotator=annotator,
            account=account,
            round=round,
            codebook=codebook,
            na=na,
            replace=replace,
            skip_invalid=skip_invalid,
            simulated=simulated,
        )
    except InvalidAnswers as error:
        if as_json:
            print_json(error.collection.to_dict())
        elif any(file.expected for file in error.collection.files):
            _show_account(error.collection)
        raise
    for fault in result.faults:
        say(f"Left out: {fault}", stderr=True)
    if as_json:
        print_json(result.to_dict())
    else:
        _show_account(result)
        _show_outcome(result)
    next_step = _next_step(result, owed(folder, folder.codebooks()), config, output)
    conclude([folder.annotations] if result.added else [], next_step, stderr=as_json)


def _show_account(result: "Collection") -> None:
    from discovery.study.collecting import COUNTS

    rows = []
    for file in result.files:
        people = file.annotators
        who = ", ".join(people) if len(people) <= 3 else counted(len(people), "annotator")
        rows.append([file.path.name, who, *(getattr(file, count) for count in COUNTS)])
    print_table(["File", "Annotator", *map(str.capitalize, COUNTS)], rows, left=2)


def _show_outcome(result: "Collection") -> None:
    if result.changes:
        fate = "replaced, with the earlier kept on file" if result.replaced else "not stored"
        say(f"{counted(len(result.changes), 'changed answer')}, {fate}:")
        for earlier, later, place in result.changes:
            change = f"from {earlier.response!r} to {later.response!r}"
            say(f"  {place}: {later.annotator} changed {later.item} {change}")
    notes = dict.fromkeys((r.annotator, r.item, r.note) for r in result.added if r.note)
    for annotator, item, note in list(notes)[:NOTES_SHOWN]:
        say(f"Note from {annotator} on {item}: {' '.join(note.split())}")
    if len(notes) > NOTES_SHOWN:
        say(f"... and {counted(len(notes) - NOTES_SHOWN, 'more note')} in annotations.jsonl.")
    under = sorted({(record.round, record.codebook) for record in result.added})
    where = "; ".join(f"round {name!r}, codebook v{version}" for name, version in under)
    noun = "simulated answer" if any(r.simulated for r in result.added) else "answer"
    stored = f"Stored {counted(len(result.added), noun)} ({where})."
    known = f" The study already had {result.known:,}." if result.known else ""
    say((stored if result.added else "Nothing new was stored.") + known)


def _next_step(result: "Collection", debts: list["Debt"], config: Path, output: Path | None) -> str:
    from discovery.annotation.records import is_pilot

    if result.changes and not result.replaced:
        return "to take the changed answers, run this command again with --replace."
    rounds = sorted({entry.record.round for file in result.files for entry in file.entries})
    if not rounds or any(debt.owed for debt in debts if debt.round in rounds):
        return f"{command('status', config, output)} shows who still owes what."
    pilot = ["--round", rounds[0]] if all(map(is_pilot, rounds)) else []
    return command("score", config, output, *pilot)

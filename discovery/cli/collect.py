"""`discovery collect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import command, conclude, print_json, print_table, say, step_command
from discovery.cli.opening import open_config
from discovery.cli.options import ConfigFile, Json, Missing, Output, WhereOption, conditions
from discovery.errors import counted

if TYPE_CHECKING:
    from discovery.packets.receiving import ReceivedAnswers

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
        str | None, typer.Option(metavar="ID", help="Read only this account's work in a tool.")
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
        bool, typer.Option("--replace", help="Let changed or cleared answers replace the earlier.")
    ] = False,
    ignore_times: Annotated[
        bool,
        typer.Option(
            "--ignore-times", help="With --replace, take a download whose clock was behind."
        ),
    ] = False,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Store the valid answers despite faults.")
    ] = False,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Mark the answers as simulated, in every report.")
    ] = False,
    rulings: Annotated[
        bool, typer.Option("--rulings", help="Store the answers as rulings on disputed texts.")
    ] = False,
    missing: Missing = None,
    where: WhereOption = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Read returned answers into the study."""
    from discovery.packets.receiving import InvalidAnswers

    try:
        accounts = open_config(config, output=output).collect(
            files,
            annotator=annotator,
            account=account,
            round=round,
            codebook=codebook,
            na=na,
            replace=replace,
            ignore_times=ignore_times,
            skip_invalid=skip_invalid,
            simulated=simulated,
            rulings=rulings,
            missing=missing or (),
            where=conditions(where),
        )
    except InvalidAnswers as error:
        if as_json:
            print_json(error.collection.to_dict())
        elif any(file.expected for file in error.collection.files):
            _show_accounts(error.collection)
        raise
    result = accounts.details
    if as_json:
        print_json(result.to_dict())
    else:
        _show_accounts(result)
        _show_changes(result)
        _show_notes(result)
        _show_stored(result)
    next_step = step_command(result.next, config, output)
    if result.changes and not result.replaced:
        next_step = "to take the changed answers, run this command again with --replace."
    elif result.next[0] == "collect":
        next_step = f"{command('status', config, output)} shows who still owes what."
    conclude(result.wrote, next_step, stderr=as_json)


def _show_accounts(result: "ReceivedAnswers") -> None:
    rows, has_targets = [], any(file.target for file in result.files)
    for file in sorted(result.files, key=lambda file: file.path.name if has_targets else ""):
        people = file.annotators
        who = ", ".join(people) if len(people) <= 3 else counted(len(people), "annotator")
        words = [file.path.name, file.target, who] if has_targets else [file.path.name, who]
        rows.append([*words, *file.counts.values()])
    counts = [name.capitalize() for name in result.files[0].counts]
    names = ["File", "Target", "Annotator"] if has_targets else ["File", "Annotator"]
    print_table([*names, *counts], rows, left=len(names))


def _show_changes(result: "ReceivedAnswers") -> None:
    if not result.changes:
        return
    outcome = "replaced, with the earlier kept on file" if result.replaced else "not stored"
    say(f"{counted(len(result.changes), 'changed answer')}, {outcome}:")
    for change in result.changes:
        item, earlier, later = change["item"], change["earlier"], change["later"]
        if later:
            what = f"changed {item} from {earlier!r} to {later!r}"
        else:
            what = f"took back {earlier!r} on {item}"
        target = f"{change['target']}: " if "target" in change else ""
        say(f"  {target}{change['place']}: {change['annotator']} {what}")


def _show_notes(result: "ReceivedAnswers") -> None:
    added = result.added
    noted = added[(added["note"] != "") & (added["kind"] == "person")]
    notes = noted[["annotator", "item", "note"]].drop_duplicates()
    for annotator, item, note in notes[:NOTES_SHOWN].to_numpy():
        say(f"Note from {annotator} on {item}: {' '.join(note.split())}")
    if len(notes) > NOTES_SHOWN:
        say(f"... and {counted(len(notes) - NOTES_SHOWN, 'more note')} in annotations.jsonl.")


def _show_stored(result: "ReceivedAnswers") -> None:
    is_check = result.added["kind"] == "check"
    sentences = []
    for kind, records in result.added[~is_check].groupby("kind"):
        noun = "ruling" if kind == "ruling" else "answer"
        count = counted(len(records), f"simulated {noun}" if records["simulated"].any() else noun)
        if kind == "ruling":
            sentences.append(f"Stored {count}, which no agreement figure uses.")
        else:
            places = records.groupby(["round", "codebook"]).size().index
            where = "; ".join(f"round {name!r}, codebook v{version}" for name, version in places)
            if "target" in records:
                count += f" on {counted(records['target'].nunique(), 'target')}"
            sentences.append(f"Stored {count} ({where}).")
    if is_check.any():
        sentences.append(f"Another {is_check.sum():,} are on attention checks, and never scored.")
    if not sentences:
        sentences.append("Nothing new was stored.")
    if result.known:
        holder = "project" if any(file.target for file in result.files) else "study"
        sentences.append(f"The {holder} already had {result.known:,}.")
    say(" ".join(sentences))

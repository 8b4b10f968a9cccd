import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import discovery
from discovery.cli.console import command, conclude, print_table, say
from discovery.cli.model_output import DryRunFlag, RetryFailed, end_dry_run, show_sent
from discovery.cli.options import ConfigFiles, Output
from discovery.errors import counted

if TYPE_CHECKING:
    from discovery.candidates.records import Discovery


class Until(StrEnum):
    SAMPLE = "sample"


def run(
    configs: ConfigFiles,
    corpus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The corpus, in place of the config's.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="local, local/small, local/<name> or provider/name."),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="The sample's seed.")] = None,
    until: Annotated[Until | None, typer.Option(help="Stop before any model loads.")] = None,
    dry_run: DryRunFlag = False,
    retry_failed: RetryFailed = False,
    output: Output = None,
) -> None:
    """Sample the corpus, have a model name the issues, and draft candidate dimensions."""
    studies = discovery.Study.several(configs, corpus=corpus, model=model, seed=seed, output=output)
    for path, study in zip(configs, studies, strict=True):
        if len(configs) > 1:
            say(f"\n== {path}")
        if dry_run:
            end_dry_run(study.run(dry_run=True))
            continue
        result = study.run(until="sample" if until else None, retry_failed=retry_failed).details
        show_sent(result.sent)
        if not (result.discovery and result.consolidation):
            say(f"Sampled {counted(len(result.texts), 'text')}.")
            conclude(result.wrote, "the same command without --until")
            continue
        _show(result.discovery)
        if not result.wrote:
            say("Nothing has changed since the last run.")
        page, own = (
            os.path.normpath(study.folder / name)
            for name in ("candidates.html", "consolidation.yaml")
        )
        edit = f"decide in {own}"
        if os.path.normpath(result.consolidation) != own:
            edit = f"copy what you want from {result.consolidation.name} into {own}"
        by_hand = f"read {page}, {edit}, then run\n  {command('finalize', path, output)}"
        conclude(result.wrote, f"{command('review', path, output)}\nOr, without it: {by_hand}")


def _show(found: "Discovery") -> None:
    texts = found.texts
    title = (
        f"{found.target}: {counted(len(found.candidates), 'candidate')} from "
        f"{counted(texts.sampled, 'text')} ({texts.used:,} used, {texts.no_issue:,} with no issue, "
        f"{texts.failed:,} failed)"
    )
    rows = [
        (
            c.name + " *" * bool(c.notes),
            c.definition,
            *map(len, (c.items, c.favor_items, c.against_items)),
        )
        for c in found.candidates
    ]
    print_table(("Candidate", "Definition", "Texts", "Favor", "Against"), rows, title=title, left=2)
    if any(candidate.notes for candidate in found.candidates):
        say("* has a note for you in the consolidation file.")

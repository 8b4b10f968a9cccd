"""`discovery run`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import discovery
from discovery.cli.console import command, conclude, print_table, say, step_command
from discovery.cli.model_output import DryRunFlag, ReplyFile, RetryFailed, end_dry_run, show_sent
from discovery.cli.opening import each_target, open_config
from discovery.cli.options import ConfigFiles, Output
from discovery.errors import InputError, counted

if TYPE_CHECKING:
    from discovery.candidates.records import Discovery
    from discovery.project.results import ByTarget
    from discovery.study.run import Run


class Until(StrEnum):
    """The steps after which `--until` can stop."""

    SAMPLE = "sample"


def run(
    configs: ConfigFiles,
    corpus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The corpus, in place of the config's.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="local, local/small, chatbot or provider/name."),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="The sample's seed.")] = None,
    until: Annotated[Until | None, typer.Option(help="Stop before any model loads.")] = None,
    uncovered: Annotated[
        bool,
        typer.Option("--uncovered", help="Look only at the texts that no kept dimension covers."),
    ] = False,
    dry_run: DryRunFlag = False,
    retry_failed: RetryFailed = False,
    reply: ReplyFile = None,
    output: Output = None,
) -> None:
    """Sample the corpus, have a model name the issues, and draft candidate dimensions."""
    if reply and len(configs) > 1:
        raise InputError("--reply: is one study's answer. Name that study's config alone.")
    overrides: dict[str, Any] = {"corpus": corpus, "model": model, "seed": seed, "output": output}
    if len(configs) == 1:
        opened = [open_config(configs[0], **overrides)]
    else:
        opened = [*discovery.Study.several(configs, **overrides)]
    for study in opened:
        if len(configs) > 1:
            say(f"\n== {study.path}")
        if dry_run:
            end_dry_run(study.run(dry_run=True, uncovered=uncovered))
            continue
        done: Run | ByTarget[Run] = study.run(
            until="sample" if until else None,
            retry_failed=retry_failed,
            reply=reply,
            uncovered=uncovered,
        ).details
        runs = []
        for own in each_target(done):
            _show_run(own)
            runs.append(own)
        if until:
            conclude(done.wrote, "the same command without --until")
        elif done.next != ("finalize",) and not any(r.consolidation in r.wrote for r in runs):
            conclude(done.wrote, step_command(done.next, study.path, output))
        else:
            by_hand = "read each study's candidates.html, decide in its consolidation.yaml"
            if not isinstance(done, dict) and (offered := runs[0].consolidation):
                by_hand = _by_hand(study.folder, offered)
            review, finalize = (
                command(name, study.path, output) for name in ("review", "finalize")
            )
            conclude(done.wrote, f"{review}\nOr, without it: {by_hand}, then run\n  {finalize}")


def _show_run(run: "Run") -> None:
    show_sent(run.sent)
    if not run.discovery:
        say(f"Sampled {counted(len(run.texts), 'text')}.")
        return
    _show(run.discovery)
    if not run.wrote:
        say("Nothing has changed since the last run.")


def _by_hand(folder: Path, offered: Path) -> str:
    """Return how to go on without the review page, from the candidates in the file `offered`."""
    page = os.path.normpath(folder / "candidates.html")
    decisions = os.path.normpath(folder / "consolidation.yaml")
    if os.path.normpath(offered) == decisions:
        edit = f"decide in {decisions}"
    else:
        edit = f"copy what you want from {offered.name} into {decisions}"
    return f"read {page}, {edit}"


def _show(found: "Discovery") -> None:
    texts = found.texts
    title = (
        f"{found.target}: {counted(len(found.candidates), 'candidate')} from "
        f"{counted(texts.sampled, 'text')} ({texts.used:,} used, {texts.no_issue:,} with no issue, "
        f"{texts.failed:,} failed)"
    )
    rows = [
        (
            f"{candidate.name} *" if candidate.notes else candidate.name,
            candidate.definition,
            len(candidate.items),
            len(candidate.favor_items),
            len(candidate.against_items),
        )
        for candidate in found.candidates
    ]
    print_table(("Candidate", "Definition", "Texts", "Favor", "Against"), rows, title=title, left=2)
    if any(candidate.notes for candidate in found.candidates):
        say("* has a note for you in the consolidation file.")

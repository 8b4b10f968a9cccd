"""`discovery finalize` and `discovery guidelines`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import command, conclude, print_table, say, step_command
from discovery.cli.opening import each_target, open_config
from discovery.cli.options import ConfigFile, Output

if TYPE_CHECKING:
    from discovery.project.results import ByTarget
    from discovery.store.finalizing import Revision


def finalize(
    config: ConfigFile,
    accept_top: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Keep the first N candidates, with no review."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask before answers are affected.")
    ] = False,
    output: Output = None,
) -> None:
    """Check consolidation.yaml, freeze the next codebook and write its guidelines."""
    approved: list[Revision | ByTarget[Revision]] = []

    def approve(revisions: "Revision | ByTarget[Revision]") -> bool:
        has_effects = False
        for revision in each_target(revisions):
            _show(revision)
            has_effects |= bool(revision.effects)
        if dry_run:
            return False
        must_ask = has_effects and sys.stdin.isatty() and not yes
        if must_ask and not typer.confirm("Go ahead?", err=True):
            return False
        approved.append(revisions)
        return True

    open_config(config, output=output).finalize(accept_top=accept_top, approve=approve)
    if approved:
        [done] = approved
        wrote = done.wrote if isinstance(done, dict) else done.files
        conclude(wrote, step_command(done.next, config, output))
    else:
        say("Nothing was written.")
        conclude([], command("finalize", config, output))


def _show(revision: "Revision") -> None:
    codebook = revision.codebook
    title = f"Codebook version {codebook.version}"
    if not revision.is_new:
        title += " is unchanged"
    elif codebook.accept_top:
        title += ", chosen by --accept-top with no person's review"
    rows = [(d.id, d.name, d.favor, d.against) for d in codebook.dimensions]
    print_table(("Id", "Name", "Favor", "Against"), rows, title=title, left=4)
    changes = [change.description for change in codebook.changes] if revision.is_new else []
    sections = {"Changes:": changes, "Answers already collected:": revision.effects}
    for heading, lines in sections.items():
        if lines:
            say("\n  ".join([heading, *lines]) + "\n")


def guidelines(config: ConfigFile, output: Output = None) -> None:
    """Write the guidelines again from the newest codebook."""
    wrote = open_config(config, output=output).guidelines()
    conclude(wrote, command("sheets", config, output, "--annotators", "ana,ben,cy"))

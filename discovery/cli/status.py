"""`discovery status`."""

from pathlib import Path
from typing import TYPE_CHECKING

import discovery
from discovery.cli.console import conclude, print_json, print_table, say, step_command
from discovery.cli.opening import open_config
from discovery.cli.options import ConfigFile, Json, Output

if TYPE_CHECKING:
    from discovery.project.status import ProjectStatus
    from discovery.study.status import Status

_PURPOSES = {
    "label": "Label the corpus as it is now, and learn from any new answers",
    "sheets": "Draw a round that reaches them",
    "collect": "Collect its answers",
    "estimate": "Estimate again",
}


def status(config: ConfigFile, as_json: Json = False, output: Output = None) -> None:
    """Show where the study stands, who still owes answers, and the next command."""
    opened = open_config(config, output=output)
    if isinstance(opened, discovery.Project):
        _show_project(opened.status(), config, output, as_json=as_json)
    else:
        _show_study(opened.status(), config, output, as_json=as_json)


def _show_project(
    found: "ProjectStatus", config: Path, output: Path | None, *, as_json: bool
) -> None:
    next_step = step_command(found.next, config, output)
    if found.next_config:
        next_step = step_command(found.next, found.next_config, None)
    if as_json:
        print_json(found.to_dict() | {"next": next_step})
        return
    table = found.to_frame()
    header = [name.capitalize() for name in table.columns]
    print_table(header, table.to_numpy().tolist(), left=len(header))
    say("The project")
    for name, state in found.stages.items():
        say(f"  {name:<18} {state}")
    say()
    if found.notes:
        say("\n".join(found.notes) + "\n")
    conclude([], next_step)


def _show_study(found: "Status", config: Path, output: Path | None, *, as_json: bool) -> None:
    next_step = step_command(found.next, config, output)
    steps = [step_command(step, config, output) for step in found.steps]
    if as_json:
        print_json(found.to_dict() | {"next": next_step, "steps": steps})
        return
    say(f"{found}\n")
    if found.annotators:
        header = ("Round", "Annotator", "Texts", "Answers due", "Still owed", "In texts")
        rows = [
            (row.round, row.annotator, len(row.items), row.expected, row.owed, len(row.missing))
            for row in found.annotators
        ]
        print_table(header, rows, left=2)
    if steps:
        say("To bring the shares up to date with the corpus:")
        for number, (step, line) in enumerate(zip(found.steps, steps, strict=True), 1):
            say(f"  {number}. {_PURPOSES[step[0]]}: {line}")
        say()
    conclude([], next_step)

"""`discovery status`."""

import discovery
from discovery.cli.console import conclude, print_json, print_table, say, step_command
from discovery.cli.options import ConfigFile, Json, Output

_PURPOSES = {
    "label": "Label the corpus as it is now, and learn from any new answers",
    "sheets": "Draw a round that reaches them",
    "collect": "Collect its answers",
    "estimate": "Estimate again",
}


def status(config: ConfigFile, as_json: Json = False, output: Output = None) -> None:
    """Show where the study stands, who still owes answers, and the next command."""
    found = discovery.Study(config, output=output).status()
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

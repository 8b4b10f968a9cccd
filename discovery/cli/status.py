"""`discovery status`."""

import discovery
from discovery.cli.console import conclude, print_json, print_table, say, step_command
from discovery.cli.options import ConfigFile, Json, Output


def status(config: ConfigFile, as_json: Json = False, output: Output = None) -> None:
    """Show where the study stands, who still owes answers, and the next command."""
    found = discovery.Study(config, output=output).status()
    next_step = step_command(found.next, config, output)
    if as_json:
        print_json(found.to_dict() | {"next": next_step})
        return
    say(f"{found}\n")
    if found.annotators:
        header = ("Round", "Annotator", "Texts", "Answers due", "Still owed", "In texts")
        rows = [
            (row.round, row.annotator, len(row.items), row.expected, row.owed, len(row.missing))
            for row in found.annotators
        ]
        print_table(header, rows, left=2)
    conclude([], next_step)

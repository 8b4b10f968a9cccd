from dataclasses import asdict

from discovery.cli.console import command, conclude, print_json, print_table, say
from discovery.cli.options import ConfigFile, Json, Output


def status(config: ConfigFile, as_json: Json = False, output: Output = None) -> None:
    """Show where the study stands, who still owes answers, and the next command."""
    from discovery.files.stored import FORMAT
    from discovery.study import status as stage
    from discovery.study.folder import open_study

    found = stage.status(*open_study(config, output))
    next_step = command(found.next[0], config, output, *found.next[1:])
    if as_json:
        owing = [asdict(debt) | {"owed": debt.owed} for debt in found.annotators]
        print_json({"format": FORMAT, **asdict(found), "annotators": owing, "next": next_step})
        return
    say(f"{found}\n")
    if found.annotators:
        print_table(
            ("Round", "Annotator", "Texts", "Answers due", "Still owed", "In texts"),
            (
                (d.round, d.annotator, len(d.items), d.expected, d.owed, len(d.missing))
                for d in found.annotators
            ),
            left=2,
        )
    conclude([], next_step)

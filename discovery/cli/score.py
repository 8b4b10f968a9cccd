from pathlib import Path
from typing import Annotated

import typer

from discovery.cli.console import command, conclude
from discovery.cli.options import CodebookVersion, ConfigFiles, Json, Output, Rounds, names
from discovery.errors import InputError


def score(
    configs: ConfigFiles,
    rounds: Rounds = None,
    codebook: CodebookVersion = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write one report on all the studies here."),
    ] = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Measure agreement and projection loss in studies, and write each one's report."""
    from discovery.agreement.results import Agreement
    from discovery.cli.agreement_output import show_agreement
    from discovery.report.agreement import write_report
    from discovery.study import scoring
    from discovery.study.folder import open_study
    from discovery.study.selection import select_answers

    if output and len(configs) > 1:
        raise InputError("--output names one study's folder. Give it with one config.")
    targets, wrote = [], []
    for path in configs:
        config, folder = open_study(path, output)
        selection = select_answers(folder, rounds=names(rounds), version=codebook)
        target, files = scoring.score(config, folder, selection)
        targets.append(target)
        wrote += files
    result = Agreement(targets)
    wrote = (write_report(result, report) if report else []) + wrote
    show_agreement(result, as_json=as_json)
    publish = command("export", configs[0], output)
    conclude(wrote, f"open {wrote[0].name}. To publish the data: {publish}", stderr=as_json)

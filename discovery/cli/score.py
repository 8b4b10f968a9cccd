import os
from pathlib import Path
from typing import Annotated

import typer

import discovery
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

    if output and len(configs) > 1:
        raise InputError("--output names one study's folder. Give it with one config.")
    studies = [discovery.Study(path, output=output) for path in configs]
    scores = [study.score(rounds=names(rounds), codebook=codebook) for study in studies]
    result = Agreement(target for scored in scores for target in scored.targets)
    wrote = write_report(result, report) if report else []
    wrote += [path for scored in scores for path in scored.wrote]
    pilot = all(scored.pilot for scored in scores)
    show_agreement(result, as_json=as_json, pilot=pilot)
    step = f"open {os.path.normpath(wrote[0])}."
    if not pilot:
        step += f"\n  To ask the whole corpus: {command('label', configs[0], output)}"
        step += f"\n  To publish the data: {command('export', configs[0], output)}"
    conclude(wrote, step, stderr=as_json)

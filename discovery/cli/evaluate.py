"""`discovery evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import conclude, print_json
from discovery.cli.opening import each_target, open_config
from discovery.cli.options import CodebookVersion, ConfigFile, Json, Output, Rounds, names
from discovery.progress import log

if TYPE_CHECKING:
    from discovery.evaluation.results import Evaluation


def evaluate(
    config: ConfigFile,
    predictions: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PREDICTIONS...", help="A table of predictions for each system."),
    ] = None,
    epsilon: Annotated[
        float,
        typer.Option(
            min=0,
            max=1,
            help="The lead that a person may have in the alternative annotator test: 0.2 for "
            "experts, 0.15 for students, 0.1 for crowd workers.",
        ),
    ] = 0.15,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Score a system that skips some texts.")
    ] = False,
    prediction_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of the predicted label.")
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A system to forget. May be repeated.")
    ] = None,
    rounds: Rounds = None,
    codebook: CodebookVersion = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Score stance models, and the model annotator, against the study's annotators.

    Systems accumulate: each is scored again with the next ones, until you remove it.
    """
    result = open_config(config, output=output).evaluate(
        predictions or [],
        epsilon=epsilon,
        allow_missing=allow_missing,
        rounds=names(rounds),
        codebook=codebook,
        prediction_column=prediction_column,
        remove=remove or (),
    )
    if as_json:
        print_json(result.to_dict())
    has_systems = False
    for evaluation in each_target(result, quietly=as_json):
        has_systems |= bool(evaluation.systems)
        if evaluation.systems and not as_json:
            _show(evaluation)
        for sentence in evaluation.disclosures:
            log.warning("%s", sentence)
    page = "each study's report.html" if isinstance(result, dict) else "report.html"
    purpose = " for the missed texts and the other measures" if has_systems else ""
    conclude(result.wrote, f"open {page}{purpose}.", stderr=as_json)


def _show(result: "Evaluation") -> None:
    from discovery.cli.agreement_output import paragraph, show_table
    from discovery.report.evaluation import tables
    from discovery.report.evaluation.sentences import comparisons, describe

    show_table(tables.f1_table(result))
    for system in result.systems:
        show_table(replace(tables.class_table(system), title=f"{system.name}, on each label"))
    for system in result.systems:
        paragraph(" ".join(describe(result, system)))
    for sentence in comparisons(result):
        paragraph(sentence)

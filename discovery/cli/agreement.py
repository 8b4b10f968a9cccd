"""`discovery agreement` and `discovery score`: agreement in any table, and in a study."""

import os
from pathlib import Path
from typing import Annotated, Any, cast

import typer

import discovery
from discovery.cli.console import command, conclude
from discovery.cli.opening import open_config
from discovery.cli.options import (
    CodebookVersion,
    ConfigFiles,
    HeaderRow,
    Json,
    Missing,
    Output,
    Rounds,
    ScaleLevel,
    WhereOption,
    conditions,
    names,
)
from discovery.errors import InputError


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


def agreement(
    tables: Annotated[
        list[Path],
        typer.Argument(metavar="TABLE...", help="Tables of answers, or exported benchmarks."),
    ],
    item_column: Annotated[str | None, _option("NAME", "The column of ids.")] = None,
    annotator_column: Annotated[str | None, _option("NAME", "The column of annotators.")] = None,
    annotator_columns: Annotated[
        str | None, _option("A,B", "The annotators, if each has a column.")
    ] = None,
    target_column: Annotated[str | None, _option("NAME", "The column of targets.")] = None,
    label_column: Annotated[
        str | None, _option("NAME", "The column, or the question, of the overall label.")
    ] = None,
    text_column: Annotated[str | None, _option("NAME", "The column of texts.")] = None,
    dimensions: Annotated[
        str | None, _option("A,B", "The dimensions. Default: all other columns but text and note.")
    ] = None,
    categories: Annotated[
        str | None, _option("A,B", "Every answer that was on offer. Default: those seen.")
    ] = None,
    scale: ScaleLevel = None,
    off_scale: Annotated[
        list[str] | None,
        _option("TEXT", "An answer that is no step of an ordinal scale. May be repeated."),
    ] = None,
    poles: Annotated[
        str | None, _option("FAVOR,AGAINST", "The answers that mean favor and against.")
    ] = None,
    na: Annotated[
        list[str] | None, _option("TEXT", "One more way to write N/A. May be repeated.")
    ] = None,
    missing: Missing = None,
    where: WhereOption = None,
    layout: Annotated[
        str | None,
        _option("NAME", "raters-in-columns, raters-in-rows or counts, if the table leaves doubt."),
    ] = None,
    header_row: HeaderRow = None,
    sheet: Annotated[
        list[str] | None, _option("NAME", "A workbook's sheet to read. May be repeated.")
    ] = None,
    ignore_columns: Annotated[str | None, _option("A,B", "Columns that hold no answers.")] = None,
    seed: Annotated[int | None, _option("N", "For resampling. Default: 0.")] = None,
    output: Annotated[
        Path | None, _option("DIR", "The report's folder. Default: outputs/<table>-agreement.")
    ] = None,
    report: Annotated[bool, typer.Option(help="Write the report.")] = True,
    as_json: Json = False,
) -> None:
    """Measure agreement and projection loss in any table of answers.

    A table has a row per answer, per item and annotator, per item or per annotator; or each
    annotator has a file or a sheet. Tools' exports and counts by category are read as they are.
    Where a table can be read in two ways, the command asks. A blank is a missing answer, and N/A
    means not addressed.
    """
    from discovery.cli.agreement_output import show_agreement
    from discovery.report.agreement import reading_section, write_report

    result = discovery.score_tables(
        tables,
        item_column=item_column,
        annotator_column=annotator_column,
        annotator_columns=names(annotator_columns),
        target_column=target_column,
        label_column=label_column,
        text_column=text_column,
        dimensions=names(dimensions),
        categories=names(categories),
        scale=cast(Any, scale),
        off_scale=off_scale or (),
        poles=names(poles),
        na=na or (),
        seed=seed,
        missing=missing or (),
        where=conditions(where),
        layout=cast(Any, layout),  # `score_tables` says what is wrong with another word
        header_row=header_row,
        sheet=sheet or (),
        ignore_columns=names(ignore_columns) or (),
    )
    show_agreement(result, as_json=as_json)
    if not report:
        conclude([], "leave out --no-report for the disputed texts and plots.", stderr=as_json)
        return
    folder = output or Path("outputs", f"{tables[0].resolve().stem}-agreement")
    wrote = write_report(result, folder, sections=[reading_section(result.reading)])
    conclude(wrote, f"open {wrote[0]} in a browser.", stderr=as_json)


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
    """Measure agreement and projection loss, and write each study's report and a project's."""
    from discovery.agreement.results import Agreement
    from discovery.cli.agreement_output import show_agreement
    from discovery.config import study_configs
    from discovery.report.agreement import write_report

    if output and len(configs) > 1:
        raise InputError("--output names one study's folder. Give it with one config.")
    paths = configs if len(configs) == 1 else study_configs(configs)
    studies = [open_config(path, output=output) for path in paths]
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

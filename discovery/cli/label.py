"""`discovery label`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

import discovery
from discovery.cli.annotate import AnnotatorName
from discovery.cli.console import conclude, print_json, print_table, say, step_command
from discovery.cli.model_output import DryRunFlag, ReplyFile, RetryFailed, end_dry_run, show_sent
from discovery.cli.options import ConfigFile, Json, Output
from discovery.errors import counted

if TYPE_CHECKING:
    from discovery.store.model_use import DryRun
    from discovery.study.label import Labelled


def label(
    config: ConfigFile,
    model: AnnotatorName = None,
    predictions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take another system's labels, in place of a model's."),
    ] = None,
    prediction_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of the predicted label.")
    ] = None,
    sample: Annotated[
        str | None,
        typer.Option(
            metavar="N|all",
            help="The texts that the language model reads. A light classifier learns from them, "
            "and labels the rest. [default: 2000]",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Run local models in so many processes.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run local models on this Dask cluster.")
    ] = None,
    dry_run: DryRunFlag = False,
    retry_failed: RetryFailed = False,
    reply: ReplyFile = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Have a model answer the codebook on every text of the corpus."""
    result = discovery.Study(config, output=output).label(
        model=model,
        predictions=predictions,
        prediction_column=prediction_column,
        sample=sample,
        workers=workers,
        scheduler=scheduler,
        retry_failed=retry_failed,
        reply=reply,
        dry_run=dry_run,
    )
    if dry_run:
        end_dry_run(cast("DryRun", result), as_json=as_json)
        return
    done = cast("Labelled", result)
    show_sent(done.sent)
    if as_json:
        print_json(done.to_dict())
    else:
        _show(done)
    conclude(done.wrote, step_command(done.next, config, output), stderr=as_json)


def _show(done: "Labelled") -> None:
    manifest, classifier = done.manifest, done.manifest.classifier
    say(f"Model-labelled by {manifest.labelled_by}")
    if classifier:
        read, embedder = counted(manifest.read, "text"), classifier.embedding_model
        say(f"It read {read}. A light classifier on {embedder} labelled the rest.")
    answers = list(dict.fromkeys(chain.from_iterable(manifest.counts.values())))
    header = ["Question", *answers, "No label" if manifest.outside else "Failed"]
    if classifier:
        header.append("Kappa")
    rows = []
    for question, counts in manifest.counts.items():
        cells = [f"{counts[answer]:,}" if answer in counts else "" for answer in answers]
        row = [done.names[question], *cells, f"{manifest.missing[question]:,}"]
        if classifier:
            kappa = classifier.kappa[question]
            row.append("" if kappa is None else f"{kappa:z.2f}")
        rows.append(row)
    title = f"Codebook version {manifest.codebook}, on {counted(manifest.rows, 'row')}"
    print_table(header, rows, title=title)
    if classifier:
        say("Kappa: the classifier's agreement with the language model, on texts it has not seen.")
        say("If it is low, a larger --sample gives better labels and narrower intervals.")
    say("These counts are uncorrected, and can be far from what people would find.")

"""`discovery label`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from discovery.cli.annotate import AnnotatorName
from discovery.cli.console import conclude, print_json, print_table, say, step_command
from discovery.cli.model_output import DryRunFlag, ReplyFile, RetryFailed, end_dry_run, show_sent
from discovery.cli.opening import each_target, open_config
from discovery.cli.options import ConfigFile, Json, Output
from discovery.errors import counted
from discovery.scale import LABEL

if TYPE_CHECKING:
    from discovery.predictions.labels import Learned
    from discovery.project.results import ByTarget
    from discovery.store.model_use import DryRun
    from discovery.study.label import Labelled

_MORE_ANSWERS = {"yes": "would help", "little": "would add little", "few cases": "are needed"}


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
            help="The texts that the language model reads. A classifier learns from them, and "
            "labels the rest. With 0, no language model is used. [default: 2000]",
        ),
    ] = None,
    no_learn: Annotated[
        bool, typer.Option("--no-learn", help="Make labels that have seen no answer of people's.")
    ] = False,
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
    """Label every text of the corpus, learning from people's answers."""
    result = open_config(config, output=output).label(
        model=model,
        predictions=predictions,
        prediction_column=prediction_column,
        sample=sample,
        learn=not no_learn,
        workers=workers,
        scheduler=scheduler,
        retry_failed=retry_failed,
        reply=reply,
        dry_run=dry_run,
    )
    if dry_run:
        end_dry_run(cast("DryRun", result), as_json=as_json)
        return
    done = cast("Labelled | ByTarget[Labelled]", result)
    if as_json:
        print_json(done.to_dict())
    for own in each_target(done, quietly=as_json):
        show_sent(own.sent)
        if not as_json:
            _show(own)
    conclude(done.wrote, step_command(done.next, config, output), stderr=as_json)


def _show(done: "Labelled") -> None:
    manifest, classifier, learned = done.manifest, done.manifest.classifier, done.manifest.learned
    if classifier and not manifest.read:
        say(f"Model-labelled by a classifier on {classifier.embedding_model}")
    else:
        say(f"Model-labelled by {manifest.labelled_by}")
    if kappas := classifier.kappa if classifier else {}:
        say(f"It read {counted(manifest.read, 'text')}, and a classifier labelled the rest.")
    answers = list(dict.fromkeys(chain.from_iterable(manifest.counts.values())))
    header = ["Question", *answers, "No label" if manifest.outside else "Failed"]
    if kappas:
        header.append("Kappa")
    rows = []
    for question, counts in manifest.counts.items():
        cells = [f"{counts[answer]:,}" if answer in counts else "" for answer in answers]
        row = [done.names[question], *cells, f"{manifest.missing[question]:,}"]
        if kappas:
            row.append(_figure(kappas[question]))
        rows.append(row)
    title = f"Codebook version {manifest.codebook}, on {counted(manifest.rows, 'row')}"
    print_table(header, rows, title=title)
    if kappas:
        say("Kappa: the classifier's agreement with the language model, on texts it has not seen.")
        say("If it is low, a larger --sample gives better labels and narrower intervals.")
    say("These counts are the model's own and uncorrected, and can be far from what people find.")
    if learned and learned.texts:
        _show_learned(done, learned)
    elif learned and not manifest.outside:
        say("Nobody has answered yet. Once people have, run this again: it learns from them.")


def _show_learned(done: "Labelled", learned: "Learned") -> None:
    whose = "SIMULATED answers" if learned.simulated else "people's answers"
    say(f"\nThe labels show {whose} on {counted(learned.texts, 'text')}, beside the model's own.")
    if not learned.quality:
        return
    rows = [
        [
            done.names[question],
            f"{own.texts:,}",
            "" if question == LABEL else f"{own.cases:,}",
            _figure(own.f1),
            _figure(own.kappa),
            _MORE_ANSWERS[own.more_answers],
        ]
        for question, own in learned.quality.items()
    ]
    title = f"Against {whose}, each text predicted by a fit that did not learn from it"
    print_table(["Question", "Texts", "Cases", "F1", "Kappa", "More answers"], rows, title=title)
    say("Cases: the texts that address it. F1: how well it finds those, with the same answer.")
    few = [q for q, own in learned.quality.items() if own.more_answers == "few cases"]
    if rare := next((question for question in few if question != LABEL), None):
        say(f"With few cases these figures are rough. `sheets --enrich {rare}` finds more.")


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:z.2f}"

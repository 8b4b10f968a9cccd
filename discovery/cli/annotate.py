"""`discovery annotate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import conclude, print_json, print_table, say, step_command
from discovery.cli.model_output import DryRunFlag, ReplyFile, RetryFailed, end_dry_run, show_sent
from discovery.cli.opening import each_target, open_config
from discovery.cli.options import ConfigFile, Json, Output
from discovery.errors import counted

if TYPE_CHECKING:
    from discovery.project.results import ByTarget
    from discovery.study.annotate import ModelAnswers

AnnotatorName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="chatbot, provider/name, local/pair or entailment. [default: the config's]",
    ),
]
_PAIRS_SHOWN = 5


def annotate(
    config: ConfigFile,
    model: AnnotatorName = None,
    round: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Whose texts: a round, or `sample`. Default: main."),
    ] = None,
    dry_run: DryRunFlag = False,
    retry_failed: RetryFailed = False,
    reply: ReplyFile = None,
    as_json: Json = False,
    output: Output = None,
) -> None:
    """Have a model answer the codebook's questions, to preview it or as a baseline."""
    study = open_config(config, output=output)
    if dry_run:
        end_dry_run(study.annotate(model=model, round=round, dry_run=True), as_json=as_json)
        return
    done: ModelAnswers | ByTarget[ModelAnswers] = study.annotate(
        model=model, round=round, retry_failed=retry_failed, reply=reply
    ).details
    if as_json:
        print_json(done.to_dict())
    is_preview = False
    for own in each_target(done, quietly=as_json):
        show_sent(own.sent)
        is_preview |= own.is_preview
        if not as_json:
            _show(own)
    next_step = step_command(done.next, config, output)
    if is_preview:
        next_step = f"revise consolidation.yaml and finalize again, or go on with\n  {next_step}"
    conclude(done.wrote, next_step, stderr=as_json)


def _show(answers: "ModelAnswers") -> None:
    say(f"Model-labelled by {answers.annotator}")
    texts = counted(answers.texts, "text")
    title = f"Codebook version {answers.codebook}, on {texts} ({answers.round})"
    label = answers.label
    rows: list[tuple[object, ...]] = [(label.name, "", *label.answers.values(), "", label.failed)]
    for row in answers.dimensions:
        addressed = "" if row.addressed is None else f"{row.addressed:.0%}"
        rows.append((row.name, addressed, *row.answers.values(), row.not_addressed, row.failed))
    print_table(("Question", "Addressed", *label.answers, "N/A", "Failed"), rows, title=title)
    names = {row.question: row.name for row in answers.dimensions}
    pairs = [
        (
            *map(names.get, pair.questions),
            pair.both,
            pair.either,
            f"{pair.jaccard:.0%}",
            pair.same_answer,
        )
        for pair in answers.overlaps[:_PAIRS_SHOWN]
    ]
    if pairs:
        header = ("Dimension", "With", "Both", "Either", "Overlap", "Same answer")
        print_table(header, pairs, title="The dimensions that share most texts", left=2)
    elif len(names) > 1:
        say("No text addresses two dimensions.")
    say("A rare dimension needs more texts. Two that overlap and get the same answers may be one.")
    say("These are a model's answers: they never enter human agreement or a packet.")

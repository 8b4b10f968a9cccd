"""The options and the output that `run`, `annotate` and `label` share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import command_line, conclude, print_json, say
from discovery.cli.opening import each_target
from discovery.errors import counted

if TYPE_CHECKING:
    from discovery.models.cache import Usage
    from discovery.models.chatbot import AwaitingReply
    from discovery.project.results import ByTarget
    from discovery.store.model_use import DryRun

DryRunFlag = Annotated[
    bool, typer.Option("--dry-run", help="Show what would be sent and its price. Send nothing.")
]
RetryFailed = Annotated[
    bool, typer.Option("--retry-failed", help="Ask again where the model failed before.")
]
ReplyFile = Annotated[
    Path | None,
    typer.Option(
        "--reply",
        metavar="FILE",
        help="With `model: chatbot`: the file that holds the chatbot's answer, or - for stdin.",
    ),
]


def ask_for_reply(waiting: "AwaitingReply", arguments: Sequence[str]) -> None:
    """Say how to carry the `waiting` prompt to a chatbot. `arguments` are the command's own."""
    prompt = os.path.normpath(waiting.prompt)
    answer = os.path.normpath(waiting.prompt.with_name("answer.txt"))
    texts = counted(waiting.texts, "text")
    if not waiting.texts:
        purpose = "It asks the chatbot to draft the dimensions."
    elif waiting.is_repeat:
        purpose = f"It asks again about {texts} that an answer left out or got wrong."
    else:
        purpose = f"It asks about {texts}."
    say(f"Wrote {prompt}. {purpose}")
    say("  1. Paste all of that file into a new chat with your chatbot.")
    say(f"  2. Copy its whole answer, and save it as plain text in {answer}.")
    say("Your texts then go to the company that runs the chatbot, which may keep them. With")
    say("`mask: true` in the config, handles, links, e-mails and phone numbers are left out.")
    conclude([], command_line([*_to_repeat(arguments), "--reply", answer]))


def _to_repeat(arguments: Sequence[str]) -> list[str]:
    """Return `arguments` without the options that have had their effect."""
    kept = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before != "--reply" and argument.partition("=")[0] not in ("--reply", "--retry-failed"):
            kept.append(argument)
    return kept


def end_dry_run(plans: "DryRun | ByTarget[DryRun]", *, as_json: bool = False) -> None:
    """Print a study's or a project's `plans`, in words or `as_json`, and name the next command."""
    if as_json:
        print_json(plans.to_dict())
    else:
        for plan in each_target(plans):
            _show_dry_run(plan)
    conclude([], "the same command without --dry-run", stderr=as_json)


def _show_dry_run(plan: "DryRun") -> None:
    from discovery.models.cost import dollars

    if not plan.prompt:
        say(f"Nothing would be sent. {plan.further}")
        return
    estimate, max_cost = plan.estimate, plan.max_cost
    say("One prompt, as it would be sent:")
    for role, content in plan.prompt:
        say("\n  | ".join([f"  {role}:", *content.splitlines()]))
    price = "unknown; give it in `model.price`"
    if estimate.cost is not None:
        price = f"up to about {dollars(estimate.cost)}" if estimate.cost else "nothing"
    stored = f", and {estimate.stored:,} answered from the cache" if estimate.stored else ""
    lines = {
        "Model": estimate.model,
        "Host": estimate.host,
        "Texts": f"{plan.texts:,}",
        "Calls": f"{estimate.calls:,}{stored}",
        "Tokens": f"about {estimate.input_tokens:,} in, at most {estimate.max_output_tokens:,} out",
        "Price": price + ("" if max_cost is None else f" (`max_cost` is {dollars(max_cost)})"),
        "Also": plan.further,
    }
    say()
    for name, value in lines.items():
        if value:
            say(f"{name + ':':8}{value}")
    say("\nNothing was sent or written.")


def show_sent(sent: "Usage") -> None:
    """Print the calls that were `sent`, with their tokens and cost, if there were any."""
    from discovery.models.cost import dollars

    if sent.calls:
        cost = f", {dollars(sent.cost)}" if sent.cost else ""
        tokens = f"{sent.input_tokens:,} tokens in, {sent.output_tokens:,} out"
        say(f"Made {counted(sent.calls, 'model call')}: {tokens}{cost}.", stderr=True)

"""What `run` and `annotate` both take and print."""

from typing import TYPE_CHECKING, Annotated

import typer

from discovery.cli.console import conclude, print_json, say
from discovery.errors import counted

if TYPE_CHECKING:
    from discovery.models.cache import Usage
    from discovery.study.model_use import DryRun

DryRunFlag = Annotated[
    bool, typer.Option("--dry-run", help="Show what would be sent and its price. Send nothing.")
]
RetryFailed = Annotated[
    bool, typer.Option("--retry-failed", help="Ask again where the model failed before.")
]


def end_dry_run(plan: "DryRun", *, as_json: bool = False) -> None:
    if as_json:
        print_json(plan.to_dict())
    else:
        _show_dry_run(plan)
    conclude([], "the same command without --dry-run", stderr=as_json)


def _show_dry_run(plan: "DryRun") -> None:
    from discovery.models.cost import dollars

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
    from discovery.models.cost import dollars

    if sent.calls:
        cost = f", {dollars(sent.cost)}" if sent.cost else ""
        tokens = f"{sent.input_tokens:,} tokens in, {sent.output_tokens:,} out"
        say(f"Made {counted(sent.calls, 'model call')}: {tokens}{cost}.", stderr=True)

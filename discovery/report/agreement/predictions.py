"""The paper's own tests, in words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from discovery.agreement.figures import ALPHA
from discovery.agreement.results import Agreement
from discovery.report.prose import format_p, is_above_zero, is_below_zero, joined


class Claim(NamedTuple):
    headline: str
    details: list[str]


def across_targets(result: Agreement) -> Claim:
    """In plain words, for the top of a report on several targets."""
    losses = result.across.ranking
    named: dict[int, list[str]] = {1: [], -1: [], 0: []}
    for entry in losses:
        named[is_above_zero(entry.loss_ci) - is_below_zero(entry.loss_ci)].append(entry.target)
    openings = {
        1: "Annotators agree less on a text's overall label than on its dimensions for",
        -1: "Annotators agree more on the label for",
        0: "The gap could be chance for",
    }
    details = [f"{openings[sign]} {joined(own)}." for sign, own in named.items() if own]
    return Claim(
        f"The single label is shown to lose agreement on {len(named[1])} of {len(losses)} targets.",
        [*details, *_gradient(result.across.separated).details],
    )


def predictions(result: Agreement) -> Iterator[Claim]:
    """The paper's predictions, as far as there are targets to test them on."""
    across = result.across
    if not across.targets:
        return
    details = [
        f"A dimension scores above its label in {across.ac1_wins} of {across.comparisons} "
        f"comparisons on {result.coefficient} (one-sided binomial p = "
        f"{format_p(across.binomial_p)}) and in {across.observed_wins} on observed agreement.",
        "A target's comparisons share one label, so that p overstates the evidence.",
    ]
    if across.targets == 1:
        weakest = "scores" if across.weakest_wins else "does not score"
        details.insert(1, f"The weakest dimension {weakest} above the label.")
        yield Claim("The paper's test.", details)
        return

    details += [
        f"The loss is positive for {across.positive_losses} of {across.targets} targets (one-sided "
        f"sign test p = {format_p(across.sign_p)}), and the weakest dimension scores above the "
        f"label for {across.weakest_wins}."
    ]
    clear = sum(is_above_zero(entry.loss_ci) for entry in across.ranking)
    if across.sign_p <= ALPHA or clear == across.targets:
        outcome = "is supported"
    elif all(is_below_zero(entry.loss_ci) for entry in across.ranking):
        outcome = "is not supported: the label does better on every target"
    else:
        outcome = f"is not shown across targets: {clear} of {across.targets} show a clear loss"
    claim = "The paper's prediction that annotators agree more on dimensions than on the label"
    yield Claim(f"{claim} {outcome}.", details)
    yield _gradient(across.separated)


def _gradient(separated: Sequence[tuple[str, str]]) -> Claim:
    claim = "Its prediction that the loss varies by target"
    if not separated:
        detail = "No two targets have intervals that lie apart, so the ranking could be chance."
        return Claim(f"{claim} is not shown.", [detail])
    below: dict[str, list[str]] = {}
    for larger, smaller in separated:
        below.setdefault(larger, []).append(smaller)
    apart = "; ".join(f"{name} loses more than {joined(rest)}" for name, rest in below.items())
    return Claim(f"{claim} is supported.", [f"By intervals that do not overlap, {apart}."])

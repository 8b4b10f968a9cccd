"""What the agreement figures mean, in plain words, for one target and across several.

A sentence claims a loss or a gain only if the interval excludes zero.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from discovery.agreement.annotators import influential_annotators
from discovery.agreement.checks import FEW_TEXTS
from discovery.agreement.figures import ALPHA, Interval, Undefined, defined
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement, thin_dimensions
from discovery.agreement.weighting import OWN_WEIGHT
from discovery.errors import counted
from discovery.report.prose import (
    COEFFICIENT,
    PERCENT,
    format_estimate,
    format_p,
    is_above_zero,
    is_below_zero,
    joined,
)

_MOST_NAMED = 3
_PLAN = "`discovery plan --loss 0.1` says how many it takes to show a loss of 0.1."
_AFTER_A_PILOT = (
    "A pilot serves to improve the codebook. Read the disputed texts and the notes, reword what "
    "confused people, and run `discovery finalize` again."
)


class Verdict(NamedTuple):
    """What one target's figures mean. Backticks in its sentences mark a command.

    Attributes:
        headline: The conclusion.
        found: Paragraphs with the figures behind it.
        certainty: How sure it is. This is empty if the label's agreement is undefined.
        doubts: What could overturn it, apart from the target's own disclosures and warnings.
        advice: What to do next.
    """

    headline: str
    found: list[str]
    certainty: str
    doubts: list[str]
    advice: str


class Claim(NamedTuple):
    """A conclusion across targets.

    Attributes:
        headline: The conclusion.
        details: The sentences that support or qualify it.
    """

    headline: str
    details: list[str]


def target_verdict(target: TargetAgreement, *, pilot: bool = False) -> Verdict:
    """Return the verdict on `target`. For a `pilot`, its advice is to improve the codebook."""
    if isinstance(target.loss, Undefined):
        verdict = _without_loss(target, target.loss.reason)
    else:
        verdict = _with_loss(target)
    if pilot:
        return verdict._replace(advice=_AFTER_A_PILOT)
    return verdict


def weighting_sentence(target: TargetAgreement) -> str:
    """Return in words what the weighting test found for `target`."""
    test, question = target.weighting, "whether annotators weigh the dimensions differently"
    if isinstance(test.p, Undefined):
        return f"It was not tested {question}: {test.p.reason}."
    if test.shown:
        return f"Annotators weigh the dimensions differently ({_evidence(target)})."
    if test.texts < 2:
        return f"Too few texts argue both ways and split the labels to test {question}."
    if test.cannot_tell:
        return (
            f"This study cannot tell {question} ({_evidence(target)}). Even if each put "
            f"{OWN_WEIGHT:{PERCENT}} of the weight on one dimension, a study like it would show "
            f"that {test.power:{PERCENT}} of the time."
        )
    return (
        f"It is not shown that annotators weigh the dimensions differently ({_evidence(target)}). "
        "A label that is merely noisier gives the same gap."
    )


def filter_sentence(target: TargetAgreement) -> str:
    """Return in words what keeping only texts with a clear majority would do to `target`."""
    majority = target.majority_filter
    sentence = (
        f"Keeping only texts on which {majority.threshold:{PERCENT}} of the labels agree, as "
        f"stance benchmarks often do, would discard {majority.discarded:,} of the "
        f"{counted(majority.texts, 'text')} with two labels or more."
    )
    if majority.discarded and defined(majority.discarded_conflicting):
        sentence += (
            f" Conflicting texts make up {majority.discarded_conflicting:,} of those, and "
            f"{majority.kept_conflicting:,} of the {majority.texts - majority.discarded:,} kept."
        )
    if target.dimensions and isinstance(target.conflict, Undefined):
        sentence += f" Conflict figures are left out: {target.conflict.reason}."
    return sentence


def across_targets(result: Agreement) -> Claim:
    """Return the summary of `result` that opens a report on several targets."""
    ranking = result.across.ranking
    losing = [entry.target for entry in ranking if is_above_zero(entry.loss_ci)]
    gaining = [entry.target for entry in ranking if is_below_zero(entry.loss_ci)]
    unclear = [
        entry.target
        for entry in ranking
        if not is_above_zero(entry.loss_ci) and not is_below_zero(entry.loss_ci)
    ]
    openings = {
        "Annotators agree less on a text's overall label than on its dimensions for": losing,
        "Annotators agree more on the label for": gaining,
        "The gap could be chance for": unclear,
    }
    details = [f"{opening} {joined(names)}." for opening, names in openings.items() if names]
    return Claim(
        f"The single label is shown to lose agreement on {len(losing)} of {len(ranking)} targets.",
        details + _loss_varies(result.across.separated).details,
    )


def paper_claims(result: Agreement) -> list[Claim]:
    """Return how the paper's predictions fare in `result`. The second needs several targets."""
    across = result.across
    if not across.targets:
        return []
    details = [
        f"A dimension scores above its label in {across.ac1_wins} of {across.comparisons} "
        f"comparisons on {result.coefficient} (one-sided binomial p = "
        f"{format_p(across.binomial_p)}) and in {across.observed_wins} on observed agreement.",
        "A target's comparisons share one label, so that p overstates the evidence.",
    ]
    if across.targets == 1:
        weakest = "scores" if across.weakest_wins else "does not score"
        details.insert(1, f"The weakest dimension {weakest} above the label.")
        return [Claim("The paper's test.", details)]

    details.append(
        f"The loss is positive for {across.positive_losses} of {across.targets} targets (one-sided "
        f"sign test p = {format_p(across.sign_p)}), and the weakest dimension scores above the "
        f"label for {across.weakest_wins}."
    )
    clear = sum(is_above_zero(entry.loss_ci) for entry in across.ranking)
    if across.sign_p <= ALPHA or clear == across.targets:
        outcome = "is supported"
    elif all(is_below_zero(entry.loss_ci) for entry in across.ranking):
        outcome = "is not supported: the label does better on every target"
    else:
        outcome = f"is not shown across targets: {clear} of {across.targets} show a clear loss"
    claim = "The paper's prediction that annotators agree more on dimensions than on the label"
    return [Claim(f"{claim} {outcome}.", details), _loss_varies(across.separated)]


def _with_loss(target: TargetAgreement) -> Verdict:
    headline, advice = _conclusion(target)
    doubts = list(_doubts(target))
    decisive = next((one for one in target.annotators if one.annotator in target.rests_on), None)
    if decisive is not None:
        name = decisive.annotator
        headline += " This rests on one annotator."
        doubts.insert(0, f"Without {name}, the loss is {decisive.loss_without:{COEFFICIENT}}.")
        advice = f"Read the answers of {name} before you rely on the loss."
    elif influential := influential_annotators(target, target.annotators):
        name, loss = influential[0].annotator, influential[0].loss_without
        doubts.insert(0, f"Without {name}, the loss is {loss:{COEFFICIENT}}; the conclusion holds.")
    return Verdict(headline, _findings(target), _certainty(target), doubts, advice)


def _without_loss(target: TargetAgreement, reason: str) -> Verdict:
    label, name = target.label, target.coefficient.upper()
    no_loss = f"There is no projection loss to measure: {reason}."
    advice = (
        "To learn what the single label loses, have several annotators also answer on dimensions: "
        "the issues that the texts argue about."
    )
    if isinstance(label.gwet, Undefined):
        return Verdict(no_loss, [f"The label's {name} is {label.gwet}."], "", [], advice)
    agreement = f"The label's {name} is {label.gwet:{COEFFICIENT}}."
    return Verdict(
        f"Two annotators give a text the same label {label.observed:{PERCENT}} of the time.",
        [f"{_explain_coefficient(target)} {agreement}", no_loss],
        _describe_interval(target, name, label.gwet_ci),
        list(_general_doubts(target)),
        advice,
    )


def _conclusion(target: TargetAgreement) -> tuple[str, str]:
    """Return the headline and the advice."""
    if target.label.n_paired < FEW_TEXTS:
        return "There are too few texts for a verdict.", f"Annotate more texts: {_PLAN}"
    if isinstance(target.loss_ci, Undefined):
        return "These data cannot show whether the single label loses agreement.", _remedy(target)
    if is_below_zero(target.loss_ci):
        return (
            "Annotators agree more on the single label than on the dimensions.",
            "Read the texts on which the dimensions are disputed. Clearer wording may help.",
        )
    if not is_above_zero(target.loss_ci):
        return (
            "No loss of agreement is shown, though one of up to "
            f"{target.loss_ci.high:{COEFFICIENT}} is not ruled out.",
            f"Report the interval. If a loss of that size matters, annotate more texts: {_PLAN}",
        )
    if target.weighting.shown:
        return (
            "The single label loses agreement, and annotators weigh the dimensions differently.",
            "Report the dimensions beside the label, and keep the disputed texts in your data.",
        )
    if target.weighting.cannot_tell or not defined(target.weighting.p):
        return (
            "The single label loses agreement, but this study cannot tell why.",
            "Report the loss without a cause. To find one, have three annotators or more read many "
            "texts that argue both ways.",
        )
    return (
        "The single label loses agreement, but the cause is not shown.",
        "Report the loss without a cause, and check that the label's own guidelines are clear.",
    )


def _remedy(target: TargetAgreement) -> str:
    """Return the advice for a loss that has no interval."""
    found = thin_dimensions(target)
    if not found:
        return f"Annotate more texts, and more varied ones: {_PLAN}"
    thin, (low, high) = found
    names = joined(f"{each.name} ({counted(each.n_paired, 'text')})" for each in thin)
    them = "it" if len(thin) == 1 else "them"
    return (
        f"Drop {names}, which too few texts address, and score again. Without {them}, the loss is "
        f"likely to lie between {low:{COEFFICIENT}} and {high:{COEFFICIENT}}. Report that you "
        f"dropped {them}. To keep {them}, annotate more texts that address {them}."
    )


def _explain_coefficient(target: TargetAgreement) -> str:
    sentence = f"{target.coefficient.upper()} scores agreement from 0 (chance) to 1 (perfect)"
    if target.ordered:
        sentence += " and gives a near miss partial credit"
    return sentence + "."


def _findings(target: TargetAgreement) -> list[str]:
    figures = (
        f"{_explain_coefficient(target)} {target.coefficient.upper()} is "
        f"{target.label.gwet:{COEFFICIENT}} on the label and "
        f"{target.dimension_mean:{COEFFICIENT}} on the average dimension, a loss of "
        f"{target.loss:{COEFFICIENT}}."
    )
    if not target.weighting.shown:
        return [figures]
    names = {dimension.question: dimension.name for dimension in target.dimensions}
    leanings = target.weighting.leanings
    who = "; ".join(
        f"{leaning.annotator} leans on {names[leaning.dimension]}"
        for leaning in leanings[:_MOST_NAMED]
    )
    if len(leanings) > _MOST_NAMED:
        who += f"; and {len(leanings) - _MOST_NAMED} more"
    return [figures, f"To label a text that argues both ways, {who}."]


def _describe_interval(target: TargetAgreement, what: str, bounds: Interval | Undefined) -> str:
    if isinstance(bounds, Undefined):
        return f"The {what} has no interval, as {bounds.reason}."
    texts = counted(target.label.n_paired, "text")
    if target.label.n_paired < target.n_items:
        texts += " with two labels or more"
    return (
        f"From {texts}, the true {what} is likely to lie between "
        f"{bounds.low:{COEFFICIENT}} and {bounds.high:{COEFFICIENT}} (a 95% interval)."
    )


def _certainty(target: TargetAgreement) -> str:
    sentences = _describe_interval(target, "loss", target.loss_ci)
    if isinstance(target.loss_ci, Interval) and target.label.n_paired >= FEW_TEXTS:
        if is_above_zero(target.loss_ci) or is_below_zero(target.loss_ci):
            sentences += " That range leaves out zero, so the gap is unlikely to be chance."
        else:
            sentences += " That range includes zero, so the gap could be chance."
    if target.weighting.shown:
        sentences += f" Chance hardly explains the different weighing ({_evidence(target)})."
    return sentences


def _evidence(target: TargetAgreement) -> str:
    p, texts = format_p(target.weighting.p), counted(target.weighting.texts, "text")
    return f"p = {p}, from {texts} that argue both ways and split the labels"


def _doubts(target: TargetAgreement) -> Iterator[str]:
    if is_above_zero(target.loss_ci):
        if not target.weighting.shown:
            yield weighting_sentence(target)
        yield _other_causes(target)
    yield from _general_doubts(target)


def _general_doubts(target: TargetAgreement) -> Iterator[str]:
    """Yield the doubts that hold whether or not there is a loss."""
    if target.categories_inferred:
        yield (
            f"{target.coefficient.upper()} counts every answer that was on offer. If there was "
            "one that nobody gave, name them all with --categories."
        )
    others = "annotators, or other dimensions," if target.dimensions else "annotators"
    yield f"Other {others} could give another result."


def _other_causes(target: TargetAgreement) -> str:
    """Say whether N/A answers or one-sided answers could explain the loss."""
    passing = "may pass over a hard dimension (N/A) but must give a label"
    lopsided = "The loss may only reflect that answers on the dimensions are more one-sided"
    if not is_above_zero(target.matched_loss_ci):
        if isinstance(target.matched_loss, Undefined):
            reason = target.matched_loss.reason
            return f"Annotators {passing}. That cannot be checked, as {reason}."
        matched = format_estimate(target.matched_loss, target.matched_loss_ci)
        return (
            f"The loss may only reflect that annotators {passing}. Counting labels only where the "
            f"dimension was answered, it is {matched}."
        )
    if not is_above_zero(target.matched_observed_loss_ci):
        plain = format_estimate(target.matched_observed_loss, target.matched_observed_loss_ci)
        return f"{lopsided}: in plain shares of agreeing pairs, it is {plain}."
    name, key = ("ordinal alpha", "alpha_ordinal") if target.ordered else ("kappa", "kappa")
    on_label, *on_dimensions = [getattr(question, key) for question in target.questions]
    known = [figure for figure in on_dimensions if defined(figure)]
    if known and fmean(known) < on_label:
        return (
            f"{lopsided}: {name}, another score of agreement, is lower on the average dimension "
            f"than on the label ({fmean(known):{COEFFICIENT}} against {on_label:{COEFFICIENT}})."
        )
    return (
        "Two other causes were checked, and the loss survives both: passing over hard dimensions "
        "with N/A, and one-sided answers."
    )


def _loss_varies(separated: Sequence[tuple[str, str]]) -> Claim:
    """Judge whether the loss varies, from the pairs of targets whose intervals lie apart."""
    claim = "Its prediction that the loss varies by target"
    if not separated:
        detail = "No two targets have intervals that lie apart, so the ranking could be chance."
        return Claim(f"{claim} is not shown.", [detail])
    below: dict[str, list[str]] = {}
    for larger, smaller in separated:
        below.setdefault(larger, []).append(smaller)
    apart = "; ".join(f"{name} loses more than {joined(rest)}" for name, rest in below.items())
    return Claim(f"{claim} is supported.", [f"By intervals that do not overlap, {apart}."])

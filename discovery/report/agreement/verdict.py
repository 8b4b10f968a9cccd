"""What one target's figures mean, in plain words. A claim follows its interval, not its sign."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from discovery.agreement.checks import FEW_TEXTS
from discovery.agreement.figures import Interval, Undefined, defined
from discovery.agreement.target import TargetAgreement
from discovery.agreement.weighting import OWN_WEIGHT
from discovery.errors import counted
from discovery.report.prose import (
    COEFFICIENT,
    PERCENT,
    format_estimate,
    format_p,
    is_above_zero,
    is_below_zero,
)

_MOST_NAMED = 3
_PLAN = "`discovery plan --loss 0.1` says how many it takes to show a loss of 0.1."
_AFTER_A_PILOT = (
    "A pilot serves to improve the codebook. Read the disputed texts and the notes, reword what "
    "confused people, and run `discovery finalize` again."
)


class Verdict(NamedTuple):
    """Backticks mark a command."""

    headline: str
    found: list[str]
    certainty: str
    doubts: list[str]
    """What could overturn it, beside the target's own disclosures and warnings."""
    advice: str


def target_verdict(t: TargetAgreement, *, pilot: bool = False) -> Verdict:
    said = _without_loss(t, t.loss.reason) if isinstance(t.loss, Undefined) else _with_loss(t)
    return said._replace(advice=_AFTER_A_PILOT) if pilot else said


def _with_loss(t: TargetAgreement) -> Verdict:
    headline, advice = _conclusion(t)
    doubts = [*_doubts(t)]
    if pivot := next((a for a in t.annotators if a.annotator in t.rests_on), None):
        headline += " This rests on one annotator."
        doubts.insert(
            0, f"Without {pivot.annotator}, the loss is {pivot.loss_without:{COEFFICIENT}}."
        )
        advice = f"Read the answers of {pivot.annotator} before you rely on the loss."
    return Verdict(headline, _found(t), _certainty(t), doubts, advice)


def _without_loss(t: TargetAgreement, reason: str) -> Verdict:
    label, name = t.label, t.coefficient.upper()
    no_loss = f"There is no projection loss to measure: {reason}."
    advice = (
        "To learn what the single label loses, have several annotators also answer on dimensions: "
        "the issues that the texts argue about."
    )
    if isinstance(label.gwet, Undefined):
        return Verdict(no_loss, [f"The label's {name} is {label.gwet}."], "", [], advice)
    return Verdict(
        f"Two annotators give a text the same label {label.observed:{PERCENT}} of the time.",
        [f"{_scale(t)} The label's {name} is {label.gwet:{COEFFICIENT}}.", no_loss],
        _range(t, name, label.gwet_ci),
        [*_standing_doubts(t)],
        advice,
    )


def _conclusion(t: TargetAgreement) -> tuple[str, str]:
    """The headline, and what to do about it."""
    if t.label.n_paired < FEW_TEXTS:
        return "There are too few texts for a verdict.", f"Annotate more texts: {_PLAN}"
    if isinstance(t.loss_ci, Undefined):
        return (
            "These data cannot show whether the single label loses agreement.",
            f"Annotate more texts, and more varied ones: {_PLAN}",
        )
    if is_below_zero(t.loss_ci):
        return (
            "Annotators agree more on the single label than on the dimensions.",
            "Read the texts on which the dimensions are disputed. Clearer wording may help.",
        )
    if not is_above_zero(t.loss_ci):
        return (
            "No loss of agreement is shown, though one of up to "
            f"{t.loss_ci.high:{COEFFICIENT}} is not ruled out.",
            f"Report the interval. If a loss of that size matters, annotate more texts: {_PLAN}",
        )
    if t.weighting.shown:
        return (
            "The single label loses agreement, and annotators weigh the dimensions differently.",
            "Report the dimensions beside the label, and keep the disputed texts in your data.",
        )
    if t.weighting.cannot_tell or not defined(t.weighting.p):
        return (
            "The single label loses agreement, but this study cannot tell why.",
            "Report the loss without a cause. To find one, have three annotators or more read many "
            "texts that argue both ways.",
        )
    return (
        "The single label loses agreement, but the cause is not shown.",
        "Report the loss without a cause, and check that the label's own guidelines are clear.",
    )


def _scale(t: TargetAgreement) -> str:
    near = " and gives a near miss partial credit" * t.ordered
    return f"{t.coefficient.upper()} scores agreement from 0 (chance) to 1 (perfect){near}."


def _found(t: TargetAgreement) -> list[str]:
    found = (
        f"{_scale(t)} {t.coefficient.upper()} is {t.label.gwet:{COEFFICIENT}} on the label and "
        f"{t.dimension_mean:{COEFFICIENT}} on the average dimension, a loss of "
        f"{t.loss:{COEFFICIENT}}."
    )
    if not t.weighting.shown:
        return [found]
    names = {d.question: d.name for d in t.dimensions}
    named, others = t.weighting.leanings[:_MOST_NAMED], t.weighting.leanings[_MOST_NAMED:]
    leanings = "; ".join(f"{x.annotator} leans on {names[x.dimension]}" for x in named)
    leanings += f"; and {len(others)} more" * bool(others)
    return [found, f"To label a text that argues both ways, {leanings}."]


def _range(t: TargetAgreement, what: str, bounds: Interval | Undefined) -> str:
    if isinstance(bounds, Undefined):
        return f"The {what} has no interval, as {bounds.reason}."
    texts = counted(t.label.n_paired, "text")
    texts += " with two labels or more" * (t.label.n_paired < t.n_items)
    return (
        f"From {texts}, the true {what} is likely to lie between "
        f"{bounds.low:{COEFFICIENT}} and {bounds.high:{COEFFICIENT}} (a 95% interval)."
    )


def _certainty(t: TargetAgreement) -> str:
    said = _range(t, "loss", t.loss_ci)
    if isinstance(t.loss_ci, Interval) and t.label.n_paired >= FEW_TEXTS:
        is_clear = is_above_zero(t.loss_ci) or is_below_zero(t.loss_ci)
        said += f" That range {'leaves out' if is_clear else 'includes'} zero, so the gap "
        said += "is unlikely to be chance." if is_clear else "could be chance."
    if t.weighting.shown:
        said += f" Chance hardly explains the different weighing ({_evidence(t)})."
    return said


def _evidence(t: TargetAgreement) -> str:
    texts = counted(t.weighting.texts, "text")
    return f"p = {format_p(t.weighting.p)}, from {texts} that argue both ways and split the labels"


def _doubts(t: TargetAgreement) -> Iterator[str]:
    if is_above_zero(t.loss_ci):
        if not t.weighting.shown:
            yield weighting_sentence(t)
        yield _other_causes(t)
    yield from _standing_doubts(t)


def _standing_doubts(t: TargetAgreement) -> Iterator[str]:
    if t.categories_inferred:
        yield (
            f"{t.coefficient.upper()} counts every answer that was on offer. If there was one that "
            "nobody gave, name them all with --categories."
        )
    others = "annotators, or other dimensions," if t.dimensions else "annotators"
    yield f"Other {others} could give another result."


def _other_causes(t: TargetAgreement) -> str:
    passing = "may pass over a hard dimension (N/A) but must give a label"
    lopsided = "The loss may only reflect that answers on the dimensions are more one-sided"
    if not is_above_zero(t.matched_loss_ci):
        if isinstance(t.matched_loss, Undefined):
            return f"Annotators {passing}. That cannot be checked, as {t.matched_loss.reason}."
        return (
            f"The loss may only reflect that annotators {passing}. Counting labels only where the "
            f"dimension was answered, it is {format_estimate(t.matched_loss, t.matched_loss_ci)}."
        )
    if not is_above_zero(t.matched_observed_loss_ci):
        plain = format_estimate(t.matched_observed_loss, t.matched_observed_loss_ci)
        return f"{lopsided}: in plain shares of agreeing pairs, it is {plain}."
    name, key = ("ordinal alpha", "alpha_ordinal") if t.ordered else ("kappa", "kappa")
    on_label, *others = (getattr(q, key) for q in t.questions)
    if (known := [*filter(defined, others)]) and fmean(known) < on_label:
        return (
            f"{lopsided}: {name}, another score of agreement, is lower on the average dimension "
            f"than on the label ({fmean(known):{COEFFICIENT}} against {on_label:{COEFFICIENT}})."
        )
    return (
        "Two other causes were checked, and the loss survives both: passing over hard dimensions "
        "with N/A, and one-sided answers."
    )


def weighting_sentence(t: TargetAgreement) -> str:
    test, question = t.weighting, "whether annotators weigh the dimensions differently"
    if isinstance(test.p, Undefined):
        return f"It was not tested {question}: {test.p.reason}."
    if test.shown:
        return f"Annotators weigh the dimensions differently ({_evidence(t)})."
    if test.texts < 2:
        return f"Too few texts argue both ways and split the labels to test {question}."
    if test.cannot_tell:
        return (
            f"This study cannot tell {question} ({_evidence(t)}). Even if each put "
            f"{OWN_WEIGHT:{PERCENT}} of the weight on one dimension, a study like it would show "
            f"that {test.power:{PERCENT}} of the time."
        )
    return (
        f"It is not shown that annotators weigh the dimensions differently ({_evidence(t)}). A "
        "label that is merely noisier gives the same gap."
    )

"""The estimates in sentences."""

from collections.abc import Iterator

from discovery.agreement.figures import Interval
from discovery.errors import counted, listing
from discovery.estimation.results import (
    ADDRESSED,
    AGAINST_SIDE,
    FAVOR_SIDE,
    FEWEST_ANSWERS,
    LEAD,
    Estimates,
    ShareFigure,
)
from discovery.estimation.shares import UNSEEN_ERRORS
from discovery.report.prose import format_estimate, joined
from discovery.scale import LABEL

_UNCORRECTED = (
    "These are a model's raw counts, uncorrected and with no interval. They can be far from what "
    "people would find, and even reverse a finding. Do not publish them as shares."
)
_SIMULATED = "These figures rest on simulated annotations, not on people's judgments."
_MOST_DIFFERENCES = 3


def cautions(estimates: Estimates) -> list[str]:
    """Return the warnings that must be shown wherever `estimates` are."""
    sentences = []
    if estimates.simulated:
        sentences.append(_SIMULATED)
    if not estimates.corrected:
        sentences.append(_UNCORRECTED)
    return sentences + estimates.warnings


def summary(estimates: Estimates) -> list[str]:
    """Return the main findings of `estimates`, claiming only what an interval supports."""
    if not estimates.corrected:
        return ["Nobody has answered a random sample yet, so there are only a model's raw counts."]
    findings = [*_overall(estimates), *_commonest(estimates), *_leads(estimates)]
    if not findings:
        answered = counted(estimates.answers, "text")
        return [f"People have answered {answered}, too few for any estimate."]
    return findings


def group_summary(estimates: Estimates) -> Iterator[str]:
    """Yield a sentence on each of the largest clear differences between groups in `estimates`."""
    if not estimates.corrected:
        return
    clear = [gap for gap in estimates.differences if excludes_zero(gap.adjusted_ci)]
    for gap in sorted(clear, key=lambda gap: -abs(gap.value))[:_MOST_DIFFERENCES]:
        points = 100 * abs(gap.value)
        low, high = sorted(100 * abs(bound) for bound in gap.ci)
        more, less = (gap.group, gap.other) if gap.value > 0 else (gap.other, gap.group)
        yield (
            f"On “{estimates.names[gap.question]}”, the share “{gap.share}” is {points:.0f} "
            f"points higher in {more} than in {less} (95% interval {low:.0f} to {high:.0f})."
        )
    if estimates.differences and not clear:
        yield (
            f"No difference by {grouped_by(estimates)} is clear once the number of comparisons is "
            "allowed for. That does not show that there is none."
        )


def group_cautions(estimates: Estimates) -> Iterator[str]:
    """Yield warnings on groups in `estimates` that are too small, incomplete or overlapping."""
    few = [group.name for group in estimates.groups if not group.is_estimated]
    if estimates.corrected and few:
        longer = ", or choose a longer --period" if estimates.period not in (None, "year") else ""
        yield (
            f"Too few answers for an estimate in {listing(few)}: people answered fewer than "
            f"{FEWEST_ANSWERS} texts there. Have another round answered{longer}."
        )
    if estimates.ungrouped:
        texts = counted(estimates.ungrouped, "text")
        yield f"No group has the {texts} whose `{estimates.by}` is empty."
    if sum(group.texts for group in estimates.groups) > estimates.texts - estimates.ungrouped:
        yield "A text with copies in several groups counts once in each."


def methods(estimates: Estimates, *, grouped: bool) -> list[str]:
    """Return the methods sentences for `estimates`, with one on groups if any are `grouped`."""
    sentences = list(estimates.facts)
    if estimates.corrected:
        how = "The means of people's answers have 95% Wilson intervals."
        if estimates.labelled_by:
            how = (
                "The model's shares were corrected by prediction-powered inference with power "
                "tuning (PPI++; Angelopoulos, Duchi and Zrnic, 2023), and a question's shares were "
                "then adjusted to add up. The 95% intervals are Wilson's at the effective sample "
                f"size, allowing for {UNSEEN_ERRORS} more model errors than were seen."
            )
        sentences += [
            how,
            "After three cases or fewer, the lower bound is Poisson's.",
            "The intervals are for the population that the corpus comes from, with no "
            "finite-population correction, and they treat people's answers as true.",
        ]
    if estimates.corrected and grouped:
        sentences.append(
            f"Each group with {FEWEST_ANSWERS} or more answered texts was estimated by itself, and "
            "differences have Newcombe's (1998) intervals."
        )
    return sentences + cautions(estimates)


def grouped_by(estimates: Estimates) -> str:
    """Return what `estimates` are grouped by, such as `ward` or `month of date`."""
    if estimates.period:
        return f"{estimates.period} of {estimates.by}"
    return estimates.by or ""


def excludes_zero(bounds: Interval) -> bool:
    """Return whether the interval `bounds` lies wholly on one side of zero."""
    return bounds.low > 0 or bounds.high < 0


def _overall(estimates: Estimates) -> Iterator[str]:
    if not estimates.steps:
        return
    favor, against = estimates.get(LABEL, FAVOR_SIDE), estimates.get(LABEL, AGAINST_SIDE)
    if favor.ci:
        yield (
            f"Of {counted(estimates.texts, 'text')}, an estimated {_percent(favor)} are in favor "
            f"overall, and {_percent(against)} against."
        )


def _commonest(estimates: Estimates) -> Iterator[str]:
    addressed = [
        row
        for row in estimates.estimates
        if row.share == ADDRESSED and row.group is None and row.ci
    ]
    highest = max(addressed, key=lambda row: row.value or 0, default=None)
    if highest is not None and highest.value:
        name, share = estimates.names[highest.question], _percent(highest)
        yield f"The dimension with the highest estimate is “{name}”, which {share} address."


def _leads(estimates: Estimates) -> Iterator[str]:
    """Yield a sentence on which side leads on each dimension, if that was estimated."""
    intervals = {
        f"“{estimates.names[row.question]}”": row.ci
        for row in estimates.sides
        if row.share == LEAD and row.group is None and row.question != LABEL and row.ci
    }
    favor = [name for name, bounds in intervals.items() if bounds.low > 0.5]
    against = [name for name, bounds in intervals.items() if bounds.high < 0.5]
    clauses = []
    if favor:
        clauses.append(f"the side in favor leads on {joined(favor)}")
    if against:
        clauses.append(f"the side against leads on {joined(against)}")
    if clauses:
        dimensions = len(estimates.names) - 1
        is_open = len(favor) + len(against) < dimensions
        rest = "; elsewhere the sample cannot tell" if is_open else ""
        yield f"Among texts that take a side, {', and '.join(clauses)}{rest}."
    elif intervals:
        yield "On no dimension can the sample tell which side leads."


def _percent(figure: ShareFigure) -> str:
    assert figure.value is not None
    assert figure.ci
    return format_estimate(figure.value, figure.ci, "z.0%" if figure.ci.low >= 0.02 else "z.1%")

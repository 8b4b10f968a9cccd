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


def cautions(found: Estimates) -> list[str]:
    """What a reader must not miss."""
    return [
        *[_SIMULATED] * found.simulated,
        *[_UNCORRECTED] * (not found.corrected),
        *found.warnings,
    ]


def summary(found: Estimates) -> list[str]:
    """It claims only what an interval bears out."""
    if not found.corrected:
        return ["Nobody has answered a random sample yet, so there are only a model's raw counts."]
    return [*_overall(found), *_commonest(found), *_leads(found)] or [
        f"People have answered {counted(found.answers, 'text')}, too few for any estimate."
    ]


def group_summary(found: Estimates) -> Iterator[str]:
    if not found.corrected:
        return
    clear = [d for d in found.differences if excludes_zero(d.adjusted_ci)]
    for d in sorted(clear, key=lambda d: -abs(d.value))[:_MOST_DIFFERENCES]:
        low, high = sorted(100 * abs(end) for end in d.ci)
        more, less = (d.group, d.other) if d.value > 0 else (d.other, d.group)
        yield (
            f"On “{found.names[d.question]}”, the share “{d.share}” is {100 * abs(d.value):.0f} "
            f"points higher in {more} than in {less} (95% interval {low:.0f} to {high:.0f})."
        )
    if found.differences and not clear:
        yield (
            f"No difference by {grouped_by(found)} is clear once the number of comparisons is "
            "allowed for. That does not show that there is none."
        )


def group_cautions(found: Estimates) -> Iterator[str]:
    if found.corrected and (few := [g.name for g in found.groups if not g.is_estimated]):
        longer = ", or choose a longer --period" if found.period not in (None, "year") else ""
        yield (
            f"Too few answers for an estimate in {listing(few)}: people answered fewer than "
            f"{FEWEST_ANSWERS} texts there. Have another round answered{longer}."
        )
    if found.ungrouped:
        yield f"No group has the {counted(found.ungrouped, 'text')} whose `{found.by}` is empty."
    if sum(group.texts for group in found.groups) > found.texts - found.ungrouped:
        yield "A text with copies in several groups counts once in each."


def methods(found: Estimates, *, grouped: bool) -> list[str]:
    said = [*found.facts]
    if found.corrected:
        how = "The means of people's answers have 95% Wilson intervals."
        if found.labelled_by:
            how = (
                "The model's shares were corrected by prediction-powered inference with power "
                "tuning (PPI++; Angelopoulos, Duchi and Zrnic, 2023), and a question's shares were "
                "then adjusted to add up. The 95% intervals are Wilson's at the effective sample "
                f"size, allowing for {UNSEEN_ERRORS} more model errors than were seen."
            )
        said += [
            how,
            "After three cases or fewer, the lower bound is Poisson's.",
            "The intervals are for the population that the corpus comes from, with no "
            "finite-population correction, and they treat people's answers as true.",
        ]
    if found.corrected and grouped:
        said.append(
            f"Each group with {FEWEST_ANSWERS} or more answered texts was estimated by itself, and "
            "differences have Newcombe's (1998) intervals."
        )
    return [*said, *cautions(found)]


def grouped_by(found: Estimates) -> str:
    return f"{found.period} of {found.by}" if found.period else found.by or ""


def excludes_zero(bounds: Interval) -> bool:
    return bounds.low > 0 or bounds.high < 0


def _overall(found: Estimates) -> Iterator[str]:
    if found.steps and (favor := found.get(LABEL, FAVOR_SIDE)).ci:
        against = found.get(LABEL, AGAINST_SIDE)
        yield (
            f"Of {counted(found.texts, 'text')}, an estimated {_said(favor)} are in favor overall, "
            f"and {_said(against)} against."
        )


def _commonest(found: Estimates) -> Iterator[str]:
    shares = [e for e in found.estimates if e.share == ADDRESSED and e.group is None and e.ci]
    if shares and (most := max(shares, key=lambda e: e.value or 0)).value:
        name = found.names[most.question]
        yield f"The dimension with the highest estimate is “{name}”, which {_said(most)} address."


def _leads(found: Estimates) -> Iterator[str]:
    leads = {
        f"“{found.names[e.question]}”": e.ci
        for e in found.sides
        if e.share == LEAD and e.group is None and e.question != LABEL and e.ci
    }
    sides = {
        "in favor": [name for name, bounds in leads.items() if bounds.low > 0.5],
        "against": [name for name, bounds in leads.items() if bounds.high < 0.5],
    }
    if won := [
        f"the side {side} leads on {joined(names)}" for side, names in sides.items() if names
    ]:
        is_open = sum(map(len, sides.values())) < len(found.names) - 1
        rest = "; elsewhere the sample cannot tell" if is_open else ""
        yield f"Among texts that take a side, {', and '.join(won)}{rest}."
    elif leads:
        yield "On no dimension can the sample tell which side leads."


def _said(figure: ShareFigure) -> str:
    assert figure.value is not None
    assert figure.ci
    return format_estimate(figure.value, figure.ci, "z.0%" if figure.ci.low >= 0.02 else "z.1%")

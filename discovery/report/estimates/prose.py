"""The cautions, headings and methods that go with the estimates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from discovery.agreement.figures import Interval
from discovery.errors import about_targets, counted, listing
from discovery.estimation.results import FEWEST_ANSWERS, Estimates, ShareFigure
from discovery.estimation.shares import UNSEEN_ERRORS
from discovery.estimation.targets import Comparison
from discovery.report.prose import attributed, format_estimate

_UNCORRECTED = (
    "These are a model's raw counts, uncorrected and with no interval. They can be far from what "
    "people would find, and even reverse a finding. Do not publish them as shares."
)
_SIMULATED = "These figures rest on simulated annotations, not on people's judgments."


def cautions(estimates: Estimates) -> list[str]:
    """Return the warnings that must be shown wherever `estimates` are."""
    sentences = []
    if estimates.simulated:
        sentences.append(_SIMULATED)
    if not estimates.corrected:
        sentences.append(_UNCORRECTED)
    return sentences + estimates.warnings


def group_cautions(estimates: Estimates) -> Iterator[str]:
    """Yield warnings on groups in `estimates` that are too small, incomplete or overlapping."""
    few = [group.name for group in estimates.groups if not group.is_estimated]
    if estimates.corrected and few:
        longer = ", or choose a longer --period" if estimates.period not in (None, "year") else ""
        yield (
            f"Too few answers for an estimate in {listing(few)}: people answered fewer than "
            f"{FEWEST_ANSWERS} texts there. Have another round answered{longer}."
        )
    for reason, names in _groups_without_estimate(estimates).items():
        yield f"No estimate in {listing(names)}: {reason}."
    if estimates.ungrouped:
        texts = counted(estimates.ungrouped, estimates.unit)
        yield f"No group has the {texts} whose `{estimates.by}` is empty."
    in_groups = sum(group.texts for group in estimates.groups)
    if estimates.unit == "text" and in_groups > estimates.texts - estimates.ungrouped:
        yield "A text with copies in several groups counts once in each."
    if estimates.trend and not estimates.trends:
        yield (
            f"There is no trend over `{estimates.trend}`: it needs people's answers on "
            f"{FEWEST_ANSWERS} or more random texts, of different dates."
        )


def methods(estimates: Estimates, splits: Sequence[Estimates]) -> list[str]:
    """Return the methods sentences for the whole corpus's `estimates` and for its `splits`."""
    sentences = list(estimates.facts)
    if estimates.corrected:
        sentences += [*_share_methods(estimates), *_split_methods(splits)]
    return sentences + cautions(estimates)


def comparison_methods(comparison: Comparison) -> list[str]:
    """Return the methods sentences for a `comparison` of targets."""
    sentences = ["Each target was estimated by itself."]
    if comparison.differences:
        sentences.append(
            "Targets were compared on the overall label and on any dimension with the same id in "
            "their codebooks, with Newcombe's (1998) intervals and Bonferroni's correction for "
            f"{counted(len(comparison.differences), 'difference')}."
        )
    of_targets = about_targets({own.target: own.warnings for own in comparison.targets})
    sentences += [warning for warning in comparison.warnings if warning not in of_targets]
    return sentences + attributed({own.target: methods(own, []) for own in comparison.targets})


def units(estimates: Estimates, *, counting: bool = False) -> str:
    """Return what `estimates` are shares of, such as `rows` or, with `counting`, `600 rows`."""
    noun = (
        "distinct text"
        if estimates.unit == "text"
        else "weighted row"
        if estimates.weight
        else "row"
    )
    if counting:
        return counted(estimates.texts if estimates.unit == "text" else estimates.rows or 0, noun)
    return f"{noun}s"


def split_title(estimates: Estimates) -> str:
    """Return a heading for the groups and trends in `estimates`."""
    if estimates.options and estimates.options.new:
        return "The newest batch, beside the earlier texts"
    parts = [f"by {grouped_by(estimates)}"] if estimates.by else []
    if estimates.options and estimates.options.trend:
        parts.append(f"trends over {estimates.trend}")
    if estimates.adjust:
        parts.append(f"at a fixed mix of {estimates.adjust}")
    title = ", ".join(parts)
    return title[:1].upper() + title[1:]


def grouped_by(estimates: Estimates) -> str:
    """Return what `estimates` are grouped by, such as `ward` or `month of date`."""
    if estimates.period:
        return f"{estimates.period} of {estimates.by}"
    return estimates.by or ""


def excludes_zero(bounds: Interval) -> bool:
    """Return whether the interval `bounds` lies wholly on one side of zero."""
    return bounds.low > 0 or bounds.high < 0


def percent(figure: ShareFigure) -> str:
    """Return `figure` in percent with its interval, or without one if it has none."""
    if figure.value is None or not figure.ci:
        return "no estimate" if figure.value is None else f"{figure.value:.0%}"
    return format_estimate(figure.value, figure.ci, "z.0%" if figure.ci.low >= 0.02 else "z.1%")


def brief(figure: ShareFigure) -> str:
    """Return `figure` as `percent` does, where it is already known what the interval is."""
    return percent(figure).replace("95% interval ", "")


def _groups_without_estimate(estimates: Estimates) -> dict[str, list[str]]:
    """Return the groups that have enough answers and yet no estimate at all, by the reason."""
    reasons = defaultdict(list)
    for group in estimates.groups:
        own = [row for row in estimates.estimates if row.group == group.name]
        if group.is_estimated and not any(row.ci for row in own):
            reasons[own[0].reason or ""].append(group.name)
    return reasons


def _share_methods(estimates: Estimates) -> Iterator[str]:
    if estimates.labelled_by:
        yield (
            "The model's shares were corrected by prediction-powered inference with power "
            "tuning (PPI++; Angelopoulos, Duchi and Zrnic, 2023), and a question's shares were "
            "then adjusted to add up. The 95% intervals are Wilson's at the effective sample "
            f"size, allowing for {UNSEEN_ERRORS} more model errors than were seen."
        )
    else:
        yield "The means of people's answers have 95% Wilson intervals."
    if estimates.guided:
        yield "Each answer was weighted by the inverse of its text's chance of being drawn (Hájek)."
    if estimates.cluster:
        yield "The intervals allow for clusters of rows, by a sandwich variance."
    yield "After three cases or fewer, the lower bound is Poisson's."
    yield (
        "The intervals are for the population that the corpus comes from, with no "
        "finite-population correction, and they treat people's answers as true."
    )


def _split_methods(splits: Sequence[Estimates]) -> Iterator[str]:
    if any(split.by for split in splits):
        yield (
            f"Each group with {FEWEST_ANSWERS} or more answered texts was estimated by itself, and "
            "differences have Newcombe's (1998) intervals."
        )
    if any(split.trends for split in splits):
        yield (
            "Trends are slopes of linear regressions on the date, corrected in the same way "
            "(Egami, Hinck, Stewart and Wei, 2023), with sandwich errors."
        )
    if any(split.adjust for split in splits):
        yield (
            "To hold a column's mix fixed, groups were reweighted to their pooled mix, and a "
            "trend's regression was given an intercept for each of the column's values."
        )

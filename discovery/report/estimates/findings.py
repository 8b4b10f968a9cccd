"""What the estimates say: the commonest dimensions, and then what differs or changes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from discovery.errors import counted
from discovery.estimation.results import (
    ADDRESSED,
    LEAD,
    Estimates,
    GroupDifference,
    ShareEstimate,
    Trend,
    TypicalText,
)
from discovery.estimation.targets import TARGET, Comparison
from discovery.report.estimates.prose import brief, excludes_zero, grouped_by, percent, units
from discovery.report.prose import joined
from discovery.scale import LABEL

_MOST_DIMENSIONS = 5
_MOST_CHANGES = 8

_Change = TypeVar("_Change", Trend, GroupDifference)


class Side(NamedTuple):
    """One side of a dimension: its `name`, its `pole` in words, its `share` and a `quotation`."""

    name: str
    pole: str
    share: ShareEstimate
    quotation: TypicalText | None


class Theme(NamedTuple):
    """A dimension, the share that addresses it, and its sides, the larger first."""

    name: str
    addressed: ShareEstimate
    sides: list[Side]
    has_clear_lead: bool


def themes(estimates: Estimates) -> list[Theme]:
    """Return the most addressed dimensions of `estimates`, the commonest first."""
    found = []
    for addressed in _by_share(estimates)[:_MOST_DIMENSIONS]:
        question, sides = addressed.question, []
        for side in estimates.steps:
            own = (
                text for text in estimates.typical if (text.question, text.side) == (question, side)
            )
            pole = estimates.poles.get(question, {}).get(side, side)
            sides.append(Side(side, pole, estimates.get(question, side), next(own, None)))
        sides.sort(key=lambda side: -(side.share.value or 0))
        lead = estimates.get(question, LEAD).ci if sides else None
        is_clear = lead is not None and not lead.low <= 0.5 <= lead.high
        found.append(Theme(estimates.names[question], addressed, sides, is_clear))
    return found


def headline(estimates: Estimates) -> list[str]:
    """Return the overall stance and the commonest dimensions of `estimates` in a few sentences."""
    if not estimates.corrected:
        return ["Nobody has answered a random sample yet, so there are only a model's raw counts."]
    sentences = []
    if estimates.steps:
        favor, against = (estimates.get(LABEL, side) for side in estimates.steps)
        if favor.ci:
            sentences.append(
                f"Of the corpus's {units(estimates, counting=True)}, an estimated {percent(favor)} "
                f"are in favor overall, and {percent(against)} against."
            )
    if found := themes(estimates):
        named = [f"“{theme.name}” ({theme.addressed.value:.0%})" for theme in found[:3]]
        lead = "The highest estimates are for" if len(named) > 1 else "The highest estimate is for"
        sentences.append(f"{lead} {joined(named)}.")
    answered = counted(estimates.answers, "text")
    return sentences or [f"People have answered {answered}, too few for any estimate."]


def comparison_headline(comparison: Comparison) -> list[str]:
    """Return what the targets of `comparison` have in common, and where they differ most."""
    if not comparison.corrected:
        return headline(comparison)
    shared = comparison.on_shared_questions()
    compared = dict.fromkeys(gap.question for gap in shared.differences)
    names = ["the overall label" if q == LABEL else f"“{shared.names[q]}”" for q in compared]
    sentence = "The targets have no estimates that can be compared."
    if names:
        sentence = f"The targets are compared on {joined(names)}."
    if shared.names.keys() <= {LABEL}:
        sentence += " No dimension has the same id in two codebooks."
    return [sentence, *(changes(shared)[:1] or changes_left_out(shared))]


def theme_sentence(theme: Theme) -> str:
    """Return `theme` in one sentence, with each side in its pole's words."""
    sides = [f"{brief(side.share)} say “{side.pole.rstrip('.')}”" for side in theme.sides]
    return f"{theme.name}: {'; '.join([f'{brief(theme.addressed)} address it', *sides])}."


def themes_left_out(estimates: Estimates) -> Iterator[str]:
    """Yield a sentence on the dimensions of `estimates` that `themes` does not return."""
    shown = {row.question for row in _by_share(estimates)[:_MOST_DIMENSIONS]}
    others = [name for id_, name in estimates.names.items() if id_ not in {LABEL, *shown}]
    if shown and others:
        yield (
            f"Left out here, with a lower estimate or none: {joined([f'“{n}”' for n in others])}. "
            "The tables have them."
        )


def uncovered(estimates: Estimates, splits: Sequence[Estimates]) -> str:
    """Return what share of `estimates` addresses no dimension, and of a new batch in `splits`."""
    if not (estimates.uncovered and estimates.uncovered[0].ci):
        return ""
    sentence = f"Of all {units(estimates)}, {percent(estimates.uncovered[0])} address no dimension"
    batches = [
        f"{percent(row)} among the {row.group}"
        for split in splits
        if split.options and split.options.new
        for row in split.uncovered
        if row.group and row.ci
    ]
    return f"{sentence}: {joined(batches)}." if len(batches) > 1 else f"{sentence}."


def changes(estimates: Estimates) -> list[str]:
    """Return a sentence on each of the clearest trends and differences in a split's `estimates`."""
    trends, differences = _clear_changes(estimates)
    sentences = [_trend_sentence(estimates, trend) for trend in trends]
    sentences += [_difference_sentence(estimates, gap) for gap in differences]
    return sentences[:_MOST_CHANGES]


def changes_left_out(estimates: Estimates) -> Iterator[str]:
    """Yield sentences on what `changes` leaves out of a split's `estimates`."""
    trends, differences = _clear_changes(estimates)
    if (more := len(trends) + len(differences) - _MOST_CHANGES) > 0:
        yield f"Left out here, and in the tables: {counted(more, 'more clear finding')}."
    if estimates.shifted and not estimates.adjust:
        columns = joined([f"`{column}`" for column in estimates.shifted])
        yield f"The whole corpus's changes are left out here, as the mix of {columns} shifts."
    tested = []
    if estimates.trends and not trends:
        tested.append(f"trend over {estimates.trend}")
    if estimates.differences and not (differences or trends):
        tested.append(f"difference by {grouped_by(estimates)}")
    if tested and not (estimates.shifted and not estimates.adjust):
        yield (
            f"No {' and no '.join(tested)} is clear once the number of comparisons is allowed for. "
            "That does not show that there is none."
        )
    elif trends or differences:
        kind = "difference" if estimates.by == TARGET else "change"
        yield f"No other {kind} is clear once the number of comparisons is allowed for."


def _by_share(estimates: Estimates) -> list[ShareEstimate]:
    rows = [r for r in estimates.estimates if r.share == ADDRESSED and r.group is None and r.ci]
    return sorted((row for row in rows if row.value), key=lambda row: -(row.value or 0))


def _clear_changes(estimates: Estimates) -> tuple[list[Trend], list[GroupDifference]]:
    """Return the clear trends and differences worth a sentence, the most telling first.

    A change that a shifting mix may explain gets none. Nor does a step between two periods if a
    trend tells of it.
    """
    is_doubtful = bool(estimates.shifted) and not estimates.adjust
    trends = [trend for trend in estimates.trends if trend.group or not is_doubtful]
    trends = _without_repeats(estimates, sorted(trends, key=lambda trend: -abs(trend.slope)))
    differences = sorted(
        estimates.differences, key=lambda gap: (gap.question == LABEL, -abs(gap.value))
    )
    if estimates.period:
        told = {trend.question for trend in trends}
        differences = [gap for gap in differences if gap.question not in told and not is_doubtful]
    differences = _without_repeats(estimates, differences)
    # Each pair of groups gets its turn before any gets a second.
    turns: Counter[tuple[str, str]] = Counter()
    turn_of = {}
    for gap in differences:
        turns[gap.group, gap.other] += 1
        turn_of[gap] = turns[gap.group, gap.other]
    return trends, sorted(differences, key=turn_of.__getitem__)


def _without_repeats(estimates: Estimates, found: Sequence[_Change]) -> list[_Change]:
    """Return the clear ones of `found`. Where a side is clear, its question's other shares go."""

    def subject(change: _Change) -> tuple[str | None, ...]:
        return change.question, change.group, getattr(change, "other", None)

    clear = [change for change in found if excludes_zero(change.adjusted_ci)]
    sided = {subject(change) for change in clear if _side(estimates, change.share)}
    return [c for c in clear if _side(estimates, c.share) or subject(c) not in sided]


def _side(estimates: Estimates, share: str) -> str | None:
    """Return the side that `share` is the whole of, if any."""
    return next((s for s, steps in estimates.steps.items() if share == s or [share] == steps), None)


def _subject(estimates: Estimates, question: str, share: str) -> str:
    """Return a share in its pole's own words, as the start of a sentence."""
    name, side = estimates.names[question], _side(estimates, share)
    if question == LABEL:
        return f"The share “{share}” overall"
    if side and question in estimates.poles:
        return f"{name}: the share that says “{estimates.poles[question][side].rstrip('.')}”"
    return f"{name}: the share " + ("that addresses it" if share == ADDRESSED else f"“{share}”")


def _trend_sentence(estimates: Estimates, trend: Trend) -> str:
    low, high = sorted(100 * abs(bound) for bound in trend.ci)
    moved = "rose" if trend.slope > 0 else "fell"
    where = f" in {trend.group}" if trend.group else ""
    return (
        f"{_subject(estimates, trend.question, trend.share)} {moved}"
        f"{where} from {trend.start:.0%} to {trend.end:.0%} between {trend.first[:7]} and "
        f"{trend.last[:7]}, by {100 * abs(trend.slope):.1f} points a year (95% interval {low:.1f} "
        f"to {high:.1f})."
    )


def _difference_sentence(estimates: Estimates, gap: GroupDifference) -> str:
    groups = (gap.group, gap.other)
    shares = gap.shares or [estimates.get(gap.question, gap.share, g).value or 0 for g in groups]
    where = "for" if estimates.by == TARGET else "in"
    less, more = (
        f"{share:.0%} {where} {group}" for share, group in sorted(zip(shares, groups, strict=True))
    )
    low, high = sorted(100 * abs(bound) for bound in gap.ci)
    return (
        f"{_subject(estimates, gap.question, gap.share)} is {more} and {less}, "
        f"{100 * abs(gap.value):.0f} points apart (95% interval {low:.0f} to {high:.0f})."
    )

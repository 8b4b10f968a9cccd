"""The estimates as rows of text, for the terminal, the page, LaTeX and Markdown alike."""

from discovery.agreement.figures import Interval, Undefined
from discovery.estimation.results import LEAD, Estimates, GroupDifference, ShareFigure
from discovery.report.agreement.tables import Table
from discovery.report.estimates.prose import cautions, excludes_zero, grouped_by

_MOST_DIFFERENCES = 12
_MOST_PAIRS = 10
_NARROW = 0.05
_LEAD = (
    f"“{LEAD.capitalize()}” is of the texts that take a side, and every other share of all texts."
)
_WORTH = "Model worth: the further answers that would give people alone this precision."


def overview_table(found: Estimates) -> Table:
    """A row for each question."""
    shares = [*dict.fromkeys(share for q in reversed(found.names) for share in _across(found, q))]
    header = ["Question", *map(_capital, shares)]
    table = Table(
        f"What the corpus says, {_unit(found)}", header, legend=[_LEAD] * bool(found.steps)
    )
    for question, name in found.names.items():
        own = _across(found, question)
        table.add(
            name, *(_with_interval(found.get(question, s)) if s in own else "" for s in shares)
        )
    return table


def shares_table(found: Estimates, group: str | None = None) -> Table:
    """With people alone and the model alone beside each estimate."""
    has_both = found.corrected and found.labelled_by is not None
    header = ["Estimate", "Answers"] if found.corrected else ["Percent", "Texts"]
    title = "Every share of the corpus" if group is None else f"{found.by}: {group}"
    table = Table(
        f"{title}, {_unit(found)}",
        ["Question", "Share", *header, *["People alone", "Model alone", "Model worth"] * has_both],
        left=2,
        legend=[*[_LEAD] * bool(found.steps), *[_WORTH] * has_both],
    )
    for question, name in found.names.items():
        for number, share in enumerate(found.shares(question)):
            f = found.get(question, share, group)
            count = f.answers if found.corrected else f.model_count
            cells: list[str | float] = [_with_interval(f), "" if count is None else count]
            if has_both:
                alone = _both(f.people_only, f.people_only_ci)
                cells += [alone, _percent(f.model_only), "" if f.worth is None else f"+{f.worth:,}"]
            table.add("" if number else name, share, *cells)
    return table


def group_table(found: Estimates, question: str) -> Table:
    shares = _across(found, question)
    table = Table(
        f"{found.names[question]} by {grouped_by(found)}, {_unit(found)}",
        [found.by or "", "Texts", "Answers", *map(_capital, shares)],
    )
    for group in found.groups:
        figures = (found.get(question, share, group.name) for share in shares)
        table.add(group.name, group.texts, group.answers, *map(_with_interval, figures))
    return table


def differences_table(found: Estimates) -> Table | None:
    """All of them for two groups. For more, the first of those that stand out."""
    if not found.differences:
        return None
    shown = found.differences
    if len({(d.group, d.other) for d in shown}) > 1:
        shown = sorted((d for d in shown if excludes_zero(d.ci)), key=_weakness)[:_MOST_DIFFERENCES]
    table = Table(
        f"Differences by {grouped_by(found)}, in percentage points",
        ["Question", "Share", "Group", "Minus", "Difference", "95% CI", "Adjusted CI"],
        left=4,
        legend=[
            "Differences whose 95% interval leaves out zero: "
            f"{sum(excludes_zero(d.ci) for d in found.differences):,} of "
            f"{len(found.differences):,}. Chance "
            "alone does that to up to one in twenty. The adjusted intervals allow for it "
            "(Bonferroni), so go by them unless you chose the comparison beforehand. "
            "The CSV file has them all."
        ],
    )
    for d in shown:
        names = found.names[d.question], d.share, d.group, d.other
        table.add(
            *names,
            "+" * (d.value > 0) + _percent(d.value, d.ci),
            _interval(d.ci),
            _interval(d.adjusted_ci),
        )
    return table


def pairs_table(found: Estimates) -> Table | None:
    if not (pairs := [pair for pair in found.pairs if pair.together.value][:_MOST_PAIRS]):
        return None
    table = Table(
        f"Dimensions that come together, {_unit(found)}",
        ["Dimension", "With", "Together", "If unrelated", *["In conflict"] * bool(found.steps)],
        left=2,
        legend=[
            "If unrelated: the product of the two shares. In conflict: in favor on one and against "
            "on the other."
        ],
    )
    for pair in pairs:
        table.add(
            *(found.names[question] for question in pair.questions),
            *(_with_interval(pair.together), _percent(pair.if_unrelated)),
            *([_with_interval(pair.conflict)] if pair.conflict else []),
        )
    return table


def publishable_tables(found: Estimates) -> list[Table]:
    """These leave the page behind, so each takes the cautions along."""
    tables = [overview_table(found), shares_table(found), pairs_table(found)]
    if found.by:
        tables = [*(group_table(found, q) for q in found.names), differences_table(found)]
    kept = [table for table in tables if table and table.rows]
    for table in kept:
        table.legend += cautions(found)
    return kept


def _across(found: Estimates, question: str) -> list[str]:
    """The shares that get a column. A side stands for its steps, for want of width."""
    steps = {step for own in found.steps.values() for step in own if found.has_degrees}
    return [share for share in found.shares(question) if share not in steps]


def _capital(share: str) -> str:
    return share[:1].upper() + share[1:]


def _unit(found: Estimates) -> str:
    if found.corrected:
        return "in percent of texts, with 95% intervals"
    return "as a model's uncorrected counts, in percent of texts"


def _weakness(difference: GroupDifference) -> float:
    """How near to zero the interval reaches, beside the difference itself."""
    return -min(map(abs, difference.ci)) / abs(difference.value)


def _with_interval(figure: ShareFigure) -> str | Undefined:
    if figure.value is None:
        return Undefined(figure.reason or "")
    return _both(figure.value, figure.ci)


def _both(share: float | None, bounds: Interval | None) -> str:
    return f"{_percent(share, bounds)} {_interval(bounds)}".strip()


def _interval(bounds: Interval | None) -> str:
    return f"[{_percent(bounds.low, bounds)}, {_percent(bounds.high, bounds)}]" if bounds else ""


def _percent(share: float | None, bounds: Interval | None = None) -> str:
    """To two digits, unless the interval is narrow enough to be worth a third."""
    if share is None:
        return ""
    is_fine = abs(share) < 0.0995 or (bounds is not None and bounds.high - bounds.low < _NARROW)
    return f"{100 * share:z.{int(is_fine and share != 0)}f}"

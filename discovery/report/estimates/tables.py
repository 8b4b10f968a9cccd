"""The tables of the estimates."""

from discovery.agreement.figures import Interval, Undefined
from discovery.estimation.results import ADDRESSED, LEAD, Estimates, GroupDifference, ShareFigure
from discovery.estimation.targets import TARGET
from discovery.report.estimates.prose import cautions, excludes_zero, grouped_by, units
from discovery.report.tables import ReportTable, TableCell
from discovery.scale import LABEL

_MOST_DIFFERENCES = 12
_MOST_PAIRS = 10
_NARROW = 0.05  # an interval narrower than this is printed with a decimal
_LEAD_NOTE = f"“{LEAD.capitalize()}” is of those that take a side, and every other share of all."
_WORTH_NOTE = "Model worth: the further answers that would give people alone this precision."


def overview_table(estimates: Estimates) -> ReportTable:
    """Return a table of `estimates` with a row for each question and a column for each share."""
    # The label comes first and lacks a share for "addressed", so the dimensions set the order.
    every_share = [
        share
        for question in reversed(estimates.names)
        for share in _column_shares(estimates, question)
    ]
    shares = list(dict.fromkeys(every_share))
    table = ReportTable(
        f"What the corpus says, {_unit(estimates)}", ["Question", *map(_capital, shares)]
    )
    if estimates.steps:
        table.legend.append(_LEAD_NOTE)
    for question, name in estimates.names.items():
        cells = {
            share: _figure_cell(estimates.get(question, share))
            for share in _column_shares(estimates, question)
        }
        table.add(name, *[cells.get(share, "") for share in shares])
    return table


def poles_table(estimates: Estimates) -> ReportTable | None:
    """Return what each side means on each dimension of `estimates`, or None if that is unknown."""
    table = ReportTable("What the sides mean", ["Dimension", "In favor", "Against"], left=3)
    for question, poles in estimates.poles.items():
        if question != LABEL:
            table.add(estimates.names[question], *poles.values())
    return table if table.rows else None


def shares_table(estimates: Estimates, group: str | None = None) -> ReportTable:
    """Tabulate every share, beside what people alone and the model alone would give.

    Args:
        estimates: The estimates to show.
        group: A group's name. By default, the whole corpus.

    Returns:
        A table with a row for each question and share.
    """
    has_both = estimates.corrected and estimates.labelled_by is not None
    title = "Every share of the corpus" if group is None else f"{estimates.by}: {group}"
    header = ["Question", "Share"]
    header += ["Estimate", "Answers"] if estimates.corrected else ["Percent", "Texts"]
    legend = [_LEAD_NOTE] if estimates.steps else []
    if has_both:
        header += ["People alone", "Model alone", "Model worth"]
        legend.append(_WORTH_NOTE)
    table = ReportTable(f"{title}, {_unit(estimates)}", header, left=2, legend=legend)
    for question, name in estimates.names.items():
        for number, share in enumerate(estimates.shares(question)):
            figure = estimates.get(question, share, group)
            count = figure.answers if estimates.corrected else figure.model_count
            row: list[TableCell] = [name if number == 0 else "", share, _figure_cell(figure)]
            row.append("" if count is None else count)
            if has_both:
                row += [
                    _with_interval(figure.people_only, figure.people_only_ci),
                    _percent(figure.model_only),
                    "" if figure.worth is None else f"+{figure.worth:,}",
                ]
            table.add(*row)
    return table


def group_table(estimates: Estimates, question: str) -> ReportTable:
    """Return a table of the shares of `question`, with a row for each group in `estimates`."""
    shares = _column_shares(estimates, question)
    title = f"{estimates.names[question]} by {grouped_by(estimates)}{_mix(estimates)}"
    table = ReportTable(
        f"{title}, {_unit(estimates)}",
        [
            "Target" if estimates.by == TARGET else estimates.by or "",
            "Texts" if estimates.unit == "text" else "Rows",
            "Answers",
            *map(_capital, shares),
        ],
    )
    for group in estimates.groups:
        # Targets may have different questions and categories.
        keys = [(question, share, group.name) for share in shares]
        if any(estimates.has(*key) for key in keys):
            cells = [
                _figure_cell(estimates.get(*key)) if estimates.has(*key) else "" for key in keys
            ]
            size = group.texts if estimates.unit == "text" else group.rows or 0
            table.add(group.name, size, group.answers, *cells)
    return table


def differences_table(estimates: Estimates) -> ReportTable | None:
    """Tabulate the differences between groups.

    Args:
        estimates: Estimates by group.

    Returns:
        Every difference if two groups are compared, and the clearest few if more are. None if no
        groups are compared.
    """
    differences = estimates.differences
    if not differences:
        return None
    clear = [difference for difference in differences if excludes_zero(difference.ci)]
    shown = differences
    if len({(difference.group, difference.other) for difference in differences}) > 1:
        shown = sorted(clear, key=_clarity, reverse=True)[:_MOST_DIFFERENCES]
    table = ReportTable(
        f"Differences by {grouped_by(estimates)}{_mix(estimates)}, in points, "
        f"for shares of {units(estimates)}",
        ["Question", "Share", "Group", "Minus", "Difference", "95% CI", "Adjusted CI"],
        left=4,
        legend=[
            "Differences whose 95% interval leaves out zero: "
            f"{len(clear):,} of {len(differences):,}. Chance alone does that to up to one in "
            "twenty. The adjusted intervals allow for it (Bonferroni), so go by them unless you "
            "chose the comparison beforehand. The CSV file has them all."
        ],
    )
    for difference in shown:
        table.add(
            estimates.names[difference.question],
            difference.share,
            difference.group,
            difference.other,
            _signed(difference.value, difference.ci),
            _interval(difference.ci),
            _interval(difference.adjusted_ci),
        )
    return table


def trends_table(estimates: Estimates) -> ReportTable | None:
    """Return a table of the trends in `estimates`, or None if there are none."""
    if not estimates.trends:
        return None
    has_groups = any(trend.group for trend in estimates.trends)
    names = ["Question", "Share", "Group"] if has_groups else ["Question", "Share"]
    mix = f", at a fixed mix of {estimates.adjust}" if estimates.adjust else ""
    table = ReportTable(
        f"Trends over {estimates.trend}{mix}, in points a year, for shares of {units(estimates)}",
        [*names, "Slope", "95% CI", "Adjusted CI", "From", "To"],
        left=len(names),
        legend=[
            "From, To: the straight line's share on the first and the last date. The adjusted "
            f"intervals allow for all {len(estimates.trends):,} trends (Bonferroni), so go by them "
            "unless you chose the share beforehand."
        ],
    )
    for question, name in estimates.names.items():
        for share in _column_shares(estimates, question):
            for trend in estimates.trends:
                if (trend.question, trend.share) == (question, share):
                    group = [trend.group or "all"] if has_groups else []
                    slope = [
                        _signed(trend.slope, trend.ci),
                        _interval(trend.ci),
                        _interval(trend.adjusted_ci),
                    ]
                    table.add(
                        name, share, *group, *slope, _percent(trend.start), _percent(trend.end)
                    )
    return table


def pairs_table(estimates: Estimates) -> ReportTable | None:
    """Return the dimensions in `estimates` that come together most often, or None if none do."""
    pairs = [pair for pair in estimates.pairs if pair.together.value][:_MOST_PAIRS]
    if not pairs:
        return None
    header = ["Dimension", "With", "Together", "If unrelated"]
    if estimates.steps:
        header.append("In conflict")
    table = ReportTable(
        f"Dimensions that come together, {_unit(estimates)}",
        header,
        left=2,
        legend=[
            "If unrelated: the product of the two shares. In conflict: in favor on one and against "
            "on the other."
        ],
    )
    for pair in pairs:
        row: list[TableCell] = [estimates.names[question] for question in pair.questions]
        row += [_figure_cell(pair.together), _percent(pair.if_unrelated)]
        if pair.conflict is not None:
            row.append(_figure_cell(pair.conflict))
        table.add(*row)
    return table


def publishable_tables(estimates: Estimates) -> list[ReportTable]:
    """Return the tables of `estimates` to publish. Each repeats the cautions as notes."""
    tables: list[ReportTable | None]
    if estimates.options:
        tables = [group_table(estimates, question) for question in estimates.names]
        tables += [trends_table(estimates), differences_table(estimates)]
    else:
        tables = [
            overview_table(estimates),
            poles_table(estimates),
            shares_table(estimates),
            pairs_table(estimates),
        ]
    kept = [table for table in tables if table and table.rows]
    for table in kept:
        table.legend += cautions(estimates)
    return kept


def _column_shares(estimates: Estimates, question: str) -> list[str]:
    """Return the shares that get a column. To save width, a side replaces its steps."""
    if any(steps == [side] for side, steps in estimates.steps.items()):  # targets' scales differ
        sides = [] if question == LABEL else [ADDRESSED]
        return [*sides, *estimates.steps, LEAD]
    steps = {step for own in estimates.steps.values() for step in own if estimates.has_degrees}
    return [share for share in estimates.shares(question) if share not in steps]


def _capital(share: str) -> str:
    return share[:1].upper() + share[1:]


def _unit(estimates: Estimates) -> str:
    if estimates.corrected:
        return f"in percent of {units(estimates)}, with 95% intervals"
    return f"as a model's uncorrected counts, in percent of {units(estimates)}"


def _mix(estimates: Estimates) -> str:
    """Return the words that say that the groups of `estimates` are at a fixed mix, if they are."""
    options = estimates.options
    if options and options.adjust and options.adjust not in options.by:
        return f" at a fixed mix of {options.adjust}"
    return ""


def _signed(change: float, bounds: Interval) -> str:
    return ("+" if change > 0 else "") + _percent(change, bounds)


def _clarity(difference: GroupDifference) -> float:
    """Return the interval's distance from zero, as a fraction of the difference."""
    return min(abs(bound) for bound in difference.ci) / abs(difference.value)


def _figure_cell(figure: ShareFigure) -> str | Undefined:
    if figure.value is None:
        return Undefined(figure.reason or "")
    return _with_interval(figure.value, figure.ci)


def _with_interval(share: float | None, bounds: Interval | None) -> str:
    return f"{_percent(share, bounds)} {_interval(bounds)}".strip()


def _interval(bounds: Interval | None) -> str:
    return f"[{_percent(bounds.low, bounds)}, {_percent(bounds.high, bounds)}]" if bounds else ""


def _percent(share: float | None, bounds: Interval | None = None) -> str:
    """Format a share in percent, with a decimal if it is under 10% or its interval is narrow."""
    if share is None:
        return ""
    is_small = abs(share) < 0.0995
    is_narrow = bounds is not None and bounds.high - bounds.low < _NARROW
    decimals = 1 if share != 0 and (is_small or is_narrow) else 0
    return f"{100 * share:z.{decimals}f}"

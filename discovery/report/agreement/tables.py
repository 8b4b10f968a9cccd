"""The tables of the agreement report."""

import math
from collections.abc import Mapping, Sequence

from discovery.agreement.figures import Undefined, defined
from discovery.agreement.questions import BasicAgreement, DimensionAgreement
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement
from discovery.answers.annotator_checks import Conduct
from discovery.errors import about_targets, counted
from discovery.report.prose import KINDS_OF_TEXT, PERCENT, format_p, joined
from discovery.report.tables import ReportTable, TableCell

_MOST_DIMENSIONS_ACROSS = 6
_MOST_ROWS = 40


def publishable_tables(result: Agreement) -> list[ReportTable]:
    """Return the tables of `result` to publish. Each repeats its targets' disclosures as notes."""
    tables = []
    if has_dimensions(result):
        for table in (paper_table(result), loss_table(result), matched_table(result)):
            tables.append(_with_disclosures(table, result.targets))
    for target in result.targets:
        tables.append(_with_disclosures(question_table(target), [target]))
    return tables


def has_dimensions(result: Agreement) -> bool:
    """Return whether any target in `result` has dimensions."""
    return any(target.dimensions for target in result.targets)


def fits_across(result: Agreement) -> bool:
    """Return whether `paper_table` has room for a column for each dimension in `result`."""
    return all(len(target.dimensions) <= _MOST_DIMENSIONS_ACROSS for target in result.targets)


def describe_size(target: TargetAgreement) -> str:
    """Return the size of `target` in words, as in `120 texts, 3 annotators`."""
    return f"{counted(target.n_items, 'text')}, {counted(target.n_annotators, 'annotator')}"


def describe_categories(target: TargetAgreement) -> str:
    """Return the categories of `target` and their source, as in `favor, against; declared`."""
    source = "inferred from the answers" if target.categories_inferred else "declared"
    if target.ordered:
        source += ", in order"
    return f"{', '.join(target.categories)}; {source}"


def paper_table(result: Agreement) -> ReportTable:
    """Return the paper's Table 3 for `result`. With many dimensions, each question gets a row."""
    title = f"Observed agreement and Gwet's {result.coefficient}"
    if any(target.ordered for target in result.targets):
        title += ", with quadratic weights on ordered categories"
    about = "Each question's agreement, as the paper lays it out. Dim avg is the average dimension."
    table = ReportTable(title, header=[], left=2, in_paper=3, about=about)
    if fits_across(result):
        _fill_across(table, result)
    else:
        _fill_down(table, result)
    return table


def loss_table(result: Agreement) -> ReportTable:
    """Return the paper's Table 4: the loss and the retention of each target in `result`."""
    table = ReportTable(
        "Projection loss and retention, ranked",
        [
            "Target",
            f"Label {result.coefficient}",
            "Dim avg",
            "Min dim",
            "Loss",
            "95% CI",
            "Retention",
            "95% CI",
        ],
        in_paper=4,
        about="Loss is agreement on the average dimension (Dim avg) minus agreement on the label. "
        "Retention is the share of the dimensions' agreement that the label keeps. Min dim is the "
        "dimension with the least agreement.",
    )
    for target in result.ranked:
        figures = (
            target.label.gwet,
            target.dimension_mean,
            target.dimension_min,
            target.loss,
            target.loss_ci,
        )
        cells = [table.text(figure) for figure in figures]
        cells += [table.text(target.retention, PERCENT), table.text(target.retention_ci, PERCENT)]
        table.add(target.target, *cells)
    return table


def matched_table(result: Agreement) -> ReportTable:
    """Return the table of the matched loss and the weighting test for each target in `result`."""
    table = ReportTable(
        "Matched loss and the weighting test",
        [
            "Target",
            f"In {result.coefficient}",
            "95% CI",
            "In observed",
            "95% CI",
            "Weighting p",
            "Texts",
        ],
        about="Checks on the cause. A loss that vanishes here may come from passing over hard "
        "dimensions with N/A, or from one-sided answers. A weighting p of 0.05 or less shows that "
        "annotators weigh the dimensions differently; a larger one does not show that they do not.",
        legend=[
            "Matched loss compares each dimension with the label only where the same annotator "
            "answered that dimension. Texts: conflicting texts with split labels, which the "
            "weighting test uses."
        ],
    )
    for target in result.ranked:
        table.add(
            target.target,
            target.matched_loss,
            target.matched_loss_ci,
            target.matched_observed_loss,
            target.matched_observed_loss_ci,
            format_p(target.weighting.p) if defined(target.weighting.p) else target.weighting.p,
            target.weighting.texts,
        )
    return table


def question_table(target: TargetAgreement) -> ReportTable:
    """Return the table of the coefficients on each question of `target`."""
    coefficient = target.coefficient.upper()
    count = len(target.categories)
    categories = "1 category" if count == 1 else f"{count} categories"
    others = ["Ordinal alpha", "Exact", "AC1"] if target.ordered else ["Kappa", "Alpha"]
    table = ReportTable(
        f"{target.target}: {describe_size(target)}, {categories} ({describe_categories(target)})",
        ["Question", "Texts", "Observed", coefficient, "95% CI", "SE", *others],
        about="Observed is the share of pairs of annotators who gave the same answer. "
        f"{coefficient} allows for agreeing by luck, and 95% CI is the range in which "
        "its true value is likely to lie. The other columns are for comparing with other studies.",
        legend=["Texts: those with two answers or more, N/A aside, on which agreement rests."],
    )
    if target.ordered:
        table.legend.append(
            "Observed and AC2 give a near miss partial credit, by quadratic weights. Exact and AC1 "
            "count only equal answers."
        )
    for question in target.questions:
        row: list[TableCell] = [
            question.name,
            question.n_paired,
            question.uncorrected,
            question.gwet,
            question.gwet_ci,
        ]
        if target.ordered:
            row += [question.ac2_se, question.alpha_ordinal, question.observed, question.ac1]
        else:
            row += [question.ac1_se, question.kappa, question.alpha]
        table.add(*row)
    return table


def usage_table(target: TargetAgreement) -> ReportTable:
    """Return the table of how often each question of `target` was answered, and with what."""
    table = ReportTable(
        "What the figures rest on",
        [
            "Question",
            "Commonest answer",
            "Skipped or blank",
            "Addressed",
            "Observed on whether addressed",
            "AC1 on whether addressed",
            f"Label {target.coefficient.upper()} where answered",
        ],
        left=2,
        about="Agreement comes easily where nearly every answer is the same, and says little where "
        "few texts address a dimension. Addressed is the share of answers other than N/A. The "
        "last column is the label's agreement among those who answered that dimension.",
    )
    for question in target.questions:
        commonest = f"{joined(question.commonest, 'or')}, " if question.commonest else ""
        commonest += table.text(question.commonest_share, PERCENT)
        row: list[TableCell] = [question.name, commonest, question.n_missing]
        if isinstance(question, DimensionAgreement):
            row.append(table.text(question.addressed_share, PERCENT))
            if isinstance(question.addressed, BasicAgreement):
                row += [question.addressed.observed, question.addressed.ac1]
            else:
                row += [question.addressed, question.addressed]  # both are undefined
            row.append(question.matched_label.gwet)
        else:
            row += ["", "", "", ""]
        table.add(*row)
    return table


def conflict_table(target: TargetAgreement) -> ReportTable | None:
    """Return the label agreement of `target` by kind of text, or None if that is undefined."""
    conflict = target.conflict
    if isinstance(conflict, Undefined):
        return None
    table = ReportTable(
        "Label agreement by kind of text",
        ["Dimensions", "Texts", "Labelled twice", "Observed", target.coefficient.upper(), "95% CI"],
        about=f"{KINDS_OF_TEXT} This table only describes: labels agree less on conflicting texts "
        "even when everyone weighs the dimensions alike.",
        legend=[f"Unclassified: {counted(conflict.unclassified, 'text')}."],
    )
    for kind, texts, label in (
        ("Conflicting", conflict.conflicting, conflict.label_on_conflicting),
        ("Consistent", conflict.consistent, conflict.label_on_consistent),
    ):
        table.add(kind, texts, label.n_paired, label.uncorrected, label.gwet, label.gwet_ci)
    return table


def leaning_table(target: TargetAgreement) -> ReportTable | None:
    """Return who leans on which dimension of `target`, or None if nobody is found to."""
    table = ReportTable(
        "Who leans on which dimension",
        ["Annotator", "Leans on", "Texts", "Label follows it", "Others' labels follow it"],
        left=2,
        about="On texts with split labels where that dimension pulls against the others: how often "
        "this annotator's label went its way, and how often everyone else's did.",
    )
    names = {dimension.question: dimension.name for dimension in target.dimensions}
    for leaning in target.weighting.leanings:
        table.add(
            leaning.annotator,
            names[leaning.dimension],
            leaning.texts,
            table.text(leaning.followed, PERCENT),
            table.text(leaning.others_followed, PERCENT),
        )
    return table if table.rows else None


def annotator_table(target: TargetAgreement) -> ReportTable:
    """Return the agreement of each annotator of `target` with the others, the lowest first."""
    coefficient = target.coefficient.upper()
    header = ["Annotator", "Texts", "Observed, label", f"Label {coefficient} without them"]
    if target.dimensions:
        header += ["Observed, dimensions", "Loss without them"]
    table = ReportTable(
        "Each annotator against the others",
        header,
        about="Observed is how often they gave the same answer as another annotator. The lowest "
        "comes first. The columns “without them” show how much hangs on one person.",
        legend=_ranking_notes(target, len(target.annotators), "annotators.csv"),
    )
    ranked = sorted(target.annotators, key=lambda person: _undefined_last(person.label_observed))
    for person in ranked[:_MOST_ROWS]:
        without = person.label_ac2_without if target.ordered else person.label_ac1_without
        row: list[TableCell] = [person.annotator, person.texts, person.label_observed, without]
        if target.dimensions:
            row += [person.dimension_observed, person.loss_without]
        table.add(*row)
    return table


def pair_table(target: TargetAgreement) -> ReportTable | None:
    """Return the agreement of each pair of annotators of `target`, or None if there is no pair."""
    if not target.pairs:
        return None
    header = ["Pair", "Texts", "Observed, label"]
    if target.dimensions:
        header.append("Observed, dimensions")
    notes = _ranking_notes(target, len(target.pairs), "pairs.csv")
    unlisted = math.comb(target.n_annotators, 2) - len(target.pairs)
    if unlisted:
        notes.append(f"Not listed: {counted(unlisted, 'pair')} with too few texts in common.")
    table = ReportTable("Each pair of annotators", header, legend=notes)
    ranked = sorted(target.pairs, key=lambda pair: _undefined_last(pair.label_observed))
    for pair in ranked[:_MOST_ROWS]:
        row: list[TableCell] = [" and ".join(pair.annotators), pair.texts, pair.label_observed]
        if target.dimensions:
            row.append(pair.dimension_observed)
        table.add(*row)
    return table


def conduct_table(everyone: Sequence[Conduct], excluded: Mapping[str, str]) -> ReportTable:
    """Return the checks and pace of `everyone`, with the `excluded` and then the flagged first."""
    table = ReportTable(
        "Attention checks, pace and exclusions",
        ["Annotator", "Excluded because", "Texts", "Checks failed", "Median seconds", "Too fast"],
        left=2,
        legend=["Too fast: texts that were answered faster than they can be read."],
    )
    ranked = sorted(everyone, key=lambda one: (one.annotator not in excluded, not any(one.flags())))
    for person in ranked:
        table.add(
            person.annotator,
            excluded.get(person.annotator, ""),
            person.texts,
            f"{person.failed_checks} of {person.checks}" if person.checks else "",
            "" if person.median_seconds is None else f"{person.median_seconds:.1f}",
            f"{person.rushed} of {person.timed}" if person.timed else "",
        )
    return table


def _with_disclosures(table: ReportTable, targets: Sequence[TargetAgreement]) -> ReportTable:
    table.legend += about_targets({target.target: target.disclosures for target in targets})
    return table


def _fill_across(table: ReportTable, result: Agreement) -> None:
    """Give `table` a column for each dimension, as the paper does."""
    width = max(len(target.dimensions) for target in result.targets)
    numbered = [f"D{i + 1}" for i in range(width)]
    table.header = ["", "Target", "Label", *numbered, "Dim avg"]
    for target in result.targets:
        observed = [question.uncorrected for question in target.questions]
        blanks = [""] * (width - len(target.dimensions))
        table.add("Observed", target.target, *observed, *blanks, target.dimension_observed)
    for target in result.targets:
        gwet = [question.gwet for question in target.questions]
        blanks = [""] * (width - len(target.dimensions))
        table.add(target.coefficient.upper(), target.target, *gwet, *blanks, target.dimension_mean)
        names = [dimension.name for dimension in target.dimensions]
        if names != numbered[: len(names)]:
            key = [f"{short} = {name}" for short, name in zip(numbered, names, strict=False)]
            table.legend.append(f"{target.target}: {'; '.join(key)}.")


def _fill_down(table: ReportTable, result: Agreement) -> None:
    """Give `table` a row for each question."""
    table.header = ["Target", "Question", "Observed", result.coefficient]
    for target in result.targets:
        for question in target.questions:
            table.add(target.target, question.name, question.uncorrected, question.gwet)
        table.add(target.target, "Dim avg", target.dimension_observed, target.dimension_mean)


def _undefined_last(figure: float) -> float:
    return math.inf if isinstance(figure, Undefined) else figure


def _ranking_notes(target: TargetAgreement, rows: int, file: str) -> list[str]:
    """Return the notes for a table of annotators or pairs, whose `rows` are all in `file`."""
    notes = []
    if rows > _MOST_ROWS:
        notes.append(f"The lowest {_MOST_ROWS} of {rows:,}. All are in report/{file}.")
    if target.ordered:
        notes.append("Observed counts only equal answers here.")
    return notes

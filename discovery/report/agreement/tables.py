"""The report's tables as rows of text, for the terminal, the page, LaTeX and Markdown alike."""

from discovery.agreement.figures import defined
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement
from discovery.errors import counted
from discovery.report.prose import PERCENT, format_p
from discovery.report.tables import ReportTable

MOST_DIMENSIONS_ACROSS = 6
Table = ReportTable


def publishable_tables(result: Agreement) -> list[Table]:
    """These leave the report behind, so each takes its targets' disclosures along."""
    shared = [paper_table, loss_table, matched_table] if has_dimensions(result) else []
    found = [(make(result), result.targets) for make in shared]
    found += [(question_table(t), (t,)) for t in result.targets]
    for table, targets in found:
        table.legend += [f"{t.target}: {text}" for t in targets for text in t.disclosures]
    return [table for table, _ in found]


def has_dimensions(result: Agreement) -> bool:
    return any(t.dimensions for t in result.targets)


def fits_across(result: Agreement) -> bool:
    """Whether Table 3 has room for a column per dimension."""
    return all(len(t.dimensions) <= MOST_DIMENSIONS_ACROSS for t in result.targets)


def describe_size(t: TargetAgreement) -> str:
    return f"{counted(t.n_items, 'text')}, {counted(t.n_annotators, 'annotator')}"


def describe_design(t: TargetAgreement) -> str:
    how = "inferred from the answers" if t.categories_inferred else "declared"
    q = len(t.categories)
    return (
        f"{describe_size(t)}, {q} {'category' if q == 1 else 'categories'} "
        f"({', '.join(t.categories)}; {how}{', in order' * t.ordered})"
    )


def paper_table(result: Agreement) -> Table:
    """The paper's Table 3, turned on its side if there are many dimensions."""
    name = result.coefficient
    title = f"Observed agreement and Gwet's {name}"
    if any(t.ordered for t in result.targets):
        title += ", with quadratic weights on ordered categories"
    about = "The same figures, laid out as the paper has them. Dim avg is the average dimension."
    if not fits_across(result):
        table = Table(
            title, ["Target", "Question", "Observed", name], left=2, in_paper=3, about=about
        )
        for t in result.targets:
            for q in t.questions:
                table.add(t.target, q.name, q.uncorrected, q.gwet)
            table.add(t.target, "Dim avg", t.dimension_observed, t.dimension_mean)
        return table

    width = max(len(t.dimensions) for t in result.targets)
    numbered = [f"D{i + 1}" for i in range(width)]
    table = Table(
        title, ["", "Target", "Label", *numbered, "Dim avg"], left=2, in_paper=3, about=about
    )
    for t in result.targets:
        blanks = [""] * (width - len(t.dimensions))
        observed = (q.uncorrected for q in t.questions)
        table.add("Observed", t.target, *observed, *blanks, t.dimension_observed)
    for t in result.targets:
        blanks = [""] * (width - len(t.dimensions))
        table.add(
            t.coefficient.upper(),
            t.target,
            *(q.gwet for q in t.questions),
            *blanks,
            t.dimension_mean,
        )
        names = list(zip(numbered, (d.name for d in t.dimensions), strict=False))
        if any(short != name for short, name in names):
            table.legend.append(f"{t.target}: {'; '.join(map(' = '.join, names))}.")
    return table


def loss_table(result: Agreement) -> Table:
    table = Table(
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
    for t in result.ranked:
        figures = (t.label.gwet, t.dimension_mean, t.dimension_min, t.loss, t.loss_ci)
        cells = [table.text(figure) for figure in figures]
        table.add(
            t.target, *cells, *(table.text(f, PERCENT) for f in (t.retention, t.retention_ci))
        )
    return table


def matched_table(result: Agreement) -> Table:
    table = Table(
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
    for t in result.ranked:
        table.add(
            t.target,
            *(t.matched_loss, t.matched_loss_ci),
            *(t.matched_observed_loss, t.matched_observed_loss_ci),
            format_p(t.weighting.p) if defined(t.weighting.p) else t.weighting.p,
            t.weighting.texts,
        )
    return table


def question_table(t: TargetAgreement) -> Table:
    table = Table(
        f"{t.target}: {describe_design(t)}",
        ["Question", "Texts", "Observed", t.coefficient.upper(), "95% CI", "SE"]
        + (["Ordinal alpha", "Exact", "AC1"] if t.ordered else ["Kappa", "Alpha"]),
        about="Observed is the share of pairs of annotators who gave the same answer. "
        f"{t.coefficient.upper()} allows for agreeing by luck, and 95% CI is the range in which "
        "its true value is likely to lie. The other columns are for comparing with other studies.",
        legend=["Texts: those with two answers or more, N/A aside, on which agreement rests."],
    )
    if t.ordered:
        table.legend.append(
            "Observed and AC2 give a near miss partial credit, by quadratic weights. Exact and AC1 "
            "count only equal answers."
        )
    for q in t.questions:
        nominal, ordinal = (
            (q.ac1_se, q.kappa, q.alpha),
            (q.ac2_se, q.alpha_ordinal, q.observed, q.ac1),
        )
        table.add(
            q.name,
            q.n_paired,
            q.uncorrected,
            q.gwet,
            q.gwet_ci,
            *(ordinal if t.ordered else nominal),
        )
    return table

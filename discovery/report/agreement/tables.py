"""The report's tables as rows of text, for the terminal, the page, LaTeX and Markdown alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from discovery.agreement.figures import Interval, Undefined, defined
from discovery.agreement.results import Agreement
from discovery.agreement.target import TargetAgreement
from discovery.errors import counted
from discovery.report.agreement.numbers import COEFFICIENT, PERCENT, interval, p_value

MOST_DIMENSIONS_ACROSS = 6
_LETTERS_ACROSS_A_PHONE = 40

Cell = str | int | float | Interval


@dataclass
class Table:
    title: str
    header: Sequence[str]
    left: int = 1
    """How many columns hold words. The others hold figures."""
    in_paper: int | None = None
    """The number of the paper's table that this one follows."""
    about: str = ""
    """How to read it, for the page. What must travel with the table is its `legend`."""
    legend: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)

    @property
    def heading(self) -> str:
        return f"{self.title} (the paper's Table {self.in_paper})" if self.in_paper else self.title

    @property
    def notes(self) -> list[str]:
        undefined = (f"{self._mark(why)}: undefined, as {why}." for why in self.reasons)
        return [*self.legend, *undefined]

    @property
    def fits_a_phone(self) -> bool:
        """Words can wrap, and figures cannot."""

        def width(column: int) -> int:
            cells = [row[column] for row in self.rows]
            wrapped = [self.header[column], *(cells if column < self.left else ())]
            pieces = [*" ".join(wrapped).split(), *(() if column < self.left else cells)]
            return 2 + max(map(len, pieces), default=0)

        return sum(map(width, range(len(self.header)))) <= _LETTERS_ACROSS_A_PHONE

    def add(self, *cells: Cell) -> None:
        self.rows.append([self.text(cell) for cell in cells])

    def text(self, cell: Cell, style: str = COEFFICIENT) -> str:
        match cell:
            case Undefined():
                if cell.reason not in self.reasons:
                    self.reasons.append(cell.reason)
                return self._mark(cell.reason)
            case Interval():
                return interval(cell, style)
            case float():
                return f"{cell:{style}}"
            case int():
                return f"{cell:,}"
        return cell

    def _mark(self, reason: str) -> str:
        return f"n.d.({chr(ord('a') + self.reasons.index(reason))})"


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
            p_value(t.weighting.p) if defined(t.weighting.p) else t.weighting.p,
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

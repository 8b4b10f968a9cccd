"""The tables and sentences on one target that only the page has."""

from discovery.agreement.figures import Undefined, defined
from discovery.agreement.questions import BasicAgreement, DimensionAgreement
from discovery.agreement.target import TargetAgreement
from discovery.errors import counted
from discovery.report.agreement.tables import Table
from discovery.report.prose import KINDS_OF_TEXT as KINDS_OF_TEXT
from discovery.report.prose import PERCENT, joined
from discovery.report.tables import TableCell

MOST_ROWS = 40
_EXACT = ["Observed counts only equal answers here."]


def filter_sentence(t: TargetAgreement) -> str:
    found = t.majority_filter
    sentence = (
        f"Keeping only texts on which {found.threshold:{PERCENT}} of the labels agree, as stance "
        f"benchmarks often do, would discard {found.discarded:,} of the "
        f"{counted(found.texts, 'text')} with two labels or more."
    )
    if found.discarded and defined(found.discarded_conflicting):
        sentence += (
            f" Conflicting texts make up {found.discarded_conflicting:,} of those, and "
            f"{found.kept_conflicting:,} of the {found.texts - found.discarded:,} kept."
        )
    if t.dimensions and isinstance(t.conflict, Undefined):
        sentence += f" Conflict figures are left out: {t.conflict.reason}."
    return sentence


def usage_table(t: TargetAgreement) -> Table:
    table = Table(
        "What the figures rest on",
        [
            *("Question", "Commonest answer", "Skipped or blank"),
            *("Addressed", "Observed on whether addressed", "AC1 on whether addressed"),
            f"Label {t.coefficient.upper()} where answered",
        ],
        left=2,
        about="Agreement comes easily where nearly every answer is the same, and says little where "
        "few texts address a dimension. Addressed is the share of answers other than N/A. The "
        "last column is the label's agreement among those who answered that dimension.",
    )
    for q in t.questions:
        commonest = f"{joined(q.commonest, 'or')}, " if q.commonest else ""
        commonest += table.text(q.commonest_share, PERCENT)
        row: list[TableCell] = [q.name, commonest, q.n_missing]
        if isinstance(q, DimensionAgreement):
            whether = q.addressed
            both = (
                (whether.observed, whether.ac1)
                if isinstance(whether, BasicAgreement)
                else [whether] * 2
            )
            row += [table.text(q.addressed_share, PERCENT), *both, q.matched_label.gwet]
        table.add(*row, *[""] * (len(table.header) - len(row)))
    return table


def conflict_table(t: TargetAgreement) -> Table | None:
    if isinstance(c := t.conflict, Undefined):
        return None
    table = Table(
        "Label agreement by kind of text",
        ["Dimensions", "Texts", "Labelled twice", "Observed", t.coefficient.upper(), "95% CI"],
        about=f"{KINDS_OF_TEXT} This table only describes: labels agree less on conflicting texts "
        "even when everyone weighs the dimensions alike.",
        legend=[f"Unclassified: {counted(c.unclassified, 'text')}."],
    )
    for kind, texts, label in (
        ("Conflicting", c.conflicting, c.label_on_conflicting),
        ("Consistent", c.consistent, c.label_on_consistent),
    ):
        table.add(kind, texts, label.n_paired, label.uncorrected, label.gwet, label.gwet_ci)
    return table


def leaning_table(t: TargetAgreement) -> Table | None:
    table = Table(
        "Who leans on which dimension",
        ["Annotator", "Leans on", "Texts", "Label follows it", "Others' labels follow it"],
        left=2,
        about="On texts with split labels where that dimension pulls against the others: how often "
        "this annotator's label went its way, and how often everyone else's did.",
    )
    names = {d.question: d.name for d in t.dimensions}
    for lean in t.weighting.leanings:
        shares = (table.text(share, PERCENT) for share in (lean.followed, lean.others_followed))
        table.add(lean.annotator, names[lean.dimension], lean.texts, *shares)
    return table if table.rows else None


def annotator_table(t: TargetAgreement) -> Table:
    more = ["Observed, dimensions", "Loss without them"] if t.dimensions else []
    table = Table(
        "Each annotator against the others",
        [
            "Annotator",
            "Texts",
            "Observed, label",
            f"Label {t.coefficient.upper()} without them",
            *more,
        ],
        about="Observed is how often they gave the same answer as another annotator. The lowest "
        "comes first. The columns “without them” show how much hangs on one person.",
        legend=_cut_short(len(t.annotators), "annotators.csv") + _EXACT * t.ordered,
    )
    for a in sorted(t.annotators, key=lambda a: _lowest_first(a.label_observed))[:MOST_ROWS]:
        extra = (a.dimension_observed, a.loss_without) if more else ()
        without = a.label_ac2_without if t.ordered else a.label_ac1_without
        table.add(a.annotator, a.texts, a.label_observed, without, *extra)
    return table


def pair_table(t: TargetAgreement) -> Table | None:
    more = ["Observed, dimensions"] if t.dimensions else []
    table = Table(
        "Each pair of annotators",
        ["Pair", "Texts", "Observed, label", *more],
        legend=_cut_short(len(t.pairs), "pairs.csv") + _EXACT * t.ordered,
    )
    if few := t.n_annotators * (t.n_annotators - 1) // 2 - len(t.pairs):
        table.legend.append(f"Not listed: {counted(few, 'pair')} with too few texts in common.")
    for pair in sorted(t.pairs, key=lambda pair: _lowest_first(pair.label_observed))[:MOST_ROWS]:
        extra = (pair.dimension_observed,) if more else ()
        table.add(" and ".join(pair.annotators), pair.texts, pair.label_observed, *extra)
    return table if table.rows else None


def _lowest_first(figure: float) -> float:
    return float("inf") if isinstance(figure, Undefined) else figure


def _cut_short(rows: int, file: str) -> list[str]:
    return [f"The lowest {MOST_ROWS} of {rows:,}. All are in report/{file}."] * (rows > MOST_ROWS)

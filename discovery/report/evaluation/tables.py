"""The tables of an evaluation, for the terminal and for the report."""

from collections.abc import Iterator, Mapping, Sequence

from discovery.agreement.figures import Interval, Undefined, stored_interval, stored_value
from discovery.errors import counted
from discovery.evaluation.results import (
    NO_LABEL,
    AltTest,
    Evaluation,
    Score,
    ScoreDifference,
    Scores,
    SystemScores,
)
from discovery.report.prose import KINDS_OF_TEXT, PERCENT, joined
from discovery.report.tables import ReportTable, TableCell
from discovery.scale import LABEL

NO_LABEL_SHOWN = "no single label"
_MOST_COLUMNS = 7
_MOST_MISSED_NAMED = 3
# The heading of each measure.
_F1 = {"macro_f1": "Macro F1", "f_avg": "F_avg", "steps_off": "Steps off"}
_DISTANCES = {"jensen_shannon": "JS distance", "brier": "Brier", "cross_entropy": "Cross-entropy"}
_DIMENSION = {"addressed": "Agree: addressed", "direction": "Agree: direction"}


def confusion_table(system: SystemScores) -> ReportTable:
    """Return the confusion matrix of `system`, or a list of its filled cells if it is too wide."""
    title = "Its label against the annotators'"
    rows = system.confusion
    columns = list(rows)
    if any(row[NO_LABEL] for row in rows.values()):
        columns.append(NO_LABEL)
    if len(columns) > _MOST_COLUMNS:
        table = ReportTable(title, ["Annotators say", "It says", "Texts"], left=2)
        for gold, row in rows.items():
            for name in columns:
                if row[name]:
                    table.add(gold, name or NO_LABEL_SHOWN, row[name])
        return table
    headings = [f"It says {name or NO_LABEL_SHOWN}" for name in columns]
    table = ReportTable(title, ["Annotators say", *headings, "Texts"])
    for gold, row in rows.items():
        counts = [row[name] for name in columns]
        table.add(gold, *counts, sum(row.values()))
    return table


def class_table(system: SystemScores) -> ReportTable:
    """Return the recall, precision and F1 of `system` on each label."""
    table = ReportTable(
        "Each label",
        ["Label", "Texts", "Recall", "Precision", "F1"],
        about="Recall is the share of a label's texts that the system finds. Precision is how "
        "often it is right when it gives that label. F1 is high only if both are. In brackets are "
        "95% intervals.",
    )
    for name, scores in system.classes.items():
        cells = [_cell(table, scores[measure]) for measure in ("recall", "precision", "f1")]
        table.add(name, scores["recall"].texts, *cells)
    return table


def outcome_table(system: SystemScores) -> ReportTable:
    """Return how many texts of each kind `system` gets right and wrong."""
    headings = {"right": "Right", "wrong": "Wrong"}
    if system.outcomes["all"].tied:
        headings["tied"] = "Annotators tied"
    if system.outcomes["all"].unpredicted:
        headings["unpredicted"] = "No prediction"
    kinds = [kind for kind in system.outcomes if kind != "all"]
    header = ["Kind", *headings.values(), "Texts"]
    table = ReportTable("Each kind of text", header, about=KINDS_OF_TEXT if kinds else "")
    for kind in [*kinds, "all"]:
        counts = [getattr(system.outcomes[kind], outcome) for outcome in headings]
        table.add(kind.capitalize(), *counts, sum(counts))
    return table


def f1_table(result: Evaluation) -> ReportTable:
    """Return the F1 scores of the systems in `result`, and their differences."""
    table = _measure_table(
        f"Against {gold_name(result)}",
        [*result.systems, *between_systems(result)],
        part="label",
        headings=_F1,
        about="Macro F1 is the mean of the labels' F1, from 0 to 1. F_avg is the mean for favor "
        "and against alone, as in the SemEval-2016 benchmark. It pays nothing for neutral texts, "
        "and a side that a group lacks counts as 0.",
    )
    table.legend.extend(_f1_legend(result))
    return table


def comparison_tables(result: Evaluation) -> Iterator[ReportTable]:
    """Yield every table that compares the systems of `result` with each other and with people."""
    between = between_systems(result)
    from_person = [d for d in result.differences if d.second == result.person.name]
    yield f1_table(result)
    yield _measure_table(
        "Against all the annotators' labels",
        [*result.systems, *between],
        part="label",
        headings=_DISTANCES,
        about="How far a system's probabilities lie from the way the annotators' votes split, so "
        "lower is better. JS (Jensen-Shannon) distance runs from 0 to 1. Brier, the sum of the "
        "squared differences, runs from 0 to 2. Cross-entropy punishes confident mistakes most. A "
        "bare label is taken as probability 1, and texts on which annotators are tied count here.",
    )
    yield _measure_table(
        "Beside a left-out person",
        [*result.systems, result.person, *from_person],
        part="left_out",
        headings=_F1 | {"jensen_shannon": "JS distance"},
        about="Each annotator is left out in turn, and person and system are both held against the "
        "others. F1 leaves out the cases where those are tied, so compare within this table only.",
    )
    if any(system.dimensions for system in result.systems):
        yield _measure_table(
            "On the dimensions",
            [*result.systems, result.person, *between],
            part="dimensions",
            headings=_DIMENSION,
            about="The share of pairs with an annotator that agree on whether the text addresses "
            "the dimension and, where both say that it does, on the answer.",
            dimension_names=result.dimensions,
        )
    yield _alt_test_table(result)


def between_systems(result: Evaluation) -> list[ScoreDifference]:
    """Return the differences of `result` that are between two systems, not with a person."""
    return [d for d in result.differences if d.second != result.person.name]


def gold_name(result: Evaluation) -> str:
    """Return the words for the gold label of `result`, such as `the majority label`."""
    consensus = "the median label" if result.scale == "ordinal" else "the majority label"
    return f"the ruling, or else {consensus}" if result.rulings else consensus


def mostly_missed(system: SystemScores, question: str) -> str:
    """Return words for the answers to `question` that `system` mostly misses; "" if none."""
    rows = system.confusion if question == LABEL else system.dimension_confusion.get(question, {})
    sizes = {name: sum(row.values()) for name, row in rows.items()}
    missed = [name for name in rows if 2 * rows[name][name] < sizes[name]]
    missed.sort(key=lambda name: rows[name][name] - sizes[name])
    found = [f"{rows[name][name]:,} of {counted(sizes[name], f'{name} text')}" for name in missed]
    return joined(found[:_MOST_MISSED_NAMED]) if found else ""


def _f1_legend(result: Evaluation) -> Iterator[str]:
    texts = counted(result.texts["all"], "labelled text")
    if strata := [f"{n:,} {name}" for name, n in result.texts.items() if name != "all"]:
        texts += f": {', '.join(strata)}"
    yield (
        f"{texts}. Left out of F1 because the annotators are tied: {result.ties['all']:,}. In "
        "brackets: 95% bootstrap intervals over texts; differences are paired."
    )
    if result.scale == "ordinal":
        yield (
            "Macro F1 asks for the exact step, and F_avg for the side. Steps off is the mean "
            "distance from the gold step, so lower is better."
        )
    for system in result.systems:
        if system.missing:
            yield f"{system.name} has no prediction for {counted(len(system.missing), 'text')}."
        if tied := system.tied_probabilities:
            yield f"{system.name} ties for its top label on {counted(tied, 'text')}: each a miss."


def _measure_table(
    title: str,
    systems: Sequence[Scores],
    *,
    part: str,
    headings: Mapping[str, str],
    about: str,
    dimension_names: Mapping[str, str] | None = None,
) -> ReportTable:
    """Return a table with a row for each system and group, and a column for each measure in use.

    The groups are the dimensions if there are `dimension_names`, and else the strata with texts.
    """
    rows: list[tuple[str, str, dict[str, Score]]] = []
    for system in systems:
        for group, scores in getattr(system, part).items():
            if dimension_names:
                rows.append((system.name, dimension_names[group], scores))
            elif any(score.texts for score in scores.values()):
                rows.append((system.name, group, scores))
    measures = [name for name in headings if any(name in scores for _, _, scores in rows)]
    header = ["System", "Dimension" if dimension_names else "Kind of text", "Texts"]
    header += [headings[measure] for measure in measures]
    table = ReportTable(title, header, left=2, about=about)
    for name, group, scores in rows:
        cells = [_cell(table, scores.get(measure)) for measure in measures]
        table.add(name, group, scores[measures[0]].texts, *cells)
    return table


def _cell(table: ReportTable, score: Score | None) -> str:
    if score is None:
        return table.text(Undefined("it needs probabilities"))
    value = table.text(stored_value(score.value, score.value_reason))
    if score.value is None:
        return value
    interval = stored_interval(score.ci, score.ci_reason)
    if isinstance(interval, Interval):
        return f"{value} {table.text(interval)}"
    return f"{value} [{table.text(interval)}]"


def _alt_test_table(result: Evaluation) -> ReportTable:
    table = ReportTable(
        f"Could it stand in for an annotator? (epsilon {result.epsilon})",
        ["System", "Question", "People matched", "As good on", "Verdict"],
        left=2,
        about="The alternative annotator test of Calderon, Reichart and Dror (2025). A system "
        "matches a person if it is shown to trail them by less than epsilon, and passes if it "
        "matches at least half of the people. “As good on” is the share of texts on which it is at "
        "least as near to the others as the person: the average advantage probability.",
    )

    def add(name: str, question: str, test: AltTest, verdict: TableCell) -> None:
        table.add(
            name,
            "Label" if question == LABEL else result.dimensions[question],
            f"{test.replaced} of {len(test.people)}",
            "" if test.advantage is None else table.text(test.advantage, PERCENT),
            verdict,
        )

    for system in result.systems:
        for question, test in system.alt_test.items():
            verdict = _verdict(test)
            if question in system.reversed:
                verdict = "fails: sides reversed"
            elif test.passed and (missed := mostly_missed(system, question)):
                verdict = "passes, with a caveat"
                on = "the label" if question == LABEL else result.dimensions[question]
                table.legend.append(f"Caveat: on {on}, {system.name} finds only {missed}.")
            add(system.name, question, test, verdict)
    if any(system.dimensions for system in result.systems):
        table.about += (
            " A pass that always answering N/A also earns shows only that the dimension is rare."
        )
        for question, test in result.always_na.items():
            add("always N/A", question, test, _verdict(test))
    return table


def _verdict(test: AltTest) -> TableCell:
    if test.passed_reason:
        return Undefined(test.passed_reason)
    return "passes" if test.passed else "fails"

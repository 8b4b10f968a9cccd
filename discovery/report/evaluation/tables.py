"""An evaluation as tables, for the terminal and for the report."""

from collections.abc import Iterator, Sequence

from discovery.agreement.figures import Interval, Undefined
from discovery.errors import counted
from discovery.evaluation.results import NO_LABEL, AltTest, Evaluation, Score, Scores, SystemScores
from discovery.report.agreement.details import KINDS_OF_TEXT
from discovery.report.agreement.numbers import PERCENT
from discovery.report.agreement.tables import Table
from discovery.scale import LABEL

NO_LABEL_SHOWN = "no single label"
_MOST_COLUMNS = 7
_F1 = {"macro_f1": "Macro F1", "f_avg": "F_avg", "steps_off": "Steps off"}
_DISTANCES = {"jensen_shannon": "JS distance", "brier": "Brier", "cross_entropy": "Cross-entropy"}
_DIMENSION = {"addressed": "Agree: addressed", "direction": "Agree: direction"}


def confusion_table(system: SystemScores) -> Table:
    title = "Its label against the annotators'"
    rows = system.confusion
    columns = [*rows, *[NO_LABEL] * bool(sum(row[NO_LABEL] for row in rows.values()))]
    if len(columns) > _MOST_COLUMNS:
        table = Table(title, ["Annotators say", "It says", "Texts"], left=2)
        for gold, row in rows.items():
            for name in filter(row.get, columns):
                table.add(gold, name or NO_LABEL_SHOWN, row[name])
        return table
    header = ["Annotators say", *(f"It says {name or NO_LABEL_SHOWN}" for name in columns), "Texts"]
    table = Table(title, header)
    for gold, row in rows.items():
        table.add(gold, *(row[name] for name in columns), sum(row.values()))
    return table


def class_table(system: SystemScores) -> Table:
    table = Table(
        "Each label",
        ["Label", "Texts", "Recall", "Precision", "F1"],
        about="Recall is the share of a label's texts that the system finds. Precision is how "
        "often it is right when it gives that label. F1 is high only if both are. In brackets are "
        "95% intervals.",
    )
    for name, scores in system.classes.items():
        cells = (_cell(table, scores[measure]) for measure in ("recall", "precision", "f1"))
        table.add(name, scores["recall"].texts, *cells)
    return table


def outcome_table(system: SystemScores) -> Table:
    everything = system.outcomes["all"]
    names = {"right": "Right", "wrong": "Wrong"}
    left_out = {"tied": "Annotators tied", "unpredicted": "No prediction"}
    names |= {key: name for key, name in left_out.items() if getattr(everything, key)}
    about = KINDS_OF_TEXT * (len(system.outcomes) > 1)
    table = Table("Each kind of text", ["Kind", *names.values(), "Texts"], about=about)
    for kind in sorted(system.outcomes, key=lambda kind: kind == "all"):
        counts = [getattr(system.outcomes[kind], key) for key in names]
        table.add(kind.capitalize(), *counts, sum(counts))
    return table


def f1_table(result: Evaluation) -> Table:
    gold = "median" if result.scale == "ordinal" else "majority"
    title = f"Against the {'ruling, or else the ' * bool(result.rulings)}{gold} label"
    table = _table(title, [*result.systems, *_between(result)], "label", _F1, {})
    table.about = (
        "Macro F1 is the mean of the labels' F1, from 0 to 1. F_avg is the mean for favor and "
        "against alone, as in the SemEval-2016 benchmark. It pays nothing for neutral texts, and a "
        "side that a group lacks counts as 0."
    )
    table.legend += _accounts(result)
    return table


def comparison_tables(result: Evaluation) -> Iterator[Table]:
    between = _between(result)
    from_person = [d for d in result.differences if d.second == result.person.name]
    yield f1_table(result)
    yield _table(
        "Against all the annotators' labels",
        [*result.systems, *between],
        *("label", _DISTANCES, {}),
        "How far a system's probabilities lie from the way the annotators' votes split, so lower "
        "is better. JS (Jensen-Shannon) distance runs from 0 to 1. Brier, the sum of the squared "
        "differences, runs from 0 to 2. Cross-entropy punishes confident mistakes most. A bare "
        "label is taken as probability 1, and texts on which annotators are tied count here.",
    )
    yield _table(
        "Beside a left-out person",
        [*result.systems, result.person, *from_person],
        *("left_out", _F1 | {"jensen_shannon": "JS distance"}, {}),
        "Each annotator is left out in turn, and person and system are both held against the "
        "others. F1 leaves out the cases where those are tied, so compare within this table only.",
    )
    if any(system.dimensions for system in result.systems):
        yield _table(
            "On the dimensions",
            [*result.systems, result.person, *between],
            *("dimensions", _DIMENSION, result.dimensions),
            "The share of pairs with an annotator that agree on whether the text addresses the "
            "dimension and, where both say that it does, on the answer.",
        )
    yield _alt_table(result)


def _between(result: Evaluation) -> list[Scores]:
    return [d for d in result.differences if d.second != result.person.name]


def _accounts(result: Evaluation) -> Iterator[str]:
    strata = ", ".join(f"{n:,} {name}" for name, n in result.texts.items() if name != "all")
    yield (
        f"{counted(result.texts['all'], 'labelled text')}{strata and ': '}{strata}. Left out of "
        f"F1 because the annotators are tied: {result.ties['all']:,}. In brackets: 95% bootstrap "
        "intervals over texts; differences are paired."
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


def _table(
    title: str,
    rows: Sequence[Scores],
    part: str,
    measures: dict[str, str],
    group_names: dict[str, str],
    about: str = "",
) -> Table:
    found: list[tuple[str, str, dict[str, Score]]] = [
        (who.name, group, scores)
        for who in rows
        for group, scores in getattr(who, part).items()
        if group_names or any(score.texts for score in scores.values())
    ]
    shown = [name for name in measures if any(name in scores for _, _, scores in found)]
    header = [
        "System",
        "Dimension" if group_names else "Kind of text",
        "Texts",
        *map(measures.get, shown),
    ]
    table = Table(title, [str(name) for name in header], left=2, about=about)
    for name, group, scores in found:
        cells = (_cell(table, scores.get(measure)) for measure in shown)
        table.add(name, group_names.get(group, group), scores[shown[0]].texts, *cells)
    return table


def _cell(table: Table, score: Score | None) -> str:
    if score is None:
        return table.text(Undefined("it needs probabilities"))
    if score.value is None:
        return table.text(Undefined(str(score.value_reason)))
    if not score.ci:
        return f"{table.text(score.value)} [{table.text(Undefined(str(score.ci_reason)))}]"
    return f"{table.text(score.value)} {table.text(Interval(*score.ci))}"


def _alt_table(result: Evaluation) -> Table:
    has_dimensions = any(system.dimensions for system in result.systems)
    table = Table(
        f"Could it stand in for an annotator? (epsilon {result.epsilon})",
        ["System", "Question", "People matched", "As good on", "Verdict"],
        left=2,
        about="The alternative annotator test of Calderon, Reichart and Dror (2025). A system "
        "matches a person if it is shown to trail them by less than epsilon, and passes if it "
        "matches at least half of the people. “As good on” is the share of texts on which it is at "
        "least as near to the others as the person: the average advantage probability."
        + " A pass that always answering N/A also earns shows only that the dimension is rare."
        * has_dimensions,
    )
    tests: list[tuple[str, dict[str, AltTest]]] = [(s.name, s.alt_test) for s in result.systems]
    if has_dimensions:
        tests.append(("always N/A", result.always_na))
    for name, by_question in tests:
        for question, test in by_question.items():
            verdict = "passes" if test.passed else "fails"
            table.add(
                name,
                "Label" if question == LABEL else result.dimensions[question],
                f"{test.replaced} of {len(test.people)}",
                "" if test.advantage is None else table.text(test.advantage, PERCENT),
                Undefined(test.passed_reason) if test.passed_reason else verdict,
            )
    return table

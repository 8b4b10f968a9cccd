"""Read a table of predictions."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from discovery.codebook.model import Codebook
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted, listing
from discovery.evaluation.columns import LABEL_NAMES, Columns, as_answer, find_columns, first_of
from discovery.evaluation.judgments import System
from discovery.files.tables import Origin, Row, Table, is_rounded, read_table
from discovery.names import fold
from discovery.progress import log
from discovery.ratings.layout import flag
from discovery.scale import LABEL

_SUM_TOLERANCE = 0.02  # room for probabilities printed to two places


@dataclass(frozen=True)
class Expected:
    """What the study knows, to read a table by."""

    codebook: Codebook
    texts: Sequence[Text]
    id_column: str | None
    gold: Mapping[str, str]


def read_predictions(origin: Origin, name: str, study: Expected, column: str | None) -> System:
    """One row a text: its id, a label or a probability for each, and any dimensions' answers.

    `column` is that of the predicted label, if the user has named it.
    """
    book = study.codebook
    id_names = ["item", "source_id", *filter(None, [study.id_column]), "id"]
    table = read_table(origin, expect=[*id_names, *LABEL_NAMES, *book.categories])
    table.source.warn()
    key = first_of(table, id_names)
    if key is None:
        raise InputError(
            f"{table.place()}: has no column of ids among {listing(table.columns)}. "
            "Call it `item`, or `id` if it holds the corpus's own ids."
        )
    columns = find_columns(table, book, key, column)
    system = System(name, {question: {} for question in columns.questions})
    rivals: dict[str, dict[str, str | None]] = {rival: {} for rival in columns.rivals}
    problems: list[str] = []
    for item, row in _rows_by_item(table, key, study.texts, problems):
        problems += _read_row(table, row, item, columns, book, system)
        for rival, labels in rivals.items():
            labels[item] = as_answer(row.cells[rival], book.options(LABEL))
    if problems:
        raise InputError.together(problems)
    if LABEL in columns.questions:
        _check_label(table, columns, system, rivals, study)
    read = {key, *columns.questions.values(), *columns.chances}
    if unread := [column for column in table.columns if column not in read]:
        label = columns.questions.get(LABEL)
        chosen = f" The predicted label is in {label!r}." if label and rivals else ""
        log.warning("%s: columns not read: %s.%s", table.place(), listing(unread), chosen)
    return system


def _read_row(
    table: Table, row: Row, item: str, columns: Columns, book: Codebook, system: System
) -> Iterator[str]:
    """Add the row to `system`, and yield what is wrong with it."""
    for question, column in columns.questions.items():
        options = book.options(question)
        if answer := as_answer(row.cells[column], options):
            system.answers[question][item] = answer
        elif row.cells[column].strip():
            yield (
                f"{table.place(row.number, column)}: {row.cells[column]!r} is not an answer. "
                f"Use {listing(options)}."
            )
    if any(map(str.strip, cells := [row.cells[column] for column in columns.chances])):
        try:
            system.probabilities[item] = read_distribution(cells)
        except ValueError:
            yield (
                f"{table.place(row.number)}: {listing(cells)} are not probabilities. Give numbers "
                "from 0 to 1 that add up to 1."
            )


def _check_label(
    table: Table,
    columns: Columns,
    system: System,
    rivals: Mapping[str, Mapping[str, str | None]],
    study: Expected,
) -> None:
    """A column that is merely called `label`, and is nearer to people than the table's other
    labels or its probabilities, may be the gold."""
    labels, column = system.answers[LABEL], columns.questions[LABEL]
    categories = study.codebook.categories
    both = {item: own for item, own in system.probabilities.items() if item in labels}
    likelier = {
        item: categories[own.index(max(own))]
        for item, own in both.items()
        if own[categories.index(labels[item])] < max(own)
    }

    def looks_gold(others: Mapping[str, str | None]) -> bool:
        shared = [item for item in labels.keys() & study.gold.keys() if others.get(item)]
        lead = sum((labels[i] == study.gold[i]) - (others[i] == study.gold[i]) for i in shared)
        return lead > 0 and not columns.is_certain

    doubt = f"{table.place()}: {column!r} is nearer to your annotators than"
    own = (f"{column!r} is the system's", flag("--prediction-column", [column]))
    for rival, others in rivals.items():
        if looks_gold(others):
            other = (f"{rival!r} is the system's", flag("--prediction-column", [rival]))
            raise InputError.two_readings(f"{doubt} {rival!r}, so may be the gold.", other, own)
    if looks_gold(likelier):
        gold = ("The probabilities alone are the system's", f"rename {column!r} to gold")
        raise InputError.two_readings(f"{doubt} the probabilities, so may be the gold.", gold, own)
    if likelier:
        fault = (
            f"{table.place()}: {column!r} is not the most probable label in {len(likelier):,} of "
            f"{counted(len(both), 'row')}."
        )
        if 2 * len(likelier) > len(both):
            raise InputError(
                f"{fault} Check the order of {listing(columns.chances)}, or remove those or the "
                "label."
            )
        log.warning("%s F1 goes by the label, and the distances by the probabilities.", fault)


def _rows_by_item(
    table: Table, key: str, texts: Iterable[Text], problems: list[str]
) -> Iterator[tuple[str, Row]]:
    items: dict[str, set[str]] = defaultdict(set)
    for text in texts:
        items[text.item].add(text.item)
        items[fold(text.source_id)].add(text.item)
    seen: dict[str, int] = {}
    unknown = []
    for row in table:
        given, place = row.cells[key].strip(), table.place(row.number, key)
        matches = sorted(items.get(fold(given), ()))
        if not matches and is_rounded(given):
            problems.append(f"{place}: a spreadsheet has rounded the id {given}. Save it as text.")
        elif not matches:
            unknown.append(given)
        elif len(matches) > 1:
            problems.append(f"{place}: several texts have the id {given!r}. Use `item` ids.")
        elif (first := seen.setdefault(matches[0], row.number)) != row.number:
            problems.append(f"{place}: the id {given!r} is repeated from row {first}. Keep one.")
        else:
            yield matches[0], row
    if unknown:
        log.warning(
            "%s: %s not scored, as the study has no such id: %s.",
            *(table.place(), counted(len(unknown), "row"), listing(unknown)),
        )


def read_distribution(cells: Iterable[str]) -> list[float]:
    values = [float(cell.replace(",", ".")) for cell in cells]
    total = math.fsum(values)
    if min(values) < 0 or not abs(total - 1) <= _SUM_TOLERANCE:
        raise ValueError
    return [value / total for value in values]

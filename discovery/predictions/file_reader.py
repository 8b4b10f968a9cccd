"""Read a system's predictions from a table, for both `label --predictions` and `evaluate`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.codebook.model import Codebook
from discovery.errors import InputError, counted, listing
from discovery.files.tables import Frame, Origin, Table, Tables, origins, read_table
from discovery.files.tables.cells import as_texts
from discovery.files.tables.where import Where, rows_where
from discovery.names import fold
from discovery.predictions.file_columns import (
    LABEL_NAMES,
    AnswerColumns,
    find_answer_columns,
    read_answer,
)
from discovery.predictions.key_columns import KeyColumns, StudyTexts, find_key_columns
from discovery.predictions.matching import match_rows
from discovery.predictions.table import NO_ANSWER, Labels, Predictions
from discovery.progress import log
from discovery.ratings.layout import flag
from discovery.scale import LABEL, NOT_ADDRESSED, spelled

# How pandas, Python, R, JSON and spreadsheets write a missing value.
_MISSING_MARKS = {"", "nan", "<na>", "none", "na", "null", "#n/a"}
_MANY_SCORES = 20
_SUM_TOLERANCE = 0.02  # This leaves room for probabilities that were printed to two places.


class _BadCell(NamedTuple):
    """A cell that cannot be read. It only matters if its row is matched to a text."""

    row: int
    column: str | None
    message: str


def prediction_origins(tables: Tables) -> list[Origin]:
    """Return the origin of each of `tables`. A Series holds one system's labels, indexed by id."""

    def as_table(table: Any) -> Any:
        if not isinstance(table, pd.Series):
            return table
        frame = table.to_frame(table.name if isinstance(table.name, str) else "prediction")
        # Unnamed numbers are likely to be positions, which count from 0.
        holds_ids = not any(table.index.names) and table.index.inferred_type == "string"
        return frame.rename_axis("id") if holds_ids else frame

    if isinstance(tables, Mapping):
        return origins({name: as_table(table) for name, table in tables.items()})
    return origins(list(map(as_table, tables)) if isinstance(tables, list) else as_table(tables))


def read_predictions(
    origin: Origin,
    book: Codebook,
    texts: StudyTexts,
    label_column: str | None = None,
    gold: Mapping[str, str] | None = None,
    where: Where | None = None,
) -> Predictions:
    """Read a table that has a row for each text, with a system's answers or probabilities.

    Args:
        origin: The file or DataFrame, or a folder of Parquet files such as `labels/`.
        book: The codebook whose questions the table answers.
        texts: The texts that the table may name.
        label_column: The column of the predicted label, if the user has named it.
        gold: People's overall label by item. With it, the reader refuses a column of labels that
            may be a copy of these.
        where: The values that a row must have to be read. By default, those on other targets are
            left out with a warning.

    Returns:
        The predictions for the texts that the table names, in the corpus's order.

    Raises:
        InputError: If the columns, the ids or the answers cannot be read without a guess.
    """
    expected = [*texts.id_names, *texts.text_names, *LABEL_NAMES, *book.questions, *book.categories]
    table = read_table(_joined_parts(origin), expect=expected)
    table.source.warn()
    table = rows_where(table, where) if where else _rows_on_target(table, book, texts)
    keys = find_key_columns(table, texts)
    columns = find_answer_columns(table, book, [keys.id, keys.text, *keys.context], label_column)

    labels, bad_cells = _read_labels(table, columns, book)
    answers = np.column_stack([column.completed().codes for column in labels.values()])
    rows = match_rows(table, keys, texts, answers)
    _refuse_bad_cells(table, bad_cells, set(rows.values()))
    if (answers == NO_ANSWER).all():
        raise InputError(
            f"{table.place()}: has no answer in {listing(sorted(columns.used))}. Fill in the "
            "predictions, or name their column with --prediction-column."
        )
    if gold and LABEL in columns.answers and not columns.label_is_certain:
        _check_label_is_not_gold(table, columns, labels[LABEL], rows, gold, book)
    for question in columns.probabilities:
        _check_probabilities(table, columns, question, labels[question])
    _warn_of_unread_columns(table, columns, keys, [*texts.id_names, *(where or ())])

    positions = np.fromiter(rows.values(), np.intp)
    matched = {question: column.take(positions) for question, column in labels.items()}
    return Predictions(book.scale, pd.Index(list(rows)), matched)


def predicted_targets(origin: Origin) -> list[str]:
    """Return the distinct values in the column `target` of the predictions at `origin`.

    Raises:
        InputError: If there is no such column.
    """
    table = read_table(_joined_parts(origin), expect=["target", *LABEL_NAMES])
    if not (column := table.find("target")):
        raise InputError(
            f"{table.place()}: has no column `target` to say which target a row is about. Add "
            "one, or give the file with its own study's config."
        )
    return list(dict.fromkeys(table.cells[column]))


def _joined_parts(origin: Origin) -> Origin:
    """Return a folder of Parquet files as one table, and any other `origin` as it is."""
    parts = sorted(origin.glob("*.parquet")) if isinstance(origin, Path) else []
    try:
        return Frame(pd.concat(map(pd.read_parquet, parts)), str(origin)) if parts else origin
    except (ValueError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{origin}: has a damaged file ({cause}). Write it again.") from None


def _rows_on_target(table: Table, book: Codebook, texts: StudyTexts) -> Table:
    """Return the rows on the study's target, if the table has rows on others too."""
    column = table.find("target")
    selected = {fold(name): values for name, values in texts.settings.where.items()}
    # The corpus's own column of targets says where a text came from, and all its rows count.
    is_origin = texts.corpus and texts.corpus.source.find("target") and "target" not in selected
    if not column or is_origin:
        return table
    targets = dict.fromkeys(table.cells[column])
    ours = {fold(name) for name in [book.target, *as_texts(selected.get("target", ()))]}
    others = [name for name in targets if fold(name) not in ours and name.strip()]
    if not others:
        return table
    if not ours.intersection(map(fold, targets)):
        log.warning(
            "%s: names only %s, but this study is about %r. All rows are read as predictions on "
            "this study's target, so check that this is the right file.",
            table.place(column=column),
            listing(others),
            book.target,
        )
        return table
    kept = table.only([fold(cell) in ours or not cell.strip() for cell in table.cells[column]])
    rows = counted(len(table) - len(kept), "row")
    log.warning("%s: left out %s on other targets: %s.", table.place(), rows, listing(others))
    return kept


def _read_labels(
    table: Table, columns: AnswerColumns, book: Codebook
) -> tuple[dict[str, Labels], list[_BadCell]]:
    """Return the labels in every row of the table by question, and the unreadable cells."""
    labels, bad_cells = {}, list[_BadCell]()
    failed_rows = _failed_rows(table, columns, book)
    for question in book.questions:
        if question not in columns.answers and question not in columns.probabilities:
            continue
        options = book.options(question)
        codes, probabilities = Labels.blank(len(table), len(options))
        if question in columns.answers:
            codes = _read_codes(table, columns.answers[question], options, bad_cells)
            codes[failed_rows] = NO_ANSWER
        if question in columns.probabilities:
            probabilities = _read_probabilities(table, columns.probabilities[question], bad_cells)
            if question in columns.answers and not np.isnan(probabilities).all():
                # A blank that has no probabilities either is a failure, and not a lost N/A.
                cells = table.cells[columns.answers[question]]
                is_blank = np.array([not cell.strip() for cell in cells], bool)
                codes[is_blank & np.isnan(probabilities[:, 0])] = NO_ANSWER
        labels[question] = Labels(codes, probabilities)
    return labels, bad_cells


def _failed_rows(table: Table, columns: AnswerColumns, book: Codebook) -> NDArray[np.bool_]:
    """Find the rows with no label and no other answer, whose blanks are failures and not N/A."""
    if LABEL not in columns.answers and LABEL not in columns.probabilities:
        return np.zeros(len(table), bool)
    failed = np.ones(len(table), bool)
    for column in columns.used:
        cells = table.cells[column]
        marks = {cell for cell in set(cells) if fold(cell) in _MISSING_MARKS}
        if column == columns.answers.get(LABEL):
            marks = {cell for cell in marks if not read_answer(cell, book.options(LABEL))}
        failed &= np.fromiter((cell in marks for cell in cells), bool, len(cells))
    return failed


def _read_codes(
    table: Table, column: str, options: list[str], bad_cells: list[_BadCell]
) -> NDArray[np.int16]:
    """Return the code of each answer in `column`, and add the unreadable cells to `bad_cells`."""
    cells = table.cells[column]
    answers = {cell: read_answer(cell, options) for cell in dict.fromkeys(cells)}
    if NOT_ADDRESSED in answers and "NA" in answers and "NA" not in options:
        answers["NA"] = None  # R's missing value, since the column spells N/A otherwise.
    # pandas reads N/A as a missing value, and then writes an empty cell.
    blanks = [c for c in answers if fold(c) in _MISSING_MARKS and not spelled(c, options)]
    has_lost_na = NOT_ADDRESSED in options and NOT_ADDRESSED not in answers.values()
    if has_lost_na and 0 < len(blanks) < len(answers):
        place = table.place(column=column)
        log.warning("%s: has no N/A, so its cells with %s are read as N/A.", place, listing(blanks))
        answers |= dict.fromkeys(blanks, NOT_ADDRESSED)
    # Without a neutral option, NONE may be SemEval's third label and not a missing value.
    harmless = _MISSING_MARKS - {"none"}
    unreadable = {c for c, answer in answers.items() if answer is None and fold(c) not in harmless}
    for row, cell in enumerate(cells):
        if cell in unreadable:
            message = f"{cell!r} is not an answer. Use {listing(options)}."
            bad_cells.append(_BadCell(row, column, message))
    codes = {c: options.index(answer) if answer else NO_ANSWER for c, answer in answers.items()}
    return np.array([codes[cell] for cell in cells], np.int16)


def _read_probabilities(
    table: Table, columns: Sequence[str], bad_cells: list[_BadCell]
) -> NDArray[np.float64]:
    """Return the probabilities in `columns`, and add the unreadable rows to `bad_cells`."""
    probabilities = np.full((len(table), len(columns)), np.nan)
    for row, cells in enumerate(zip(*(table.cells[column] for column in columns), strict=True)):
        if distribution := _read_distribution(cells):
            probabilities[row] = distribution
        elif any(fold(cell) not in _MISSING_MARKS for cell in cells):
            message = (
                f"{listing(cells)} are not probabilities. Give numbers from 0 to 1 that add up "
                "to 1."
            )
            bad_cells.append(_BadCell(row, None, message))
    return probabilities


def _read_distribution(cells: Iterable[str]) -> list[float] | None:
    try:
        values = [float(cell.replace(",", ".")) for cell in cells]
        total = math.fsum(values)
    except (ValueError, OverflowError):
        return None
    if min(values) >= 0 and abs(total - 1) <= _SUM_TOLERANCE:
        return [value / total for value in values]
    return None


def _refuse_bad_cells(table: Table, bad_cells: Iterable[_BadCell], used_rows: set[int]) -> None:
    """Raise an error for the `bad_cells` in `used_rows`, naming each mistake at its first row."""
    rows: dict[tuple[str | None, str], list[int]] = defaultdict(list)
    for row, column, message in bad_cells:
        if row in used_rows:
            rows[column, message].append(table.numbers[row])
    if rows:
        raise InputError.together(
            f"{table.place(numbers[0], column)}: {message}"
            for (column, message), numbers in rows.items()
        )


def _check_label_is_not_gold(
    table: Table,
    columns: AnswerColumns,
    labels: Labels,
    rows: Mapping[str, int],
    gold: Mapping[str, str],
    book: Codebook,
) -> None:
    """Refuse a plain `label` that is nearer to people than the table's other predictions."""
    column, options = columns.answers[LABEL], book.options(LABEL)
    judged = {row: options.index(gold[item]) for item, row in rows.items() if item in gold}

    def is_nearer_than(others: NDArray[np.int16]) -> bool:
        lead = 0
        for row, truth in judged.items():
            if NO_ANSWER not in (labels.codes[row], others[row]):
                lead += int(labels.codes[row] == truth) - int(others[row] == truth)
        return lead > 0

    doubt = f"{table.place()}: {column!r} is nearer to your annotators than"
    as_read = (f"{column!r} is the system's", flag("--prediction-column", [column]))
    for other in columns.other_labels:
        if is_nearer_than(_read_codes(table, other, options, [])):
            instead = (f"{other!r} is the system's", flag("--prediction-column", [other]))
            raise InputError.two_readings(
                f"{doubt} {other!r}, so may be the gold.", instead, as_read
            )
    most_probable = labels.probabilities.argmax(axis=1).astype(np.int16)
    if is_nearer_than(np.where(_is_not_most_probable(labels), most_probable, NO_ANSWER)):
        instead = ("The probabilities alone are the system's", f"rename {column!r} to gold")
        raise InputError.two_readings(
            f"{doubt} the probabilities, so may be the gold.", instead, as_read
        )


def _check_probabilities(
    table: Table, columns: AnswerColumns, question: str, labels: Labels
) -> None:
    """Check that the stated answers are the most probable ones, or else columns were swapped."""
    disagreeing = int(_is_not_most_probable(labels).sum())
    names = listing(columns.probabilities[question])
    # Some tools sort each row's scores, so that a column is a rank and not a label.
    scores = np.unique(labels.probabilities[labels.has_probabilities], axis=0)
    is_ranked = len(scores) >= _MANY_SCORES and _has_one_ranking(scores)
    if not disagreeing:
        if is_ranked and not columns.is_own_output:
            log.warning(
                "%s: %s rank alike in every row. Check that each column is one label's, and that "
                "the scores were not sorted.",
                table.place(),
                names,
            )
        return
    compared = int((labels.has_answer & labels.has_probabilities).sum())
    finding = (
        f"{table.place()}: {columns.answers[question]!r} is not the most probable label in "
        f"{disagreeing:,} of {counted(compared, 'row')}."
    )
    # The classifier moves its thresholds, so the labels of `discovery label` may disagree.
    if (is_ranked or 2 * disagreeing > compared) and not columns.is_own_output:
        raise InputError(f"{finding} Check the order of {names}, or remove those or the label.")
    log.warning("%s Both the label and the probabilities are used as they are.", finding)


def _has_one_ranking(scores: NDArray[np.floating[Any]]) -> bool:
    in_order = scores[:, np.argsort(scores.mean(axis=0))]
    return bool((np.diff(in_order, axis=1) >= 0).all())


def _is_not_most_probable(labels: Labels) -> NDArray[np.bool_]:
    """Find the rows whose answer has a lower probability than another option."""
    of_answer = labels.probabilities[np.arange(len(labels.codes)), labels.codes]
    return np.asarray(labels.has_answer & (of_answer < labels.probabilities.max(axis=1)))


def _warn_of_unread_columns(
    table: Table, columns: AnswerColumns, keys: KeyColumns, others: Iterable[str]
) -> None:
    read = columns.used | set(map(table.find, others)) | {keys.id, keys.text, *keys.context}
    label = columns.answers.get(LABEL)
    if columns.is_own_output:
        log.info("%s: only the model's own answers are read, and none of people's.", table.place())
    elif unread := [column for column in table.columns if column not in read]:
        note = f" The label is read from {label!r}." if label else ""
        log.warning("%s: columns not read: %s.%s", table.place(), listing(unread), note)

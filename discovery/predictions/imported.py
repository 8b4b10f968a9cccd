"""Another system's labels on a corpus, from a table as people save it."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from discovery.codebook.model import Codebook
from discovery.corpus.cleaning import unescaped
from discovery.corpus.rows import CorpusRow
from discovery.corpus.texts import item_id
from discovery.errors import InputError, counted, listing
from discovery.estimation.evidence import chance_column
from discovery.evaluation.columns import LABEL_NAMES, as_answer, find_columns, first_of
from discovery.evaluation.predictions import read_distribution
from discovery.files.tables import Origin, Table, is_rounded, read_table
from discovery.names import fold
from discovery.predictions.corpus import KnownLabels
from discovery.predictions.labels import Labels
from discovery.progress import log
from discovery.scale import LABEL, NOT_ADDRESSED, plain, spelled

_NOTHING = ("", "none", "nan", "null")


def read_corpus_predictions(
    origin: Origin,
    book: Codebook,
    rows: Iterable[CorpusRow],
    id_column: str | None,
    label_column: str | None,
) -> KnownLabels:
    """A row for each text that it has, and a column for each question that it answers."""
    keys = ["item", "source_id", *filter(None, [id_column]), "id", "text"]
    table = read_table(origin, expect=[*keys, *LABEL_NAMES, *book.questions])
    table.source.warn()
    if (key := first_of(table, keys)) is None:
        raise InputError(
            f"{table.place()}: has no column of ids among {listing(table.columns)}. "
            "Call it `item`, or `source_id` if it holds the corpus's own ids."
        )
    columns = find_columns(table, book, key, label_column, needs_label=False)
    answers, problems = columns.questions, list[str]()
    labels, used = {}, {*map(table.find, keys)}
    for question in book.questions:
        chances = {a: table.find(chance_column(question, a)) for a in book.options(question)}
        if question == LABEL and columns.chances:
            chances = dict(zip(book.categories, columns.chances, strict=True))
        if question in answers or any(chances.values()):
            labels[question] = _labels(table, answers.get(question), chances, problems)
            used |= {answers.get(question), *chances.values()}
    if not labels:
        raise InputError(
            f"{table.place()}: answers none of the codebook's questions. Give it a row for each "
            f"text, and a column for any of {listing(book.questions)}. "
            f"Its columns are {listing(table.columns)}."
        )
    if problems:
        raise InputError.together(problems)
    if unread := [column for column in table.columns if column not in used]:
        chosen = f" The label is read from {answers[LABEL]!r}." if LABEL in answers else ""
        log.warning("%s: columns not read: %s.%s", table.place(), listing(unread), chosen)
    codes = np.column_stack([own.codes for own in labels.values()])
    found = _rows_by_item(table, key, codes, rows, by_number=id_column is None)
    positions = np.fromiter(found.values(), np.intp)
    labels = {question: own.at(positions) for question, own in labels.items()}
    return KnownLabels(pd.Index([*found]), labels, "predictions")


def _labels(
    table: Table, column: str | None, chances: dict[str, str | None], problems: list[str]
) -> Labels:
    options = [*chances]
    labels = Labels.blank(len(table), len(options))
    if column:
        labels.codes[:] = list(_codes(table, column, options, problems))
        given = labels.codes >= 0
        labels.chances[given] = np.eye(len(options))[labels.codes[given]]
    columns = [name for name in chances.values() if name]
    if lacking := [answer for answer, name in chances.items() if not name] if columns else []:
        problems.append(
            f"{table.place()}: has {listing(columns)}, but no probability of {listing(lacking)}. "
            "Give one for every answer, or for none."
        )
        return labels
    for row, cells in enumerate(zip(*(table.cells[name] for name in columns), strict=True)):
        try:
            if any(map(str.strip, cells)):
                labels.chances[row] = read_distribution(cells)
                if labels.codes[row] < 0:
                    labels.codes[row] = labels.chances[row].argmax()
        except ValueError:
            problems.append(
                f"{table.place(table.numbers[row])}: {listing(cells)} are not probabilities. "
                "Give numbers from 0 to 1 that add up to 1."
            )
    return labels


def _codes(table: Table, column: str, options: list[str], problems: list[str]) -> Iterator[int]:
    cells = table.cells[column]
    answers = {cell: as_answer(cell, options) for cell in dict.fromkeys(cells)}
    nothing = [cell for cell in answers if fold(cell) in _NOTHING and not spelled(cell, options)]
    # pandas reads N/A as missing, and then writes an empty cell.
    has_lost_na = NOT_ADDRESSED in options and NOT_ADDRESSED not in answers.values()
    if has_lost_na and 0 < len(nothing) < len(answers):
        log.warning(
            "%s: has no N/A, so its cells with %s are read as N/A.",
            *(table.place(column=column), listing(nothing)),
        )
        answers |= dict.fromkeys(nothing, NOT_ADDRESSED)
    for cell, answer in answers.items():
        if answer is None and (cell not in nothing or fold(cell) == "none"):
            place = table.place(table.numbers[cells.index(cell)], column)
            problems.append(f"{place}: {cell!r} is not an answer. Use {listing(options)}.")
    codes = {cell: options.index(answer) if answer else -1 for cell, answer in answers.items()}
    return map(codes.__getitem__, cells)


def _rows_by_item(
    table: Table, key: str, codes: np.ndarray, rows: Iterable[CorpusRow], *, by_number: bool
) -> dict[str, int]:
    """Of duplicate texts, the first that has a prediction stands for all."""
    is_text = fold(key) == "text"
    given: dict[str, int] = {}
    for index, cell in enumerate(table.cells[key]):
        first = given.setdefault(item_id(unescaped(cell)) if is_text else _id(cell), index)
        if cell.strip() and not is_text and (codes[first] != codes[index]).any():
            raise InputError(
                f"{table.place(table.numbers[index], key)}: the id {cell!r} is repeated from row "
                f"{table.numbers[first]}, with other answers. Keep one."
            )
    found: dict[str, int] = {}
    owners: dict[str, str] = {}
    for row in rows:
        if (name := row.item if row.item in given else _id(row.source_id)) and name in given:
            if owners.setdefault(name, row.item) != row.item:
                raise InputError(
                    f"{table.place(table.numbers[given[name]], key)}: several texts of the corpus "
                    f"have the id {row.source_id!r}. Name texts by a column `item` or `text`."
                )
            found.setdefault(row.item, given[name])
    unknown = {
        table.cells[key][index]: index for name, index in given.items() if name not in owners
    }
    _check_unknown(table, key, unknown, none_found=not found, by_number=by_number and not is_text)
    return found


def _check_unknown(
    table: Table, key: str, unknown: dict[str, int], *, none_found: bool, by_number: bool
) -> None:
    for cell, index in unknown.items():
        place = table.place(table.numbers[index], key)
        if is_rounded(cell):
            raise InputError(f"{place}: a spreadsheet has rounded the id {cell}. Save it as text.")
        if by_number and _id(cell) == "0":
            raise InputError(
                f"{place}: these ids count from 0. The corpus has no ids, so its rows count "
                "from 1. Add 1 to each, or name texts by a column `text`."
            )
    if none_found:
        such = f", such as {listing(unknown, most=3)}" if unknown else ""
        raise InputError(
            f"{table.place(column=key)}: names no text of the corpus{such}. "
            "Give the corpus's own ids, or `item` ids."
        )
    if unknown:
        log.warning(
            "%s: left out %s of no usable text of the corpus: %s.",
            *(table.place(), counted(len(unknown), "id"), listing(unknown, most=5)),
        )


def _id(cell: str) -> str:
    """pandas writes 12 as 12.0 in a column that has a gap."""
    return plain(cell) if cell.endswith("0") and "." in cell else cell.strip()

"""Which columns of a table hold a system's predictions, and not the gold beside them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from discovery.codebook.model import Codebook
from discovery.errors import InputError, listing
from discovery.files.tables import Table
from discovery.names import fold
from discovery.scale import LABEL, NOT_ADDRESSED, spelled

LABEL_NAMES = (LABEL, "prediction", "predicted", "stance")
_PROBABILITY_NAMES = ("{}", "p_{}", "p {}", "prob_{}", "prob {}", "probability_{}")
_PREDICTED = {"pred", "preds", "predicted", "prediction", "predictions"}
_GOLD = {"gold", "true", "truth", "human", "actual", "reference"}


@dataclass(frozen=True)
class Columns:
    questions: dict[str, str]
    """The column of each question that the table answers."""
    chances: list[str]
    """That of each category's probability; or none."""
    is_certain: bool
    """Whether the label's column is known to be the system's, by its name or the user's word."""
    rivals: list[str]
    """The other columns of labels that could be the system's."""


def find_columns(
    table: Table, book: Codebook, key: str, named: str | None, *, needs_label: bool = True
) -> Columns:
    """`key` is the column of ids, and `named` what the user has given as the predicted label's."""
    plain = {d.id: first_of(table, [d.id, d.name]) for d in book.dimensions}
    marked = {d.id: _marked_column(table, [d.id, d.name]) for d in book.dimensions}
    taken = {key, *plain.values(), *marked.values()}
    free = [column for column in table.columns if column not in taken]
    labels = [column for column in free if _holds_labels(table, column, book)]
    found = (column for name in LABEL_NAMES if (column := table.find(name)) in free)
    usual = [column for column in found if column]
    predicted = [c for c in dict.fromkeys([*usual, *labels]) if _words(c) & _PREDICTED]
    if named:
        predicted = [table.require(named, "--prediction-column")]
    if len(predicted) > 1:
        raise InputError(
            f"{table.place()}: has several columns of predictions: {listing(predicted)}. Name one "
            "with --prediction-column."
        )
    label = next(iter([*predicted, *usual]), None)
    chances = _chances(table, book, needed=needs_label and label is None)
    others = [column for column in labels if column != label and column not in chances]
    # Beside a gold label under a plain name, a dimension under its plain name is gold too.
    if predicted and {*usual} & {*others}:
        plain = {}
    questions = {LABEL: label} | {name: own or plain.get(name) for name, own in marked.items()}
    return Columns(
        {question: column for question, column in questions.items() if column},
        chances,
        is_certain=bool(predicted) or any(_words(column) & _GOLD for column in others),
        rivals=others,
    )


def first_of(table: Table, names: Iterable[str]) -> str | None:
    return next(filter(None, map(table.find, names)), None)


def as_answer(cell: str, options: list[str]) -> str | None:
    """SemEval's NONE is neutral, where that is an option and `none` is not."""
    answer = spelled(cell, options)
    return spelled("neutral", options) if not answer and fold(cell) == "none" else answer


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))))


def _marked_column(table: Table, names: Iterable[str]) -> str | None:
    """Such as `noise_pred`, or `Predicted noise`."""
    asked = [_words(name) for name in names]
    marked = (column for column in table.columns if _words(column) & _PREDICTED)
    return next((column for column in marked if _words(column) - _PREDICTED in asked), None)


def _holds_labels(table: Table, column: str, book: Codebook) -> bool:
    """Most of its cells: a gold column may say UNKNOWN here and there."""
    cells = [cell for cell in table.cells[column][:1000] if cell.strip()]
    known = {cell for cell in {*cells} if as_answer(cell, book.options(LABEL))}
    is_dimension = any(as_answer(cell, [NOT_ADDRESSED]) for cell in {*cells} - known)
    return not is_dimension and 2 * sum(cell in known for cell in cells) > len(cells)


def _chances(table: Table, book: Codebook, *, needed: bool) -> list[str]:
    chances = {
        category: first_of(table, (form.format(category) for form in _PROBABILITY_NAMES))
        for category in book.categories
    }
    lacking = [f"p_{category}" for category, column in chances.items() if column is None]
    if lacking and (len(lacking) < len(chances) or needed):
        raise InputError(
            f"{table.place()}: needs a `prediction` column, or a probability for every label. "
            f"It lacks {listing(lacking)}; its columns are {listing(table.columns)}. "
            "--prediction-column names another column."
        )
    return [column for column in chances.values() if column]

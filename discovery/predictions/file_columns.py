"""Find the columns of a table that hold a system's answers, as opposed to the gold beside them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from discovery.codebook.model import Codebook
from discovery.errors import InputError, listing
from discovery.estimation.evidence import chance_column
from discovery.files.tables import Table
from discovery.names import fold
from discovery.scale import LABEL, NOT_ADDRESSED, spelled

LABEL_NAMES = (LABEL, "prediction", "predicted", "stance")
_PROBABILITY_NAMES = ("{}", "p_{}", "p {}", "prob_{}", "prob {}", "probability_{}")
_PREDICTION_WORDS = {"pred", "preds", "predicted", "prediction", "predictions"}
_GOLD_WORDS = {"gold", "true", "truth", "human", "actual", "reference"}
_HUMAN_SOURCES = {"people", "person", "ruling"}
_CELLS_INSPECTED = 1000


@dataclass(frozen=True)
class AnswerColumns:
    """The columns that a system's answers are read from.

    Attributes:
        answers: The column of answers, for each question that has one.
        probabilities: A column for each option, for each question that has them all.
        other_labels: The other columns of labels, any of which could be the system's instead.
        label_is_certain: Whether a column's name or the user says that the label is the system's.
        is_own_output: Whether the table has the layout that `discovery label` writes.
    """

    answers: dict[str, str]
    probabilities: dict[str, list[str]]
    other_labels: list[str]
    label_is_certain: bool
    is_own_output: bool

    @property
    def used(self) -> set[str]:
        """All the columns that are read."""
        return set(self.answers.values()).union(*self.probabilities.values())


def find_answer_columns(
    table: Table, book: Codebook, keys: Collection[str | None], label_column: str | None
) -> AnswerColumns:
    """Find the columns of `table` that answer the questions of `book`.

    Args:
        table: The table of predictions.
        book: The codebook, whose questions name the columns.
        keys: The table's columns of ids and texts, which hold no answers.
        label_column: The column that the user has named as the predicted label, if any.

    Raises:
        InputError: If the table answers no question, or several columns could be the prediction.
    """
    probabilities, incomplete = _probability_columns(table, book)
    if own := _own_output(table, book, probabilities, label_column):
        return own
    if short_named := _label_probability_columns(table, book):
        probabilities[LABEL] = short_named
    plain, marked = _dimension_columns(table, book)
    taken = {*keys, *plain.values(), *marked.values()}.union(*probabilities.values())
    free = [column for column in table.columns if column not in taken]

    usual, holding_labels = _label_columns(table, book, free)
    predicted = _predicted_column(table, usual + holding_labels, label_column)
    label = predicted or next(iter(usual), None)
    other_labels = [column for column in holding_labels if column != label]

    # Beside a gold label under a plain name, a dimension under its plain name is gold too.
    if predicted and set(usual) & set(other_labels):
        plain = {}
    columns = {LABEL: label} | {name: marked[name] or plain.get(name) for name in marked}
    answers = {question: column for question, column in columns.items() if column}
    if not answers and not probabilities:
        raise InputError.together(incomplete or [_no_answers_message(table, book)])

    has_named_gold = any(name_words(column) & _GOLD_WORDS for column in other_labels)
    is_certain = bool(predicted) or has_named_gold
    return AnswerColumns(answers, probabilities, other_labels, is_certain, is_own_output=False)


def _own_output(
    table: Table, book: Codebook, probabilities: dict[str, list[str]], named: str | None
) -> AnswerColumns | None:
    """Return the model's own columns if `discovery label` wrote `table`, and otherwise None.

    There a question's column holds people's answer wherever they gave one. The corpus's columns
    stand beside it, and are only read if the user has `named` one.
    """
    answers, unmarked = {}, {}
    is_own = bool(table.find("labelled_by") and table.find("item"))
    for question in book.questions:
        best, model = table.find(question), table.find(f"{question}_model")
        source = table.find(f"{question}_source")
        if model and (source or _holds_answers(table.cells[model], book.options(question))):
            is_own = True
            if any(table.cells[model]):  # It is empty on a question that only people answered.
                answers[question] = model
        elif best and source and _HUMAN_SOURCES & name_words(" ".join(set(table.cells[source]))):
            if question not in probabilities:
                raise InputError(
                    f"{table.place(column=best)}: holds people's answers, as {source!r} shows. "
                    f"Add the column '{question}_model', which has the model's own."
                )
            is_own = True
        elif best:
            unmarked[question] = best
    # Earlier releases wrote the model's answers alone, under the questions' names.
    answers = answers or unmarked
    if not is_own or not (answers or probabilities):
        return None
    column = table.require(named, "--prediction-column") if named else None
    if column and column not in (table.find(LABEL), answers.get(LABEL)):
        return AnswerColumns({LABEL: column}, {}, [], label_is_certain=True, is_own_output=True)
    return AnswerColumns(answers, probabilities, [], label_is_certain=True, is_own_output=True)


def _holds_answers(cells: list[str], options: list[str]) -> bool:
    return any(read_answer(cell, options) for cell in set(cells[:_CELLS_INSPECTED]))


def first_column(table: Table, names: Iterable[str | None]) -> str | None:
    """Return the column of `table` for the first of `names` that it has, or None."""
    for name in names:
        if name and (column := table.find(name)):
            return column
    return None


def read_answer(cell: str, options: list[str]) -> str | None:
    """Return the one of `options` that `cell` spells, or None. SemEval's NONE spells neutral."""
    answer = spelled(cell, options)
    if answer is None and fold(cell) == "none":
        return spelled("neutral", options)
    return answer


def _dimension_columns(
    table: Table, book: Codebook
) -> tuple[dict[str, str | None], dict[str, str | None]]:
    """Return each dimension's column under its plain name, and its column marked as predicted."""
    plain = {d.id: first_column(table, [d.id, d.name]) for d in book.dimensions}
    marked = {d.id: _marked_column(table, [d.id, d.name]) for d in book.dimensions}
    return plain, marked


def _label_columns(table: Table, book: Codebook, free: list[str]) -> tuple[list[str], list[str]]:
    """Return the `free` columns that have a label's usual name, and those that hold labels."""
    usual = [column for name in LABEL_NAMES if (column := table.find(name)) and column in free]
    return usual, [column for column in free if _holds_labels(table, column, book)]


def _holds_labels(table: Table, column: str, book: Codebook) -> bool:
    """Return whether most cells of `column` are overall labels of `book`, and none is N/A."""
    cells = [cell for cell in table.cells[column][:_CELLS_INSPECTED] if cell.strip()]
    labels = {cell for cell in set(cells) if read_answer(cell, book.options(LABEL))}
    if any(read_answer(cell, [NOT_ADDRESSED]) for cell in set(cells) - labels):
        return False
    return 2 * sum(cell in labels for cell in cells) > len(cells)


def name_words(name: str) -> set[str]:
    """Return the words of a column's `name` in lower case: `predictedLabel` has two."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[^\W_]+", fold(spaced)))


def _predicted_column(table: Table, candidates: Collection[str], named: str | None) -> str | None:
    """Return the column that the user named, or else the one whose name marks a prediction."""
    if named:
        return table.require(named, "--prediction-column")
    marked = [c for c in dict.fromkeys(candidates) if name_words(c) & _PREDICTION_WORDS]
    if len(marked) > 1:
        raise InputError(
            f"{table.place()}: has several columns of predictions: {listing(marked)}. Name one "
            "with --prediction-column."
        )
    return marked[0] if marked else None


def _marked_column(table: Table, names: Iterable[str]) -> str | None:
    """Return a column that adds a word for a prediction to one of `names`, as `noise_pred` does."""
    wanted = [name_words(name) for name in names]
    for column in table.columns:
        words = name_words(column)
        if words & _PREDICTION_WORDS and words - _PREDICTION_WORDS in wanted:
            return column
    return None


def _probability_columns(table: Table, book: Codebook) -> tuple[dict[str, list[str]], list[str]]:
    """Return each question's columns of probabilities, and a message for each incomplete set."""
    complete, incomplete = {}, []
    for question in book.questions:
        columns = {o: table.find(chance_column(question, o)) for o in book.options(question)}
        present = [column for column in columns.values() if column]
        if len(present) == len(columns):
            complete[question] = present
        elif present:
            lacking = [option for option, column in columns.items() if column is None]
            incomplete.append(
                f"{table.place()}: has {listing(present)}, but no probability of "
                f"{listing(lacking)}. Give one for every answer, or for none."
            )
    return complete, incomplete


def _label_probability_columns(table: Table, book: Codebook) -> list[str]:
    """Return the label's probabilities under names that omit the question, such as `p_favor`."""
    columns = {
        category: first_column(table, [form.format(category) for form in _PROBABILITY_NAMES])
        for category in book.categories
    }
    present = [column for column in columns.values() if column]
    if 0 < len(present) < len(columns):
        lacking = [f"p_{category}" for category, column in columns.items() if column is None]
        raise InputError(
            f"{table.place()}: needs a probability for every label, or for none. "
            f"It lacks {listing(lacking)}; its columns are {listing(table.columns)}."
        )
    return present


def _no_answers_message(table: Table, book: Codebook) -> str:
    return (
        f"{table.place()}: answers none of the codebook's questions. Give it a `prediction` "
        f"column, a probability for every label, or a column for any of {listing(book.questions)}. "
        f"Its columns are {listing(table.columns)}. --prediction-column names another column."
    )

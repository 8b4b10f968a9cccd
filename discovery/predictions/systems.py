"""The systems that `evaluate` scores, and `systems.json`, where a study keeps them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import BaseModel

from discovery.codebook.model import Codebook
from discovery.files.atomic import write_text
from discovery.files.stored import FORMAT, json_text, read_json
from discovery.predictions.table import Predictions
from discovery.scale import LABEL

_FILE_NAME = "systems.json"


@dataclass(frozen=True)
class System:
    """A model's predictions under the name that the report gives them.

    Attributes:
        model: The model's full name, if the system is the study's own model annotator.
    """

    name: str
    predictions: Predictions
    model: str | None = None

    @property
    def labelled(self) -> set[str]:
        """The items for which the system predicts the overall label."""
        return self.predictions.answered_items(LABEL)


class KeptSystem(BaseModel):
    """A system as `systems.json` stores it.

    Attributes:
        source: The file that it was read from, relative to the study's folder.
        meanings: What each question meant when the predictions were read.
        answers: The answers, by question and then by item.
        probabilities: For each item, the probability of each of the `categories` on the label.
    """

    name: str
    source: str
    meanings: dict[str, str]
    answers: dict[str, dict[str, str]]
    categories: tuple[str, ...]
    probabilities: dict[str, list[float]] = {}
    model: str | None = None

    @classmethod
    def of(cls, system: System, source: str, book: Codebook) -> Self:
        """Return the stored form of `system`, which was read from `source` under `book`.

        Only the label's probabilities are kept. Those of a dimension give its answer.
        """
        table = system.predictions
        labels = {
            question: labels if question == LABEL else labels.completed()
            for question, labels in table.labels.items()
        }
        table = Predictions(table.scale, table.items, labels)
        return cls(
            name=system.name,
            source=source,
            meanings={name: question.meaning for name, question in book.questions.items()},
            answers={q: answers for q in table.labels if (answers := table.answers(q))},
            categories=book.categories,
            probabilities=table.probabilities(LABEL) if LABEL in table.labels else {},
            model=system.model,
        )

    def under(self, book: Codebook) -> System | None:
        """Return the system with its answers to the questions that mean the same in `book`.

        The result is None if the overall question has been redefined.
        """
        if self.meanings[LABEL] != book.label.meaning:
            return None
        current_ids = {question.meaning: name for name, question in book.questions.items()}
        answers = {
            current_ids[self.meanings[question]]: by_item
            for question, by_item in self.answers.items()
            if self.meanings[question] in current_ids
        }
        order = [self.categories.index(category) for category in book.categories]
        probabilities = {
            item: [row[column] for column in order] for item, row in self.probabilities.items()
        }
        table = Predictions.from_answers(book.scale, answers, {LABEL: probabilities})
        return System(self.name, table, self.model)


class _SystemsFile(BaseModel):
    format: int = FORMAT
    systems: list[KeptSystem]


def read_systems(folder: Path) -> list[KeptSystem]:
    """Return the systems that `folder` keeps, with the most recently added first."""
    path = folder / _FILE_NAME
    return read_json(path, _SystemsFile).systems if path.exists() else []


def write_systems(folder: Path, systems: Sequence[KeptSystem]) -> Path:
    """Replace the systems that `folder` keeps with `systems`, and return the file's path."""
    content = _SystemsFile(systems=list(systems))
    return write_text(folder / _FILE_NAME, json_text(content, indent=None))


def annotator_systems(records: pd.DataFrame, book: Codebook) -> list[System]:
    """Return a system for each model annotator.

    Args:
        records: The models' counted answers, with `annotator`, `item`, `question` and `answer`.
        book: The codebook that the answers were counted under.
    """
    short_names = {model: model.rpartition("/")[2] for model in set(records["annotator"])}
    are_distinct = len(set(short_names.values())) == len(short_names)
    systems = []
    for model, rows in records.groupby("annotator"):
        name = short_names[model] if are_distinct else model
        table = Predictions.from_records(book.scale, rows)
        systems.append(System(f"{name} (model-labelled)", table, model))
    return systems

"""`systems.json`: the predictions that a study has been given. They stay until she removes one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from discovery.codebook.model import Codebook
from discovery.evaluation.judgments import System
from discovery.files.atomic import write_text
from discovery.files.stored import FORMAT, json_text, read_json
from discovery.scale import LABEL


class KeptSystem(BaseModel):
    name: str
    source: str
    """The file that it was read from, relative to the study's folder."""
    meanings: dict[str, str]
    """What each question meant when the predictions came in."""
    answers: dict[str, dict[str, str]]
    categories: tuple[str, ...]
    probabilities: dict[str, list[float]] = {}
    model: str | None = None

    @classmethod
    def of(cls, system: System, source: str, book: Codebook) -> Self:
        meanings = {name: question.meaning for name, question in book.questions.items()}
        return cls(**vars(system), source=source, meanings=meanings, categories=book.categories)

    def under(self, book: Codebook) -> System | None:
        """Its answers to the questions that mean the same in `book`; None if the label does not."""
        if self.meanings[LABEL] != book.label.meaning:
            return None
        now = {question.meaning: name for name, question in book.questions.items()}
        answers = {now[m]: own for q, own in self.answers.items() if (m := self.meanings[q]) in now}
        order = [self.categories.index(category) for category in book.categories]
        chances = {item: [own[k] for k in order] for item, own in self.probabilities.items()}
        return System(self.name, answers, chances, self.model)


class _File(BaseModel):
    format: int = FORMAT
    systems: list[KeptSystem]


def read_systems(folder: Path) -> list[KeptSystem]:
    """The latest to come in are first."""
    path = folder / "systems.json"
    return read_json(path, _File).systems if path.exists() else []


def write_systems(folder: Path, systems: Sequence[KeptSystem]) -> Path:
    return write_text(folder / "systems.json", json_text(_File(systems=[*systems]), indent=None))

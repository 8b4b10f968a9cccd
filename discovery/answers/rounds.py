"""`rounds/<round>/`: a round's texts, and who was asked what about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from discovery.codebook.model import Codebook
from discovery.corpus.texts import Text
from discovery.files.stored import added_field, append_jsonl, read_jsonl, write_jsonl
from discovery.scale import LABEL

MAIN_ROUND = "main"
ADJUDICATION = "adjudication"
"""The round of every ruling, whichever round its text is from."""
ADJUDICATOR = "adjudicator"
ITEMS = "items.jsonl"
ASSIGNMENTS = "assignments.jsonl"

Pass = Literal["both", "label", "dimensions"]


class Check(BaseModel):
    """An attention check: a made-up text that says which answer to give."""

    model_config = ConfigDict(frozen=True)

    before: int
    """The position in `items` of the text that follows it."""
    answer: str


class HandIn(BaseModel):
    """Where a crowd worker uploads a finished packet, and the completion code they get."""

    model_config = ConfigDict(frozen=True)

    upload_url: str
    code: str


class Assignment(BaseModel):
    """One packet: a line of `assignments.jsonl`."""

    model_config = ConfigDict(frozen=True, populate_by_name=True, serialize_by_alias=True)

    packet: str
    annotator: str
    round: str
    name: str
    """The packet's file name, without the format's extension."""
    codebook: PositiveInt
    layers: Pass = Field(alias="pass")
    questions: tuple[str, ...]
    items: tuple[str, ...]
    """In the order shown."""
    only: dict[str, tuple[str, ...]] = {}
    """The items that are asked just some of the questions, and which."""
    kind: Literal["person", "ruling"] = added_field("person")
    checks: dict[str, Check] = added_field({})
    """The attention checks, each under an id that looks like an item's."""
    crowd: HandIn | None = added_field(None)
    """Set for a crowd packet, whose `annotator` is a placeholder for whoever takes it."""

    @property
    def shown(self) -> list[str]:
        """The ids of the items and attention checks, in the order that the packet shows them."""
        places = {item: 2 * k + 1 for k, item in enumerate(self.items)}
        places |= {item: 2 * check.before for item, check in self.checks.items()}
        return sorted(places, key=places.__getitem__)

    def asked(self, item: str) -> tuple[str, ...]:
        """Return the questions that the packet asks about `item`."""
        return self.only.get(item, self.questions)


@dataclass
class Round:
    """A set of texts that is annotated together, and the packets that were made for it."""

    name: str
    texts: list[Text] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    """The packets, oldest first. Their order shows which layer an annotator saw first."""


def is_pilot(round_name: str) -> bool:
    """Return whether `round_name` names a pilot, whose answers stay out of headline figures."""
    return round_name.casefold().startswith("pilot")


def questions_of(layers: Pass, codebook: Codebook) -> list[str]:
    """Return the ids of the questions of `codebook` that the pass `layers` asks."""
    return [q for q in codebook.questions if layers in ("both", pass_of([q]))]


def pass_of(questions: list[str]) -> Pass:
    """Return the pass that asks `questions`."""
    if LABEL not in questions:
        return "dimensions"
    return "label" if len(questions) == 1 else "both"


def read_rounds(folder: Path) -> dict[str, Round]:
    """Return every round under `folder` that has texts, by name."""
    rounds = {}
    for items in sorted(folder.glob(f"*/{ITEMS}")):
        name = items.parent.name
        rounds[name] = Round(name, read_jsonl(items, Text), read_assignments(items.parent))
    return rounds


def read_assignments(folder: Path) -> list[Assignment]:
    """Return the packets that were made in one round's `folder`, oldest first."""
    path = folder / ASSIGNMENTS
    return read_jsonl(path, Assignment) if path.exists() else []


def keep_texts(folder: Path, records: pd.DataFrame, texts: Mapping[str, Text]) -> None:
    """Add the texts that `records` answer to their rounds, so that they outlive a new sample.

    Args:
        folder: The study's folder of rounds.
        records: Newly collected answers. Only a plain table can name texts that a round lacks.
        texts: The answered texts, by item.
    """
    rounds = read_rounds(folder)
    for name, answered in records.groupby("round")["item"]:
        stored = rounds[name].texts if name in rounds else []
        new_items = sorted(set(answered) - {text.item for text in stored})
        if new_items:
            _write_texts(folder, Round(name, stored + [texts[item] for item in new_items]))


def add_assignments(folder: Path, round_: Round, assignments: list[Assignment]) -> None:
    """Store `round_` and its new `assignments` in `folder`, the study's folder of rounds."""
    # The texts go first, so that no assignment ever names a text that is not there.
    _write_texts(folder, round_)
    append_jsonl(folder / round_.name / ASSIGNMENTS, assignments)


def _write_texts(folder: Path, round_: Round) -> None:
    write_jsonl(folder / round_.name / ITEMS, round_.texts)

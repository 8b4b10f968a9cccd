"""`rounds/<round>/`: a round's texts, and who was asked what about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from discovery.codebook.model import Codebook
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import write_bytes
from discovery.files.stored import (
    FORMAT,
    added_field,
    append_jsonl,
    read_json,
    read_jsonl,
    write_json,
    write_jsonl,
)
from discovery.scale import LABEL

MAIN_ROUND = "main"
ADJUDICATION = "adjudication"
"""The round of every ruling, whichever round its text is from."""
ADJUDICATOR = "adjudicator"
ITEMS = "items.jsonl"
ASSIGNMENTS = "assignments.jsonl"
DRAW = "_draw.json"
FRAME = "_frame.parquet"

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


class DrawRecord(BaseModel):
    """How a round's texts were drawn, as `_draw.json` stores it.

    Attributes:
        format: The version of the stored format.
        number: The place of the draw among the study's, counted from 1.
        corpus: The fingerprint of the corpus that it was drawn from.
        texts: The number of distinct texts in that corpus.
        seed: The seed of the draw.
        design: How the chances differed, such as "enriched for Cost". Empty if they were equal.
    """

    format: int = FORMAT
    number: int
    corpus: str | None
    texts: int
    seed: int
    design: str = ""


class _Line(Text):
    """A line of `items.jsonl`. Only a text that `sheets` drew has a `probability`."""

    probability: float | None = added_field(None)


@dataclass
class Round:
    """A set of texts that is annotated together, and the packets that were made for it."""

    name: str
    texts: list[Text] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    """The packets, oldest first. Their order shows which layer an annotator saw first."""
    probabilities: dict[str, float] = field(default_factory=dict)
    """The chance that each of its drawn texts had in this round, by item."""
    draw: DrawRecord | None = None
    frame: pd.DataFrame | None = None
    """What `read_frame` will return, while the round is not stored yet."""

    @property
    def design(self) -> str:
        """How its texts' chances differed, or "" if they were equal or are not known."""
        return self.draw.design if self.draw else ""

    @property
    def corpus(self) -> str | None:
        """The fingerprint of the corpus that it was drawn from, if that is known."""
        return self.draw.corpus if self.draw else None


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
    return {
        items.parent.name: _read_round(items.parent) for items in sorted(folder.glob(f"*/{ITEMS}"))
    }


def read_frame(folder: Path) -> pd.DataFrame:
    """Return the corpus that the round in `folder` was drawn from.

    Returns:
        A row for each distinct text, indexed by item, with its `chance`, whether it was `drawn`,
            and its number of `rows`.
    """
    try:
        columns = ["item", "chance", "drawn", "rows"]
        return pd.read_parquet(folder / FRAME, columns=columns).set_index("item")
    except (OSError, pa.ArrowException):
        raise InputError(
            f"{folder / FRAME}: is missing or damaged, so the chances of that round's texts are "
            "not known. Restore it from a backup."
        ) from None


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
        round_ = rounds.get(name) or Round(name)
        new_items = sorted(set(answered) - {text.item for text in round_.texts})
        if new_items:
            _write_texts(
                folder, replace(round_, texts=round_.texts + [texts[i] for i in new_items])
            )


def add_assignments(folder: Path, round_: Round, assignments: list[Assignment]) -> None:
    """Store `round_` and its new `assignments` in `folder`, the study's folder of rounds."""
    # Each file comes before those that refer to it.
    if round_.draw and round_.frame is not None:
        write_bytes(folder / round_.name / FRAME, round_.frame.to_parquet(index=False))
        write_json(folder / round_.name / DRAW, round_.draw)
    _write_texts(folder, round_)
    append_jsonl(folder / round_.name / ASSIGNMENTS, assignments)


def _read_round(folder: Path) -> Round:
    lines = read_jsonl(folder / ITEMS, _Line)
    texts = [Text(**line.model_dump(exclude={"probability"})) for line in lines]
    chances = {line.item: line.probability for line in lines if line.probability is not None}
    draw = read_json(folder / DRAW, DrawRecord) if chances and (folder / DRAW).exists() else None
    return Round(folder.name, texts, read_assignments(folder), chances, draw)


def _write_texts(folder: Path, round_: Round) -> None:
    lines = (
        _Line(**text.model_dump(), probability=round_.probabilities.get(text.item))
        for text in round_.texts
    )
    write_jsonl(folder / round_.name / ITEMS, lines)

"""An evaluation as it is printed and stored in `evaluation.json`. An undefined figure is None."""

from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, Field

from discovery.agreement.notebook import frame_html
from discovery.files.stored import FORMAT
from discovery.scale import Level

NO_LABEL = ""
"""What a system predicts whose top probabilities are tied."""


class Score(BaseModel):
    value: float | None
    value_reason: str | None = None
    ci: tuple[float, float] | None
    ci_reason: str | None = None
    texts: int


class Duel(BaseModel):
    annotator: str
    texts: int
    model_wins: float
    person_wins: float
    p: float
    """That the person's advantage is epsilon or more, corrected by Benjamini-Yekutieli."""


class AltTest(BaseModel):
    passed: bool | None
    passed_reason: str | None = None
    people: list[Duel] = []
    replaced: int = 0
    """How many of `people` the model can stand in for. It passes at half."""
    advantage: float | None = None
    """The average advantage probability: the mean of the `people`'s `model_wins`."""
    too_few_texts: list[str] = []
    """The people who could not be tested."""


class Scores(BaseModel):
    """Measures by stratum (`all`, or a kind of text) or by dimension, then by name."""

    name: str
    label: dict[str, dict[str, Score]] = {}
    """Against all the annotators."""
    left_out: dict[str, dict[str, Score]] = {}
    """Against the others, with each annotator left out in turn."""
    dimensions: dict[str, dict[str, Score]] = {}


class Outcomes(BaseModel):
    """Each labelled text is counted once."""

    right: int
    wrong: int
    tied: int
    """It has no gold label."""
    unpredicted: int


class Miss(BaseModel):
    item: str
    gold: str
    predicted: str
    votes: dict[str, int]
    ruled: bool


class SystemScores(Scores):
    model_labelled: bool
    missing: list[str]
    tied_probabilities: int
    alt_test: dict[str, AltTest]
    # Release 1.0.0 stored none of the rest.
    model: str | None = None
    """The full name of a model annotator."""
    accuracy: Score | None = None
    confusion: dict[str, dict[str, int]] = {}
    """Texts by their gold label, then by the predicted one."""
    classes: dict[str, dict[str, Score]] = {}
    """`recall`, `precision` and `f1` of each category."""
    outcomes: dict[str, Outcomes] = {}
    """By stratum."""
    misses: list[Miss] = []


class Difference(Scores):
    first: str
    second: str


class Evaluation(BaseModel):
    format: int = FORMAT
    target: str
    codebook: int
    scale: Level = "nominal"
    seed: int
    epsilon: float
    answers_hash: str = ""
    """Tells a later report whether these figures are of its answers."""
    disclosures: list[str] = []
    dimensions: dict[str, str]
    texts: dict[str, int]
    """Texts with a label from a person, by stratum."""
    ties: dict[str, int]
    """Those of them with no majority label."""
    rulings: int = 0
    """The texts whose gold label is a ruling."""
    systems: list[SystemScores]
    person: Scores
    always_na: dict[str, AltTest]
    differences: list[Difference]
    wrote: list[Path] = Field([], exclude=True)
    """`evaluation.json`, and the report with these figures in it."""

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def to_frame(self) -> pd.DataFrame:
        """A row for each figure of each system, of the left-out person and of each difference."""
        rows = [
            (who.name, part, group, name, score.value, *(score.ci or (None, None)), score.texts)
            for who in (*self.systems, self.person, *self.differences)
            for part in ("label", "left_out", "dimensions", "classes")
            for group, scores in getattr(who, part, {}).items()
            for name, score in scores.items()
        ]
        columns = ["system", "part", "group", "measure", "value", "low", "high", "texts"]
        return pd.DataFrame(rows, columns=columns)

    def _repr_html_(self) -> str:
        return frame_html([self.to_frame().query("part == 'label'")], self.disclosures)

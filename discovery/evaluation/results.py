"""The result of an evaluation, as it is returned and stored in `evaluation.json`.

A figure that is undefined is None here, and the field beside it gives the reason.
"""

from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, Field

from discovery.agreement.figures import Interval, Undefined, as_json, frame_html
from discovery.files.stored import FORMAT
from discovery.scale import Level

NO_LABEL = ""
"""The label of a prediction whose highest probabilities are tied."""


class Score(BaseModel):
    """One measure with its interval.

    Attributes:
        value: The measure, or None if it is undefined.
        value_reason: Why the measure is undefined, if it is.
        ci: The 95% confidence interval, or None if it is undefined.
        ci_reason: Why the interval is undefined, if it is.
        texts: The number of texts that the measure rests on.
    """

    value: float | None
    value_reason: str | None = None
    ci: tuple[float, float] | None
    ci_reason: str | None = None
    texts: int


def make_score(value: float, ci: Interval | Undefined, texts: int) -> Score:
    """Return the stored form of a `value` and its interval `ci`, on a number of `texts`."""
    return Score(**as_json({"value": value, "ci": ci}), texts=texts)


class AnnotatorComparison(BaseModel):
    """How a system compares with one person in the alternative annotator test.

    Attributes:
        annotator: The person's name.
        texts: The number of texts that the system, the person and someone else all answered.
        model_wins: The share of texts on which the system is at least as near to the others.
        person_wins: The share of texts on which the person is at least as near to the others.
        p: The p-value of the hypothesis that the person's advantage is epsilon or more, with the
            Benjamini-Yekutieli correction.
    """

    annotator: str
    texts: int
    model_wins: float
    person_wins: float
    p: float


class AltTest(BaseModel):
    """The alternative annotator test of one system on one question.

    Attributes:
        passed: Whether the system can stand in for at least half of the people who were tested,
            or None if nobody could be tested. The report overrules a pass on a question that
            is in `SystemScores.reversed`.
        passed_reason: Why nobody could be tested, if so.
        people: The comparison with each person who was tested.
        replaced: How many of those people the system can stand in for.
        advantage: The average advantage probability, which is the mean of `model_wins`.
        too_few_texts: The people who answered too few texts to be tested.
    """

    passed: bool | None
    passed_reason: str | None = None
    people: list[AnnotatorComparison] = []
    replaced: int = 0
    advantage: float | None = None
    too_few_texts: list[str] = []


class Scores(BaseModel):
    """The measures of a system or of a left-out person.

    A stratum is `all`, or a kind of text: `consistent`, `conflicting` or `unclassified`.

    Attributes:
        name: Whose measures these are.
        label: The overall label against all the annotators, by stratum and then by measure.
        left_out: The overall label against the other annotators, with each left out in turn, by
            stratum and then by measure.
        dimensions: The agreement with the annotators, by dimension and then by measure.
    """

    name: str
    label: dict[str, dict[str, Score]] = {}
    left_out: dict[str, dict[str, Score]] = {}
    dimensions: dict[str, dict[str, Score]] = {}


class Outcomes(BaseModel):
    """What became of the texts that people labelled. Each text is counted once.

    Attributes:
        right: The texts on which the system gave the gold label.
        wrong: The texts on which it gave another label.
        tied: The texts that have no gold label, because the annotators are tied.
        unpredicted: The texts that have a gold label but no prediction.
    """

    right: int
    wrong: int
    tied: int
    unpredicted: int


class Miss(BaseModel):
    """A text on which a system's label is not the gold label.

    Attributes:
        item: The text's item id.
        gold: The gold label.
        predicted: The system's label. It is empty if its highest probabilities are tied.
        votes: The number of people who gave each label.
        ruled: Whether the gold label is a ruling.
    """

    item: str
    gold: str
    predicted: str
    votes: dict[str, int]
    ruled: bool


class Reversal(BaseModel):
    """A question on which a system mostly takes the side opposite to people's.

    Attributes:
        opposite: The number of texts on which it takes the other side.
        texts: The number of texts on which both it and people take a side.
    """

    opposite: int
    texts: int


class SystemScores(Scores):
    """The measures of one system, with its tests and its mistakes.

    Release 1.0.0 did not store `model` or the attributes after it, so they may be empty.

    Attributes:
        model_labelled: Whether the system is the study's own model annotator.
        missing: The items that people labelled and the system did not.
        tied_probabilities: The number of texts on which its highest probabilities are tied.
        alt_test: The alternative annotator test, by question.
        model: The full name of the model, if it is the study's own annotator.
        accuracy: The share of texts on which it gave the gold label.
        confusion: The number of texts, by gold label and then by predicted label.
        classes: `recall`, `precision` and `f1`, by category.
        outcomes: What became of the labelled texts, by stratum.
        misses: The texts on which it did not give the gold label.
        dimension_confusion: The `confusion` of each dimension that it answers.
        reversed: The questions on which it mostly takes the side opposite to people's.
    """

    model_labelled: bool
    missing: list[str]
    tied_probabilities: int
    alt_test: dict[str, AltTest]
    model: str | None = None
    accuracy: Score | None = None
    confusion: dict[str, dict[str, int]] = {}
    classes: dict[str, dict[str, Score]] = {}
    outcomes: dict[str, Outcomes] = {}
    misses: list[Miss] = []
    dimension_confusion: dict[str, dict[str, dict[str, int]]] = {}
    reversed: dict[str, Reversal] = {}


class ScoreDifference(Scores):
    """The paired differences between two systems, or between a system and a left-out person.

    Attributes:
        first: The name of the system whose measures are subtracted from.
        second: The name of the system or person whose measures are subtracted.
    """

    first: str
    second: str


class Evaluation(BaseModel):
    """Stance models' scores against a study's annotators.

    Attributes:
        format: The version of the stored format.
        target: The study's target.
        codebook: The codebook version that the answers were read under.
        scale: Whether the categories are `nominal` or `ordinal`.
        seed: The seed of the bootstrap.
        epsilon: The lead that a person may have in the alternative annotator test.
        answers_hash: A hash of the answers, by which a later report knows if these are current.
        disclosures: What a reader must be told about the answers, such as exclusions.
        dimensions: The name of each dimension, by its id.
        texts: The number of texts that a person labelled, by stratum.
        ties: How many of those texts have no gold label, by stratum.
        rulings: The number of texts whose gold label is a ruling.
        systems: The scores of each system. Those that were just given come first.
        person: The scores of a left-out person.
        always_na: The alternative annotator test of always answering N/A, by dimension.
        differences: The differences between each two systems, and between each and the person.
        wrote: The files that were written: `evaluation.json` and the report.
    """

    format: int = FORMAT
    target: str
    codebook: int
    scale: Level = "nominal"
    seed: int
    epsilon: float
    answers_hash: str = ""
    disclosures: list[str] = []
    dimensions: dict[str, str]
    texts: dict[str, int]
    ties: dict[str, int]
    rulings: int = 0
    systems: list[SystemScores]
    person: Scores
    always_na: dict[str, AltTest]
    differences: list[ScoreDifference]
    wrote: list[Path] = Field([], exclude=True)

    def to_dict(self) -> dict[str, Any]:
        """Return the evaluation as plain values, as `evaluation.json` holds it."""
        return self.model_dump(mode="json")

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each figure of each system, the left-out person and each difference.

        Returns:
            A table with the columns `system`, `part`, `group`, `measure`, `value`, `low`, `high`
            and `texts`.
        """
        rows = []
        for scores in [*self.systems, self.person, *self.differences]:
            for part in ("label", "left_out", "dimensions", "classes"):
                for group, by_measure in getattr(scores, part, {}).items():
                    for measure, score in by_measure.items():
                        low, high = score.ci or (None, None)
                        rows.append(
                            (scores.name, part, group, measure, score.value, low, high, score.texts)
                        )
        columns = ["system", "part", "group", "measure", "value", "low", "high", "texts"]
        return pd.DataFrame(rows, columns=columns)

    def _repr_html_(self) -> str:
        return frame_html([self.to_frame().query("part == 'label'")], self.disclosures)

"""Simulated annotation studies in which the truth is known, as docs/benchmarks.md describes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from discovery.agreement.answers import MISSING_CODE, NOT_ADDRESSED_CODE, CodedAnswers
from discovery.agreement.terms import Flags, Floats, Ints
from discovery.scale import LABEL, NOT_ADDRESSED

CATEGORIES = ("favor", "against", "neutral")
POLES = ("favor", "against")
STEPS = ("strongly against", "against", "neutral", "favor", "strongly favor")
FAVOR, AGAINST, NEUTRAL = range(3)


@dataclass(frozen=True)
class World:
    """A setting with one value per annotator repeats when there are more annotators than values."""

    annotators: int = 3
    per_text: int | None = None
    means: Sequence[float] = (0.8, -0.8, 0.5)
    addressed: float = 0.7
    neutral: bool = False
    ordered: bool = False  # five steps, which need `neutral`
    skipped: float = 0.0
    reading_noise: float = 0.2
    own_weight: float | None = None  # None gives everyone equal weights: no projection
    label_noise: float = 0.0
    flips: Sequence[float] = (0.05,)
    leniency: Sequence[float] = (0.0,)
    first_dimension_shift: Sequence[float] = (0.0,)
    neutral_band: Sequence[float] = (0.25,)


def null_worlds(design: World) -> dict[str, World]:
    """Ways for annotators to differ while weighing the dimensions alike."""
    worlds = {
        "alike": design,
        "noisy label": replace(design, flips=(0,), label_noise=0.4),
        "lenient": replace(design, leniency=(0.4, 0, -0.4)),
        "careless": replace(design, flips=(0.2, 0.02, 0.02)),
        "reads apart": replace(design, first_dimension_shift=(0.8, 0, 0)),
    }
    if design.neutral:
        worlds["hedges"] = replace(design, neutral_band=(0.6, 0.25, 0.1))
    return worlds


def simulate(world: World, texts: int, rng: np.random.Generator) -> CodedAnswers:
    n, raters, dimensions = texts, world.annotators, len(world.means)

    def each(setting: Sequence[float]) -> Floats:
        return np.resize(np.array(setting, dtype=float), raters)

    shared, own = rng.normal(size=(n, 1, 1)), rng.normal(size=(n, 1, dimensions))
    position = np.array(world.means) + np.sqrt(0.3) * shared + np.sqrt(0.7) * own
    seen = position + world.reading_noise * rng.normal(size=(n, raters, dimensions))
    seen[:, :, 0] += each(world.first_dimension_shift)
    addressed = _addressed(world, n, rng)[:, None]

    profile = np.where(seen > 0, FAVOR, AGAINST)
    profile[abs(seen) < 0.3] = NEUTRAL if world.neutral else NOT_ADDRESSED_CODE
    profile[~addressed | (rng.random(seen.shape) < 0.05)] = NOT_ADDRESSED_CODE

    weights = _weights(world) * addressed
    overall = (weights * seen).sum(axis=2) / weights.sum(axis=2) + each(world.leniency)
    overall += world.label_noise * rng.normal(size=overall.shape)
    label = np.where(overall > 0, FAVOR, AGAINST)
    q = 2 + world.neutral
    if world.neutral:
        label[abs(overall) < each(world.neutral_band)] = NEUTRAL
    if world.ordered:
        q, label, profile = len(STEPS), _graded(label, overall), _graded(profile, seen)
    flipped = rng.random(label.shape) < each(world.flips)
    label = (label + flipped * rng.integers(1, q, size=label.shape)) % q

    codes = np.concatenate([label[:, :, None], profile], axis=2)
    codes[rng.random(codes.shape) < world.skipped] = MISSING_CODE
    assigned = np.tile(np.arange(raters) < (world.per_text or raters), (n, 1))
    item, annotator = np.nonzero(rng.permuted(assigned, axis=1))
    return CodedAnswers(
        items=[f"t{i:07}" for i in range(n)],
        annotators=[f"a{r:04}" for r in range(raters)],
        questions=[LABEL, *(f"d{d + 1}" for d in range(dimensions))],
        categories=STEPS if world.ordered else CATEGORIES[:q],
        ordered=world.ordered,
        item=item,
        annotator=annotator,
        codes=codes[item, annotator],
    )


def _graded(sides: Ints, position: Floats) -> Ints:
    """Each side as one of `STEPS`: the strong one where the position is over 1 from zero."""
    steps = 2 + np.array([1, -1, 0])[sides] * (1 + (abs(position) > 1))
    return np.where(sides < 0, sides, steps)


def _addressed(world: World, texts: int, rng: np.random.Generator) -> Flags:
    addressed = np.zeros((texts, len(world.means)), dtype=bool)
    while (empty := ~addressed.any(axis=1)).any():
        addressed[empty] = rng.random((empty.sum(), len(world.means))) < world.addressed
    return addressed


def _weights(world: World) -> Floats:
    dimensions = len(world.means)
    if world.own_weight is None:
        return np.ones((world.annotators, dimensions))
    is_own = np.arange(world.annotators)[:, None] % dimensions == np.arange(dimensions)
    return np.where(is_own, world.own_weight, (1 - world.own_weight) / (dimensions - 1))


def as_frame(answers: CodedAnswers) -> pd.DataFrame:
    """A simulated study as `score_target` takes it, with a row per answer."""
    row, question = np.nonzero(answers.codes != MISSING_CODE)
    spelled = np.array([*answers.categories, NOT_ADDRESSED, ""])
    return pd.DataFrame(
        {
            "item": np.array(answers.items)[answers.item[row]],
            "annotator": np.array(answers.annotators)[answers.annotator[row]],
            "question": np.array(answers.questions)[question],
            "answer": spelled[answers.codes[row, question]],
        }
    )

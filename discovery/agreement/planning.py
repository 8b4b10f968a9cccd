"""How many texts a study needs, found by simulating it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from discovery.agreement import terms, weighting
from discovery.agreement.bootstrap import resampled_sums
from discovery.agreement.figures import ALPHA, Undefined, Z, as_json
from discovery.agreement.terms import Floats
from discovery.errors import InputError
from discovery.progress import working
from discovery.scale import Level, is_ordinal

STUDIES = 1000
_RESAMPLES = 400
_WEIGHTING_STUDIES = 200
_LEANS = (0.8, -0.8, 0.5)
_STEPS = 3
_FEWEST_TEXTS = 10
_MOST_SIMULATED = 2000  # beyond this the square-root law holds, and simulating is slow
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Scenario:
    """The study to plan for. ``addressed`` is the share of texts that address each dimension."""

    loss: float
    addressed: float = 0.5
    power: float = 0.8
    annotators: int = 3
    dimensions: int = 3
    categories: int = 2
    dimension_ac1: float = 0.85
    seed: int = 0
    scale: Level = "nominal"
    """If ordinal, the loss and the dimensions' agreement are in AC2."""
    pool: int | None = None
    """All the annotators, of whom each text gets `annotators`; just those, if unset."""

    def __post_init__(self) -> None:
        is_ordinal(self.scale)
        limits = {
            "dimension_ac1": (0.1, 1),
            "loss": (0.02, self.dimension_ac1),
            "addressed": (0.05, 1),
            "power": (0.5, 0.99),
            "annotators": (2, 50),
            "dimensions": (1, 20),
            "categories": (2, 10),
            "seed": (0, 2**32),
        }
        if self.pool is not None:
            limits["pool"] = (self.annotators, 10_000)
        for name, (low, high) in limits.items():
            if not low <= (value := getattr(self, name)) <= high:
                setting = name.replace("_", "-")
                raise InputError(f"--{setting} is {value}. Choose a value from {low} to {high}.")


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    texts: int  # where misreading a dimension also misleads the label
    texts_if_independent: int  # where slips on the label have nothing to do with the dimensions
    weighting_power: float  # the weighting test's, with `texts` texts

    def to_dict(self) -> dict[str, Any]:
        plan: dict[str, Any] = {"format": 1, **as_json(self)}
        return plan


@working("Simulating studies")
def plan_study(scenario: Scenario) -> Plan:
    """The texts needed for the loss's 95% interval to lie above zero with the given power."""
    texts = _texts_needed(scenario, True)
    return Plan(scenario, texts, _texts_needed(scenario, False), weighting_power(texts, scenario))


def weighting_power(texts: int, scenario: Scenario) -> float:
    """The share of simulated studies in which the weighting test finds weights that differ.

    The dimensions lean in turn for and against the target, as in the calibration's worlds, so most
    conflicts between two of them run the same way.
    """
    pool, dimensions = scenario.pool or scenario.annotators, scenario.dimensions
    if dimensions < 2 or scenario.annotators < weighting.FEWEST_LABELS:
        return Undefined("the test needs two dimensions, and three annotators on a text")
    if pool > weighting.MOST_ANNOTATORS:
        return Undefined(f"the test takes at most {weighting.MOST_ANNOTATORS} annotators")
    if scenario.categories > 3 and not is_ordinal(scenario.scale):
        return Undefined("the test takes at most three categories, unless they are ordered")
    rng, shown = np.random.default_rng(scenario.seed), 0
    shape = (min(texts, _MOST_SIMULATED), dimensions)
    for _ in range(_WEIGHTING_STUDIES):
        shared, own = rng.normal(size=(shape[0], 1)), rng.normal(size=shape)
        position = np.resize(_LEANS, dimensions) + math.sqrt(0.3) * shared + math.sqrt(0.7) * own
        signs = np.sign(position) * (abs(position) > 0.3) * (rng.random(shape) < scenario.addressed)
        signs = signs[(signs > 0).any(axis=1) & (signs < 0).any(axis=1)]
        present = np.tile(np.arange(pool) < scenario.annotators, (len(signs), 1))
        shown += weighting.would_show(rng.permuted(present, axis=1), signs, abs(signs), rng)
    return shown / _WEIGHTING_STUDIES


def power_at(texts: int, scenario: Scenario, linked: bool, studies: int = STUDIES) -> float:
    """The share of simulated studies in which the loss's bootstrap interval lies above zero."""
    rng = np.random.default_rng([scenario.seed, texts])
    cells = (scenario.dimensions + 1) * (scenario.categories + terms.SHARES.start)
    at_once = max(_CELLS_AT_ONCE // (cells * max(texts, _RESAMPLES)), 1)
    found = 0
    for done in range(0, studies, at_once):
        simulated = _simulate(rng, texts, min(at_once, studies - done), scenario, linked)
        sums = resampled_sums(simulated, seed=done, resamples=_RESAMPLES)
        gwet = terms.gwet(sums, is_ordinal(scenario.scale))
        loss = gwet[..., 1:].mean(axis=-1) - gwet[..., 0]
        usable = np.isfinite(loss).mean(axis=0)
        at_or_below_zero = (loss <= 0).mean(axis=0)
        found += ((usable >= 1 - ALPHA) & (at_or_below_zero < usable * ALPHA / 2)).sum()
    return found / studies


def _texts_needed(scenario: Scenario, linked: bool) -> int:
    """Simulate, rescale by the square-root law to the power wanted, and simulate there again."""
    wanted = Z + ndtri(scenario.power)
    texts = (wanted / scenario.loss) ** 2 * 0.3
    for _ in range(_STEPS):
        tried = int(np.clip(texts, _FEWEST_TEXTS, _MOST_SIMULATED))
        power = np.clip(power_at(tried, scenario, linked), 0.1, 1 - 1 / STUDIES)
        texts = tried * (wanted / (Z + ndtri(power))) ** 2
        if min(tried, texts) >= _MOST_SIMULATED:
            break
    return max(5 * math.ceil(texts / 5), _FEWEST_TEXTS)


def _simulate(
    rng: np.random.Generator, texts: int, studies: int, scenario: Scenario, linked: bool
) -> Floats:
    """Terms by text, study and question, with the label first.

    An annotator who keeps the true answer with chance k, and else picks at random, has AC1 k².
    So is their AC2, since every step is equally common.
    """
    q, shape = scenario.categories, (texts, studies, scenario.dimensions + 1)
    truth = rng.integers(q, size=(*shape, 1), dtype=np.int8)
    size = (*shape, scenario.annotators)

    def blurred(answers: Any, ac1: float) -> Any:
        kept = rng.random(answers.shape, dtype=np.float32) < math.sqrt(ac1)
        return np.where(kept, answers, rng.integers(q, size=answers.shape, dtype=np.int8))

    answers = blurred(np.broadcast_to(truth, size), scenario.dimension_ac1)
    reading = answers[:, :, 1 if linked else 0]
    answers[:, :, 0] = blurred(reading, 1 - scenario.loss / scenario.dimension_ac1)
    counts = np.stack([(answers == k).sum(axis=-1) for k in range(q)], axis=-1)
    counts[:, :, 1:] *= rng.random((texts, studies, scenario.dimensions, 1)) < scenario.addressed
    return terms.text_terms(counts, is_ordinal(scenario.scale))

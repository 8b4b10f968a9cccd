"""How many texts an agreement study needs, found by simulating it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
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
_DIMENSION_MEANS = (0.8, -0.8, 0.5)  # repeated if there are more dimensions
_GUESSED_VARIANCE = 0.3  # of the loss, times the number of texts; it only starts the search
_SEARCH_STEPS = 3
_FEWEST_TEXTS = 10
_MOST_SIMULATED = 2000  # beyond this the square-root law holds, and simulating is slow
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Scenario:
    """The study to plan for.

    Attributes:
        loss: The true projection loss that the study should detect.
        addressed: The share of texts that address each dimension.
        power: How often the study should detect the loss.
        annotators: How many annotators answer each text.
        dimensions: The number of dimensions.
        categories: The number of categories, which are taken to be equally common.
        dimension_ac1: The true agreement on each dimension.
        seed: The seed of the simulations.
        scale: If it is `"ordinal"`, then `loss` and `dimension_ac1` are in AC2.
        pool: The number of annotators in all, if each text gets only some of them.

    Raises:
        InputError: If a setting is outside the range that can be simulated.
    """

    loss: float
    addressed: float = 0.5
    power: float = 0.8
    annotators: int = 3
    dimensions: int = 3
    categories: int = 2
    dimension_ac1: float = 0.85
    seed: int = 0
    scale: Level = "nominal"
    pool: int | None = None

    def __post_init__(self) -> None:
        is_ordinal(self.scale)  # raises for an unknown scale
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
            value = getattr(self, name)
            if not low <= value <= high:
                flag = "--" + name.replace("_", "-")
                raise InputError(f"{flag} is {value}. Choose a value from {low} to {high}.")


@dataclass(frozen=True)
class Plan:
    """The number of texts that a study needs.

    Attributes:
        scenario: The study that was simulated.
        texts: The texts needed if an annotator who misreads a dimension also mislabels the text.
        texts_if_independent: The texts needed if errors on the label are independent of errors on
            the dimensions.
        weighting_power: The power of the weighting test with `texts` texts.
    """

    scenario: Scenario
    texts: int
    texts_if_independent: int
    weighting_power: float

    def to_dict(self) -> dict[str, Any]:
        """Return the plan as `discovery plan --json` prints it."""
        return {"format": 1, **as_json(self)}


@working("Simulating studies")
def plan_study(scenario: Scenario) -> Plan:
    """Find how many texts put the loss's 95% interval above zero as often as `scenario` asks."""
    texts = _texts_needed(scenario, linked=True)
    texts_if_independent = _texts_needed(scenario, linked=False)
    return Plan(scenario, texts, texts_if_independent, weighting_power(texts, scenario))


def weighting_power(texts: int, scenario: Scenario) -> float:
    """Simulate the power of the weighting test.

    The dimensions lean in turn for and against the target, as in the calibration benchmark, so
    most conflicts between two of them run the same way.

    Args:
        texts: The number of texts in the study.
        scenario: The rest of its design.

    Returns:
        The share of simulated studies in which the test is significant. It is undefined if the
        test does not apply to the design.
    """
    pool, dimensions = scenario.pool or scenario.annotators, scenario.dimensions
    if dimensions < 2 or scenario.annotators < weighting.FEWEST_LABELS:
        return Undefined("the test needs two dimensions, and three annotators on a text")
    if pool > weighting.MOST_ANNOTATORS:
        return Undefined(f"the test takes at most {weighting.MOST_ANNOTATORS} annotators")
    if scenario.categories > weighting.MOST_CATEGORIES and not is_ordinal(scenario.scale):
        return Undefined("the test takes at most three categories, unless they are ordered")

    rng = np.random.default_rng(scenario.seed)
    n = min(texts, _MOST_SIMULATED)
    means = np.resize(_DIMENSION_MEANS, dimensions)
    rejections = 0
    for _ in range(_WEIGHTING_STUDIES):
        # A text's positions on the dimensions are normal, with variance 1 and correlation 0.3.
        shared = rng.normal(size=(n, 1))
        specific = rng.normal(size=(n, dimensions))
        position = means + math.sqrt(0.3) * shared + math.sqrt(0.7) * specific
        # A dimension is N/A if the text does not address it, or if its position is near zero.
        addressed = rng.random((n, dimensions)) < scenario.addressed
        signs = np.where(addressed & (abs(position) > 0.3), np.sign(position), 0)
        conflicting = signs[(signs > 0).any(axis=1) & (signs < 0).any(axis=1)]
        assigned = np.tile(np.arange(pool) < scenario.annotators, (len(conflicting), 1))
        assigned = rng.permuted(assigned, axis=1)
        rejections += weighting.simulate_test(assigned, conflicting, abs(conflicting), rng)
    return rejections / _WEIGHTING_STUDIES


def power_at(texts: int, scenario: Scenario, linked: bool, studies: int = STUDIES) -> float:
    """Simulate the power to detect the loss.

    Args:
        texts: The number of texts in the study.
        scenario: The rest of its design.
        linked: Whether an annotator's label follows their own reading of the first dimension.
        studies: How many studies to simulate.

    Returns:
        The share of simulated studies in which the loss's bootstrap interval lies above zero.
    """
    rng = np.random.default_rng([scenario.seed, texts])
    terms_per_text = (scenario.dimensions + 1) * (scenario.categories + terms.SHARES.start)
    at_once = max(_CELLS_AT_ONCE // (terms_per_text * max(texts, _RESAMPLES)), 1)
    detected = 0
    for done in range(0, studies, at_once):
        simulated = _simulate(rng, texts, min(at_once, studies - done), scenario, linked)
        sums = resampled_sums(simulated, seed=done, resamples=_RESAMPLES)
        gwet = terms.gwet(sums, is_ordinal(scenario.scale))  # resamples by studies by questions
        loss = gwet[..., 1:].mean(axis=-1) - gwet[..., 0]
        # This is the rule of `percentile_interval`, applied to all the studies at once.
        usable = np.isfinite(loss).mean(axis=0)
        at_or_below_zero = (loss <= 0).mean(axis=0)
        detected += ((usable >= 1 - ALPHA) & (at_or_below_zero < usable * ALPHA / 2)).sum()
    return detected / studies


def _texts_needed(scenario: Scenario, *, linked: bool) -> int:
    """Search for the number of texts that gives the scenario's power, rounded up to five."""
    # The power is about Phi(loss / SE - Z), and SE falls with the square root of the texts. So
    # each step simulates one size, and rescales it by the square of the ratio of the two loss / SE.
    wanted = Z + ndtri(scenario.power)
    texts = (wanted / scenario.loss) ** 2 * _GUESSED_VARIANCE
    for _ in range(_SEARCH_STEPS):
        tried = int(np.clip(texts, _FEWEST_TEXTS, _MOST_SIMULATED))
        power = np.clip(power_at(tried, scenario, linked), 0.1, 1 - 1 / STUDIES)
        texts = tried * (wanted / (Z + ndtri(power))) ** 2
        if min(tried, texts) >= _MOST_SIMULATED:
            break
    return max(5 * math.ceil(texts / 5), _FEWEST_TEXTS)


def _simulate(
    rng: np.random.Generator, texts: int, studies: int, scenario: Scenario, linked: bool
) -> Floats:
    """Simulate studies, and return their terms by text, study and question (the label first)."""
    q = scenario.categories
    shape = (texts, studies, scenario.dimensions + 1)

    def add_noise(answers: NDArray[np.int8], ac1: float) -> NDArray[np.int8]:
        # Annotators who keep the true answer with probability k, and otherwise pick at random,
        # have an AC1 of k^2. Their AC2 is the same, because every step is equally common.
        kept = rng.random(answers.shape, dtype=np.float32) < math.sqrt(ac1)
        return np.where(kept, answers, rng.integers(q, size=answers.shape, dtype=np.int8))

    truth = rng.integers(q, size=(*shape, 1), dtype=np.int8)
    for_each_annotator = np.broadcast_to(truth, (*shape, scenario.annotators))
    answers = add_noise(for_each_annotator, scenario.dimension_ac1)
    # A second round of noise multiplies the label's AC1, to leave dimension_ac1 - loss.
    label_source = answers[:, :, 1 if linked else 0]
    answers[:, :, 0] = add_noise(label_source, 1 - scenario.loss / scenario.dimension_ac1)
    counts = np.stack([(answers == k).sum(axis=-1) for k in range(q)], axis=-1)
    addressed = rng.random((texts, studies, scenario.dimensions, 1)) < scenario.addressed
    counts[:, :, 1:] *= addressed
    return terms.text_terms(counts, is_ordinal(scenario.scale))

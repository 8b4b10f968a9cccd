"""How many answers a share's interval needs, and what a guided round would gain."""

from bisect import bisect_left
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from discovery.agreement.figures import Interval
from discovery.errors import InputError
from discovery.estimation import guided
from discovery.estimation.population import Draws, Population
from discovery.estimation.shares import Share, effective_size, estimate_share

_MOST_ANSWERS = 1_000_000
_SIMULATED_TEXTS = 10_000
_SIMULATED_STUDIES = 100


@dataclass(frozen=True)
class WidthPlan:
    """The answers that an estimate needs, with the arguments of `plan_width` that they are for.

    Attributes:
        width: The width of the 95% interval.
        share: The expected share.
        accuracy: How often the model agrees with people.
        corpus_size: The number of texts in the corpus, if it was given.
        answers_people_only: How many texts people must answer if no model is used.
        answers_with_model: How many they must answer if a model has labelled the corpus.
    """

    width: float
    share: float
    accuracy: float
    corpus_size: int | None
    answers_people_only: int
    answers_with_model: int

    def to_dict(self) -> dict[str, Any]:
        """Return the plan as `discovery plan --width --json` prints it."""
        return {"format": 1, **asdict(self)}


def plan_width(
    width: float, *, share: float = 0.5, accuracy: float = 0.9, corpus_size: int | None = None
) -> WidthPlan:
    """Find how many texts people must answer, with and without a model's labels.

    Args:
        width: The wanted distance from one end of the 95% interval to the other.
        share: The expected share. One half needs the most answers.
        accuracy: How often the model agrees with people, both on the texts that have the trait and
            on those that do not.
        corpus_size: The number of texts in the corpus. By default, it is taken to be far larger
            than the sample.

    Raises:
        InputError: If an argument is out of range, or if the corpus is too small for the width.
    """
    _check_range("--width", width, 0.005, 0.5)
    _check_range("--share", share, 0.001, 0.999)
    _check_range("--accuracy", accuracy, 0.5, 1)
    # The covariance of the answer and the label is share (1 - share) (2 accuracy - 1).
    model_share = share * accuracy + (1 - share) * (1 - accuracy)
    r_squared = share * (1 - share) * (2 * accuracy - 1) ** 2 / (model_share * (1 - model_share))
    people_only = _answers_needed(width, share, 0, corpus_size)
    with_model = _answers_needed(width, share, r_squared, corpus_size)
    if corpus_size is not None and corpus_size < people_only:
        raise InputError(
            f"--width {width:g} needs {people_only:,} texts, and the corpus has {corpus_size:,}. "
            "Choose a wider interval, or add texts."
        )
    return WidthPlan(width, share, accuracy, corpus_size, people_only, with_model)


@dataclass(frozen=True)
class RoundGain:
    """What a second round gives on average: the `cases` in it, and the `ci` after both rounds."""

    cases: float
    ci: Interval


@dataclass(frozen=True)
class GuidedPlan:
    """A `random` and a `guided` second round of `size` texts, after a random first of that size."""

    share: float
    accuracy: float
    size: int
    random: RoundGain
    guided: RoundGain


def plan_guided(
    *, share: float, accuracy: float = 0.9, corpus_size: int | None = None, size: int = 100
) -> GuidedPlan:
    """Simulate what a round of `size` texts gains from `sheets --enrich`.

    The other arguments are those of `plan_width`. The simulated model only says yes or no. One that
    also ranks its texts well gains more.

    Raises:
        InputError: If an argument is out of range.
    """
    _check_range("--share", share, 0.001, 0.999)
    _check_range("--accuracy", accuracy, 0.5, 1)
    texts = min(corpus_size or _SIMULATED_TEXTS, _SIMULATED_TEXTS)
    _check_range("--size", size, 10, max(texts // 2, 10))
    random, plain = np.random.default_rng(0), np.ones(texts)
    is_free = np.arange(texts) >= size
    outcomes: list[list[float]] = []
    for _ in range(_SIMULATED_STUDIES):
        truth = random.random(texts) < share
        model = (truth == (random.random(texts) < accuracy)).astype(float)
        for favour in (plain, guided.enrichment([(model, 1)], size, is_free)):
            chance = guided.chances(favour, plain, size, is_free)
            drawn_in = np.where(is_free, -1, 0)
            drawn_in[guided.draw(chance, np.flatnonzero(is_free), random.random())] = 1
            draws = Draws([plain * size / texts, chance * is_free.mean()], drawn_in)
            sample = Population(draws, np.arange(texts), plain).sample(drawn_in >= 0)
            estimate = estimate_share(sample, truth.astype(float), model)
            outcomes.append([float(chance @ (truth & is_free)), *estimate.ci])
    means = np.reshape(outcomes, (-1, 2, 3)).mean(axis=0).tolist()
    plain_round, guided_round = (RoundGain(cases, Interval(*ci)) for cases, *ci in means)
    return GuidedPlan(share, accuracy, size, plain_round, guided_round)


def _check_range(flag: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{flag} is {value:g}. Choose a value from {low} to {high}.")


def _answers_needed(width: float, share: float, r_squared: float, corpus_size: int | None) -> int:
    """Return the fewest answers that suffice if the model explains `r_squared` of the variance."""

    def is_enough(n: int) -> bool:
        # At the best lambda, the variance is share (1 - share) (1 - r^2 N / (n + N)) / n.
        unanswered = max(1 - n / corpus_size, 0) if corpus_size else 1
        variance = share * (1 - share) * (1 - r_squared * unanswered) / n
        low, high = Share(share, effective_size(share, variance, 1 / n), n).ci
        return high - low <= width

    return bisect_left(range(_MOST_ANSWERS), True, lo=1, key=is_enough)

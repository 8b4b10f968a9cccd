"""How many texts people must answer for a share's interval to have a given width."""

from bisect import bisect_left
from dataclasses import asdict, dataclass
from typing import Any

from discovery.errors import InputError
from discovery.estimation.shares import Share, effective_size

_MOST_ANSWERS = 1_000_000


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

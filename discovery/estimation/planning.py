"""How many texts people must answer for an interval of a given width."""

from bisect import bisect_left
from dataclasses import asdict, dataclass
from typing import Any

from discovery.errors import InputError
from discovery.estimation.shares import Share, effective_size

_MOST_ANSWERS = 1_000_000


@dataclass(frozen=True)
class WidthPlan:
    width: float
    """From one end of the 95% interval to the other."""
    share: float
    accuracy: float
    """How often the model agrees with people, on texts with the answer and on those without."""
    corpus_size: int | None
    answers_people_only: int
    answers_with_model: int

    def to_dict(self) -> dict[str, Any]:
        return {"format": 1, **asdict(self)}


def plan_width(
    width: float, *, share: float = 0.5, accuracy: float = 0.9, corpus_size: int | None = None
) -> WidthPlan:
    """With no `corpus_size`, the corpus is taken to be far larger than the sample."""
    limits = {"width": (width, 0.005, 0.5), "share": (share, 0.001, 0.999)}
    for name, (value, low, high) in (limits | {"accuracy": (accuracy, 0.5, 1)}).items():
        if not low <= value <= high:
            raise InputError(f"--{name} is {value:g}. Choose a value from {low} to {high}.")
    labelled = share * accuracy + (1 - share) * (1 - accuracy)
    explained = share * (1 - share) * (2 * accuracy - 1) ** 2 / (labelled * (1 - labelled))
    alone, helped = (_answers(width, share, part, corpus_size) for part in (0, explained))
    if corpus_size is not None and corpus_size < alone:
        raise InputError(
            f"--width {width:g} needs {alone:,} texts, and the corpus has {corpus_size:,}. "
            "Choose a wider interval, or add texts."
        )
    return WidthPlan(width, share, accuracy, corpus_size, alone, helped)


def _answers(width: float, share: float, explained: float, corpus: int | None) -> int:
    """`explained` is the part of the answers' variance that the model's labels account for."""

    def is_enough(answers: int) -> bool:
        unanswered = max(1 - answers / corpus, 0) if corpus else 1
        spread = answers * share * (1 - share) * (1 - explained * unanswered)
        low, high = Share(share, effective_size(answers, share, spread), answers).ci
        return high - low <= width

    return bisect_left(range(_MOST_ANSWERS), True, lo=1, key=is_enough)

"""Signs, in the answers and labels themselves, that the correction cannot be trusted."""

from collections.abc import Iterator, Mapping

import numpy as np

from discovery.errors import listing
from discovery.estimation.evidence import Evidence
from discovery.estimation.shares import is_uneven

_ENOUGH_TO_COMPARE = 100


def doubts(evidence: Evidence, names: Mapping[str, str]) -> Iterator[str]:
    uneven = evidence.unevenly_labelled()
    if uneven:
        yield (
            f"The estimates for {listing(map(names.get, uneven))} are from people alone: the model "
            "labelled far more, or far fewer, of people's texts than of the others."
        )
    if unlike := [q for q in evidence.labels if q not in uneven and _is_unlike(evidence, q)]:
        yield (
            f"By the model's labels on {listing(map(names.get, unlike))}, people's texts differ "
            "from the rest of the corpus more than a random sample would. If they were not drawn "
            "at random, or the model was trained on them, these estimates are wrong."
        )
    if _is_flawless(evidence):
        yield (
            "The model's labels repeat every one of people's answers. If it was trained on them, "
            "or they were copied into its file, the intervals are too narrow."
        )


def _is_unlike(evidence: Evidence, question: str) -> bool:
    codes = evidence.labels[question]
    given, answered = codes[codes >= 0], evidence.answered[codes >= 0]
    return any(is_uneven(given == code, answered) for code in np.unique(given))


def _is_flawless(evidence: Evidence) -> bool:
    same: list[bool] = []
    for question in evidence.labels.keys() & evidence.readings.keys():
        ours, theirs = evidence.labels[question][evidence.read], evidence.readings[question]
        if len(np.unique(theirs[theirs >= 0])) > 1:
            same += (ours == theirs)[(ours >= 0) & (theirs >= 0)].tolist()
    return len(same) >= _ENOUGH_TO_COMPARE and all(same)

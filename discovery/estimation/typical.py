"""Texts that show what a pole sounds like."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from discovery.estimation.evidence import Evidence
from discovery.estimation.results import SIGNS, Typical

_SHOWN = 3


def typical_texts(evidence: Evidence, items: pd.Index, question: str) -> Iterator[Typical]:
    """Of those that people all put on a side, the ones that the model is surest of.

    Only where nobody has answered does the model choose alone.
    """
    by_people = evidence.answered.any()
    for side, sign in SIGNS.items() if evidence.scale.poles else ():
        signal = evidence.signal(question, evidence.scale.steps(sign))
        texts = np.flatnonzero((signal.human if by_people else signal.label) == 1)
        surest = texts[np.argsort(-np.nan_to_num(signal.chance[texts]), kind="stable")[:_SHOWN]]
        for item in items[surest]:
            yield Typical(question, side, item, "people" if by_people else "model")

"""Split vetted answers by target, each with its own dimensions and categories."""

from dataclasses import dataclass
from difflib import get_close_matches

import pandas as pd

from discovery.agreement.answers import COLUMNS
from discovery.agreement.disputes import Particulars
from discovery.errors import counted, listing
from discovery.ratings.cells import Cells
from discovery.ratings.marks import answer_key
from discovery.ratings.particulars import read_particulars
from discovery.ratings.shapes import counts
from discovery.scale import LABEL, NOT_ADDRESSED, STANCES

_PLACEHOLDERS = ("unknown", "unsure")


@dataclass(frozen=True)
class TargetAnswers:
    target: str
    answers: pd.DataFrame
    """A row per answer: item, annotator, question, answer."""
    categories: list[str]
    """As declared, or else those seen."""
    dimensions: list[str]
    texts: dict[str, str]
    particulars: Particulars
    is_declared: bool
    """Whether the categories were."""
    is_anonymous: bool
    """Whether the answers come from counts, which do not say who gave them."""


def split_targets(cells: Cells) -> list[TargetAnswers]:
    # A table of several targets may have a column for each one's dimensions, blank for the rest.
    unanswered = set(cells.questions) - set(cells.frame["question"].unique())
    is_anonymous, declared = cells.layout.shape == counts.SHAPE, cells.asked.categories
    if is_anonymous and not declared:
        offered = {answer_key(column.answer or "") for column in cells.layout.answers}
        declared = sorted(
            offered - {"", NOT_ADDRESSED, *map(answer_key, (*cells.asked.na, *cells.asked.missing))}
        )
    found = []
    for target, frame in cells.frame.groupby("target", observed=True, sort=False):
        own = unanswered | set(frame["question"].unique())
        texts = frame.loc[frame["text"] != "", ["item", "text"]].drop_duplicates("item")
        found.append(
            TargetAnswers(
                target=target,
                answers=frame[list(COLUMNS)],
                categories=list(declared or _inferred(cells, frame)),
                dimensions=[q for q in cells.questions if q in own and q != LABEL],
                texts=dict(texts.itertuples(index=False)),
                particulars=read_particulars(cells, frame),
                is_declared=bool(declared),
                is_anonymous=is_anonymous,
            )
        )
        cells.reading.say(_describe(found[-1]))
    return found


def _describe(found: TargetAnswers) -> str:
    people = sorted(found.answers["annotator"].unique())
    who = f"{counted(len(people), 'annotator')} ({listing(people, most=8)})"
    return (
        f"{found.target}: {counted(len(found.answers), 'answer')} on "
        f"{counted(found.answers['item'].nunique(), 'text')} by "
        f"{'unnamed annotators' if found.is_anonymous else who}. "
        f"Questions: {listing([LABEL, *found.dimensions])}. "
        f"Categories: {listing(found.categories)}."
    )


def _inferred(cells: Cells, frame: pd.DataFrame) -> list[str]:
    """The answers seen. A slip would count as one more category, so likely slips are named."""
    uses = {a: n for a, n in frame["answer"].value_counts().items() if n and a != NOT_ADDRESSED}
    for answer, n in uses.items():
        far_commoner = [other for other, m in uses.items() if m >= 3 * n]
        if (
            answer in _PLACEHOLDERS
            or get_close_matches(answer, far_commoner, cutoff=0.85)
            or (
                n == 1 and answer not in STANCES and len(frame) >= (100 if answer.isdigit() else 20)
            )
        ):
            cells.reading.warn(
                f"{cells.place(frame[frame['answer'] == answer].iloc[0])}: {answer[:60]!r} "
                f"({counted(n, 'use')}) counts as a category of its own, which moves every AC1. "
                "If it is a slip, correct it; else it may belong in --missing or --na."
            )
    return sorted(uses)

"""Choosing the scale that answers are scored on, and setting aside the answers that are off it."""

import shlex
from collections.abc import Mapping, Sequence
from itertools import pairwise

import pandas as pd

from discovery.agreement.answers import distinct_categories
from discovery.agreement.coefficients import gwet
from discovery.agreement.figures import defined
from discovery.errors import InputError, counted, listing
from discovery.scale import (
    LABEL,
    NOT_ADDRESSED,
    Scale,
    known_order,
    order_doubt,
    order_problem,
    step_numbers,
)


def choose_scale(
    answers: pd.DataFrame, declared: Sequence[str] | None, ordered: bool, off_scale: Sequence[str]
) -> Scale:
    """Return the scale of the `declared` categories, or else of those among the `answers`.

    Raises:
        InputError: The scale is `ordered`, and the order of its steps is wrong or not known. Or it
            is not, and some answers are said to be `off_scale`.
    """
    if off_scale and not ordered:
        raise InputError("Only an ordinal scale has answers off it. Add --scale ordinal.")
    seen = sorted({str(answer) for answer in answers["answer"].dropna().unique()} - {NOT_ADDRESSED})
    categories = seen if declared is None else distinct_categories(declared)
    scale = Scale.of(categories, ordered=ordered, off_scale=off_scale)
    if not ordered:
        return scale
    steps = scale.on_scale
    if declared is not None:
        if problem := order_problem(steps, "--off-scale"):
            raise InputError(f"The scale is ordinal, but {problem} {_how_to_list(scale)}")
        return scale
    numbers = step_numbers(steps)
    if not numbers or not (in_order := evenly_spaced(dict(zip(steps, numbers, strict=True)))):
        raise InputError(
            f"The scale is ordinal, but the order of its steps is not known. {_how_to_list(scale)}"
        )
    return Scale.of(in_order, ordered=True, off_scale=scale.off_scale)


def evenly_spaced(codes: Mapping[str, float]) -> list[str] | None:
    """Return the answers in the order of their `codes`, or None if a gap suggests a lost step."""
    gaps = {round(higher - lower, 9) for lower, higher in pairwise(sorted(codes.values()))}
    return sorted(codes, key=codes.__getitem__) if len(gaps) < 2 and 0 not in gaps else None


def set_aside(answers: pd.DataFrame, scale: Scale) -> tuple[pd.DataFrame, list[str]]:
    """Return the `answers` that are on `scale` or N/A, and what must be said with their figures.

    An answer such as "Don't know" is at no distance from a step, so it cannot be given a weight.
    """
    doubt = scale.ordered and order_doubt(scale.on_scale, "`off_scale` or --off-scale")
    sentences = [doubt] if doubt else []
    off_scale = scale.categories[len(scale.on_scale) :]
    is_off = answers["answer"].isin(off_scale)
    if not is_off.any():
        return answers, sentences
    sentence = (
        f"The scale has no step for {listing(off_scale)}, so the agreement figures leave out "
        f"{counted(int(is_off.sum()), 'answer')}."
    )
    is_label = (answers["question"] == LABEL) & answers["answer"].isin(scale.categories)
    votes = is_off[is_label].groupby(answers["item"][is_label].to_numpy()).agg(["sum", "size"])
    votes["size"] -= votes["sum"]
    if votes["sum"].any() and defined(ac1 := gwet(votes.to_numpy()).value):
        sentence += f" On whether the label is off the scale, AC1 is {ac1:z.3f}."
    return answers[~is_off], [*sentences, sentence]


def _how_to_list(scale: Scale) -> str:
    """Ask for the steps, and offer a list only if their names show its order."""
    fix = "List every step that was on offer, from one end to the other, with --categories."
    steps = known_order(scale.on_scale)
    # Beside an even number of steps, an answer such as "Not sure" may be the midpoint.
    if not steps or (scale.off_scale and len(steps) % 2 == 0) or "," in "".join(scale.categories):
        return fix
    listed = shlex.quote(",".join([*steps, *scale.off_scale]))
    return f"{fix} If these are all, add --categories={listed}"

"""Telling dimensions from the other columns that stand beside a label."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from discovery.errors import listing
from discovery.ratings.categories import answers_by, are_numbers
from discovery.ratings.cells import AnswerCells
from discovery.ratings.vocabulary import CIRCUMSTANCES, RECORDS, SUMMARIES, has_word
from discovery.scale import LABEL, NOT_ADDRESSED, STANCES

_MANY_TEXTS = 20
_GOLD = frozenset({"gold", "majority", "adjudicated"})  # "consensus" may be a dimension


def drop_non_dimensions(cells: AnswerCells) -> AnswerCells:
    """Return `cells` without columns such as a text's source, a gold label or a confidence.

    Each dropped column gets a warning in the reading log.
    """
    answers = answers_by(cells.frame, "question")
    scale = set(STANCES).union(answers.get(LABEL, ()))
    rows = dict(iter(cells.frame.groupby("question", observed=True)))
    reasons: dict[str, list[str]] = {}
    for question in cells.questions[1:]:
        values = answers.get(question, Counter())
        texts = _texts_if_unanimous(rows[question]) if values else 0
        if question not in rows and (question.startswith("column ") or has_word(question, RECORDS)):
            reasons.setdefault("empty", []).append(question)
        elif reason := _why_no_dimension(question, values, scale, texts):
            reasons.setdefault(reason, []).append(question)
        elif values and _describes_annotators(rows[question], values.keys() - scale):
            reason = "each annotator gives one value on all texts, so it describes the annotator"
            reasons.setdefault(reason, []).append(question)
        elif texts >= _MANY_TEXTS:
            cells.reading.warn(
                f"{question!r} is scored as a dimension, but is the same for every annotator. "
                "If it is a gold label or the like, leave it out with --ignore-columns."
            )
    for reason, names in reasons.items():
        cells.reading.warn(
            f"Left out {listing(names)}: {reason}. To choose the dimensions, use --dimensions."
        )
    dropped = [question for names in reasons.values() for question in names]
    kept = cells.only(~cells.frame["question"].isin(dropped))
    return replace(kept, questions=[name for name in cells.questions if name not in dropped])


def _why_no_dimension(
    name: str, values: Counter[str], scale: set[str], unanimous_texts: int
) -> str | None:
    """Return why the column `name` with these `values` is not a dimension, or None if it is."""
    off_scale = len(values.keys() - scale)
    on_scale = len(values) - off_scale
    is_other_scale = bool(values) and off_scale >= min(2, len(values))
    if unanimous_texts and is_other_scale:
        return "the same for every annotator, and not the label's kind of answer"
    enough_texts = 1 if has_word(name, _GOLD) else _MANY_TEXTS / 2
    if has_word(name, SUMMARIES) and unanimous_texts >= enough_texts:
        return "the same for every annotator, and by its name worked out from their answers"
    if values and has_word(name, CIRCUMSTANCES) and (is_other_scale or are_numbers(values)):
        return "by its name, it says how an answer was given"
    if has_word(name, RECORDS, SUMMARIES) and off_scale > 4 * on_scale:
        return "by its name and its values, no dimension"
    return None


def _describes_annotators(rows: pd.DataFrame, off_scale: set[str]) -> bool:
    """Return whether annotators differ in `rows`, but each has the same value on every text."""
    people = rows["annotator"].nunique()
    is_constant = len(rows.drop_duplicates(["annotator", "answer"])) == people
    # On a few texts, people may give a dimension the same answer throughout.
    has_enough = len(rows) - people >= (_MANY_TEXTS / 2 if len(off_scale) < 2 else 2)
    addressed = set(rows["answer"].unique()) - {NOT_ADDRESSED}
    return is_constant and has_enough and len(addressed) > 1


def _texts_if_unanimous(rows: pd.DataFrame) -> int:
    """Return the number of texts if all annotators agree on every one, and otherwise 0."""
    texts = len(rows.drop_duplicates(["target", "item"]))
    distinct = len(rows.drop_duplicates(["target", "item", "answer"]))
    return texts if len(rows) > texts == distinct else 0

"""Texts whose dimensions point both ways, and the agreement on their labels.

An annotator's profile of a text is their answers on all of its dimensions. A profile with a
missing answer is left out. A text is conflicting if most of its profiles have one dimension in
favor and another against. It is consistent if most have only one of the two sides.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from discovery.agreement.answers import LABEL_COLUMN, MISSING_CODE, CodedAnswers
from discovery.agreement.figures import TOLERANCE, Undefined
from discovery.agreement.questions import BasicAgreement, basic_agreement
from discovery.agreement.terms import Flags

CONFLICTING, CONSISTENT, UNCLASSIFIED = "conflicting", "consistent", "unclassified"
MAJORITY = 0.6  # the share of equal labels that SemEval-2016 required of a text


@dataclass(frozen=True)
class Conflict:
    """Agreement on the label, by whether a text's dimensions point both ways.

    These figures only describe. Labels agree less on conflicting texts even when all annotators
    weigh the dimensions alike.

    Attributes:
        conflicting: The number of texts in which most annotators found both sides.
        consistent: The number of texts in which most annotators found just one side.
        unclassified: The number of other texts.
        label_on_conflicting: Agreement on the labels of the conflicting texts.
        label_on_consistent: Agreement on the labels of the consistent texts.
    """

    conflicting: int
    consistent: int
    unclassified: int
    label_on_conflicting: BasicAgreement
    label_on_consistent: BasicAgreement


@dataclass(frozen=True)
class MajorityFilter:
    """What would be discarded by keeping only the texts whose label has a clear majority.

    Attributes:
        threshold: The share of a text's labels that must be the same for it to be kept.
        texts: The number of texts with two labels or more.
        discarded: How many of those would be discarded.
        discarded_conflicting: How many of the discarded texts are conflicting.
        kept_conflicting: How many of the kept texts are conflicting.
    """

    threshold: float
    texts: int
    discarded: int
    discarded_conflicting: int | Undefined
    kept_conflicting: int | Undefined


def classify_texts(
    answers: pd.DataFrame,
    *,
    categories: Sequence[str],
    dimensions: Iterable[str],
    poles: tuple[str, str],
    ordered: bool = False,
) -> dict[str, str]:
    """Classify each text of a table of answers by whether its dimensions conflict.

    Args:
        answers: A row for each answer, with the columns item, annotator, question and answer.
        categories: The answers on offer, apart from N/A.
        dimensions: The ids of the dimensions.
        poles: The favor and the against category.
        ordered: Whether the categories are steps on a scale.

    Returns:
        `CONFLICTING`, `CONSISTENT` or `UNCLASSIFIED` for each item.
    """
    coded = CodedAnswers.from_frame(
        answers, categories=categories, dimensions=dimensions, ordered=ordered
    )
    classes = np.select(classify(coded, poles), [CONFLICTING, CONSISTENT], UNCLASSIFIED)
    return dict(zip(coded.items, classes.tolist(), strict=True))


def complete_profiles(answers: CodedAnswers) -> Flags:
    """Return which rows of `answers` have a category or N/A on every dimension."""
    return np.asarray((answers.codes[:, 1:] != MISSING_CODE).all(axis=1))


def profile_sides(answers: CodedAnswers, poles: tuple[str, str]) -> tuple[Flags, Flags]:
    """Return which rows of `answers` have a dimension on the side of each of the two `poles`."""
    signs = answers.signs(poles)[:, 1:]
    return np.asarray((signs > 0).any(axis=1)), np.asarray((signs < 0).any(axis=1))


def classify(answers: CodedAnswers, poles: tuple[str, str]) -> tuple[Flags, Flags]:
    """Return which texts of `answers` are conflicting and which are consistent, given `poles`."""
    favor, against = profile_sides(answers, poles)
    complete = complete_profiles(answers)
    half = answers.per_text(complete) / 2
    conflicting = answers.per_text(complete & favor & against) > half
    consistent = answers.per_text(complete & (favor ^ against)) > half
    return conflicting, consistent


def describe_conflict(answers: CodedAnswers, conflicting: Flags, consistent: Flags) -> Conflict:
    """Score the labels in `answers` on the `conflicting` texts and on the `consistent` ones."""
    labels = answers.counts(LABEL_COLUMN)
    return Conflict(
        conflicting=int(conflicting.sum()),
        consistent=int(consistent.sum()),
        unclassified=int((~conflicting & ~consistent).sum()),
        label_on_conflicting=basic_agreement(labels[conflicting], answers.ordered),
        label_on_consistent=basic_agreement(labels[consistent], answers.ordered),
    )


def majority_filter(answers: CodedAnswers, conflicting: Flags | Undefined) -> MajorityFilter:
    """Count the texts of `answers` that lack a clear majority, and how many are `conflicting`."""
    labels = answers.counts(LABEL_COLUMN)
    n_labels = labels.sum(axis=1)
    paired = n_labels >= 2
    discarded = paired & (labels.max(axis=1, initial=0) < MAJORITY * n_labels - TOLERANCE)

    def conflicting_among(texts: Flags) -> int | Undefined:
        return conflicting if isinstance(conflicting, Undefined) else int(conflicting[texts].sum())

    return MajorityFilter(
        threshold=MAJORITY,
        texts=int(paired.sum()),
        discarded=int(discarded.sum()),
        discarded_conflicting=conflicting_among(discarded),
        kept_conflicting=conflicting_among(paired & ~discarded),
    )

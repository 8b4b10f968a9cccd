"""The texts that annotators disagree on, sorted by what they disagree about.

Each disputed text is of the first of these kinds that applies:

    direction   Annotators chose different sides on a dimension.
    addressed   Some answered a dimension, and others said N/A.
    label       They gave the same answers on all the dimensions, and different labels.
    label_only  They gave different labels, and lack answers on the dimensions to compare.
    strength    They chose the same sides, and different steps of an ordered scale.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from discovery.agreement.answers import LABEL_COLUMN, MISSING_CODE, NOT_ADDRESSED_CODE, CodedAnswers
from discovery.agreement.conflict import complete_profiles, profile_sides
from discovery.agreement.terms import Flags, Ints
from discovery.scale import SKIP

NOTED = "noted"
"""The kind of a text that nobody disputes, but that somebody has left a note on."""


@dataclass(frozen=True)
class Particulars:
    """Details that are shown beside the disputed texts, and that no figure uses.

    Attributes:
        source_ids: Each text's id in the user's own data, by item.
        notes: The annotators' notes, by item and annotator.
        skips: The item, annotator and question of each answer that was skipped on purpose.
        contexts: What each text answers or stands under, by item, where the corpus has that.
    """

    source_ids: Mapping[str, str] = field(default_factory=dict)
    notes: Mapping[tuple[str, str], str] = field(default_factory=dict)
    skips: Collection[tuple[str, str, str]] = frozenset()
    contexts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ListedText:
    """A text with a dispute or a note, and everything that its annotators said about it.

    Attributes:
        item: The text's id.
        source_id: Its id in the user's own data.
        text: The text itself, or the empty string if it is not known.
        answers: Each annotator's answers, in the order of the questions. An answer is a category,
            `N/A`, `skip`, or the empty string if there is none.
        notes: The notes, by annotator.
        conflicts: Whether anyone found one dimension in favor and another against.
        context: What the text answers or stands under, or the empty string.
    """

    item: str
    source_id: str
    text: str
    answers: dict[str, list[str]]
    notes: dict[str, str]
    conflicts: bool
    context: str = ""


def is_split(counts: Ints) -> Flags:
    """Return which texts have answers in several categories, from `counts` by text and category."""
    return np.asarray(np.count_nonzero(counts, axis=1) > 1)


def sort_disputes(answers: CodedAnswers, poles: tuple[str, str] | None) -> dict[str, Ints]:
    """Sort the disputed texts into their kinds.

    Args:
        answers: Everyone's answers.
        poles: The favor and the against category, if they are known.

    Returns:
        The indices of the texts of each kind, with the most divided labels first. Only an ordered
        scale with poles has the kind `strength`.
    """
    sides = answers.by_side(poles)
    direction = np.zeros(len(sides.items), dtype=bool)
    addressed = np.zeros(len(sides.items), dtype=bool)
    for dimension in sides.dimensions:
        counts = sides.counts(dimension)
        not_addressed = sides.per_text(sides.codes[:, dimension] == NOT_ADDRESSED_CODE)
        direction |= is_split(counts)
        addressed |= (not_addressed > 0) & counts.any(axis=1)

    labels = sides.counts(LABEL_COLUMN)
    only_label = is_split(labels) & ~direction & ~addressed
    # Only annotators who answered all the dimensions are known to have read a text alike.
    if sides.dimensions:
        read_alike = is_split(sides.counts(LABEL_COLUMN, rows=complete_profiles(sides)))
    else:
        read_alike = np.zeros(len(sides.items), dtype=bool)
    kinds = {
        "addressed": addressed & ~direction,
        "direction": direction,
        "label": only_label & read_alike,
        "label_only": only_label & ~read_alike,
    }
    if answers.ordered and poles is not None:
        split_steps = [is_split(answers.counts(q)) for q in range(len(answers.questions))]
        kinds["strength"] = np.any(split_steps, axis=0) & ~(addressed | direction | only_label)

    n_labels = labels.sum(axis=1)
    minority_share = (n_labels - labels.max(axis=1, initial=0)) / n_labels.clip(1)
    order = np.argsort(-minority_share, kind="stable")
    return {kind: order[flags[order]] for kind, flags in kinds.items()}


def disputed_answers(
    answers: CodedAnswers,
    poles: tuple[str, str] | None,
    texts: Mapping[str, str],
    limit: int | None,
) -> pd.DataFrame:
    """Make a table of everyone's answers to the disputed texts.

    Args:
        answers: Everyone's answers.
        poles: The favor and the against category, if they are known.
        texts: The texts, by item.
        limit: The most texts to list of each kind, or None for all of them.

    Returns:
        A row for each text and annotator, indexed by kind, item, text and annotator, and a column
        for each question.
    """
    by_kind = {kind: items[:limit] for kind, items in sort_disputes(answers, poles).items()}
    listed = np.concatenate(list(by_kind.values()))
    kind_of_listed = np.repeat(np.arange(len(by_kind)), [len(items) for items in by_kind.values()])
    rank = np.full(len(answers.items), -1)  # each text's position in `listed`, or -1
    rank[listed] = np.arange(len(listed))
    rows = np.flatnonzero(rank[answers.item] >= 0)
    rows = rows[np.argsort(rank[answers.item[rows]], kind="stable")]

    item = answers.item[rows]
    index = {
        "kind": _look_up(by_kind, kind_of_listed[rank[item]]),
        "item": _look_up(answers.items, item),
        "text": _look_up((texts.get(name, "") for name in answers.items), item),
        "annotator": _look_up(answers.annotators, answers.annotator[rows]),
    }
    return pd.DataFrame(
        _look_up(answers.answer_names, answers.codes[rows]),
        index=pd.MultiIndex.from_frame(pd.DataFrame(index, dtype=object)),
        columns=list(answers.questions),
        dtype=object,
    )


def list_texts(
    answers: CodedAnswers,
    poles: tuple[str, str] | None,
    texts: Mapping[str, str],
    particulars: Particulars,
) -> Iterator[tuple[str, int, Iterator[ListedText]]]:
    """List the texts that have a dispute or a note.

    Args:
        answers: Everyone's answers.
        poles: The favor and the against category, if they are known.
        texts: The texts, by item.
        particulars: The ids, notes and skips to show beside them.

    Yields:
        Each kind of dispute and lastly `NOTED`, with its number of texts and an iterator over them.
    """
    by_kind = sort_disputes(answers, poles)
    noted_items = {item for item, _ in particulars.notes}
    noted = np.flatnonzero([item in noted_items for item in answers.items])
    by_kind[NOTED] = np.setdiff1d(noted, np.concatenate(list(by_kind.values())))

    # Someone who skipped every question on a text has no row among the answers.
    also_seen_by: dict[str, set[str]] = defaultdict(set)
    for item, annotator in particulars.notes:
        also_seen_by[item].add(annotator)
    for item, annotator, _ in particulars.skips:
        also_seen_by[item].add(annotator)

    conflicts = np.zeros(len(answers.items), dtype=bool)
    if poles:
        favor, against = profile_sides(answers, poles)
        conflicts = answers.per_text(favor & against) > 0
    first_rows = np.searchsorted(answers.item, np.arange(len(answers.items) + 1)).tolist()

    def listed_text(index: int) -> ListedText:
        item = answers.items[index]
        rows = slice(first_rows[index], first_rows[index + 1])
        by_annotator = _answers_on_text(answers, item, rows, also_seen_by[item], particulars)
        notes = {name: particulars.notes.get((item, name), "") for name in by_annotator}
        return ListedText(
            item=item,
            source_id=particulars.source_ids.get(item, item),
            text=texts.get(item, ""),
            answers=by_annotator,
            notes={name: note for name, note in notes.items() if note},
            conflicts=bool(conflicts[index]),
            context=particulars.contexts.get(item, ""),
        )

    for kind, indices in by_kind.items():
        yield kind, len(indices), (listed_text(index) for index in indices.tolist())


def _answers_on_text(
    answers: CodedAnswers,
    item: str,
    rows: slice,
    also_seen_by: Iterable[str],
    particulars: Particulars,
) -> dict[str, list[str]]:
    """Return each annotator's answers on one text, in words. See `ListedText.answers`."""
    codes = {name: [MISSING_CODE] * len(answers.questions) for name in also_seen_by}
    for annotator, row in zip(answers.annotator[rows], answers.codes[rows].tolist(), strict=True):
        codes[answers.annotators[annotator]] = row
    answer_names = answers.answer_names
    by_annotator = {}
    for name in sorted(codes):
        words = [answer_names[code] for code in codes[name]]
        for column, question in enumerate(answers.questions):
            if not words[column] and (item, name, question) in particulars.skips:
                words[column] = SKIP
        by_annotator[name] = words
    return by_annotator


def _look_up(names: Iterable[str], indices: Ints) -> NDArray[np.object_]:
    return np.array(list(names), dtype=object)[indices]

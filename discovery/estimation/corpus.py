"""Every estimate for a corpus: shares, differences between groups, and pairs of dimensions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from discovery.agreement.figures import ALPHA
from discovery.estimation.evidence import CorpusEvidence, check_evidence
from discovery.estimation.questions import (
    estimate_indicator,
    estimate_question,
    question_indicators,
)
from discovery.estimation.results import (
    ADDRESSED,
    LEAD,
    SIGNS,
    CorpusGroup,
    DimensionPair,
    Estimates,
    GroupDifference,
    ShareEstimate,
    TypicalText,
)
from discovery.estimation.shares import Share, difference
from discovery.scale import LABEL, Scale

_MOST_GROUPS_COMPARED_IN_PAIRS = 6
_MOST_PAIRED_DIMENSIONS = 10
_TYPICAL_TEXTS_PER_SIDE = 3
_ABOUT_SIDES = (*SIGNS, LEAD)

_GroupShares = dict[tuple[str, str], dict[str, Share]]
"""Each group's estimate, by question and share's name, and then by group."""


def estimate_corpus(
    items: Sequence[str],
    answers: pd.DataFrame,
    labels: pd.DataFrame | None,
    *,
    scale: Scale,
    names: Mapping[str, str],
    groups: Mapping[str, Sequence[str]] | None = None,
    period: str | None = None,
    refused: Mapping[str, str] | None = None,
) -> Estimates:
    """Estimate the share of a corpus that gives each answer to each question.

    Args:
        items: The ids of the corpus's distinct texts.
        answers: People's answers on a random sample of the texts, with the columns `item`,
            `annotator`, `question` and `answer`. A text counts once, as the mean of its annotators.
        labels: A model's labels, indexed by item. For each question that the model answered, there
            is a column named by the question's id, and a `chance_column` for each answer.
        scale: The answers on offer.
        names: The name of each question to estimate, by id.
        groups: The items of each group to estimate separately, by the group's name.
        period: The length of time that each group covers, such as `"month"`, if the groups are
            periods. They must then be in order of time.
        refused: Why people's answers to a question cannot be used, by the question's id.

    Returns:
        The estimates. The caller fills in the attributes that describe the study, such as `target`.
    """
    index = pd.Index(items)
    evidence = CorpusEvidence.from_frames(scale, index, answers, labels)
    warnings = check_evidence(evidence, names)
    evidence = evidence.without_probabilities(evidence.unevenly_labelled())
    corrected = bool(evidence.answered.any())

    members = {name: index.get_indexer(ids) for name, ids in (groups or {}).items()}
    corpus_groups = [
        CorpusGroup(name, len(texts), int(evidence.answered[texts].sum()))
        for name, texts in members.items()
    ]
    ungrouped = 0
    if members:
        ungrouped = len(index) - len(np.unique(np.concatenate(list(members.values()))))

    rows, group_shares = _estimate_shares(evidence, list(names), members, refused or {}, corrected)
    compared = _groups_to_compare(corpus_groups, in_time=period is not None)
    steps, typical = {}, []
    if scale.poles:
        steps = {side: scale.steps(sign) for side, sign in SIGNS.items()}
        dimensions = [question for question in names if question != LABEL]
        typical = list(_typical_texts(evidence, index, dimensions))
    return Estimates(
        corrected=corrected,
        texts=len(index),
        answers=int(evidence.answered.sum()),
        names=dict(names),
        steps=steps,
        period=period,
        groups=corpus_groups,
        ungrouped=ungrouped,
        estimates=[row for row in rows if row.share not in _ABOUT_SIDES],
        sides=[row for row in rows if row.share in _ABOUT_SIDES],
        differences=_differences(group_shares, compared),
        pairs=_dimension_pairs(evidence, rows, corrected),
        typical=typical,
        warnings=warnings,
    )


def _estimate_shares(
    evidence: CorpusEvidence,
    questions: Sequence[str],
    members: Mapping[str, NDArray[np.intp]],
    refused: Mapping[str, str],
    corrected: bool,
) -> tuple[list[ShareEstimate], _GroupShares]:
    """Return a row for each share of the corpus and of each group, and the shares to compare."""
    scale = evidence.scale
    rows = []
    group_shares: _GroupShares = defaultdict(dict)
    for question in questions:
        whole = question_indicators(evidence, question)
        for group in [None, *members]:
            indicators = whole
            if group is not None:
                indicators = {name: whole[name].subset(members[group]) for name in whole}
            results = estimate_question(
                indicators, scale, corrected=corrected, refusal=refused.get(question)
            )
            for name, (figure, share) in results.items():
                row = ShareEstimate(**vars(figure), question=question, share=name, group=group)
                rows.append(row)
                # A side with one step equals that step's category, and is not compared twice.
                is_repeat = name in SIGNS and not scale.has_degrees
                if group is not None and isinstance(share, Share) and not is_repeat:
                    group_shares[question, name][group] = share
    return rows, group_shares


def _groups_to_compare(groups: Sequence[CorpusGroup], *, in_time: bool) -> list[tuple[str, str]]:
    """Choose the pairs of groups to compare, by their sizes alone and never by their answers.

    A period is compared with the one before it, and the last with the first. A few groups are
    compared in all pairs. Many groups are each compared with the largest.
    """
    usable = [group for group in groups if group.is_estimated]
    names = [group.name for group in usable]
    if in_time:
        pairs = [(later, earlier) for earlier, later in pairwise(names)]
        if len(names) > 2:
            pairs.append((names[-1], names[0]))
        return pairs
    if len(names) <= _MOST_GROUPS_COMPARED_IN_PAIRS:
        return list(combinations(names, 2))
    largest = max(usable, key=lambda group: group.texts).name
    return [(name, largest) for name in names if name != largest]


def _differences(
    group_shares: _GroupShares, compared: Sequence[tuple[str, str]]
) -> list[GroupDifference]:
    comparisons = [
        (question, name, group, other)
        for (question, name), by_group in group_shares.items()
        for group, other in compared
        if group in by_group and other in by_group
    ]
    bonferroni_z = float(ndtri(1 - ALPHA / 2 / max(len(comparisons), 1)))
    differences = []
    for question, name, group, other in comparisons:
        first, second = group_shares[question, name][group], group_shares[question, name][other]
        differences.append(
            GroupDifference(
                question=question,
                share=name,
                group=group,
                other=other,
                value=first.value - second.value,
                ci=difference(first, second),
                adjusted_ci=difference(first, second, bonferroni_z),
            )
        )
    return differences


def _dimension_pairs(
    evidence: CorpusEvidence, rows: Sequence[ShareEstimate], corrected: bool
) -> list[DimensionPair]:
    """Estimate how often the most addressed dimensions come together, most often first."""
    addressed = {
        row.question: row.value
        for row in rows
        if row.share == ADDRESSED and row.group is None and row.value is not None
    }
    by_share = sorted(addressed, key=lambda question: -addressed[question])
    paired = [question for question in addressed if question in by_share[:_MOST_PAIRED_DIMENSIONS]]

    scale = evidence.scale
    favor, against = scale.steps(1), scale.steps(-1)
    pairs = []
    for a, b in combinations(paired, 2):
        both = evidence.indicator({a: scale.categories, b: scale.categories})
        together = estimate_indicator(both, corrected=corrected)
        conflict = None
        if scale.poles:
            opposed = evidence.indicator({a: favor, b: against}, {a: against, b: favor})
            conflict = estimate_indicator(opposed, corrected=corrected)
        pairs.append(DimensionPair((a, b), together, addressed[a] * addressed[b], conflict))
    return sorted(pairs, key=lambda pair: -(pair.together.value or 0))


def _typical_texts(
    evidence: CorpusEvidence, items: pd.Index, dimensions: Sequence[str]
) -> Iterator[TypicalText]:
    """Yield the texts that the model is surest of, among those that people all put on a side.

    The model chooses alone only if nobody has answered any text.
    """
    by_people = evidence.answered.any()
    for dimension in dimensions:
        for side, sign in SIGNS.items():
            indicator = evidence.indicator({dimension: evidence.scale.steps(sign)})
            on_side = indicator.human if by_people else indicator.label
            texts = np.flatnonzero(on_side == 1)
            surest_first = np.argsort(-np.nan_to_num(indicator.probability[texts]), kind="stable")
            for item in items[texts[surest_first[:_TYPICAL_TEXTS_PER_SIDE]]]:
                yield TypicalText(dimension, side, item, "people" if by_people else "model")

"""Every figure on a corpus: shares, by group too, their differences, and pairs of dimensions."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtri

from discovery.agreement.figures import ALPHA
from discovery.estimation.checks import doubts
from discovery.estimation.evidence import Evidence
from discovery.estimation.questions import estimate_question, estimate_signal, signals_of
from discovery.estimation.results import (
    ADDRESSED,
    LEAD,
    SIGNS,
    Difference,
    Estimate,
    Estimates,
    Group,
    Pair,
)
from discovery.estimation.shares import Share, difference
from discovery.estimation.typical import typical_texts
from discovery.scale import LABEL, Scale

_MOST_COMPARED_IN_PAIRS = 6
_MOST_PAIRED_DIMENSIONS = 10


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
    """`items` are the corpus's distinct texts, and `names` those of the questions, by id.

    `answers` has `item`, `annotator`, `question` and `answer`, on a random sample of the texts. A
    text counts once, as the mean of its annotators. `labels` is indexed by item. For each question
    that the model answered it has a column of that name, and a `chance_column` for each answer.

    `groups` lists each group's items; if they are a `period` each, in order of time. `refused` says
    why a question is to get no figure.
    """
    index, refused = pd.Index(items), refused or {}
    evidence = Evidence.of(scale, index, answers, labels)
    warnings = list(doubts(evidence, names))
    evidence = evidence.without_chances(evidence.unevenly_labelled())
    corrected = bool(evidence.answered.any())
    members = {name: index.get_indexer(own) for name, own in (groups or {}).items()}
    rows: list[Estimate] = []
    shares: dict[tuple[str, str], dict[str, Share]] = {}
    for question in names:
        signals = signals_of(evidence, question)
        for group in (None, *members):
            own = (
                signals if group is None else {n: s.on(members[group]) for n, s in signals.items()}
            )
            found = estimate_question(
                own, scale, corrected=corrected, refusal=refused.get(question)
            )
            for name, (figure, share) in found.items():
                rows.append(Estimate(**vars(figure), question=question, share=name, group=group))
                repeats = name in SIGNS and not scale.has_degrees
                if share and group is not None and not repeats:
                    shares.setdefault((question, name), {})[group] = share
    sizes = [Group(n, len(own), int(evidence.answered[own].sum())) for n, own in members.items()]
    on_sides = (*SIGNS, LEAD)
    addressed = {
        row.question: row.value
        for row in rows
        if row.share == ADDRESSED and row.group is None and row.value is not None
    }
    return Estimates(
        corrected=corrected,
        texts=len(index),
        answers=int(evidence.answered.sum()),
        names=dict(names),
        steps={side: scale.steps(sign) for side, sign in SIGNS.items() if scale.poles},
        period=period,
        groups=sizes,
        ungrouped=len(index) - len(np.unique(np.concatenate([*members.values()])))
        if members
        else 0,
        estimates=[row for row in rows if row.share not in on_sides],
        sides=[row for row in rows if row.share in on_sides],
        differences=_differences(shares, _compared(sizes, in_time=period is not None)),
        pairs=sorted(
            _pairs(evidence, addressed, corrected), key=lambda p: -(p.together.value or 0)
        ),
        typical=[t for q in names if q != LABEL for t in typical_texts(evidence, index, q)],
        warnings=warnings,
    )


def _compared(groups: Sequence[Group], *, in_time: bool) -> list[tuple[str, str]]:
    """Settled by sizes alone, before any answer is looked at."""
    usable = [group for group in groups if group.is_estimated]
    names = [group.name for group in usable]
    if in_time:
        steps = [(later, earlier) for earlier, later in pairwise(names)]
        return steps + ([(names[-1], names[0])] if len(names) > 2 else [])
    if len(names) <= _MOST_COMPARED_IN_PAIRS:
        return list(combinations(names, 2))
    largest = max(usable, key=lambda group: group.texts).name
    return [(name, largest) for name in names if name != largest]


def _differences(
    shares: Mapping[tuple[str, str], Mapping[str, Share]], compared: Sequence[tuple[str, str]]
) -> list[Difference]:
    cases = [
        (key, pair, own[pair[0]], own[pair[1]])
        for key, own in shares.items()
        for pair in compared
        if own.keys() >= {*pair}
    ]
    z = float(ndtri(1 - ALPHA / 2 / max(len(cases), 1)))
    return [
        Difference(*key, *pair, a.value - b.value, difference(a, b), difference(a, b, z))
        for key, pair, a, b in cases
    ]


def _pairs(evidence: Evidence, addressed: Mapping[str, float], corrected: bool) -> Iterator[Pair]:
    scale = evidence.scale
    commonest = sorted(addressed, key=lambda q: -addressed[q])[:_MOST_PAIRED_DIMENSIONS]
    favor, against = scale.steps(1), scale.steps(-1)
    for a, b in combinations((q for q in addressed if q in commonest), 2):
        both = evidence.joint([{a: scale.categories, b: scale.categories}])
        conflict = None
        if scale.poles:
            opposed = evidence.joint([{a: favor, b: against}, {a: against, b: favor}])
            conflict = estimate_signal(opposed, corrected=corrected)
        together = estimate_signal(both, corrected=corrected)
        yield Pair((a, b), together, addressed[a] * addressed[b], conflict)

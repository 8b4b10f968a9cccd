"""Do annotators weigh the dimensions differently when they choose a label?

Two permutation tests on the conflicting texts whose labels are split; docs/statistics.md defines
them. Each alone is fooled by some annotator who weighs like the rest but is lenient, careless or
reads a dimension differently, so the larger p is reported.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from discovery.agreement.answers import Answers
from discovery.agreement.conflict import complete_profiles
from discovery.agreement.disputes import is_split
from discovery.agreement.figures import ALPHA, TOLERANCE, Undefined, Z, ratio
from discovery.agreement.terms import Flags, Floats

PERMUTATIONS = 1999
# The limits of the designs for which benchmarks/calibration.py measures false alarms.
FEWEST_LABELS = 3
MOST_ANNOTATORS = 20
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Leaning:
    """An annotator whose label sides with one dimension where it pulls against the others."""

    annotator: str
    dimension: str
    texts: int
    followed: float  # the share of those texts where the label went the dimension's way
    others_followed: float
    z: float


@dataclass(frozen=True)
class Weighting:
    p: float
    texts: int
    leanings: tuple[Leaning, ...] = ()

    @property
    def shown(self) -> bool:
        return self.p <= ALPHA


def weighting_test(
    answers: Answers,
    poles: tuple[str, str],
    conflicting: Flags,
    *,
    seed: int,
    permutations: int = PERMUTATIONS,
) -> Weighting:
    counts = answers.counts(0)
    enough = counts.sum(axis=1) >= FEWEST_LABELS
    texts = conflicting & enough & is_split(counts)
    n = int(texts.sum())
    if refusal := _refusal(answers, enough):
        return Weighting(Undefined(refusal), n)
    if n < 2:
        return Weighting(1.0, n)

    labels, annotators = _labels(answers, poles, texts)
    pull = _pull(answers, poles, texts)
    rng = np.random.default_rng(seed)
    dissent_p, z = _who_dissents(labels, pull, rng, permutations)
    result = Weighting(max(dissent_p, _crossover(labels, pull, rng, permutations)), n)
    if not result.shown:
        return result
    leanings = [
        _leaning(name, answers.questions[1 + d], labels, pull[:, d], r, float(z[r, d]))
        for r, (name, d) in enumerate(zip(annotators, z.argmax(axis=1), strict=True))
        if z[r, d] >= min(Z, z.max())
    ]
    return Weighting(result.p, n, tuple(sorted(leanings, key=lambda found: found.annotator)))


def _refusal(answers: Answers, enough: Flags) -> str | None:
    if len(answers.categories) > 3:
        return "the test takes favor, against and at most one neutral category"
    if not enough.any():
        return (
            f"no text has {FEWEST_LABELS} labels; with two, a careless annotator cannot be told "
            "from one who weighs differently"
        )
    annotators = len(np.unique(answers.annotator[answers.codes[:, 0] >= 0]))
    if annotators > MOST_ANNOTATORS:
        return (
            f"{annotators:,} annotators gave labels; the test compares them pair by pair and is "
            f"calibrated for up to {MOST_ANNOTATORS}"
        )
    return None


def _labels(answers: Answers, poles: tuple[str, str], texts: Flags) -> tuple[Floats, list[str]]:
    """Texts by annotators, as signs with NaN for no label, and the annotators' names."""
    rows = texts[answers.item] & (answers.codes[:, 0] >= 0)
    annotators, column = np.unique(answers.annotator[rows], return_inverse=True)
    labels = np.full((texts.sum(), len(annotators)), np.nan)
    labels[(texts.cumsum() - 1)[answers.item[rows]], column] = answers.signs(poles)[rows, 0]
    # Ordered by their labels, not their names, so that pseudonyms leave p as it was.
    order = sorted(range(len(annotators)), key=lambda r: labels[:, r].tobytes())
    return labels[:, order], [answers.annotators[r] for r in annotators[order]]


def _pull(answers: Answers, poles: tuple[str, str], texts: Flags) -> Floats:
    """Texts by dimensions: how far each dimension departs from the text's mean direction."""
    complete, signs = complete_profiles(answers), answers.signs(poles)

    def share(flags: Flags) -> Floats:
        totals = [answers.per_text(complete & flags[:, d])[texts] for d in answers.dimensions]
        return np.stack(totals, axis=1) / answers.per_text(complete)[texts, None]

    mean, answered = share(signs > 0) - share(signs < 0), share(answers.codes >= 0)
    pull = mean - answered * (mean.sum(axis=1) / answered.sum(axis=1))[:, None]
    return np.where(abs(pull) > TOLERANCE, pull, 0)


def _who_dissents(
    labels: Floats, pull: Floats, rng: np.random.Generator, permutations: int
) -> tuple[float, Floats]:
    """Whether the pull predicts who departs from the rest: p, and z by annotator and dimension."""
    dissent = np.nan_to_num(labels - np.nanmean(labels, axis=1, keepdims=True))
    majority = _majority(labels)
    found = np.zeros((labels.shape[1], pull.shape[1]))
    shuffled = np.zeros((permutations, *found.shape))
    for stratum in (majority == value for value in np.unique(majority)):
        centred = pull[stratum] - pull[stratum].mean(axis=0)
        found += dissent[stratum].T @ centred
        for block in _blocks(shuffled, centred.size):
            order = rng.permuted(np.tile(np.arange(len(centred)), (len(block), 1)), axis=1)
            block += dissent[stratum].T @ centred[order]
    p = _p_value((found**2).sum(), (shuffled**2).sum(axis=(1, 2)))
    return p, found / np.maximum(shuffled.std(axis=0), TOLERANCE)


def _majority(labels: Floats) -> Floats:
    """A number for each text's commonest label. Each kind of tie has a number of its own."""
    votes = (labels[:, :, None] == np.array([-1, 0, 1])).sum(axis=1)
    return np.asarray((votes == votes.max(axis=1, keepdims=True)) @ np.array([1.0, 2.0, 4.0]))


def _crossover(labels: Floats, pull: Floats, rng: np.random.Generator, permutations: int) -> float:
    """Whether a pair's labels part one way where a dimension pulls up, and the other way down."""
    first, second = np.triu_indices(labels.shape[1], k=1)
    given = ~np.isnan(labels)
    both = (given[:, first] & given[:, second]).T
    sides = np.concatenate([pull > 0, pull < 0], axis=1).astype(np.float32)

    def statistic(tables: NDArray[np.int8]) -> Floats:
        by_annotator = np.ascontiguousarray(tables.swapaxes(-1, -2))
        gaps = by_annotator[..., first, :] - by_annotator[..., second, :]
        parted = (gaps.clip(-1, 1) * both).astype(np.float32)
        spread = np.sqrt((abs(parted) @ sides).clip(1), dtype=np.float64)
        up, down = np.split(parted @ sides / spread, 2, axis=-1)
        crossed = np.where(up * down < 0, np.minimum(abs(up), abs(down)), 0)
        return np.asarray((crossed**2).sum(axis=(-1, -2)))

    # NaN sorts last, as do the keys of absent annotators, so labels stay among those present.
    to_deal = np.nan_to_num(np.sort(labels, axis=1)).astype(np.int8)
    shuffled = np.empty(permutations)
    for block in _blocks(shuffled, both.size):
        keys = rng.random((len(block), *labels.shape)) + ~given
        tables = np.empty(keys.shape, dtype=np.int8)
        np.put_along_axis(tables, keys.argsort(axis=-1), to_deal, axis=-1)
        block[:] = statistic(tables)
    return _p_value(float(statistic(np.nan_to_num(labels).astype(np.int8))), shuffled)


def _leaning(name: str, dimension: str, labels: Floats, pull: Floats, r: int, z: float) -> Leaning:
    texts = (pull != 0) & ~np.isnan(labels[:, r])
    followed = (labels[texts] == np.sign(pull[texts, None])).sum(axis=0)
    given = (~np.isnan(labels[texts])).sum(axis=0)
    never = "the dimension never pulls against the others in this annotator's texts"
    return Leaning(
        annotator=name,
        dimension=dimension,
        texts=int(given[r]),
        followed=ratio(followed[r], given[r], never),
        others_followed=ratio(followed.sum() - followed[r], given.sum() - given[r], never),
        z=z,
    )


def _blocks(results: Floats, cells_each: int) -> Iterator[Floats]:
    step = max(_CELLS_AT_ONCE // cells_each, 1)
    return (results[start : start + step] for start in range(0, len(results), step))


def _p_value(found: float, shuffled: Floats) -> float:
    return float((1 + (shuffled >= found - TOLERANCE).sum()) / (1 + len(shuffled)))

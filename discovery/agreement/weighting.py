"""A test of whether annotators weigh the dimensions differently when they choose a label.

It uses the conflicting texts whose labels are split. Answers count as signs: 1 for favor, -1 for
against, and 0 for any other. For text i, annotator r and dimension d:

    y_ir  is the label.
    e_ir  = y_ir - mean_r y_ir is the annotator's dissent from the text's mean label.
    m_id  is the mean sign on the dimension, and a_id the share of profiles that address it.
    c_id  = m_id - a_id (sum_d m_id) / (sum_d a_id) is the dimension's pull, which says how far it
          departs from the text's mean direction.

Two permutation tests ask whether the pull predicts the dissent. Each alone is fooled by an
annotator who weighs like the rest but is lenient, careless or reads one dimension differently, so
the larger of the two p-values is reported.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from discovery.agreement.answers import LABEL_COLUMN, CodedAnswers
from discovery.agreement.conflict import complete_profiles
from discovery.agreement.disputes import is_split
from discovery.agreement.figures import ALPHA, TOLERANCE, Undefined, Z, defined, ratio
from discovery.agreement.terms import Flags, Floats

PERMUTATIONS = 1999

# The limits of the designs for which benchmarks/calibration.py measures false alarms.
FEWEST_LABELS = 3
MOST_ANNOTATORS = 100
MOST_CATEGORIES = 3

# Power is simulated for annotators who each put this much of the weight on one dimension.
OWN_WEIGHT = 0.8
ENOUGH_POWER = 0.5
POWER_STUDIES = 60
_POWER_PERMUTATIONS = 99
_SLIP_RATE = 0.05
_MOST_SIMULATED_CELLS = 100_000
_NOT_SIMULATED = Undefined("it is simulated only where the test is quiet and the study not huge")

_CELLS_AT_ONCE = 500_000  # limits the memory that a block of permutations takes


@dataclass(frozen=True)
class Leaning:
    """An annotator whose label follows one dimension where it pulls against the others.

    A leaning describes a significant weighting test. It is not a test of its own.

    Attributes:
        annotator: The annotator's name.
        dimension: The id of the dimension that they follow most.
        texts: The number of tested texts that they labelled in which that dimension pulls.
        followed: The share of those texts on which their label went the dimension's way.
        others_followed: The same share for the other annotators' labels on those texts.
        z: The strength of the leaning, in standard deviations of its permutation distribution.
    """

    annotator: str
    dimension: str
    texts: int
    followed: float
    others_followed: float
    z: float


@dataclass(frozen=True)
class Weighting:
    """The result of the test of whether annotators weigh the dimensions differently.

    Attributes:
        p: The larger p-value of the two permutation tests. It is 1 with fewer than two texts to
            test, and `Undefined` if the test does not apply to the study's design.
        texts: The number of conflicting texts with three labels or more that are not all the same.
        leanings: Which annotators follow which dimension, if the test is significant.
        power: How often the test would be significant on these texts and annotators, if each put
            80% of the weight on one dimension. It is simulated only when `p` is above 0.05.
    """

    p: float
    texts: int
    leanings: tuple[Leaning, ...] = ()
    power: float = _NOT_SIMULATED

    @property
    def shown(self) -> bool:
        """Whether the test is significant at the 5% level."""
        return self.p <= ALPHA

    @property
    def cannot_tell(self) -> bool:
        """Whether the test is not significant and its power is under 50%."""
        return self.power < ENOUGH_POWER


def weighting_test(
    answers: CodedAnswers,
    poles: tuple[str, str],
    conflicting: Flags,
    *,
    seed: int,
    permutations: int = PERMUTATIONS,
) -> Weighting:
    """Test whether annotators weigh the dimensions differently.

    Args:
        answers: Everyone's answers, with the steps of an ordered scale merged by side.
        poles: The favor and the against category.
        conflicting: Which texts have dimensions that point both ways.
        seed: The seed of the permutations.
        permutations: How many permutations each of the two tests draws.

    Returns:
        The result, without its power. `with_power` adds that.
    """
    counts = answers.counts(LABEL_COLUMN)
    has_enough_labels = counts.sum(axis=1) >= FEWEST_LABELS
    texts = conflicting & has_enough_labels & is_split(counts)
    n = int(texts.sum())
    untestable = _check_design(answers, has_enough_labels)
    if untestable is not None:
        return Weighting(untestable, n)
    if n < 2:
        return Weighting(1.0, n)

    labels, annotators = _label_signs(answers, poles, texts)
    mean_sign, addressed = _mean_profiles(answers, poles, texts)
    pull = _pull(mean_sign, addressed)
    p, z = _run_both_tests(labels, pull, np.random.default_rng(seed), permutations)
    if p > ALPHA:
        return Weighting(p, n)

    # Name everyone whose strongest z is significant, or else the one with the largest z.
    least_z = min(Z, z.max())
    leanings = []
    for r, d in enumerate(z.argmax(axis=1)):
        if z[r, d] >= least_z:
            dimension = answers.questions[1 + d]
            leanings.append(_leaning(annotators[r], dimension, labels, pull[:, d], r, z[r, d]))
    leanings.sort(key=lambda leaning: leaning.annotator)
    return Weighting(p, n, tuple(leanings))


def with_power(
    result: Weighting,
    answers: CodedAnswers,
    poles: tuple[str, str],
    conflicting: Flags,
    *,
    seed: int,
) -> Weighting:
    """Add the simulated power to a result that is not significant.

    Args:
        result: What `weighting_test` returned.
        answers: The answers that were tested. The simulation keeps their profiles, and who
            labelled which text.
        poles: The favor and the against category.
        conflicting: Which texts have dimensions that point both ways.
        seed: The seed of the simulation.

    Returns:
        The result with its `power`. It is returned unchanged if it is significant or undefined,
        or if the study is too large to simulate.
    """
    if result.shown or not defined(result.p):
        return result
    texts = conflicting & (answers.counts(LABEL_COLUMN).sum(axis=1) >= FEWEST_LABELS)
    if texts.sum() * len(answers.annotators) > _MOST_SIMULATED_CELLS:
        return result
    labels, _ = _label_signs(answers, poles, texts)
    assigned = ~np.isnan(labels)
    mean_sign, addressed = _mean_profiles(answers, poles, texts)
    rng = np.random.default_rng(seed)
    rejections = sum(
        simulate_test(assigned, mean_sign, addressed, rng) for _ in range(POWER_STUDIES)
    )
    return replace(result, power=rejections / POWER_STUDIES)


def simulate_test(
    assigned: Flags, mean_sign: Floats, addressed: Floats, rng: np.random.Generator
) -> bool:
    """Simulate labels from annotators who each favor one dimension, and test them.

    Args:
        assigned: Who labels which text, as texts by annotators.
        mean_sign: The values m_id, as texts by dimensions.
        addressed: The values a_id, as texts by dimensions.
        rng: The source of the labels and the permutations.

    Returns:
        Whether the test is significant.
    """
    annotators, dimensions = assigned.shape[1], mean_sign.shape[1]
    # Deal the dimensions out at random, and as evenly as possible.
    favorite = rng.permutation(max(annotators, dimensions))[:annotators] % dimensions
    other_weight = (1 - OWN_WEIGHT) / (dimensions - 1)
    weights = np.where(np.eye(dimensions)[favorite], OWN_WEIGHT, other_weight)
    # A profile gives only the side of a text's position on a dimension, so draw its strength.
    position = mean_sign * (0.3 + abs(rng.normal(size=mean_sign.shape)))
    slips = np.where(rng.random(assigned.shape) < _SLIP_RATE, -1, 1)
    labels = np.where(assigned, np.sign(position @ weights.T) * slips, np.nan)
    split = (labels > 0).any(axis=1) & (labels < 0).any(axis=1)
    if split.sum() < 2:
        return False
    pull = _pull(mean_sign[split], addressed[split])
    p, _ = _run_both_tests(labels[split], pull, rng, _POWER_PERMUTATIONS)
    return p <= ALPHA


def _check_design(answers: CodedAnswers, has_enough_labels: Flags) -> Undefined | None:
    """Return an undefined p-value if the test does not apply to this design, and else None."""
    if len(answers.categories) > MOST_CATEGORIES:
        return Undefined("the test takes favor, against and at most one neutral category")
    if not has_enough_labels.any():
        return Undefined(
            f"no text has {FEWEST_LABELS} labels; with two, a careless annotator cannot be told "
            "from one who weighs differently"
        )
    annotators = len(np.unique(answers.annotator[answers.codes[:, LABEL_COLUMN] >= 0]))
    if annotators > MOST_ANNOTATORS:
        return Undefined(
            f"{annotators:,} annotators gave labels; the test is "
            f"calibrated for up to {MOST_ANNOTATORS}"
        )
    return None


def _label_signs(
    answers: CodedAnswers, poles: tuple[str, str], texts: Flags
) -> tuple[Floats, list[str]]:
    """Return y_ir for the flagged texts, with NaN for no label, and each column's annotator."""
    rows = texts[answers.item] & (answers.codes[:, LABEL_COLUMN] >= 0)
    annotators, column = np.unique(answers.annotator[rows], return_inverse=True)
    row_of_text = texts.cumsum() - 1
    labels = np.full((texts.sum(), len(annotators)), np.nan)
    labels[row_of_text[answers.item[rows]], column] = answers.signs(poles)[rows, LABEL_COLUMN]
    # Order the annotators by their labels and not by name, so that pseudonyms do not change p.
    order = sorted(range(len(annotators)), key=lambda r: labels[:, r].tobytes())
    return labels[:, order], [answers.annotators[r] for r in annotators[order]]


def _mean_profiles(
    answers: CodedAnswers, poles: tuple[str, str], texts: Flags
) -> tuple[Floats, Floats]:
    """Return m_id and a_id for the flagged texts, over their complete profiles."""
    complete, signs = complete_profiles(answers), answers.signs(poles)

    def share(flags: Flags) -> Floats:
        totals = [answers.per_text(complete & flags[:, d])[texts] for d in answers.dimensions]
        return np.stack(totals, axis=1) / answers.per_text(complete)[texts, None]

    return share(signs > 0) - share(signs < 0), share(answers.codes >= 0)


def _pull(mean_sign: Floats, addressed: Floats) -> Floats:
    """Return c_id from m_id and a_id, with rounding errors set to 0."""
    pull = mean_sign - addressed * (mean_sign.sum(axis=1) / addressed.sum(axis=1))[:, None]
    return np.where(abs(pull) > TOLERANCE, pull, 0)


def _run_both_tests(
    labels: Floats, pull: Floats, rng: np.random.Generator, permutations: int
) -> tuple[float, Floats]:
    """Return the larger p-value, and the dissent test's z as annotators by dimensions."""
    dissent_p, z = _dissent_test(labels, pull, rng, permutations)
    crossover_p = _crossover_test(labels, pull, rng, permutations)
    return max(dissent_p, crossover_p), z


def _dissent_test(
    labels: Floats, pull: Floats, rng: np.random.Generator, permutations: int
) -> tuple[float, Floats]:
    """Test whether the pull predicts who dissents, and return p with each S_rd as a z-score.

    The statistic is T = sum_rd S_rd^2, where S_rd = sum_i e_ir c_id. Texts are stratified by their
    majority label. Within each stratum, c is centred and its rows are permuted.
    """
    dissent = np.nan_to_num(labels - np.nanmean(labels, axis=1, keepdims=True))
    strata = _majority_strata(labels)
    observed = np.zeros((labels.shape[1], pull.shape[1]))
    permuted = np.zeros((permutations, *observed.shape))
    for stratum in np.unique(strata):
        texts = strata == stratum
        centred = pull[texts] - pull[texts].mean(axis=0)
        observed += dissent[texts].T @ centred
        for block in _blocks(permuted, centred.size):
            order = rng.permuted(np.tile(np.arange(len(centred)), (len(block), 1)), axis=1)
            block += dissent[texts].T @ centred[order]
    p = _p_value((observed**2).sum(), (permuted**2).sum(axis=(1, 2)))
    return p, observed / np.maximum(permuted.std(axis=0), TOLERANCE)


def _majority_strata(labels: Floats) -> Floats:
    """Return a number for each text's most common label. Each kind of tie has its own number."""
    votes = (labels[:, :, None] == np.array([-1, 0, 1])).sum(axis=1)
    is_commonest = votes == votes.max(axis=1, keepdims=True)
    return np.asarray(is_commonest @ np.array([1.0, 2.0, 4.0]))  # one bit for each label


def _crossover_test(
    labels: Floats, pull: Floats, rng: np.random.Generator, permutations: int
) -> float:
    """Test whether annotators dissent one way where a dimension pulls up, and the other way down.

    Let u_rd be the sum of e_ir c_id over the texts with c_id > 0, and v_rd the same sum over those
    with c_id < 0. The statistic is T = sum_rd max(u_rd v_rd, 0). A merely lenient annotator has u
    and v of opposite signs, and adds nothing. Labels are permuted among each text's annotators.
    """
    text, annotator = np.nonzero(~np.isnan(labels))  # an entry for each label
    dissent = labels[text, annotator] - np.nanmean(labels, axis=1)[text]
    # Each dimension has two parts: where it pulls up, and where it pulls down.
    parts = np.concatenate([pull.clip(min=0), pull.clip(max=0)], axis=1)[text]
    label, part = np.nonzero(parts)
    # Multiplying the dissents by this matrix gives every u, followed by every v.
    to_sums = sparse.csr_array(
        (parts[label, part], (part * labels.shape[1] + annotator[label], label)),
        shape=(parts.shape[1] * labels.shape[1], len(text)),
    )

    def statistic(dissents: Floats) -> Floats:
        u, v = np.split(to_sums @ dissents.T, 2)
        return np.asarray((u * v).clip(min=0).sum(axis=0))

    permuted = np.empty(permutations)
    for block in _blocks(permuted, len(text)):
        # Sorting by the text's index plus a random fraction shuffles the labels within each text.
        order = np.argsort(text + rng.random((len(block), len(text))), axis=1)
        block[:] = statistic(dissent[order])
    return _p_value(float(statistic(dissent)), permuted)


def _leaning(name: str, dimension: str, labels: Floats, pull: Floats, r: int, z: float) -> Leaning:
    """Describe how often the annotator in column `r` of `labels` follows one dimension's pull."""
    texts = (pull != 0) & ~np.isnan(labels[:, r])
    followed = (labels[texts] == np.sign(pull[texts, None])).sum(axis=0)
    labelled = (~np.isnan(labels[texts])).sum(axis=0)
    never = "the dimension never pulls against the others in this annotator's texts"
    return Leaning(
        annotator=name,
        dimension=dimension,
        texts=int(labelled[r]),
        followed=ratio(followed[r], labelled[r], never),
        others_followed=ratio(followed.sum() - followed[r], labelled.sum() - labelled[r], never),
        z=float(z),
    )


def _blocks(results: Floats, cells_each: int) -> Iterator[Floats]:
    """Yield views of `results` that are small enough to fill at once, at `cells_each` a row."""
    step = max(_CELLS_AT_ONCE // cells_each, 1)
    for start in range(0, len(results), step):
        yield results[start : start + step]


def _p_value(observed: float, permuted: Floats) -> float:
    """Return (1 + the number of T* >= T) / (1 + the number of permutations)."""
    return float((1 + (permuted >= observed - TOLERANCE).sum()) / (1 + len(permuted)))

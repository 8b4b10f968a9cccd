"""Do the intervals cover, and does the weighting test fire only when it should?

python -m benchmarks.calibration
"""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from benchmarks.calibration_designs import design_misses
from benchmarks.calibration_shares import share_misses
from benchmarks.calibration_worlds import POLES, World, null_worlds, simulate
from discovery.agreement import coefficients
from discovery.agreement.conflict import classify
from discovery.agreement.figures import Interval, Undefined, defined
from discovery.agreement.loss import projection_loss
from discovery.agreement.questions import score_dimension, score_question
from discovery.agreement.weighting import MOST_ANNOTATORS, OWN_WEIGHT, weighting_test

TEXTS = 200
# A permutation test keeps its level with any number of permutations; fewer only cost power.
PERMUTATIONS = 199

FIVE_STEPS = World(neutral=True, ordered=True)
COVERAGE_WORLDS = {
    "reference": World(own_weight=OWN_WEIGHT),
    "equal weights": World(),
    "noisy dimensions": World(reading_noise=0.6),
    "neutral category": World(neutral=True, own_weight=OWN_WEIGHT),
    "3 of 10 annotators, 10% skipped": World(annotators=10, per_text=3, skipped=0.1),
    "five steps": replace(FIVE_STEPS, own_weight=OWN_WEIGHT),
    "five steps, equal weights": FIVE_STEPS,
    "five steps, 3 of 10, noisy": replace(FIVE_STEPS, annotators=10, per_text=3, reading_noise=0.6),
}
DESIGNS = {
    "reference": World(),
    "neutral category": World(neutral=True),
    "five steps": FIVE_STEPS,
    "4 annotators": World(annotators=4),
    "5 annotators, neutral": World(annotators=5, neutral=True),
    "8 annotators": World(annotators=8),
    "20 annotators": World(annotators=20),
    "3 of 6 annotators": World(annotators=6, per_text=3),
    "4 of 10 annotators, neutral": World(annotators=10, per_text=4, neutral=True),
    "3 of 20 annotators": World(annotators=20, per_text=3),
    f"5 of {MOST_ANNOTATORS} annotators": World(annotators=MOST_ANNOTATORS, per_text=5),
    "4 annotators, 15% skipped": World(annotators=4, skipped=0.15),
    "2 dimensions": World(means=(0.8, -0.8)),
    "6 dimensions, 40% addressed": World(means=(0.8, -0.8, 0.5, 0, -0.3, 1), addressed=0.4),
}


def coverage(world: World, studies: int, seed: int) -> list[float]:
    """How often the intervals hold the truth: the label, each dimension, loss and retention."""
    rng = np.random.default_rng(seed)
    population = simulate(world, 500_000, rng)
    label, *dimensions = (
        coefficients.gwet(population.counts(q), world.ordered).value
        for q in range(len(population.questions))
    )
    truths = [label, *dimensions, fmean(dimensions) - label, label / fmean(dimensions)]
    covered = [
        [
            isinstance(interval, Interval) and interval.low <= truth <= interval.high
            for interval, truth in zip(_intervals(world, rng, study), truths, strict=True)
        ]
        for study in range(studies)
    ]
    return [float(share) for share in np.mean(covered, axis=0)]


def _intervals(world: World, rng: np.random.Generator, seed: int) -> list[Interval | Undefined]:
    answers = simulate(world, TEXTS, rng)
    label = score_question(answers, 0, "")
    dimensions = [score_dimension(answers, d, "") for d in answers.dimensions]
    loss = projection_loss(answers, label, dimensions, seed=seed)
    return [label.gwet_ci, *(d.gwet_ci for d in dimensions), loss.loss_ci, loss.retention_ci]


def firing_rate(world: World, studies: int, seed: int, texts: int = TEXTS) -> float:
    rng = np.random.default_rng(seed)
    fired = 0
    for study in range(studies):
        answers = simulate(world, texts, rng).by_side(POLES)
        conflicting, _ = classify(answers, POLES)
        test = weighting_test(answers, POLES, conflicting, seed=study, permutations=PERMUTATIONS)
        if not defined(test.p):
            raise SystemExit(f"The test declined {world}: {test.p}")
        fired += test.shown
    return fired / studies


def coverage_misses(studies: int, seed: int, only: str) -> Iterator[str]:
    print(f"\nCoverage of 95% intervals, {studies:,} studies of {TEXTS} texts\n")
    _header(["World", "Label", "D1", "D2", "D3", "Loss", "Retention"])
    for name, world in _named(COVERAGE_WORLDS, only):
        label, *dimensions, loss, _ = shares = coverage(world, studies, seed)
        _row(name, shares)
        if not (0.93 <= label <= 0.97 and 0.93 <= loss <= 0.97 and min(dimensions) >= 0.93):
            yield f"coverage in {name}"


def weighting_misses(studies: int, seed: int, only: str) -> Iterator[str]:
    print(f"\nWeighting test: power, then false alarms, {studies:,} studies of {TEXTS} texts\n")
    _header(["Design", "Power", *null_worlds(World(neutral=True))])
    for name, design in _named(DESIGNS, only):
        power = firing_rate(replace(design, own_weight=OWN_WEIGHT), studies, seed)
        alarms = [firing_rate(world, studies, seed) for world in null_worlds(design).values()]
        _row(name, [power, *alarms])
        if max(alarms) > 0.06:
            yield f"false alarms in {name}"
        if name == "reference" and power < 0.9:
            yield "power in the reference world"
        if name == "3 of 20 annotators" and power < 0.6:
            yield "power in a sparse design"


def _named(worlds: dict[str, World], only: str) -> list[tuple[str, World]]:
    return [(name, world) for name, world in worlds.items() if re.search(only, name)]


def _header(columns: Sequence[str]) -> None:
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")


def _row(name: str, shares: Sequence[float]) -> None:
    print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coverage-studies", type=int, default=2000, help="per world; 0 skips")
    parser.add_argument("--weighting-studies", type=int, default=1000, help="per world; 0 skips")
    parser.add_argument("--share-studies", type=int, default=4000, help="per cell; 0 skips")
    parser.add_argument("--design-studies", type=int, default=2000, help="per cell; 0 skips")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern for the names of the worlds to run")
    args = parser.parse_args()
    misses: list[str] = []
    if args.share_studies:
        misses += share_misses(args.share_studies, args.seed, args.only)
    if args.design_studies:
        misses += design_misses(args.design_studies, args.seed, args.only)
    if args.coverage_studies:
        misses += coverage_misses(args.coverage_studies, args.seed, args.only)
    if args.weighting_studies:
        misses += weighting_misses(args.weighting_studies, args.seed, args.only)
    if misses:
        sys.exit(f"\nOut of bounds: {'; '.join(misses)}.")
    print("\nEvery figure is within its bounds.")


if __name__ == "__main__":
    main()

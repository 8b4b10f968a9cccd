"""Time `gwet_ac1` beside irrCAC and krippendorff, and the command on a crowd's answers.

python -m benchmarks.agreement_speed
"""

import argparse
import json
import os
import subprocess
import sys
import time
import timeit
import venv
from collections.abc import Iterator
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd

from discovery.agreement import gwet_ac1, krippendorff_alpha

# irrCAC counts NaN as a category under pandas 3, so it gets an environment of its own.
IRRCAC = ("irrCAC==0.4.4", "pandas==2.3.3")
CATEGORIES = [1, 2, 3]
REPEATS = 3


def simulated_ratings(items: int, raters: int, rng: np.random.Generator) -> np.ndarray:
    """Categories as floats: right four times in five, and NaN one time in ten."""
    truth = rng.choice(CATEGORIES, size=(items, 1))
    guess = rng.choice(CATEGORIES, size=(items, raters))
    ratings = np.where(rng.random(guess.shape) < 0.8, truth, guess).astype(float)
    ratings[rng.random(guess.shape) < 0.1] = np.nan
    return ratings


def write_crowd(path: Path, items: int, rng: np.random.Generator) -> None:
    """Five of 2,000 raters answer a label and three dimensions for each item."""
    steps = rng.integers(1, 400, size=(items, 5))  # their sum stays under 2,000: no one twice
    raters = (rng.integers(2000, size=(items, 1)) + steps.cumsum(axis=1)) % 2000
    table = {"item": np.arange(items).repeat(5), "annotator": raters.ravel()}
    for question in ("label", "cost", "safety", "waste"):
        codes = np.nan_to_num(simulated_ratings(items, 5, rng)).astype(int).ravel()
        blank = "" if question == "label" else "N/A"
        table[question] = pd.Categorical.from_codes(codes, [blank, "favor", "against", "neutral"])
    pd.DataFrame(table).to_csv(path, index=False)


def run_command(table: Path) -> tuple[float, float]:
    """Seconds and peak megabytes for the whole command, report included."""
    command = ["agreement", str(table), "--output", str(table.with_suffix(""))]
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "discovery", *command], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"discovery {' '.join(command)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def command_misses(folder: Path) -> Iterator[str]:
    measured = {}
    for items in (10_000, 100_000):
        table = folder / f"crowd-{items}.csv"
        write_crowd(table, items, np.random.default_rng(0))
        measured[items] = run_command(table)
    print("\n| `discovery agreement`, 2,000 raters, 5 each | Seconds | Peak MB |\n|---|---|---|")
    for items, (seconds, megabytes) in measured.items():
        print(f"| {items:,} items | {seconds:.1f} | {megabytes:.0f} |")
    (small, _), (large, megabytes) = measured.values()
    print(f"\nTen times the rows take {large / small:.1f} times as long.")
    if megabytes >= 1000:
        yield "memory"
    if large > 12 * small:
        yield "growth"


def run_irrcac(folder: Path, ratings: np.ndarray) -> dict[str, float]:
    python = folder / "irrcac" / "bin" / "python"
    if not python.exists():
        venv.create(folder / "irrcac", with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *IRRCAC], check=True)
    np.save(folder / "ratings.npy", ratings)
    script = Path(__file__).with_name("agreement_speed_irrcac.py")
    return json.loads(
        subprocess.check_output([python, "-W", "ignore", script, folder / "ratings.npy"])
    )


def coefficient_misses(folder: Path) -> Iterator[str]:
    ratings = simulated_ratings(1_000_000, 3, np.random.default_rng(0))
    theirs, frame = run_irrcac(folder, ratings), pd.DataFrame(ratings)
    calls = {
        "`gwet_ac1`, with SE and interval": lambda: gwet_ac1(frame, categories=CATEGORIES),
        "`krippendorff_alpha`": lambda: krippendorff_alpha(frame, categories=CATEGORIES),
        "krippendorff's `alpha`": lambda: krippendorff.alpha(
            ratings.T, value_domain=CATEGORIES, level_of_measurement="nominal"
        ),
    }
    seconds = {
        name: min(timeit.repeat(call, number=1, repeat=REPEATS)) for name, call in calls.items()
    }
    speedup = theirs["seconds"] / next(iter(seconds.values()))
    print("\n| A million items by 3 raters | Seconds |\n|---|---|")
    for name, taken in {"irrCAC's `gwet`": theirs["seconds"], **seconds}.items():
        print(f"| {name} | {taken:.3f} |")

    ac1, alpha, their_alpha = (call() for call in calls.values())
    gap = max(abs(ac1.value - theirs["ac1"]), abs(ac1.se - theirs["se"]), abs(alpha - their_alpha))
    print(f"\n`gwet_ac1` is {speedup:.1f} times as fast as irrCAC. Results differ by {gap:.0e}.")
    if speedup < 5:
        yield "speed beside irrCAC"
    if gap > 1e-9:
        yield "equal results"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("outputs", "agreement-speed"))
    folder = parser.parse_args().output
    folder.mkdir(parents=True, exist_ok=True)
    # The command goes first, as a child's peak memory counts its parent's at the fork.
    if misses := [*command_misses(folder), *coefficient_misses(folder)]:
        sys.exit(f"\nOut of bounds: {', '.join(misses)}.")


if __name__ == "__main__":
    main()

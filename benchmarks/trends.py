"""The time and memory of `estimate`, with `--trend` and without, on a large simulated corpus.

python -m benchmarks.trends [--rows 1000000]

Run it on an idle machine. Each command starts without stored estimates.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support.market import QUESTIONS, answer, draw_round, market_study, true_answers


def large_corpus(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    seconds = pd.to_timedelta(rng.integers(0, 2 * 365 * 86_400, rows), "s")
    return pd.DataFrame(
        {
            "id": [f"p{number}" for number in range(rows)],
            "text": [f"This is what resident {n} thinks of the night market." for n in range(rows)],
            "ward": rng.choice(["north", "south", "east"], rows),
            "date": pd.Timestamp("2023-01-01") + seconds,
            "true_label": rng.choice(["favor", "against", "neutral"], rows),
            **{f"true_{q}": rng.choice(["favor", "against", "N/A"], rows) for q in QUESTIONS[1:]},
        }
    )


def measured(*arguments: object) -> str:
    """Run a command, and return its seconds and its peak memory as cells of a table."""
    started = time.monotonic()
    command = [sys.executable, "-m", "discovery", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    return f"{time.monotonic() - started:.0f} | {usage.ru_maxrss / 2**20:.2f}"


def prepare(folder: Path, rows: int) -> None:
    study = market_study(folder, large_corpus(rows))
    study.api.label(predictions=true_answers(study.corpus))
    answer(study, draw_round(study, 500))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(prepare, folder, args.rows).result()
        print("| Command | Seconds | Peak GB |\n|---|--:|--:|")
        for options in ("", "--trend date", "--trend date --adjust ward --by ward"):
            shutil.rmtree(folder / "out" / "estimates", ignore_errors=True)
            cells = measured("estimate", folder / "study.yaml", *options.split())
            print(f"| `{f'estimate {options}'.strip()}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()

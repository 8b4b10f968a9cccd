"""Write simulated annotations for a finalized study, to try scoring before anyone annotates.

    python simulate.py study.yaml simulated-annotations.csv

Nobody reads the texts. Each gets a random position on each dimension, and three simulated
annotators see those positions alike but weigh them differently in the overall label.
"""

import random
import sys

import pandas as pd

from discovery import Study

ANNOTATORS = ["simulated-1", "simulated-2", "simulated-3"]


def simulate(study: Study) -> pd.DataFrame:
    rng = random.Random(0)
    dimensions = [dimension.id for dimension in study.codebook().dimensions]
    rows = []
    for item in study.texts()["item"]:
        addressed = [d for d in dimensions if rng.random() < 0.7] or [rng.choice(dimensions)]
        position = {d: rng.choice([-1, 1]) * rng.uniform(0.3, 1.5) for d in addressed}
        for number, annotator in enumerate(ANNOTATORS):
            seen = {d: value + rng.gauss(0, 0.4) for d, value in position.items()}
            favourite = dimensions[number % len(dimensions)]
            overall = sum(value * (8 if d == favourite else 1) for d, value in seen.items())
            answers = {d: side(seen[d]) if d in seen else "N/A" for d in dimensions}
            rows.append({"item": item, "annotator": annotator, "label": side(overall), **answers})
    return pd.DataFrame(rows)


def side(position: float) -> str:
    return "favor" if position > 0 else "against"


if __name__ == "__main__":
    config, table = sys.argv[1:]
    simulate(Study(config)).to_csv(table, index=False)
    print(f"Wrote simulated annotations to {table}")

"""Write simulated answers to a project's packets, to try the later steps before anyone annotates.

    python configs/simulate.py configs/paper.yaml simulated.csv

It reads no text. Each gets a random position on some of its dimensions, which all annotators see
but for a few slips. Each annotator then weighs another dimension most in the overall label.
"""

import random
import sys
from collections.abc import Iterator

import pandas as pd

from discovery import InputError, Project, Study

ADDRESSED = 0.6
SLIPS = 0.06
FAVOURITE_WEIGHT = 3


def simulate(study: Study) -> Iterator[dict[str, str]]:
    """Yield a row for each text that an annotator of `study` has been sent."""
    book = study.codebook()
    favor, against = book.sides or (book.categories[0], book.categories[-1])
    signs = {favor: 1, against: -1, "N/A": 0}
    for number, owed in enumerate(study.status().annotators):
        favourite = book.dimensions[number % len(book.dimensions)].id
        for item in owed.missing:
            text = random.Random(f"{book.target} {item}")
            own = random.Random(f"{book.target} {item} {owed.annotator}")
            leaning, answers = text.random(), {}
            for dimension in book.dimensions:
                side = favor if text.random() < leaning else against
                position = side if text.random() < ADDRESSED else "N/A"
                answers[dimension.id] = own.choice([*signs]) if own.random() < SLIPS else position
            overall = sum(map(signs.get, answers.values())) + leaning - 0.5
            overall += (FAVOURITE_WEIGHT - 1) * signs[answers[favourite]]
            answers["label"] = favor if overall > 0 else against
            row = {"target": book.target, "item": item, "annotator": owed.annotator}
            yield row | {question: answers[question] for question in owed.missing[item]}


def main(project: str, table: str) -> None:
    """Write simulated answers to all that is owed in `project` as the CSV file `table`."""
    rows = [row for study in Project(project).studies.values() for row in simulate(study)]
    if not rows:
        raise InputError("Nobody owes an answer. Make packets with `discovery sheets` first.")
    pd.DataFrame(rows).to_csv(table, index=False)
    print(f"Wrote {table}\nNext: discovery collect {project} {table} --simulated")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except InputError as error:
        sys.exit(f"Error: {error}")

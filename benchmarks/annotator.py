"""The model annotator's F_avg on the published labels of the paper's five targets.

python -m benchmarks.annotator

Each target has the wording of its config, the label's default poles, and the published label set.
`--development` scores three other targets instead: choices are made on those, never on the five.
"""

import argparse
import csv
import random
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score

from discovery.codebook.model import Codebook, Label
from discovery.config import ModelSettings, load_config
from discovery.models.pool import Models
from discovery.predictions.driver import wordings_of
from discovery.reading.queries import Query, ReadingTask, label_poles
from discovery.reading.reader import Reader
from discovery.scale import LABEL, Poles

ROOT = Path(__file__).parent.parent
POLES = Poles(favor="favor", against="against")
SEMEVAL = "semeval2016/testdata-taskA-all-annotations.txt"
FILES = {
    "climate": SEMEVAL,
    "abortion": SEMEVAL,
    "biden": "pstance/biden.csv",
    "fauci": "covid19-stance/fauci.csv",
    "school-closures": "covid19-stance/school_closures.csv",
}
DEVELOPMENT = ("Atheism", "Feminist Movement", "Hillary Clinton")
RESAMPLES = 1000
SAMPLE = 60  # the texts that stand in for a study's discovery sample


class Row(NamedTuple):
    text: str
    label: str


def published(path: Path, target: str) -> list[Row]:
    if path.suffix == ".txt":
        with path.open(encoding="cp1252", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        names = {"FAVOR": "favor", "AGAINST": "against", "NONE": "neutral"}
        own = (row for row in rows if row["Target"] == target)
        return [Row(r["Tweet"].replace("#SemST", "").strip(), names[r["Stance"]]) for r in own]
    with path.open(encoding="utf-8", newline="") as file:
        names = {"0": "against", "1": "favor", "2": "neutral"}
        return [Row(row["text"].strip(), names[row["stance"]]) for row in csv.DictReader(file)]


def label_codebook(target: str, rows: list[Row]) -> Codebook:
    return Codebook(
        version=1,
        target=target,
        categories=tuple(sorted({row.label for row in rows})),
        poles=POLES,
        label=Label(**label_poles(target).model_dump(), meaning="label@1"),
        dimensions=(),
    )


def f_avg(gold: np.ndarray, predicted: np.ndarray) -> float:
    """SemEval-2016's measure: the mean of Favor's and Against's F1."""
    sides = [POLES.favor, POLES.against]
    return float(f1_score(gold, predicted, labels=sides, average="macro", zero_division=np.nan))


def table_row(target: str, gold: list[str], answers: list[str]) -> str:
    """The baseline gives every text the pole that is commonest in these very labels."""
    [(commonest, _)] = Counter(label for label in gold if label != "neutral").most_common(1)
    columns = np.array([gold, answers, [commonest] * len(gold)])

    def scores(picked: np.ndarray) -> list[float]:
        return [100 * f_avg(picked[0], system) for system in picked[1:]]

    draws = np.random.default_rng(0).integers(len(gold), size=(RESAMPLES, len(gold)))
    gains = [np.subtract(*scores(columns[:, draw])) for draw in draws]
    low, high = np.percentile(gains, [2.5, 97.5])
    model, majority = scores(columns)
    return (
        f"| {target} | {len(gold)} | {answers.count('failed')} | {model:.1f} | {majority:.1f} "
        f"| {model - majority:+.1f} ({low:+.1f} to {high:+.1f}) |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--model", default="local/pair")
    parser.add_argument("--most", type=int, default=300, help="texts a target, drawn with seed 0")
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()
    if not options.data.is_dir():
        print(f"Skipped: the data sets are not in {options.data}. Name their folder with --data.")
        return
    files = {load_config(ROOT / "configs" / f"{n}.yaml").target: file for n, file in FILES.items()}
    if options.development:
        files = dict.fromkeys(DEVELOPMENT, SEMEVAL)
    cache = ROOT / "outputs" / "benchmarks" / "annotator.sqlite"
    with Models().open(ModelSettings(name=options.model), cache) as chat:
        print(f"{chat.endpoint.name}\n")
        print("| Target | Texts | Failed | F_avg | Majority | Gain (95% interval) |")
        print("|---|--:|--:|--:|--:|--:|")
        for target, file in files.items():
            rows = published(options.data / file, target)
            book = label_codebook(target, rows)
            random.Random(0).shuffle(rows)
            rows = rows[: options.most]
            texts = [row.text for row in rows]
            reader = Reader(ReadingTask(target, book.scale, reference_texts=texts[:SAMPLE]), chat)
            wording = wordings_of(book)[LABEL]
            readings = reader.read(texts, [wording])
            answers = [readings[Query(text, wording)].answer or "failed" for text in texts]
            print(table_row(target, [row.label for row in rows], answers), flush=True)


if __name__ == "__main__":
    main()

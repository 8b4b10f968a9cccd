"""The reader's pole F1: does it know when a text addresses a dimension, and on which side?

python -m benchmarks.poles [--model entailment] [--topics tuning] [--seeds 0 1]

It reads 60 texts of each topic on fixed dimensions. Replies are kept in outputs/benchmarks.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.quality_measures import PoleScore, pole_score
from benchmarks.quality_topics import SAMPLE_SIZE, Topic, read_topics, write_study
from discovery import Study
from discovery.config import ModelSettings
from discovery.corpus.texts import Text
from discovery.models.local.embedding import DEFAULT_EMBEDDER
from discovery.models.pool import Models
from discovery.reading.queries import EmbedderChoice, Query, ReadingTask, Wording
from discovery.reading.reader import Reader
from discovery.scale import STANCES, Scale

ROOT = Path(__file__).parent.parent
OUTPUT = ROOT / "outputs" / "benchmarks"


def score_reader(
    topic: Topic, texts: Sequence[Text], model: ModelSettings, models: Models, cache: Path
) -> PoleScore:
    """Have `model` read `texts` on the dimensions of `topic`, and count its hits."""
    wordings = {
        each["id"]: Wording(
            each["favor"], each["against"], each["name"], each.get("definition", "")
        )
        for each in topic.dimensions
    }
    contents = [text.text for text in texts]
    embedder = EmbedderChoice(DEFAULT_EMBEDDER, partial(models.embedder, DEFAULT_EMBEDDER))
    task = ReadingTask(topic.target, Scale.of(STANCES), {}, contents, embedder)
    with models.open(model, cache) as chat:
        readings = Reader(task, chat).read(contents, list(wordings.values()))
    answers = {
        (text.item, id): readings[Query(text.text, wording)].answer
        for text in texts
        for id, wording in wordings.items()
    }
    return pole_score(topic, answers)


def report(topics: Sequence[Topic], seeds: Sequence[int], model: ModelSettings) -> None:
    """Print a row for each of `topics`, whose samples are pooled, and the mean."""
    print("| Topic | Sides marked | Precision | Recall | Pole F1 |\n|---|--:|--:|--:|--:|")
    models, rows = Models(), []
    for topic in topics:
        scores = []
        for seed in seeds:
            folder = OUTPUT / "poles" / f"{topic.name}-{seed}"
            study = Study(write_study(topic, folder, ModelSettings(), SAMPLE_SIZE, seed))
            texts = study.run(until="sample").details.texts
            scores.append(score_reader(topic, texts, model, models, OUTPUT / "annotator.sqlite"))
        pooled = PoleScore(*map(sum, zip(*scores, strict=True)))
        rows.append((pooled.precision, pooled.recall, pooled.f1))
        print(f"| {topic.name} | {pooled.marked} | {_cells(rows[-1])} |", flush=True)
    print(f"| mean | | {_cells([fmean(column) for column in zip(*rows, strict=True)])} |")


def _cells(figures: Sequence[float]) -> str:
    return " | ".join(f"{figure:.2f}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--model", default="local/pair")
    parser.add_argument("--topics", nargs="+", default=["check"], help="by name, or by set")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    if not (options.data / "sides").is_dir():
        parser.error(f"{options.data} holds no `sides` folder. Name the data with --data.")
    topics = [topic for topic in read_topics(options.data) if topic.dimensions]
    wanted = [topic for topic in topics if {topic.name, topic.split} & set(options.topics)]
    if not wanted:
        parser.error(f"--topics takes tuning, check, {', '.join(t.name for t in topics)}.")
    report(wanted, options.seeds, ModelSettings(name=options.model))


if __name__ == "__main__":
    main()

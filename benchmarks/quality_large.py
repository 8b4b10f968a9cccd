"""Discovery with a large model, beside that model given all the texts in one prompt.

Each sample is an ordinary study in the output folder, where its candidates can be read.
"""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.quality_measures import (
    PoleScore,
    aspect_f1,
    aspects_found,
    pole_score,
    sides_right,
)
from benchmarks.quality_one_prompt import one_prompt
from benchmarks.quality_topics import Topic
from discovery import Study
from discovery.candidates.records import Candidate
from discovery.candidates.strategy import candidates_for
from discovery.config import ModelSettings
from discovery.corpus.texts import Text
from discovery.files.atomic import write_text
from discovery.files.stored import write_jsonl
from discovery.models.pool import Models
from discovery.reading.queries import Query, ReadingTask, Wording
from discovery.reading.reader import Reader
from discovery.scale import STANCES, Scale

SAMPLE_SIZE = 60
# In a larger sample, an aspect counts if this share of the texts raise it.
_RAREST = 0.01


@dataclass(frozen=True)
class Sample:
    """One sample of a topic, with what discovery and the baseline found in it.

    Attributes:
        topic: The topic, with people's labels.
        texts: The sampled texts. The baseline saw the first 60.
        ours: Discovery's candidates.
        baseline: The dimensions that the one prompt gave.
        calls: How many calls discovery took.
        poles: The reader's score on the topic's fixed dimensions, on the first 60 texts.
    """

    topic: Topic
    texts: list[Text]
    ours: list[Candidate]
    baseline: list[Candidate]
    calls: int
    poles: PoleScore

    @property
    def items(self) -> set[str]:
        """The ids of the sampled texts."""
        return {text.item for text in self.texts}


def compare(
    topics: Sequence[Topic], seeds: Sequence[int], size: int, model: ModelSettings, output: Path
) -> None:
    """Run both methods on `size` texts of each topic and seed, and print a table."""
    run = partial(_run, size=size, model=model, output=output)
    pairs = [(topic, seed) for topic in topics for seed in seeds]
    with ThreadPoolExecutor(len(pairs)) as pool:
        samples = list(pool.map(run, *zip(*pairs, strict=True)))
    if size > SAMPLE_SIZE:
        _print_rare_aspects(samples)
    else:
        _print_scores(samples)


def _run(topic: Topic, seed: int, size: int, model: ModelSettings, output: Path) -> Sample:
    folder = output / f"{topic.name}-{size}-{seed}"
    write_jsonl(folder / "corpus.jsonl", ({"text": text} for text in topic.texts))
    config = {
        "target": topic.target,
        "corpus": "corpus.jsonl",
        "sample": {"size": size, "seed": seed},
        "model": model.model_dump(exclude_defaults=True),
        "output": "study",
    }
    study = Study(write_text(folder / "study.yaml", json.dumps(config)))
    texts = study.run(until="sample").details.texts
    first = texts[:SAMPLE_SIZE]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(study.run)
        reading = pool.submit(_score_reader, topic, first, model, folder / "reader.sqlite")
        with Models().open(model, folder / "baseline.sqlite") as chat:
            baseline = one_prompt(topic.target, first, candidates_for(size), chat)
    ours = running.result().details.discovery.candidates
    stages = json.loads((study.folder / "run.json").read_bytes())["stages"]
    calls = stages["extract"]["calls"] + stages["candidates"]["calls"]
    return Sample(topic, texts, ours, baseline, calls, reading.result())


def _score_reader(
    topic: Topic, texts: Sequence[Text], model: ModelSettings, cache: Path
) -> PoleScore:
    wordings = {
        each["id"]: Wording(
            each["favor"], each["against"], each["name"], each.get("definition", "")
        )
        for each in topic.dimensions
    }
    with Models().open(model, cache) as chat:
        reader = Reader(ReadingTask(topic.target, Scale.of(STANCES)), chat)
        readings = reader.read([text.text for text in texts], list(wordings.values()))
    answers = {
        (text.item, id): readings[Query(text.text, wording)].answer
        for text in texts
        for id, wording in wordings.items()
    }
    return pole_score(topic, answers)


def _print_scores(samples: Sequence[Sample]) -> None:
    rows: dict[str, list[Sample]] = {}
    for sample in samples:
        rows.setdefault(sample.topic.name, []).append(sample)
    for sample in samples:
        rows.setdefault(f"{sample.topic.split} set", []).append(sample)
    print("| Topic | Aspect F1 | One prompt | Sides right | One prompt | Pole F1 | Most calls |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, own in (rows | {"all": list(samples)}).items():
        ours, baseline = [each.ours for each in own], [each.baseline for each in own]
        poles = [each.poles.f1 for each in own if each.topic.dimensions]
        cells = [
            name,
            _mean_aspect_f1(own, ours),
            _mean_aspect_f1(own, baseline),
            _share_on_right_side(own, ours),
            _share_on_right_side(own, baseline),
            f"{fmean(poles):.3f}" if poles else "",
            str(max(each.calls for each in own)),
        ]
        print(f"| {' | '.join(cells)} |")


def _mean_aspect_f1(samples: Sequence[Sample], found: Sequence[list[Candidate]]) -> str:
    scores = [
        aspect_f1(sample.topic, sample.items, [each.items for each in candidates])
        for sample, candidates in zip(samples, found, strict=True)
    ]
    return f"{fmean(scores):.3f}"


def _share_on_right_side(samples: Sequence[Sample], found: Sequence[list[Candidate]]) -> str:
    right = []
    for sample, candidates in zip(samples, found, strict=True):
        right += sides_right(sample.topic, sample.items, candidates)
    return f"{fmean(right):.1%} of {len(right)}" if right else ""


def _print_rare_aspects(samples: Sequence[Sample]) -> None:
    print("| Topic | Texts | Aspects in 1% of them | Found | One prompt, from 60 texts | Calls |")
    print("|---|--:|--:|--:|--:|--:|")
    for sample in samples:
        topic, size = sample.topic, len(sample.texts)
        counts = {name: len(items.keys() & sample.items) for name, items in topic.aspects.items()}
        wanted = [name for name, count in counts.items() if count >= _RAREST * size]
        first = {text.item for text in sample.texts[:SAMPLE_SIZE]}
        ours = aspects_found(topic, wanted, sample.items, sample.ours)
        baseline = aspects_found(topic, wanted, first, sample.baseline)
        cells = [topic.name, size, len(wanted), len(ours), len(baseline), sample.calls]
        print(f"| {' | '.join(map(str, cells))} |")

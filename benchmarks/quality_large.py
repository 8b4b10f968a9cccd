"""Discovery with a large model, beside that model given all the texts in one prompt.

Each sample is an ordinary study in the output folder, where its candidates can be read.
"""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.poles import score_reader
from benchmarks.quality_measures import (
    PoleScore,
    aspect_f1,
    aspects_found,
    sides_right,
)
from benchmarks.quality_one_prompt import one_prompt
from benchmarks.quality_topics import SAMPLE_SIZE, Topic, write_study
from benchmarks.relay import reply_file
from discovery import AwaitingReply, Study
from discovery.candidates.records import Candidate
from discovery.candidates.strategy import candidates_for
from discovery.config import ModelSettings
from discovery.corpus.texts import Text
from discovery.files.text import read_text
from discovery.models.pool import Models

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


@dataclass(frozen=True)
class Comparison:
    """Runs both methods with one model.

    Attributes:
        model: The large model.
        size: How many texts discovery gets.
        output: The folder for the studies.
        pastes: A folder of replies, if discovery is to go by way of `model: chatbot`.
    """

    model: ModelSettings
    size: int
    output: Path
    pastes: Path | None = None

    def report(self, topics: Sequence[Topic], seeds: Sequence[int]) -> None:
        """Run a sample for each of `topics` and `seeds`, side by side, and print a table."""
        with ThreadPoolExecutor(len(topics) * len(seeds)) as pool:
            running = [pool.submit(self._run, topic, seed) for topic in topics for seed in seeds]
        samples = [each.result() for each in running]
        if self.size > SAMPLE_SIZE:
            _print_rare_aspects(samples)
        else:
            _print_scores(samples)

    def _run(self, topic: Topic, seed: int) -> Sample:
        model = ModelSettings(name="chatbot") if self.pastes else self.model
        folder = self.output / model.name / f"{topic.name}-{self.size}-{seed}"
        study = Study(write_study(topic, folder, model, self.size, seed))
        texts = study.run(until="sample").details.texts
        first = texts[:SAMPLE_SIZE]
        with ThreadPoolExecutor() as pool:
            ours = pool.submit(self._discover, study)
            poles = pool.submit(
                score_reader, topic, first, self.model, Models(), folder / "reader.sqlite"
            )
            with Models().open(self.model, folder / "baseline.sqlite") as chat:
                baseline = one_prompt(topic.target, first, candidates_for(self.size), chat)
        return Sample(topic, texts, ours.result(), baseline, _calls(study), poles.result())

    def _discover(self, study: Study) -> list[Candidate]:
        reply = None
        while True:
            try:
                return study.run(reply=reply).details.discovery.candidates
            except AwaitingReply as waiting:
                reply = reply_file(read_text(waiting.prompt), self.pastes)


def _calls(study: Study) -> int:
    """Return how many calls it takes to run `study` from nothing."""
    record = json.loads((study.folder / "run.json").read_bytes())
    if record["model"]["name"] == "chatbot":  # its calls are spread over several commands
        return record["usage"]["chatbot"]["calls"]
    return record["stages"]["extract"]["calls"] + record["stages"]["candidates"]["calls"]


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

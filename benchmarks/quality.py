"""Aspect F1 and side accuracy of discovery, beside baselines: eight topics, samples of 60 texts.

python -m benchmarks.quality [--model provider/name] [--topics death-penalty] [--seeds 0]

Model replies and the peers' groups are kept in outputs/bench-quality, so a second run is quick.
The candidates of each sample are written there too, to be read. LLooM and TopicGPT take so long
that they run on two samples only, unless --methods names them.
"""

import argparse
import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import quality_baselines as baselines
from benchmarks.peers import PEERS, Task, environment, run_peer
from benchmarks.peers.served import ServedModels
from benchmarks.quality_measures import CANDIDATES, aspect_f1, sides_right
from benchmarks.quality_meter import HEADINGS, cost_in, metered
from benchmarks.quality_topics import Topic, read_topics
from discovery.candidates.method import Method
from discovery.candidates.records import Candidate
from discovery.candidates.way import Brief
from discovery.config import CorpusSettings, ModelSettings
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.stored import write_json, write_jsonl
from discovery.files.text import read_text, text_hash
from discovery.models.cached import CachedChat
from discovery.models.local.embedding import DEFAULT_EMBEDDER
from discovery.models.protocols import Embedder
from discovery.progress import log

ROOT = Path(__file__).parent.parent
SAMPLE_SIZE = 60
# By topic and seed: one that discovery was tuned on, and one that it was not.
PEER_SAMPLES = {("death-penalty", 0), ("argkp-3", 0)}


@dataclass
class Trial:
    """One sample of one topic. Each method returns its groups of item ids, best first."""

    topic: Topic
    seed: int
    chat: CachedChat
    entailment: CachedChat
    embedder: Embedder
    output: Path

    def kept(self, kind: str) -> Path:
        """Where a result of this model on this sample is kept."""
        model = re.sub(r"\W+", "-", self.chat.endpoint.name)
        return self.output / model / kind / f"{self.topic.name}-{self.seed}.json"

    @cached_property
    def texts(self) -> list[Text]:
        rows = ({"text": text} for text in self.topic.texts)
        path = write_jsonl(self.output / "corpus.jsonl", rows)
        return draw_sample(CorpusSettings(path=path), SAMPLE_SIZE, self.seed).texts

    @cached_property
    def words(self) -> list[str]:
        return [text.text for text in self.texts]

    @cached_property
    def vectors(self) -> np.ndarray:
        return self.embedder.embed(self.words)

    @cached_property
    def sampled(self) -> set[str]:
        return {text.item for text in self.texts}

    @cached_property
    def candidates(self) -> list[Candidate]:
        method = Method(Brief(self.topic.target, CANDIDATES, self.seed), self.chat, self.entailment)
        with metered(self.chat, self.kept("discovery-cost")):
            found = method.candidates(self.texts, method.extract(self.texts), self.embedder, {})
        write_json(self.kept("discovery"), found)
        return found.candidates

    def score(self, method: str) -> float:
        """A peer gets the best of the ways to read its result."""
        is_peer = method in PEERS
        readings = self.peer(method) if is_peer else [getattr(self, method.replace("-", "_"))()]
        return max(aspect_f1(self.topic, self.sampled, groups) for groups in readings)

    def peer(self, name: str) -> list[list[list[str]]]:
        if not (path := self.kept(name)).is_file():
            task = Task(self.topic.target, self.words, CANDIDATES, self.seed)
            python = environment(name, self.output / "peers")
            with metered(self.chat, self.kept(f"{name}-cost")):
                write_text(path, json.dumps(run_peer(name, python, task, self.chat, self.embedder)))
        return [
            [[self.texts[n].item for n in numbers] for numbers in groups.values()]
            for groups in json.loads(read_text(path))
        ]

    def discovery(self) -> list[list[str]]:
        return [candidate.items for candidate in self.candidates]

    def random(self) -> list[list[str]]:
        return self._groups(baselines.random_groups(len(self.texts), self.seed))

    def ward(self) -> list[list[str]]:
        return self._groups(baselines.ward(self.vectors))

    def bertopic_default(self, *, tuned: bool = False) -> list[list[str]]:
        key = text_hash(repr((self.words, self.embedder.name, self.seed, tuned)))
        path = self.output / "bertopic" / f"{key[:16]}.json"
        if not path.is_file():
            labels = baselines.bertopic(self.words, self.vectors, self.seed, tuned=tuned)
            write_text(path, json.dumps(labels))
        return self._groups(json.loads(read_text(path)))

    def bertopic_tuned(self) -> list[list[str]]:
        return self.bertopic_default(tuned=True)

    def all_at_once(self) -> list[list[str]]:
        target = self.topic.target
        labels = baselines.all_at_once(target, self.words, self.vectors, self.chat, self.embedder)
        return self._groups(labels)

    def _groups(self, labels: Sequence[int]) -> list[list[str]]:
        return [
            [text.item for text, own in zip(self.texts, labels, strict=True) if own == label]
            for label, _ in Counter(labels).most_common()
            if label != -1
        ]


METHODS = ("discovery", "random", "ward", "bertopic-default", "bertopic-tuned", "all-at-once")


def report(trials: Sequence[Trial], methods: Sequence[str]) -> None:
    rows = defaultdict(list)
    for trial in trials:
        rows[trial.topic.target].append(trial)
    for trial in trials:
        rows[f"{trial.topic.corpus}, mean"].append(trial)
    sided = "discovery" in methods
    columns = [*methods, *["sides right"] * sided]
    print(f"| Aspect F1 | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name, own in rows.items():
        cells = [f"{fmean(trial.score(method) for trial in own):.3f}" for method in methods]
        if sided:
            right = [r for t in own for r in sides_right(t.topic, t.sampled, t.candidates)]
            cells.append(f"{fmean(right):.0%} of {len(right)}" if right else "")
        print(f"| {name} | {' | '.join(cells)} |")


def report_peers(trials: Sequence[Trial], methods: Sequence[str]) -> None:
    columns = ("Aspect F1", *HEADINGS)
    print(f"\n| Sample | Method | {' | '.join(columns)} |\n|---|---|{'---:|' * len(columns)}")
    for trial, method in product(trials, methods):
        score, cost = trial.score(method), cost_in(trial.kept(f"{method}-cost"))
        cells = " | ".join(f"{cost[heading]:,.0f}" for heading in HEADINGS)
        print(f"| {trial.topic.name}, seed {trial.seed} | {method} | {score:.3f} | {cells} |")


def run(trials: Sequence[Trial], asked: Sequence[str] | None) -> None:
    methods = asked or [*METHODS, *PEERS]
    if others := [method for method in methods if method not in PEERS]:
        report(trials, others)
    if PEERS.keys() & methods:
        few = [trial for trial in trials if (trial.topic.name, trial.seed) in PEER_SAMPLES]
        report_peers(trials if asked else few, [m for m in methods if m in ("discovery", *PEERS)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--model", default="local", help="as in a config: provider/name")
    parser.add_argument("--base-url", help="of an OpenAI-compatible server")
    parser.add_argument("--embedding-model", default=DEFAULT_EMBEDDER)
    parser.add_argument("--topics", nargs="+", help="by name, corpus, `tuning` or `check`")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--methods", nargs="+", choices=[*METHODS, *PEERS])
    parser.add_argument("--output", type=Path, default=ROOT / "outputs" / "bench-quality")
    options = parser.parse_args()
    if not (options.data / "aspects").is_dir():
        parser.error(f"{options.data} holds no `aspects` folder. Name the data with --data.")
    topics, models, cache = (
        read_topics(options.data),
        ServedModels(),
        options.output / "cache.sqlite",
    )
    known = {name for topic in topics for name in (topic.name, topic.corpus, topic.split)}
    if not (wanted := set(options.topics or known)) <= known:
        parser.error(f"--topics takes {', '.join(sorted(known))}.")
    # A server on a CPU can take many minutes over one call.
    settings = ModelSettings(name=options.model, base_url=options.base_url, timeout=1800)
    try:
        with (
            models.open(settings, cache) as chat,
            models.open(ModelSettings(name="entailment"), cache) as entailment,
        ):
            embedder = models.embedder(options.embedding_model)
            trials = [
                Trial(topic, seed, chat, entailment, embedder, options.output)
                for topic in topics
                if wanted & {topic.name, topic.corpus, topic.split}
                for seed in options.seeds
            ]
            run(trials, options.methods)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    main()

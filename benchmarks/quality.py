"""Aspect F1 and side accuracy of discovery beside baselines, on samples of 60 texts.

python -m benchmarks.quality [--model local/small] [--topics check] [--seeds 0]
python -m benchmarks.quality --model provider/name [--size 600]
python -m benchmarks.quality --replies FOLDER [--model chatbot]

A local model is set beside `local/small` of the last release, and beside other ways to group texts.
A large model is set beside one prompt with all the texts, and `--replies` replays its answers.
Each sample is an ordinary study in outputs/bench-quality, so a second run is quick.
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
from benchmarks.quality_large import Comparison
from benchmarks.quality_measures import CANDIDATES, aspect_f1, sides_right
from benchmarks.quality_meter import HEADINGS, cost_in, metered
from benchmarks.quality_topics import SAMPLE_SIZE, Topic, read_topics, write_study
from benchmarks.relay import relay
from benchmarks.release import run_release
from discovery import Study
from discovery.candidates.method import tries_structured
from discovery.candidates.records import Candidate, Discovery
from discovery.config import ModelSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.stored import read_json
from discovery.files.text import read_text, text_hash
from discovery.models.cached import CachedChat
from discovery.models.local.embedding import DEFAULT_EMBEDDER
from discovery.models.pool import Models
from discovery.models.protocols import Embedder
from discovery.progress import log

ROOT = Path(__file__).parent.parent


@dataclass
class Trial:
    """One sample of one topic. Each method returns its groups of item ids, best first."""

    topic: Topic
    seed: int
    chat: CachedChat
    models: Models
    output: Path

    def kept(self, kind: str) -> Path:
        """Where a result of this model on this sample is kept."""
        model = re.sub(r"\W+", "-", self.chat.endpoint.name)
        return self.output / model / kind / f"{self.topic.name}-{self.seed}.json"

    def config(self, model: ModelSettings, kind: str) -> Path:
        """Write the config of this sample's study with `model`, in a folder for that `kind`."""
        folder = (
            self.output / re.sub(r"\W+", "-", model.name) / kind / f"{self.topic.name}-{self.seed}"
        )
        return write_study(self.topic, folder, model, SAMPLE_SIZE, self.seed)

    @cached_property
    def study(self) -> Study:
        return Study(self.config(self.chat.endpoint.settings, "discovery"))

    @property
    def embedder(self) -> Embedder:
        return self.models.embedder(DEFAULT_EMBEDDER)

    @cached_property
    def texts(self) -> list[Text]:
        return self.study.run(until="sample").details.texts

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
        return self.study.run().details.discovery.candidates

    @cached_property
    def released_candidates(self) -> list[Candidate]:
        config = self.config(ModelSettings(name="local/small"), "released")
        if not (path := config.parent / "study" / "candidates.json").is_file():
            run_release(self.output, "run", config)
        return read_json(path, Discovery).candidates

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

    def released_small(self) -> list[list[str]]:
        return [candidate.items for candidate in self.released_candidates]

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


USUAL_METHODS = ("discovery", "released-small", "ward")
METHODS = (*USUAL_METHODS, "random", "bertopic-default", "bertopic-tuned", "all-at-once")
_WITH_SIDES = {"discovery": "candidates", "released-small": "released_candidates"}


def report(trials: Sequence[Trial], methods: Sequence[str]) -> None:
    rows = defaultdict(list)
    for trial in trials:
        rows[trial.topic.name].append(trial)
    for trial in trials:
        rows[f"{trial.topic.corpus}, mean"].append(trial)
    sided = [method for method in methods if method in _WITH_SIDES]
    columns = [*methods, *(f"sides right, {method}" for method in sided)]
    print(f"| Aspect F1 | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name, own in (rows | {"all": trials}).items():
        cells = [f"{fmean(trial.score(method) for trial in own):.3f}" for method in methods]
        for method in sided:
            right = []
            for trial in own:
                candidates = getattr(trial, _WITH_SIDES[method])
                right += sides_right(trial.topic, trial.sampled, candidates)
            cells.append(f"{fmean(right):.0%} of {len(right)}" if right else "")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def report_peers(trials: Sequence[Trial], methods: Sequence[str]) -> None:
    columns = ("Aspect F1", *HEADINGS)
    print(f"\n| Sample | Method | {' | '.join(columns)} |\n|---|---|{'---:|' * len(columns)}")
    for trial, method in product(trials, methods):
        score, cost = trial.score(method), cost_in(trial.kept(f"{method}-cost"))
        cells = " | ".join(f"{cost[heading]:,.0f}" for heading in HEADINGS)
        print(f"| {trial.topic.name}, seed {trial.seed} | {method} | {score:.3f} | {cells} |")


def run_local(topics: Sequence[Topic], model: ModelSettings, options: argparse.Namespace) -> None:
    models = ServedModels()
    with models.open(model, options.output / "cache.sqlite") as chat:
        trials = [
            Trial(topic, seed, chat, models, options.output)
            for topic, seed in product(topics, options.seeds)
        ]
        if others := [method for method in options.methods if method not in PEERS]:
            report(trials, others)
        if peers := [method for method in options.methods if method in PEERS]:
            report_peers(trials, peers)


def run(topics: Sequence[Topic], options: argparse.Namespace) -> None:
    # A server on a CPU can take many minutes over one call.
    model = ModelSettings(name=options.model, base_url=options.base_url, timeout=1800)
    if options.replies:
        pastes = options.replies if options.model == "chatbot" else None
        with relay(options.replies) as relayed:
            Comparison(relayed, options.size, options.output, pastes).report(topics, options.seeds)
    elif tries_structured(model, {}):
        Comparison(model, options.size, options.output).report(topics, options.seeds)
    else:
        run_local(topics, model, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--model", default="local", help="as in a config: provider/name")
    parser.add_argument("--base-url", help="of an OpenAI-compatible server")
    parser.add_argument("--replies", type=Path, help="a folder of a large model's replies")
    parser.add_argument("--size", type=int, default=SAMPLE_SIZE, help="for a large model")
    parser.add_argument(
        "--topics", nargs="+", default=["check"], help="by name, corpus, `tuning` or `check`"
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--methods", nargs="+", choices=[*METHODS, *PEERS], default=USUAL_METHODS)
    parser.add_argument("--output", type=Path, default=ROOT / "outputs" / "bench-quality")
    options = parser.parse_args()
    if not (options.data / "aspects").is_dir():
        parser.error(f"{options.data} holds no `aspects` folder. Name the data with --data.")
    if options.model == "chatbot" and not options.replies:
        parser.error("--model chatbot needs --replies, the folder for its prompts and answers.")
    topics, wanted = read_topics(options.data), set(options.topics)
    known = {name for topic in topics for name in (topic.name, topic.corpus, topic.split)}
    if not wanted <= known:
        parser.error(f"--topics takes {', '.join(sorted(known))}.")
    try:
        run(
            [topic for topic in topics if wanted & {topic.name, topic.corpus, topic.split}], options
        )
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    main()

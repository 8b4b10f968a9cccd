"""Aspect F1 of discovery and of five baselines: six topics, three samples of 60 texts each.

python -m benchmarks.quality [--model provider/name]

Model replies and BERTopic's groups are kept in outputs/bench-quality, so a second run is quick.
"""

import argparse
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import quality_baselines as baselines
from benchmarks.quality_topics import CANDIDATES, Topic, aspect_f1, read_topics
from discovery.config import CorpusSettings, ModelSettings
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.stored import write_jsonl
from discovery.files.text import read_text, text_hash
from discovery.models.cached import CachedChat
from discovery.models.pool import Models
from discovery.models.protocols import Embedder
from discovery.progress import log
from discovery.study.method import Method

ROOT = Path(__file__).parent.parent
OUTPUT = ROOT / "outputs" / "bench-quality"
SAMPLE_SIZE = 60


@dataclass
class Trial:
    """One sample of one topic. Each method returns its groups of item ids, best first."""

    topic: Topic
    seed: int
    chat: CachedChat
    embedder: Embedder

    @cached_property
    def texts(self) -> list[Text]:
        rows = ({"text": text} for text in self.topic.texts)
        path = write_jsonl(OUTPUT / "corpus.jsonl", rows)
        return draw_sample(CorpusSettings(path=path), SAMPLE_SIZE, self.seed).texts

    @cached_property
    def words(self) -> list[str]:
        return [text.text for text in self.texts]

    @cached_property
    def vectors(self) -> np.ndarray:
        return self.embedder.embed(self.words)

    def score(self, method: str) -> float:
        sampled = {text.item for text in self.texts}
        groups = getattr(self, method.replace("-", "_"))()
        return aspect_f1(self.topic.aspects.values(), sampled, groups)

    def discovery(self) -> list[list[str]]:
        method = Method(self.topic.target, self.chat)
        found = method.extract(self.texts)
        discovery = method.candidates(
            self.texts, found, self.embedder, count=CANDIDATES, seed=self.seed
        )
        return [candidate.items for candidate in discovery.candidates]

    def random(self) -> list[list[str]]:
        return self._groups(baselines.random_groups(len(self.texts), self.seed))

    def ward(self) -> list[list[str]]:
        return self._groups(baselines.ward(self.vectors))

    def bertopic_default(self, *, tuned: bool = False) -> list[list[str]]:
        key = text_hash(repr((self.words, self.embedder.name, self.seed, tuned)))
        path = OUTPUT / "bertopic" / f"{key[:16]}.json"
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


def report(topics: Sequence[Topic], scores: dict[str, dict[str, list[float]]]) -> None:
    rows = {topic.target: [topic] for topic in topics}
    for corpus in dict.fromkeys(topic.corpus for topic in topics):
        rows[f"{corpus}, mean"] = [topic for topic in topics if topic.corpus == corpus]
    rows["All, mean"] = list(topics)
    print(f"| Aspect F1 | {' | '.join(scores)} |\n|---|{'---:|' * len(scores)}")
    for name, own in rows.items():
        means = {m: fmean(s for t in own for s in scores[m][t.target]) for m in scores}
        print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in means.values())} |")
    if ours := means.pop("discovery", None):
        print()
        for method, mean in means.items():
            print(f"discovery / {method}: {ours / mean:.2f}" if mean else f"{method} found nothing")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--model", default="local", help="as in a config: provider/name")
    parser.add_argument("--base-url", help="of an OpenAI-compatible server")
    parser.add_argument("--embedding-model")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    options = parser.parse_args()
    if not (options.data / "aspects").is_dir():
        parser.error(f"{options.data} holds no `aspects` folder. Name the data with --data.")
    topics, models = read_topics(options.data / "aspects"), Models()
    settings = ModelSettings(name=options.model, base_url=options.base_url)
    scores = {method: defaultdict(list) for method in options.methods}
    try:
        with models.open(settings, OUTPUT / "cache.sqlite") as chat:
            for topic in topics:
                for seed in options.seeds:
                    trial = Trial(topic, seed, chat, models.embedder(options.embedding_model))
                    for method in scores:
                        scores[method][topic.target].append(trial.score(method))
                log.info("Scored %s", topic.target)
    except InputError as error:
        parser.error(str(error))
    report(topics, scores)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    main()

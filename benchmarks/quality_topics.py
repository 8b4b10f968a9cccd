"""The six topics whose aspects people have labelled, and the score against those labels."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from discovery.corpus.texts import item_id

CANDIDATES = 8
FEWEST_GOLD_TEXTS = 3


class Topic(NamedTuple):
    corpus: str
    target: str
    texts: list[str]
    aspects: dict[str, set[str]]
    """Each aspect's texts, by item id."""


def read_topics(folder: Path) -> list[Topic]:
    return [
        _read_aac(folder / "aac" / "ab_conll_gold_chunk.txt", "Abortion"),
        _read_aac(folder / "aac" / "ne_conll_gold_chunk.txt", "Nuclear energy"),
        *_read_argkp(folder / "argkp"),
    ]


def aspect_f1(
    aspects: Collection[set[str]], sampled: set[str], candidates: Sequence[Collection[str]]
) -> float:
    """Match aspects to the first candidates one to one; the mean set F1, weighted by size."""
    gold = [found for items in aspects if len(found := items & sampled) >= FEWEST_GOLD_TEXTS]
    first = [set(items) for items in candidates[:CANDIDATES]]
    if not first:
        return 0.0
    worth = np.array([[len(g) * 2 * len(g & c) / (len(g) + len(c)) for c in first] for g in gold])
    return float(worth[linear_sum_assignment(worth, maximize=True)].sum() / sum(map(len, gold)))


def _read_aac(path: Path, target: str) -> Topic:
    texts, aspects = [], defaultdict(set)
    for sentence in path.read_text(encoding="utf-8").split("\n\n"):
        if rows := [line.split("\t") for line in sentence.split("\n") if line.strip()]:
            texts.append(" ".join(token for _, token, _ in rows))
            for aspect in {label for _, _, label in rows} - {"O", "OTHER"}:
                aspects[aspect].add(item_id(texts[-1]))
    return Topic("AAC", target, texts, dict(aspects))


def _read_argkp(folder: Path) -> Iterator[Topic]:
    def rows(name: str) -> list[dict[str, str]]:
        with (folder / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    aspect_of = {row["key_point_id"]: row["aspect"] for row in rows("key_point_aspects.csv")}
    matches = [row for row in rows("labels_dev.csv") if row["label"] == "1"]
    arguments = defaultdict(dict)
    for row in rows("arguments_dev.csv"):
        arguments[row["topic"]][row["arg_id"]] = row["argument"]
    for target, texts in arguments.items():
        aspects = defaultdict(set)
        for match in matches:
            if match["arg_id"] in texts:
                aspects[aspect_of[match["key_point_id"]]].add(item_id(texts[match["arg_id"]]))
        yield Topic("ArgKP", target, list(texts.values()), dict(aspects))

"""The topics whose aspects people have labelled, split into a tuning set and a check set.

Prompts and thresholds are chosen on the tuning set alone. Published figures are from the check set.
"""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from discovery.config import ModelSettings
from discovery.corpus.cleaning import unescaped
from discovery.corpus.texts import item_id
from discovery.files.atomic import write_text
from discovery.files.stored import write_jsonl

# Every topic that an earlier release was tuned on, and every other one of ArgKP's training set.
TUNING = frozenset(
    {"death-penalty", "abortion", "aac-nuclear", "argkp-1", "argkp-2"}
    | {f"argkp-{number}" for number in range(5, 26, 2)}
)
COMMENTS = "Real comments"
SAMPLE_SIZE = 60

# Model-written poles for the aspects of topics whose data have none.
_DIMENSIONS = Path(__file__).with_name("quality_dimensions.json")
_SURVEY_FIRST_THEME = 11
_SURVEY_NOT_THEMES = {
    "Not assigned",
    "Labelling not possible",
    "Negative experience & dissatisfaction",
    "Positive experience & gratitude",
}
_SURVEY_SIDES = {1: "favor", 2: "favor", 4: "against", 5: "against"}


class Topic(NamedTuple):
    """A target, its texts, and what people found in them."""

    name: str
    corpus: str
    """The kind of text: `Real comments`, `AAC` or `ArgKP`."""
    target: str
    texts: list[str]
    aspects: dict[str, dict[str, str | None]]
    """Each aspect's texts, by item id, with their side where people marked one."""
    dimensions: tuple[dict[str, str], ...] = ()
    """The `id`, `name`, `favor` and `against` of the aspects that an annotator is asked about."""

    @property
    def split(self) -> str:
        """The set that the topic belongs to: `tuning` or `check`."""
        return "tuning" if self.name in TUNING else "check"


def read_topics(data: Path) -> list[Topic]:
    """Return all the topics in the folder `data`."""
    aac = data / "aspects" / "aac"
    topics = [
        _read_sides(data / "sides" / "death-penalty.csv"),
        _read_sides(data / "sides" / "abortion.csv"),
        _read_comarg(data / "comarg" / "UGIP.xml"),
        _read_survey(data / "survey" / "patient-feedback.csv"),
        _read_aac("aac-abortion", aac / "ab_conll_gold_chunk.txt", "Abortion"),
        _read_aac("aac-nuclear", aac / "ne_conll_gold_chunk.txt", "Nuclear energy"),
        *_read_argkp(data / "aspects" / "argkp"),
    ]
    written = json.loads(_DIMENSIONS.read_bytes())
    return [
        topic._replace(dimensions=tuple(written.get(topic.name, topic.dimensions)))
        for topic in topics
    ]


def write_study(topic: Topic, folder: Path, model: ModelSettings, size: int, seed: int) -> Path:
    """Write the corpus of `topic` and a config into `folder`, and return the config."""
    write_jsonl(folder / "corpus.jsonl", ({"text": text} for text in topic.texts))
    config = {
        "target": topic.target,
        "corpus": "corpus.jsonl",
        "sample": {"size": size, "seed": seed},
        "model": model.model_dump(exclude_defaults=True) or "local",
        "output": "study",
    }
    return write_text(folder / "study.yaml", json.dumps(config))


def _item(text: str) -> str:
    """Return the id that a text gets in a sample."""
    return item_id(unescaped(text))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _read_sides(path: Path) -> Topic:
    rows = _rows(path)
    about = json.loads(path.with_suffix(".json").read_bytes())
    aspects = {}
    for dimension in about["dimensions"]:
        key = dimension["id"]
        aspects[key] = {_item(row["text"]): row[key] for row in rows if row[key] != "N/A"}
    texts = [row["text"] for row in rows]
    return Topic(path.stem, COMMENTS, about["target"], texts, aspects, tuple(about["dimensions"]))


def _read_comarg(path: Path) -> Topic:
    """Read each argument as an aspect. A comment that attacks it is on the other side."""
    texts, aspects = {}, defaultdict(dict)
    for unit in ElementTree.parse(path).getroot():
        text, label = unit.findtext("comment/text"), int(unit.findtext("label"))
        texts[_item(text)] = text
        if label != 3:
            is_pro, is_supported = unit.findtext("argument/stance") == "Pro", label > 3
            side = "favor" if is_pro == is_supported else "against"
            aspects[unit.get("id")[-4:]][_item(text)] = side
    target = "Keeping “under God” in the Pledge of Allegiance"
    return Topic("pledge", COMMENTS, target, list(texts.values()), dict(aspects))


def _read_survey(path: Path) -> Topic:
    """Read each theme as an aspect. An answer's sentiment is its side on all of its themes."""
    rows = [row for row in _rows(path) if row["FFT answer"].strip()]
    themes = [t for t in list(rows[0])[_SURVEY_FIRST_THEME:] if t not in _SURVEY_NOT_THEMES]
    aspects = defaultdict(dict)
    for row in rows:
        side = _SURVEY_SIDES.get(float(row["Comment sentiment"] or 3), "both")
        for theme in themes:
            if row[theme].strip() in ("1", "1.0"):
                aspects[theme][_item(row["FFT answer"])] = side
    texts = [row["FFT answer"] for row in rows]
    return Topic("survey", COMMENTS, "This health service", texts, dict(aspects))


def _read_aac(name: str, path: Path, target: str) -> Topic:
    texts, aspects = [], defaultdict(dict)
    for sentence in path.read_text(encoding="utf-8").split("\n\n"):
        if rows := [line.split("\t") for line in sentence.split("\n") if line.strip()]:
            texts.append(" ".join(token for _, token, _ in rows))
            for aspect in sorted({label for _, _, label in rows} - {"O", "OTHER"}):
                aspects[aspect][_item(texts[-1])] = None
    return Topic(name, "AAC", target, texts, dict(aspects))


def _read_argkp(folder: Path) -> Iterator[Topic]:
    """Read the four development topics, then the 21 training topics.

    An argument takes one side as a whole, which is then its side on each of its aspects. The key
    points of the training topics are not grouped, so each of them is an aspect.
    """
    aspect_of = {r["key_point_id"]: r["aspect"] for r in _rows(folder / "key_point_aspects.csv")}
    matches, arguments = [], defaultdict(dict)
    for part in ("dev", "train"):
        matches += [row for row in _rows(folder / f"labels_{part}.csv") if row["label"] == "1"]
        for row in _rows(folder / f"arguments_{part}.csv"):
            arguments[row["topic"]][row["arg_id"]] = row
    for number, (target, rows) in enumerate(arguments.items(), 1):
        aspects = defaultdict(dict)
        for match in matches:
            if row := rows.get(match["arg_id"]):
                aspect = aspect_of.get(match["key_point_id"], match["key_point_id"])
                side = "favor" if row["stance"] == "1" else "against"
                aspects[aspect][_item(row["argument"])] = side
        texts = [row["argument"] for row in rows.values()]
        yield Topic(f"argkp-{number}", "ArgKP", target, texts, dict(aspects))

"""The model annotator's pole F1: does it know when a text addresses a dimension, and on which side?

python -m benchmarks.poles [--model entailment] [--texts 200] [--topics death-penalty]

The dimensions are those of the data's own .json files. Replies are kept in outputs/benchmarks.
"""

import argparse
import json
import random
from pathlib import Path

from discovery.predictions.annotators import Query, annotator_for, ask

from benchmarks.quality_topics import Topic, read_topics
from discovery.candidates.drafts import label_poles
from discovery.codebook.model import Codebook, Dimension, Label
from discovery.config import ModelSettings
from discovery.corpus.texts import item_id
from discovery.models.cached import CachedChat
from discovery.models.pool import Models
from discovery.scale import Poles

ROOT = Path(__file__).parent.parent
POLES = Poles(favor="favor", against="against")


def read_codebook(path: Path) -> Codebook:
    about = json.loads(path.read_bytes())
    return Codebook(
        version=1,
        target=about["target"],
        categories=(POLES.favor, POLES.against),
        poles=POLES,
        label=Label(**label_poles(about["target"]).model_dump(), meaning="label@1"),
        dimensions=tuple(
            Dimension(**given, definition=given["name"], meaning=f"{given['id']}@1")
            for given in about["dimensions"]
        ),
    )


def table_row(topic: Topic, codebook: Codebook, chat: CachedChat, size: int) -> str:
    """A hit is a side that people gave too. The dimensions are pooled."""
    texts = list(dict.fromkeys(topic.texts))
    random.Random(0).shuffle(texts)
    queries = [Query(text, aspect) for text in texts[:size] for aspect in topic.aspects]
    judgments = ask(annotator_for(chat.endpoint, codebook, {}), queries, chat)
    theirs = {query: topic.aspects[query.question].get(item_id(query.text)) for query in queries}
    ours = {q: j.response for q, j in judgments.items() if j.response in codebook.categories}
    hits = sum(theirs[query] in (side, "both") for query, side in ours.items())
    marked = sum(side is not None for side in theirs.values())
    figures = hits / max(len(ours), 1), hits / marked, 2 * hits / (len(ours) + marked)
    cells = " | ".join(f"{figure:.2f}" for figure in figures)
    return f"| {topic.target} | {len(texts[:size])} | {marked} | {cells} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--model", default="local/pair")
    parser.add_argument("--texts", type=int, default=100, help="of each topic, drawn with seed 0")
    parser.add_argument("--topics", nargs="+", default=["death-penalty", "abortion"])
    options = parser.parse_args()
    if not (options.data / "sides").is_dir():
        parser.error(f"{options.data} holds no `sides` folder. Name the data with --data.")
    cache = ROOT / "outputs" / "benchmarks" / "annotator.sqlite"
    with Models().open(ModelSettings(name=options.model), cache) as chat:
        print("| Target | Texts | Sides marked | Precision | Recall | Pole F1 |")
        print("|---|--:|--:|--:|--:|--:|")
        for topic in read_topics(options.data):
            if topic.name in options.topics:
                codebook = read_codebook(options.data / "sides" / f"{topic.name}.json")
                print(table_row(topic, codebook, chat, options.texts), flush=True)


if __name__ == "__main__":
    main()

"""`discovery label` on a large corpus: its speed beside the embedding model's, and its memory.

python -m benchmarks.labelling [--texts 100000] [--memory 100000 1000000]

The corpora are simulated: a text is 100 characters of two of the example's. The language model is
not timed: random replies on its sample are stored beforehand. Each measurement is a process of its
own, start-up included.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.size import measure

ROOT = Path(__file__).parent.parent
DIMENSIONS = ("traffic", "shops", "air")
ALONE = 10_000


def texts(count: int) -> list[str]:
    import pandas as pd

    rng, said = random.Random(0), pd.read_csv(ROOT / "configs/example/corpus.csv")["text"].tolist()
    return [f"{' '.join(rng.sample(said, 2))[:100]} #{number}" for number in range(count)]


def prepare(folder: Path, count: int, embedder: str) -> None:
    """A study whose language model has read its sample."""
    import pandas as pd

    from discovery import Study
    from discovery.config import CorpusSettings, ModelSettings
    from discovery.corpus.sample import draw_sample
    from discovery.labelling.annotators import annotator_for
    from discovery.labelling.reading import USUAL_SAMPLE, read_texts
    from discovery.models.cache import ReplyCache
    from discovery.models.cached import CachedChat
    from discovery.models.choices import odds_text
    from discovery.models.endpoint import resolve
    from tests.support.models import FakeChat

    corpus = pd.DataFrame({"text": texts(count), "ward": [f"w{n % 4}" for n in range(count)]})
    corpus.to_csv(folder / "corpus.csv", index_label="id")
    config = {"target": "A charge", "corpus": "corpus.csv", "embedding_model": embedder}
    (folder / "study.yaml").write_text(json.dumps(config))
    study = Study(folder / "study.yaml")
    study.run(until="sample")
    kept = [
        {
            "id": d,
            "name": d,
            "definition": d,
            "favor": f"It helps {d}.",
            "against": f"It harms {d}.",
        }
        | {"decision": "keep"}
        for d in DIMENSIONS
    ]
    decisions = {"label": {"favor": "For.", "against": "Against."}, "dimensions": kept}
    (study.folder / "consolidation.yaml").write_text(json.dumps(decisions))
    book, rng = study.finalize(), random.Random(0)
    sample = draw_sample(
        CorpusSettings(path=folder / "corpus.csv"), USUAL_SAMPLE, 0, purpose="label"
    )
    model = FakeChat(lambda r: odds_text(rng.gauss(-3, 2)) if r.choices else str(rng.random()))
    endpoint = resolve(ModelSettings(name="local/pair"))
    with closing(ReplyCache(study.folder / "cache.sqlite")) as cache:
        chat = CachedChat(endpoint, cache, lambda: model)
        read_texts(annotator_for(endpoint, book, {}), chat, book, [t.text for t in sample.texts])


def save_without_layers(folder: Path) -> None:
    """The default embedder's tokenizer and word vectors, with vectors as long as its own."""
    from sentence_transformers import SentenceTransformer

    from discovery.models.local.embedding import DEFAULT_EMBEDDER

    SentenceTransformer(DEFAULT_EMBEDDER, config_kwargs={"num_hidden_layers": 0}).save(str(folder))


def time_alone(result: Path) -> None:
    """Texts a second, with the model loaded and nothing but `encode` on the clock."""
    from sentence_transformers import SentenceTransformer

    from discovery.models.local.embedding import DEFAULT_EMBEDDER

    model, some = SentenceTransformer(DEFAULT_EMBEDDER), texts(ALONE)
    model.encode(some[:64])
    started = time.perf_counter()
    model.encode(some, normalize_embeddings=True)
    result.write_text(str(ALONE / (time.perf_counter() - started)))


def in_child(function: str, *arguments: object) -> None:
    """A process inherits its parent's peak memory, so this one stays small."""
    imports = "from pathlib import *; from benchmarks.labelling import *"
    measure("-c", f"{imports}; {function}(*{arguments!r})")


def run(folder: Path, count: int, embedder: str, name: str) -> float:
    folder.mkdir()
    in_child("prepare", folder, count, embedder)
    config = str(folder / "study.yaml")
    seconds, memory = measure("-m", "discovery", "label", config)
    estimate, its_memory = measure("-m", "discovery", "estimate", config, "--by", "ward")
    figures = f"{seconds:.0f} | {count / seconds:,.0f} | {memory:,.0f}"
    print(f"| {name} | {count:,} | {figures} | {estimate:.0f} | {its_memory:,.0f} |", flush=True)
    shutil.rmtree(folder)
    return count / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--texts", type=int, default=100_000, help="for the speed; 0 skips")
    parser.add_argument("--memory", type=int, nargs="*", default=[100_000, 1_000_000])
    options = parser.parse_args()
    print("| Embedder | Texts | Seconds | Texts a second | Peak MB | `estimate` seconds | Its MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.memory:
            in_child("save_without_layers", folder / "thin")
        for count in options.memory:
            run(folder / "study", count, str(folder / "thin"), "without its layers")
        if options.texts:
            ours = run(folder / "study", options.texts, "all-MiniLM-L6-v2", "all-MiniLM-L6-v2")
            in_child("time_alone", folder / "alone")
            alone = float((folder / "alone").read_text())
            print(f"\nAlone it embeds {alone:,.0f} a second. `label` reaches {ours / alone:.0%}.")
            if ours < 0.8 * alone:
                sys.exit("That is under 80%.")


if __name__ == "__main__":
    main()

"""`discovery label` on a large corpus: its speed beside the embedding model's, and its memory.

python -m benchmarks.labelling [--texts 100000] [--memory 100000 1000000]

The corpora are simulated: a text is two of the example's, cut to 100 characters. Every sentence has
a number of its own, since a sentence that repeats is embedded once. The language model is not
timed: random replies on its sample are stored beforehand, as are random answers on 150 texts. Each
measurement is a process of its own, start-up included, and is in CPU seconds on one thread.
"""

import argparse
import json
import os
import random
import re
import resource
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from benchmarks.size import measure

ROOT = Path(__file__).parent.parent
DIMENSIONS = ("traffic", "shops", "air")
ALONE, ANSWERS = 10_000, 150


def texts(count: int) -> list[str]:
    import pandas as pd

    rng, said = random.Random(0), pd.read_csv(ROOT / "configs/example/corpus.csv")["text"].tolist()
    cut = (" ".join(rng.sample(said, 2))[:100].rstrip(".!? ") + "." for _ in range(count))
    return [re.sub(r"[.!?](?= |$)", rf" {number}\g<0>", text) for number, text in enumerate(cut)]


def prepare(folder: Path, count: int) -> None:
    """Make a study of `count` texts in `folder`, whose language model has read its sample."""
    import pandas as pd

    from discovery import Study
    from discovery.corpus.sample import draw_sample
    from discovery.models.choices import odds_text
    from discovery.models.pool import Models
    from discovery.predictions.driver import answer_codebook
    from discovery.predictions.forecast import USUAL_SAMPLE
    from discovery.store.folder import ConfigSource
    from discovery.store.model_choice import annotator_model
    from discovery.store.model_use import study_reader
    from tests.support.models import FakeChat

    corpus = pd.DataFrame({"text": texts(count), "ward": [f"w{n % 4}" for n in range(count)]})
    corpus.to_csv(folder / "corpus.csv", index_label="id")
    config = {"target": "A charge", "corpus": "corpus.csv"}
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
    answers = {q: rng.choices(book.options(q), k=ANSWERS) for q in book.questions}
    study.collect(
        pd.DataFrame({"source_id": range(ANSWERS), "annotator": "a", **answers}), simulated=True
    )
    settings, files = ConfigSource(folder / "study.yaml").open()
    sample = draw_sample(settings.corpus, USUAL_SAMPLE, 0, purpose="label")
    model = FakeChat(lambda r: odds_text(rng.gauss(-3, 2)) if r.choices else str(rng.random()))
    Models.load = lambda *_: model
    with Models().open(annotator_model(settings, files.record()), files.cache) as chat:
        reader = study_reader(settings, files, chat, Models(), book.target, book.scale)
        answer_codebook(reader, book, [text.text for text in sample.texts])


def label(config: Path, is_real: bool, learn: bool = True) -> None:
    """Run `label`. Unless `is_real`, vectors are random: a million real ones take over an hour."""
    import numpy as np

    from discovery import Study
    from discovery.models.pool import Models

    Models.load = lambda *_: sys.exit("`prepare` has not stored every reply of the model.")
    if not is_real:
        rng = np.random.default_rng(0)
        noise = SimpleNamespace(embed=lambda some: rng.random((len(some), 384), np.float32))
        Models.load_embedder = lambda *_: noise
    Study(config).label(learn=learn)


def rate_alone(count: int) -> float:
    """Texts a CPU second, with the model loaded and nothing but `encode` on the clock."""
    from sentence_transformers import SentenceTransformer

    from discovery.models.local.embedding import DEFAULT_EMBEDDER

    model, some = (
        SentenceTransformer(DEFAULT_EMBEDDER),
        random.Random(0).sample(texts(count), min(ALONE, count)),
    )
    model.encode(some[:64])
    started = time.process_time()
    model.encode(some, normalize_embeddings=True)
    return len(some) / (time.process_time() - started)


def in_child(function: str, *arguments: object) -> tuple[float, float]:
    """Measure `function` in a child. That inherits this process's peak memory, so keep it low."""
    imports = "from pathlib import *; from benchmarks.labelling import *"
    return cpu_and_memory("-c", f"{imports}; {function}(*{arguments!r})")


def cpu_and_memory(*arguments: str) -> tuple[float, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    _, memory = measure(*arguments)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, memory


def run(count: int, *, is_real: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        in_child("prepare", Path(folder), count)
        config = Path(folder, "study.yaml")
        seconds, memory = in_child("label", config, is_real)
        print(f"`label` took {seconds:.0f} seconds and {memory:,.0f} MB.", file=sys.stderr)
        again, _ = in_child("label", config, is_real, False)
        estimate, its_memory = cpu_and_memory(
            "-m", "discovery", "estimate", str(config), "--by", "ward", "--drawn-at-random"
        )
    name = "all-MiniLM-L6-v2" if is_real else "random vectors"
    figures = f"{seconds:.0f} | {count / seconds:,.0f} | {memory:,.0f} | {again:.0f}"
    print(f"| {name} | {count:,} | {figures} | {estimate:.0f} | {its_memory:,.0f} |", flush=True)
    return count / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--texts", type=int, default=100_000, help="for the speed; 0 skips")
    parser.add_argument("--memory", type=int, nargs="*", default=[100_000, 1_000_000])
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    print("| Embedder | Texts | Seconds | Texts a second | Peak MB | Again | `estimate` | Its MB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for count in options.memory:
        run(count, is_real=False)
    if options.texts:
        ours, alone = run(options.texts, is_real=True), rate_alone(options.texts)
        print(
            f"\nAlone it embeds {alone:,.0f} a second. `label` takes {alone / ours:.2f} times that."
        )
        if alone / ours > 1.3:
            sys.exit("That is over 1.3.")


if __name__ == "__main__":
    main()

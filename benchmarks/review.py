"""How quick the review page is with 600 texts, and how good its likely texts are.

python -m benchmarks.review [--texts 600] [--data DIR]

The dimensions are those of the data's own .json files. Only the embedding model runs.
"""

import argparse
import json
import queue
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page, sync_playwright

from discovery import Study
from discovery.editing.session import Review
from discovery.files.atomic import write_text
from discovery.files.yaml import yaml_document
from discovery.review import serve

ROOT = Path(__file__).parent.parent
TOPICS = ("death-penalty", "abortion")
WAIT = """async ([place, words]) => {
  while (!document.querySelector(place)?.textContent.includes(words)) {
    await new Promise(requestAnimationFrame);
  }
}"""


def review_of(corpus: Path, size: int, where: Path) -> Review:
    """Return a paused review of `size` texts of `corpus`, in a new study in `where`."""
    about = json.loads(corpus.with_suffix(".json").read_bytes())
    config = {"target": about["target"], "corpus": str(corpus), "sample": size, "output": "out"}
    study = Study(write_text(where / "study.yaml", yaml_document(config)))
    study.run(until="sample")
    decisions = {"label": {"favor": "For", "against": "Against"}, "dimensions": about["dimensions"]}
    write_text(study.folder / "consolidation.yaml", yaml_document(decisions))
    review = study.review()
    review.pause(True)
    return review


def seconds(page: Page, do: Callable[[], object], place: str, words: str = "") -> float:
    """Return the time from calling `do` until the element `place` of `page` holds `words`."""
    started = time.perf_counter()
    do()
    page.evaluate(WAIT, [place, words])
    return time.perf_counter() - started


def one_round(page: Page, id: str) -> list[float]:
    """Return the seconds to open the dimension `id` on `page`, reword it, show the map, search."""
    pole, words = page.locator("#field-favor"), f"It is right because of {id}."
    return [
        seconds(page, page.locator(f"#list [data-key={id}] a").click, f"article[data-key={id}]"),
        # The field's own HTML gets the words in the same view that brings their likely texts.
        seconds(page, lambda: pole.fill(words), "#field-favor", words),
        seconds(page, page.locator("[data-press=t]").click, "#texts"),
        seconds(page, lambda: page.get_by_role("searchbox").fill("the"), "mark"),
    ]


def table_row(corpus: Path, size: int, page: Page) -> str:
    """Measure a review of `size` texts of `corpus` on `page`, and return a Markdown row."""
    with tempfile.TemporaryDirectory() as where:
        review = review_of(corpus, size, Path(where))
        started = time.perf_counter()
        while review.state().assistant.is_embedding:
            time.sleep(0.5)
        ready, state = time.perf_counter() - started, review.state()
        people = pd.read_csv(corpus, dtype=str, keep_default_na=False, index_col="id")
        pairs = [
            (item in row.cover.places, people.loc[text.source_id, id] != "N/A")
            for id, row in state.rows.items()
            for item, text in state.texts.items()
        ]
        likely, marked = map(sum, zip(*pairs, strict=True))
        hits = sum(map(all, pairs))
        address = queue.SimpleQueue[str]()
        options = {"port": 0, "open_browser": False, "announce": address.put}
        threading.Thread(target=serve, args=(review,), kwargs=options, daemon=True).start()
        page.goto(address.get())
        rounds = [one_round(page, id) for id in state.rows]
        review.close(None)
    times = (f"{statistics.median(step):.2f} s" for step in zip(*rounds, strict=True))
    shares = (f"{share:.2f}" for share in (hits / likely, marked / len(pairs), hits / marked))
    cells = [state.config.target, str(len(state.texts)), f"{ready:.0f} s", *times, *shares]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=600)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    arguments = parser.parse_args()
    print("| Target | Texts | Start | Open | Reword | Map | Search | Precision | Chance | Recall |")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for topic in TOPICS:
            corpus = (arguments.data / "sides" / f"{topic}.csv").resolve()
            print(table_row(corpus, arguments.texts, browser.new_page()), flush=True)


if __name__ == "__main__":
    main()

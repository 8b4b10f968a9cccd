"""On real texts: what do labels learn from people, and do the intervals hold the published shares?

python -m benchmarks.estimates [--topics death-penalty abortion survey] [--sample 0] [--draws 10]

The published labels of random texts stand in for people. Each draw is collected and labelled anew.
The classifier's settings were chosen on the death penalty, the Pledge of Allegiance, ArgKP and the
survey's even themes. The abortion posts, the odd themes and "Feeling safe" are the check. The
studies, with their embeddings and the model's replies, are kept in outputs/bench-estimates.
"""

import argparse
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

from discovery import Study
from discovery.codebook.model import question_names
from discovery.corpus.cleaning import unescaped
from discovery.corpus.texts import item_id
from discovery.estimation.corpus import CorpusEstimator
from discovery.estimation.evidence import chance_column
from discovery.estimation.results import ADDRESSED, Estimates
from discovery.reading.queries import label_poles
from discovery.scale import LABEL, NOT_ADDRESSED
from discovery.store.folder import Folder

ROOT = Path(__file__).parent.parent
SIDES = ["favor", "against"]
FIRST_THEME, RARE, COMMON_THEMES, TOP = 11, (0.007, 0.025), 3, 100


class Published:
    """A study whose corpus has published answers, in columns that are named for the questions."""

    def __init__(self, table: pd.DataFrame, about: dict[str, Any], folder: Path) -> None:
        table = table.assign(text=table["text"].str.strip()).query("text != ''")
        folder.mkdir(parents=True, exist_ok=True)
        table.filter(["text", "asked"]).to_csv(folder / "corpus.csv", index_label="id")
        corpus = {"path": "corpus.csv"} | ({"context": "asked"} if "asked" in table else {})
        config = {"target": about["target"], "corpus": corpus, "output": "."}
        (folder / "study.yaml").write_text(json.dumps(config))
        self.study, self.folder = Study(folder / "study.yaml"), Folder(folder)
        self.study.run(until="sample")
        kept = [d | {"definition": d["name"], "decision": "keep"} for d in about["dimensions"]]
        decisions = {"label": label_poles(about["target"]).model_dump(), "dimensions": kept}
        self.folder.consolidation.write_text(json.dumps(decisions))
        self.study.finalize()
        self.book = self.study.codebook()
        self.dimensions = [dimension.id for dimension in self.book.dimensions]
        items = map(item_id, table["text"].map(unescaped), table.get("asked", [""] * len(table)))
        table = table.assign(item=list(items)).drop_duplicates("item").set_index("item")
        self.truth = table.filter(self.book.questions)

    def draws(
        self, size: int, count: int, **options: Any
    ) -> Iterator[tuple[pd.Index, pd.DataFrame]]:
        """Yield the items of each random draw, and the model's own labels after it."""
        for seed in range(count if size else 1):
            self.folder.annotations.unlink(missing_ok=True)
            shutil.rmtree(self.folder.rounds, ignore_errors=True)
            answers = self.truth.sample(size, random_state=seed)
            if size:
                self.study.collect(answers.reset_index().assign(annotator="published"))
            labels = self.folder.labels.read(self.study.label(**options).manifest, self.book)
            yield answers.index, labels.loc[self.truth.index]

    def estimates(self, items: pd.Index, labels: pd.DataFrame) -> Estimates:
        answers = self.truth.loc[items].reset_index().melt("item", None, "question", "answer")
        answers["annotator"] = "published"
        names, scale = question_names(self.book), self.book.scale
        return CorpusEstimator(self.truth.index, answers, labels, scale=scale, names=names).whole()


def read_sides(path: Path, folder: Path) -> Published:
    """A text that takes both sides raises the issue and is on neither."""
    table = pd.read_csv(path, keep_default_na=False).replace("both", "neutral")
    return Published(table, json.loads(path.with_suffix(".json").read_bytes()), folder)


def read_survey(path: Path, folder: Path, *, tuning: bool = False) -> Published:
    """Half of the rare themes and the commonest. An answer's sentiment is its side on each."""
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    rows = rows.drop_duplicates(["FFT answer", "FFT question"])
    has_theme = rows.iloc[:, FIRST_THEME:-2].isin(["1", "1.0"])
    has_theme = has_theme.drop(columns=["Not assigned", "Labelling not possible"])
    shares = has_theme.mean()
    rare = [theme for theme in shares.index[shares.between(*RARE)] if theme != "Feeling safe"]
    themes = rare[::2] if tuning else ["Feeling safe", *rare[1::2]]
    sides = {"1": "favor", "2": "favor", "4": "against", "5": "against"}
    label = rows["Comment sentiment"].str[:1].map(sides).fillna("neutral")
    table = pd.DataFrame({"text": rows["FFT answer"], "asked": rows["FFT question"], LABEL: label})
    dimensions = []
    for number, theme in enumerate([*themes, *shares.nlargest(COMMON_THEMES).index]):
        table[f"theme{number}"] = label.where(has_theme[theme], NOT_ADDRESSED)
        poles = {"favor": f"{theme} was good.", "against": f"{theme} was bad."}
        dimensions.append({"id": f"theme{number}", "name": theme, **poles})
    return Published(table, {"target": "This health service", "dimensions": dimensions}, folder)


def label_scores(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
    """Over all dimensions. A hit is a side that people gave too, and `both` accepts either."""
    sided, addressed = ours.isin(SIDES).to_numpy(), (theirs != NOT_ADDRESSED).to_numpy()
    hits = (sided & ((ours == theirs) | (theirs == "neutral")).to_numpy()).sum()
    return {
        "Addressed F1": f1_score(addressed.ravel(), (ours != NOT_ADDRESSED).to_numpy().ravel()),
        "Side right": hits / (sided & addressed).sum(),
        "Pole F1": 2 * hits / (sided.sum() + addressed.sum()),
    }


def learning_curve(data: Published, sizes: list[int], draws: int, **options: Any) -> None:
    truth, rows = data.truth[data.dimensions], []
    for size in sizes:
        for items, labels in data.draws(size, draws, **options):
            row = {"Answers": size} | label_scores(labels[data.dimensions].astype(str), truth)
            if size:
                census = data.estimates(truth.index, labels)
                shares = pd.DataFrame(
                    {"share": e.share, "width": np.ptp(e.ci) / np.ptp(e.people_only_ci)}
                    | {"held": e.ci.low <= true <= e.ci.high}
                    for e in data.estimates(items, labels).estimates
                    if e.ci and (true := census.get(e.question, e.share, e.group).value)
                )
                addressed = shares[shares["share"] == ADDRESSED]
                row["Width, addressed"] = addressed["width"].mean()
                row |= {"Width, all shares": shares["width"].mean(), "Held": shares["held"].mean()}
            rows.append(row)
    by_size = pd.DataFrame(rows).groupby("Answers")
    table = by_size.mean()
    table.insert(3, "Its standard error", by_size["Pole F1"].sem())
    show(f"{data.book.target}: {len(truth):,} texts, {draws} draws", table)


def rare_themes(data: Published, sizes: list[int], draws: int, **options: Any) -> None:
    rows = []
    for size in sizes:
        for items, labels in data.draws(size, draws, **options):
            for theme in data.book.dimensions[:-COMMON_THEMES]:
                cases = data.truth[theme.id].drop(items) != NOT_ADDRESSED
                scores = -labels[chance_column(theme.id, NOT_ADDRESSED)].drop(items)
                found = cases[scores.nlargest(TOP).index].sum()
                row = {"Theme": theme.name, "Cases in a random 100": TOP * cases.mean()}
                row[f"In the top {TOP}, {size} answers"] = found
                row[f"Average precision, {size}"] = average_precision_score(cases, scores)
                rows.append(row)
    table = pd.DataFrame(rows).groupby("Theme", sort=False).mean()
    table.loc["Mean"] = table.mean()
    show(f"{data.book.target}: {len(data.truth):,} texts, {draws} draws", table)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n\n| {table.index.name} | {' | '.join(table.columns)} |")
    print("|---|" + "--:|" * len(table.columns))
    for name, row in table.iterrows():
        cells = ("" if np.isnan(value) else f"{value:.3f}" for value in row)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    topics = ["death-penalty", "abortion", "survey"]
    parser.add_argument("--topics", nargs="+", default=topics, choices=[*topics, "survey-tuning"])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--output", type=Path, default=ROOT / "outputs" / "bench-estimates")
    parser.add_argument("--model", help="the language model, with a --sample above 0")
    parser.add_argument("--sample", default="0", help="the texts that it reads, or `all`")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--answers", type=int, nargs="+", help="the texts in a draw")
    options = parser.parse_args()
    if not (options.data / "sides").is_dir():
        parser.error(f"{options.data} holds no `sides` folder. Name the data with --data.")
    labelling = {"model": options.model, "sample": options.sample}
    for topic in options.topics:
        folder = options.output / topic
        if topic.startswith("survey"):
            path = options.data / "survey" / "patient-feedback.csv"
            data = read_survey(path, folder, tuning=topic != "survey")
            rare_themes(data, options.answers or [0, 100], options.draws, **labelling)
        else:
            data = read_sides(options.data / "sides" / f"{topic}.csv", folder)
            learning_curve(data, options.answers or [0, 50, 150, 300], options.draws, **labelling)


if __name__ == "__main__":
    main()

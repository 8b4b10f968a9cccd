"""On real comments and the real default annotator: do the intervals hold the published shares?

python -m benchmarks.estimates [--sample 250] [--draws 200] [--answers 150]

The published labels of random texts stand in for a human round. The study, with the model's
replies, is kept in outputs/bench-estimates.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from discovery import Study
from discovery.answers.rounds import read_rounds
from discovery.codebook.model import question_names
from discovery.corpus.cleaning import unescaped
from discovery.corpus.texts import item_id
from discovery.estimation.corpus import estimate_corpus
from discovery.estimation.evidence import chance_column
from discovery.estimation.results import ADDRESSED, LEAD, Estimates
from discovery.models.local.embedding import DEFAULT_EMBEDDER, SentenceEmbedder
from discovery.predictions.classifier import LightClassifier
from discovery.predictions.table import Labels
from discovery.reading.queries import label_poles
from discovery.scale import LABEL, NOT_ADDRESSED

ROOT = Path(__file__).parent.parent
ANSWERS = ["favor", "against", "neutral", NOT_ADDRESSED]


def published(path: Path) -> pd.DataFrame:
    """By item. A text that takes both sides raises the issue and is on neither."""
    table = pd.read_csv(path, keep_default_na=False).replace("both", "neutral")
    table = table.assign(text=table["text"].str.strip().map(unescaped)).query("text != ''")
    return table.assign(item=table["text"].map(item_id)).drop_duplicates("item").set_index("item")


def open_study(path: Path, folder: Path) -> Study:
    about = json.loads(path.with_suffix(".json").read_bytes())
    folder.mkdir(parents=True, exist_ok=True)
    config = {"target": about["target"], "corpus": str(path.resolve()), "output": "."}
    (folder / "study.yaml").write_text(json.dumps(config))
    study = Study(folder / "study.yaml")
    study.run(until="sample")
    kept = [d | {"definition": d["name"], "decision": "keep"} for d in about["dimensions"]]
    decisions = {"label": label_poles(about["target"]).model_dump(), "dimensions": kept}
    (folder / "consolidation.yaml").write_text(json.dumps(decisions))
    study.finalize()
    return study


def coverage(
    study: Study, truth: pd.DataFrame, labels: pd.DataFrame, draws: int, size: int
) -> None:
    book, rng = study.codebook(), np.random.default_rng(0)
    names, videos = question_names(book), truth.groupby("video").groups

    def estimated(items: pd.Index) -> Estimates:
        answers = truth.loc[items, [*names]].reset_index().melt("item", None, "question", "answer")
        answers["annotator"] = "published"
        return estimate_corpus(
            truth.index, answers, labels, scale=book.scale, names=names, groups=videos
        )

    census, rows, differences = estimated(truth.index), [], []
    for _ in range(draws):
        found = estimated(truth.index[rng.choice(len(truth), size, replace=False)])
        for e in (*found.estimates, *(e for e in found.sides if e.share == LEAD)):
            if e.ci and (true := census.get(e.question, e.share, e.group).value) is not None:
                width = np.ptp(e.ci) / np.ptp(e.people_only_ci)
                held = e.ci.low <= true <= e.ci.high
                rows.append(vars(e) | {"true": true, "held": held, "width": width})
        for d in found.differences:
            one, other = (census.get(d.question, d.share, g).value for g in (d.group, d.other))
            differences += [d.ci.low <= one - other <= d.ci.high] if one or other else []
    table = pd.DataFrame(rows).fillna({"group": ""})
    figures = ["true", "model_only", "value", "held", "width", "worth"]
    means = table.groupby(["question", "share", "group"], sort=False)[figures].mean().reset_index()
    print(f"\n{draws} draws of {size} of {len(truth)} texts\n")
    print("| Share | Published | Model alone | Mean estimate | Held | Width | Model worth |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for m in means[means["group"] == ""].itertuples():
        if m.share == ADDRESSED or (m.question == LABEL and m.share != LEAD):
            name = f"Label: {m.share}" if m.question == LABEL else names[m.question]
            cells = " | ".join(f"{x:.1%}" for x in (m.true, m.model_only, m.value, m.held))
            print(f"| {name} | {cells} | {m.width:.2f} | {m.worth:.0f} |")
    print("\n| Intervals | Figures | Held | Least | Width | Widest |\n|---|--:|--:|--:|--:|--:|")
    kinds = table[(table["true"] > 0) | (table["share"] == LEAD)]
    for (is_whole, is_lead), own in kinds.groupby([kinds["group"] == "", kinds["share"] == LEAD]):
        each = own.groupby(["question", "share", "group"])["held"]
        least = each.mean()[each.size() >= draws / 2].min()
        name = f"{LEAD if is_lead else 'shares'}, {'whole corpus' if is_whole else 'by video'}"
        widths = f"{own['width'].mean():.2f} | {own['width'].max():.2f}"
        print(f"| {name} | {each.ngroups} | {own['held'].mean():.1%} | {least:.1%} | {widths} |")
    print(f"| differences between videos | | {np.mean(differences):.1%} | | | |")


def pole_f1(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Of positions in `ANSWERS`, over all dimensions. A hit is a side that people gave too."""
    sided = ours < 2
    hits = sided & ((ours == theirs) | (theirs == ANSWERS.index("neutral")))
    return 2 * hits.sum() / (sided.sum() + (theirs != ANSWERS.index(NOT_ADDRESSED)).sum())


def light_rows(path: Path, labels: pd.DataFrame | None) -> Iterator[str]:
    """Each classifier's labels are on texts that it was not trained on."""
    truth, about = published(path), json.loads(path.with_suffix(".json").read_bytes())
    vectors = SentenceEmbedder(DEFAULT_EMBEDDER).embed(truth["text"].tolist())
    dimensions = [dimension["id"] for dimension in about["dimensions"]]

    def codes(table: pd.DataFrame) -> np.ndarray:
        return table[dimensions].map(ANSWERS.index).to_numpy(np.int16).T

    def row(teacher: str, texts: np.ndarray, taught: list[Labels]) -> str:
        light = [LightClassifier(vectors[texts], own).held_out.codes for own in taught]
        scores = (
            pole_f1(np.array(ours), codes(truth)[:, texts])
            for ours in ([own.codes for own in taught], light)
        )
        cells = " | ".join(f"{score:.2f}" for score in scores)
        return f"| {about['target']} | {teacher} | {len(texts)} | {cells} |"

    if labels is not None:
        read = labels[labels["labelled_by"] == "model"]
        chances = (read[[chance_column(d, a) for a in ANSWERS]].to_numpy() for d in dimensions)
        taught = [*map(Labels, codes(read), chances)]
        yield row("the default annotator", truth.index.get_indexer(read.index), taught)
    perfect = [Labels(own, np.eye(len(ANSWERS), dtype=np.float32)[own]) for own in codes(truth)]
    yield row("the published labels", np.arange(len(truth)), perfect)


def one_round(study: Study, truth: pd.DataFrame, size: int) -> None:
    """The whole way, as a user goes it."""
    study.sheets(["published"], size=size)
    items = [text.item for text in read_rounds(study.folder / "rounds")["main"].texts]
    answers = truth.loc[items, [*study.codebook().questions]].reset_index()
    study.collect(answers.assign(annotator="published"))
    found = study.estimate(by="video")
    print(f"\n--by video: {len(found.groups)} groups. Wrote {found.wrote[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--model", default="local/pair")
    parser.add_argument("--sample", default="250", help="the texts that the model reads, or `all`")
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--answers", type=int, default=150, help="texts in a draw")
    options = parser.parse_args()
    if not (sides := options.data / "sides").is_dir():
        parser.error(f"{options.data} holds no `sides` folder. Name the data with --data.")
    path = sides / "death-penalty.csv"
    study, truth = open_study(path, ROOT / "outputs" / "bench-estimates"), published(path)
    labels = study.label(model=options.model, sample=options.sample).to_frame()
    labels = labels.drop_duplicates("item").set_index("item")
    questions = study.codebook().questions
    ours = [column for column in labels if column.partition("_p_")[0] in questions]
    coverage(study, truth, labels[ours], options.draws, options.answers)
    print("\n| Target | Taught by | Texts | Teacher's pole F1 | Light classifier's |")
    print("|---|---|--:|--:|--:|")
    for row in (*light_rows(path, labels), *light_rows(sides / "abortion.csv", None)):
        print(row)
    one_round(study, truth, options.answers)


if __name__ == "__main__":
    main()

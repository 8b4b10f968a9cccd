"""Write simulated annotations for the example study, to try scoring before anyone annotates.

    python simulate.py study.yaml simulated-annotations.csv

positions.csv holds each example text's model-labelled position on 13 issues. Each dimension of
the codebook is answered from the issue that its wording is most like. The three simulated
annotators sometimes slip, and each weighs another dimension most in the overall label.
"""

import random
import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from discovery import Study

ANNOTATORS = ["simulated-1", "simulated-2", "simulated-3"]
ISSUES = {
    "traffic": "traffic, jams, gridlock, journey times, less congestion",
    "air": "air quality, pollution, emissions, health, the environment",
    "fairness": "fairness, cost, affordability, financial burden, low incomes, the poor, tax",
    "business": "local businesses, shops, trade, jobs, the economy",
    "transit": "public transport, buses, trains, alternatives to the car",
    "revenue": "revenue, public funds, proceeds, trust in the council",
    "privacy": "privacy, cameras, surveillance, data",
    "safety": "road safety, crashes, cyclists, pedestrians",
    "displacement": "displacement, diversion to the suburbs and side streets",
    "disability": "disabled and elderly people, exemptions, access",
    "freedom": "personal freedom, choice, the right to drive",
    "quiet": "noise, quiet streets, public space, quality of life",
    "mandate": "democracy, consultation, a referendum",
}
SIGNS = {"favor": 1, "against": -1, "neutral": 0, "N/A": 0}
SLIPS = 0.06
FAVOURITE_WEIGHT = 3


def simulate(study: Study) -> pd.DataFrame:
    """Return simulated answers on the main round of `study`, or else on its sample."""
    path = Path(__file__).with_name("positions.csv")
    positions = pd.read_csv(path, index_col="id", keep_default_na=False)
    texts = study.texts()
    if (sent := study.folder / "rounds" / "main" / "items.jsonl").exists():
        texts = texts[texts["item"].isin(pd.read_json(sent, lines=True)["item"])]
    if not texts["source_id"].isin(positions.index).all():
        sys.exit(f"{path} has positions for the example corpus only, and this study has others.")
    issue_of = nearest_issues(study)
    dimensions = list(issue_of)
    rng, rows = random.Random(0), []
    for item, source_id in zip(texts["item"], texts["source_id"], strict=True):
        position = positions.loc[source_id]
        for number, annotator in enumerate(ANNOTATORS):
            answers = {id: perceived(position[issue], rng) for id, issue in issue_of.items()}
            favourite = answers[dimensions[number % len(dimensions)]]
            overall = 2 * SIGNS[position["label"]] + FAVOURITE_WEIGHT * SIGNS[favourite]
            label = "favor" if overall + rng.gauss(0, 1) > 0 else "against"
            rows.append({"item": item, "annotator": annotator, "label": label, **answers})
    return pd.DataFrame(rows)


def nearest_issues(study: Study) -> dict[str, str]:
    """Return, by the id of each dimension, the issue whose words are most like its own."""
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 5))
    issues, names = vectorizer.fit_transform(ISSUES.values()), list(ISSUES)
    nearest = {}
    for each in study.codebook().dimensions:
        words = [each.name, f"{each.definition} {each.favor} {each.against}"]
        by_name, by_wording = (vectorizer.transform(words) @ issues.T).toarray()
        likeness = 2 * by_name + by_wording
        nearest[each.id] = names[likeness.argmax()]
        print(f"Answering “{each.name}” from the positions on {nearest[each.id]}.")
    return nearest


def perceived(position: str, rng: random.Random) -> str:
    """Return `position`, or now and then a random answer."""
    return rng.choice(["favor", "against", "N/A"]) if rng.random() < SLIPS else position


if __name__ == "__main__":
    config, table = sys.argv[1:]
    simulate(Study(config)).to_csv(table, index=False)
    print(f"Wrote simulated annotations to {table}")

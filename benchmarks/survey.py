"""A guided round and an adjusted trend on a real survey, with its published themes as people.

python -m benchmarks.survey [--seeds 5] [--keep FOLDER]

The data are patients' open answers from two NHS trusts (NHS England and The Strategy Unit).
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from discovery import Study
from discovery.answers.rounds import read_rounds
from discovery.files.atomic import write_text

ROOT = Path(__file__).parent.parent
CORPUS = {
    "path": "survey.csv",
    "id": "Comment ID",
    "text": "FFT answer",
    "context": "FFT question",
    "cluster": "Respondent ID",
    "strip": ["Did not answer"],
}
THEMES = {
    "safe": ("Feeling safe", "Whether the patient feels safe.", "I feel safe.", "I feel unsafe."),
    "waiting": (
        "Timeliness of care",
        "How long the patient waits for care.",
        "Care comes quickly.",
        "The wait is too long.",
    ),
    "staff": (
        "Staff manner & personal attributes",
        "How the staff treat the patient.",
        "The staff are kind.",
        "The staff are rude.",
    ),
    "food": (
        "Food & drink provision & facilities",
        "The food and drink on offer.",
        "The food is good.",
        "The food is poor.",
    ),
}
"""The published theme of each dimension, with a model-written definition and poles."""
SIDES = {1: "favor", 2: "favor", 4: "against", 5: "against"}  # by the published sentiment


def read_survey(path: Path) -> pd.DataFrame:
    """One service wrote the month first, so a date in doubt is read as its neighbours are."""
    survey = pd.read_csv(path)
    first, second, year = survey["Date"].str.split("/", expand=True).astype(int).T.to_numpy()
    is_day_first = pd.Series(np.select([first > 12, second > 12], [1, 0], np.nan))
    is_day_first = is_day_first.interpolate("nearest").ffill().bfill() == 1
    day, month = np.where(is_day_first, [first, second], [second, first])
    survey["Date"] = pd.to_datetime({"year": year, "month": month, "day": day})
    survey["label"] = survey["Comment sentiment"].map(SIDES).fillna("neutral")
    for dimension, (theme, *_) in THEMES.items():
        survey[dimension] = survey["label"].where(survey[theme] == 1, "N/A")
    return survey[survey["FFT answer"].fillna("").str.strip().replace("Did not answer", "") != ""]


def new_study(folder: Path, survey: pd.DataFrame, seed: int) -> Study:
    columns = ["Comment ID", "Trust", "Respondent ID", "Date", "FFT question", "FFT answer"]
    survey[columns].to_csv(folder / "survey.csv", index=False)
    config = {"target": "The NHS care that the patient received", "corpus": CORPUS}
    config |= {"output": f"seed-{seed}", "sample": {"size": 60, "seed": seed}}
    study = Study(write_text(folder / f"seed-{seed}.yaml", yaml.safe_dump(config)))
    study.run(until="sample")
    keys = ("name", "definition", "favor", "against")
    consolidation = {
        "format": 1,
        "label": {"favor": "The care was good.", "against": "The care was poor."},
        "dimensions": [
            {"id": dimension, "decision": "keep", **dict(zip(keys, words, strict=True))}
            for dimension, words in THEMES.items()
        ],
    }
    write_text(study.folder / "consolidation.yaml", yaml.safe_dump(consolidation))
    study.finalize()
    if earlier := next(folder.glob("seed-*/embeddings.sqlite"), None):
        shutil.copy(earlier, study.folder)
    return study


def answer_round(study: Study, survey: pd.DataFrame, name: str, **options: object) -> pd.DataFrame:
    """Draw a round, answer it with the published themes, and let the labels learn from it."""
    study.sheets(["published"], round=name, format="html", **options)
    ids = [text.source_id for text in read_rounds(study.folder / "rounds")[name].texts]
    answers = survey.set_index("Comment ID").loc[ids, ["label", *THEMES]]
    study.collect(answers.reset_index(names="source_id"), annotator="published", round=name)
    study.label(sample=0)
    return answers


def published_slope(survey: pd.DataFrame, *, adjusted: bool) -> float:
    """The least-squares slope of complaints about waiting, with a term for the trust or without."""
    years = (survey["Date"] - survey["Date"].min()).dt.days / 365.25
    terms = pd.get_dummies(survey["Trust"]) if adjusted else np.ones(len(survey))
    design = np.column_stack([years, terms]).astype(float)
    return float(np.linalg.lstsq(design, (survey["waiting"] == "against").astype(float))[0][0])


def one_study(study: Study, survey: pd.DataFrame) -> Iterator[str]:
    def cell(value: float, bounds: tuple[float, float]) -> str:
        return f"{100 * value:.2f} [{100 * bounds[0]:.2f}, {100 * bounds[1]:.2f}]"

    for name, options in {"main": {}, "guided": {"enrich": "safe"}}.items():
        answers = answer_round(study, survey, name, size=100, **options)
        safe = study.estimate().get("safe", "addressed")
        yield from (str((answers["safe"] != "N/A").sum()), cell(safe.value, safe.ci))
    answer_round(study, survey, "rows", size=400, unit="row")
    for adjust in (None, "Trust"):
        trends = study.estimate(trend="Date", adjust=adjust, unit="row").trends
        [waiting] = (own for own in trends if (own.question, own.share) == ("waiting", "against"))
        yield cell(waiting.slope, waiting.ci)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a new folder to keep the studies in")
    args = parser.parse_args()
    survey = read_survey(args.data / "survey" / "patient-feedback.csv")
    texts = survey.groupby([survey["FFT answer"].str.split().str.join(" "), "FFT question"])
    safe = (texts["safe"].first() != "N/A").mean()
    slopes = [100 * published_slope(survey, adjusted=adjusted) for adjusted in (False, True)]
    print("| Seed | Cases | Feeling safe | Cases | Feeling safe | Pooled trend | At a fixed mix |")
    print("|---" + "|--:" * 6 + "|")
    print(f"| Published | | {100 * safe:.2f} | | | {slopes[0]:.2f} | {slopes[1]:.2f} |")
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        for seed in range(args.seeds):
            cells = one_study(new_study(folder, survey, seed), survey)
            print(f"| {seed} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

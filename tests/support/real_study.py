"""A study small enough for a real model to read in a test."""

import json

from tests.support.studies import write_csv

# Model-written.
TEXTS = [
    "The night market is so loud that my children cannot sleep. Close it.",
    "Music until two in the morning is too much noise for a residential street.",
    "I love the night market: my shop has twice the customers it used to.",
    "Local businesses earn far more on market nights, and they hire more staff.",
    "Every Sunday morning the square is covered in rubbish from the stalls.",
    "Food wrappers and bottles fill the gutters after each market.",
    "The noise from the generators keeps the whole block awake.",
    "Shouting and loud speakers every weekend: we need some quiet.",
    "Nobody clears the waste, and the bins overflow for days.",
    "The stalls leave piles of trash and plastic waste behind.",
    "It gives small businesses a cheap way to find customers.",
    "The market is good for local business and brings jobs.",
]


def write_study(where, model):
    write_csv(where / "corpus.csv", ["text"], [[text] for text in TEXTS])
    settings = f"target: The night market\ncorpus: corpus.csv\ncandidates: 3\nmodel: {model}\n"
    (where / "study.yaml").write_text(settings + "output: out\n", encoding="utf-8")
    return where / "study.yaml"


def check_candidates(where):
    found = json.loads((where / "out" / "candidates.json").read_text(encoding="utf-8"))
    assert found["texts"]["used"] >= 9
    assert len({candidate["name"] for candidate in found["candidates"]}) >= 2
    assert all(c["favor"] != c["against"] for c in found["candidates"])
    assert json.loads((where / "out" / "run.json").read_bytes())["tokens"]["output"] > 0
    return found["candidates"]

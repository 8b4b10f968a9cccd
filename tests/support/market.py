"""A simulated corpus whose texts spell out their own answers, and stand-ins that read them."""

import random
from types import SimpleNamespace

import pandas as pd

from discovery import Study
from discovery.answers.rounds import read_rounds
from discovery.files.atomic import write_text
from discovery.models.choices import odds_text
from discovery.store.folder import Folder
from tests.support.studies import CONSOLIDATION

WORDS = {
    "label": {"favor": "welcome", "against": "unwanted", "neutral": "undecided"},
    "noise": {"favor": "quiet", "against": "loud"},
    "trade": {"favor": "thriving", "against": "bankrupt"},
    "litter": {"favor": "spotless", "against": "filthy"},
}
QUESTIONS = list(WORDS)
_POLES = {
    "wants": "welcome",
    "not want": "unwanted",
    "bearable": "quiet",
    "too much": "loud",
    "gain": "thriving",
    "lose": "bankrupt",
    "clean": "spotless",
    "dirty": "filthy",
}


def market_corpus(count, seed=0):
    """The north complains of noise far more than the south. The answers are in `true_...`."""
    rng, rows = random.Random(seed), []
    for number in range(count):
        ward = "north" if number % 2 else "south"
        weights = {"noise": (1, 6 if ward == "north" else 1, 3), "trade": (3, 1, 6)}
        true = {"label": rng.choice(list(WORDS["label"]))} | {
            q: rng.choices(["favor", "against", "N/A"], weights.get(q, (1, 1, 8)))[0]
            for q in QUESTIONS[1:]
        }
        said = " and ".join(WORDS[q][answer] for q, answer in true.items() if answer != "N/A")
        rows.append(
            {"id": f"p{number}", "text": f"For the {number} of us it is {said}.", "ward": ward}
            | {"date": f"2024-{number % 3 + 1:02}-{number % 28 + 1:02}"}
            | {f"true_{q}": answer for q, answer in true.items()}
        )
    return pd.DataFrame(rows)


def reads_well(request):
    """Either half of the default annotator."""
    if request.choices:
        text, pole = (message.content for message in request.messages[1:])
    else:
        text, pole = (message.content for message in request.messages)
    holds = any(cue in pole and word in text for cue, word in _POLES.items())
    return odds_text(3 if holds else -20) if request.choices else "0.9" if holds else "0.001"


def market_study(where, corpus, *, settings="", size=12):
    corpus.to_csv(where / "corpus.csv", index=False)
    config = write_text(
        where / "study.yaml",
        f"target: The night market\ncorpus: corpus.csv\nsample: {size}\noutput: out\n{settings}",
    )
    api = Study(config)
    api.run(until="sample")
    folder = Folder(api.folder)
    write_text(folder.consolidation, CONSOLIDATION)
    api.finalize()
    return SimpleNamespace(config=config, api=api, folder=folder, corpus=corpus)


def true_answers(corpus, ids=None):
    """A plain table, by the corpus's ids."""
    rows = corpus if ids is None else corpus[corpus["id"].isin(ids)]
    names = {"id": "source_id"} | {f"true_{q}": q for q in QUESTIONS}
    return rows[list(names)].rename(columns=names).reset_index(drop=True)


def draw_round(study, size, name="main"):
    """The corpus's ids of a round that `sheets` draws."""
    study.api.sheets(["ana"], size=size, round=name, format="label-studio")
    return [text.source_id for text in read_rounds(study.folder.rounds)[name].texts]


def answer(study, ids, *, annotator="ana", **options):
    study.api.collect(true_answers(study.corpus, ids).assign(annotator=annotator), **options)

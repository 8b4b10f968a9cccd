"""The answers and rulings of a study that its labels learn from."""

import pandas as pd

from discovery.predictions.people import PeopleAnswers
from discovery.store.snapshot import Snapshot


def people_answers(snapshot: Snapshot, *, learn: bool = True) -> PeopleAnswers:
    """Return the study's counted answers and its rulings, or none of them unless `learn`."""
    book = snapshot.codebook()
    if not learn:
        nothing = pd.DataFrame(columns=["item", "question", "answer", "source"])
        return PeopleAnswers.of(book, nothing, {}, {})
    counted, records = snapshot.answers().frame, snapshot.records
    tables = []
    for kind, source, table in (
        ("ruling", "ruling", snapshot.rulings()),
        ("person", "people", counted),
    ):
        simulated = records.loc[(records["kind"] == kind) & records["simulated"], "item"]
        names = table["item"].isin(simulated).map({True: f"simulated {source}", False: source})
        tables.append(table.assign(source=names).set_index(["item", "question"]))
    ruled, answered = tables
    answers = pd.concat([ruled, answered[~answered.index.isin(ruled.index)]]).reset_index()
    answers = answers[answers["item"].isin(snapshot.texts)]
    return PeopleAnswers.of(book, answers, snapshot.texts, _weights(snapshot))


def labels_lack_answers(snapshot: Snapshot) -> bool:
    """Return whether people's answers have changed since the study's labels learned from them."""
    manifest = snapshot.folder.labels.manifest()
    if not manifest or not manifest.learned:
        return False
    return manifest.learned.answers != people_answers(snapshot).digest


def _weights(snapshot: Snapshot) -> dict[str, float]:
    """Weight the texts of each guided round back to the corpus, to a mean of 1 in that round."""
    weights: dict[str, float] = {}
    for round_ in snapshot.rounds.values():
        if round_.design:
            inverse = 1 / pd.Series(round_.probabilities, dtype=float)
            weights |= (inverse / inverse.mean()).to_dict()
    return weights

"""All the random draws of a study, whether they were recorded or must be repeated."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from discovery.agreement.terms import Flags
from discovery.answers.draws import (
    EarlierDraws,
    RandomDraw,
    declared_draw,
    drawn_in_order,
    recorded_draws,
    repeated_draws,
)
from discovery.answers.rounds import read_frame
from discovery.corpus.table import CorpusTable
from discovery.store.snapshot import Snapshot


def study_draws(
    snapshot: Snapshot, table: CorpusTable, counted: Collection[str], *, declared: bool = False
) -> list[RandomDraw]:
    """Return the study's draws, oldest first.

    Args:
        snapshot: The study.
        table: Its corpus.
        counted: The names of the rounds whose answers are wanted.
        declared: The researcher states that she drew at random the texts of those rounds that the
            study has no record of drawing.
    """
    rounds = snapshot.rounds
    recorded = list(recorded_draws(snapshot.folder.rounds, rounds, counted, table))
    if not declared:
        return [*repeated_draws(rounds, counted, table, _earlier_draws(snapshot)), *recorded]
    hers = table.marked(
        text.item for name in counted if name in rounds for text in rounds[name].texts
    )
    for draw in recorded:
        hers = hers & ~draw.drawn
    return [declared_draw(hers), *recorded]


def seeds(snapshot: Snapshot) -> list[int]:
    """Return the config's seed, and any other that the study is known to have drawn with."""
    known = {
        snapshot.config.sample.seed,
        *(r.draw.seed for r in snapshot.rounds.values() if r.draw),
    }
    sampled_with = snapshot.folder.record().config.get("sample", {})
    return sorted(known | {sampled_with.get("seed", snapshot.config.sample.seed)})


def discovery_sample(snapshot: Snapshot) -> set[str]:
    """Return the items in which the dimensions were discovered, if the study has a sample."""
    return {text.item for text in snapshot.sample} if snapshot.folder.sample.exists() else set()


def newest_batch(snapshot: Snapshot, table: CorpusTable) -> Flags:
    """Return which rows of `table` have come since the last round that lacked some of its texts.

    Of a text that the corpus had then, the new rows are the last copies.
    """
    for name in reversed(drawn_in_order(snapshot.rounds)):
        frame = read_frame(snapshot.folder.rounds / name)
        earlier = frame["rows"].reindex(table.items, fill_value=0).to_numpy()
        if not earlier.all():
            copy = pd.Series(table.text).groupby(table.text).cumcount().to_numpy()
            return np.asarray(copy >= earlier[table.text])
    return np.zeros(len(table.text), bool)


def _earlier_draws(snapshot: Snapshot) -> EarlierDraws:
    sampling = snapshot.folder.record().stages.sample
    return EarlierDraws(
        settings=snapshot.corpus,
        seeds=seeds(snapshot),
        discovery_sample=discovery_sample(snapshot),
        examples={item for version in snapshot.codebooks for item in version.example_items},
        first_texts=sampling.distinct if sampling else 0,
    )

"""Which texts a study drew at random, and what chance each text of the corpus had.

A round's name proves nothing, since a table of chosen texts can be collected into any round. So
`sheets` records each draw. For a round with no record, which an earlier release or a table made,
the draw is repeated from the seed.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from discovery.agreement.terms import Flags, Floats
from discovery.answers.rounds import Round, read_frame
from discovery.config import CorpusSettings
from discovery.corpus.sample import draw_sample
from discovery.corpus.table import CorpusTable
from discovery.estimation.population import Draws, Indices

# A repeated draw may have gaps, such as texts that have joined the corpus since. They count as
# unanswered.
_LEAST_DENSITY = 0.9


class RandomDraw(NamedTuple):
    """One draw, with an entry for each distinct text of the corpus as it is now.

    Attributes:
        chance: The chance of being drawn, if no earlier draw has taken the text.
        drawn: Whether the text was drawn.
        is_counted: Whether the draw belongs to the rounds that were asked for.
    """

    chance: Floats
    drawn: Flags
    is_counted: bool


@dataclass(frozen=True)
class EarlierDraws:
    """What is needed to repeat the draws that were not recorded.

    Attributes:
        settings: How to read the corpus.
        seeds: Every seed that the study may have drawn with.
        discovery_sample: The items that `run` drew, which a round may have reused.
        examples: The items that draws passed over, as examples in a codebook.
        first_texts: How many distinct texts the corpus had when `run` drew from it.
    """

    settings: CorpusSettings
    seeds: Collection[int]
    discovery_sample: Set[str]
    examples: Set[str]
    first_texts: int


def drawn_in_order(rounds: Mapping[str, Round]) -> list[str]:
    """Return the names of the `rounds` whose draws were recorded, oldest first."""
    numbered = [(round_.draw.number, name) for name, round_ in rounds.items() if round_.draw]
    return [name for _, name in sorted(numbered)]


def recorded_draws(
    folder: Path, rounds: Mapping[str, Round], counted: Collection[str], table: CorpusTable
) -> Iterator[RandomDraw]:
    """Yield the draws that `sheets` recorded, oldest first.

    Args:
        folder: The study's folder of rounds.
        rounds: All of the study's rounds, by name.
        counted: The names of the rounds that were asked for.
        table: The corpus as it is now. A text that a round's corpus lacked had no chance there.
    """
    for name in drawn_in_order(rounds):
        frame = read_frame(folder / name).reindex(table.items)
        chance = frame["chance"].fillna(0).to_numpy(float)
        yield RandomDraw(chance, frame["drawn"].eq(True).to_numpy(bool), name in counted)


def repeated_draws(
    rounds: Mapping[str, Round], counted: Collection[str], table: CorpusTable, earlier: EarlierDraws
) -> Iterator[RandomDraw]:
    """Yield the random draws behind the rounds that have no record.

    Those rounds took their texts from the start of one seeded order, so only an almost unbroken
    stretch at that start is random. The texts that the corpus had at first and those that were
    appended are followed separately, because a round may have met only the first.

    Args:
        rounds: All of the study's rounds, by name.
        counted: The names of the rounds that were asked for.
        table: The corpus as it is now.
        earlier: How the study drew.
    """
    items = {name: {text.item for text in r.texts} for name, r in rounds.items() if not r.draw}
    taken = table.marked(item for own in items.values() for item in own)
    is_counted = table.marked(item for name in counted for item in items.get(name, ()))
    passed_over = table.marked(earlier.examples) & ~taken
    is_first = np.arange(len(table.items)) < earlier.first_texts
    orders = list(_orders(table, earlier, taken))
    for part in (is_first, ~is_first):
        drawn = np.zeros(len(part), bool)
        for order in orders:
            stretch = _first_stretch(order[part[order]], taken, passed_over)
            # Rounds follow each other. If they alternate, the corpus changed between them.
            if np.count_nonzero(np.diff(is_counted[stretch[taken[stretch]]])) < len(items):
                drawn[stretch] = True
        others = drawn & taken & ~is_counted
        if others.any():
            yield RandomDraw(part * others.sum() / part.sum(), others, is_counted=False)
        if (own := drawn & ~others).any():
            yield RandomDraw(part * own.sum() / (part & ~others).sum(), own, is_counted=True)


def declared_draw(drawn: Flags) -> RandomDraw:
    """Return a draw with equal chances, which the researcher states gave the `drawn` texts."""
    return RandomDraw(np.full(len(drawn), drawn.mean()), drawn, is_counted=True)


def combined(draws: Iterable[RandomDraw], texts: int) -> Draws:
    """Return the counted ones of `draws`, which came one after another from this many `texts`."""
    chances: list[Floats] = []
    drawn_in, taken, still_free = np.full(texts, -1), np.zeros(texts, bool), np.ones(texts)
    for draw in draws:
        if draw.is_counted:
            drawn_in[draw.drawn & ~taken] = len(chances)
            chances.append(still_free * draw.chance)
        taken |= draw.drawn
        still_free *= 1 - draw.chance
    return Draws(chances, drawn_in)


def _orders(table: CorpusTable, earlier: EarlierDraws, taken: Flags) -> Iterator[Indices]:
    """Yield the start of each seeded order that the `taken` texts may have come from."""
    settings, sample = earlier.settings, earlier.discovery_sample
    reused = int((taken & table.marked(sample)).sum())
    growth = max(len(table.items) / max(earlier.first_texts, 1), 1)
    for seed in earlier.seeds:
        orders = []
        if others := int(taken.sum()) - reused:
            size = round(growth * (1.25 * others + len(earlier.examples)))  # with room for gaps
            orders.append(draw_sample(settings, size, seed, purpose="annotation", exclude=sample))
        if reused:
            orders.append(draw_sample(settings, round(growth * len(sample)), seed))
        for order in orders:
            yield table.items.get_indexer([text.item for text in order.texts])


def _first_stretch(order: Indices, taken: Flags, passed_over: Flags) -> Indices:
    """Return `order` up to the point where the rounds stop taking nearly all."""
    # The running sum rises while more than _LEAST_DENSITY of the texts are taken.
    steps: Sequence[float] = np.where(passed_over[order], 0, taken[order] - _LEAST_DENSITY).tolist()
    return order[: int(np.argmax(np.cumsum([0, *steps])))]

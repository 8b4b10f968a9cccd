"""Do the intervals on a corpus's shares cover, and how wide are they? All data are simulated."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np

from discovery.estimation import Share, share
from discovery.estimation.evidence import Indicator
from discovery.estimation.population import Population
from discovery.estimation.questions import estimate_question
from discovery.estimation.results import ADDRESSED, AGAINST_SIDE, FAVOR_SIDE, LEAD
from discovery.estimation.shares import difference
from discovery.scale import Scale

CORPUS = 4000
ANSWERS = (50, 200)
SHARES = (0.04, 0.08, 0.15, 0.3, 0.45)
MODELS = {
    "good": (0.97, 0.02),
    "fair": (0.9, 0.1),
    "lopsided: too eager": (0.95, 0.45),
    "lopsided: too shy": (0.7, 0.0),
    "useless": (0.3, 0.3),
}
"""How often each says yes where people do, and where they do not."""
SIDES = {
    "good": (0.97, 0.02, 0.02),
    "blind to sides": (0.97, 0.02, 0.5),
    "too eager": (0.95, 0.45, 0.2),
    "useless": (0.3, 0.3, 0.5),
}
"""The same for addressing a dimension, and how often each then swaps the sides."""
LEAST_COVERAGE, MOST_WIDTH, ABOUT_HALF = 0.93, 1.2, 0.55


def one_study(rng: np.random.Generator, true: float, model: str, answers: int) -> list[Share]:
    """With the model, and people alone. The corpus is new too, as the interval allows for."""
    people = rng.random(CORPUS) < true
    predicted = rng.random(CORPUS) < np.where(people, *MODELS[model])
    human = np.where(np.arange(CORPUS) < answers, people, np.nan)
    return [share(human, predicted), share(human[:answers])]


def share_misses(studies: int, seed: int, only: str) -> Iterator[str]:
    """A cell is the coverage, and the mean width beside that of people alone."""
    print(f"\nShares of a corpus of {CORPUS:,} texts, {studies:,} studies\n")
    print(f"| Model | Answers | {' | '.join(f'{p:.0%}' for p in SHARES)} | 30% minus 15% |")
    print("|---" + "|--:" * (len(SHARES) + 2) + "|")
    for model, answers in product((m for m in MODELS if re.search(only, m)), ANSWERS):
        rng, cells, found = np.random.default_rng([seed, answers]), [], {}
        for true in SHARES:
            found[true] = [one_study(rng, true, model, answers) for _ in range(studies)]
            ours, alone = np.array([[own.ci for own in both] for both in found[true]]).swapaxes(
                0, 1
            )
            held = np.mean((ours[:, 0] <= true) & (true <= ours[:, 1]))
            width = np.ptp(ours, axis=1).mean() / np.ptp(alone, axis=1).mean()
            cells.append(f"{held:.1%}, {width:.2f}")
            most = ABOUT_HALF if (model, answers) == ("good", 200) and true >= 0.15 else MOST_WIDTH
            if held < LEAST_COVERAGE or width > most:
                yield f"a share of {true:.0%} with {answers} answers and a model that is {model}"
        gaps = [difference(a[0], b[0]) for a, b in zip(found[0.3], found[0.15], strict=True)]
        if (held := np.mean([low <= 0.15 <= high for low, high in gaps])) < LEAST_COVERAGE:
            yield f"a difference with {answers} answers and a model that is {model}"
        print(f"| {model} | {answers} | {' | '.join(cells)} | {held:.1%} |", flush=True)
    yield from _side_misses(studies, seed, only)


def _side_misses(studies: int, seed: int, only: str) -> Iterator[str]:
    """As `estimate` prints them: made to add up, and with the share among sides."""
    true = {ADDRESSED: 0.4, "favor": 0.1, "against": 0.3, LEAD: 0.25}
    print("\nA dimension that 10% of texts favor and 30% oppose\n")
    print(f"| Model | Answers | {' | '.join(true)} |\n|---" + "|--:" * (len(true) + 1) + "|")
    scale = Scale.of(("favor", "against"))
    for model, answers in product((m for m in SIDES if re.search(only, m)), ANSWERS):
        rng, held = np.random.default_rng([seed, answers]), {name: [] for name in true}
        texts = Population.of_texts(np.arange(CORPUS) < answers)
        for _ in range(studies):
            found = estimate_question(_sides(rng, model, answers), texts, scale, corrected=True)
            for name, own in held.items():
                if bounds := found[name].figure.ci:
                    own.append(bounds.low <= true[name] <= bounds.high)
        shares = [np.mean(own) for own in held.values()]
        print(f"| {model} | {answers} | {' | '.join(f'{s:.1%}' for s in shares)} |", flush=True)
        if min(shares) < LEAST_COVERAGE:
            yield f"sides with {answers} answers and a model that is {model}"


def _sides(rng: np.random.Generator, model: str, answers: int) -> dict[str, Indicator]:
    *says_yes, swaps = SIDES[model]
    people = rng.choice([1, -1, 0], CORPUS, p=[0.1, 0.3, 0.6])
    side = np.where(people, people, rng.choice([1, -1], CORPUS))
    side = np.where(rng.random(CORPUS) < swaps, -side, side)
    predicted = side * (rng.random(CORPUS) < np.where(people, *says_yes))

    def signal(*sides: int) -> Indicator:
        human = np.where(np.arange(CORPUS) < answers, np.isin(people, sides), np.nan)
        return Indicator(human, *[np.isin(predicted, sides).astype(float)] * 2)

    favor, against = signal(1), signal(-1)
    named = {"favor": favor, "against": against, FAVOR_SIDE: favor, AGAINST_SIDE: against}
    return {ADDRESSED: signal(1, -1), **named}

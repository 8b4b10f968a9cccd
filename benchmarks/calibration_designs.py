"""Do shares, differences and slopes cover under every design on offer? All data are simulated."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from discovery.agreement.figures import Z
from discovery.agreement.terms import Floats
from discovery.estimation import guided
from discovery.estimation.population import Draws, Indices, Population
from discovery.estimation.shares import difference, estimate_share
from discovery.estimation.splits import at_fixed_mix
from discovery.estimation.trends import TrendModel

TEXTS, ROUND = 3000, 100
SHARES = (0.02, 0.1, 0.4)
MODELS = {"good": 3.0, "useless": 0.0}
"""How many standard deviations apart each puts the texts with and without the trait."""
DESIGNS = {
    "random, then enriched": ("plain", ("random", "enriched")),
    "enriched alone": ("plain", ("enriched",)),
    "stratified": ("plain", ("stratified",)),
    "random, then a new batch": ("plain", ("before growth", "catching up")),
    "weights, random": ("weights", ("random",)),
    "weights, by weight": ("weights", ("by weight",)),
    "weights, by weight, then enriched": ("weights", ("by weight", "enriched")),
    "copies, random": ("copies", ("random",)),
    "copies, by copies": ("copies", ("by weight",)),
    "300 clusters": ("300 clusters", ("random",)),
    "15 clusters": ("15 clusters", ("random",)),
}
"""The kind of corpus, and its rounds."""
LEAST_COVERAGE, LEAST_GAIN = 0.93, 4


class Corpus(NamedTuple):
    """Two sites, of which the second has the trait more often and grows from 20% to 60% of rows.

    Within a site nothing changes. So at a fixed mix, the true slope and the true difference between
    the two halves of the time are 0. `share` is the true share of weighted rows.
    """

    text: Indices
    weight: Floats
    cluster: Indices | None
    time: Floats
    site: Indices
    trait: Floats
    share: float


def simulated_corpus(rng: np.random.Generator, kind: str, share: float) -> Corpus:
    text, weight, cluster = np.arange(TEXTS), np.ones(TEXTS), None
    time, leaning = rng.random(TEXTS), rng.normal(size=TEXTS)
    if kind == "weights":  # Heavy rows have the trait less often. Their weighted mean is 1.
        log_weight = rng.normal(size=TEXTS)
        weight, leaning = np.exp(log_weight), 0.5 * (log_weight - 1) + 0.75**0.5 * leaning
    if kind.endswith("clusters"):  # They differ in size, and their rows are close in time.
        sizes = rng.lognormal(0, 0.7, int(kind.split()[0]))
        cluster = rng.choice(len(sizes), TEXTS, p=sizes / sizes.sum())
        leaning = 0.3**0.5 * rng.normal(size=len(sizes))[cluster] + 0.7**0.5 * leaning
        time = (rng.random(len(sizes))[cluster] + 0.2 * time) % 1
    site = (rng.random(TEXTS) < 0.2 + 0.4 * time).astype(np.intp)
    trait = (leaning < ndtri(share * np.where(site, 1.6, 0.6))).astype(float)
    if kind == "copies":  # The commonest text has 300 copies, and most of the top 20 the trait.
        text = np.repeat(text, np.maximum(300 / (1 + text) ** 1.1, 1).astype(int))
        trait[:20] = rng.random(20) < 0.7
        time = np.where(np.bincount(text)[text] > 1, rng.random(len(text)), time[text])
        site, weight, share = site[text], weight[text], trait[text].mean()
        copied = np.bincount(text)[text] > 1
        site[copied] = rng.random(copied.sum()) < 0.2 + 0.4 * time[copied]
    return Corpus(text, weight, cluster, time, site, trait, share)


def simulated_rounds(
    rng: np.random.Generator, rounds: tuple[str, ...], corpus: Corpus, model: Floats
) -> Draws:
    """Draw as `sheets` does."""
    free, drawn_in, still_free = np.ones(TEXTS, bool), np.full(TEXTS, -1), np.ones(TEXTS)
    first_row = np.unique(corpus.text, return_index=True)[1]
    chances: list[Floats] = []
    plain = np.ones(TEXTS)
    for number, name in enumerate(rounds):
        earlier, favour = sum(chances, np.zeros(TEXTS)), np.ones(TEXTS)
        if "by weight" in rounds:
            favour = np.bincount(corpus.text, corpus.weight)
            plain = 1 + favour / favour.mean()
        if name == "enriched":
            wanted = [(model, 0.875), (np.minimum(model, 1 - model), 0.125)]
            favour = favour * guided.enrichment(wanted, ROUND, free)
        if name == "catching up":
            favour = guided.catching_up(earlier, ROUND, free)
        if name == "stratified":
            is_small = (corpus.site[first_row] == 1) & (np.arange(TEXTS) < TEXTS / 10)
            groups = [np.flatnonzero(is_small), np.flatnonzero(~is_small)]
            favour = guided.stratified(favour, groups, earlier, ROUND, free)
        chance = guided.chances(favour, plain, ROUND, free)
        if name == "before growth":
            is_old = corpus.time[first_row] < 0.6
            chance = is_old * ROUND / is_old.sum()
        drawn = guided.draw(chance, rng.permutation(np.flatnonzero(free)), rng.random())
        drawn_in[drawn], free[drawn] = number, False
        chances.append(still_free * chance)
        still_free = still_free * (1 - chance)
    return Draws(chances, drawn_in)


def one_study(rng: np.random.Generator, design: str, skill: float, share: float) -> list[float]:
    """Whether the share, the slope and the difference are covered, and the last round's cases."""
    kind, rounds = DESIGNS[design]
    corpus = simulated_corpus(rng, kind, share)
    model = expit(skill * corpus.trait + rng.normal(size=TEXTS) - 2.5)
    draws = simulated_rounds(rng, rounds, corpus, model)
    answered = draws.drawn_in >= 0
    human = np.where(answered, corpus.trait, np.nan)
    rows = Population(draws, corpus.text, corpus.weight, corpus.cluster)
    low, high = estimate_share(rows.sample(answered), human, model).ci
    slope, error = TrendModel(rows.sample(answered), corpus.time, corpus.site).slope(human, model)
    mix, halves = np.bincount(corpus.site, corpus.weight), []
    for half in (corpus.time < 0.5, corpus.time >= 0.5):
        if rows.take(half).count_texts(answered) >= 10:
            fixed = at_fixed_mix(rows.take(half), corpus.site[half], mix)
            halves.append(estimate_share(fixed.sample(answered), human, model))
    gap = difference(*halves) if len(halves) == 2 else None
    return [
        low <= corpus.share <= high,
        abs(slope) <= Z * error,
        gap.low <= 0 <= gap.high if gap else np.nan,
        corpus.trait[draws.drawn_in == len(rounds) - 1].sum(),
    ]


def design_misses(studies: int, seed: int, only: str) -> Iterator[str]:
    """A cell is the coverage of the share, of the slope and of the difference."""
    print(f"\nDesigns: {TEXTS:,} texts, rounds of {ROUND}, {studies:,} studies\n")
    print(f"| Design | Model | {' | '.join(f'{share:.0%}' for share in SHARES)} | Cases at 2% |")
    print("|---|---" + "|--:" * (len(SHARES) + 1) + "|")
    for design, model in product((name for name in DESIGNS if re.search(only, name)), MODELS):
        rng = np.random.default_rng(seed)
        means = [
            np.nanmean([one_study(rng, design, MODELS[model], share) for _ in range(studies)], 0)
            for share in SHARES
        ]
        cells = [", ".join(f"{100 * held:.1f}" for held in own[:3]) for own in means]
        print(f"| {design} | {model} | {' | '.join(cells)} | {means[0][3]:.1f} |", flush=True)
        if np.min(np.array(means)[:, :3]) < LEAST_COVERAGE:
            yield f"the design “{design}” with a {model} model"
        is_guided = design.endswith("then enriched") and model == "good"
        if is_guided and means[0][3] < LEAST_GAIN * SHARES[0] * ROUND:
            yield f"the cases of the design “{design}”"

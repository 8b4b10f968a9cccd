"""The rows that a share is of, and how the answered ones stand for them all.

There are two stages of sampling. The corpus's rows come from a wider population, perhaps with
weights and in clusters. People's texts are then drawn from the corpus with known chances, and one
answer holds for every row that has the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from discovery.agreement.figures import ALPHA, TOLERANCE
from discovery.agreement.terms import Flags, Floats

Indices = NDArray[np.intp]

_LARGEST_VARIANCE = 0.25  # of an answer from 0 to 1
_UNEVEN_LEVEL = 1e-4  # the significance level of each tail in `is_uneven`


@dataclass(frozen=True)
class Draws:
    """How people's texts were drawn, round by round.

    Attributes:
        chances: For each round, every text's chance of being drawn in that round and in no other.
        drawn_in: For each text, the index of the round that drew it, or -1.
    """

    chances: Sequence[Floats]
    drawn_in: Indices

    @classmethod
    def single(cls, chances: Floats, drawn: Flags) -> Self:
        """Return one round, in which the texts had these `chances` and some were `drawn`."""
        return cls([chances], np.where(drawn, 0, -1))

    def chance_of_answer(self, answered: Flags) -> Floats:
        """Return each text's chance of being drawn and then `answered`.

        A round's chances are multiplied by the part of it that has come back. Otherwise a guided
        round that is still out would make the texts that it favours count too little.
        """
        total = np.zeros(len(self.drawn_in))
        for number, chances in enumerate(self.chances):
            if (drawn := self.drawn_in == number).any():
                total += answered[drawn].mean() * chances
        return total


@dataclass(frozen=True)
class Population:
    """Some rows of a corpus.

    Attributes:
        draws: How people's texts were drawn from the whole corpus.
        text: The index of each row's text.
        weight: Each row's weight, above 0.
        cluster: The index of each row's cluster, or None if the rows are independent.
        lacking: The share of the population that no row stands for.
    """

    draws: Draws
    text: Indices
    weight: Floats
    cluster: Indices | None = None
    lacking: float = 0.0
    _last_sample: dict[bytes, "WeightedSample"] = field(default_factory=dict, init=False)

    @classmethod
    def of_texts(cls, answered: Flags) -> Self:
        """Return a row for each text, given which were `answered` after a simple random draw."""
        texts = len(answered)
        draws = Draws.single(np.full(texts, answered.mean()), answered)
        return cls(draws, np.arange(texts), np.ones(texts))

    def take(self, rows: Indices | Flags) -> Self:
        """Return only these `rows`."""
        cluster = None if self.cluster is None else self.cluster[rows]
        return replace(self, text=self.text[rows], weight=self.weight[rows], cluster=cluster)

    def count_texts(self, marked: Flags) -> int:
        """Return how many of the rows' distinct texts are `marked`."""
        return len(np.unique(self.text[marked[self.text]]))

    def sample(self, answered: Flags) -> "WeightedSample":
        """Return the rows whose texts are `answered`, weighted to stand for all."""
        # The shares of a question, and usually all the questions, have the same answered texts.
        key = np.packbits(answered).tobytes()
        if key not in self._last_sample:
            self._last_sample.clear()
            self._last_sample[key] = WeightedSample(self, answered)
        return self._last_sample[key]


class WeightedSample:
    """The answered rows of a population, with the weights that make them stand for it.

    Args:
        population: The rows. At least one must be answered.
        answered: Which texts of the corpus people answered.

    Attributes:
        reached: Which of the population's rows had a chance of an answer. The rest are left out.
        unreached: The share of the population that those others are, or that no row stands for.
        rows: The rows that had a chance.
        weight: Their weights, which add up to 1.
        chance: Their chances of an answer.
        seen: The positions among them of the answered rows.
        seen_weight: The answered rows' weights over their chances, which add up to 1.
        answers: The number of answered texts.
    """

    def __init__(self, population: Population, answered: Flags) -> None:
        chance = population.draws.chance_of_answer(answered)[population.text]
        self.reached = chance > 0
        unreached = float(population.weight[~self.reached].sum() / population.weight.sum())
        self.unreached = population.lacking + (1 - population.lacking) * unreached
        self.rows = population.take(self.reached)
        self.weight = self.rows.weight / self.rows.weight.sum()
        self.chance = chance[self.reached]
        self.is_seen = answered[self.rows.text]
        self.seen = np.flatnonzero(self.is_seen)
        inverse = (self.weight / self.chance)[self.seen]
        self._relative = inverse / inverse.max()
        self._stretch = inverse.sum()  # near 1, unless more or fewer were drawn than expected
        self.seen_weight = inverse / self._stretch
        self._texts, self._seen_text = np.unique(self.rows.text[self.seen], return_inverse=True)
        self.answers = len(self._texts)

    def mean(self, values: Floats) -> float:
        """Return the weighted mean of the answered rows' `values`, exact if weights are equal."""
        return float(np.average(values, weights=self._relative))

    def count(self, human: Floats) -> int:
        """Return in how many of the answered texts people found a trait, given their answers."""
        return round(float(human[self._texts].sum()))

    @cached_property
    def is_simple(self) -> bool:
        """Whether this is a simple random sample of independent rows of equal weight."""
        is_equal = np.ptp(self.weight) == 0 and np.ptp(self.chance) < TOLERANCE
        return bool(is_equal and self.rows.cluster is None and self.answers == len(self.seen))

    @cached_property
    def copies_weight(self) -> Floats:
        """For each row, the weight of all the other rows that have its text."""
        return np.asarray(np.bincount(self.rows.text, self.weight)[self.rows.text] - self.weight)

    @cached_property
    def stake(self) -> Floats:
        """For each row, how much an error on it adds to the variance of the draw."""
        odds = np.maximum(1 - self.chance, TOLERANCE) / self.chance
        return np.asarray(self.weight * (self.weight + self.copies_weight) * odds)

    @cached_property
    def answer_weight(self) -> Floats:
        """For each row, how much a wrong guess about its text would move an estimate.

        It is 1 / n in a simple random sample of n. It is known for the unanswered rows too, so it
        shows what a sample may have missed. It is at most the weight of all the rows that are as
        heavy, since that is all that could be missed.
        """
        weight = (self.weight + (1 - self.chance) * self.copies_weight) / self.chance
        weight /= self._stretch
        distinct, rank = np.unique(weight, return_inverse=True)
        as_heavy = np.bincount(rank, self.weight)[::-1].cumsum()[::-1]
        return np.asarray(np.where(self.is_seen, weight, np.minimum(distinct, as_heavy)[rank]))

    @cached_property
    def small_sample_factor(self) -> float:
        """How much a variance must grow because it rests on few clusters or few heavy answers.

        It corrects the variance's bias and, after Korn and Graubard (1998), its degrees of
        freedom. Both are relative to a simple random sample, for which the factor is 1.
        """
        if self.is_simple or self.answers < 3:
            return 1.0
        squares = [self.seen_weight**2]
        if self.rows.cluster is not None:
            squares.append(np.bincount(self.rows.cluster, self.weight) ** 2)
        units = min(1 / own.sum() for own in squares)  # Kish's effective number
        freedom = min(own.sum() ** 2 / (own @ own) for own in squares)  # Satterthwaite's
        bias = (1 - 1 / self.answers) / (1 - 1 / max(units, 2))
        ours, simple = stdtrit([max(freedom - 1, 2), self.answers - 1], 1 - ALPHA / 2)
        return float(max(bias * (ours / simple) ** 2, 1))

    def variance(self, of_answers: Floats, of_model: Floats, leverage: Floats) -> float:
        """Return the variance of an estimate, from what each row adds to its error.

        Args:
            of_answers: What each answered row adds through the gap between people and the model.
            of_model: What each row adds through the model's prediction.
            leverage: Each row's coefficient in the same estimate if all rows were answered.
        """
        error = of_model.copy()
        error[self.seen] += of_answers
        if self.is_simple:  # the number of answers is fixed, so each part has its own mean
            for part in (self.is_seen, ~self.is_seen):
                error[part] -= error[part].sum() / max(part.sum(), 1)
        cluster = self.rows.cluster
        total = _sum_of_squares(error, cluster)

        # Copies in different clusters are independent in the population, but are drawn together.
        own = of_answers * np.sqrt(np.maximum(1 - self.chance[self.seen], 0))
        cells = None
        if cluster is not None:
            pairs = cluster[self.seen] * self.answers + self._seen_text
            cells = np.unique(pairs, return_inverse=True)[1]
        total += _sum_of_squares(own, self._seen_text) - _sum_of_squares(own, cells)

        return max(total, 0) + _LARGEST_VARIANCE * float(leverage[self.missed].sum()) ** 2

    @cached_property
    def missed(self) -> Flags:
        """The rows of the texts that have more copies than any answered one.

        Such texts are short and alike, and the sample says nothing of them. They add the variance
        of one unknown answer for them all.
        """
        copies = np.bincount(self.rows.text)[self.rows.text]
        return np.asarray(copies > copies[self.seen].max())

    def is_uneven(self, marked: Flags, among: Flags | None = None) -> bool:
        """Test whether the sample holds more, or fewer, marked texts than its chances would give.

        Args:
            marked: Which texts of the corpus have some property.
            among: The texts to look at. By default, all.

        Returns:
            Whether either tail of the hypergeometric test has a p under 0.0001.
        """
        rows = self._one_row_a_text
        if among is not None:
            rows = rows[among[self.rows.text[rows]]]
        marked, seen, chance = marked[self.rows.text[rows]], self.is_seen[rows], self.chance[rows]
        if marked.all() or not marked.any() or not seen.any():
            return False
        from scipy.stats import hypergeom  # slow to import, and most commands never get here

        successes = round(len(rows) * chance[marked].sum() / chance.sum())
        draw, overlap = hypergeom(len(rows), successes, seen.sum()), (marked & seen).sum()
        return bool(min(draw.cdf(overlap), draw.sf(overlap - 1)) < _UNEVEN_LEVEL)

    @cached_property
    def _one_row_a_text(self) -> Indices:
        return np.unique(self.rows.text, return_index=True)[1]


def _sum_of_squares(values: Floats, groups: Indices | None) -> float:
    """Return the sum of the squared totals of the `groups`, or else of the `values`."""
    totals = values if groups is None else np.bincount(groups, values)
    return float(totals @ totals)

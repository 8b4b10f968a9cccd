"""Dividing a corpus's rows into groups, holding a mix fixed, and choosing what to compare."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from discovery.agreement.terms import Flags, Floats
from discovery.estimation.population import Indices, Population
from discovery.estimation.results import CorpusGroup, SplitOptions

CROSSED = " × "

_MOST_GROUPS_COMPARED_IN_PAIRS = 6
_PARTS_OF_TIME = 4
_NOTABLE_SHIFT = 0.1
_CLEAR_SHIFT = 4  # in standard errors
_STRAY_GAP = 5 * 365  # in days


@dataclass(frozen=True)
class Split:
    """How to divide a corpus, with a value for each of its rows.

    Attributes:
        options: What was asked for, with the columns named as the corpus spells them.
        columns: The groups of each column in `options.by` and `options.adjust`, by its name.
        periods: The length of a period, for those of the columns that hold dates.
        days: The ordinal of each row's date, or NaN, if there is a trend to fit.
    """

    options: SplitOptions
    columns: Mapping[str, pd.Categorical] = field(default_factory=dict)
    periods: Mapping[str, str] = field(default_factory=dict)
    days: Floats | None = None

    @property
    def time_column(self) -> str | None:
        """The column that trends run over: the one asked for, or else one of dates in `by`."""
        return self.options.trend or next((c for c in self.options.by if c in self.periods), None)

    @property
    def strata(self) -> Indices | None:
        """The index of each row's value in the column whose mix is held fixed, or -1."""
        adjust = self.options.adjust
        return self.columns[adjust].codes.astype(np.intp) if adjust else None

    def cells(self, columns: Sequence[str]) -> dict[tuple[str, ...], Indices]:
        """Return the rows of each combination of values in `columns` that has any, in order."""
        if not columns:
            return {}
        groups = [self.columns[column] for column in columns]
        shape = [len(own.categories) for own in groups]
        rows = np.flatnonzero(np.min([own.codes for own in groups], axis=0) >= 0)
        codes = np.ravel_multi_index([own.codes[rows] for own in groups], shape)
        cells = {}
        for code, own in sorted(pd.Series(rows).groupby(codes).indices.items()):
            places = np.unravel_index(code, shape)
            values = (group.categories[k] for group, k in zip(groups, places, strict=True))
            cells[tuple(values)] = rows[own]
        return cells

    def comparisons(self, groups: Mapping[tuple[str, ...], CorpusGroup]) -> list[tuple[str, str]]:
        """Choose the pairs of `groups` to compare, by their sizes and never by their answers.

        Crossed groups are compared where they differ in one column only.
        """
        pairs = []
        for k, column in enumerate(self.options.by):
            alike: dict[tuple[str, ...], list[CorpusGroup]] = {}
            for values, group in groups.items():
                if group.is_estimated:
                    alike.setdefault(values[:k] + values[k + 1 :], []).append(group)
            for own in alike.values():
                pairs += _pairs(own, in_time=column in self.periods)
        return pairs


def at_fixed_mix(population: Population, strata: Indices, mix: Floats) -> Population:
    """Reweight `population`, whose rows are in these `strata`, in proportion to `mix`."""
    own = np.bincount(strata, population.weight, len(mix))
    weight = population.weight * mix[strata] / own[strata]
    lacking = float(mix[own == 0].sum() / mix.sum()) if mix.any() else 1.0
    return replace(population, weight=weight, lacking=lacking).take(weight > 0)


def mix_shifts(
    days: Floats, weight: Floats, columns: Mapping[str, pd.Categorical]
) -> Iterator[tuple[str, str]]:
    """Yield the name of each of `columns` whose mix shifts over time, and a warning.

    The rows are cut into four parts by date. A shift counts if a group's share of the rows differs
    by a tenth between two parts, which is also far more than chance.

    Args:
        days: The ordinal of each row's date, or NaN.
        weight: Each row's weight.
        columns: The groups of each column, by its name.
    """
    for column, groups in columns.items():
        known = ~np.isnan(days) & (groups.codes >= 0) & (weight > 0)
        if not known.any():
            continue
        own, codes = days[known], groups.codes[known]
        cuts = np.quantile(own, np.arange(1, _PARTS_OF_TIME) / _PARTS_OF_TIME, method="lower")
        part = np.searchsorted(cuts, own)
        totals = pd.Series(weight[known]).groupby([part, codes]).sum().unstack(fill_value=0)
        shares = totals.div(totals.sum(axis=1), axis=0)
        code = (shares.max() - shares.min()).idxmax()
        early, late = sorted([shares[code].idxmin(), shares[code].idxmax()])
        before, after = shares.loc[early, code], shares.loc[late, code]
        error = 0.5 * np.sqrt((1 / np.bincount(part)[[early, late]]).sum())
        if abs(after - before) > max(_NOTABLE_SHIFT, _CLEAR_SHIFT * error):
            yield (
                column,
                (
                    f"The mix of `{column}` shifts over time: “{groups.categories[code]}” is "
                    f"{before:.0%} of the rows {_span(own[part == early])}, and {after:.0%} "
                    f"{_span(own[part == late])}. A change over time may only reflect that. "
                    f'To hold the mix fixed, use --adjust "{column}".'
                ),
            )


def stray_days(days: Floats) -> Flags:
    """Return which of `days` lie far from the rest, as a placeholder or a mistyped year does.

    One such row would decide a slope. They are the earliest or the latest tenth at most, beyond an
    empty stretch of five years and of three times the span of the others.
    """
    known = days[~np.isnan(days)]
    if not len(known):
        return np.zeros(len(days), bool)
    low, high = np.quantile(known, [0.1, 0.9], method="nearest")
    distinct = np.unique(known)
    is_gap = np.diff(distinct) > max(_STRAY_GAP, 3 * (high - low))
    stretch = np.searchsorted(distinct[1:][is_gap], np.append(days, low), side="right")
    return np.asarray((stretch[:-1] != stretch[-1]) & ~np.isnan(days))


def day_name(ordinal: float) -> str:
    """Return the day with this `ordinal`, such as `2024-03-31`."""
    return date.fromordinal(round(ordinal)).isoformat()


def _span(days: Floats) -> str:
    return f"from {day_name(days.min())} to {day_name(days.max())}"


def _pairs(groups: Sequence[CorpusGroup], *, in_time: bool) -> list[tuple[str, str]]:
    """Pair each period with the one before, a few groups with all, and many with the largest."""
    names = [group.name for group in groups]
    if in_time:
        pairs = [(later, earlier) for earlier, later in pairwise(names)]
        if len(names) > 2:
            pairs.append((names[-1], names[0]))
        return pairs
    if len(names) <= _MOST_GROUPS_COMPARED_IN_PAIRS:
        return list(combinations(names, 2))
    largest = max(groups, key=lambda group: group.texts).name
    return [(name, largest) for name in names if name != largest]

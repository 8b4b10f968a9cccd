"""Every estimate for a corpus: shares, pairs of dimensions, differences and trends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from discovery.agreement.figures import Interval, Undefined, Z
from discovery.agreement.terms import Flags, Floats
from discovery.errors import counted
from discovery.estimation.differences import Contrast, adjusted_differences, bonferroni_z
from discovery.estimation.evidence import CorpusEvidence, check_evidence
from discovery.estimation.population import Indices, Population
from discovery.estimation.questions import (
    answered_sample,
    estimate_indicator,
    estimate_question,
    question_indicators,
)
from discovery.estimation.results import (
    ADDRESSED,
    LEAD,
    SIGNS,
    UNCOVERED,
    CorpusGroup,
    DimensionPair,
    Estimates,
    GroupDifference,
    ShareEstimate,
    Trend,
    TypicalText,
)
from discovery.estimation.shares import Share, estimate_share
from discovery.estimation.splits import (
    CROSSED,
    Split,
    at_fixed_mix,
    day_name,
    mix_shifts,
    stray_days,
)
from discovery.estimation.trends import TrendModel
from discovery.scale import LABEL, NOT_ADDRESSED, Scale

_MOST_PAIRED_DIMENSIONS = 10
_TYPICAL_TEXTS_PER_SIDE = 3
_UNCOVERED_TEXTS = 30
_ABOUT_SIDES = (*SIGNS, LEAD)
_DAYS_A_YEAR = 365.25

_Group = str | tuple[str, str] | None
"""A group's name, None for the whole corpus, or a group as it is compared with another."""
_GroupShares = dict[tuple[str, str], dict[_Group, Share]]
"""Each group's estimate, by question and share's name, and then by group."""


class _Units(NamedTuple):
    """The rows, or the distinct texts, of a part of the corpus, with their strata and days."""

    population: Population
    strata: Indices
    days: Floats


class CorpusEstimator:
    """Estimates the share of a corpus that gives each answer to each question.

    Args:
        items: The ids of the corpus's distinct texts.
        answers: People's answers on a random sample of the texts, with the columns `item`,
            `annotator`, `question` and `answer`. A text counts once, as the mean of its annotators.
        labels: A model's labels, indexed by item. For each question that the model answered, there
            is a column named by the question's id, and a `chance_column` for each answer.
        scale: The answers on offer.
        names: The name of each question to estimate, by id.
        rows: The corpus's rows, and how people's texts were drawn. By default, there is a row for
            each text, and the chances were equal.
        unit: `"text"` for shares of distinct texts, or `"row"` for shares of weighted rows.
        refused: Why people's answers to a question cannot be used, by the question's id.
    """

    def __init__(
        self,
        items: Sequence[str] | pd.Index,
        answers: pd.DataFrame,
        labels: pd.DataFrame | None,
        *,
        scale: Scale,
        names: Mapping[str, str],
        rows: Population | None = None,
        unit: str = "text",
        refused: Mapping[str, str] | None = None,
    ) -> None:
        self._items, self._scale, self._names = pd.Index(items), scale, dict(names)
        self._unit, self._refused = unit, refused or {}
        self.evidence = CorpusEvidence.from_frames(scale, self._items, answers, labels)
        self.rows = rows or Population.of_texts(self.evidence.answered)
        self._corrected = bool(self.evidence.answered.any())
        self._dimensions = [question for question in names if question != LABEL]
        self._whole = self._units(np.arange(len(self.rows.text))).population
        self._warnings: list[str] = []
        if self._whole.count_texts(self.evidence.answered):
            sample = self._whole.sample(self.evidence.answered)
            self._warnings = check_evidence(self.evidence, sample, names)
            uneven = self.evidence.unevenly_labelled(sample)
            self.evidence = self.evidence.without_probabilities(uneven)

    def whole(self) -> Estimates:
        """Return the estimates for the whole corpus. The caller adds what describes the study."""
        figures, _ = self._of_whole
        has_poles = self._scale.poles is not None
        return Estimates(
            corrected=self._corrected,
            texts=len(self._items),
            unit=self._unit,
            rows=len(self.rows.text),
            answers=int(self.evidence.answered.sum()),
            names=self._names,
            steps={side: self._scale.steps(sign) for side, sign in SIGNS.items() if has_poles},
            estimates=[row for row in figures if row.share not in _ABOUT_SIDES],
            sides=[row for row in figures if row.share in _ABOUT_SIDES],
            uncovered=self._uncovered({None: self._whole}),
            pairs=self._pairs(figures),
            typical=list(self._typical_texts()) if has_poles else [],
            warnings=self._warnings,
        )

    @property
    def whole_shares(self) -> dict[tuple[str, str], Share]:
        """The whole corpus's shares that have an interval, by question and share's name."""
        _, shares = self._of_whole
        return {key: by_group[None] for key, by_group in shares.items()}

    @property
    def answered_items(self) -> set[str]:
        """The texts of the random sample that people answered."""
        return set(self._items[self.evidence.answered])

    @cached_property
    def _of_whole(self) -> tuple[list[ShareEstimate], _GroupShares]:
        return self._shares([(None, self._whole)])

    def split(self, whole: Estimates, split: Split, others: Sequence[Split] = ()) -> Estimates:
        """Return the estimates for the `whole` corpus, with the groups and trends of `split`.

        A trend is checked for a shift in the mix of its own columns, and of those of the `others`.
        """
        options, answered = split.options, self.evidence.answered
        cells = split.cells(options.by)
        groups = {}
        for values, own in cells.items():
            texts = np.unique(self.rows.text[own])
            name = CROSSED.join(values)
            groups[values] = CorpusGroup(name, len(texts), int(answered[texts].sum()), len(own))
        rows = {groups[values].name: own for values, own in cells.items()}
        compared = split.comparisons(groups)
        populations, common = self._group_populations(split, rows, compared)
        figures, shares = self._shares([*populations.items(), *common.items()])
        shares = {key: own for key, own in shares.items() if not self._repeats(key[1])}
        place = {question: number for number, question in enumerate(self._names)}
        figures = sorted(
            [*whole.estimates, *whole.sides, *figures], key=lambda row: place[row.question]
        )
        ungrouped = 0
        if cells:
            grouped = self._units(np.concatenate(list(cells.values()))).population
            ungrouped = len(self._whole.text) - len(grouped.text)
        is_stray = np.zeros(0, bool) if split.days is None else stray_days(split.days)
        left_out = list(_left_out(split, len(common) // 2, is_stray))
        if split.days is not None:
            split = replace(split, days=np.where(is_stray, np.nan, split.days))
            is_unreached = self.rows.draws.chance_of_answer(answered)[self.rows.text] == 0
            if self._corrected and is_unreached.any():
                left_out.append(
                    f"The trends leave out {counted(is_unreached.sum(), 'row')} that no answered "
                    "round could draw, and their intervals do not allow for those. A new batch can "
                    "turn a trend, so draw a round that reaches it."
                )
        shifts = self._shifts(split, others)
        return replace(
            whole,
            by=CROSSED.join(options.by) or None,
            trend=None if split.days is None else split.time_column,
            adjust=options.adjust,
            options=options,
            period=split.periods.get(options.by[0]) if len(options.by) == 1 else None,
            dates=options.dates,
            groups=list(groups.values()),
            ungrouped=ungrouped,
            estimates=[row for row in figures if row.share not in _ABOUT_SIDES],
            sides=[row for row in figures if row.share in _ABOUT_SIDES],
            uncovered=whole.uncovered + self._uncovered(populations),
            differences=_differences(shares, compared),
            trends=self._trends(split),
            shifted=list(shifts),
            warnings=[*whole.warnings, *left_out, *shifts.values()],
        )

    def uncovered_texts(self, among: Flags) -> list[TypicalText]:
        """Return texts `among` some that people put on no dimension, those with a side first."""
        if not self._dimensions:
            return []
        uncovered = self.evidence.human(dict.fromkeys(self._dimensions, (NOT_ADDRESSED,)))
        texts = np.flatnonzero(among & (uncovered == 1))
        if self._scale.poles:
            sided = self.evidence.human({LABEL: self._scale.steps(1) + self._scale.steps(-1)})
            texts = texts[np.argsort(-np.nan_to_num(sided[texts]), kind="stable")]
        items = self._items[texts[:_UNCOVERED_TEXTS]]
        return [TypicalText("", UNCOVERED, item, "people") for item in items]

    def _shifts(self, split: Split, others: Sequence[Split]) -> dict[str, str]:
        if split.days is None:
            return {}
        columns = {
            column: groups
            for own in (split, *others)
            for column, groups in own.columns.items()
            if not own.options.new
            and column not in {*own.periods, split.options.adjust, split.time_column}
        }
        return dict(mix_shifts(split.days, self.rows.weight, columns))

    def _units(
        self, rows: Indices, strata: Indices | None = None, days: Floats | None = None
    ) -> _Units:
        """Return what counts among `rows`, given every row's stratum and day where they matter.

        A distinct text counts once in each stratum that has it, at the mean date of its copies.
        """
        own_strata = np.zeros(len(rows), np.intp) if strata is None else strata[rows]
        own_days = np.zeros(len(rows)) if days is None else days[rows]
        kept = (own_strata >= 0) & ~np.isnan(own_days)
        if self._unit == "row":
            kept &= self.rows.weight[rows] > 0
            return _Units(self.rows.take(rows[kept]), own_strata[kept], own_days[kept])
        rows, own_strata, own_days = rows[kept], own_strata[kept], own_days[kept]
        key = own_strata * len(self._items) + self.rows.text[rows]
        _, first, copy_of = np.unique(key, return_index=True, return_inverse=True)
        population = replace(self.rows.take(rows[first]), weight=np.ones(len(first)))
        mean_days = np.bincount(copy_of, own_days) / np.bincount(copy_of)
        return _Units(population, own_strata[first], mean_days)

    def _group_populations(
        self, split: Split, rows: Mapping[str, Indices], compared: Sequence[tuple[str, str]]
    ) -> tuple[dict[str | None, Population], dict[tuple[str, str], Population]]:
        """Return each group's `rows`, at the mix of all the groups if that is held fixed.

        If one of two `compared` groups lacks part of that mix, they are compared on the part that
        they share. The second result has each at that mix, under its name and the other's.
        """
        strata = None if split.options.adjust in split.options.by else split.strata
        units = {name: self._units(own, strata) for name, own in rows.items()}
        if strata is None or not rows:
            return {name: own.population for name, own in units.items()}, {}
        pooled = self._units(np.concatenate(list(rows.values())), strata)
        mix = np.bincount(pooled.strata, pooled.population.weight).astype(float)
        has = {name: np.bincount(own.strata, minlength=len(mix)) > 0 for name, own in units.items()}
        common = {}
        for pair in compared:
            shared = mix * (has[pair[0]] & has[pair[1]])
            if (shared < mix).any():
                for name, other in (pair, pair[::-1]):
                    common[name, other] = at_fixed_mix(
                        units[name].population, units[name].strata, shared
                    )
        return {
            name: at_fixed_mix(own.population, own.strata, mix) for name, own in units.items()
        }, common

    def _shares(
        self, populations: Sequence[tuple[_Group, Population]]
    ) -> tuple[list[ShareEstimate], _GroupShares]:
        """Return a row for each share of each of `populations`, and the shares to compare."""
        figures = []
        shares: _GroupShares = defaultdict(dict)
        for question in self._names if populations else ():
            indicators = question_indicators(self.evidence, question)
            for group, population in populations:
                results = estimate_question(
                    indicators,
                    population,
                    self._scale,
                    corrected=self._corrected,
                    refusal=self._refused.get(question),
                )
                for name, (figure, share) in results.items():
                    if not isinstance(group, tuple):
                        own = ShareEstimate(
                            **vars(figure), question=question, share=name, group=group
                        )
                        figures.append(own)
                    if isinstance(share, Share):
                        shares[question, name][group] = share
        return figures, shares

    def _repeats(self, share: str) -> bool:
        """Return whether `share` is a side with one step, and so equals that step's category."""
        return share in SIGNS and not self._scale.has_degrees

    def _uncovered(self, populations: Mapping[str | None, Population]) -> list[ShareEstimate]:
        if not populations or not self._dimensions or self._refused.keys() & self._dimensions:
            return []
        indicator = self.evidence.indicator(dict.fromkeys(self._dimensions, (NOT_ADDRESSED,)))
        figures = {
            group: estimate_indicator(indicator, population, corrected=self._corrected)
            for group, population in populations.items()
        }
        return [
            ShareEstimate(**vars(figure), question="", share=UNCOVERED, group=group)
            for group, figure in figures.items()
        ]

    def _trends(self, split: Split) -> list[Trend]:
        """Return the trends of the whole corpus, and of each group that is not a period."""
        if split.days is None:
            return []
        columns = [column for column in split.options.by if column != split.time_column]
        parts: dict[str | None, Indices] = {None: np.arange(len(self.rows.text))}
        parts |= {CROSSED.join(values): rows for values, rows in split.cells(columns).items()}
        units = {
            group: self._units(rows, split.strata, split.days) for group, rows in parts.items()
        }
        trends: list[Trend] = []
        for question in self._names:
            if question not in self._refused:
                trends += self._question_trends(question, units)
        z = bonferroni_z(len(trends))
        return [replace(trend, adjusted_ci=_around(trend.slope, z * trend.se)) for trend in trends]

    def _question_trends(
        self, question: str, parts: Mapping[str | None, _Units]
    ) -> Iterator[Trend]:
        indicators = question_indicators(self.evidence, question)
        for group, (population, strata, days) in parts.items():
            sample = answered_sample(population, indicators[self._scale.categories[0]].human)
            if isinstance(sample, Undefined):
                continue
            model = TrendModel(sample, days / _DAYS_A_YEAR, strata)
            if not model.has_time:
                continue
            days = days[sample.reached]
            ends = np.array([days.min(), days.max()])
            years = (ends - sample.weight @ days) / _DAYS_A_YEAR
            for name, (human, probability, _) in indicators.items():
                if self._repeats(name):
                    continue
                slope, se = model.slope(human, probability)
                middle = estimate_share(sample, human, probability).value
                start, end = np.clip(middle + slope * years, 0, 1).tolist()
                yield Trend(
                    question=question,
                    share=name,
                    group=group,
                    slope=slope,
                    ci=_around(slope, Z * se),
                    adjusted_ci=_around(slope, Z * se),
                    se=se,
                    first=day_name(ends[0]),
                    last=day_name(ends[1]),
                    start=start,
                    end=end,
                    answers=sample.answers,
                )

    def _pairs(self, figures: Sequence[ShareEstimate]) -> list[DimensionPair]:
        """Estimate how often the most addressed dimensions come together, most often first."""
        addressed = {
            row.question: row.value
            for row in figures
            if row.share == ADDRESSED and row.value is not None
        }
        commonest = sorted(addressed, key=lambda q: -addressed[q])[:_MOST_PAIRED_DIMENSIONS]
        scale, evidence = self._scale, self.evidence
        favor, against = scale.steps(1), scale.steps(-1)
        pairs = []
        for a, b in combinations([question for question in addressed if question in commonest], 2):
            both = evidence.indicator({a: scale.categories, b: scale.categories})
            together = estimate_indicator(both, self._whole, corrected=self._corrected)
            conflict = None
            if scale.poles:
                opposed = evidence.indicator({a: favor, b: against}, {a: against, b: favor})
                conflict = estimate_indicator(opposed, self._whole, corrected=self._corrected)
            pairs.append(DimensionPair((a, b), together, addressed[a] * addressed[b], conflict))
        return sorted(pairs, key=lambda pair: -(pair.together.value or 0))

    def _typical_texts(self) -> Iterator[TypicalText]:
        """Yield the texts that the model is surest of, among those that people all put on a side.

        The model chooses alone only if nobody has answered any text.
        """
        by = "people" if self._corrected else "model"
        for dimension in self._dimensions:
            for side, sign in SIGNS.items():
                indicator = self.evidence.indicator({dimension: self._scale.steps(sign)})
                texts = np.flatnonzero(
                    (indicator.human if self._corrected else indicator.label) == 1
                )
                surest = np.argsort(-np.nan_to_num(indicator.probability[texts]), kind="stable")
                for item in self._items[texts[surest[:_TYPICAL_TEXTS_PER_SIDE]]]:
                    yield TypicalText(dimension, side, item, by)


def _differences(
    group_shares: _GroupShares, compared: Sequence[tuple[str, str]]
) -> list[GroupDifference]:
    comparisons = []
    for (question, name), shares in group_shares.items():
        for group, other in compared:
            keys: list[_Group] = [(group, other), (other, group)]
            if not any(key in shares for key in keys):
                keys = [group, other]
            if all(key in shares for key in keys):
                first, second = (shares[key] for key in keys)
                comparisons.append(Contrast(question, name, group, other, first, second))
    return adjusted_differences(comparisons)


def _left_out(split: Split, narrowed: int, is_stray: Flags) -> Iterator[str]:
    """Warn of the rows that `split` cannot use, and of the `narrowed` pairs of groups."""
    if narrowed:
        yield (
            f"Some groups lack a value of `{split.options.adjust}`, so "
            f"{counted(narrowed, 'pair')} "
            "of groups can be compared only on the values that both have, if there are any."
        )
    if split.options.trend and split.days is not None and (rows := np.isnan(split.days).sum()):
        yield f"The trends leave out {counted(rows, 'row')} with no `{split.options.trend}`."
    if split.days is not None and len(strays := split.days[is_stray]):
        yield (
            f"The trends leave out {counted(len(strays), 'row')} whose `{split.time_column}` is "
            f"many years from the others, such as {day_name(strays[0])}. Check those dates."
        )
    if split.strata is not None and (rows := (split.strata < 0).sum()):
        column = split.options.adjust
        yield f"The adjusted figures leave out {counted(rows, 'row')} with no `{column}`."


def _around(value: float, margin: float) -> Interval:
    return Interval(value - margin, value + margin)

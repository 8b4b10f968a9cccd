"""Turning `--by`, `--trend` and `--adjust` into a group and a date for each row of the corpus."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from discovery.corpus.dates import EPOCH_NAMES, Date
from discovery.corpus.groups import (
    MOST_GROUPS,
    NO_PERIOD,
    check_period,
    group_by_period,
    group_by_value,
    read_dates,
    row_days,
)
from discovery.corpus.table import CorpusTable
from discovery.errors import InputError, counted, listing
from discovery.estimation.results import SplitOptions
from discovery.estimation.splits import Split
from discovery.files.tables import Source
from discovery.names import fold
from discovery.progress import taken_warnings
from discovery.store.estimate_inputs import EstimateInputs
from discovery.store.study_draws import newest_batch

GROWTH = SplitOptions(by=("batch",), new=True)
"""The split into the corpus's earlier texts and its newest batch."""


def spelled(options: SplitOptions, source: Source) -> SplitOptions:
    """Return `options` with their columns as `source` spells them.

    Raises:
        InputError: If `source` lacks a column, or the options do not go together.
    """
    by = tuple(dict.fromkeys(source.require(column, "--by") for column in options.by))
    trend = options.trend and source.require(options.trend, "--trend")
    adjust = options.adjust and source.require(options.adjust, "--adjust")
    period = check_period(options.period)
    if not (by or trend):
        if adjust:
            raise InputError("--adjust holds a mix fixed in a comparison. Add --trend or --by.")
        raise InputError("--period and --dates are about a column of dates. Name it with --by.")
    if adjust == trend is not None or (by == (adjust,) and not trend):
        raise InputError(
            f"--adjust: holding {adjust!r} fixed leaves nothing to compare. Name another column, "
            "whose mix differs between the groups or shifts over time."
        )
    if trend and period not in (None, NO_PERIOD) and trend not in by:
        by = (*by, trend)
    return replace(options, by=by, period=period, trend=trend, adjust=adjust)


def columns_of(options: SplitOptions) -> list[str]:
    """Return the columns of the corpus that `options` need."""
    named = [] if options.new else [*options.by, options.trend, options.adjust]
    return list(dict.fromkeys(filter(None, named)))


def read_split(inputs: EstimateInputs, options: SplitOptions) -> Split:
    """Return the split of the corpus in `inputs` that `options` ask for.

    Raises:
        InputError: If a date cannot be read, or there are no groups or too many.
    """
    table = inputs.table
    if options.new:
        is_new = newest_batch(inputs.snapshot, table)
        batches = pd.Categorical.from_codes(is_new.astype(int), ["earlier texts", "new texts"])
        return Split(options, {options.by[0]: batches})
    dates = _date_columns(table, options)
    answers = table.marked(inputs.sample.answered)[table.text].astype(float)
    columns, periods = {}, {}
    for column in filter(None, [*options.by, options.adjust]):
        if column in dates and options.period != NO_PERIOD:
            period = options.period if column in options.by else None
            columns[column], chosen = group_by_period(table, column, dates[column], period, answers)
            periods[column] = chosen or ""
        else:
            columns[column] = group_by_value(table, column).groups
    split = Split(options, columns, periods)
    if math.prod(len(columns[column].categories) for column in options.by) > MOST_GROUPS:
        _check_crossed(split)
    if (time := split.time_column) and time != options.adjust:
        split = replace(split, days=row_days(table, time, dates[time]))
    if (
        options.trend
        and split.days is not None
        and not np.nanmax(split.days) > np.nanmin(split.days)
    ):
        place = table.corpus.source.place(column=options.trend)
        raise InputError(f"{place}: has only one date, so there is no trend. Name another column.")
    return split


def _date_columns(table: CorpusTable, options: SplitOptions) -> dict[str, dict[str, Date]]:
    """Return the date of each cell, for those of the columns in `options` that hold dates."""
    named, found = columns_of(options), {}
    # `--period` and `--dates` say that one column holds dates, but not which of several.
    meant = options.trend or (options.by[0] if len(options.by) == 1 else None)
    for column in named:
        if options.period == NO_PERIOD and column != options.trend:
            continue
        if column == meant or not options.dates:
            required = column == meant and bool(options.trend or options.period)
            dates = read_dates(table, column, convention=options.dates, required=required)
        else:
            try:
                with taken_warnings():
                    holds_dates = bool(read_dates(table, column))
                # A count can be read without `--dates`, but from another day than it names.
                applies = holds_dates and not meant and fold(options.dates or "") in EPOCH_NAMES
            except InputError:
                applies = True
            dates = read_dates(table, column, convention=options.dates if applies else None)
        if dates:
            found[column] = dates
    if options.trend and options.trend not in found:
        place = table.corpus.source.place(column=options.trend)
        raise InputError(f"{place}: is empty. Give --trend a column of dates.")
    return found


def _check_crossed(split: Split) -> None:
    if (groups := len(split.cells(split.options.by))) > MOST_GROUPS:
        raise InputError(
            f"--by: {listing(split.options.by)} together make {counted(groups, 'group')}, over the "
            f"limit of {MOST_GROUPS}. Cross fewer columns, or choose a longer --period."
        )

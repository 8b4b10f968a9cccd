"""Asking how a table is to be read, with only those flags that were tried on it."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from discovery.errors import InputError, counted, listing
from discovery.progress import taken_warnings
from discovery.ratings.cells import ReadingLog
from discovery.ratings.layout import ColumnOptions, Layout, ShapeInDoubt, ShapeOption
from discovery.ratings.shapes.proposals import doubt_about
from discovery.ratings.targets import TargetAnswers

_FindLayouts = Callable[[ColumnOptions], list[Layout]]
_ReadAnswers = Callable[[Sequence[Layout], ReadingLog], list[TargetAnswers]]

_MOST_FOLLOW_UPS = 2


class _Trial(NamedTuple):
    """What came of reading the tables with an `option`: a description, or else an error."""

    option: ShapeOption
    outcome: str
    works: bool


class _UnloggedReading(ReadingLog):
    def info(self, line: str) -> None:
        """Drop `line`, since a trial's reading is not the user's."""


def read_or_ask(
    find: _FindLayouts, read: _ReadAnswers, asked: ColumnOptions, reading: ReadingLog
) -> list[TargetAnswers]:
    """Read tables of answers. If their shape is in doubt, try each reading and offer those.

    Args:
        find: Returns the tables' layouts under some options.
        read: Returns the checked answers in those layouts.
        asked: What the user has specified.
        reading: Collects how the tables were read.

    Returns:
        The answers of each target.

    Raises:
        InputError: The tables cannot be read as they are, or can be read in several ways.
    """
    layouts: list[Layout] = []
    try:
        layouts = find(asked)
        return read(layouts, reading)
    except InputError as error:
        doubt = doubt_about(error, layouts)
        with taken_warnings():
            trials = list(_trials(find, read, asked, doubt, _MOST_FOLLOW_UPS)) if doubt else []
        trials = [trial for trial in trials if trial.outcome != str(error)]
        if not doubt or not trials:
            if isinstance(error, ShapeInDoubt):
                raise InputError(f"{error.doubt} {error.advice}".strip()) from None
            raise
        if len(trials) > 1 and not trials[0].works and len({t.outcome for t in trials}) == 1:
            raise InputError(trials[0].outcome) from None  # It is so under every reading.
        working = [trial.option.flags for trial in trials if trial.works]
        if not isinstance(error, ShapeInDoubt) and len(working) == 1 and working[0] in str(error):
            raise
        lines = [f"{doubt.doubt} Say which is meant:", *map(_line, trials), doubt.advice]
        raise InputError("\n".join(lines).strip()) from None


def _trials(
    find: _FindLayouts,
    read: _ReadAnswers,
    asked: ColumnOptions,
    doubt: ShapeInDoubt,
    follow_ups: int,
) -> Iterator[_Trial]:
    """Try each option of `doubt`. Where one leaves a further doubt, try its options too."""
    for option in doubt.options:
        if not option.can_be_typed:
            yield _Trial(option, "A column's name has a comma. Rename that column.", works=False)
            continue
        chosen = replace(asked, **option.settings)
        layouts: list[Layout] = []
        try:
            layouts = find(chosen)
            yield _Trial(option, _describe(read(layouts, _UnloggedReading())), works=True)
        except InputError as error:
            further = doubt_about(error, layouts) if follow_ups else None
            trials = _trials(find, read, chosen, further, follow_ups - 1) if further else []
            working = [t._replace(option=option.then(t.option)) for t in trials if t.works]
            if working or not isinstance(error, ShapeInDoubt):
                yield from working or [_Trial(option, str(error), works=False)]


def _line(trial: _Trial) -> str:
    option = trial.option
    if trial.works:
        return f"  {option.words} ({trial.outcome}): {option.flags}"
    problem = textwrap.indent("\n".join(trial.outcome.splitlines()[:4]), "    ")
    return f"  {option.words}. That reading fails, until this is settled:\n{problem}"


def _describe(targets: Sequence[TargetAnswers]) -> str:
    """Say what was read, so that the user can recognise her table."""
    first = targets[0]
    parts = [counted(first.answers["item"].nunique(), "text")]
    if not first.is_anonymous:
        parts.append(counted(first.answers["annotator"].nunique(), "annotator"))
    parts.append(f"answers {listing(first.categories, most=5)}")
    if first.dimensions:
        parts.append(f"dimensions {listing(first.dimensions, most=3)}")
    return "; ".join(parts)

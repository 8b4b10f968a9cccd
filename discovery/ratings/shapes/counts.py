"""Tables with a row for each item, and a column for each category with its number of votes."""

import re

import numpy as np

from discovery.errors import InputError, listing
from discovery.files.tables.cells import as_number
from discovery.names import fold
from discovery.progress import log
from discovery.ratings.layout import AnswerColumn, Layout, ShapeInDoubt, ShapeOption
from discovery.ratings.marks import answer_key
from discovery.ratings.shapes.non_answers import key_column, off_scale_columns
from discovery.ratings.vocabulary import (
    ANNOTATOR_NAME,
    ANSWERS,
    CIRCUMSTANCES,
    FREQUENCIES,
    RECORDS,
    SUMMARIES,
    has_word,
)
from discovery.scale import LABEL

SHAPE = "counts by category"
MAX_VOTES = 5_000_000

_FEW_ROWS = 5
_AFFIX = re.compile(r"^(n|num|count|votes?)[ _.-]+|[ _.-]+(n|count|votes?)$")


def read(layout: Layout) -> bool:
    """Fill in `layout` and return True if its table holds counts. Otherwise return False."""
    is_asked = layout.asked.layout == "counts"
    if not is_asked and _is_ruled_out(layout):
        return False
    _refuse_tallies(layout)
    key = layout.roles.get("item") or key_column(layout)
    votes = _numeric_columns(layout, key)
    margin = _margin(votes)
    votes = {name: counts for name, counts in votes.items() if name not in margin}
    odd = _odd_columns(layout, votes)
    numbering = [name for name in odd if _numbers_rows(votes[name])]
    votes = {name: counts for name, counts in votes.items() if name not in numbering}
    odd = [name for name in odd if name in votes]
    if not (is_asked or _is_evident(layout, votes, odd, has_margin=bool(margin))):
        return False
    layout.left_out |= dict.fromkeys(numbering, "it numbers the rows")
    layout.left_out |= dict.fromkeys(margin, "it is the sum of the others")
    if odd:
        log.warning(
            "%s: %s counts as a category, but its numbers are unlike the others. If they are no "
            "votes, leave it out with --ignore-columns.",
            layout.table.place(),
            listing(odd),
        )
    _check(layout, votes)
    if key:
        layout.roles["item"] = key
    layout.roles.pop("label", None)
    layout.shape = SHAPE
    layout.answers = [AnswerColumn(name, LABEL, answer=_category(name)) for name in votes]
    return True


def _is_ruled_out(layout: Layout) -> bool:
    """Return whether the user or the table points to annotators, which counts do not have."""
    asked = layout.asked
    if asked.layout or asked.annotators or asked.label:
        return True
    if layout.owner or "annotator" in layout.roles:
        return True
    return any(ANNOTATOR_NAME.match(fold(name)) for name in layout.candidates)


def _refuse_tallies(layout: Layout) -> None:
    """Refuse a confusion matrix or a table of answer patterns, whose numbers count texts."""
    table = layout.table
    first, *rest = table.columns
    rows = set(map(fold, table.cells[first]))
    is_square = len(rows) == len(table) and len(table) >= max(2, len(rest) - 1)
    is_crossed = is_square and rows <= set(map(fold, rest)) and "item" not in layout.roles
    *patterns, last = table.columns
    is_weighted = fold(last) in FREQUENCIES and not layout.roles and len(patterns) > 1
    if is_crossed or (
        is_weighted
        and len(rows) < len(table)
        and layout.is_unique(*patterns)
        and not any(map(_is_answer, patterns))
    ):
        raise InputError(
            f"{table.place()}: counts the texts that got each combination of answers. Give the "
            "table that it was made from, with a row for each text."
        )


def _numeric_columns(layout: Layout, key: str | None) -> dict[str, list[float]]:
    votes = {}
    for name in layout.candidates:
        if name == key or (
            has_word(name, SUMMARIES, CIRCUMSTANCES, RECORDS) and not _is_answer(name)
        ):
            continue
        cells = layout.table.cells[name]
        numbers = {cell: as_number(answer_key(cell) or "0") for cell in set(cells)}
        are_counts = all(number is not None and number >= 0 for number in numbers.values())
        if are_counts and fold(name) != "n":
            votes[name] = [numbers[cell] or 0.0 for cell in cells]
    return votes


def _margin(votes: dict[str, list[float]]) -> list[str]:
    """Return the last column of `votes` if it is the sum of the others, as a crosstab's is."""
    if len(votes) < 3:
        return []
    *others, last = votes
    may_be_chance = _is_answer(last) or (len(votes[last]) < _FEW_ROWS and fold(last) != "all")
    is_sum = np.array_equal(np.sum([votes[name] for name in others], axis=0), votes[last])
    return [last] if is_sum and any(votes[last]) and not may_be_chance else []


def _odd_columns(layout: Layout, votes: dict[str, list[float]]) -> list[str]:
    """Return the columns of `votes` that may hold other numbers, such as a year or a length."""
    if len(votes) < 3 or len(layout.table) < _FEW_ROWS:
        return []
    total = np.sum(list(votes.values()), axis=0)
    off_scale = off_scale_columns(layout, list(votes))
    odd = []
    for name, counts in votes.items():
        spread = (total - counts).var()
        is_apart = name in off_scale or _numbers_rows(counts) or spread == 0 < total.var()
        # Without one of its categories, the number of votes on a text varies more.
        if is_apart and any(counts) and spread <= total.var() + 1e-9 and not _is_answer(name):
            odd.append(name)
    return odd if len(votes) - len(odd) > 1 else []


def _numbers_rows(numbers: list[float]) -> bool:
    return len(set(numbers)) == len(numbers) == max(numbers) - min(numbers) + 1


def _is_evident(
    layout: Layout, votes: dict[str, list[float]], odd: list[str], *, has_margin: bool
) -> bool:
    """Return whether the columns' names show counts. If only their numbers do, ask the user."""
    has_several_questions = len({name.rpartition(".")[0] for name in votes} - {""}) > 1
    if len(votes) < 2 or not len(layout.table) or has_several_questions:
        return False
    votes = {name: counts for name, counts in votes.items() if name not in odd}
    grid = np.array(list(votes.values())).T
    doubt = f"{layout.table.place()}: the numbers in {listing(votes, most=4)} look like votes."
    options = [ShapeOption("Each column counts the votes for one category", {"layout": "counts"})]
    if odd:
        options.insert(0, options[0].then(ShapeOption.ignoring(odd, layout.asked)))
    if sum(_is_answer(name) for name in votes) > 1 and grid.any():
        if odd:
            raise ShapeInDoubt(
                layout, f"{doubt} Those in {listing(odd)} are unlike them.", *options
            )
        return True
    # A vote for one category is none for another, while annotators' answers rise and fall together.
    column_variance = grid.var(axis=0).sum()
    total_variance = grid.sum(axis=1).var()
    is_opposed = len(grid) > 3 and total_variance < 0.6 * column_variance and (grid == 0).any()
    has_fixed_total = len(grid) > 2 and total_variance == 0 and column_variance > 0
    if "label" not in layout.roles and (is_opposed or has_fixed_total or has_margin):
        by_column = ShapeOption("Each column is an annotator", {"layout": "raters-in-columns"})
        raise ShapeInDoubt(layout, doubt, *options, by_column)
    return False


def _check(layout: Layout, votes: dict[str, list[float]]) -> None:
    table = layout.table
    unread = [c for c in layout.candidates if c not in votes and _is_answer(c)]
    if unread or len(votes) < 2:
        raise InputError(
            f"{table.place(column=next(iter(unread), None))}: does not hold counts. Give each "
            "category a column of whole numbers from 0 up."
        )
    for name, counts in votes.items():
        if shares := [n for n, c in zip(table.numbers, counts, strict=True) if not c.is_integer()]:
            raise InputError(
                f"{table.place(shares[0], name)}: is a share, not a count. Agreement needs the "
                "number of votes for each category."
            )
    total = sum(sum(counts) for counts in votes.values())
    if total > MAX_VOTES:
        raise InputError(
            f"{table.place()}: counts {total:,.0f} votes, over the limit of {MAX_VOTES:,}. Leave "
            "out any column that counts no votes with --ignore-columns."
        )


def _category(column: str) -> str:
    return _AFFIX.sub("", fold(column))


def _is_answer(column: str) -> bool:
    return _category(column) in ANSWERS

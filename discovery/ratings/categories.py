"""Giving each answer one spelling, and checking that all annotators use the same categories."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from discovery.errors import InputError, counted, listing
from discovery.files.tables.cells import as_number, unlisted
from discovery.ratings.cells import AnswerCells
from discovery.ratings.layout import ColumnOptions, flag
from discovery.ratings.marks import answer_key, doubtful_marks
from discovery.ratings.shapes import counts, rater_columns, rater_rows
from discovery.scale import LABEL, MAX_CATEGORIES, NOT_ADDRESSED, STANCES, known_order, plain

_MOST_INFERRED = 20
_MOST_LISTED = 10
_FEW_CATEGORIES = 8
_MIN_USES = 4
_MIN_ANSWERS = 10  # it takes this many to show which categories a column uses


def normalize_answers(cells: AnswerCells) -> AnswerCells:
    """Return `cells` with one spelling for each answer.

    Cells that stand for a missing answer are dropped, and counted in the reading log.
    """
    spellings = _spellings(cells.asked)

    def spelling(cell: str) -> str:
        return spellings.get(plain(unlisted(cell)), answer_key(cell))

    uses = cells.frame["answer"].value_counts()
    if marks := {cell: n for cell, n in uses.items() if n and not spelling(cell)}:
        cells.reading.leave_out(f"{counted(sum(marks.values()), 'cell')} marked {listing(marks)}")
    cells = cells.respelled("answer", spelling)
    return cells.only(cells.frame["answer"] != "")


def check_categories(cells: AnswerCells, typed: Sequence[str], ordered: bool = False) -> None:
    """Check that every annotator answers from the same set of categories.

    Args:
        cells: The answers, after `normalize_answers`.
        typed: The distinct answers as they stood in the tables.
        ordered: Whether the answers are steps on a scale.

    Raises:
        InputError: An answer is undeclared, may stand for no answer, or is on another scale.
    """
    declared = cells.asked.categories
    problems = list(_off_scale_columns(cells) if declared is None else _undeclared(cells, declared))
    if problems:
        raise InputError.together(problems)
    if declared is None and cells.layout.shape != counts.SHAPE:
        for target, frame in cells.frame.groupby("target", observed=True):
            uses = answers_by(frame, "target").get(target, Counter())
            _refuse_marks(cells, frame, uses, typed, ordered)
            _refuse_private_codes(cells, frame, uses, ordered)


def answers_by(frame: pd.DataFrame, field: str) -> dict[str, Counter[str]]:
    """Return how often each category occurs in `frame`, for each value of `field`."""
    addressed = frame[frame["answer"] != NOT_ADDRESSED]
    uses: dict[str, Counter[str]] = {}
    for (name, answer), times in addressed.groupby([field, "answer"], observed=True).size().items():
        uses.setdefault(name, Counter())[answer] = times
    return uses


def are_numbers(answers: Counter[str]) -> bool:
    """Return whether all of `answers` are numbers."""
    return all(as_number(answer) is not None for answer in answers)


def _spellings(asked: ColumnOptions) -> dict[str, str]:
    """Return the meaning of each declared answer, N/A spelling and missing code."""
    categories = asked.categories
    declared = {plain(category): category for category in categories or ()}
    if len(declared) > MAX_CATEGORIES:
        raise InputError(
            f"--categories lists {len(declared):,} answers, over the limit of {MAX_CATEGORIES}. "
            "Group them into fewer."
        )
    if categories is not None and len(declared) < max(len(categories), 2):
        raise InputError(
            f"--categories is {','.join(categories)!r}. List two answers or more, each once."
        )
    if both := [text for text in (*asked.na, NOT_ADDRESSED) if plain(text) in declared]:
        raise InputError(f"{both[0]!r} means not addressed. Take it out of --categories.")
    if not all(map(str.strip, asked.na)):
        raise InputError("--na is blank, but a blank is a missing answer. Write N/A in the table.")
    meanings = {plain(text): NOT_ADDRESSED for text in asked.na} | declared
    if both := [code for code in asked.missing if plain(code) in meanings]:
        raise InputError(f"--missing: {both[0]!r} is also in --categories or --na. Choose one.")
    return meanings | dict.fromkeys(map(plain, asked.missing), "")


def _undeclared(cells: AnswerCells, categories: Sequence[str]) -> Iterator[str]:
    unknown = cells.frame[~cells.frame["answer"].isin([*categories, NOT_ADDRESSED])]
    answers = unknown["answer"].unique()
    if len(answers) > _MOST_LISTED:
        layout, column = cells.columns[unknown["column"].mode()[0]]
        yield (
            f"{layout.table.place(column=column)}: is where most of {len(answers):,} undeclared "
            f"answers stand. If it holds no answers, add {flag('--ignore-columns', [column])}."
        )
        return
    for answer in answers:
        yield (
            f"{cells.first_few(unknown[unknown['answer'] == answer])}: {answer[:60]!r} is not one "
            f"of {listing(categories)}. Correct it, or add it to --categories, --missing or --na."
        )


def _off_scale_columns(cells: AnswerCells) -> Iterator[str]:
    """Yield a problem for each column whose values would become false categories."""
    if cells.layout.shape in (rater_rows.SHAPE, counts.SHAPE):
        by_column = {}  # there a column is one text or one answer, and shows no scale
    else:
        by_column = answers_by(cells.frame, "column")
    usual = next(iter(by_column.values()), Counter())  # the label's, or the first annotator's
    is_sound = True
    for number, values in by_column.items():
        layout, column = cells.columns[int(number)]
        is_label = layout.shape == rater_columns.SHAPE or column == layout.roles.get(LABEL)
        if len(values) > _MOST_INFERRED:
            cause = f"holds {len(values):,} different values, too many for answers"
        elif 2 <= len(usual) <= _MOST_INFERRED and _is_other_scale(values, usual, is_label):
            theirs = listing(sorted(values), most=5)
            others = listing(sorted(usual), most=5)
            cause = f"holds {theirs}, but others hold {others}"
        else:
            continue
        is_sound = False
        fix = "Name the label's with --label-column"
        if column != layout.roles.get(LABEL):
            fix = f"Leave it out with {flag('--ignore-columns', [column])}"
        yield (
            f"{layout.table.place(column=column)}: {cause}. {fix}, give it the others' codes, or "
            "declare every answer with --categories."
        )
    for target, values in answers_by(cells.frame, "target").items():
        if is_sound and len(values) > MAX_CATEGORIES:
            yield (
                f"{target}: has {len(values):,} different answers, over the limit of "
                f"{MAX_CATEGORIES} categories. Check which columns hold answers."
            )


def _is_other_scale(values: Counter[str], usual: Counter[str], same_question: bool) -> bool:
    if len(values) < 2 or (values.keys() | usual.keys()).issubset(STANCES):
        return False
    shared = sum(values[answer] for answer in usual) / values.total()
    is_shown = not same_question and are_numbers(values) and usual.total() >= _MIN_ANSWERS
    return shared == 0 or (is_shown and shared < 0.5)


def _refuse_marks(
    cells: AnswerCells, frame: pd.DataFrame, uses: Counter[str], typed: Sequence[str], ordered: bool
) -> None:
    """Refuse cells that hold several answers, and ask about those that may hold none."""

    def place(answers: Sequence[str]) -> str:
        return cells.place(frame[frame["answer"].isin(answers)].iloc[0])

    if several := [answer for answer in uses if _holds_several_answers(answer, uses)]:
        raise InputError(
            f"{place(several)}: holds several answers, or a broken one, and agreement needs one "
            "for each question. Correct it, or leave such cells out with "
            f"{flag('--missing', several[:1])}."
        )
    marks = doubtful_marks(uses)
    # Python writes None for a blank, while data sets spell their class NONE or none.
    if "None" in typed and "none" in uses:
        marks.append("none")
    if marks:
        times = counted(sum(uses[mark] for mark in marks), "time")
        raise InputError.two_readings(
            f"{place(marks)}: {listing(marks)} ({times}) may stand for no answer.",
            ("It does", " ".join(flag("--missing", [mark]) for mark in marks)),
            ("It means not addressed", " ".join(flag("--na", [mark]) for mark in marks)),
            ("It is an answer, but no step", " ".join(flag("--off-scale", [m]) for m in marks))
            if ordered
            else ("It is a category", _declaration(uses, ordered)),
        )


def _holds_several_answers(answer: str, uses: Counter[str]) -> bool:
    parts = [part.strip() for part in re.split(r"[#|;,]", answer)]
    is_joined = len(parts) > 1 and all(part in uses and not part.isdigit() for part in parts)
    return is_joined or "\ufffd" in answer or bool(re.match(r"""[\[{]\s*(["'{]|\d+,)""", answer))


def _refuse_private_codes(
    cells: AnswerCells, frame: pd.DataFrame, uses: Counter[str], ordered: bool
) -> None:
    """Refuse an annotator who writes, say, pro and con where the others write favor and against."""
    for annotator, theirs in answers_by(frame, "annotator").items():
        others = uses - theirs
        only_theirs = theirs.keys() - others.keys()
        only_others = others.keys() - theirs.keys()
        shares_nothing = only_theirs == theirs.keys() and min(len(theirs), len(only_others)) > 1
        seem_synonyms = (
            _are_common(only_theirs, theirs)
            and _are_common(only_others, others)
            and not (only_theirs | only_others).issubset(STANCES)
            and len(uses) <= _FEW_CATEGORIES
        )
        if shares_nothing or seem_synonyms:
            raise InputError(
                f"{cells.place(frame[frame['annotator'] == annotator].iloc[0])}: {annotator} "
                f"answers {listing(sorted(only_theirs), most=5)}, and the others "
                f"{listing(sorted(only_others), most=5)}. Give everyone the same codes or, if all "
                f"are categories, add {_declaration(uses, ordered)}."
            )


def _declaration(uses: Counter[str], ordered: bool) -> str:
    """Return the flag that declares these answers. Steps are only listed in their true order."""
    in_order = known_order(list(uses))
    if ordered and not in_order:
        return "--categories with every step, from one end to the other"
    return flag("--categories", in_order or sorted(uses))


def _are_common(answers: set[str], uses: Counter[str]) -> bool:
    return sum(uses[answer] for answer in answers) >= max(_MIN_USES, uses.total() / 4)

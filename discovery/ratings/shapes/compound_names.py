"""Column names with two parts, one of them the question, such as `ana_label` or `stance_2`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from discovery.errors import listing
from discovery.files.tables.cells import as_number
from discovery.names import fold
from discovery.ratings.layout import Layout, ShapeInDoubt, ShapeOption
from discovery.ratings.vocabulary import ANNOTATOR_NAME, NOTES, RECORDS, ROLES, has_word
from discovery.scale import LABEL

_GAP = r"(?:[ _.:/-]+|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?-i:(?<=[a-z])(?=[A-Z])))"
_FORMS = (
    "(?P<who>{who})" + _GAP + "(?P<what>{what})",
    "(?P<what>{what})" + _GAP + "(?P<who>{who})",
)


class CompoundName(NamedTuple):
    """A column, with the question in its name and the annotator or item that is its other part."""

    column: str
    question: str
    who: str


def compound_columns(layout: Layout, only: Sequence[str] | None = None) -> list[CompoundName]:
    """Find the columns that are named by a question and by an annotator or an item.

    Args:
        layout: The table, whose unassigned columns are searched.
        only: The annotators to keep. By default, all that have a column for the label.

    Returns:
        The columns with the parts of their names. It is empty unless two or more hold labels.
    """
    candidates = layout.candidates
    for label in [layout.asked.label] if layout.asked.label else ROLES["label"]:
        for form in _FORMS:
            labels = _matches(candidates, form.format(who=".+?", what=re.escape(label)))
            if len(labels) > 1:
                owners = _without_tallies(layout, {match.string: match["who"] for match in labels})
                return _split_names(layout, form, label, owners, only) if len(owners) > 1 else []
    return []


def _without_tallies(layout: Layout, owners: dict[str, str]) -> list[str]:
    """Return the `owners` of the columns, and leave out those that count the others' answers."""
    cells = {name: list(map(layout.answer, layout.table.cells[name][:200])) for name in owners}
    given = {answer for answers in cells.values() for answer in answers} - {""}
    tallies = []
    for column, owner in owners.items():
        parent, _, key = owner.rpartition(".")
        if (answer := layout.answer(key)) not in given:
            continue
        # Numbered annotators may answer with numbers, so a number only counts another group's.
        others = [
            cells[name]
            for name, other in owners.items()
            if as_number(key) is None or other.rpartition(".")[0] != parent
        ]
        is_counted = [bool(as_number(cell)) for cell in cells[column]]
        if others and is_counted == [answer in row for row in zip(*others, strict=True)]:
            tallies.append(column)
    groups = {owners[column].rpartition(".")[0] for column in tallies} - {""}
    tallies += [column for column, owner in owners.items() if owner.rpartition(".")[0] in groups]
    layout.left_out |= dict.fromkeys(tallies, "it counts the answers in the other columns")
    return [owner for column, owner in owners.items() if column not in tallies]


def _split_names(
    layout: Layout, form: str, label: str, owners: list[str], only: Sequence[str] | None
) -> list[CompoundName]:
    """Split every name that has this `form` and one of `owners` as its other part."""
    spellings = {fold(name): name for name in owners}
    if only:
        for name in only:
            if fold(name) not in spellings:
                raise layout.unknown(f"the answers of {name!r}", "--annotator-columns")
        spellings = {fold(name): spellings[fold(name)] for name in only}
    # Longest first, so that `ana_b_cost` belongs to ana_b and not to ana.
    anyone = "|".join(map(re.escape, sorted(owners, key=len, reverse=True)))
    columns = []
    for match in _matches(layout.candidates, form.format(who=anyone, what=".+?")):
        owner = spellings.get(fold(match["who"]))
        if owner and fold(match["what"]) not in NOTES:
            question = LABEL if fold(match["what"]) == fold(label) else match["what"]
            columns.append(CompoundName(match.string, question, owner))
    if only:
        return columns
    # Where each question maps annotators to answers, some may have answered a dimension alone.
    maps = {c.column.rpartition(".")[0]: c for c in columns if c.column.endswith(c.who)}
    for name in sorted(set(layout.candidates) - {column.column for column in columns}):
        parent = name.rpartition(".")[0]
        if parent and (sibling := maps.get(parent)) and not has_word(name[len(parent) :], RECORDS):
            start = len(sibling.column) - len(sibling.who)
            columns.append(CompoundName(name, sibling.question, name[start:]))
    return columns


def refuse_several_questions(
    layout: Layout, columns: Sequence[str], otherwise: ShapeOption
) -> None:
    """Ask the user about names that cross two sets of parts, none of which is called the label.

    Args:
        layout: The table.
        columns: The columns that would otherwise all be read as labels.
        otherwise: That reading.

    Raises:
        ShapeInDoubt: The names suggest several questions.
    """
    for pattern in (f"(.+?)(?:{_GAP}(.+))?", f"(.+){_GAP}(.+)"):
        crossed = _crossed_parts(columns, pattern)
        if len(crossed) < 2:
            continue
        starts = list(crossed)
        ends = crossed[starts[0]]
        if "" in ends:  # as in `ana` and `ana_cost`
            words = f"{listing(starts, most=4)} hold the labels"
            options = [ShapeOption(words, {"annotators": starts})]
        else:
            are_people = ANNOTATOR_NAME.match(fold(starts[0]) + "1")
            are_numbered = all(end.isdigit() for end in ends) and not are_people
            questions = starts if are_numbered or len(starts) < len(ends) else ends
            options = [ShapeOption(f"{q!r} is the label", {"label": q}) for q in questions[:3]]
        doubt = "its columns' names have two parts, as for several questions."
        raise ShapeInDoubt(layout, f"{layout.table.place()}: {doubt}", *options, otherwise)


def _crossed_parts(columns: Sequence[str], pattern: str) -> dict[str, list[str]]:
    """Return the ends of each start that has several, counting only ends with several starts."""
    starts_of: dict[str, list[str]] = defaultdict(list)
    for match in _matches(columns, pattern):
        starts_of[match[2] or ""].append(match[1])
    ends_of: dict[str, list[str]] = defaultdict(list)
    for end, starts in starts_of.items():
        if len(starts) > 1:
            for start in starts:
                ends_of[start].append(end)
    return {start: ends for start, ends in ends_of.items() if len(ends) > 1}


def _matches(columns: Sequence[str], pattern: str) -> list[re.Match[str]]:
    regex = re.compile(pattern, re.IGNORECASE)
    return [match for column in columns if (match := regex.fullmatch(column))]

"""Proposing roles for a table's columns from their cells, where their names have not given any."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from discovery.errors import InputError, listing
from discovery.files.tables.cells import as_number, is_prose
from discovery.names import fold
from discovery.ratings.layout import Layout, ShapeInDoubt, ShapeOption
from discovery.ratings.marks import answer_key
from discovery.ratings.shapes.non_answers import off_scale_columns
from discovery.ratings.shapes.roles import find_roles
from discovery.ratings.vocabulary import (
    ANNOTATOR_NAME,
    CIRCUMSTANCES,
    RECORDS,
    ROLES,
    SUMMARIES,
    has_word,
)
from discovery.scale import STANCES

_PEOPLE = frozenset("annotator rater coder worker judge user contributor participant".split())
_IDS = frozenset("id item task unit".split())
_MOST_CATEGORIES = 20
_MOST_COLUMNS = 40
_MOST_OFFERED = 3
_ADVICE = (
    "If a column that is left out holds answers, give it the others' codes, or list every answer "
    "with --categories."
)


def doubt_about(error: InputError, layouts: Sequence[Layout]) -> ShapeInDoubt | None:
    """Return the readings that could settle `error`, or None if its cause is not the shape.

    Args:
        error: Why some tables could not be read.
        layouts: Their layouts, if the error came after those were found.
    """
    known = error if isinstance(error, ShapeInDoubt) else None
    layout = known.layout if known else next(iter(layouts), None)
    if layout is None:
        return None
    table, asked = layout.table, layout.asked
    fresh = Layout(table, find_roles(table, asked), asked, layout.owner)
    is_wide = any(c.item or c.annotator not in (None, layout.owner) for c in layout.answers)
    options = list(_long_options(fresh, has_roles=not is_wide and not (known and known.options)))
    if known and known.options and not (options and has_named_keys(fresh)):
        return ShapeInDoubt(layout, known.doubt, *known.options, *options, advice=known.advice)
    if is_wide and (off := off_scale_columns(layout, [column.name for column in layout.answers])):
        options.append(ShapeOption.ignoring(off, asked))
    if not options:
        return known
    doubt = f"{table.place()}: the columns' names and values leave open what each one holds."
    leaves_out = any(option.settings.keys() & {"ignore", "dimensions"} for option in options)
    advice = _ADVICE if leaves_out else f"Its columns are {listing(table.columns, most=20)}."
    return ShapeInDoubt(layout, doubt, *options, advice=advice)


def has_named_keys(layout: Layout) -> bool:
    """Return whether a column named for people, such as `task:worker`, tells the rows apart."""
    if layout.roles.keys() & {"item", "text"}:  # It may then be the texts' author.
        return False
    return any(_names_people(keys.get("annotator", "")) for keys in _keys(layout))


def _long_options(layout: Layout, *, has_roles: bool) -> Iterator[ShapeOption]:
    """Yield ways to read a row for each item and annotator, the likeliest first.

    Without `has_roles`, a way that keeps the layout's item and annotator is left out.
    """
    table, asked = layout.table, layout.asked
    for keys in islice(_keys(layout), 2):
        if not keys and not has_roles:
            return
        keyed = Layout(table, layout.roles | keys, asked, layout.owner)
        is_given = "label" in keyed.roles or "question" in keyed.roles or asked.label
        for label in [None] if is_given else _label_candidates(keyed):
            roles = keys | ({"label": label} if label else {})
            words = [f"{table.name_in_file(name)!r} is the {role}" for role, name in roles.items()]
            named = {role: table.name_in_file(name) for role, name in roles.items()}
            option = ShapeOption(", ".join(words), named)
            labelled = Layout(table, layout.roles | roles, asked, layout.owner)
            if others := _other_scales(labelled):
                option = option.then(_leaving_out(labelled, others))
            if option.settings:
                yield option


def _keys(layout: Layout) -> Iterator[dict[str, str]]:
    """Yield the columns of items and annotators that `layout` lacks, the likeliest first.

    Each of the two recurs, and together they tell every row apart.
    """
    table, roles = layout.table, layout.roles
    has_row_per_text = "text" in roles and layout.is_unique(roles["text"]) and not layout.owner
    if layout.asked.layout or layout.asked.annotators or has_row_per_text:
        return
    question = [roles["question"]] if "question" in roles else []
    item = roles.get("item") or roles.get("text")
    has_item = item and not layout.is_unique(item, *question)
    if layout.owner or (has_item and "annotator" in roles):
        yield {}
        return
    columns = [name for name in table.columns[:_MOST_COLUMNS] if all(table.cells[name])]
    sizes = {name: len(set(table.cells[name])) for name in columns if name != roles.get("label")}
    recurring = [name for name in sizes if 1 < sizes[name] < len(table)]
    people = [name for name in recurring if name == roles.get("annotator")]
    if "annotator" not in roles:
        free = [name for name in recurring if name in layout.candidates]
        free = [name for name in free if not _is_text(layout, name)]
        unlike_answers = free if has_item else off_scale_columns(layout, free)
        people = list(filter(_names_people, free)) or sorted(unlike_answers, key=sizes.__getitem__)
    items = [item] if item and has_item else sorted(recurring, key=lambda name: -sizes[name])
    items.sort(key=lambda name: (not has_word(name, _IDS), not _is_text(layout, name)))
    for person in people:
        for column in items:
            has_room = question or sizes[person] * sizes.get(column, len(table)) >= len(table)
            if has_room and layout.is_unique(column, person, *question):
                keys = {"item": column, "annotator": person}
                yield {role: name for role, name in keys.items() if roles.get(role) != name}
                break


def _names_people(column: str) -> bool:
    return has_word(column, _PEOPLE) and not ANNOTATOR_NAME.fullmatch(fold(column))


def _is_text(layout: Layout, column: str) -> bool:
    texts = list(set(layout.table.cells[column][:1000]))
    return any(" " in text for text in texts) and is_prose(texts)


def _label_candidates(layout: Layout) -> list[str]:
    """Return the columns of few values, with those first on which annotators differ."""

    def describes(role: str, column: str) -> bool:
        if role not in layout.roles:
            return False
        keys = layout.table.cells[layout.roles[role]]
        pairs = set(zip(keys, layout.table.cells[column], strict=True))
        return len(pairs) == len(set(keys)) < len(keys)

    def rank(column: str) -> tuple[bool, ...]:
        is_named = has_word(column, frozenset(ROLES["label"]))
        is_other = has_word(column, SUMMARIES, CIRCUMSTANCES, RECORDS)
        return describes("annotator", column), describes("item", column), is_other, not is_named

    few = [name for name in layout.candidates if 1 < len(layout.values(name)) <= _MOST_CATEGORIES]
    ranks = {name: rank(name) for name in few}
    likely = [name for name in few if not any(ranks[name][:3])] or few
    return sorted(likely, key=ranks.__getitem__)[:_MOST_OFFERED]


def _other_scales(layout: Layout) -> list[str]:
    """Return the free columns whose values are not the label's kind of answer."""
    if "label" not in layout.roles or layout.asked.dimensions is not None:
        return []
    labels = layout.values(layout.roles["label"])
    if not 1 < len(labels) <= _MOST_CATEGORIES:
        return []
    scale = {*labels, *map(answer_key, layout.asked.categories or STANCES)}

    def is_other(values: Counter[str]) -> bool:
        shared = sum(values[answer] for answer in scale)
        are_numbers = all(as_number(value) is not None for value in values)
        is_slip = values.total() == 1
        is_apart = not shared or (are_numbers and 2 * shared < values.total())
        return len(values) > _MOST_CATEGORIES or (bool(values) and is_apart and not is_slip)

    return [name for name in layout.candidates if is_other(layout.values(name))]


def _leaving_out(layout: Layout, columns: list[str]) -> ShapeOption:
    """Return the option that reads neither `columns` nor the empty ones as dimensions."""
    unread = [c for c in layout.candidates if c in columns or not any(layout.table.cells[c])]
    if len(unread) == len(layout.candidates) > _MOST_OFFERED:
        return ShapeOption("Only the label holds answers", {"dimensions": []})
    return ShapeOption.ignoring(list(map(layout.table.name_in_file, unread)), layout.asked)

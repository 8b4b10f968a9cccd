"""The parts of the consolidation file, and the mistakes that one of them can hold."""

import unicodedata
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator

from discovery.candidates.ids import RESERVED_IDS
from discovery.codebook.model import Codebook, Example
from discovery.errors import suggestion
from discovery.files.schema import Section, short_for
from discovery.files.yaml import Document, Key
from discovery.names import fold
from discovery.progress import log
from discovery.scale import NOT_ADDRESSED, Phrase

WORDING = ("name", "definition", "favor", "against")

Decision = Annotated[
    Literal["undecided", "keep", "drop", "merge"], BeforeValidator(lambda given: fold(str(given)))
]


class LabelEntry(Section):
    favor: Phrase
    against: Phrase
    answers: dict[str, Phrase] = {}
    same_meaning: bool = False


class Entry(Section):
    id: Phrase
    decision: Decision = "undecided"
    into: str | None = None
    name: str = ""
    definition: str = ""
    favor: str = ""
    against: str = ""
    examples: tuple[Annotated[Example, short_for("text")], ...] = ()
    neighbour: str | None = None
    same_meaning: bool = False

    @property
    def has_blanks(self) -> bool:
        return not all(getattr(self, field).strip() for field in WORDING)


def check_id(document: Document, key: Key, entry: Entry) -> None:
    if fold(entry.id) in RESERVED_IDS:
        document.complain(
            (*key, "id"), f"the id {entry.id!r} is the name of another column. Choose another."
        )
    elif not _is_slug(entry.id):
        document.complain(
            (*key, "id"),
            f"the id {entry.id!r} cannot be a column name. Use letters, digits, _ and -.",
        )


def _is_slug(name: str) -> bool:
    return name[:1].isalnum() and all(
        c in "_-" or unicodedata.category(c)[0] in "LMN" for c in name
    )


def check_wording(document: Document, key: Key, entry: Entry, categories: Sequence[str]) -> None:
    for field in (*WORDING, "examples"):
        check_uncut(document, (*key, field))
    for field in WORDING:
        if not getattr(entry, field).strip():
            what = f"`{field}` pole" if field in ("favor", "against") else f"`{field}`"
            document.complain((*key, field), f"{entry.id!r} is kept, but has no {what}. Write one.")
    if entry.favor and fold(entry.favor) == fold(entry.against):
        document.complain(
            (*key, "against"), f"both poles of {entry.id!r} say the same. Make them opposites."
        )
    answers = [*categories, NOT_ADDRESSED]
    for index, example in enumerate(entry.examples):
        if example.answer is not None and example.answer not in answers:
            document.complain(
                (*key, "examples", index, "answer"),
                f"{example.answer!r} is not an answer. {suggestion(example.answer, answers)}",
            )


def check_uncut(document: Document, key: Key) -> None:
    """`a #tag` is an error. `the # of deaths` may be a comment, so it gets a warning."""
    document.check_uncut(key)
    if (comment := document.comment(key)).startswith("# "):
        log.warning(
            "%s, line %d: %r is taken for a comment. If it is part of the text, put the whole "
            'text in "double quotes".',
            *(document.path, document.line(key), comment),
        )


def check_not_reused(
    document: Document, key: Key, entry: Entry, history: Sequence[Codebook]
) -> None:
    earlier = [d for book in history for d in book.dimensions if d.id == entry.id]
    if not earlier or entry.id in history[-1].questions or entry.same_meaning:
        return
    if all(d.name != entry.name and d.definition != entry.definition for d in earlier):
        document.complain(
            (*key, "id"),
            f"an earlier codebook used the id {entry.id!r} for {earlier[-1].name!r}. Choose a new "
            "id or, if this is the same dimension, add `same_meaning: true`.",
        )


def check_distinct(document: Document, entries: dict[Key, Entry], field: str) -> None:
    first: dict[str, Key] = {}
    for key, entry in entries.items():
        value = getattr(entry, field)
        if value and (other := first.setdefault(fold(value), key)) != key:
            document.complain(
                (*key, field),
                f"duplicate {field} {value!r}, first given on line "
                f"{document.line((*other, field))}. Change one, or merge them.",
            )

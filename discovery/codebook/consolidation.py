"""Read `consolidation.yaml`, which the researcher edits, and report all its mistakes at once."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainValidator, TypeAdapter, ValidationError

from discovery.candidates.ids import RESERVED_IDS
from discovery.codebook.model import Codebook, Example
from discovery.errors import InputError, suggestion
from discovery.files.schema import Section, check, short_for
from discovery.files.stored import FORMAT, check_format
from discovery.files.yaml import Document, Key, read_yaml
from discovery.names import fold
from discovery.progress import log
from discovery.scale import MAX_DIMENSIONS, NOT_ADDRESSED, Phrase

WORDING = ("name", "definition", "favor", "against")
"""The fields that a kept entry must fill in."""

Decision = Annotated[
    Literal["undecided", "keep", "drop", "merge"], BeforeValidator(lambda given: fold(str(given)))
]


def _true_or_version(given: object) -> bool | int:
    try:
        return TypeAdapter(bool).validate_python(given)
    except ValidationError:
        if str(given).isdecimal():
            return int(str(given))
        raise ValueError("must be true, false, or the number of the next version.") from None


SameMeaning = Annotated[bool | int, PlainValidator(_true_or_version)]
"""`true`, or the number of the one codebook version whose rewording keeps the meaning."""


class LabelEntry(Section):
    """The `label` section: the wording of the overall question."""

    favor: Phrase
    against: Phrase
    answers: dict[str, Phrase] = {}
    same_meaning: SameMeaning = False


class Entry(Section):
    """One entry under `dimensions`: a candidate, and the researcher's decision about it."""

    id: Phrase
    decision: Decision = "undecided"
    into: str | None = None
    name: str = ""
    definition: str = ""
    favor: str = ""
    against: str = ""
    examples: tuple[Annotated[Example, short_for("text")], ...] = ()
    neighbour: str | None = None
    same_meaning: SameMeaning = False

    @property
    def has_blanks(self) -> bool:
        """Whether the name, the definition or a pole is still empty."""
        return not all(getattr(self, field).strip() for field in WORDING)


class _Outline(Section):
    """The top-level keys. Their values are checked separately, so one mistake hides no other."""

    format: int = FORMAT
    label: Any
    dimensions: tuple[Any, ...]


@dataclass(frozen=True)
class Consolidation:
    """The decisions in a consolidation file."""

    label: LabelEntry
    kept: list[Entry]
    merged: dict[str, str]
    """Maps the id of each merged entry to the id of the kept entry that it ends up in."""
    undecided: list[str]
    """The ids of the entries that are left out because they are undecided."""
    names: dict[str, str]
    """The name of every entry, by id."""


def read_consolidation(
    path: Path,
    categories: Sequence[str],
    history: Sequence[Codebook] = (),
    accept_top: int | None = None,
) -> Consolidation:
    """Read and check a consolidation file.

    Args:
        path: The file.
        categories: The study's answer categories.
        history: The codebook versions so far, oldest first.
        accept_top: If given, keep undecided entries from the top until this many are kept.

    Returns:
        The researcher's decisions.

    Raises:
        InputError: Lists every mistake in the file, each with its line.
    """
    document = read_yaml(path)
    decisions = check_consolidation(document, categories, history, accept_top)
    document.raise_problems()
    return decisions


def check_consolidation(
    document: Document,
    categories: Sequence[str],
    history: Sequence[Codebook],
    accept_top: int | None = None,
) -> Consolidation:
    """Check a parsed consolidation file, and add its mistakes to `document.problems`.

    Args:
        document: The parsed file.
        categories: The study's answer categories.
        history: The codebook versions so far, oldest first.
        accept_top: If given, keep undecided entries from the top until this many are kept.

    Returns:
        The decisions, as far as they can be read.
    """
    path = document.path
    content = document.content if isinstance(document.content, dict) else {}
    check_format(content.get("format") or FORMAT, path)
    check(document, _Outline, document.content or {})
    label = _read_label(document, content.get("label"), categories)
    given = content.get("dimensions")
    entries, all_valid = _read_entries(document, given if isinstance(given, list) else [])
    kept = _kept_entries(entries, history, accept_top)
    if len(kept) > MAX_DIMENSIONS:
        raise InputError(
            f"{path}: keeps {len(kept):,} dimensions, over the limit of {MAX_DIMENSIONS}. "
            "Merge or drop some."
        )
    for key, entry in kept.items():
        _check_wording(document, key, entry, categories)
        _check_not_reused(document, key, entry, history)
    _check_distinct(document, entries, "id")
    _check_distinct(document, kept, "name")
    merged = _follow_merges(document, entries, {entry.id for entry in kept.values()})
    if all_valid and not kept:
        document.complain(
            ("dimensions",),
            "nothing is kept. Decide with `discovery review`, set `decision: keep` on at least one "
            "dimension, or let --accept-top 3 choose.",
        )
    undecided = [e.id for k, e in entries.items() if e.decision == "undecided" and k not in kept]
    names = {entry.id: entry.name.strip() or entry.id for entry in entries.values()}
    return Consolidation(label, list(kept.values()), merged, undecided, names)


def _read_label(document: Document, given: Any, categories: Sequence[str]) -> LabelEntry:
    label = None if given is None else check(document, LabelEntry, given, ("label",))
    for field in ("favor", "against", "answers"):
        _check_uncut(document, ("label", field))
    for name in label.answers if label else ():
        if name not in categories:
            fix = suggestion(name, categories)
            document.complain(("label", "answers", name), f"{name!r} is not a category. {fix}")
    if label:
        return label
    # Keep whatever poles an invalid label has, so that the review can show them.
    poles = given if isinstance(given, dict) else {}
    return LabelEntry.model_construct(
        favor=str(poles.get("favor") or ""), against=str(poles.get("against") or "")
    )


def _read_entries(document: Document, given: list[Any]) -> tuple[dict[Key, Entry], bool]:
    """Return the entries, and whether all are valid. Of an invalid one, only the id is read."""
    entries, all_valid = {}, True
    for index, content in enumerate(given):
        key: Key = ("dimensions", index)
        entry = check(document, Entry, content, key)
        if entry is None:
            all_valid = False
            if not isinstance(content, dict) or not isinstance(content.get("id"), str):
                continue
            # Its id still counts, so that a merge into it is not reported as a second mistake.
            entry = Entry.model_construct(id=content["id"], decision=None)  # type: ignore[arg-type]
        _check_id(document, key, entry)
        entries[key] = entry
    return entries, all_valid


def _kept_entries(
    entries: dict[Key, Entry], history: Sequence[Codebook], accept_top: int | None
) -> dict[Key, Entry]:
    chosen = [key for key, entry in entries.items() if entry.decision == "keep"]
    undecided = [key for key, entry in entries.items() if entry.decision == "undecided"]
    if accept_top is not None:
        chosen += undecided[: max(0, accept_top - len(chosen))]
        if len(chosen) != accept_top:
            log.warning("--accept-top is %d, but the file leaves %d.", accept_top, len(chosen))
    elif history and history[-1].accept_top:
        # What --accept-top chose for the last version stays chosen.
        chosen += [key for key in undecided if entries[key].id in history[-1].questions]
    return {key: entry for key, entry in entries.items() if key in chosen}


def _follow_merges(document: Document, entries: dict[Key, Entry], kept: set[str]) -> dict[str, str]:
    """Map each merged entry to the kept one at the end of its chain, and report broken chains."""
    by_id = {entry.id: entry for entry in entries.values()}
    merged = {}
    for key, entry in entries.items():
        place = (*key, "into")
        if entry.decision != "merge":
            if entry.into:
                document.complain(place, "`into` needs `decision: merge`. Set that, or remove it.")
            continue
        chain, end = [entry.id], entry
        while end.decision == "merge" and end.into in by_id and chain.count(end.id) < 2:
            end = by_id[end.into]
            chain.append(end.id)
        if not entry.into:
            document.complain((*key, "decision"), "a merge needs a line `into: <id>`. Add it.")
        elif entry.into not in by_id:
            fix = suggestion(entry.into, [name for name in by_id if name != entry.id])
            document.complain(place, f"there is no {entry.into!r} to merge into. {fix}")
        elif chain.count(end.id) > 1:
            document.complain(
                place, f"the merges go in a circle: {' -> '.join(chain)}. Keep one of them."
            )
        elif end.id in kept:
            merged[entry.id] = end.id
        elif end.decision in ("drop", "undecided"):
            document.complain(
                place,
                f"{entry.id!r} is merged into {end.id!r}, which is not kept. "
                "Keep that one, or merge into another.",
            )
    return merged


def _check_id(document: Document, key: Key, entry: Entry) -> None:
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


def _check_wording(document: Document, key: Key, entry: Entry, categories: Sequence[str]) -> None:
    for field in (*WORDING, "examples"):
        _check_uncut(document, (*key, field))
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


def _check_uncut(document: Document, key: Key) -> None:
    """Report a text that `#` cuts short: `a #tag` as an error, `the # of deaths` as a warning."""
    document.check_uncut(key)
    if (comment := document.comment(key)).startswith("# "):
        log.warning(
            "%s, line %d: %r is taken for a comment. If it is part of the text, put the whole "
            'text in "double quotes".',
            document.path,
            document.line(key),
            comment,
        )


def _check_not_reused(
    document: Document, key: Key, entry: Entry, history: Sequence[Codebook]
) -> None:
    """Report an id that an earlier codebook used for a different dimension."""
    earlier = [d for book in history for d in book.dimensions if d.id == entry.id]
    if not earlier or entry.id in history[-1].questions or entry.same_meaning:
        return
    if all(d.name != entry.name and d.definition != entry.definition for d in earlier):
        document.complain(
            (*key, "id"),
            f"an earlier codebook used the id {entry.id!r} for {earlier[-1].name!r}. Choose a new "
            "id or, if this is the same dimension, add `same_meaning: true`.",
        )


def _check_distinct(document: Document, entries: dict[Key, Entry], field: str) -> None:
    first: dict[str, Key] = {}
    for key, entry in entries.items():
        value = getattr(entry, field)
        if not value:
            continue
        other = first.setdefault(fold(value), key)
        if other != key:
            document.complain(
                (*key, field),
                f"duplicate {field} {value!r}, first given on line "
                f"{document.line((*other, field))}. Change one, or merge them.",
            )

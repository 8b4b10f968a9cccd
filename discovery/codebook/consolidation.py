"""Read the file that a person edits, and report all its mistakes together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from discovery.codebook.entries import (
    Entry,
    LabelEntry,
    check_distinct,
    check_id,
    check_not_reused,
    check_uncut,
    check_wording,
)
from discovery.codebook.model import Codebook
from discovery.errors import InputError, suggestion
from discovery.files.schema import Section, check
from discovery.files.stored import FORMAT, check_format
from discovery.files.yaml import Document, Key, read_yaml
from discovery.progress import log
from discovery.scale import MAX_DIMENSIONS


class _Outline(Section):
    """The parts are checked one by one, so that a fault in one hides none in another."""

    format: int = FORMAT
    label: Any
    dimensions: tuple[Any, ...]


@dataclass(frozen=True)
class Consolidation:
    label: LabelEntry
    kept: list[Entry]
    merged: dict[str, str]
    """The id of each merged entry, and of the kept one that it ends up in."""
    undecided: list[str]
    """The ids that are left out for want of a decision."""
    names: dict[str, str]
    """Of every entry, by id."""


def read_consolidation(
    path: Path,
    categories: Sequence[str],
    history: Sequence[Codebook] = (),
    accept_top: int | None = None,
) -> Consolidation:
    """The person's decisions; with `accept_top`, the first undecided entries make up the number."""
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
    """The decisions as far as they can be read. The mistakes are left in the document."""
    path = document.path
    content = document.content if isinstance(document.content, dict) else {}
    check_format(content.get("format") or FORMAT, path)
    check(document, _Outline, document.content or {})
    label = _read_label(document, content.get("label"), categories)
    given = content.get("dimensions")
    entries, all_read = _read_entries(document, given if isinstance(given, list) else [])
    kept = _kept(entries, history, accept_top)
    if len(kept) > MAX_DIMENSIONS:
        raise InputError(
            f"{path}: keeps {len(kept):,} dimensions, over the limit of {MAX_DIMENSIONS}. "
            "Merge or drop some."
        )
    for key, entry in kept.items():
        check_wording(document, key, entry, categories)
        check_not_reused(document, key, entry, history)
    check_distinct(document, entries, "id")
    check_distinct(document, kept, "name")
    merged = _follow_merges(document, entries, {entry.id for entry in kept.values()})
    if all_read and not kept:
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
        check_uncut(document, ("label", field))
    for name in label.answers if label else ():
        if name not in categories:
            mend = suggestion(name, categories)
            document.complain(("label", "answers", name), f"{name!r} is no category. {mend}")
    return label or _unsound_label(given if isinstance(given, dict) else {})


def _unsound_label(given: dict[str, Any]) -> LabelEntry:
    favor, against = (str(given.get(side) or "") for side in ("favor", "against"))
    return LabelEntry.model_construct(favor=favor, against=against)


def _read_entries(document: Document, given: list[Any]) -> tuple[dict[Key, Entry], bool]:
    """The entries, and whether all were sound. One that is not is read as far as it goes."""
    entries, sound = {}, True
    for index, content in enumerate(given):
        key: Key = ("dimensions", index)
        entry = check(document, Entry, content, key)
        if entry is None:
            sound = False
            if not isinstance(content, dict) or not isinstance(content.get("id"), str):
                continue
            # Its id still counts, so that a merge into it is not reported as a second mistake.
            entry = Entry.model_construct(id=content["id"], decision=None)  # type: ignore[arg-type]
        check_id(document, key, entry)
        entries[key] = entry
    return entries, sound


def _kept(
    entries: dict[Key, Entry], history: Sequence[Codebook], accept_top: int | None
) -> dict[Key, Entry]:
    chosen = [key for key, entry in entries.items() if entry.decision == "keep"]
    undecided = [key for key, entry in entries.items() if entry.decision == "undecided"]
    if accept_top is not None:
        chosen += undecided[: max(0, accept_top - len(chosen))]
        if len(chosen) != accept_top:
            log.warning("--accept-top is %d, but the file leaves %d.", accept_top, len(chosen))
    elif history and history[-1].accept_top:
        chosen += [key for key in undecided if entries[key].id in history[-1].questions]
    return {key: entry for key, entry in entries.items() if key in chosen}


def _follow_merges(document: Document, entries: dict[Key, Entry], kept: set[str]) -> dict[str, str]:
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
            mend = suggestion(entry.into, [name for name in by_id if name != entry.id])
            document.complain(place, f"there is no {entry.into!r} to merge into. {mend}")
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

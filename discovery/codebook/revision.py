"""From a person's decisions to the next codebook version, and which earlier answers still hold."""

from collections.abc import Mapping, Sequence

from discovery.codebook.changes import list_changes
from discovery.codebook.consolidation import Consolidation
from discovery.codebook.entries import Entry
from discovery.codebook.examples import traced
from discovery.codebook.model import Codebook, Dimension, Label
from discovery.corpus.texts import Text, canonical
from discovery.progress import log
from discovery.scale import LABEL, Scale


def next_codebook(
    decisions: Consolidation,
    target: str,
    scale: Scale,
    history: Sequence[Codebook],
    texts: Mapping[str, Text] | None = None,
) -> Codebook:
    """The version after `history`, or its newest one if the decisions change nothing."""
    version = len(history) + 1
    # No answer carries over from a version that offered other answers.
    comparable = [
        book
        for book in reversed(history)
        if {*book.categories} == {*scale.categories} and _has_same_sides(book.scale, scale)
    ]
    by_machine = any(entry.decision == "undecided" for entry in decisions.kept)
    codebook = Codebook(
        version=version,
        target=target,
        categories=scale.categories,
        ordered=scale.ordered,
        poles=scale.poles,
        label=_label(decisions, target, comparable, version),
        dimensions=tuple(
            _dimension(e, decisions, comparable, version, texts or {}) for e in decisions.kept
        ),
        accept_top=len(decisions.kept) if by_machine else None,
    )
    if not history:
        return codebook
    last = history[-1]
    as_then: dict[str, object] = {"version": last.version, "changes": last.changes}
    if all(d.includes is None for d in last.dimensions):
        guessed = {d.id: d.neighbour for d in last.dimensions}  # release 1.0.0 gave each one
        as_then["dimensions"] = tuple(
            d.model_copy(update={"includes": None, "neighbour": d.neighbour or guessed.get(d.id)})
            for d in codebook.dimensions
        )
    if codebook.model_copy(update=as_then) == last:
        return last
    return codebook.model_copy(update={"changes": list_changes(last, codebook, decisions.merged)})


def _has_same_sides(old: Scale, new: Scale) -> bool:
    """Steps keep their answers when they are declared ordered, even if that gives them poles."""
    if not new.ordered:
        return old.poles == new.poles
    return all(sign in (0, new.signs[name]) for name, sign in old.signs.items())


def _label(
    decisions: Consolidation, target: str, newest_first: Sequence[Codebook], version: int
) -> Label:
    entry = decisions.label
    same = (
        book.label.meaning
        for book in newest_first
        if entry.same_meaning
        or (book.target, book.label.favor, book.label.against, book.label.answers)
        == (target, canonical(entry.favor), canonical(entry.against), entry.answers)
    )
    return Label(
        favor=canonical(entry.favor),
        against=canonical(entry.against),
        answers=entry.answers,
        meaning=next(same, f"{LABEL}@{version}"),
    )


def _dimension(
    entry: Entry,
    decisions: Consolidation,
    newest_first: Sequence[Codebook],
    version: int,
    texts: Mapping[str, Text],
) -> Dimension:
    earlier = _same_dimension(entry, decisions, newest_first)
    last = {d.id: d for d in newest_first[0].dimensions} if newest_first else {}
    absorbed = [d.meaning for d in last.values() if decisions.merged.get(d.id) == entry.id]
    meaning = f"{entry.id}@{version}"
    parts: tuple[str, ...] = ()
    if earlier and not absorbed:
        meaning, parts = earlier.meaning, earlier.merged_from
    elif earlier:
        parts = (earlier.meaning, *absorbed)
    elif entry.id not in last and (len(absorbed) > 1 or entry.same_meaning):
        parts = tuple(absorbed)
    definition, favor, against = _wording(entry)
    taken_in = (name for name, heir in decisions.merged.items() if heir == entry.id)
    # An example keeps what it was traced to, so that drawing more texts makes no new version.
    shown = {e.model_copy(update={"item": None}): e for d in last.values() for e in d.examples}
    return Dimension(
        id=entry.id,
        name=canonical(entry.name),
        definition=definition,
        favor=favor,
        against=against,
        examples=tuple(shown.get(e) or traced(e, texts) for e in entry.examples),
        includes=tuple(canonical(decisions.names[name]) for name in taken_in),
        neighbour=_neighbour(entry, decisions),
        meaning=meaning,
        merged_from=parts,
        same_meaning=entry.same_meaning,
    )


def _same_dimension(
    entry: Entry, decisions: Consolidation, newest_first: Sequence[Codebook]
) -> Dimension | None:
    """The newest earlier dimension that asked the same: in the same words, or declared so."""
    others = {other.id for other in decisions.kept} - {entry.id}
    for earlier in (d for book in newest_first for d in book.dimensions):
        origins = {earlier.id, *(meaning.rpartition("@")[0] for meaning in earlier.merged_from)}
        if origins & others or earlier.id in decisions.merged:
            continue  # it is another entry, or a merge that has been undone
        if _wording(earlier) == _wording(entry):
            return earlier
        if earlier.id == entry.id and entry.same_meaning:
            if earlier.same_meaning:
                log.warning(
                    "%r is reworded again, and still has `same_meaning: true` from last time, so "
                    "its answers stay valid. Remove that line if the meaning has changed.",
                    entry.id,
                )
            return earlier
    return None


def _wording(dimension: Entry | Dimension) -> tuple[str, str, str]:
    return canonical(dimension.definition), canonical(dimension.favor), canonical(dimension.against)


def _neighbour(entry: Entry, decisions: Consolidation) -> str | None:
    """The entry's `neighbour`, if that is kept as a dimension of its own."""
    named = decisions.merged.get(entry.neighbour or "", entry.neighbour)
    return named if named in {other.id for other in decisions.kept} - {entry.id} else None

"""Build the next codebook version, and decide which questions keep their earlier meaning."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from discovery.codebook.changes import list_changes
from discovery.codebook.consolidation import Consolidation, Entry, LabelEntry
from discovery.codebook.model import Codebook, Dimension, Example, Label, Question
from discovery.corpus.texts import Text, canonical
from discovery.progress import log
from discovery.scale import LABEL, Scale

# For finding the text that an example was copied from.
_MIN_EXCERPT_LETTERS = 25
_MIN_SIMILARITY = 0.9


def next_codebook(
    decisions: Consolidation,
    target: str,
    scale: Scale,
    history: Sequence[Codebook],
    texts: Mapping[str, Text] | None = None,
) -> Codebook:
    """Build the codebook version that follows from the researcher's decisions.

    Args:
        decisions: The checked consolidation file.
        target: What the texts take a stance on.
        scale: The answer categories.
        history: The codebook versions so far, oldest first.
        texts: The study's texts by item id, to find those that the examples were copied from.

    Returns:
        The new version with its list of changes, or the last of `history` if nothing changed.
    """
    version = len(history) + 1
    # No answer carries over from a version that offered other answers.
    comparable = [
        book
        for book in reversed(history)
        if set(book.categories) == set(scale.categories) and _has_same_sides(book.scale, scale)
    ]
    used_accept_top = any(entry.decision == "undecided" for entry in decisions.kept)
    codebook = Codebook(
        version=version,
        target=target,
        categories=scale.categories,
        ordered=scale.ordered,
        off_scale=scale.off_scale,
        poles=scale.poles,
        label=_label(decisions.label, target, comparable, history),
        dimensions=tuple(
            _dimension(e, decisions, comparable, history, texts or {}) for e in decisions.kept
        ),
        accept_top=len(decisions.kept) if used_accept_top else None,
    )
    if not history:
        return codebook
    last = history[-1]
    if _is_unchanged(last, codebook):
        return last
    return codebook.model_copy(update={"changes": list_changes(last, codebook, decisions.merged)})


def _is_unchanged(old: Codebook, new: Codebook) -> bool:
    """Whether two codebooks differ only in their version number and list of changes."""
    ignored: dict[str, object] = {"version": old.version, "changes": old.changes}
    old, new = _undeclared(old), _undeclared(new)
    if all(d.includes is None for d in old.dimensions):
        # Release 1.0.0 recorded no `includes`, and guessed a neighbour for every dimension.
        guessed = {d.id: d.neighbour for d in old.dimensions}
        ignored["dimensions"] = tuple(
            d.model_copy(update={"includes": None, "neighbour": d.neighbour or guessed.get(d.id)})
            for d in new.dimensions
        )
    return new.model_copy(update=ignored) == old


def _undeclared(book: Codebook) -> Codebook:
    """Return `book` without `same_meaning`, since adding or removing that line changes nothing."""
    label, *dimensions = (
        question.model_copy(update={"same_meaning": False}) for question in book.questions.values()
    )
    return book.model_copy(update={"label": label, "dimensions": tuple(dimensions)})


def declares_same_meaning(entry: Entry | LabelEntry, history: Sequence[Codebook]) -> bool:
    """Return whether the `same_meaning` of `entry` holds for the version after `history`.

    A number holds for that version. `true` holds unless it is left over from an earlier one.
    """
    if entry.same_meaning is not True:
        return entry.same_meaning == len(history) + 1
    if isinstance(entry, Entry):
        earlier = [d for book in history for d in book.dimensions if d.id == entry.id]
        return not (earlier and earlier[-1].same_meaning)
    # Earlier releases did not record it for the label, but two wordings of one meaning show it.
    same = [book for book in history if book.label.meaning == history[-1].label.meaning]
    is_reworded = any(_label_wording(book) != _label_wording(same[0]) for book in same)
    return not (is_reworded or (same and same[-1].label.same_meaning))


def _keeps_meaning(
    entry: Entry | LabelEntry, earlier: Question, history: Sequence[Codebook]
) -> bool:
    """Whether a reworded entry is declared to mean the same as `earlier`, and may be."""
    name = f"“{entry.name}”" if isinstance(entry, Entry) else "The overall label"
    if not declares_same_meaning(entry, history):
        if entry.same_meaning is True:
            log.warning(
                "%s has a new meaning: its `same_meaning: true` held for an earlier version only. "
                "If this rewording keeps the meaning too, write `same_meaning: %d`.",
                name,
                len(history) + 1,
            )
        return False
    if earlier.is_swapped_in(entry.favor, entry.against):
        log.warning(
            "%s has a new meaning in spite of `same_meaning`: its poles are swapped, so each "
            "earlier answer would stand for the opposite claim. Swap them back to keep those.",
            name,
        )
        return False
    return True


def _has_line(entry: Entry | LabelEntry, version: int) -> bool:
    """Whether `version` records a `same_meaning`. A leftover `true` counts, so it stays used up."""
    return entry.same_meaning is True or entry.same_meaning == version


def _has_same_sides(old: Scale, new: Scale) -> bool:
    """Whether no category has changed sides. On an ordered scale, a category may gain a side."""
    if not new.ordered:
        return old.poles == new.poles
    return all(old.signs[name] in (0, new.signs[name]) for name in new.on_scale)


def _label(
    entry: LabelEntry, target: str, newest_first: Sequence[Codebook], history: Sequence[Codebook]
) -> Label:
    version = len(history) + 1
    favor, against = canonical(entry.favor), canonical(entry.against)
    meaning = f"{LABEL}@{version}"
    for book in newest_first:
        is_same = _label_wording(book) == (target, favor, against, entry.answers)
        if is_same or (book is newest_first[0] and _keeps_meaning(entry, book.label, history)):
            meaning = book.label.meaning
            break
    return Label(
        favor=favor,
        against=against,
        answers=entry.answers,
        meaning=meaning,
        same_meaning=_has_line(entry, version),
    )


def _label_wording(book: Codebook) -> tuple[object, ...]:
    return book.target, book.label.favor, book.label.against, book.label.answers


def _dimension(
    entry: Entry,
    decisions: Consolidation,
    newest_first: Sequence[Codebook],
    history: Sequence[Codebook],
    texts: Mapping[str, Text],
) -> Dimension:
    version = len(history) + 1
    earlier = _same_dimension(entry, decisions, newest_first, history)
    last = {d.id: d for d in newest_first[0].dimensions} if newest_first else {}
    absorbed = [d for d in last.values() if decisions.merged.get(d.id) == entry.id]
    meaning = f"{entry.id}@{version}"
    merged_from: tuple[str, ...] = ()
    if earlier and not absorbed:  # the same question as before
        meaning, merged_from = earlier.meaning, earlier.merged_from
    elif earlier:  # an earlier question that takes in others
        merged_from = (earlier.meaning, *(d.meaning for d in absorbed))
    elif entry.id not in last and (
        len(absorbed) > 1 or (absorbed and _keeps_meaning(entry, absorbed[0], history))
    ):
        merged_from = tuple(d.meaning for d in absorbed)  # a new entry replaces earlier questions
    definition, favor, against = _wording(entry)
    merged_ids = [source for source, into in decisions.merged.items() if into == entry.id]
    # An example keeps the source found earlier, or drawing more texts could make a new version.
    shown = {e.model_copy(update={"item": None}): e for d in last.values() for e in d.examples}
    return Dimension(
        id=entry.id,
        name=canonical(entry.name),
        definition=definition,
        favor=favor,
        against=against,
        examples=tuple(shown.get(e) or _with_source(e, texts) for e in entry.examples),
        includes=tuple(canonical(decisions.names[source]) for source in merged_ids),
        neighbour=_neighbour(entry, decisions),
        meaning=meaning,
        merged_from=merged_from,
        same_meaning=_has_line(entry, version),
    )


def _same_dimension(
    entry: Entry,
    decisions: Consolidation,
    newest_first: Sequence[Codebook],
    history: Sequence[Codebook],
) -> Dimension | None:
    """Find the newest earlier dimension with the entry's wording, or declared to mean the same."""
    others = {other.id for other in decisions.kept} - {entry.id}
    is_newest = True
    for earlier in (d for book in newest_first for d in book.dimensions):
        origins = {earlier.id, *(meaning.rpartition("@")[0] for meaning in earlier.merged_from)}
        if origins & others or earlier.id in decisions.merged:
            continue  # it is another entry, or a merge that has been undone
        if _wording(earlier) == _wording(entry):
            return earlier
        if earlier.id == entry.id:
            if is_newest and _keeps_meaning(entry, earlier, history):
                return earlier
            is_newest = False
    return None


def _wording(dimension: Entry | Dimension) -> tuple[str, str, str]:
    return canonical(dimension.definition), canonical(dimension.favor), canonical(dimension.against)


def _neighbour(entry: Entry, decisions: Consolidation) -> str | None:
    """Return the id of the entry's neighbour after merges, if that is another kept dimension."""
    named = decisions.merged.get(entry.neighbour or "", entry.neighbour)
    return named if named in {other.id for other in decisions.kept} - {entry.id} else None


def _with_source(example: Example, texts: Mapping[str, Text]) -> Example:
    """Set `item` on an example that is an excerpt or a near copy of one of the study's texts.

    Annotators have in effect been shown that text's answer, so it must not be scored.
    """
    letters = _letters(example.text)
    if example.item or example.text_id in texts or not letters:
        return example
    context = canonical(example.context)
    items = {
        _letters(text.text): item
        for item, text in texts.items()
        if context in ("", canonical(text.context))
    }
    matches = []
    if len(letters) >= _MIN_EXCERPT_LETTERS:
        matches = [text for text in items if letters in text]
    if len(matches) != 1:
        numbers = re.findall(r"\d+", letters)
        same_numbers = (text for text in items if re.findall(r"\d+", text) == numbers)
        matches = get_close_matches(letters, same_numbers, n=1, cutoff=_MIN_SIMILARITY)
    return example.model_copy(update={"item": items[matches[0]]}) if matches else example


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()

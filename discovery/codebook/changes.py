"""Describe the differences between two codebook versions, for researchers and annotators."""

from collections.abc import Iterator, Mapping

from discovery.codebook.model import Change, Codebook, Dimension
from discovery.scale import LABEL


def list_changes(old: Codebook, new: Codebook, merged: Mapping[str, str]) -> tuple[Change, ...]:
    """List what changed from one codebook version to the next.

    Args:
        old: The earlier version.
        new: The later version.
        merged: Maps the id of each merged entry to the id of the dimension that took it in.

    Returns:
        The changes to the label, then those to each dimension, then the dropped dimensions.
    """
    changes = list(_label_changes(old, new))
    continued = set(merged)
    for dimension in new.dimensions:
        before = next(
            (d for d in old.dimensions if d.id == dimension.id or d.meaning == dimension.meaning),
            None,
        )
        absorbed = [d for d in old.dimensions if merged.get(d.id) == dimension.id]
        changes.extend(_dimension_changes(before, dimension, absorbed))
        continued.add(before.id if before else dimension.id)
    changes.extend(
        Change(question=d.id, kind="dropped", description=f"“{d.name}” is no longer asked.")
        for d in old.dimensions
        if d.id not in continued
    )
    return tuple(changes)


def _label_changes(old: Codebook, new: Codebook) -> Iterator[Change]:
    if set(old.categories) != set(new.categories):
        description = f"The answers are now: {', '.join(new.categories)}."
        yield Change(question=LABEL, kind="redefined", description=description)
    elif old.label.meaning != new.label.meaning:
        description = "The overall question has a new meaning."
        yield Change(question=LABEL, kind="redefined", description=description)
    elif old.ordered != new.ordered:
        description = f"The answers are {'now' if new.ordered else 'no longer'} steps on a scale."
        yield Change(question=LABEL, kind="reworded", description=description)
    elif old.scale.on_scale != new.scale.on_scale and new.ordered:
        description = f"The steps of the scale are now: {', '.join(new.scale.on_scale)}."
        yield Change(question=LABEL, kind="reworded", description=description)
    elif (old.label, old.target) != (new.label, new.target):
        description = "The overall question is reworded, and means the same."
        yield Change(question=LABEL, kind="reworded", description=description)


def _dimension_changes(
    old: Dimension | None, new: Dimension, absorbed: list[Dimension]
) -> Iterator[Change]:
    def change(kind: str, sentence: str) -> Change:
        description = f"“{new.name}” {sentence}."
        return Change.model_validate({"question": new.id, "kind": kind, "description": description})

    if absorbed:
        yield change("merged", "now takes in " + " and ".join(f"“{d.name}”" for d in absorbed))
    if old is None:
        yield change("added", "is new")
        return
    if old.meaning not in (new.meaning, *new.merged_from):
        yield change("redefined", "has a new meaning")
    elif (old.definition, old.favor, old.against) != (new.definition, new.favor, new.against):
        yield change("reworded", "is reworded, and means the same")
    if not absorbed and old.includes is not None and old.includes != new.includes:
        covered = " and ".join(f"“{name}”" for name in new.includes or ())
        yield change("edited", f"now also covers {covered}" if covered else "covers nothing else")
    if old.name != new.name:
        yield change("edited", f"was called “{old.name}”")
    if old.id != new.id:
        yield change("edited", f"has moved from the column {old.id} to {new.id}")
    if old.examples != new.examples:
        yield change("edited", "has other examples")

"""A candidate's words: the checks that a draft must pass, and the template that replaces it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Draft:
    name: str
    definition: str
    favor: str
    against: str
    notes: tuple[str, ...] = ()


def draft_faults(draft: Draft, target: str, taken: Sequence[str] = ()) -> list[str]:
    """What is wrong with a draft, in words for the reviewer. `taken` are the other names."""
    faults = []
    if draft.name.casefold() in {name.casefold() for name in (target, *taken)}:
        faults.append("its name is the target or another candidate's")
    if draft.favor == draft.against:
        faults.append("its poles are the same")
    return faults


def plain_draft(name: str, target: str, phrases: Sequence[str] = ()) -> Draft:
    """Wording that is dull but cannot point the wrong way."""
    return Draft(
        name=name,
        definition=f"What the text says about {name}.",
        favor=f"What it says about {name} speaks for “{target}”.",
        against=f"What it says about {name} speaks against “{target}”.",
        notes=("The poles are a plain template. Reword them before annotating.",),
    )

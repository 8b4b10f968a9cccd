"""Give each group a name, a definition and two poles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from discovery.candidates.drafts import Draft, draft_faults, plain_draft
from discovery.candidates.naming import name_groups
from discovery.candidates.poles import PolePair, draft_poles
from discovery.candidates.space import Group, IssueSpace
from discovery.models.protocols import Chat


def describe(
    space: IssueSpace,
    groups: Sequence[Group],
    chat: Chat | None = None,
    prompts: Mapping[str, Path] | None = None,
) -> dict[Group, Draft]:
    """A draft for each group, doubles having been merged. Without a `chat`, all are templates."""
    names = name_groups(space, groups)
    poles: Sequence[PolePair | None] = [None] * len(names)
    if chat and names:
        poles = draft_poles(space.target, list(names.values()), chat, prompts)
    return {
        group: _draft(space.target, group, name, pair)
        for (group, name), pair in zip(names.items(), poles, strict=True)
    }


def _draft(target: str, group: Group, name: str, poles: PolePair | None) -> Draft:
    plain = plain_draft(name, target, group.phrases)
    if poles is None:
        return plain
    drafted = replace(plain, favor=poles.favor, against=poles.against, notes=())
    return plain if draft_faults(drafted, target) else drafted

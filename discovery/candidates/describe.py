"""Give each group a name, a definition and two poles."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from discovery.candidates.drafts import Draft, plain_draft
from discovery.candidates.naming import name_groups
from discovery.candidates.space import Group, IssueSpace
from discovery.models.protocols import Chat


def describe(
    space: IssueSpace,
    groups: Sequence[Group],
    chat: Chat | None = None,
    prompts: Mapping[str, Path] | None = None,
) -> dict[Group, Draft]:
    """A draft for each group that has a name of its own. Without a `chat`, all are templates."""
    return {
        group: plain_draft(name, space.target, group.phrases)
        for group, name in zip(groups, name_groups(space, groups), strict=True)
        if name
    }

"""Give each group a name, a definition and two poles."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from discovery.candidates.drafts import Draft, plain_draft
from discovery.candidates.grouping import Group, IssueSpace
from discovery.models.protocols import Chat


def describe(
    space: IssueSpace,
    groups: Sequence[Group],
    chat: Chat | None = None,
    prompts: Mapping[str, Path] | None = None,
) -> list[Draft]:
    """One draft for each group. Without a `chat`, all are plain templates."""
    return [plain_draft(group.phrases[0], space.target, group.phrases) for group in groups]

"""From mentions to ranked candidates."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from discovery.candidates.describe import describe
from discovery.candidates.grouping import find_groups
from discovery.candidates.measure import measure
from discovery.candidates.records import Discovery, Mention
from discovery.candidates.space import IssueSpace
from discovery.corpus.texts import Text
from discovery.models.protocols import Chat, Embedder


def discover(
    target: str,
    texts: Sequence[Text],
    mentions: Sequence[Mention],
    *,
    embedder: Embedder,
    chat: Chat | None = None,
    count: int = 8,
    seed: int = 0,
    prompts: Mapping[str, Path] | None = None,
) -> Discovery:
    """At most `count` candidates, best first. The same input gives the same result."""
    space = IssueSpace(target, texts, mentions, embedder)
    groups = find_groups(space, count, seed)
    drafts = describe(space, groups, chat, prompts)
    return measure(space, list(drafts), list(drafts.values()), seed)

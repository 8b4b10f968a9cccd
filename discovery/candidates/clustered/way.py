"""Cluster the issues, name each cluster with its own phrases, and word it if the model can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from discovery.candidates.clustered.naming import name_groups
from discovery.candidates.drafts import Draft, plain_draft
from discovery.candidates.grouping import find_groups, group_around
from discovery.candidates.phrases import read_mention
from discovery.candidates.records import Mention
from discovery.candidates.space import Group, IssueSpace
from discovery.candidates.strategy import DiscoverySettings, ExtractedSample, Proposals
from discovery.candidates.way import Finding, as_proposals
from discovery.candidates.wording import Topic, Writer
from discovery.corpus.texts import Text
from discovery.models.asking import replies_to
from discovery.models.protocols import Chat, Request
from discovery.reading.reader import Reader
from discovery.reading.words import readable

_MAX_TOKENS = 16


@dataclass(frozen=True)
class ClusteredWay:
    brief: DiscoverySettings
    writes_poles: bool
    """False for a model that is too small to: every other pair of its poles would be wrong."""

    further_calls: ClassVar[str] = "at most a few short calls to word each candidate"

    def requests(self, texts: Sequence[Text]) -> list[Request]:
        prompt, target = self.brief.prompt("extract"), self.brief.target
        return [
            Request(prompt.messages(target=target, text=readable(text.text)), _MAX_TOKENS, ("\n",))
            for text in texts
        ]

    def extract(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        requests = self.requests(texts)
        replies = replies_to(chat, requests, "Reading the texts")
        return [read_mention(text, requests[n], replies[n]) for n, text in enumerate(texts)]

    def extract_again(self, texts: Sequence[Text], failed: set[str], chat: Chat) -> list[Mention]:
        return self.extract([text for text in texts if text.item in failed], chat)

    def propose(self, sample: ExtractedSample, chat: Chat, reader: Reader) -> Proposals:
        space = IssueSpace(self.brief.target, sample.texts, sample.mentions, sample.load_embedder())
        brief = self.brief
        own = [(Topic.of(d), group_around(space, d.name), None) for d in brief.dimensions]
        groups = find_groups(space, brief.count, brief.seed)
        named = name_groups(space, [g for g in groups if not any(g.repeats(o) for _, o, _ in own)])
        clusters = [(Topic(name, readable(g.texts[0].text)), g) for g, name in named.items()]
        parts = [*((topic, group) for topic, group, _ in own), *clusters]
        drafts = self._drafts(space, dict(parts), chat)
        found = [
            Finding(draft, [text.item for text in group.texts], group.phrases, topic.origin)
            for (topic, group), draft in zip(parts, drafts, strict=True)
        ]
        return as_proposals(found, sample)

    def _drafts(self, space: IssueSpace, groups: Mapping[Topic, Group], chat: Chat) -> list[Draft]:
        if self.writes_poles:
            return Writer(self.brief, space, chat).drafts(list(groups))
        return [
            topic.with_own_words(plain_draft(topic.name, space.target, group.phrases))
            for topic, group in groups.items()
        ]

"""Shortlist the issues, word each, ask the texts about its poles, and keep what they bear out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from discovery.candidates.checked import reasons
from discovery.candidates.checked.generality import with_general_marked
from discovery.candidates.checked.selection import Selection
from discovery.candidates.checked.shortlist import shortlist
from discovery.candidates.language import language_of
from discovery.candidates.placing import findings_of, place
from discovery.candidates.records import Mention
from discovery.candidates.space import IssueSpace
from discovery.candidates.strategy import DiscoverySettings, ExtractedSample, Proposals
from discovery.candidates.way import as_proposals
from discovery.candidates.wording import Topic, Writer
from discovery.corpus.texts import Text
from discovery.models.protocols import Chat, Request
from discovery.reading.reader import Reader

# More issues are checked than are wanted, since some prove rare or double.
_CHECKED_PER_CANDIDATE = 1.5


@dataclass(frozen=True)
class CheckedWay:
    brief: DiscoverySettings

    further_calls: ClassVar[str] = (
        "calls to word each issue, and about 10 a text to check the poles"
    )

    def requests(self, texts: Sequence[Text]) -> list[Request]:
        return reasons.reason_requests(self.brief, texts, language="")

    def extract(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        return self.extract_again(texts, {text.item for text in texts}, chat)

    def extract_again(self, texts: Sequence[Text], failed: set[str], chat: Chat) -> list[Mention]:
        language = language_of(texts, self.brief, chat)
        return reasons.extract(self.brief, [t for t in texts if t.item in failed], language, chat)

    def propose(self, sample: ExtractedSample, chat: Chat, reader: Reader) -> Proposals:
        space = IssueSpace(self.brief.target, sample.texts, sample.mentions, sample.load_embedder())
        brief, writer = self.brief, Writer(self.brief, space, chat)
        topics = [*map(Topic.of, brief.dimensions), *self._shortlist(space, chat)]
        disputes = with_general_marked(brief, writer.disputes(topics), chat)
        placements = place(brief, space, topics, disputes, chat)
        selection = Selection(space, placements, brief.count)
        found = findings_of([placements[number] for number in selection.chosen], writer)
        return as_proposals(found, sample)

    def _shortlist(self, space: IssueSpace, chat: Chat) -> list[Topic]:
        brief = self.brief
        proposals = reasons.propose(brief, language_of(space.texts, brief, chat), chat)
        size = round(_CHECKED_PER_CANDIDATE * brief.count)
        said = {issue.phrase for issue in space.issues}
        return [
            Topic(name, space.example_of(name), origin=None if name in said else "target")
            for name in shortlist(space, proposals, [own.name for own in brief.dimensions], size)
        ]

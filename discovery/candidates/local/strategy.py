"""The steps of discovery with a small model.

It names each text's issues, embeddings cluster those, and the clusters that cover most texts are
worded. A tiny model differs only in that its dimensions get template poles.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from discovery.candidates.coverage import read_covers
from discovery.candidates.drafts import Draft
from discovery.candidates.local import extract
from discovery.candidates.local.clusters import find_groups, group_around
from discovery.candidates.local.naming import name_groups
from discovery.candidates.local.poles import Dispute, PoleWriter, Topic
from discovery.candidates.local.selection import best_worded, relevance, shortlist
from discovery.candidates.local.space import Group, IssueSpace
from discovery.candidates.phrases import phrase_fault
from discovery.candidates.records import Mention
from discovery.candidates.strategy import (
    DiscoverySettings,
    ExtractedSample,
    IssueKey,
    Proposals,
    ProposedDimension,
)
from discovery.corpus.texts import Text
from discovery.models.protocols import Chat, Request
from discovery.names import fold
from discovery.progress import working
from discovery.reading.nearness import Meanings, Nearness
from discovery.reading.reader import Reader
from discovery.reading.words import looks_english, readable

# More issues are worded than are wanted, since some prove to be repeats, or rare.
_SPARE = 3
_FEWEST_TEXTS = 2
_ENGLISH_ONLY = (
    "The texts do not look like English, which is all that the embedding model knows. Take "
    "`embedding_model` out of the config, and a multilingual one is used."
)


@dataclass(frozen=True)
class LocalStrategy:
    """Discovery with a model that gets one text, or one issue, in each call.

    Attributes:
        settings: What the config asks of discovery.
        writes_poles: False for a model that is too small to write poles.
        asks_for_reasons: Whether the extracting model can also tell a text that gives no reason.
    """

    settings: DiscoverySettings
    writes_poles: bool
    asks_for_reasons: bool = False

    @property
    def further_calls(self) -> str:
        """The calls beyond `requests`, in words for a dry run."""
        return "a few short calls to word each candidate, and those that read the texts against it"

    def requests(self, texts: Sequence[Text]) -> list[Request]:
        """Return the calls that `extract` makes for `texts`, if these are in English."""
        return [request for text in texts for request in self._calls(text, language="")]

    def extract(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        """Return one mention for each of `texts`, in their order."""
        return self.extract_again(texts, {text.item for text in texts}, chat)

    def extract_again(self, texts: Sequence[Text], failed: set[str], chat: Chat) -> list[Mention]:
        """Return new mentions for those of `texts` whose items have `failed`."""
        language = extract.language_of(texts, self.settings, chat) if self.asks_for_reasons else ""
        asked = [text for text in texts if text.item in failed]
        return extract.extract(asked, [self._calls(text, language) for text in asked], chat)

    def propose(self, sample: ExtractedSample, chat: Chat, reader: Reader) -> Proposals:
        """Return dimensions for `sample`, those that most texts address first."""
        settings, writer = self.settings, None
        with working("Grouping the issues"):
            meanings = Meanings(settings.target, sample.load_embedder())
            space = IssueSpace(sample.texts, sample.mentions, meanings)
            groups = self._topics_of_texts(space)
        if self.writes_poles and groups:
            language = extract.language_of(sample.texts, settings, chat)
            writer = PoleWriter(settings, meanings, chat, language)
            groups |= self._expected_topics(space, groups, writer)
        options, dropped = self._options(groups, space, writer)
        drafts, unplaced = self._fill_places(options, writer, reader, sample.texts)
        dropped |= unplaced
        issues = _issues_by_topic(space, {topic: groups[topic] for topic in drafts})
        left_out: dict[IssueKey, str] = {}
        for topic, lost in _issues_by_topic(space, {t: groups[t] for t in dropped}).items():
            left_out |= dict.fromkeys(lost, f"It went into “{topic.name}”, {dropped[topic]}.")
        dimensions = [ProposedDimension(drafts[t], issues[t], t.origin) for t in drafts]
        is_understood = looks_english(space.plain_texts) or meanings.is_multilingual()
        return Proposals(dimensions, left_out, [] if is_understood else [_ENGLISH_ONLY])

    def _calls(self, text: Text, language: str) -> list[Request]:
        if self.asks_for_reasons:
            return extract.reason_requests(self.settings, text, language)
        return extract.issue_requests(self.settings, text)

    def _topics_of_texts(self, space: IssueSpace) -> dict[Topic, Group]:
        """Return the config's dimensions and the clusters of issues, each with its group."""
        settings = self.settings
        topics = {Topic.of(own): group_around(space, own.name) for own in settings.dimensions}
        clusters = find_groups(space, settings.count + _SPARE, settings.seed)
        new = [each for each in clusters if not any(map(each.repeats, topics.values()))]
        for group, name in name_groups(space, new).items():
            topics[Topic(name, readable(group.texts[0].text), group.phrases)] = group
        return topics

    def _expected_topics(
        self, space: IssueSpace, known: Mapping[Topic, Group], writer: PoleWriter
    ) -> dict[Topic, Group]:
        """Return the issues that the model expects. The texts' own phrases can miss a plain one."""
        if self.settings.kept:  # it would expect the very issues that are kept
            return {}
        topics, taken = {}, {fold(topic.name) for topic in known}
        for name in extract.expected_issues(self.settings, writer.language, writer.chat):
            if fold(name) not in taken and not phrase_fault(name, space.target):
                taken.add(fold(name))
                topics[Topic(name, origin="target")] = group_around(space, name)
        return topics

    def _options(
        self, groups: Mapping[Topic, Group], space: IssueSpace, writer: PoleWriter | None
    ) -> tuple[dict[Topic, Dispute | None], dict[Topic, str]]:
        """Return the topics of `groups` that may take a place, in turn, and why any was dropped."""
        count, texts = self.settings.count, [text.text for text in space.texts]
        nearness = Nearness(space.meanings, texts)
        if writer is None:
            return dict.fromkeys(shortlist(groups, {}, nearness, count)), {}
        weights = relevance(list(groups), self.settings, writer.chat)
        disputes = writer.disputes(shortlist(groups, weights, nearness, count + _SPARE))
        best = best_worded(disputes, nearness, count)
        dropped = {
            topic: "which repeats a candidate or found no place"
            if dispute
            else "for which the model wrote no usable poles"
            for topic, dispute in disputes.items()
            if topic not in best
        }
        return best, dropped

    def _fill_places(
        self,
        options: Mapping[Topic, Dispute | None],
        writer: PoleWriter | None,
        reader: Reader,
        texts: Sequence[Text],
    ) -> tuple[dict[Topic, Draft], dict[Topic, str]]:
        """Read `texts` against the first `options`. One that too few address gives way to the next.

        Returns:
            The drafts that have a place, the config's own first and then by their number of texts,
                and why each other topic has none.
        """
        places = self.settings.count + len([topic for topic in options if topic.own])
        waiting = iter(options)
        drafts: dict[Topic, Draft] = {}
        counts: dict[Topic, int] = {}
        unplaced: dict[Topic, str] = {}
        while topics := list(islice(waiting, places - len(drafts))):
            new = [topic.template(self.settings.target) for topic in topics]
            if writer:
                new = writer.drafts({topic: options[topic] for topic in topics})
            covers = read_covers(reader, texts, [draft.wording for draft in new])
            for topic, draft, cover in zip(topics, new, covers, strict=True):
                counts[topic] = len(cover.items) + cover.failed
                if topic.own or counts[topic] >= _FEWEST_TEXTS:
                    drafts[topic] = draft
                else:
                    unplaced[topic] = "which too few texts turned out to address"
        unplaced |= dict.fromkeys(waiting, "which found no place")
        order = sorted(drafts, key=lambda topic: -math.inf if topic.own else -counts[topic])
        return {topic: drafts[topic] for topic in order}, unplaced


def _issues_by_topic(
    space: IssueSpace, groups: Mapping[Topic, Group]
) -> dict[Topic, list[IssueKey]]:
    """Give each issue to the topic with the nearest centre, among those whose group has it."""
    nearest: dict[int, tuple[float, Topic]] = {}
    for topic, group in groups.items():
        centre = space.centre(group.points)
        for point in group.points:
            cosine = float(space.vectors[point] @ centre)
            if point not in nearest or cosine > nearest[point][0]:
                nearest[point] = cosine, topic
    issues: dict[Topic, list[IssueKey]] = {topic: [] for topic in groups}
    for point, (_, topic) in sorted(nearest.items()):
        item = space.texts[space.owners[point]].item
        issues[topic].append(IssueKey(item, space.issues[point].phrase))
    return issues

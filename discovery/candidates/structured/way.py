"""The model reads the texts in batches, then merges and words the clusters of their issues."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from discovery.candidates.drafts import Draft
from discovery.candidates.grouping import group_stability
from discovery.candidates.placing import findings_of, place
from discovery.candidates.records import Mention
from discovery.candidates.space import Group, IssueSpace
from discovery.candidates.structured.consolidate import LeftOut, consolidate
from discovery.candidates.structured.extract import StructuredExtractor
from discovery.candidates.structured.vetting import Dimension, Vetting
from discovery.candidates.way import Brief, Finding, Findings
from discovery.candidates.wording import Topic, Writer
from discovery.corpus.texts import Text
from discovery.errors import counted
from discovery.models.protocols import Chat, Request

# The prompt asks for no issue rather than for the target, so a model that follows it has few such.
_MOST_UNNAMED = 1 / 3


@dataclass(frozen=True)
class StructuredWay:
    brief: Brief
    texts_per_call: int

    further_calls: ClassVar[str] = (
        "one call to consolidate, about four short ones to check each candidate, one for each text "
        "that must be asked alone, and two a text for each of the config's `dimensions`"
    )

    @property
    def extractor(self) -> StructuredExtractor:
        prompt = self.brief.prompt("extract_structured")
        return StructuredExtractor(self.brief.target, prompt, self.texts_per_call)

    def requests(self, texts: Sequence[Text]) -> list[Request]:
        return self.extractor.requests(texts)

    def extract(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        return self.extractor.extract(texts, chat)

    def extract_again(self, texts: Sequence[Text], failed: set[str], chat: Chat) -> list[Mention]:
        return self.extractor.extract_singly([t for t in texts if t.item in failed], chat)

    def find(self, space: IssueSpace, chat: Chat) -> Findings:
        """Raises `Unconsolidated` if the model gives nothing usable."""
        brief, writer = self.brief, Writer(self.brief, space, chat)
        topics = [Topic.of(own) for own in brief.dimensions]
        # The model may come upon the config's dimensions too, which must not use up the places.
        count, prompt = brief.count + len(topics), brief.prompt("consolidate")
        proposals, left_out = consolidate(space, chat, prompt, count=count, seed=brief.seed)
        own = place(brief, space, topics, writer.disputes(topics), chat)
        vetting = Vetting(writer, [Dimension(p.topic, p.dispute, set(p.members)) for p in own])
        chosen, repeats = vetting.choose(proposals)
        recurrences, saturation = group_stability(space, list(chosen), brief.seed)
        rest = zip(chosen, vetting.drafts(list(chosen.values())), recurrences, strict=True)
        found = [*findings_of(own, writer), *(_finding(space, *parts) for parts in rest)]
        return Findings(found, saturation, list(_warnings(space, [*left_out, *repeats])))


def _warnings(space: IssueSpace, left_out: Sequence[LeftOut]) -> Iterator[str]:
    if left_out:
        named = "; ".join(f"“{name}” ({reason})" for name, reason in left_out)
        yield f"These clusters were left out: {named}."
    with_issue = set(space.owners.tolist())
    unnamed = with_issue - set(space.owners[space.sound].tolist())
    if len(unnamed) > _MOST_UNNAMED * len(with_issue):
        yield (
            f"For {len(unnamed):,} of {counted(len(with_issue), 'text')} the model gave only the "
            "target, or other words that name no issue. It may be too small for the structured "
            "prompts: choose a larger model, `local`, or `model.structured: false`."
        )


def _finding(space: IssueSpace, group: Group, draft: Draft, recurrence: float | None) -> Finding:
    """A text whose issues here point both ways is on neither pole."""
    sides: dict[str, set[str]] = {text.item: set() for text in group.texts}
    for point in group.points:
        if side := space.issues[point].side:
            sides[space.texts[space.owners[point]].item].add(side)
    favor, against = ([i for i in sides if sides[i] == {side}] for side in ("favor", "against"))
    return Finding(draft, list(sides), favor, against, group.phrases, recurrence)

"""A model's names and poles pass the checks of the checked way, however capable it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from discovery.candidates import direction
from discovery.candidates.drafts import Draft, is_sentence, name_fault
from discovery.candidates.sameness import SAME_NAME, are_one, other_than_target, wording_likeness
from discovery.candidates.space import Group, IssueSpace
from discovery.candidates.structured.consolidate import LeftOut, Proposal
from discovery.candidates.wording import ON_THE_ISSUE, Dispute, Topic, Writer
from discovery.candidates.words import readable, stems

# The lean toward the pole that the model itself called `favor`. It settles a toss-up, and a pair is
# marked as unsure unless the model's later choices bear it out, or all go against it.
_AS_WRITTEN = 2 * direction.TOSS_UP


class Dimension(NamedTuple):
    topic: Topic
    dispute: Dispute | None
    texts: set[int]


@dataclass(frozen=True)
class Vetting:
    writer: Writer
    own: Sequence[Dimension]
    """The config's."""

    def choose(self, proposals: Sequence[Proposal]) -> tuple[dict[Group, Dimension], list[LeftOut]]:
        """The first `count` that are no repeats, and those that were passed over on the way."""
        chosen: dict[Group, Dimension] = {}
        passed_over = []
        for proposal in proposals:
            if len(chosen) == self.writer.brief.count:
                break
            if not (new := self._read(proposal)):
                passed_over.append(LeftOut(proposal.name, "it is the target itself"))
            elif twin := self._twin(new, chosen.values()):
                reason = f"it repeats {'your ' * bool(twin.own)}“{twin.name}”"
                passed_over.append(LeftOut(new.topic.name, reason))
            else:
                chosen[proposal.group] = new
        return chosen, passed_over

    def drafts(self, dimensions: Sequence[Dimension]) -> list[Draft]:
        """Poles that are missing or have strayed get another attempt, and all are turned."""
        weak = [d.topic for d in dimensions if not d.dispute or d.dispute.fit < ON_THE_ISSUE]
        anew = dict(zip(weak, self.writer.disputes(weak), strict=True))
        topics = [d.topic for d in dimensions]
        disputes = [
            max(filter(None, [first, anew.get(topic)]), key=attrgetter("fit"), default=None)
            for topic, first, _ in dimensions
        ]
        votes = [
            _AS_WRITTEN * (dispute is dimension.dispute)
            for dispute, dimension in zip(disputes, dimensions, strict=True)
        ]
        leans = self.writer.leans(topics, disputes, votes)
        return list(map(self.writer.draft, topics, disputes, leans))

    @property
    def _space(self) -> IssueSpace:
        return self.writer.space

    def _read(self, proposal: Proposal) -> Dimension | None:
        """Under the model's name, or else a phrase of its texts. None if nothing can name it."""
        space, (group, said) = self._space, proposal
        sound = [n for n in (proposal.name, *group.phrases) if not name_fault(n, space.target)]
        if not (names := other_than_target(space, sound)):
            return None
        topic, dispute = Topic(names[0], readable(group.texts[0].text)), None
        if said and is_sentence(said.definition):
            dispute = self.writer.dispute(topic, said.definition, (said.favor, said.against))
        return Dimension(topic, dispute, space.text_numbers(group.points))

    def _twin(self, new: Dimension, chosen: Iterable[Dimension]) -> Topic | None:
        for other in (*self.own, *chosen):
            names = new.topic.name, other.topic.name
            first, second = self._space.meanings(names)
            # The model has seen its own other names, and kept them apart. It has not seen hers.
            is_hers = other.topic.own and first @ second >= SAME_NAME
            likeness = wording_likeness(self._space, [new[:2], other[:2]])[0, 1]
            is_namesake = len({*map(stems, names)}) == 1
            if is_hers or is_namesake or are_one(new.texts, other.texts, likeness):
                return other.topic
        return None

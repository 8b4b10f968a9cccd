"""Have a model word an issue as a question with two answers.

Asked what supporters and opponents say, a small model gives both the better-known claim, or lets
the supporters be whoever says yes. It can answer a question both ways, and it can choose between
two claims. So which answer speaks for the target is asked apart, in `direction`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from statistics import fmean
from typing import NamedTuple, Self

from discovery.candidates import direction
from discovery.candidates.drafts import Draft, capitalized, plain_draft, pole_faults
from discovery.candidates.language import language_of
from discovery.candidates.records import NameOrigin
from discovery.candidates.space import IssueSpace
from discovery.candidates.strategy import DiscoverySettings
from discovery.config import OwnDimension
from discovery.models.protocols import Chat, Request, Stop
from discovery.progress import track
from discovery.reading.words import stems

UNSURE = "The model is unsure which pole speaks for the target. Check that they are not swapped."
GENERAL = (
    "Its question comes close to the overall stance. Reword it to name one reason, or drop it."
)

_MAX_TOKENS = 96
_MARKS = ' "*'
_EXAMPLE_CHARACTERS = 160
# A config's own prompt from format 1 answers with the last two labels, and asks no question.
_LABEL = re.compile(r"\b(?:Yes|No|Supporters|Opponents):")
# A draft that is less near to the issue's name than this has strayed, and is asked for again.
ON_THE_ISSUE = 0.3


class Dispute(NamedTuple):
    """Two claims that contradict each other, in no known order."""

    question: str
    claims: tuple[str, str]
    fit: float = 1
    """How near its words are to the name of its issue."""
    general: bool = False
    """Whether its question is only the overall stance in other words."""


@dataclass(frozen=True)
class Topic:
    """An issue that is yet to be worded."""

    name: str
    example: str = ""
    """A text that raises it."""
    own: OwnDimension | None = None
    """What the config says of it, which stands."""
    origin: NameOrigin | None = None

    @classmethod
    def of(cls, own: OwnDimension) -> Self:
        return cls(own.name, own=own, origin="config")

    @property
    def given(self) -> Dispute | None:
        """The config's poles, favor first, if it has both."""
        own = self.own
        return Dispute("", (own.favor, own.against)) if own and own.favor and own.against else None

    @property
    def hint(self) -> str:
        if own := self.own:
            return " ".join(filter(None, [own.definition, own.favor, own.against]))
        return self.example and f'as in "{self.example[:_EXAMPLE_CHARACTERS]}"'

    def with_own_words(self, draft: Draft) -> Draft:
        own = self.own.model_dump(exclude_none=True) if self.own else {}
        return replace(draft, **own, notes=() if self.given else draft.notes)


class _Attempt(NamedTuple):
    topic: Topic
    hint: str
    insist: bool = False
    question: str = ""
    """That of an earlier attempt which stopped there. The model then only adds the answers."""


@dataclass(frozen=True)
class Writer:
    brief: DiscoverySettings
    space: IssueSpace
    chat: Chat

    def drafts(self, topics: Sequence[Topic]) -> list[Draft]:
        disputes = self.disputes(topics)
        leans = self.leans(topics, disputes)
        return [self.draft(*parts) for parts in zip(topics, disputes, leans, strict=True)]

    def disputes(self, topics: Sequence[Topic]) -> list[Dispute | None]:
        """For each topic, the attempt that keeps closest to the issue.

        The name alone can be misread, and an example can lead astray, so the model tries both.
        """
        unworded = [topic for topic in topics if not topic.given]
        lines = self._write(
            [_Attempt(t, hint) for t in unworded for hint in ([t.hint] if t.own else ["", t.hint])]
        )
        # A draft that has strayed gets one more attempt, and a topic that has none gets two.
        for enough in (ON_THE_ISSUE, -1):
            bests = {topic: self._best(topic, lines) for topic in unworded}
            attempts = [_retry(t, lines) for t, b in bests.items() if not b or b.fit < enough]
            lines |= self._write([attempt for attempt in attempts if attempt not in lines])
        return [topic.given or self._best(topic, lines) for topic in topics]

    def leans(
        self,
        topics: Sequence[Topic],
        disputes: Sequence[Dispute | None],
        votes: Sequence[float] | None = None,
    ) -> list[float]:
        """For each dispute, how sure it is that its first claim is the one for the target.

        `votes` are the texts' own evidence on that. A toss-up is 0.
        """
        pairs = [d.claims for t, d in zip(topics, disputes, strict=True) if d and not t.given]
        judged = dict(zip(pairs, direction.leans(self.brief, pairs, self.chat), strict=True))

        def lean(topic: Topic, dispute: Dispute | None, vote: float) -> float:
            if topic.given:
                return direction.SURE
            total = judged[dispute.claims] + vote if dispute else 0
            return total if abs(total) >= direction.TOSS_UP else 0

        return list(map(lean, topics, disputes, votes or repeat(0)))

    def dispute(self, topic: Topic, question: str, claims: tuple[str, str]) -> Dispute | None:
        """None if these are no poles."""
        if any(pole_faults(*claims)):
            return None
        if question and stems(question) <= stems(self.brief.target):
            return None  # it asks for the overall stance
        name, *said = self.space.meanings([topic.name, *filter(None, [question, *claims])])
        return Dispute(question, claims, fit=fmean(float(name @ part) for part in said))

    def draft(self, topic: Topic, dispute: Dispute | None, lean: float) -> Draft:
        """It is the marked template where the model's poles cannot be trusted."""
        draft = plain_draft(topic.name, self.brief.target)
        if dispute and lean:
            favor, against = dispute.claims if lean > 0 else dispute.claims[::-1]
            notes = (UNSURE,) * (abs(lean) < direction.SURE) + (GENERAL,) * dispute.general
            draft = Draft(draft.name, dispute.question or draft.definition, favor, against, notes)
        return topic.with_own_words(draft)

    def _write(self, attempts: Sequence[_Attempt]) -> dict[_Attempt, str]:
        if not (attempts := list(dict.fromkeys(attempts))):
            return {}
        prompt = self.brief.prompt("poles")
        language = language_of(self.space.texts, self.brief, self.chat)
        requests = [
            Request(
                prompt.messages(
                    target=self.brief.target,
                    language=language,
                    issue=topic.name,
                    hint=hint,
                    insist=insist,
                    question=question,
                    supporters_first=not insist,
                ),
                _MAX_TOKENS,
                stop=("\n",),
            )
            for topic, hint, insist, question in attempts
        ]
        lines = dict.fromkeys(attempts, "")
        for number, reply in track(self.chat.complete(requests), "Drafting poles", len(requests)):
            question, said = attempts[number].question, reply.text.strip()
            if reply.stop is Stop.DONE:
                lines[attempts[number]] = f"{question} Yes: {said}" if question else said
        return lines

    def _best(self, topic: Topic, lines: Mapping[_Attempt, str]) -> Dispute | None:
        read = (
            self._read(topic, line) for attempt, line in lines.items() if attempt.topic == topic
        )
        return max(filter(None, read), key=lambda dispute: dispute.fit, default=None)

    def _read(self, topic: Topic, line: str) -> Dispute | None:
        parts = [capitalized(part.strip(_MARKS)) for part in _LABEL.split(" ".join(line.split()))]
        return self.dispute(topic, parts[0], (parts[1], parts[2])) if len(parts) == 3 else None


def _retry(topic: Topic, lines: Mapping[_Attempt, str]) -> _Attempt:
    own = (line.strip(_MARKS) for attempt, line in lines.items() if attempt.topic == topic)
    question = next((line for line in own if line.endswith("?") and not _LABEL.search(line)), "")
    return _Attempt(topic, topic.hint if topic.own else "", insist=True, question=question)

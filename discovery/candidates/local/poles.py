"""Have a small model word an issue as a question with two answers, which become its poles.

Asked what supporters and opponents say, a small model gives both the better-known claim, or lets
the supporters be whoever says yes. It can answer a question both ways, and it can choose between
two claims. So which answer speaks for the target is asked apart, in `direction`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from discovery.candidates.drafts import (
    Draft,
    capitalized,
    plain_draft,
    pole_faults,
    related_phrases,
)
from discovery.candidates.local import direction
from discovery.candidates.records import NameOrigin
from discovery.candidates.strategy import DiscoverySettings
from discovery.config import OwnDimension
from discovery.models.asking import replies_to
from discovery.models.choices import ask_log_odds, choice_request
from discovery.models.protocols import Chat, Request, Stop
from discovery.reading.nearness import Meanings, unit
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
# Wording that is less near to the issue's name than this has strayed, and is asked for again.
_ON_THE_ISSUE = 0.15
# A question with this many of the target's words and one verb asks for the overall stance. With
# fewer it may not: "Is nuclear energy safe?"
_TARGET_WORDS = 3
# These log odds are above 0 because the model leans to "general" on any question of rights.
_SURELY_GENERAL = 1.25


class Dispute(NamedTuple):
    """A question, and two claims that contradict each other, in no known order."""

    question: str
    claims: tuple[str, str]
    fit: float = 1
    """How near its words are to the name of its issue."""
    is_general: bool = False
    """Whether its question is only the overall stance in other words."""


@dataclass(frozen=True)
class Topic:
    """An issue that is yet to be worded."""

    name: str
    example: str = ""
    """A text that raises it."""
    phrases: tuple[str, ...] = ()
    """What the model called it in the texts."""
    own: OwnDimension | None = None
    """What the config says of it, which stands."""
    origin: NameOrigin | None = None

    @classmethod
    def of(cls, own: OwnDimension) -> Self:
        """Return the topic of `own`, a dimension that the researcher has named."""
        return cls(own.name, own=own, origin="config")

    @property
    def given(self) -> Dispute | None:
        """The config's poles, favor first, if it has both."""
        own = self.own
        return Dispute("", (own.favor, own.against)) if own and own.favor and own.against else None

    @property
    def hint(self) -> str:
        """What the model is told about the issue beside its name."""
        if own := self.own:
            return " ".join(filter(None, [own.definition, own.favor, own.against]))
        return f'as in "{self.example[:_EXAMPLE_CHARACTERS]}"' if self.example else ""

    def template(self, target: str) -> Draft:
        """Return its draft with template poles on `target`."""
        return self.with_own_words(plain_draft(self.name, target, self.phrases))

    def with_own_words(self, draft: Draft) -> Draft:
        """Return `draft` with each part that the config has worded in place of the model's."""
        own = self.own.model_dump(exclude_none=True) if self.own else {}
        return replace(draft, **own, notes=() if self.given else draft.notes)


class _Attempt(NamedTuple):
    topic: Topic
    hint: str
    insist: bool = False
    question: str = ""
    """That of an earlier attempt which stopped there. The model then only adds the answers."""


@dataclass(frozen=True)
class PoleWriter:
    """Words issues with one model.

    Attributes:
        settings: The target and the prompts.
        meanings: The embedding model, which tells if wording keeps to its issue.
        chat: The model that writes.
        language: The language to write in, or "" for English.
    """

    settings: DiscoverySettings
    meanings: Meanings
    chat: Chat
    language: str = ""

    def disputes(self, topics: Sequence[Topic]) -> dict[Topic, Dispute | None]:
        """Return the wording that keeps closest to each of `topics`, or None if the model fails."""
        unworded, attempts = [topic for topic in topics if not topic.given], []
        for topic in unworded:
            # The name alone can be misread, and an example can lead astray, so both are tried.
            hints = [topic.hint] if topic.own else ["", topic.hint]
            attempts += [_Attempt(topic, hint) for hint in dict.fromkeys(hints)]
        lines = self._write(attempts)
        # Another round is slow, and a few failures among many topics can be spared.
        failed = [topic for topic in unworded if not self._best(topic, lines)]
        most_failed = 2 * len(failed) > len(unworded)
        lines |= self._write([_retry(t, lines) for t in failed if t.own or most_failed])
        return self._with_general_marked({t: t.given or self._best(t, lines) for t in topics})

    def drafts(self, disputes: Mapping[Topic, Dispute | None]) -> list[Draft]:
        """Return a draft for each of `disputes`, with its poles turned toward the target."""
        pairs = [each.claims for topic, each in disputes.items() if each and not topic.given]
        leans = dict(zip(pairs, direction.leans(self.settings, pairs, self.chat), strict=True))
        return [
            self._draft(topic, dispute, leans[dispute.claims])
            if dispute and not topic.given
            else topic.template(self.settings.target)
            for topic, dispute in disputes.items()
        ]

    def _draft(self, topic: Topic, dispute: Dispute, lean: float) -> Draft:
        target, notes = self.settings.target, []
        if abs(lean) < direction.SURE:
            notes.append(UNSURE)
        if dispute.is_general:
            notes.append(GENERAL)
        definition = dispute.question or topic.template(target).definition
        related = related_phrases(topic.name, target, topic.phrases)
        if dispute.question and related and not self.language:
            definition += f" It includes {related}."
        favor, against = dispute.claims if lean >= 0 else dispute.claims[::-1]
        draft = Draft(capitalized(topic.name), definition, favor, against, tuple(notes))
        return topic.with_own_words(draft)

    def _write(self, attempts: Sequence[_Attempt]) -> dict[_Attempt, str]:
        """Return the model's line for each of `attempts`. It is empty if it cannot be used."""
        if not attempts:
            return {}
        prompt = self.settings.prompt("poles")
        requests = [
            Request(
                prompt.messages(
                    target=self.settings.target,
                    language=self.language,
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
        replies = replies_to(self.chat, requests, "Drafting poles")
        for attempt, request, reply in zip(attempts, requests, replies, strict=True):
            if reply.stop is Stop.DONE and not _copies_an_example(reply.text, request):
                opening = f"{attempt.question} Yes: " if attempt.question else ""
                lines[attempt] = opening + reply.text.strip()
        return lines

    def _best(self, topic: Topic, lines: Mapping[_Attempt, str]) -> Dispute | None:
        own = [self._read(topic, line) for attempt, line in lines.items() if attempt.topic == topic]
        return max(filter(None, own), key=lambda dispute: dispute.fit, default=None)

    def _read(self, topic: Topic, line: str) -> Dispute | None:
        """Return the dispute in `line`, unless it has no two poles on the issue of `topic`."""
        parts = [capitalized(part.strip(_MARKS)) for part in _LABEL.split(" ".join(line.split()))]
        if len(parts) != 3:
            return None
        question, yes, no = parts
        if any(pole_faults(yes, no)):
            return None
        name, asked, *claims = unit(self.meanings.of([topic.name, question or topic.name, yes, no]))
        fit = float(np.mean([asked, *claims], axis=0) @ name)
        # The answers can keep to the issue where the question only asks for the overall stance.
        if self._asks_for_stance(question):
            question = ""
        return Dispute(question, (yes, no), fit) if fit >= _ON_THE_ISSUE else None

    def _asks_for_stance(self, question: str) -> bool:
        """Return whether `question` is the target, with one more word of its own at most."""
        own, target = stems(question), stems(self.settings.target)
        return own <= target or (len(own - target) == 1 and len(own & target) >= _TARGET_WORDS)

    def _with_general_marked(
        self, disputes: Mapping[Topic, Dispute | None]
    ) -> dict[Topic, Dispute | None]:
        """Embeddings cannot tell "Is it just?" from "Is it safe?", so the model is asked."""
        prompt, target = self.settings.prompt("general"), self.settings.target
        asked = {topic: each for topic, each in disputes.items() if each and each.question}
        requests = [
            choice_request(
                prompt.messages(target=target, question=each.question), "general", "specific"
            )
            for each in asked.values()
        ]
        marked = dict(disputes)
        answers = ask_log_odds(self.chat, requests, "Checking the questions")
        for (topic, dispute), odds in zip(asked.items(), answers, strict=True):
            marked[topic] = dispute._replace(is_general=(odds or 0) > _SURELY_GENERAL)
        return marked


def _copies_an_example(line: str, request: Request) -> bool:
    instructions = " ".join(turn.content for turn in request.messages if turn.role == "system")
    return any(claim.strip() in instructions for claim in _LABEL.split(line)[1:])


def _retry(topic: Topic, lines: Mapping[_Attempt, str]) -> _Attempt:
    own = (line.strip(_MARKS) for attempt, line in lines.items() if attempt.topic == topic)
    question = next((line for line in own if line.endswith("?") and not _LABEL.search(line)), "")
    return _Attempt(topic, topic.hint if topic.own else "", insist=True, question=question)

"""A model annotator tries out a wording that is in no codebook yet.

It is asked just as `annotate` will ask it, so what she sees here is what she will get there.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from discovery.candidates.coverage import Cover
from discovery.codebook.model import Codebook, Dimension, Label
from discovery.corpus.texts import Text
from discovery.models.cached import CachedChat
from discovery.models.protocols import Reply
from discovery.predictions.annotators import Annotator, Query, annotator_for
from discovery.scale import NOT_ADDRESSED, STANCES, Scale

Reading = Literal["favor", "against", "unclear", "not_addressed", "failed"]

_ID = "trial"
# If so many texts have no stored reading, the wording is new. Looking on would keep her waiting.
_LOOKED_AT = 30
_READINGS: dict[str | None, Reading] = {
    "favor": "favor",
    "against": "against",
    "neutral": "unclear",
    NOT_ADDRESSED: "not_addressed",
    None: "failed",
}


class Wording(NamedTuple):
    name: str
    definition: str
    favor: str
    against: str

    def is_readable(self, target: str) -> bool:
        """It needs two poles, and not the template's, which only take a side on the target."""
        poles = {self.favor, self.against} - {""}
        return len(poles) == 2 and not all(f"“{target}”" in pole for pole in poles)


def with_readings(guess: Cover, readings: Mapping[str, Reading], order: Sequence[str]) -> Cover:
    """A text stays where the guess has it until it has been read."""
    places = ((item, readings.get(item, guess.places.get(item))) for item in order)
    return Cover({item: p for item, p in places if p and p != "not_addressed" and p != "failed"})


@dataclass(frozen=True)
class Trial:
    target: str
    prompts: Mapping[str, Path]
    chat: CachedChat

    def stored(self, wording: Wording, texts: Sequence[Text]) -> dict[str, Reading]:
        """The readings that need no call, by item. The likeliest texts must come first."""
        annotator = self._annotator(wording)
        readings: dict[str, Reading] = {}
        for looked_at, text in enumerate(texts):
            if looked_at == _LOOKED_AT and not readings:
                break
            requests = annotator.requests(query := Query(text.text, _ID))
            if not self.chat.estimate(requests).calls:
                replies = dict(self.chat.complete(requests))
                readings[text.item] = _reading(annotator, query, replies)
        return readings

    def read(
        self, pairs: Sequence[tuple[Wording, Text]]
    ) -> Iterator[tuple[Wording, Text, Reading]]:
        """Each pair as soon as its replies are in."""
        annotators = {wording: self._annotator(wording) for wording, _ in pairs}
        own = [annotators[wording].requests(Query(text.text, _ID)) for wording, text in pairs]
        owners = [number for number, requests in enumerate(own) for _ in requests]
        replies: dict[int, dict[int, Reply]] = defaultdict(dict)
        for index, reply in self.chat.complete([r for requests in own for r in requests]):
            arrived = replies[number := owners[index]]
            arrived[index] = reply
            if len(arrived) == len(own[number]):
                wording, text = pairs[number]
                yield wording, text, _reading(annotators[wording], Query(text.text, _ID), arrived)

    def _annotator(self, wording: Wording) -> Annotator:
        """Only sides are asked for, whatever answers the study's people will be offered."""
        scale = Scale.of(STANCES)
        codebook = Codebook(
            version=0,
            target=self.target,
            categories=scale.categories,
            poles=scale.poles,
            label=Label(favor="", against="", meaning=""),
            dimensions=(Dimension(id=_ID, meaning="", **wording._asdict()),),
        )
        return annotator_for(self.chat.endpoint, codebook, self.prompts)


def _reading(annotator: Annotator, query: Query, replies: Mapping[int, Reply]) -> Reading:
    if any(reply.fault for reply in replies.values()):
        return "failed"
    return _READINGS[annotator.judgment(query, [replies[n] for n in sorted(replies)]).response]

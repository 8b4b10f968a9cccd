"""A model annotator tries out a wording that is in no codebook yet.

It is asked just as `annotate` will ask it, so what she sees here is what she will get there.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from discovery.candidates.coverage import Cover
from discovery.corpus.texts import Text
from discovery.reading import queries
from discovery.reading.reader import Reader
from discovery.scale import NOT_ADDRESSED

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
    reader: Reader

    def stored(self, wording: Wording, texts: Sequence[Text]) -> dict[str, Reading]:
        """The readings that need no call, by item."""
        asked = queries.Wording(**wording._asdict())
        stored = self.reader.stored([text.text for text in texts], [asked])
        pairs = ((text, stored.get(queries.Query(text.text, asked))) for text in texts)
        return {text.item: _READINGS[reading.answer] for text, reading in pairs if reading}

    def read(
        self, pairs: Sequence[tuple[Wording, Text]]
    ) -> Iterator[tuple[Wording, Text, Reading]]:
        """Each pair as soon as its replies are in."""
        texts = {text.text: text for _, text in pairs}
        wordings = {queries.Wording(**wording._asdict()): wording for wording, _ in pairs}
        for (text, asked), reading in self.reader.stream([*texts], [*wordings]):
            yield wordings[asked], texts[text], _READINGS[reading.answer]

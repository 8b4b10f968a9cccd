"""What the reader is asked, what it answers, and what a strategy of reading must provide."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from discovery.corpus.texts import Passage
from discovery.models.prompts import Prompt, load_prompt
from discovery.models.protocols import Chat, Embedder, Request
from discovery.scale import LABEL, Poles, Scale


class WorkedExample(NamedTuple):
    """A text that the codebook shows as an example of a dimension."""

    text: Passage
    answer: str | None = None
    """The right answer. With none, the text only shows what addresses the dimension."""
    reason: str | None = None


@dataclass(frozen=True)
class Wording:
    """The words of one question: a dimension, or the overall label."""

    favor: str
    against: str
    name: str = ""
    definition: str = ""
    examples: tuple[WorkedExample, ...] = ()
    is_overall: bool = False
    own_meanings: tuple[tuple[str, str], ...] = ()
    """Answers whose meaning the researcher has worded, each with that meaning."""

    def has_template_poles(self, target: str) -> bool:
        """Return whether both poles only quote `target` and take a side on it."""
        return all(f"“{target}”" in pole for pole in (self.favor, self.against))


def label_poles(target: str) -> Poles:
    """Return what the overall label on `target` means, until a person words it better."""
    return Poles(
        favor=f"The author is in favor of “{target}”.",
        against=f"The author is against “{target}”.",
    )


class Query(NamedTuple):
    """One text, and the question that is asked about it."""

    text: Passage
    wording: Wording


class Reading(NamedTuple):
    """A model's answer to one query, or the reason why there is none."""

    answer: str | None
    """A category or `N/A`."""
    failure: str | None = None
    probabilities: Mapping[str, float] | None = None
    """How probable each answer is, where the model tells more than its choice."""
    quote: str | None = None
    """The words of the text that the answer rests on, where the model gives them."""


class EmbedderChoice(NamedTuple):
    """The study's embedding model, which is loaded only where it is needed."""

    name: str
    load: Callable[[], Embedder]


@dataclass(frozen=True)
class ReadingTask:
    """All that a strategy needs to know about the study."""

    target: str
    scale: Scale
    own_prompts: Mapping[str, Path] = field(default_factory=dict)
    reference_texts: Sequence[str] = ()
    """The study's discovery sample, from which a local model's thresholds are set."""
    embedder: EmbedderChoice | None = None
    """A local model needs it, to find the texts that are worth asking about."""

    def prompt(self, name: str) -> Prompt:
        """Return the prompt called `name`: the config's own, or else the shipped one."""
        return load_prompt(name, self.own_prompts)

    def answers(self, wording: Wording) -> dict[str, str]:
        """Return each answer that `wording` allows, with its meaning, which may be empty."""
        question = LABEL if wording.is_overall else "a dimension"
        meanings = self.scale.meanings(question)
        if wording.is_overall and (neutral := self.scale.neutral):
            # People learn this from the guidelines, which a model does not get.
            meanings[neutral] = meanings[neutral].removesuffix(".") + ", or the text is off topic."
        meanings |= self.scale.pole_meanings(wording.favor, wording.against)
        meanings |= dict(wording.own_meanings)
        return {answer: meanings.get(answer, "") for answer in self.scale.answers(question)}


class ReadingStrategy(Protocol):
    """How one kind of model is asked."""

    @property
    def digest(self) -> str:
        """A hash of its prompts and settings. Readings are stored under it."""
        ...

    @property
    def uses_examples(self) -> bool:
        """Whether the model is shown a wording's examples."""
        ...

    def requests(self, queries: Sequence[Query]) -> list[Request]:
        """Return the calls that `read` makes first for `queries`, or at most for a local model."""
        ...

    def read(self, queries: Sequence[Query], chat: Chat) -> Iterator[tuple[Query, Reading]]:
        """Ask `chat`, and yield each of `queries` with its reading, in any order."""
        ...

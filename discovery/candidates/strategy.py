"""What a strategy of discovery is given, and what it gives back.

A strategy extracts issues and drafts dimensions. It does not say which texts address a dimension,
or on which side: only the reader does.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from discovery.candidates.drafts import Draft
from discovery.candidates.records import Issue, Mention, NameOrigin
from discovery.config import OwnDimension
from discovery.corpus.texts import Text
from discovery.models.prompts import Prompt, load_prompt
from discovery.models.protocols import Chat, Embedder, Request
from discovery.reading.queries import Wording
from discovery.reading.reader import Reader

USUAL_CANDIDATES = 8
_MOST_CANDIDATES = 40


@dataclass(frozen=True)
class DiscoverySettings:
    """What the config asks of discovery."""

    target: str
    count: int = USUAL_CANDIDATES
    """The most candidates to propose, beside `dimensions`."""
    seed: int = 0
    dimensions: Sequence[OwnDimension] = ()
    """The researcher's own. They come first, and the model writes only what they leave out."""
    own_prompts: Mapping[str, Path] = field(default_factory=dict)
    kept: Sequence[Wording] = ()
    """For `run --uncovered`: the dimensions that are kept already, and are not proposed again."""

    def prompt(self, name: str) -> Prompt:
        """Return the prompt called `name`: the config's own, or else the shipped one."""
        return load_prompt(name, self.own_prompts)


def candidates_for(sample_size: int) -> int:
    """Return how many candidates a large model proposes where the config does not say.

    A larger sample is drawn for its rarer issues, which need places of their own.
    """
    return min(max(round(math.sqrt(sample_size)), USUAL_CANDIDATES), _MOST_CANDIDATES)


class IssueKey(NamedTuple):
    """Names one extracted issue: a text's item, and the phrase for the issue."""

    item: str
    phrase: str


@dataclass(frozen=True)
class ExtractedSample:
    """The sampled texts, and the issues from which dimensions are to be drafted."""

    texts: Sequence[Text]
    mentions: Sequence[Mention]
    """One for each text, in the same order."""
    load_embedder: Callable[[], Embedder]
    """Loads the embedding model, which not every strategy needs."""

    @cached_property
    def issues(self) -> dict[IssueKey, Issue]:
        """Every issue, in the order of the texts."""
        return {
            IssueKey(mention.item, issue.phrase): issue
            for mention in self.mentions
            for issue in mention.issues
        }


@dataclass(frozen=True)
class ProposedDimension:
    """A drafted dimension, and the extracted issues that went into it."""

    draft: Draft
    issues: Sequence[IssueKey] = ()
    origin: NameOrigin | None = None
    recurrence: float | None = None
    """The share of independent halves of the sample that yield it too, if that was tried."""


@dataclass(frozen=True)
class Proposals:
    """All that a strategy has drafted."""

    dimensions: Sequence[ProposedDimension]
    """The config's own dimensions, then the others, best first."""
    left_out: Mapping[IssueKey, str] = field(default_factory=dict)
    """Why each issue that went into none of them did not."""
    warnings: Sequence[str] = ()


class DiscoveryStrategy(Protocol):
    """From texts to the issues that they raise, and from those to dimensions."""

    @property
    def further_calls(self) -> str:
        """The calls beyond `requests`, in words for a dry run."""
        ...

    def requests(self, texts: Sequence[Text]) -> list[Request]:
        """Return the calls that `extract` makes for `texts`, whatever the replies."""
        ...

    def extract(self, texts: Sequence[Text], chat: Chat) -> list[Mention]:
        """Return one mention for each of `texts`, in their order."""
        ...

    def extract_again(self, texts: Sequence[Text], failed: set[str], chat: Chat) -> list[Mention]:
        """Return new mentions for those of `texts` whose items have `failed`."""
        ...

    def propose(self, sample: ExtractedSample, chat: Chat, reader: Reader) -> Proposals:
        """Return dimensions for `sample`. `reader` tells which texts address a draft."""
        ...

"""What discovery stores: `mentions.jsonl` and `candidates.json`."""

from typing import Literal

from pydantic import BaseModel

from discovery.files.stored import FORMAT, added_field

Side = Literal["favor", "against"]
NameOrigin = Literal["config", "target"]


class Issue(BaseModel):
    """One issue that a text raises."""

    phrase: str
    quote: str | None = None
    """The words of the text that raise it, where the model gave them and they are really there."""
    side: Side | None = None
    """Whether what the text says on it speaks for or against the target, where the model said."""


class Mention(BaseModel):
    """What the model found in one text, or why it found nothing."""

    item: str
    status: Literal["found", "no_issue", "failed"]
    issues: list[Issue] = []
    reason: str | None = None
    cut: bool = False
    """The text was longer than the model's context, so its end was not read."""


class Candidate(BaseModel):
    """A dimension that discovery proposes, with the sampled texts that address it."""

    id: str
    name: str
    definition: str
    favor: str
    against: str
    items: list[str]
    """The texts that raise it, most typical first."""
    notes: list[str] = []
    """What the reviewer should know, such as that the wording is a plain template."""
    neighbour: str | None = None
    """The id of the candidate that shares most texts with it."""
    suggest_merge: bool = False
    """Whether it is so like its neighbour that they are probably one dimension."""
    coverage: float = 0
    """Its share of the sampled texts."""
    recurrence: float | None = None
    """How often half of the sample brings it out; None if there are too few texts."""
    phrases: list[str] = []
    """The model's words for it, most typical first."""
    favor_items: list[str] = []
    against_items: list[str] = []
    """Those of `items` that clearly stand on one pole, the clearest first."""
    origin: NameOrigin | None = added_field(None)
    """Where its name comes from, if not from the texts: the config, or the target alone."""


class IssueOutcome(BaseModel):
    """Where one extracted issue went."""

    item: str
    phrase: str
    candidate: str | None = None
    reason: str | None = None
    """Why it has no candidate, or why its text is not among that candidate's."""


class TextCounts(BaseModel):
    """The sampled texts, by what came of extracting their issues."""

    sampled: int
    used: int
    no_issue: int
    failed: int


class Saturation(BaseModel):
    """Whether more texts would still bring new candidates."""

    texts: list[int]
    found: list[float]
    """For each number of `texts`, the mean share of the candidates that so many bring out."""
    settled: bool


class Discovery(BaseModel):
    """The content of `candidates.json`."""

    format: int = FORMAT
    target: str
    texts: TextCounts
    candidates: list[Candidate]
    warnings: list[str] = []
    uncovered: list[str] = []
    """The sampled texts that no candidate covers."""
    saturation: Saturation | None = None
    issues: list[IssueOutcome] | None = added_field(None)
    """Where each extracted issue went. Releases before 1.1 did not record that."""
    has_halves: bool = added_field(False)
    """Whether recurrence comes from a draft on each half of the sample, and not from counting."""
    beyond: list[str] = added_field([])
    """After `run --uncovered`: the names of the kept dimensions whose texts were set aside."""

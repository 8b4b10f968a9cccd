"""What discovery stores: `mentions.jsonl` and `candidates.json`."""

from typing import Literal

from pydantic import BaseModel

from discovery.files.stored import FORMAT


class Issue(BaseModel):
    phrase: str
    quote: str | None = None
    """The words of the text that raise it, where the model gave them and they are really there."""


class Mention(BaseModel):
    """What the model found in one text, or why it found nothing."""

    item: str
    status: Literal["found", "no_issue", "failed"]
    issues: list[Issue] = []
    reason: str | None = None


class Candidate(BaseModel):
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
    """The id of the nearest other candidate."""


class TextCounts(BaseModel):
    sampled: int
    used: int
    no_issue: int
    failed: int


class Discovery(BaseModel):
    format: int = FORMAT
    target: str
    texts: TextCounts
    candidates: list[Candidate]
    warnings: list[str] = []

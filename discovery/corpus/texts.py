"""A text, and what makes two texts the same."""

import re

from pydantic import BaseModel, ConfigDict

from discovery.files.text import text_hash

_SPACING = re.compile(r"\s+", re.ASCII)


class Text(BaseModel):
    """A line of `sample.jsonl` or of a round's `items.jsonl`."""

    model_config = ConfigDict(frozen=True)

    item: str
    source_id: str
    text: str


def canonical(text: str) -> str:
    """Texts that differ only in runs of spaces, tabs and line breaks are duplicates."""
    return _SPACING.sub(" ", text.strip())


def item_id(text: str) -> str:
    """The same in every study. It starts with a letter, so that no spreadsheet rounds it."""
    return "t" + text_hash(canonical(text))[:12]

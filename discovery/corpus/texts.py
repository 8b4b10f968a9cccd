"""A text, and what makes two texts the same."""

import unicodedata

from pydantic import BaseModel, ConfigDict

from discovery.files.text import text_hash


class Text(BaseModel):
    """A line of `sample.jsonl` or of a round's `items.jsonl`."""

    model_config = ConfigDict(frozen=True)

    item: str
    source_id: str
    text: str


def canonical(text: str) -> str:
    """Texts that differ only in white space or in how an accent is encoded are duplicates."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def item_id(text: str) -> str:
    """The same in every study. It starts with a letter, so that no spreadsheet rounds it."""
    return "t" + text_hash(canonical(text))[:12]

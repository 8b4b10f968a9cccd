"""The `Text` record, its id, and the rules for when two texts are the same."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from discovery.files.stored import added_field
from discovery.files.text import text_hash

_SPACING = re.compile(r"\s+", re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_SIGNS_OF_GARBLING = ("\ufffd", "??", "Ã", "â€", "Ð")  # left by decoding in the wrong encoding


class InContext(NamedTuple):
    """A text and its context, which is not empty."""

    text: str
    context: str


Passage = str | InContext
"""What a model reads: a text, with its context if it has one."""


def in_context(text: str, context: str) -> Passage:
    """Return the passage of `text` and its `context`, which may be empty."""
    return InContext(text, context) if context else text


def text_and_context(passage: Passage) -> tuple[str, str]:
    """Return the text of `passage`, and its context or an empty string."""
    return (passage, "") if isinstance(passage, str) else passage


class Text(BaseModel):
    """A text with its item id and its source's id: a line of `sample.jsonl` or `items.jsonl`."""

    model_config = ConfigDict(frozen=True)

    item: str
    source_id: str
    text: str
    context: str = added_field("")
    """What the text answers or stands under, such as a survey's question. It is not judged."""

    @property
    def passage(self) -> Passage:
        """The text and its context, as the reader takes them."""
        return in_context(self.text, self.context)


def canonical(text: str) -> str:
    """Return `text` with each run of white space as one space, the form that duplicates share."""
    text = text.strip()
    return _SPACING.sub(" ", text) if "  " in text or not text.isprintable() else text


def is_same_text(first: str, second: str) -> bool:
    """Return whether `first` and `second` are one text, which a tool may have cut or garbled."""
    if any(mark in first or mark in second for mark in _SIGNS_OF_GARBLING):
        first = _NOT_ASCII.sub("", first)
        second = _NOT_ASCII.sub("", second)
    short, long = sorted((letters(first), letters(second)), key=len)
    if short in long:
        return True
    is_alike = SequenceMatcher(None, short[:500], long[:500], autojunk=False).ratio() >= 0.9
    return is_alike and re.findall(r"\d+", short) == re.findall(r"\d+", long)


def letters(text: str) -> str:
    """Return the letters and digits of `text` in lower case, which most cleaning leaves."""
    return re.sub(r"<[^<>]*>|&#?\w+;|\W", "", text).casefold()


def item_id(text: str, context: str = "") -> str:
    """Return the id of `text` in its `context`, which is the same in every study.

    It starts with a letter, so that no spreadsheet rounds it.
    """
    wording = f"{canonical(text)}\0{canonical(context)}" if context else canonical(text)
    return "t" + text_hash(wording)[:12]

"""The wording of dimensions in an export without texts.

Answers mean nothing without their questions, so names, definitions and poles are allowed in. But a
model or the researcher may have copied them from a text, so each is checked against the corpus.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from discovery.codebook.model import Codebook
from discovery.names import fold
from discovery.publishing.choices import LEFT_OUT

# In letters and digits, so that case, spacing and punctuation hide no quotation.
_SHORTEST_TEXT = 16
_WINDOW = 40  # a stretch that a definition hardly shares with a text by chance
_STRIDE = 8
_NOT_A_LETTER = re.compile(r"[\W_]+")
_NAME_PART = re.compile(r"[^\W\d_]{3,}")

WORDING_FIELDS = {"name", "definition", "favor", "against"}
_QUESTION = {"favor", "against", "meaning"}
_DIMENSION = {"id", "neighbour", "includes", "merged_from", "same_meaning"}
_CODEBOOK: dict[str, Any] = {
    **dict.fromkeys(("format", "version", "target", "categories", "ordered", "poles"), True),
    "off_scale": True,
    "accept_top": True,
    "label": _QUESTION | {"answers"},
    "dimensions": {"__all__": _QUESTION | WORDING_FIELDS | _DIMENSION},
    "changes": {"__all__": {"question", "kind", "description"}},
}


@dataclass(frozen=True)
class Withheld:
    """The `wordings` that are not published, neither alone nor where a sentence cites them."""

    wordings: Collection[str] = ()

    def removed_from(self, content: Any) -> Any:
        """Return the JSON-like `content` with a mark in the place of each withheld wording."""
        if isinstance(content, dict):
            return {key: self.removed_from(value) for key, value in content.items()}
        if isinstance(content, list | tuple):
            return [self.removed_from(value) for value in content]
        if isinstance(content, str):
            for wording in sorted(self.wordings, key=len, reverse=True):
                content = re.sub(rf"(?<!\w){re.escape(wording)}(?!\w)", LEFT_OUT, content)
        return content

    def codebook(self, book: Codebook) -> Codebook:
        """Return the allowed fields of `book`, which leave out its examples."""
        allowed = book.model_dump(mode="json", include=_CODEBOOK, exclude_none=True)
        return Codebook.model_validate(self.removed_from(allowed))


def wordings_in(content: Any, *, is_wording: bool = False) -> Iterator[str]:
    """Yield each name, definition, pole and description of an answer in the JSON-like `content`."""
    if isinstance(content, dict):
        for key, value in content.items():
            if key != "poles":  # those are categories
                is_field = key in WORDING_FIELDS or key in ("answers", "includes")
                yield from wordings_in(value, is_wording=is_wording or is_field)
    elif isinstance(content, list | tuple):
        for value in content:
            yield from wordings_in(value, is_wording=is_wording)
    elif is_wording and isinstance(content, str):
        yield content


def quoting(wordings: Iterable[str], texts: Iterable[str], target: str) -> set[str]:
    """Return the `wordings` that hold one of `texts` whole, or about ten of its words in a row.

    The texts can be a stream of a whole corpus. Spelling out the `target` is no quotation.
    """
    target = _letters(target)
    letters = {wording: _letters(wording) for wording in wordings}
    # A mark in the target's place lets it count as one letter of a stretch.
    shortened = {wording: own.replace(target or "_", "_") for wording, own in letters.items()}
    openings = {part for own in letters.values() for part in _windows(own, _SHORTEST_TEXT)}
    stretches = {part for own in shortened.values() for part in _windows(own, _WINDOW)}
    found: set[str] = set()
    for text in map(_letters, texts):
        if text[:_SHORTEST_TEXT] in openings and text not in target:
            found.update(wording for wording, own in letters.items() if text in own)
        windows = _windows(text.replace(target or "_", "_"), _WINDOW, _STRIDE)
        for stretch in stretches.intersection(windows):
            found.update(wording for wording, own in shortened.items() if stretch in own)
    return found


def naming(wordings: Collection[str], names: Iterable[str], vocabulary: str) -> set[str]:
    """Return the `wordings` that have a part of one of `names`, written as a name.

    A word that the study's `vocabulary` has, or a wording has in lower case, is an ordinary one.
    """
    words = {wording: _NAME_PART.findall(wording) for wording in wordings}
    parts = {fold(part) for name in names for part in _NAME_PART.findall(name)}
    parts -= {fold(word) for word in _NAME_PART.findall(vocabulary)}
    parts -= {fold(word) for own in words.values() for word in own if word.islower()}
    return {wording for wording, own in words.items() if not parts.isdisjoint(map(fold, own))}


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()


def _windows(letters: str, size: int, stride: int = 1) -> list[str]:
    return [letters[start : start + size] for start in range(0, len(letters) - size + 1, stride)]

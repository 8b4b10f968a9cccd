"""Keeping a study's texts out of what is published without them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from discovery.codebook.model import Codebook
from discovery.corpus.texts import canonical
from discovery.progress import log

REMOVED = "[text removed]"
_SHORTEST_QUOTATION = 20  # characters
_RUN = 10  # words in a row that a definition hardly shares with a text by chance
_WORD = re.compile(r"\w+")
_MARK = "\0"  # stands for removed characters, until each stretch of them becomes REMOVED
_DROPPED_KEYS = ("examples", "phrases")
_UNCHANGED_KEYS = ("target", "id", "name", "includes", "categories", "poles")


class Redactor:
    """Removes a whole text, or a long run of its words, from any wording that quotes it.

    Args:
        texts: The texts that must not be published.
        target: The study's target, which is no quotation even where a text spells it out.
    """

    def __init__(self, texts: Iterable[str], target: str) -> None:
        lowered = {canonical(text).lower() for text in texts}
        self._whole_texts = sorted(
            t for t in lowered if len(t) >= _SHORTEST_QUOTATION and t not in target.lower()
        )
        # Texts and wording alike spell out the target, so a long one needs a longer run.
        self._run_length = max(_RUN, len(_WORD.findall(target)) + _RUN - 3)
        self._runs = {run for text in lowered for run in self._runs_of(_WORD.findall(text))}

    def redact(self, content: Any) -> Any:
        """Return the JSON-like `content` without examples, extracted phrases and quotations."""
        if isinstance(content, dict):
            return {
                key: value if key in _UNCHANGED_KEYS else self.redact(value)
                for key, value in content.items()
                if key not in _DROPPED_KEYS
            }
        if isinstance(content, list | tuple):
            return [self.redact(value) for value in content]
        return self._without_quotations(content) if isinstance(content, str) else content

    def codebook(self, book: Codebook) -> Codebook:
        """Return `book` without its examples and quotations."""
        return Codebook.model_validate(self.redact(book.model_dump(mode="json", exclude_none=True)))

    def _runs_of(self, words: Sequence[str]) -> Iterator[tuple[str, ...]]:
        return zip(*(words[start:] for start in range(self._run_length)), strict=False)

    def _without_quotations(self, wording: str) -> str:
        if len(wording) < _SHORTEST_QUOTATION:
            return wording
        original = canonical(wording)
        lowered = original.lower()
        quoted = [text for text in self._whole_texts if text in lowered]
        marked = original
        for text in sorted(quoted, key=len, reverse=True):
            marked = re.sub(re.escape(text), _MARK, marked, flags=re.IGNORECASE)
        words, letters = list(_WORD.finditer(marked)), list(marked)
        for first, run in enumerate(self._runs_of([word[0].lower() for word in words])):
            if run in self._runs:
                start, end = words[first].start(), words[first + self._run_length - 1].end()
                letters[start:end] = _MARK * (end - start)
        redacted = re.sub(f"{_MARK}+", REMOVED, "".join(letters))
        if redacted == original:
            return wording
        log.warning("This quotes a text, so is published without it: %r", redacted)
        return redacted

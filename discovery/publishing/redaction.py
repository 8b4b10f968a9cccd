"""Keep a study's texts out of what is published without them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from discovery.codebook.model import Codebook
from discovery.corpus.texts import canonical
from discovery.progress import log

REMOVED = "[text removed]"
_SHORTEST_QUOTATION = 20
_RUN = 10  # words in a row that a definition hardly shares with a text by chance
_WORD = re.compile(r"\w+")
_LEFT_OUT = ("examples", "phrases")
_NAMES = ("target", "id", "name", "includes", "categories", "poles")


class Redactor:
    """Removes a whole text, or a long run of its words, from the wording that quotes it."""

    def __init__(self, texts: Iterable[str], target: str) -> None:
        lowered = {canonical(text).lower() for text in texts}
        self._whole = sorted(
            t for t in lowered if len(t) >= _SHORTEST_QUOTATION and t not in target.lower()
        )
        # Texts and wording alike spell out the target.
        self._length = max(_RUN, len(_WORD.findall(target)) + _RUN - 3)
        self._runs = {run for text in lowered for run in self._runs_of(_WORD.findall(text))}

    def __call__(self, content: Any) -> Any:
        """Plain data with no examples, none of a model's phrases from texts, and no quotation."""
        if isinstance(content, dict):
            kept = ((key, value) for key, value in content.items() if key not in _LEFT_OUT)
            return {key: value if key in _NAMES else self(value) for key, value in kept}
        if isinstance(content, list | tuple):
            return [*map(self, content)]
        return self._unquoted(content) if isinstance(content, str) else content

    def codebook(self, book: Codebook) -> Codebook:
        return Codebook.model_validate(self(book.model_dump(mode="json", exclude_none=True)))

    def _runs_of(self, words: Sequence[str]) -> Iterator[tuple[str, ...]]:
        return zip(*(words[start:] for start in range(self._length)), strict=False)

    def _unquoted(self, wording: str) -> str:
        if len(wording) < _SHORTEST_QUOTATION:
            return wording
        cleared = tidy = canonical(wording)
        lowered = tidy.lower()
        for text in sorted((t for t in self._whole if t in lowered), key=len, reverse=True):
            cleared = re.sub(re.escape(text), "\0", cleared, flags=re.IGNORECASE)
        words, letters = [*_WORD.finditer(cleared)], [*cleared]
        for first, run in enumerate(self._runs_of([word[0].lower() for word in words])):
            if run in self._runs:
                start, end = words[first].start(), words[first + self._length - 1].end()
                letters[start:end] = "\0" * (end - start)
        if (cleared := re.sub("\0+", REMOVED, "".join(letters))) == tidy:
            return wording
        log.warning("This quotes a text, so is published without it: %r", cleared)
        return cleared

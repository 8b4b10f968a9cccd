"""The source ids of a corpus of several files, none of which may name two texts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from discovery.errors import counted
from discovery.progress import log


class IdsAcrossFiles:
    """Finds the ids that an earlier file has too. It keeps 16 bytes a row."""

    def __init__(self) -> None:
        self._earlier = np.zeros((2, 0), dtype=np.int64)
        """The hashes of the earlier files' ids, and of their ids with their texts, both sorted."""
        self._own: list[np.ndarray] = []
        self._counts = Counter[str]()

    def distinct(self, file: str, ids: Sequence[str], texts: Sequence[object]) -> list[str]:
        """Return the `ids` of `file`, with its name before any that names another of `texts`."""
        ids = list(map(str.strip, ids))
        rows = zip(ids, texts, strict=True)
        hashes = np.array([list(map(hash, ids)), list(map(hash, rows))], dtype=np.int64)
        self._own.append(hashes)
        if not self._earlier.size:
            return ids
        is_taken, is_repeat = (
            known.take(known.searchsorted(new), mode="clip") == new
            for known, new in zip(self._earlier, hashes, strict=True)
        )
        for row in np.flatnonzero(is_taken).tolist():
            if ids[row] and is_repeat[row]:
                self._counts["repeated"] += 1
            elif ids[row]:
                self._counts["renamed"] += 1
                ids[row] = f"{file}:{ids[row]}"
        return ids

    def end_file(self, file: str, place: str) -> None:
        """Say what `file`, at `place`, shares with the earlier ones, and count it among those."""
        if count := self._counts["renamed"]:
            log.warning(
                "%s: an earlier file uses %s for other texts, so here they are written as %s:ID. "
                "To number all rows instead, set `corpus.id: false`.",
                place,
                f"{count:,} of its ids",
                file,
            )
        if count := self._counts["repeated"]:
            log.warning(
                "%s: repeats %s of an earlier file, with the same id and text. A text counts once, "
                "but shares of rows count both. If the files overlap, delete the repeated rows.",
                place,
                counted(count, "row"),
            )
        self._earlier = np.sort(np.hstack([self._earlier, *self._own]), kind="stable")
        self._own.clear()
        self._counts.clear()

"""Embeddings that are kept in a file, so that no sentence or word is embedded twice."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from discovery.errors import InputError
from discovery.predictions.workers import WorkerModels, Workers

Vectors = NDArray[np.float32]

_TABLES = """
PRAGMA page_size = 16384;
CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector BLOB NOT NULL);
"""
_KEYS_A_QUERY = 900


@dataclass
class Embeddings:
    """Embeds the strings that the file at `path` lacks, and adds them to it.

    Attributes:
        model: The name of the embedding model.
        path: The SQLite file. Its keys are hashes, so it holds no text.
        workers: The processes that run the model.
    """

    model: str
    path: Path
    workers: Workers

    def start(self, strings: Sequence[str]) -> tuple[Callable[[], Vectors], set[str]]:
        """Start to embed `strings`. Return what waits for their vectors, and the new ones."""
        keys = [self.key(string) for string in strings]
        kept = self.kept(keys)
        new = {key: string for key, string in zip(keys, strings, strict=True) if key not in kept}
        wait = self.workers.submit(WorkerModels.embed, self.model, [*new.values()]) if new else None

        def finish() -> Vectors:
            if wait:
                made = dict(zip(new, (vector.tobytes() for vector in wait()), strict=True))
                with self._database() as database, database:
                    database.executemany("REPLACE INTO vectors VALUES (?, ?)", sorted(made.items()))
                kept.update(made)
            numbers = np.frombuffer(b"".join(kept[key] for key in keys), np.float16)
            return numbers.reshape(len(keys), -1).astype(np.float32)

        return finish, set(new.values())

    def key(self, string: str) -> int:
        """Return the key under which the vector of `string` is kept."""
        return xxh3_64_intdigest(f"{self.model}\0{string}".encode()) >> 1  # SQLite's are signed

    def kept(self, keys: Sequence[int]) -> dict[int, bytes]:
        """Return the kept vectors of `keys`, as 16-bit floats. It runs no model."""
        distinct, kept = sorted(set(keys)), dict[int, bytes]()
        with self._database() as database:
            for start in range(0, len(distinct), _KEYS_A_QUERY):
                some = distinct[start : start + _KEYS_A_QUERY]
                marks = ",".join("?" * len(some))
                kept.update(database.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", some))
        return kept

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as database:
                database.executescript(_TABLES)
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path}: cannot be used ({error}). Check the disk's free space, or delete "
                "the file: it holds only embeddings, which `discovery label` makes again."
            ) from None

"""Every reply that a study has had, in SQLite, so that none is waited or paid for twice."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

from discovery.errors import InputError
from discovery.files.atomic import writing
from discovery.files.stored import FORMAT, check_format
from discovery.files.text import text_hash
from discovery.models.protocols import Reply, Request, Stop

# Rows are only added. The newest for a key is its reply, and all of them are the study's bill.
_TABLES = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS replies (
    key TEXT NOT NULL, model TEXT NOT NULL, text TEXT NOT NULL, stop TEXT NOT NULL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, detail TEXT NOT NULL, cost REAL
);
CREATE INDEX IF NOT EXISTS replies_by_key ON replies (key);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Faults that may have passed. They are kept for the bill, and are no reply. Release 1.0.0 also
# stored an aborted call as an empty reply, and a busy server's 500 as an overflow.
_PASSING = """(
    stop = 'error'
    OR stop = 'filtered' AND detail = 'the reply was empty'
    OR stop = 'overflow' AND detail LIKE 'HTTP 5%'
)"""


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """In US dollars; None where the price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else round(self.cost + other.cost, 10),
        )

    def __sub__(self, other: "Usage") -> "Usage":
        cost = other.cost and -other.cost
        return self + Usage(-other.calls, -other.input_tokens, -other.output_tokens, cost)


def request_key(model: object, request: Request) -> str:
    """A hash of the whole request, and of all about the model that shapes its reply."""
    whole = [model, request.messages, request.max_tokens, request.stop, request.schema]
    if request.choices:  # the keys of other requests are those of format 1
        whole.append(request.choices)
    return text_hash(json.dumps(whole, sort_keys=True))


class ReplyCache:
    """The file is made by the first reply, so a command that only looks leaves none."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> Reply | None:
        return self._newest(key, f"NOT {_PASSING}")

    def passing_fault(self, key: str) -> Reply | None:
        return self._newest(key, _PASSING)

    def _newest(self, key: str, condition: str) -> Reply | None:
        if self._is_empty():
            return None
        with self._database() as database:
            row = database.execute(
                "SELECT text, stop, input_tokens, output_tokens, detail FROM replies "
                f"WHERE key = ? AND {condition} ORDER BY rowid DESC LIMIT 1",
                (key,),
            ).fetchone()
            return None if row is None else Reply(row[0], Stop(row[1]), *row[2:])

    def put(self, key: str, model: str, reply: Reply, cost: float | None) -> None:
        with self._database() as database:
            database.execute(
                "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (key, model, *astuple(reply), cost),
            )

    def usage(self) -> dict[str, Usage]:
        """All that the study has used of each model, interrupted runs included."""
        if self._is_empty():
            return {}
        with self._database() as database:
            rows = database.execute(
                "SELECT model, count(*), sum(input_tokens), sum(output_tokens), "
                "round(sum(cost), 10) FROM replies GROUP BY model"
            )
            return {model: Usage(*sums) for model, *sums in rows}

    def longest_reply(self, model: str) -> int:
        """In billed tokens."""
        if self._is_empty():
            return 0
        with self._database() as database:
            query = "SELECT max(output_tokens) FROM replies WHERE model = ?"
            return database.execute(query, (model,)).fetchone()[0] or 0

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _is_empty(self) -> bool:
        return self._connection is None and not self.path.exists()

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._connection or self._connect()
        except (sqlite3.DatabaseError, ValueError) as error:
            self.close()
            raise InputError(f"{self.path}: {_explain(error)}") from None

    def _connect(self) -> sqlite3.Connection:
        with writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self._connection = database = sqlite3.connect(self.path, isolation_level=None)
        if stored_format := database.execute("PRAGMA user_version").fetchone()[0]:
            check_format(stored_format, self.path)
        # A commit then survives the death of the process without waiting for the disk.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        if not stored_format:
            database.executescript(_TABLES)
        return database


def _explain(error: Exception) -> str:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return "is in use by another program. Close that, then run the command again."
        case (
            sqlite3.SQLITE_FULL
            | sqlite3.SQLITE_IOERR
            | sqlite3.SQLITE_READONLY
            | sqlite3.SQLITE_CANTOPEN
        ):
            return (
                f"cannot be written ({error}). Check the disk's free space and the folder's "
                "permissions, then run the command again."
            )
    return (
        f"this store of model replies is damaged ({error}). It was left as it is, and so were the "
        "study's results. Restore it from a backup, or move it away: its replies will then be "
        "asked, and paid for, again when they are needed."
    )

"""Every reply that a study has had, in SQLite, so that none is waited or paid for twice."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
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
# The reader's answer for each text and wording. A cache from before release 1.1 lacks the table.
_READINGS_TABLE = (
    "CREATE TABLE IF NOT EXISTS readings (key TEXT PRIMARY KEY, reading TEXT NOT NULL)"
)
# Failures that may have passed. They are kept for the bill, and are no reply. Release 1.0.0 also
# stored an aborted call as an empty reply, and a busy server's 500 as an overflow.
_PASSING = """(
    stop = 'error'
    OR stop = 'filtered' AND detail = 'the reply was empty'
    OR stop = 'overflow' AND detail LIKE 'HTTP 5%'
)"""


@dataclass(frozen=True)
class Usage:
    """A number of calls, with their tokens and their cost."""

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
        cost = None if other.cost is None else -other.cost
        return self + Usage(-other.calls, -other.input_tokens, -other.output_tokens, cost)


def request_key(model: object, request: Request) -> str:
    """Return a hash of `request`, and of the identity of the `model` that it goes to."""
    whole = [model, request.messages, request.max_tokens, request.stop, request.schema]
    if request.choices:  # the keys of other requests are those of format 1
        whole.append(request.choices)
    return text_hash(json.dumps(whole, sort_keys=True))


class ReplyCache:
    """The replies and readings in one SQLite file.

    The first reply creates the file, so a command that only looks leaves none behind.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None

    def get(self, key: str) -> Reply | None:
        """Return the newest reply under `key`, leaving out failures that may have passed."""
        return self._newest(key, f"NOT {_PASSING}")

    def passing_failure(self, key: str) -> Reply | None:
        """Return the newest failure under `key` that may have passed, such as an outage."""
        return self._newest(key, _PASSING)

    def readings(self, keys: Sequence[str]) -> dict[str, str]:
        """Return the readings that are stored under any of `keys`."""
        if self._is_empty() or not keys:
            return {}
        with self._database() as database:
            if not database.execute("PRAGMA table_info(readings)").fetchone():
                return {}
            query = (
                "SELECT key, reading FROM readings WHERE key IN (SELECT value FROM json_each(?))"
            )
            return dict(database.execute(query, (json.dumps(keys),)))

    def put_readings(self, readings: Iterable[tuple[str, str]]) -> None:
        """Store pairs of a key and a reading, all or none. A key keeps its first reading."""
        self._change_readings("INSERT OR IGNORE INTO readings VALUES (?, ?)", list(readings))

    def forget_readings(self, keys: Sequence[str]) -> None:
        """Remove the readings under `keys`, so that they can be asked again."""
        self._change_readings("DELETE FROM readings WHERE key = ?", [(key,) for key in keys])

    def _change_readings(self, statement: str, rows: Sequence[tuple[str, ...]]) -> None:
        if not rows:
            return
        with self._database() as database, database:
            database.execute("BEGIN IMMEDIATE")
            database.execute(_READINGS_TABLE)
            database.executemany(statement, rows)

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
        """Add `reply` under `key`, and bill its `cost` to `model`."""
        with self._database() as database:
            database.execute(
                "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (key, model, *astuple(reply), cost),
            )

    def usage(self) -> dict[str, Usage]:
        """Return all that the study has used of each model, interrupted runs included."""
        if self._is_empty():
            return {}
        with self._database() as database:
            rows = database.execute(
                "SELECT model, count(*), sum(input_tokens), sum(output_tokens), "
                "round(sum(cost), 10) FROM replies GROUP BY model"
            )
            return {model: Usage(*sums) for model, *sums in rows}

    def longest_reply(self, model: str) -> int:
        """Return the length of the longest reply of `model`, in billed tokens."""
        if self._is_empty():
            return 0
        with self._database() as database:
            query = "SELECT max(output_tokens) FROM replies WHERE model = ?"
            return database.execute(query, (model,)).fetchone()[0] or 0

    def close(self) -> None:
        """Close the file. It opens again when it is next needed."""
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
        # The journal is left as it is. A write-ahead log does not work in a folder on a network.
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

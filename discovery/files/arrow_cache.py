"""A table that is slow to make, kept in an Arrow file that opens without being read."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from discovery.errors import InputError
from discovery.files.atomic import write_bytes


def cached_table(folder: Path, name: str, key: str, make: Callable[[], pa.Table]) -> pa.Table:
    """Return the table that is kept in `folder`, or else make it, and keep it if that is possible.

    Args:
        folder: Where the file goes.
        name: The start of the file's name. An earlier table of this name is deleted.
        key: A hash of all that the table depends on.
        make: Makes the table.
    """
    # Windows cannot replace a file that another process has mapped, so each key has its own.
    path = folder / f"{name}-{key}.arrow"
    with suppress(OSError, pa.ArrowException):
        return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
    table, stream = make(), pa.BufferOutputStream()
    with pa.ipc.new_file(stream, table.schema) as writer:
        writer.write_table(table)
    with suppress(InputError, OSError):
        write_bytes(path, stream.getvalue())
        for earlier in set(folder.glob(f"{name}-*.arrow")) - {path}:
            earlier.unlink()
    return table

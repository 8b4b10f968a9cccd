"""The packet formats, one in each module, and the opening of a returned file."""

from collections.abc import Collection
from pathlib import Path

from discovery.errors import InputError, suggestion
from discovery.files.tables import Origin
from discovery.packets.formats import html, label_studio, table, xlsx
from discovery.packets.packet import PacketFormat
from discovery.packets.returned import CollectOptions, ReturnedTable

FORMATS = (xlsx.FORMAT, html.FORMAT, label_studio.FORMAT)


def find_format(name: str) -> PacketFormat:
    """Return the format called `name`, or raise `InputError` if there is none."""
    known = {format.name: format for format in FORMATS}
    if name not in known:
        raise InputError(f"--format: {name!r} is not a format. {suggestion(name, known)}")
    return known[name]


def open_returned(
    origin: Origin, questions: Collection[str], options: CollectOptions
) -> list[ReturnedTable]:
    """Return the tables in a returned file, with the arguments of `table.read_tables`.

    Its content decides the format, because people rename files.
    """
    if isinstance(origin, Path):
        if origin.is_dir():
            raise InputError(f"{origin}: is a folder. Name the files in it, such as {origin}/*.")
        for format in FORMATS:
            format.check_returned(origin)
    return table.read_tables(origin, questions, options)

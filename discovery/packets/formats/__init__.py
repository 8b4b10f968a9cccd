"""The packet formats, one in each module, and the choice of a reader for a returned file."""

from pathlib import Path

from discovery.errors import InputError, suggestion
from discovery.files.tables import Origin
from discovery.packets.formats import html, label_studio, table, xlsx
from discovery.packets.matching import StudyIndex
from discovery.packets.packet import PacketFormat
from discovery.packets.returned import CollectOptions, ReturnedFile

FORMATS = (xlsx.FORMAT, html.FORMAT, label_studio.FORMAT)


def find_format(name: str) -> PacketFormat:
    """Return the format called `name`, or raise `InputError` if there is none."""
    known = {format.name: format for format in FORMATS}
    if name not in known:
        raise InputError(f"--format: {name!r} is not a format. {suggestion(name, known)}")
    return known[name]


def read_returned(origin: Origin, study: StudyIndex, options: CollectOptions) -> list[ReturnedFile]:
    """Read a returned file. Its content decides the format, because people rename files.

    Args:
        origin: The file, or a table in memory.
        study: The study, whose questions and texts help to recognise the columns.
        options: What the user said about the file.

    Returns:
        The file's rows. A workbook with a sheet for each annotator gives one result for each sheet.
    """
    if isinstance(origin, Path):
        if origin.is_dir():
            raise InputError(f"{origin}: is a folder. Name the files in it, such as {origin}/*.")
        for format in FORMATS:
            if returned := format.read(origin):
                return [returned]
    return table.read(origin, study, options)

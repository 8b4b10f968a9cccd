"""One file a format: how a packet goes out, and how its answers come back."""

from collections.abc import Callable, Collection
from pathlib import Path

from discovery.annotation.formats import html, label_studio, table, xlsx
from discovery.annotation.packet import Packet
from discovery.annotation.returned import Returned

# Each gives the contents of a packet's files, by their paths within the round's folder.
WRITERS: dict[str, Callable[[Packet], dict[str, bytes]]] = {
    "xlsx": xlsx.files,
    "html": html.files,
    "label-studio": label_studio.files,
}


def read_returned(path: Path, questions: Collection[str]) -> Returned:
    """Recognise a file by what it holds, since people rename files and save them as they like."""
    html.refuse_page(path)
    return label_studio.read_export(path) or table.read(path, questions)

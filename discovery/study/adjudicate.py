"""From the disputed texts to a packet for whoever settles them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from discovery.answers.rounds import ADJUDICATOR
from discovery.config import Config
from discovery.errors import InputError
from discovery.packets.adjudication import adjudication_packet, open_disputes, send
from discovery.packets.formats import find_format
from discovery.store.folder import Folder
from discovery.store.scored_answers import read_scored_answers
from discovery.store.snapshot import Snapshot

FORMATS = ("html", "xlsx")


@dataclass(frozen=True)
class Adjudication:
    disputed: int
    """The texts with a dispute that no ruling has settled."""
    texts: int
    """Those of them in the packet."""
    questions: int
    path: Path | None
    """None if nothing is left to settle."""
    wrote: list[Path]
    """Empty if an earlier call had made this packet."""


def adjudicate(
    config: Config,
    folder: Folder,
    *,
    format: str = "html",
    annotator: str = ADJUDICATOR,
    size: int | None = None,
    label_only: bool = False,
    rounds: Sequence[str] | None = None,
) -> Adjudication:
    """Write a packet of the unsettled disputes, most disputed first. `annotator` is who rules."""
    if format not in FORMATS:
        raise InputError(f"--format: {format!r} cannot show everyone's answers. Use html or xlsx.")
    if size is not None and size < 1:
        raise InputError(f"--size: is {size}. Give 1 or more.")
    with Snapshot.locked(config, folder) as snapshot:
        basis = read_scored_answers(snapshot, rounds, None, needs_texts=True)
        disputes = open_disputes(basis.answers, basis.rulings, label_only=label_only)
        if not (asks := dict([*disputes.items()][:size])):
            return Adjudication(0, 0, 0, None, [])
        packet = adjudication_packet(
            folder.adjudication, annotator, asks, basis.answers, folder.texts()
        )
        sent = send(folder.adjudication, packet, find_format(format))
    questions = sum(map(len, asks.values()))
    return Adjudication(
        len(disputes), len(asks), questions, sent.paths[0], sent.paths * sent.written
    )

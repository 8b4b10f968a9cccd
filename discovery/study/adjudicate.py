"""The `adjudicate` stage, which puts the disputed texts in a packet for whoever settles them."""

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
    """The packet that `adjudicate` made.

    Attributes:
        disputed: The number of texts with a dispute that no ruling has settled.
        texts: How many of those are in the packet.
        questions: The number of rulings that it asks for.
        path: Its file, or None if nothing is left to settle.
        wrote: The files that were written. It is empty if an earlier call made the same packet.
    """

    disputed: int
    texts: int
    questions: int
    path: Path | None
    wrote: list[Path]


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
    """Write a packet of disputes. `Study.adjudicate` describes the arguments and the result."""
    if format not in FORMATS:
        raise InputError(f"--format: {format!r} cannot show everyone's answers. Use html or xlsx.")
    if size is not None and size < 1:
        raise InputError(f"--size: is {size}. Give 1 or more.")
    with Snapshot.locked(config, folder) as snapshot:
        scored = read_scored_answers(snapshot, rounds, needs_texts=True)
        disputes = open_disputes(scored.answers, scored.rulings, label_only=label_only)
        if not disputes:
            return Adjudication(disputed=0, texts=0, questions=0, path=None, wrote=[])
        asks = dict(list(disputes.items())[:size])
        packet = adjudication_packet(
            folder.adjudication, annotator, asks, scored.answers, snapshot.texts
        )
        sent = send(folder.adjudication, packet, find_format(format))
    return Adjudication(
        disputed=len(disputes),
        texts=len(asks),
        questions=sum(len(questions) for questions in asks.values()),
        path=sent.paths[0],
        wrote=sent.paths if sent.written else [],
    )

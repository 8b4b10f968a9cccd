"""The `adjudicate` stage, which puts the disputed texts in a packet for whoever settles them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from discovery.answers.rounds import ADJUDICATOR
from discovery.errors import InputError
from discovery.packets.adjudication import adjudication_packet, open_disputes, record_adjudication
from discovery.packets.formats import find_format
from discovery.packets.packet import Packet, PacketFormat
from discovery.packets.sending import write_packets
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


@dataclass(frozen=True)
class DisputePlan:
    """One study's `packet` of disputes, if any is `disputed`, before it is recorded or written."""

    folder: Folder
    disputed: int
    packet: Packet | None
    format: PacketFormat


def plan_disputes(
    snapshot: Snapshot,
    *,
    format: str = "html",
    annotator: str = ADJUDICATOR,
    size: int | None = None,
    label_only: bool = False,
    rounds: Sequence[str] | None = None,
) -> DisputePlan:
    """Work out what is to be ruled on. `Study.adjudicate` describes the arguments."""
    if format not in FORMATS:
        raise InputError(f"--format: {format!r} cannot show everyone's answers. Use html or xlsx.")
    if size is not None and size < 1:
        raise InputError(f"--size: is {size}. Give 1 or more.")
    scored = read_scored_answers(snapshot, rounds, needs_texts=True)
    disputes = open_disputes(scored.answers, scored.rulings, label_only=label_only)
    folder, packet = snapshot.folder, None
    if asks := dict(list(disputes.items())[:size]):
        packet = adjudication_packet(
            folder.adjudication, annotator, asks, scored.answers, snapshot.texts
        )
    return DisputePlan(folder, len(disputes), packet, find_format(format))


def send_disputes(plans: Sequence[DisputePlan], folder: Folder) -> Adjudication:
    """Record the `plans` in their studies, and write one packet for all of them.

    `folder` is the study's own, or the project's. The caller holds every study's lock.
    """
    packets = [plan.packet for plan in plans if plan.packet]
    if not packets:
        return Adjudication(disputed=0, texts=0, questions=0, path=None, wrote=[])

    def record() -> None:
        for plan in plans:
            if plan.packet:
                record_adjudication(plan.folder.adjudication, plan.packet.assignment)

    is_joint = folder != plans[0].folder
    sent, *_ = write_packets(folder.adjudication, packets, plans[0].format, record, joint=is_joint)
    asked = [packet.assignment.asked(item) for packet in packets for item in packet.texts]
    return Adjudication(
        disputed=sum(plan.disputed for plan in plans),
        texts=len(asked),
        questions=sum(map(len, asked)),
        path=sent.paths[0],
        wrote=sent.paths if sent.written else [],
    )

"""The `sheets` stage, which makes one blind packet for each annotator."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from discovery.answers.rounds import (
    MAIN_ROUND,
    Assignment,
    Pass,
    Round,
    add_assignments,
    questions_of,
)
from discovery.config import CrowdSettings
from discovery.errors import InputError, suggestion
from discovery.names import as_list
from discovery.packets.allocation import share_out, what_is_missing
from discovery.packets.crowd import USUAL_CHECKS, places, require_settings, write_links
from discovery.packets.formats import find_format
from discovery.packets.packet import Packet, PacketFormat
from discovery.packets.sending import (
    SentPacket,
    make_packets,
    warn_of_early_and_repeated,
    write_packets,
)
from discovery.progress import working
from discovery.store.collecting import finished_places
from discovery.store.estimate_inputs import check_unit
from discovery.store.folder import Folder
from discovery.store.guidance import Guidance
from discovery.store.round_members import check_annotators, find_or_draw_round
from discovery.store.snapshot import Snapshot


class Sheets(list[Path]):
    """The files of a round's packets, whether this call or an earlier one made them.

    Attributes:
        round: The round's name.
        design: How its texts' chances of being drawn differed, or "" if they were equal.
        packets: Who is asked what, and in which files. A project has one for each target too.
        how_to_send: How to get the packets to the annotators, in words.
        wrote: The files that this call wrote, including a crowd's lists of `links`.
    """

    def __init__(
        self,
        rounds: Sequence[Round],
        packets: list[SentPacket],
        how_to_send: str,
        links: Sequence[Path] = (),
    ) -> None:
        super().__init__(dict.fromkeys(path for packet in packets for path in packet.paths))
        self.round = rounds[0].name
        self.design = "; ".join(dict.fromkeys(own.design for own in rounds if own.design))
        self.packets = packets
        self.how_to_send = how_to_send
        written = (path for packet in packets if packet.written for path in packet.paths)
        self.wrote = [*dict.fromkeys(written), *links]


@dataclass(frozen=True)
class RoundPlan:
    """The packets of one study's round, before any is recorded or written.

    Attributes:
        platform: The crowd platform's settings, if the packets are for a crowd.
        taken: The crowd's places that have been answered.
    """

    snapshot: Snapshot
    round: Round
    packets: list[Packet]
    format: PacketFormat
    platform: CrowdSettings | None
    taken: set[str]

    def record(self) -> None:
        """Store the round, and the assignments that it does not have yet."""
        assignments = [packet.assignment for packet in self.packets]
        if new := [sent for sent in assignments if sent not in self.round.assignments]:
            add_assignments(self.snapshot.folder.rounds, self.round, new)


@working("Drawing the round")
def plan_round(
    snapshot: Snapshot,
    annotators: Sequence[str] | None = None,
    earlier: Sequence[RoundPlan] = (),
    *,
    format: str = "xlsx",
    round: str = MAIN_ROUND,
    size: int | None = None,
    per_text: int | None = None,
    layers: Pass | None = None,
    missing: bool = False,
    crowd: int | None = None,
    checks: int | None = None,
    enrich: bool | str = False,
    stratify: str | None = None,
    unit: str | None = None,
) -> RoundPlan:
    """Work out who is asked what, after the plans for a project's `earlier` targets.

    `Study.sheets` describes the other arguments.
    """
    config, guidance = snapshot.config, Guidance(enrich, stratify, check_unit(unit))
    form = find_format("html" if crowd else format)
    _check_numbers({"--size": size, "--per-text": per_text, "--crowd": crowd}, checks, missing)
    _check_pass_and_crowd(layers, crowd, annotators)
    if missing and guidance != Guidance():
        raise InputError(
            "--missing keeps everyone's texts. Leave out --enrich, --stratify and --unit."
        )
    platform = require_settings(config.annotation.crowd) if crowd else None
    if checks is None:
        checks = USUAL_CHECKS if crowd else 0
    codebook, seed, name = snapshot.codebook(), config.sample.seed, snapshot.round_name(round)
    debts = snapshot.debts_in(name)
    if crowd:
        people = places(crowd)
    elif missing and not annotators:
        people = list(debts)
    else:
        people = check_annotators(snapshot, as_list(annotators))
    questions = questions_of(layers or "both", codebook)
    if missing:
        _check_exists(snapshot, name)
        round_, asks = snapshot.rounds[name], what_is_missing(people, debts, questions)
    else:
        round_ = find_or_draw_round(snapshot, name, size, guidance)
        loads = Counter(
            packet.assignment.annotator
            for plan in earlier
            for packet in plan.packets
            for _ in packet.assignment.items
        )
        shares = share_out(round_, people, debts, per_text, codebook, seed, loads)
        asks = {person: dict.fromkeys(items, questions) for person, items in shares.items()}
    taken = finished_places(snapshot, round_) if crowd else {}
    packets = make_packets(
        snapshot.folder.rounds,
        round_,
        asks,
        snapshot.codebooks,
        seed,
        checks=checks,
        crowd=platform,
        finished=taken,
    )
    if packets:
        form.warn_of_texts(round_.texts)
    return RoundPlan(snapshot, round_, packets, form, platform, set(taken))


@working("Making the packets")
def send_round(plans: Sequence[RoundPlan], folder: Folder) -> Sheets:
    """Record the `plans` in their studies, and write each annotator's packet for all of them.

    `folder` is the study's own, or the project's. The caller holds every study's lock.
    """
    first, rounds = plans[0], [plan.round for plan in plans]
    if any(plan.platform != first.platform for plan in plans):
        raise InputError(
            "--crowd: a worker gets one page for all targets, but the configs differ in "
            "`annotation.crowd`. Give each the same."
        )

    def record() -> None:
        for plan in plans:
            plan.record()

    where = folder.rounds / first.round.name
    packets = [packet for plan in plans for packet in plan.packets]
    is_joint = folder != first.snapshot.folder
    sent = write_packets(where, packets, first.format, record, joint=is_joint)
    if first.platform:
        taken = {place for plan in plans for place in plan.taken}
        return _with_links(where, rounds, sent, taken, first.platform)
    for plan in plans:
        own = [packet for packet in sent if packet.target == plan.snapshot.codebook().target]
        warn_of_early_and_repeated(own, plan.snapshot.debts_in(plan.round.name))
    return Sheets(rounds, sent, first.format.how_to_send)


def _with_links(
    folder: Path,
    rounds: Sequence[Round],
    packets: list[SentPacket],
    taken: set[str],
    platform: CrowdSettings,
) -> Sheets:
    """Write the links to the places that are not `taken`, so that none goes out twice."""
    free: dict[Path, Assignment] = {}
    for packet in packets:
        if packet.assignment.annotator not in taken:
            # A page with several targets shows the first one's completion code.
            free.setdefault(packet.paths[0], packet.assignment)
    links = list(write_links(folder, free, platform))
    how_to_send = (
        f"put the .html pages, and nothing else, at {platform.url}. Give Prolific taskflow.csv, "
        "or another platform links.csv."
    )
    if not free:
        how_to_send = "post nothing, since every place is taken. A larger --crowd adds places."
    return Sheets(rounds, packets, how_to_send, links)


def _check_numbers(counts: dict[str, int | None], checks: int | None, missing: bool) -> None:
    for option, number in counts.items():
        if number is not None and number < 1:
            raise InputError(f"{option}: is {number}. Give 1 or more.")
        if number and missing:
            raise InputError(f"{option}: --missing keeps everyone's texts. Leave one of them out.")
    if checks is not None and checks < 0:
        raise InputError(f"--checks: is {checks}. Give 0 or more.")


def _check_pass_and_crowd(
    layers: str | None, crowd: int | None, annotators: Sequence[str] | None
) -> None:
    if layers is not None and layers not in get_args(Pass):
        raise InputError(f"--pass: {layers!r} is not a pass. {suggestion(layers, get_args(Pass))}")
    if crowd and (annotators or layers):
        raise InputError(
            "--crowd: is for unnamed workers, who come once. Leave out --annotators and --pass."
        )


def _check_exists(snapshot: Snapshot, name: str) -> None:
    if name not in snapshot.rounds:
        fix = suggestion(name, snapshot.rounds) if snapshot.rounds else "Leave out --missing."
        raise InputError(f"--missing: the study has no round {name!r} yet. {fix}")

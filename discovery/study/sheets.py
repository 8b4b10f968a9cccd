"""The `sheets` stage, which makes one blind packet for each annotator."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import get_args

from discovery.answers.rounds import MAIN_ROUND, Pass, Round, questions_of
from discovery.config import Config, CrowdSettings
from discovery.errors import InputError, suggestion
from discovery.packets.allocation import share_out, what_is_missing
from discovery.packets.crowd import USUAL_CHECKS, places, require_settings, write_links
from discovery.packets.formats import find_format
from discovery.packets.sending import SentPacket, warn_of_early_and_repeated, write_packets
from discovery.progress import working
from discovery.store.collecting import finished_places
from discovery.store.folder import Folder
from discovery.store.guidance import Guidance
from discovery.store.round_members import check_annotators, find_or_draw_round
from discovery.store.snapshot import Snapshot


class Sheets(list[Path]):
    """The files of a round's packets, whether this call or an earlier one made them.

    Attributes:
        round: The round's name.
        design: How its texts' chances of being drawn differed, or "" if they were equal.
        packets: Who is asked what, and in which files.
        how_to_send: How to get the packets to the annotators, in words.
        wrote: The files that this call wrote, including a crowd's lists of `links`.
    """

    def __init__(
        self, round: Round, packets: list[SentPacket], how_to_send: str, links: Sequence[Path] = ()
    ) -> None:
        super().__init__(path for packet in packets for path in packet.paths)
        self.round = round.name
        self.design = round.design
        self.packets = packets
        self.how_to_send = how_to_send
        self.wrote = [path for packet in packets if packet.written for path in packet.paths]
        self.wrote += links


@working("Making the packets")
def sheets(
    config: Config,
    folder: Folder,
    annotators: Sequence[str] | None = None,
    *,
    format: str = "xlsx",
    round: str = MAIN_ROUND,
    size: int | None = None,
    per_text: int | None = None,
    layers: Pass | None = None,
    missing: bool = False,
    crowd: int | None = None,
    checks: int | None = None,
    guidance: Guidance | None = None,
) -> Sheets:
    """Make the packets of a round. `Study.sheets` describes the arguments and the result."""
    form = find_format("html" if crowd else format)
    _check_numbers({"--size": size, "--per-text": per_text, "--crowd": crowd}, checks, missing)
    _check_pass_and_crowd(layers, crowd, annotators)
    guidance = guidance or Guidance()
    if missing and guidance != Guidance():
        raise InputError(
            "--missing keeps everyone's texts. Leave out --enrich, --stratify and --unit."
        )
    platform = require_settings(config.annotation.crowd) if crowd else None
    if checks is None:
        checks = USUAL_CHECKS if crowd else 0
    with Snapshot.locked(config, folder) as snapshot:
        codebook, seed, name = snapshot.codebook(), config.sample.seed, snapshot.round_name(round)
        debts = snapshot.debts_in(name)
        if crowd:
            people = places(crowd)
        elif missing and not annotators:
            people = list(debts)
        else:
            people = check_annotators(snapshot, annotators)
        questions = questions_of(layers or "both", codebook)
        if missing:
            _check_exists(snapshot, name)
            round_, asks = snapshot.rounds[name], what_is_missing(people, debts, questions)
        else:
            round_ = find_or_draw_round(snapshot, name, size, guidance)
            shares = share_out(round_, people, debts, per_text, codebook, seed)
            asks = {person: dict.fromkeys(items, questions) for person, items in shares.items()}
        taken = finished_places(snapshot, round_) if crowd else {}
        written = write_packets(
            folder.rounds,
            round_,
            asks,
            snapshot.codebooks,
            form,
            seed,
            checks=checks,
            crowd=platform,
            finished=taken,
        )
        packets = list(written)
        if platform:
            return _with_links(snapshot, round_, packets, taken, platform)
    warn_of_early_and_repeated(packets, debts)
    return Sheets(round_, packets, form.how_to_send)


def _with_links(
    snapshot: Snapshot,
    round_: Round,
    packets: list[SentPacket],
    taken: Container[str],
    platform: CrowdSettings,
) -> Sheets:
    """Write the links to the places that are not `taken`, so that none goes out twice."""
    assignments = [packet.assignment for packet in packets]
    free = [sent for sent in assignments if sent.annotator not in taken]
    links = list(write_links(snapshot.folder.rounds / round_.name, free, platform))
    how_to_send = (
        f"put the .html pages, and nothing else, at {platform.url}. Give Prolific taskflow.csv, "
        "or another platform links.csv."
    )
    if not free:
        how_to_send = "post nothing, since every place is taken. A larger --crowd adds places."
    return Sheets(round_, packets, how_to_send, links)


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

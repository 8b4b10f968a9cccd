"""From the newest codebook to one blind packet for each annotator."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import get_args

from discovery.answers.debts import Debt
from discovery.answers.rounds import MAIN_ROUND, Pass, Round, questions_of
from discovery.config import Config
from discovery.errors import InputError, counted, listing, suggestion
from discovery.names import Names, file_safe
from discovery.packets.allocation import draw_round, share_out, what_is_missing
from discovery.packets.crowd import USUAL_CHECKS, places, require_settings, write_links
from discovery.packets.formats import find_format
from discovery.packets.sending import SentPacket, warn_of_early_and_repeated, write_packets
from discovery.progress import working
from discovery.store.folder import Folder
from discovery.store.snapshot import Snapshot

_CROWD = (
    "put the .html pages, and nothing else, at {}. Give Prolific taskflow.csv, or MTurk links.csv."
)


class Sheets(list[Path]):
    """The files of a round's packets, whether this call or an earlier one made them."""

    def __init__(
        self, round: str, packets: list[SentPacket], how_to_send: str, lists: Sequence[Path] = ()
    ) -> None:
        super().__init__(path for packet in packets for path in packet.paths)
        self.round, self.packets, self.how_to_send = round, packets, how_to_send
        self.wrote = [path for packet in packets if packet.written for path in packet.paths]
        self.wrote += lists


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
) -> Sheets:
    """Make the packets that do not exist yet. An annotator keeps their texts within a round.

    `layers` is the command's `--pass`. A `crowd` gets that many pages, whatever the `format`.
    """
    form = find_format("html" if crowd else format)
    _check_options(layers, {"--size": size, "--per-text": per_text, "--crowd": crowd}, missing)
    if crowd and (annotators or layers):
        raise InputError(
            "--crowd: is for unnamed workers, who come once. Leave out --annotators and --pass."
        )
    if checks is not None and checks < 0:
        raise InputError(f"--checks: is {checks}. Give 0 or more.")
    platform = require_settings(config.annotation.crowd) if crowd else None
    checks = USUAL_CHECKS * bool(crowd) if checks is None else checks
    versions, seed = folder.codebooks(), config.sample.seed
    codebook = versions[-1]
    with Snapshot.locked(config, folder) as snapshot:
        rounds, records = snapshot.rounds, snapshot.records
        everyone, left_out = snapshot.debts, snapshot.excluded
        name = file_safe(Names(rounds).spell(round), "--round")
        debts = {
            debt.annotator: debt
            for debt in everyone
            if debt.round == name and debt.annotator not in left_out
        }
        if crowd:
            people = places(crowd)
        elif annotators or not missing:
            people = _annotators(annotators, everyone, left_out)
        else:
            people = [*debts]
        if name in rounds:
            round_ = _of_size(rounds[name], size)
        elif missing:
            mend = suggestion(name, rounds) if rounds else "Leave out --missing."
            raise InputError(f"--missing: the study has no round {name!r} yet. {mend}")
        else:
            taken = {text.item for other in rounds.values() for text in other.texts}
            taken = taken.union(*(version.example_items for version in versions))
            sample, corpus = folder.sampled_texts(), lambda: snapshot.corpus
            texts = draw_round(name, size, config, sample=sample, corpus=corpus, taken=taken)
            round_ = Round(name, texts)
        questions = questions_of(layers or "both", codebook)
        if missing:
            asks = what_is_missing(people, debts, questions)
        else:
            shares = share_out(round_, people, debts, per_text, codebook, seed)
            asks = {person: dict.fromkeys(items, questions) for person, items in shares.items()}
        packets = list(
            write_packets(
                folder.rounds, round_, asks, versions, form, seed, checks=checks, crowd=platform
            )
        )
        if platform:
            # Only the places that are still open, so that no list sends a packet out twice.
            done = set(records["packet"].unique())
            free = [p.assignment for p in packets if p.assignment.packet not in done]
            lists = [*write_links(folder.rounds / name, free, platform)] if free else []
            return Sheets(name, packets, _CROWD.format(platform.url), lists)
    warn_of_early_and_repeated(packets, debts)
    return Sheets(name, packets, form.how_to_send)


def _check_options(layers: str | None, numbers: dict[str, int | None], missing: bool) -> None:
    if layers is not None and layers not in get_args(Pass):
        raise InputError(f"--pass: {layers!r} is not a pass. {suggestion(layers, get_args(Pass))}")
    for option, number in numbers.items():
        if number is not None and number < 1:
            raise InputError(f"{option}: is {number}. Give 1 or more.")
        if number and missing:
            raise InputError(f"{option}: --missing keeps everyone's texts. Leave one of them out.")


def _annotators(
    given: Sequence[str] | None, everyone: Iterable[Debt], left_out: Collection[str]
) -> list[str]:
    if not given:
        raise InputError("--annotators: list who is to annotate, such as --annotators ana,ben,cai.")
    known = Names(debt.annotator for debt in everyone)
    people = [known.spell(name) for name in given]
    if twice := [name for name, times in Counter(people).items() if times > 1]:
        raise InputError(f"--annotators: names {listing(twice)} twice. Give each their own name.")
    if barred := [name for name in people if name in left_out]:
        raise InputError(
            f"--annotators: {listing(barred)} would not be scored. Name someone else, or take the "
            "name out of `annotation.exclude`."
        )
    return people


def _of_size(round_: Round, size: int | None) -> Round:
    if size not in (None, len(round_.texts)):
        raise InputError(
            f"--size: round {round_.name!r} already has {counted(len(round_.texts), 'text')}. "
            f"For more, start another, such as --round {round_.name}-2."
        )
    return round_

"""From the newest codebook to one blind packet for each annotator."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import get_args

from discovery.annotation.allocation import shuffled
from discovery.annotation.formats import WRITERS
from discovery.annotation.formats.xlsx import warn_of_long_texts
from discovery.annotation.naming import Names, file_safe
from discovery.annotation.packet import Packet
from discovery.annotation.records import MAIN_ROUND
from discovery.annotation.rounds import (
    Assignment,
    Pass,
    Round,
    add_assignments,
    pass_of,
    questions_of,
    read_rounds,
)
from discovery.codebook.model import LABEL, Codebook
from discovery.config import Config
from discovery.errors import InputError, counted, listing, suggestion
from discovery.files.atomic import write_bytes
from discovery.progress import log
from discovery.study.asking import Asks, share_out, what_is_missing
from discovery.study.drawing import draw_round
from discovery.study.folder import Folder, fingerprint
from discovery.study.owed import Debt, owed


@dataclass(frozen=True)
class SentPacket:
    assignment: Assignment
    paths: list[Path]
    written: bool
    """False where an earlier call had already made these files."""


@dataclass(frozen=True)
class Sheets:
    round: str
    packets: list[SentPacket]

    @property
    def paths(self) -> list[Path]:
        return [path for packet in self.packets for path in packet.paths]


def sheets(
    config: Config,
    folder: Folder,
    *,
    annotators: Sequence[str] | None = None,
    format: str = "xlsx",
    round: str = MAIN_ROUND,
    size: int | None = None,
    per_text: int | None = None,
    layers: Pass | None = None,
    missing: bool = False,
) -> Sheets:
    """Make the packets that do not exist yet. An annotator keeps their texts within a round."""
    _check_options(format, layers, size, per_text, missing)
    versions = folder.codebooks()
    codebook = versions[-1]
    with folder.lock():
        rounds, everyone = read_rounds(folder.rounds), owed(folder, versions)
        name = file_safe(Names(rounds).spell(round), "--round")
        debts = {debt.annotator: debt for debt in everyone if debt.round == name}
        people = _annotators(annotators, everyone) if annotators or not missing else list(debts)
        if name in rounds:
            round_ = _of_size(rounds[name], size)
        elif missing:
            mend = suggestion(name, rounds) if rounds else "Leave out --missing."
            raise InputError(f"--missing: the study has no round {name!r} yet. {mend}")
        else:
            taken = {text.item for other in rounds.values() for text in other.texts}
            taken = taken.union(*(version.example_items for version in versions))
            round_ = Round(name, draw_round(config, folder, name, size, taken))
        questions = questions_of(layers or "both", codebook)
        if missing:
            asks = what_is_missing(people, debts, questions)
        else:
            shares = share_out(round_, people, debts, per_text, codebook, config.sample.seed)
            asks = {person: dict.fromkeys(items, questions) for person, items in shares.items()}
        result = _write(folder, round_, asks, codebook, format, config.sample.seed)
    _warn(result, debts)
    return result


def _check_options(
    format: str, layers: str | None, size: int | None, per_text: int | None, missing: bool
) -> None:
    if format not in WRITERS:
        raise InputError(f"--format: {format!r} is not a format. {suggestion(format, WRITERS)}")
    if layers is not None and layers not in get_args(Pass):
        raise InputError(f"--pass: {layers!r} is not a pass. {suggestion(layers, get_args(Pass))}")
    for option, number in {"--size": size, "--per-text": per_text}.items():
        if number is not None and number < 1:
            raise InputError(f"{option}: is {number}. Give 1 or more.")
        if number and missing:
            raise InputError(f"{option}: --missing keeps everyone's texts. Leave one of them out.")


def _annotators(given: Sequence[str] | None, everyone: Iterable[Debt]) -> list[str]:
    if not given or isinstance(given, str):
        raise InputError("--annotators: list who is to annotate, such as --annotators ana,ben,cai.")
    known = Names(debt.annotator for debt in everyone)
    people = [known.spell(name) for name in given]
    if twice := [name for name, times in Counter(people).items() if times > 1]:
        raise InputError(f"--annotators: names {listing(twice)} twice. Give each their own name.")
    return people


def _of_size(round_: Round, size: int | None) -> Round:
    if size not in (None, len(round_.texts)):
        raise InputError(
            f"--size: round {round_.name!r} already has {counted(len(round_.texts), 'text')}. "
            f"For more, start another, such as --round {round_.name}-2."
        )
    return round_


def _write(
    folder: Folder, round_: Round, asks: dict[str, Asks], codebook: Codebook, format: str, seed: int
) -> Sheets:
    """Render everything, then record it, then write it: a call that is stopped can be repeated."""
    where = folder.rounds / round_.name
    texts = {text.item: text.text for text in round_.texts}
    in_use = {path.stem.casefold() for path in where.glob("*")}
    in_use |= {sent.name.casefold() for sent in round_.assignments}
    rendered = []
    for person, theirs in asks.items():
        if theirs:
            sent = _assignment(round_, person, theirs, codebook, seed, in_use)
            in_use.add(sent.name.casefold())
            packet = Packet(sent, codebook, {item: texts[item] for item in sent.items})
            rendered.append((sent, WRITERS[format](packet)))
    if new := [sent for sent, _ in rendered if sent not in round_.assignments]:
        add_assignments(folder.rounds, round_, new)
    packets = []
    for sent, files in rendered:
        absent = [name for name in files if not (where / name).exists()]
        for name in absent:
            write_bytes(where / name, files[name])
        packets.append(SentPacket(sent, [where / name for name in files], bool(absent)))
    if format == "xlsx" and packets:
        warn_of_long_texts(texts)
    return Sheets(round_.name, packets)


def _assignment(
    round_: Round, person: str, asks: Asks, codebook: Codebook, seed: int, in_use: set[str]
) -> Assignment:
    """The packet that already asks just this of `person`, or else a new one."""
    questions = [q for q in codebook.questions if any(q in asked for asked in asks.values())]
    layers = pass_of(questions)
    theirs = [sent for sent in round_.assignments if sent.annotator == person]
    for sent in theirs:
        if sent.codebook == codebook.version and asks == {i: [*sent.asked(i)] for i in sent.items}:
            return sent
    separate = layers != "both" and all(sent.layers != "both" for sent in theirs)
    stem = file_safe(person, "--annotators") + (f"-{layers}" if separate else "")
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return Assignment(
        # It starts with a letter, so that no spreadsheet rounds it.
        packet="p" + fingerprint(codebook, round_.name, person, asks)[:10],
        annotator=person,
        round=round_.name,
        name=next(name for name in names if name.casefold() not in in_use),
        codebook=codebook.version,
        layers=layers,
        questions=tuple(questions),
        items=tuple(shuffled(asks, seed, round_.name, person, layers)),
        only={item: tuple(asked) for item, asked in asks.items() if asked != questions},
    )


def _warn(result: Sheets, debts: dict[str, Debt]) -> None:
    early, repeated = [], []
    for sent in (packet.assignment for packet in result.packets if packet.written):
        if debt := debts.get(sent.annotator):
            if sent.layers == "dimensions" and any(LABEL in q for q in debt.missing.values()):
                early.append(sent.annotator)
            if any(debt.is_settled(item, q) for item in sent.items for q in sent.asked(item)):
                repeated.append(sent.annotator)
    if early:
        log.warning(
            "Labels are still owed by %s. Send the dimensions only once those are back.",
            listing(early),
        )
    if repeated:
        log.warning(
            "These packets ask again what is already answered by %s. "
            "--missing asks only what is stale or missing.",
            listing(repeated),
        )

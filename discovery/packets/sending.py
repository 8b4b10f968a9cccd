"""Make a round's packets with their attention checks, and write them without overwriting any."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from discovery.answers.owed import Debt
from discovery.answers.rounds import Assignment, Check, Round, pass_of
from discovery.codebook.model import Codebook
from discovery.config import CrowdSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted, listing
from discovery.files.atomic import write_bytes
from discovery.files.stored import fingerprint
from discovery.names import file_safe, fold
from discovery.packets.allocation import QuestionsByItem, shuffled
from discovery.packets.crowd import hand_in
from discovery.packets.file_names import (
    free_name,
    name_joint_packets,
    names_in_use,
    record_joint_packets,
)
from discovery.packets.packet import Packet, PacketFormat
from discovery.progress import log
from discovery.scale import LABEL, Scale


@dataclass(frozen=True)
class SentPacket:
    """A packet and the paths of its files, which in a project hold the other targets' too."""

    assignment: Assignment
    paths: list[Path]
    written: bool
    """False if an earlier call had already written these files."""
    target: str


def make_packets(
    rounds: Path,
    round_: Round,
    asks: Mapping[str, QuestionsByItem],
    versions: Sequence[Codebook],
    seed: int,
    *,
    checks: int = 0,
    crowd: CrowdSettings | None = None,
    finished: Mapping[str, Assignment] = {},
) -> list[Packet]:
    """Make a packet for each annotator who has something to answer. Nothing is written.

    Args:
        rounds: The folder that holds all rounds.
        round_: The round that the packets belong to.
        asks: The questions to ask each annotator, by name.
        versions: The codebook versions, oldest first. The packets use the last.
        seed: The seed that orders each packet's texts.
        checks: The number of attention checks in each new packet.
        crowd: The crowd platform's settings, if the packets are for crowd workers.
        finished: The packets of the crowd's places that are taken. No revision renews them.

    Returns:
        The packets. One that asks the same as an earlier one has that one's assignment.
    """
    codebook = versions[-1]
    texts = {text.item: text for text in round_.texts}
    in_use = names_in_use(rounds / round_.name, (sent.name for sent in round_.assignments))
    had = defaultdict(list)
    for sent in round_.assignments:
        had[sent.annotator].append(sent)
    packets = []
    for person, theirs in asks.items():
        if not theirs:
            continue
        sent = finished.get(person) or _assignment(
            round_.name, person, had[person], theirs, codebook, seed, in_use
        )
        if sent not in had[person]:
            sent = _with_checks(sent, checks, codebook.scale, seed)
            if crowd:
                sent = sent.model_copy(update={"crowd": hand_in(sent, crowd)})
        in_use.add(sent.name.casefold())
        shown = {item: texts.get(item) or _check_text(sent, item, texts) for item in sent.shown}
        *earlier, version = versions[: sent.codebook]
        packets.append(Packet(sent, version, shown, earlier))
    return packets


def write_packets(
    folder: Path,
    packets: Iterable[Packet],
    format: PacketFormat,
    record: Callable[[], object],
    *,
    joint: bool,
) -> list[SentPacket]:
    """Write each annotator's packets as one, and leave any file that exists as it is.

    All are rendered first, then recorded, then written. A call that was interrupted can therefore
    be repeated.

    Args:
        folder: The folder to write to.
        packets: The packets, of one study or of a project's studies in order.
        format: The file format.
        record: Stores their assignments in the studies.
        joint: Whether `folder` is a project's, which names its files itself.

    Returns:
        Each of the packets with its files, annotator by annotator.
    """
    by_person = defaultdict(list)
    for packet in packets:
        by_person[fold(packet.assignment.annotator)].append(packet)
    named = {parts[0].assignment.name: parts for parts in by_person.values()}
    if joint:
        named = name_joint_packets(folder, by_person.values())
    rendered = [format.write(name, parts) for name, parts in named.items()]
    if joint:
        record_joint_packets(folder, named)
    record()
    sent = []
    for parts, files in zip(named.values(), rendered, strict=True):
        absent = [name for name in files if not (folder / name).exists()]
        for name in absent:
            write_bytes(folder / name, files[name])
        paths = [folder / name for name in files]
        sent += [SentPacket(part.assignment, paths, bool(absent), part.target) for part in parts]
    return sent


def warn_of_early_and_repeated(packets: Sequence[SentPacket], debts: Mapping[str, Debt]) -> None:
    """Warn of new packets that show dimensions before the label is back, or repeat a question.

    Args:
        packets: The packets that were just made.
        debts: What each annotator in the round still owes, by name.
    """
    early, repeated = [], []
    for packet in packets:
        sent = packet.assignment
        debt = debts.get(sent.annotator)
        if not packet.written or debt is None:
            continue
        if sent.layers == "dimensions" and any(LABEL in owed for owed in debt.missing.values()):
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


def _assignment(
    round_name: str,
    person: str,
    theirs: Sequence[Assignment],
    asks: QuestionsByItem,
    codebook: Codebook,
    seed: int,
    in_use: set[str],
) -> Assignment:
    """Return the assignment of `theirs` that asks `person` exactly this, or else a new one."""
    questions = [q for q in codebook.questions if any(q in asked for asked in asks.values())]
    layers = pass_of(questions)
    for sent in theirs:
        if sent.codebook == codebook.version and asks == {
            i: list(sent.asked(i)) for i in sent.items
        }:
            return sent
    separate = layers != "both" and all(sent.layers != "both" for sent in theirs)
    stem = file_safe(person, "--annotators") + (f"-{layers}" if separate else "")
    return Assignment(
        # The id starts with a letter, so that no spreadsheet rounds it.
        packet="p" + fingerprint(codebook, round_name, person, asks)[:10],
        annotator=person,
        round=round_name,
        name=free_name(stem, in_use),
        codebook=codebook.version,
        layers=layers,
        questions=tuple(questions),
        items=tuple(shuffled(asks, seed, round_name, person, layers)),
        only={item: tuple(asked) for item, asked in asks.items() if asked != questions},
    )


def _with_checks(sent: Assignment, number: int, scale: Scale, seed: int) -> Assignment:
    """Put one attention check in each of `number` equal parts of the packet."""
    size = len(sent.items)
    if number > size:
        raise InputError(
            f"--checks: is {number}, but the packet of {sent.annotator!r} has only "
            f"{counted(size, 'text')}. Ask for fewer."
        )
    # The checks ask for different answers, to catch someone who always presses the same key.
    answers = shuffled(scale.categories, seed, sent.packet)
    checks = {}
    for k in range(number):
        digest = fingerprint(seed, sent.packet, k)
        start, end = size * k // number, size * (k + 1) // number
        before = start + int(digest, 16) % (end - start)
        checks[f"t{digest[:12]}"] = Check(before=before, answer=answers[k % len(answers)])
    return sent.model_copy(update={"checks": checks})


def _check_text(sent: Assignment, item: str, texts: Mapping[str, Text]) -> Text:
    """An attention check states its answer, so that no honest opinion can fail it.

    It borrows the next text's context, or it would stand out without being read.
    """
    check = sent.checks[item]
    wording = (
        "This text only checks that you are reading. Choose the answer "
        f"“{check.answer}” for every question about it."
    )
    context = texts[sent.items[check.before]].context
    return Text(item=item, source_id="", text=wording, context=context)

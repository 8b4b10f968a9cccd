"""Make a round's packets with their attention checks, and write them without overwriting any."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from discovery.answers.owed import Debt
from discovery.answers.rounds import Assignment, Check, Round, add_assignments, pass_of
from discovery.codebook.model import Codebook
from discovery.config import CrowdSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted, listing
from discovery.files.atomic import write_bytes
from discovery.files.stored import fingerprint
from discovery.names import file_safe
from discovery.packets.allocation import QuestionsByItem, shuffled
from discovery.packets.crowd import hand_in
from discovery.packets.packet import Packet, PacketFormat
from discovery.progress import log
from discovery.scale import LABEL, Scale


@dataclass(frozen=True)
class SentPacket:
    """A packet and the paths of its files."""

    assignment: Assignment
    paths: list[Path]
    written: bool
    """False if an earlier call had already written these files."""


def write_packets(
    rounds: Path,
    round_: Round,
    asks: Mapping[str, QuestionsByItem],
    versions: Sequence[Codebook],
    format: PacketFormat,
    seed: int,
    *,
    checks: int = 0,
    crowd: CrowdSettings | None = None,
    finished: Mapping[str, Assignment] = {},
) -> Iterator[SentPacket]:
    """Record and write a packet for each annotator who has something to answer.

    All packets are rendered first, then recorded, then written. A call that was interrupted can
    therefore be repeated.

    Args:
        rounds: The folder that holds all rounds.
        round_: The round that the packets belong to.
        asks: The questions to ask each annotator, by name.
        versions: The codebook versions, oldest first. The packets use the last.
        format: The file format.
        seed: The seed that orders each packet's texts.
        checks: The number of attention checks in each new packet.
        crowd: The crowd platform's settings, if the packets are for crowd workers.
        finished: The packets of the crowd's places that are taken. No revision renews them.

    Yields:
        Each packet, once its files exist.
    """
    folder = rounds / round_.name
    codebook = versions[-1]
    texts = {text.item: text for text in round_.texts}
    in_use = {path.stem.casefold() for path in folder.glob("*")}
    in_use |= {sent.name.casefold() for sent in round_.assignments}
    had = defaultdict(list)
    for sent in round_.assignments:
        had[sent.annotator].append(sent)
    new, rendered = [], []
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
            new.append(sent)
        in_use.add(sent.name.casefold())
        shown = {item: texts.get(item) or _check_text(sent, item, texts) for item in sent.shown}
        *earlier, version = versions[: sent.codebook]
        rendered.append((sent, format.write(Packet(sent, version, shown, earlier))))
    if new:
        add_assignments(rounds, round_, new)
    if rendered:
        format.warn_of_texts(round_.texts)
    for sent, files in rendered:
        yield write_missing(folder, sent, files)


def write_missing(folder: Path, sent: Assignment, files: Mapping[str, bytes]) -> SentPacket:
    """Write those of a packet's files that do not exist yet.

    Args:
        folder: The folder to write to.
        sent: The packet's assignment.
        files: The content of each file, by its path within `folder`.

    Returns:
        The packet with the paths of all its files.
    """
    absent = [name for name in files if not (folder / name).exists()]
    for name in absent:
        write_bytes(folder / name, files[name])
    return SentPacket(sent, [folder / name for name in files], written=bool(absent))


def free_name(stem: str, in_use: Collection[str]) -> str:
    """Return the first of `stem`, `stem-2`, `stem-3`... not among the case-folded `in_use`."""
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name.casefold() not in in_use)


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

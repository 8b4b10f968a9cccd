"""The names of packets' files. A project's hold several packets, and `packets.jsonl` says which."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from discovery.files.stored import append_jsonl, read_jsonl
from discovery.packets.packet import Packet

_JOINT_PACKETS = "packets.jsonl"


class JointPacket(BaseModel):
    """A line of a project's `packets.jsonl`: a file's name, and the ids of the packets in it."""

    name: str
    packets: list[str]


def names_in_use(folder: Path, recorded: Iterable[str]) -> set[str]:
    """Return the `recorded` names of packets and those of the files in `folder`, case-folded."""
    return {name.casefold() for name in [*recorded, *(path.stem for path in folder.glob("*"))]}


def free_name(stem: str, in_use: Collection[str]) -> str:
    """Return the first of `stem`, `stem-2`, `stem-3`... not among the case-folded `in_use`."""
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name.casefold() not in in_use)


def read_joint_packets(folder: Path) -> list[JointPacket]:
    """Return the files that a project has made in a round's `folder`, oldest first."""
    path = folder / _JOINT_PACKETS
    return read_jsonl(path, JointPacket) if path.exists() else []


def name_joint_packets(folder: Path, people: Iterable[Sequence[Packet]]) -> dict[str, list[Packet]]:
    """Put each person's packets into files, and name those. Nothing is written.

    An earlier file stands if all that it asks is asked again. So after a study has joined the
    project, a person's new file has only that target. A worker or an adjudicator gets just one.

    Args:
        folder: The project's folder for the round.
        people: Each person's packets, one for each target.

    Returns:
        The packets in each file, by its name.
    """
    earlier = read_joint_packets(folder)
    in_use = names_in_use(folder, (joint.name for joint in earlier))
    newest_first = [(joint, set(joint.packets)) for joint in reversed(earlier)]
    files = {}
    for parts in people:
        left = {part.assignment.packet: part for part in parts}
        is_one_file = parts[0].assignment.crowd or parts[0].is_for_rulings
        for joint, ids in newest_first:
            if ids <= left.keys() and (len(ids) == len(left) or not is_one_file):
                files[joint.name] = [left.pop(id) for id in joint.packets]
        if left:
            name = free_name(min((part.assignment.name for part in left.values()), key=len), in_use)
            in_use.add(name.casefold())
            files[name] = list(left.values())
    return files


def record_joint_packets(folder: Path, files: Mapping[str, Sequence[Packet]]) -> None:
    """Add to `packets.jsonl` in `folder` those of the named `files` that it does not have yet."""
    known = {joint.name for joint in read_joint_packets(folder)}
    new = [
        JointPacket(name=name, packets=[part.assignment.packet for part in parts])
        for name, parts in files.items()
        if name not in known
    ]
    if new:
        append_jsonl(folder / _JOINT_PACKETS, new)

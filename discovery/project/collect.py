"""Sort returned answers among a project's studies, and store all of them or none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from discovery.answers.records import as_table
from discovery.errors import InputError, listing
from discovery.files.tables import Origin
from discovery.packets.checking import CheckedFile
from discovery.packets.file_names import read_joint_packets
from discovery.packets.receiving import InvalidAnswers, ReceivedAnswers
from discovery.packets.returned import CollectOptions
from discovery.packets.sorting import Sorter
from discovery.progress import log
from discovery.project.members import Member, Members
from discovery.project.results import joint_step
from discovery.store.collecting import index_study
from discovery.store.snapshot import Snapshot
from discovery.study.collect import Collected, prepare_collection
from discovery.study.next_step import next_step

_Store = Callable[[], Collected]


def collect(
    members: Members,
    files: Sequence[Origin],
    options: CollectOptions,
    *,
    replace: bool,
    skip_invalid: bool,
) -> Collected:
    """Store the answers in `files`. The caller holds the locks of `members`.

    `Study.collect` describes the other arguments.
    """
    if not files:
        raise InputError("No file was given. Name at least one.")
    snapshots = members.check(Member.snapshot)
    indexes = members.check(lambda member: index_study(snapshots[member.target]))
    sorter = Sorter(indexes, members.target_names())
    for file in dict.fromkeys(files):
        sorter.add(file, options)

    def prepare(member: Member) -> tuple[ReceivedAnswers, _Store | None] | None:
        target = member.target
        if not sorter.tables[target]:
            return None
        try:
            return prepare_collection(
                snapshots[target],
                indexes[target],
                sorter.tables[target],
                options,
                replace=replace,
                skip_invalid=skip_invalid,
            )
        except InvalidAnswers as error:
            return error.collection, None

    prepared = {target: own for target, own in members.check(prepare).items() if own}
    received = _joined({target: own for target, (own, _) in prepared.items()}, sorter.unsorted)
    stores = {target: store for target, (_, store) in prepared.items() if store}
    if len(stores) < len(prepared) or (sorter.unsorted and not skip_invalid):
        nothing = as_table([])
        raise InvalidAnswers(ReceivedAnswers(received.files, nothing, 0, [], False, nothing))
    for fault in (fault for file in sorter.unsorted for fault in file.faults):
        log.warning("Left out: %s", fault)
    _warn_of_absent_parts(members, sorter, snapshots)

    def store(member: Member) -> tuple[list[Path], tuple[str, ...]]:
        if member.target not in stores:
            return [], next_step(snapshots[member.target], after="status")
        stored = stores[member.target]()
        return stored.wrote, stored.next

    outcomes = members.each(store).values()
    wrote = [path for paths, _ in outcomes for path in paths]
    step = joint_step(step for _, step in outcomes)
    return Collected(**vars(received), wrote=wrote, next=step)


def _warn_of_absent_parts(
    members: Members, sorter: Sorter, snapshots: Mapping[str, Snapshot]
) -> None:
    """Warn if a packet has come back without a target's part, and no answer to that is stored."""
    returned = {id for ids in sorter.packets.values() for id in ids}
    unanswered = {
        id: target
        for target, snapshot in snapshots.items()
        for id in snapshot.packets.keys() - returned - set(snapshot.records["packet"])
    }
    folders = sorted(members.folder.rounds.glob("*"))
    sent = [set(joint.packets) for folder in folders for joint in read_joint_packets(folder)]
    for file, ids in sorter.packets.items():
        absent = {id for joint in sent if joint & ids for id in joint if id in unanswered}
        if absent:
            targets = listing(sorted({unanswered[id] for id in absent}))
            log.warning("%s: lacks its packet's part on %s, which is still owed.", file, targets)


def _joined(
    received: Mapping[str, ReceivedAnswers], unsorted: Sequence[CheckedFile]
) -> ReceivedAnswers:
    """Return what the studies have `received`, with the target of each file, record and change."""
    files = [replace(file, target=t) for t, own in received.items() for file in own.files]
    changes = [change | {"target": t} for t, own in received.items() for change in own.changes]
    added = [own.added.assign(target=target) for target, own in received.items()]
    return ReceivedAnswers(
        files=[*files, *unsorted],
        added=pd.concat(added, ignore_index=True) if added else as_table([]),
        known=sum(own.known for own in received.values()),
        changes=changes,
        replaced=any(own.replaced for own in received.values()),
        timing=as_table([]),
    )

"""The `collect` stage, which reads returned packets, tool exports and tables into the study."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.files.tables.cells import as_texts
from discovery.files.tables.where import Where
from discovery.packets.matching import StudyIndex
from discovery.packets.receiving import ReceivedAnswers, ReturnedFiles
from discovery.packets.returned import CollectOptions
from discovery.progress import working
from discovery.store.collecting import check_returned, store_received
from discovery.store.snapshot import Snapshot
from discovery.study.next_step import next_step
from discovery.study.results import ResultFrame, with_details


@dataclass(frozen=True)
class Collected(ReceivedAnswers):
    """What `collect` read and stored.

    Attributes:
        wrote: The files that changed.
        next: The next command and its arguments, without the config.
    """

    wrote: list[Path]
    next: tuple[str, ...]


def collect_options(
    *,
    missing: str | float | Sequence[str | float] = (),
    where: Where | None = None,
    **others: Any,
) -> CollectOptions:
    """Return the keywords of `Study.collect` that say how to read the files."""
    return CollectOptions(missing=as_texts(missing), where=where or {}, **others)


@working("Checking the answers")
def prepare_collection(
    snapshot: Snapshot,
    index: StudyIndex,
    files: ReturnedFiles,
    options: CollectOptions,
    *,
    replace: bool,
    skip_invalid: bool,
) -> tuple[ReceivedAnswers, Callable[[], Collected]]:
    """Check returned answers, with the arguments of `check_returned`.

    Returns:
        What the files hold, and a function that stores it.
    """
    if options.round is not None:
        options = dataclasses.replace(options, round=snapshot.round_name(options.round))
    received = check_returned(
        snapshot, index, files, options, replace=replace, skip_invalid=skip_invalid
    )

    @working("Storing the answers")
    def store() -> Collected:
        wrote, updated = store_received(snapshot, index, received)
        rounds = {name for file in received.files for name in file.records["round"].unique()}
        step = next_step(updated, after="collect", rounds=rounds)
        return Collected(**vars(received), wrote=wrote, next=step)

    return received, store


def accounts_table(details: Collected) -> ResultFrame[Collected]:
    """Return a row for each file that was read, with the `details` attached."""
    return with_details(pd.DataFrame(details.accounts), details)

"""The `collect` stage, which reads returned packets, tool exports and tables into the study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from discovery.config import Config
from discovery.files.tables import Tables, origins
from discovery.files.tables.cells import as_texts
from discovery.files.tables.where import Where
from discovery.packets.receiving import ReceivedAnswers
from discovery.packets.returned import CollectOptions
from discovery.progress import working
from discovery.store.collecting import store_returned
from discovery.store.folder import Folder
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


@working("Collecting the answers")
def collect(
    config: Config,
    folder: Folder,
    files: Tables,
    *,
    annotator: str | None = None,
    account: str | None = None,
    round: str | None = None,
    codebook: int | None = None,
    na: str | None = None,
    replace: bool = False,
    skip_invalid: bool = False,
    simulated: bool = False,
    missing: str | float | Sequence[str | float] = (),
    where: Where | None = None,
    rulings: bool = False,
    ignore_times: bool = False,
) -> ResultFrame[Collected]:
    """Store returned answers. `Study.collect` describes the arguments and the result."""
    with Snapshot.locked(config, folder) as snapshot:
        options = CollectOptions(
            annotator=annotator,
            account=account,
            round=None if round is None else snapshot.round_name(round),
            codebook=codebook,
            na=na,
            simulated=simulated,
            missing=as_texts(missing),
            where=where or {},
            rulings=rulings,
            ignore_times=ignore_times,
        )
        received, wrote, updated = store_returned(
            snapshot, origins(files), options, replace=replace, skip_invalid=skip_invalid
        )
        rounds = {name for file in received.files for name in file.records["round"].unique()}
        step = next_step(updated, after="collect", rounds=rounds)
    details = Collected(**vars(received), wrote=wrote, next=step)
    return with_details(pd.DataFrame(received.accounts), details)

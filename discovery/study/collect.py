"""From returned packets, tool exports and plain tables into `annotations.jsonl`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from discovery.answers.conduct import review_conduct
from discovery.answers.copies import refuse_old_columns, warn_of_twins
from discovery.answers.counting import standing_rulings
from discovery.answers.debts import find_debts
from discovery.answers.revisions import History
from discovery.answers.rounds import is_pilot, keep_texts, read_assignments, read_rounds
from discovery.answers.store import add_annotations, by_people, collected
from discovery.codebook.draft import offered_examples
from discovery.config import Config
from discovery.corpus.rows import find_texts
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import write_text
from discovery.files.tables import Tables, origins
from discovery.files.tables.cells import as_texts
from discovery.files.tables.where import Where
from discovery.names import Names, file_safe
from discovery.packets.matching import StudyIndex
from discovery.packets.receiving import ReceivedAnswers, receive
from discovery.packets.returned import CollectOptions
from discovery.progress import log, working
from discovery.store.folder import Folder
from discovery.store.snapshot import Snapshot
from discovery.study.results import ResultFrame, with_details


@dataclass(frozen=True)
class Collected(ReceivedAnswers):
    wrote: list[Path]
    next: tuple[str, ...]
    """The next command and its arguments, without the config."""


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
) -> ResultFrame[Collected]:
    """Check every file, then store all that is new, or nothing. Returns each file's account."""
    versions = folder.codebooks()
    history = History(versions, versions[-1])
    with folder.lock():
        rounds, stored = read_rounds(folder.rounds), collected(folder.records())
        round = None if round is None else file_safe(Names(rounds).spell(round), "--round")
        register = StudyIndex(
            versions,
            folder.known_texts(),
            rounds,
            stored,
            read_assignments(folder.adjudication),
            partial(_search_corpus, config, folder),
        )
        codes = as_texts(missing)
        found = receive(
            origins(files),
            CollectOptions(
                annotator, account, round, codebook, na, simulated, codes, where or {}, rulings
            ),
            register,
            stored,
            replace=replace,
            skip_invalid=skip_invalid,
        )
        answers, earlier = by_people(found.added), by_people(stored)
        if codebook is None:
            refuse_old_columns(answers, earlier, history)
        warn_of_twins(answers, earlier)
        keep_texts(folder.rounds, answers, register.texts)
        add_annotations(folder.annotations, found.added)
        wrote = [folder.annotations] if len(found.added) else []
        records = pd.concat([stored, found.added], ignore_index=True)
        if (found.added["kind"] == "ruling").any():
            settled = standing_rulings(records, history)
            if examples := offered_examples(settled, versions[-1], register.texts):
                wrote.append(write_text(folder.adjudication / "examples.yaml", examples))
    _warn(found)
    theirs = records[records["annotator"].isin(answers["annotator"].unique())]
    for person in review_conduct(theirs, register.packets, register.texts):
        for flag in person.flags():
            log.warning("%s", flag.message)
    left_out = Names(config.annotation.exclude)
    debts = (d for d in find_debts(records, rounds, versions) if d.annotator not in left_out)
    step = _next_step(found, owing={debt.round for debt in debts if debt.owed})
    return with_details(
        pd.DataFrame(found.accounts), Collected(**vars(found), wrote=wrote, next=step)
    )


def _search_corpus(config: Config, folder: Folder, keys: set[str]) -> list[Text]:
    try:
        return list(find_texts(Snapshot(config, folder).corpus, keys))
    except InputError as error:
        log.warning("Texts that no round has drawn cannot be looked up. %s", error)
        return []


def _warn(found: ReceivedAnswers) -> None:
    for fault in found.faults:
        log.warning("Left out: %s", fault)
    for change in () if found.replaced else found.changes:
        log.warning(
            "%(place)s: %(earlier)s has become %(later)s. The earlier answer stands until it is "
            "replaced (--replace, or replace=True).",
            change | {"later": change["later"] or "blank"},
        )


def _next_step(found: ReceivedAnswers, owing: set[str]) -> tuple[str, ...]:
    rounds = sorted({name for file in found.files for name in file.records["round"].unique()})
    if not rounds or owing.intersection(rounds):
        return ("status",)
    return ("score", "--round", rounds[0]) if all(map(is_pilot, rounds)) else ("score",)

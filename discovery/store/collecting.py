"""Adding returned answers to a study's folder."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from discovery.answers.annotator_checks import review_conduct, warn_of_copies
from discovery.answers.owed import taken_places
from discovery.answers.rounds import Assignment, Round, keep_texts, read_assignments
from discovery.answers.store import by_people, collected
from discovery.answers.store_comparison import refuse_stale_columns
from discovery.codebook.draft import offered_examples
from discovery.corpus.columns import open_corpus
from discovery.corpus.rows import find_texts
from discovery.corpus.texts import Text
from discovery.errors import InputError
from discovery.files.atomic import remove_file, write_text, writing
from discovery.packets.matching import OpenCorpus, StudyIndex
from discovery.packets.receiving import ReceivedAnswers, ReturnedFiles, receive
from discovery.packets.returned import CollectOptions
from discovery.progress import log
from discovery.store.snapshot import Snapshot


def index_study(snapshot: Snapshot) -> StudyIndex:
    """Return the study of `snapshot` as returned rows are matched to it. It needs a codebook."""
    snapshot.codebook()
    return StudyIndex(
        snapshot.codebooks,
        snapshot.known_texts,
        snapshot.rounds,
        collected(snapshot.records),
        read_assignments(snapshot.folder.adjudication),
        partial(_search_corpus, snapshot),
        partial(_open_corpus, snapshot),
    )


def check_returned(
    snapshot: Snapshot,
    index: StudyIndex,
    files: ReturnedFiles,
    options: CollectOptions,
    *,
    replace: bool,
    skip_invalid: bool,
) -> ReceivedAnswers:
    """Check returned files against the study, and find what is new in them. Nothing is written.

    Args:
        snapshot: The study, under its lock.
        index: What `index_study` made of it.
        files: Returned packets, exports of annotation tools or plain tables.
        options: What the researcher said about the files.
        replace: Let changed answers replace the stored ones.
        skip_invalid: Accept the valid answers even if others are invalid.
    """
    stored, excluded = collected(snapshot.records), snapshot.config.annotation.exclude
    received = receive(
        files, options, index, stored, replace=replace, skip_invalid=skip_invalid, excluded=excluded
    )
    answers, earlier = by_people(received.added), by_people(stored)
    if options.codebook is None:
        refuse_stale_columns(answers, earlier, snapshot.history())
    warn_of_copies(answers, earlier)
    return received


def store_received(
    snapshot: Snapshot, index: StudyIndex, received: ReceivedAnswers
) -> tuple[list[Path], Snapshot]:
    """Store what `check_returned` has `received`, with the same `snapshot` and `index`.

    Returns:
        The files that were written, and the study as it is afterwards.
    """
    folder, answers = snapshot.folder, by_people(received.added)
    keep_texts(folder.rounds, answers, index.texts)
    records = pd.concat([received.timing, received.added], ignore_index=True)
    after = snapshot.add_records(records)
    wrote = [folder.annotations] if len(records) else []
    wrote += _update_examples(after, index.texts)

    _warn_of_what_was_not_stored(received)
    theirs = after.records[after.records["annotator"].isin(answers["annotator"].unique())]
    for person in review_conduct(theirs, index.packets, index.texts):
        for flag in person.flags():
            log.warning("%s", flag.message)
    return wrote, after


def finished_places(snapshot: Snapshot, round_: Round) -> dict[str, Assignment]:
    """Return the crowd packets of `round_` that `snapshot` has answers from, by placeholder."""
    return taken_places(snapshot.records, round_)


def _update_examples(snapshot: Snapshot, texts: Mapping[str, Text]) -> list[Path]:
    """Bring `examples.yaml` in line with the stored rulings, and return its path if it is written.

    This does not depend on what was just stored, since an earlier call may have been killed.
    """
    if not (snapshot.records["kind"] == "ruling").any():
        return []
    path = snapshot.folder.adjudication / "examples.yaml"
    examples = offered_examples(snapshot.rulings(), snapshot.codebook(), texts)
    with writing(path):
        if path.exists() and path.read_bytes() == examples.encode():
            return []
        if path.exists() and not examples:
            remove_file(path)
    return [write_text(path, examples)] if examples else []


def _open_corpus(snapshot: Snapshot) -> OpenCorpus | None:
    try:
        corpus = open_corpus(snapshot.corpus)
    except InputError:  # The study has its own copy of every text that it has drawn.
        return None
    sample = snapshot.folder.record().stages.sample
    return OpenCorpus(corpus, snapshot.corpus, bool(corpus.id and sample and not sample.id_column))


def _search_corpus(snapshot: Snapshot, keys: set[str]) -> list[Text]:
    try:
        return list(find_texts(snapshot.corpus, keys))
    except InputError as error:
        log.warning("Texts that no round has drawn cannot be looked up. %s", error)
        return []


def _warn_of_what_was_not_stored(received: ReceivedAnswers) -> None:
    for fault in received.faults:
        log.warning("Left out: %s", fault)
    if received.replaced:
        return
    for change in received.changes:
        log.warning(
            "%s: %s has become %s. The earlier answer stands until it is replaced (--replace, or "
            "replace=True).",
            change["place"],
            change["earlier"],
            change["later"] or "blank",
        )

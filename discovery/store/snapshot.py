"""One consistent view of a study: its corpus, codebooks, rounds, texts and answers.

Every stage reads the study through a `Snapshot`, so all of them count the same answers. A stage
that writes uses `Snapshot.locked`. A command that only reads uses `read_without_lock`, which also
works while another command is running, and in a read-only folder.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

import pandas as pd

from discovery.answers.counting import (
    CountedAnswers,
    count_answers,
    find_excluded,
    first_records,
    latest_rulings,
)
from discovery.answers.owed import Debt, find_debts
from discovery.answers.records import AnnotatorKind
from discovery.answers.revisions import History, describe_revision
from discovery.answers.rounds import Assignment, Round, read_rounds
from discovery.answers.store import add_annotations, by_people, not_yet_stored, read_annotations
from discovery.codebook.model import Codebook
from discovery.codebook.versions import read_versions
from discovery.config import Config, CorpusSettings
from discovery.corpus.files import MissingCorpus, corpus_digest, corpus_files
from discovery.corpus.texts import Text
from discovery.errors import InputError, listing
from discovery.files.stored import fingerprint
from discovery.files.text import file_hash
from discovery.names import Names, file_safe
from discovery.progress import log
from discovery.store.corpus_choice import chosen_corpus
from discovery.store.folder import Folder

T = TypeVar("T")

_READ_ATTEMPTS = 3


class Snapshot:
    """What a study holds at one moment, as its config asks for it to be read.

    Each part is read when it is first used, and then kept. A snapshot therefore does not show what
    a stage writes afterwards: take a new one for that.

    Args:
        config: The study's settings.
        folder: The study's folder.
        published_with: The other studies of an export. Their texts and their annotators' names
            must not show in this one's wording either.
    """

    def __init__(
        self, config: Config, folder: Folder, published_with: Sequence["Snapshot"] = ()
    ) -> None:
        self.config = config
        self.folder = folder
        self.published_with = published_with

    @classmethod
    @contextmanager
    def locked(cls, config: Config, folder: Folder) -> Iterator[Self]:
        """Hold the lock of `folder`, and yield a snapshot that no other command can change.

        Raises:
            InputError: If the study has not been started, or another command is working on it.
        """
        if not folder.path.exists():  # taking the lock would create the folder
            raise folder.no_codebook_error()
        with folder.lock():
            yield cls(config, folder)

    @cached_property
    def corpus(self) -> CorpusSettings:
        """The settings of the study's corpus. It raises `InputError` if a file of it is gone."""
        corpus_files(self.corpus_settings)
        self.warn_of_other_context()
        return self.corpus_settings

    @cached_property
    def corpus_settings(self) -> CorpusSettings:
        """The config's `corpus`, with the file that `run --corpus` named if that still stands."""
        return chosen_corpus(self.config, self.folder)

    @cached_property
    def corpus_hash(self) -> str | None:
        """The hash of the corpus's files, or None if one is gone."""
        try:
            return corpus_digest(self.corpus_settings)
        except MissingCorpus:
            return None

    @property
    def corpus_fingerprint(self) -> str | None:
        """A hash of the corpus's file and of how it is read, or None if the file is gone."""
        if self.corpus_hash is None:
            return None
        # Without the defaults, a setting that a later release adds makes no result stale.
        settings = self.config.corpus.model_dump(exclude={"path"}, exclude_defaults=True)
        return fingerprint(self.corpus_hash, settings)

    def warn_of_other_context(self) -> None:
        """Warn if `corpus.context` has changed the ids of the texts that the study holds."""
        sampled = self.folder.record().config.get("corpus", {})
        context = list(self.config.corpus.context)
        is_changed = bool(sampled) and sampled.get("context", []) != context
        kinds = {any(text.context for text in each.texts) for each in self.rounds.values()}
        if kinds and (is_changed or bool(context) not in kinds):
            log.warning(
                "`corpus.context` is not what it was when %s drawn. A context is part of a text's "
                "id, so the corpus's texts now have other ids than those that people were asked "
                "about. No answer is lost: `score` and `export` still use them all, but `estimate` "
                "cannot. Either put `corpus.context` back as it was, or run `discovery run` and "
                "draw a new round with `discovery sheets --round NAME`.",
                f"round {listing(self.rounds)} was" if len(self.rounds) == 1 else "the rounds were",
            )
        elif is_changed:
            log.warning(
                "`corpus.context` has changed, and with it the texts' ids. `discovery run` draws "
                "the sample anew, and leaves your decisions and codebook as they are."
            )

    @cached_property
    def codebooks(self) -> list[Codebook]:
        """Every version of the codebook, oldest first. It is empty until `finalize` has run."""
        self.folder.record()  # refuses a study that a newer release wrote
        return read_versions(self.folder.codebook)

    def codebook(self, version: int | None = None) -> Codebook:
        """Return one `version` of the codebook, by default the newest.

        Raises:
            InputError: If the study has no such version, or no codebook at all.
        """
        if not self.codebooks:
            raise self.folder.no_codebook_error()
        if version is None:
            return self.codebooks[-1]
        if not 1 <= version <= len(self.codebooks):
            raise InputError(
                f"{self.folder.codebook}: has no version {version}. "
                f"Choose from 1 to {len(self.codebooks)}."
            )
        return self.codebooks[version - 1]

    def history(self, version: int | None = None) -> History:
        """Return the meanings that the questions have had, as seen from a codebook `version`."""
        return History(self.codebooks, self.codebook(version))

    @cached_property
    def rounds(self) -> dict[str, Round]:
        """Every round, by name."""
        return read_rounds(self.folder.rounds)

    def round_name(self, name: str) -> str:
        """Return the `name` that `--round` gives, spelled as the study spells that round."""
        return file_safe(Names(self.rounds).spell(name), "--round")

    @cached_property
    def packets(self) -> dict[str, Assignment]:
        """Every packet that was made for a round, by its id."""
        return {
            assignment.packet: assignment
            for round_ in self.rounds.values()
            for assignment in round_.assignments
        }

    @cached_property
    def sample(self) -> list[Text]:
        """The texts of the discovery sample. It raises `InputError` if none has been drawn."""
        return self.folder.sampled_texts()

    @cached_property
    def known_texts(self) -> list[Text]:
        """The texts of the sample and then of each round, with every source id they have had."""
        return self.folder.known_texts()

    @cached_property
    def texts(self) -> dict[str, Text]:
        """The texts of the sample and of the rounds, by item."""
        return {text.item: text for text in self.known_texts}

    @cached_property
    def records(self) -> pd.DataFrame:
        """Every line of `annotations.jsonl`, oldest first, including those that do not count."""
        return read_annotations(self.folder.annotations, self.codebooks)

    @cached_property
    def excluded(self) -> dict[str, str]:
        """The reason for leaving out each annotator whom `annotation.exclude` names."""
        answered = by_people(self.records)["annotator"].unique()
        addressed = [packet.annotator for packet in self.packets.values()]
        return find_excluded(self.config.annotation.exclude, [*answered, *addressed])

    def answers(
        self,
        rounds: Collection[str] | None = None,
        version: int | None = None,
        kind: AnnotatorKind = "person",
    ) -> CountedAnswers:
        """Return the answers that count, without those of excluded annotators.

        Args:
            rounds: The rounds to read. By default, all but the pilots.
            version: The codebook version to read them under. By default, the newest.
            kind: Whose answers to read. The kinds are never pooled.
        """
        history = self.history(version)
        return count_answers(
            self.records, self.rounds, history, rounds=rounds, kind=kind, exclude=self.excluded
        )

    def has_answers(self, rounds: Collection[str]) -> bool:
        """Return whether any person has answered in one of `rounds`."""
        return bool(by_people(self.records)["round"].isin(rounds).any())

    def unexcluded(self, answers: CountedAnswers) -> CountedAnswers | None:
        """Return what `answers` would be with nobody excluded, or None if that is the same."""
        if not answers.total("excluded"):
            return None
        history = self.history(answers.codebook.version)
        return count_answers(self.records, self.rounds, history, rounds=answers.rounds)

    def uncorrected(self, answers: CountedAnswers) -> CountedAnswers | None:
        """Return `answers` as they first came in, or None if no record has replaced another."""
        history, rounds = self.history(answers.codebook.version), answers.rounds
        first = first_records(self.records, history, rounds)
        if len(first) == by_people(self.records)["round"].isin(rounds).sum():
            return None
        return count_answers(first, self.rounds, history, rounds=rounds, exclude=self.excluded)

    def model_answers(self, version: int | None = None) -> pd.DataFrame:
        """Return the model annotators' answers from every round, under a codebook `version`."""
        rounds = set(self.records.loc[self.records["kind"] == "model", "round"])
        return self.answers(rounds, version, kind="model").frame

    def rulings(self, version: int | None = None) -> pd.DataFrame:
        """Return the latest ruling on each text and question, under a codebook `version`."""
        return latest_rulings(self.records, self.history(version))

    def rulings_on(self, answers: CountedAnswers) -> pd.DataFrame:
        """Return the latest rulings on the texts of `answers`, under their codebook."""
        rulings = self.rulings(answers.codebook.version)
        return rulings[rulings["item"].isin(answers.frame["item"])]

    @property
    def has_simulated_rulings(self) -> bool:
        """Whether any ruling was collected as simulated."""
        return bool(self.records.loc[self.records["kind"] == "ruling", "simulated"].any())

    @cached_property
    def debts(self) -> list[Debt]:
        """What each annotator owes in each round. Excluded annotators are listed too."""
        if not self.codebooks:
            return []
        return find_debts(self.records, self.rounds, self.codebooks)

    @cached_property
    def counted_debts(self) -> list[Debt]:
        """The debts of the annotators who are not excluded."""
        excluded = Names(self.config.annotation.exclude)
        return [debt for debt in self.debts if debt.annotator not in excluded]

    def debts_in(self, round_name: str) -> dict[str, Debt]:
        """Return the debts in one round, by annotator, without those of excluded annotators."""
        return {
            debt.annotator: debt
            for debt in self.debts
            if debt.round == round_name and debt.annotator not in self.excluded
        }

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes with every collected answer, codebook version and exclusion."""
        paths = [self.folder.annotations, *sorted(self.folder.codebook.glob("v*.yaml"))]
        hashes = [file_hash(path) for path in paths if path.exists()]
        return fingerprint(hashes, *self.config.annotation.exclude.items())

    @property
    def fingerprint_with_labels(self) -> str:
        """A hash that changes with `fingerprint`, and with the model's labels on the corpus."""
        return fingerprint(self.fingerprint, self.folder.labels.manifest())

    def effects_of(self, revised: Codebook) -> list[str]:
        """Return a sentence for each question, on what `revised` would do to people's answers."""
        if not self.codebooks:
            return []
        return list(describe_revision(self.codebooks, revised, by_people(self.records)))

    def with_codebook(self, revised: Codebook) -> "Snapshot":
        """Return the study as it would be with `revised` as its next codebook version."""
        after = Snapshot(self.config, self.folder)
        after.codebooks = [*self.codebooks, revised]
        after.records = self.records
        after.fingerprint = fingerprint(self.fingerprint, revised)  # no stored result has this one
        return after

    def unstored(self, records: pd.DataFrame, source_hash: str) -> pd.DataFrame:
        """Return those of a model's `records`, all of one `source_hash`, that are not stored yet.

        The same answer is not stored again just because it was asked in another way.
        """
        return not_yet_stored(records, self.records.assign(source_hash=source_hash))

    def add_records(self, records: pd.DataFrame) -> "Snapshot":
        """Store `records`, and return the study as it is afterwards. The caller holds the lock."""
        earlier = self.records
        add_annotations(self.folder.annotations, records)
        after = Snapshot(self.config, self.folder)
        after.records = pd.concat([earlier, records], ignore_index=True)  # saves reading them again
        return after


def read_without_lock(config: Config, folder: Folder, read: Callable[[Snapshot], T]) -> T:
    """Return what `read` makes of a snapshot, without waiting for other commands or writing.

    If another command changes the study meanwhile, the snapshot may mix two states, so `read` is
    called again with a new one.

    Args:
        config: The study's settings.
        folder: The study's folder.
        read: A function that has no side effects.
    """
    for _ in range(_READ_ATTEMPTS - 1):
        before = _file_states(folder)
        try:
            result = read(Snapshot(config, folder))
        except InputError:
            if _file_states(folder) == before:
                raise
        else:
            if _file_states(folder) == before:
                return result
    return read(Snapshot(config, folder))


def _file_states(folder: Folder) -> dict[Path, tuple[int, int]]:
    """Return the size and modification time of the sample, the answers, codebooks and rounds."""
    paths = [
        folder.sample,
        folder.annotations,
        *folder.codebook.glob("v*.yaml"),
        *folder.rounds.glob("*/*.jsonl"),
    ]
    states = {path: path.stat() for path in paths if path.exists()}
    return {path: (state.st_size, state.st_mtime_ns) for path, state in states.items()}

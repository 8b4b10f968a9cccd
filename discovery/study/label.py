"""A model answers the codebook on the whole corpus, or another system's labels are taken in."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.config import Config
from discovery.corpus.cleaning import Account
from discovery.corpus.columns import open_corpus
from discovery.corpus.rows import in_parts, other_columns, read_rows
from discovery.corpus.sample import draw_sample
from discovery.errors import InputError, counted
from discovery.files.stored import fingerprint
from discovery.files.tables import Frame, Origin
from discovery.files.tables.folder import corpus_hash
from discovery.models.cache import Usage
from discovery.models.cached import CachedChat
from discovery.models.endpoint import Endpoint, resolve
from discovery.models.hub import HubName
from discovery.models.local.embedding import default_embedder, full_name
from discovery.models.pool import Models
from discovery.predictions.cluster import open_workers
from discovery.predictions.corpus import Embeddings, KnownLabels, completed, learn_from
from discovery.predictions.driver import answer_codebook, wordings_of
from discovery.predictions.forecast import estimate_calls, sample_size, time_and_cost
from discovery.predictions.imported import read_corpus_predictions
from discovery.predictions.labels import PART_ROWS, Classifier, Manifest, Part
from discovery.predictions.preview import question_names
from discovery.predictions.workers import SpreadModels, Workers
from discovery.progress import log, track
from discovery.reading.reader import Reader
from discovery.reading.words import looks_english
from discovery.store.earlier_releases import earlier_annotator_digests
from discovery.store.folder import File, Folder
from discovery.store.model_choice import annotator_model
from discovery.store.model_use import (
    DryRun,
    announce_destination,
    check_most_succeeded,
    library_versions,
    masked,
    note_revisions,
    study_chat,
    study_reader,
    take_reply,
    warn_of_failures,
)
from discovery.store.snapshot import Snapshot


@dataclass(frozen=True)
class Labelled:
    """Every count here is model-labelled, and uncorrected."""

    manifest: Manifest
    names: dict[str, str]
    path: Path
    sent: Usage
    wrote: list[Path]

    def to_frame(self) -> pd.DataFrame:
        """A row for each usable row of the corpus."""
        return pd.read_parquet(self.path)

    def to_dict(self) -> dict[str, Any]:
        return self.manifest.model_dump(mode="json") | {"sent": asdict(self.sent)}


def label(
    config: Config,
    folder: Folder,
    *,
    model: str | None,
    predictions: File | pd.DataFrame | None,
    prediction_column: str | None,
    sample: int | str | None,
    workers: int | None,
    scheduler: str | None,
    retry_failed: bool,
    dry_run: bool,
    reply: File | None,
) -> Labelled | DryRun:
    """Label every text of the corpus. `Study.label` describes the arguments and the result."""
    if predictions is not None:
        if any((model, sample, workers, scheduler, retry_failed, dry_run, reply)):
            raise InputError("--predictions: runs no model. Leave out the options for one.")
        is_frame = isinstance(predictions, pd.DataFrame)
        origin = (Frame if is_frame else Path)(predictions)
        return _take_in(_Run(config, folder), origin, prediction_column)
    if prediction_column:
        raise InputError("--prediction-column: needs a table. Name it with --predictions.")
    endpoint = resolve(annotator_model(config, folder.record(), model))
    run = _ModelRun(config, folder, endpoint, sample_size(sample, endpoint))
    if dry_run:
        with Models(config.device).open(endpoint.settings, folder.cache) as chat:
            return run.dry_run(run.reader(chat))
    with (
        folder.lock(),
        open_workers(workers, scheduler) as team,
        study_chat(config, folder, endpoint.settings, SpreadModels(team)) as chat,
    ):
        take_reply(chat, reply)
        reader = run.reader(chat)
        if not retry_failed and (finished := run.finished(reader)):
            return finished
        return run.label(reader, team, retry_failed)


class _Run:
    def __init__(self, config: Config, folder: Folder) -> None:
        snapshot = Snapshot(config, folder)
        self.config, self.folder, self.book = config, folder, snapshot.codebook()
        self.settings = snapshot.corpus
        self.corpus = open_corpus(self.settings)
        self.columns = other_columns(self.corpus)

    def parts(self, known: KnownLabels) -> Iterator[Part]:
        rows = read_rows(self.corpus, self.settings, Account(), self.columns)
        return map(known.on, in_parts(rows, PART_ROWS))

    def inputs(self, *more: object) -> str:
        settings = self.settings.model_dump(exclude={"path"})
        return fingerprint(corpus_hash(self.settings.path), settings, self.book, *more)

    def manifest(self, known: KnownLabels, **about: Any) -> Manifest:
        meanings = {question: self.book.questions[question].meaning for question in known.labels}
        return Manifest(
            codebook=self.book.version, meanings=meanings, read=len(known.items), **about
        )

    def write(self, parts: Iterable[Part], manifest: Manifest, sent: Usage) -> Labelled:
        store = self.folder.labels
        written = store.write(parts, self.columns, self.book, manifest)
        return Labelled(written, question_names(self.book), store.path, sent, [store.path])


def _take_in(run: _Run, origin: Origin, column: str | None) -> Labelled:
    rows = read_rows(run.corpus, run.settings, Account())
    known = read_corpus_predictions(origin, run.book, rows, run.corpus.id, column)
    name = origin.name if isinstance(origin, Path) else "a table of predictions"
    manifest = run.manifest(known, inputs=run.inputs(known.digest), labelled_by=name, outside=True)
    with run.folder.lock():
        return run.write(run.parts(known), manifest, Usage())


class _ModelRun(_Run):
    def __init__(self, config: Config, folder: Folder, endpoint: Endpoint, size: int) -> None:
        super().__init__(config, folder)
        self.endpoint = endpoint
        # A draw of its own. Labels that are better on people's texts would mislead `estimate`.
        self.sample = draw_sample(self.settings, size, config.sample.seed, purpose="label")
        self.texts = [text.text for text in masked(self.sample.texts, config)]
        account = self.sample.account
        self.rows = account.distinct + account.duplicates
        self.unread = max(account.distinct - size, 0)

    @cached_property
    def embedder(self) -> str:
        usual = default_embedder(english=looks_english(self.texts[:500]))
        return self.config.embedding_model or usual

    def reader(self, chat: CachedChat) -> Reader:
        return study_reader(self.config, self.folder, chat, self.book.target, self.book.scale)

    def fingerprint(self, way_of_asking: str) -> str:
        classifier = (self.texts, self.embedder) if self.unread else 0
        return self.inputs(way_of_asking, self.endpoint.identity, self.config.mask, classifier)

    def finished(self, reader: Reader) -> Labelled | None:
        store = self.folder.labels
        done = store.manifest()
        if not done or not store.is_whole(done) or any(done.missing.values()):
            return None
        digests = [reader.digest, *earlier_annotator_digests(self.config)]
        if done.inputs not in map(self.fingerprint, digests):
            return None
        log.info("The labels are up to date.")
        return Labelled(done, question_names(self.book), store.path, Usage(), [])

    def dry_run(self, reader: Reader) -> DryRun:
        wordings = list(wordings_of(self.book).values())
        calls = estimate_calls(reader, self.texts, wordings)
        further = time_and_cost(self.endpoint, calls, self.rows if self.unread else 0, self.texts)
        if self.unread:
            further = f"A light classifier then labels the other {self.unread:,}. {further}"
        prompt = reader.first_prompt(self.texts, wordings)
        return DryRun(len(self.texts), calls, prompt, self.config.max_cost, further)

    def label(self, reader: Reader, workers: Workers, retry_failed: bool) -> Labelled:
        config, folder, endpoint = self.config, self.folder, self.endpoint
        plan = self.dry_run(reader)
        log.info(
            "%s reads %s, in %s. %s",
            endpoint.name,
            counted(plan.texts, "text"),
            counted(plan.estimate.calls, "new call"),
            plan.further,
        )
        if plan.estimate.calls:
            announce_destination(endpoint, plan.texts)
        readings = answer_codebook(reader, self.book, self.texts, retry_failed=retry_failed)
        check_most_succeeded(readings.failures, readings.asked, "question", folder.cache)
        warn_of_failures(readings.failures, readings.asked)
        known = KnownLabels(
            pd.Index([t.item for t in self.sample.texts]), readings.labels(), "model"
        )
        manifest = self.manifest(
            known, inputs=self.fingerprint(reader.digest), labelled_by=endpoint.name
        )
        parts, libraries = self.parts(known), list[str]()
        embeddings = Embeddings(self.embedder, folder.labels.embeddings, workers, config.mask)
        if self.unread:
            classifiers = learn_from(known, self.texts, embeddings)
            kappa = {question: own.kappa for question, own in classifiers.items()}
            manifest.classifier = Classifier(embedding_model=self.embedder, kappa=kappa)
            parts = completed(parts, classifiers, embeddings)
            libraries = ["sentence-transformers", "scikit-learn"]
        tracked = track(parts, f"Labelling, in parts of {PART_ROWS:,}", -(-self.rows // PART_ROWS))
        done = self.write(tracked, manifest, reader.chat.sent)
        embeddings.forget_unused()
        if self.unread:
            note_revisions(folder, [HubName.read(full_name(self.embedder))])
        with folder.recording() as record:
            record.versions |= library_versions(endpoint, *libraries)
        return done

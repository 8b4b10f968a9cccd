"""The `label` stage, which stores a model's or another system's labels on the whole corpus."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.codebook.model import question_names
from discovery.config import Config
from discovery.corpus.sample import draw_sample
from discovery.errors import InputError, counted
from discovery.files.tables import Frame
from discovery.models.cache import Usage
from discovery.models.cached import CachedChat
from discovery.models.endpoint import Endpoint, resolve
from discovery.models.hub import HubName
from discovery.models.local.embedding import full_name
from discovery.models.pool import Models
from discovery.predictions.classifier import Embeddings, label_the_rest, train_classifiers
from discovery.predictions.cluster import open_workers
from discovery.predictions.driver import answer_codebook, wordings_of
from discovery.predictions.file_reader import read_predictions
from discovery.predictions.forecast import (
    embedding_seconds,
    estimate_calls,
    log_forecast,
    reading_seconds,
    sample_size,
    time_and_cost,
)
from discovery.predictions.labels import (
    PART_ROWS,
    Classifier,
    CorpusToLabel,
    LabelledRows,
    Manifest,
)
from discovery.predictions.matching import StudyTexts
from discovery.predictions.table import Predictions
from discovery.predictions.workers import ModelsOnWorkers, ThisProcess, Workers
from discovery.progress import log, track
from discovery.reading.reader import Reader
from discovery.store.earlier_releases import earlier_annotator_digests
from discovery.store.folder import File, Folder
from discovery.store.model_choice import annotator_model, embedding_model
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
from discovery.study.next_step import next_step


@dataclass(frozen=True)
class Labelled:
    """The result of `Study.label`. Its counts are model-labelled and uncorrected.

    Attributes:
        manifest: How the labels were made, and the count of each answer.
        names: The name of each question, by its id.
        path: The folder that holds the labels.
        sent: The calls, tokens and cost of this run.
        wrote: What was written. It is empty if the labels were up to date.
        next: The next command and its arguments, without the config.
    """

    manifest: Manifest
    names: dict[str, str]
    path: Path
    sent: Usage
    wrote: list[Path]
    next: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """Return the labels, with a row for each usable row of the corpus."""
        return pd.read_parquet(self.path)

    def to_dict(self) -> dict[str, Any]:
        """Return the manifest and what was sent, as `--json` prints them."""
        return self.manifest.model_dump(mode="json") | {"sent": asdict(self.sent)}


def label(
    config: Config,
    folder: Folder,
    *,
    model: str | None,
    predictions: File | pd.DataFrame | None,
    prediction_column: str | None,
    sample: int | str | None,
    learn: bool,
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
        with Snapshot.locked(config, folder) as snapshot:
            return _finish(snapshot, _import_predictions(snapshot, predictions, prediction_column))
    if prediction_column:
        raise InputError("--prediction-column: needs a table. Name it with --predictions.")
    endpoint = resolve(annotator_model(config, folder.record(), model))
    size = sample_size(sample, endpoint)
    if dry_run:
        run = _ModelRun(Snapshot(config, folder), endpoint, size)
        pool = Models(config.device)
        with pool.open(endpoint.settings, folder.cache) as chat:
            return run.dry_run(run.reader(chat, pool))
    with Snapshot.locked(config, folder) as snapshot:
        run = _ModelRun(snapshot, endpoint, size)
        with open_workers(workers, scheduler, config.device) as team:
            models = ModelsOnWorkers(team, config.device)
            with study_chat(config, folder, endpoint.settings, models, team.commits) as chat:
                take_reply(chat, reply)
                reader = run.reader(chat, models)
                current = None if retry_failed else run.current_labels(reader)
                return _finish(snapshot, current or run.label(reader, team, retry_failed))


def _finish(snapshot: Snapshot, result: Labelled) -> Labelled:
    """Record which corpus the labels are of, and return `result` with the next step."""
    snapshot.folder.record_inputs(result.path, snapshot.corpus_fingerprint)
    return replace(result, next=next_step(snapshot, after="label"))


def _import_predictions(
    snapshot: Snapshot, table: File | pd.DataFrame, label_column: str | None
) -> Labelled:
    """Store another system's labels from `table`."""
    corpus = CorpusToLabel(snapshot.codebook(), snapshot.corpus)
    origin = Frame(table) if isinstance(table, pd.DataFrame) else Path(table)
    texts = StudyTexts(corpus.settings, corpus.corpus)
    predictions = read_predictions(origin, corpus.book, texts, label_column)
    name = origin.name if isinstance(origin, Path) else "a table of predictions"
    manifest = corpus.manifest(predictions, corpus.fingerprint(predictions.digest), name)
    manifest.outside = True
    parts = corpus.parts(predictions, "predictions")
    return _store(snapshot.folder, corpus, parts, manifest, Usage())


def _store(
    folder: Folder,
    corpus: CorpusToLabel,
    parts: Iterable[LabelledRows],
    manifest: Manifest,
    sent: Usage,
) -> Labelled:
    store = folder.labels
    stored = store.write(parts, corpus.columns, corpus.book, manifest)
    return Labelled(stored, question_names(corpus.book), store.path, sent, [store.path])


class _ModelRun:
    """A language model reads a sample of `size` texts, and a light classifier labels the rest."""

    def __init__(self, snapshot: Snapshot, endpoint: Endpoint, size: int) -> None:
        config = snapshot.config
        self.config, self.folder, self.endpoint = config, snapshot.folder, endpoint
        self.corpus = CorpusToLabel(snapshot.codebook(), snapshot.corpus)
        self.book = self.corpus.book
        # This sample is drawn apart from people's: labels that were better on the texts that
        # people answered would mislead `estimate`.
        sample = draw_sample(self.corpus.settings, size, config.sample.seed, purpose="label")
        self.items = pd.Index([text.item for text in sample.texts])
        self.texts = [text.text for text in masked(sample.texts, config)]
        self.rows = sample.account.distinct + sample.account.duplicates
        self.unread = max(sample.account.distinct - size, 0)

    @cached_property
    def embedder(self) -> str:
        """The name of the light classifier's embedding model."""
        return embedding_model(self.config, self.texts[:500])

    def reader(self, chat: CachedChat, models: Models) -> Reader:
        """Return the reader that asks `chat` the codebook's questions."""
        book = self.book
        return study_reader(self.config, self.folder, chat, models, book.target, book.scale)

    def current_labels(self, reader: Reader) -> Labelled | None:
        """Return the stored labels if they are complete and `reader` would give them again."""
        store = self.folder.labels
        manifest = store.manifest()
        if not manifest or not store.is_whole(manifest) or any(manifest.missing.values()):
            return None
        digests = [reader.digest, *earlier_annotator_digests(self.config)]
        if manifest.inputs not in map(self._fingerprint, digests):
            return None
        log.info("The labels are up to date.")
        return Labelled(manifest, question_names(self.book), store.path, Usage(), [])

    def dry_run(self, reader: Reader) -> DryRun:
        """Return what `reader` would be sent, with its price and a server's time."""
        wordings = list(wordings_of(self.book).values())
        calls = estimate_calls(reader, self.texts, wordings)
        further = time_and_cost(self.endpoint, calls)
        if self.unread:
            further += f" A light classifier then labels the other {self.unread:,}."
        prompt = reader.first_prompt(self.texts, wordings)
        return DryRun(len(self.texts), calls, prompt, self.config.max_cost, further)

    def label(self, reader: Reader, workers: Workers, retry_failed: bool) -> Labelled:
        """Label the corpus with `reader` and the `workers`, and store the labels."""
        config, folder, endpoint = self.config, self.folder, self.endpoint
        embeddings = Embeddings(self.embedder, folder.labels.embeddings, workers, config.mask)
        self._announce(reader)
        self._forecast(reader, embeddings)
        predictions = self._read_sample(reader, retry_failed)
        inputs = self._fingerprint(reader.digest)
        manifest = self.corpus.manifest(predictions, inputs, endpoint.name)
        parts = self.corpus.parts(predictions, "model")
        if self.unread:
            classifiers = train_classifiers(predictions, self.texts, embeddings)
            kappa = {question: classifier.kappa for question, classifier in classifiers.items()}
            manifest.classifier = Classifier(embedding_model=self.embedder, kappa=kappa)
            parts = label_the_rest(parts, classifiers, embeddings)
        description = f"Labelling, in parts of {PART_ROWS:,}"
        tracked = track(parts, description, math.ceil(self.rows / PART_ROWS))
        result = _store(folder, self.corpus, tracked, manifest, reader.chat.sent)
        embeddings.forget_unused()
        self._record_versions(workers)
        return result

    def _announce(self, reader: Reader) -> None:
        plan = self.dry_run(reader)
        calls = counted(plan.estimate.calls, "new call")
        log.info(
            "%s reads %s, in %s. %s",
            self.endpoint.name,
            counted(plan.texts, "text"),
            f"at most {calls}" if self.endpoint.is_in_process else calls,
            plan.further,
        )
        if plan.estimate.calls:
            announce_destination(self.endpoint, plan.texts)

    def _forecast(self, reader: Reader, embeddings: Embeddings) -> None:
        """Time the local models on a few texts, and say how long the rest will take them."""
        reading = embedding = None
        if self.endpoint.is_in_process:
            # A cluster reads these texts apart too, so that its batches are those of one process.
            reading = reading_seconds(reader, self.texts, list(wordings_of(self.book).values()))
        if not isinstance(embeddings.workers, ThisProcess):
            return  # A few texts keep few workers busy, so they do not show a cluster's speed.
        # With a chatbot the command runs once for each paste, and would load the embedder for each.
        if self.unread and self.endpoint.kind != "chatbot":
            embedding = embedding_seconds(embeddings, self.texts, self.rows + len(self.texts))
        log_forecast(reading, embedding)

    def _read_sample(self, reader: Reader, retry_failed: bool) -> Predictions:
        readings = answer_codebook(reader, self.book, self.texts, retry_failed=retry_failed)
        check_most_succeeded(readings.failures, readings.asked, "question", self.folder.cache)
        warn_of_failures(readings.failures, readings.asked)
        return Predictions(self.book.scale, self.items, readings.labels())

    def _fingerprint(self, reader_digest: str) -> str:
        classifier = (self.texts, self.embedder) if self.unread else 0
        model = self.endpoint.identity
        return self.corpus.fingerprint(reader_digest, model, self.config.mask, classifier)

    def _record_versions(self, workers: Workers) -> None:
        libraries = []
        if self.unread:
            note_revisions(self.folder, [HubName.read(full_name(self.embedder))], workers.commits)
            libraries = ["sentence-transformers", "scikit-learn"]
        with self.folder.recording() as record:
            record.versions |= library_versions(self.endpoint, *libraries)

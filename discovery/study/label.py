"""The `label` stage, which stores a model's or another system's labels on the whole corpus."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from discovery.codebook.model import question_names
from discovery.config import Config
from discovery.corpus.cleaning import Account
from discovery.corpus.rows import read_rows
from discovery.corpus.sample import draw_sample
from discovery.errors import InputError, counted
from discovery.files.tables import Origin
from discovery.files.tables.where import Where
from discovery.models.cache import Usage
from discovery.models.cached import CachedChat
from discovery.models.cost import CostEstimate
from discovery.models.endpoint import resolve
from discovery.models.hub import HubName
from discovery.models.local.embedding import full_name
from discovery.models.pool import Models
from discovery.predictions.classifier import Classifier
from discovery.predictions.cluster import open_workers
from discovery.predictions.driver import answer_codebook, wordings_of
from discovery.predictions.embeddings import Embeddings
from discovery.predictions.features import VOCABULARY_TEXTS, FeatureMaker
from discovery.predictions.file_reader import prediction_origins, read_predictions
from discovery.predictions.forecast import (
    embedding_seconds,
    estimate_calls,
    is_no_sample,
    log_forecast,
    reading_seconds,
    sample_size,
    time_and_cost,
)
from discovery.predictions.key_columns import StudyTexts
from discovery.predictions.labels import (
    PART_ROWS,
    ClassifierRecord,
    CorpusToLabel,
    Learned,
    Manifest,
)
from discovery.predictions.people import Folds, PeopleAnswers
from discovery.predictions.table import Labels, Predictions
from discovery.predictions.workers import ModelsOnWorkers, ThisProcess, Workers
from discovery.progress import log, track, working
from discovery.reading.queries import Query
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
from discovery.store.people_answers import people_answers
from discovery.store.snapshot import Snapshot
from discovery.study.next_step import next_step


@dataclass(frozen=True)
class Labelled:
    """The result of `Study.label`. Its counts are of the model's own labels, and uncorrected.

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
        origin = table_to_import(
            predictions, [sample, model, workers, scheduler, retry_failed, dry_run, reply]
        )
        with Snapshot.locked(config, folder) as snapshot:
            return prepare_import(snapshot, origin, prediction_column, learn)()
    if prediction_column:
        raise InputError("--prediction-column: needs a table. Name it with --predictions.")
    endpoint, size = None, 0
    if not is_no_sample(sample):
        endpoint = resolve(annotator_model(config, folder.record(), model))
        size = sample_size(sample, endpoint)
    elif any((model, retry_failed, reply)):
        raise InputError("--sample 0: no language model reads. Leave out the options for one.")
    given = {"--model": model, "--sample": sample}
    options = [str(word) for pair in given.items() if pair[1] is not None for word in pair]
    if dry_run:
        run = _Labelling(Snapshot(config, folder), size, learn, options)
        if not endpoint:
            nothing = CostEstimate(run.embedder, "this machine", 0, 0, 0, 0, 0)
            return DryRun(
                0, nothing, (), None, f"A classifier labels {counted(run.unread, 'text')}."
            )
        pool = Models(config.device)
        with pool.open(endpoint.settings, folder.cache) as chat:
            return run.dry_run(run.reader(chat, pool))
    with Snapshot.locked(config, folder) as snapshot:
        run = _Labelling(snapshot, size, learn, options)
        with open_workers(workers, scheduler, config.device) as team:
            if not endpoint:
                return _finish(snapshot, run.current_labels(None) or run.label(None, team))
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


def table_to_import(predictions: File | pd.DataFrame, model_options: Iterable[object]) -> Origin:
    """Return the one table of `predictions`, after checking that no `model_options` are set."""
    if any(option is not None and option is not False for option in model_options):
        raise InputError("--predictions: runs no model. Leave out the options for one.")
    origin, *more = prediction_origins(predictions)
    if more:
        raise InputError("--predictions: takes one table, with a row for each text.")
    return origin


def prepare_import(
    snapshot: Snapshot,
    origin: Origin,
    label_column: str | None,
    learn: bool,
    where: Where | None = None,
) -> Callable[[], Labelled]:
    """Read another system's labels, and return a function that stores them.

    `Study.label` describes the arguments. Of the table `origin`, the rows `where` says are read.
    """
    corpus = CorpusToLabel(snapshot.codebook(), snapshot.corpus)
    texts = StudyTexts(corpus.settings, corpus.corpus)
    predictions = read_predictions(origin, corpus.book, texts, label_column, where=where)
    name = origin.name if isinstance(origin, Path) else "a table of predictions"
    manifest = corpus.manifest(predictions, corpus.fingerprint(predictions.digest), name)
    people = people_answers(snapshot, learn=learn)
    manifest.outside, manifest.learned = True, _learned(people) if learn else None

    def write() -> Labelled:
        store, names = snapshot.folder.labels, question_names(corpus.book)
        stored = store.write(corpus.parts(predictions, "predictions"), corpus, people, manifest)
        return _finish(snapshot, Labelled(stored, names, store.path, Usage(), [store.path]))

    return write


def _learned(people: PeopleAnswers) -> Learned:
    return Learned(answers=people.digest, texts=len(people.texts), simulated=people.simulated)


class _Labelling:
    """A language model reads `size` texts, if any, and a classifier labels the corpus."""

    def __init__(self, snapshot: Snapshot, size: int, learn: bool, options: list[str]) -> None:
        config = snapshot.config
        self.snapshot, self.config, self.folder = snapshot, config, snapshot.folder
        self.learn, self.options = learn, tuple(options if learn else [*options, "--no-learn"])
        self.corpus = CorpusToLabel(snapshot.codebook(), snapshot.corpus)
        self.book = self.corpus.book
        self.wordings = list(wordings_of(self.book).values())
        self.people = people_answers(snapshot, learn=learn)
        # This sample is drawn apart from people's: labels that were better on the texts that
        # people answered would mislead `estimate`.
        drawn = max(size, VOCABULARY_TEXTS)
        sample = draw_sample(self.corpus.settings, drawn, config.sample.seed, purpose="label")
        self.sample, self.read = sample.texts[:VOCABULARY_TEXTS], sample.texts[:size]
        self.texts = [text.passage for text in masked(self.read, config)]
        self.distinct = sample.account.distinct
        self.rows = self.distinct + sample.account.duplicates
        self.unread = max(self.distinct - size, 0)
        self.needs_classifier = bool(self.unread or self.people.texts)

    @cached_property
    def first_texts(self) -> list[str]:
        """Some random texts, as a model gets them."""
        return [text.text for text in masked((self.read or self.sample)[:500], self.config)]

    @cached_property
    def embedder(self) -> str:
        """The name of the classifier's embedding model."""
        return embedding_model(self.config, self.first_texts)

    def reader(self, chat: CachedChat, models: Models) -> Reader:
        """Return the reader that asks `chat` the codebook's questions."""
        book = self.book
        return study_reader(self.config, self.folder, chat, models, book.target, book.scale)

    def current_labels(self, reader: Reader | None) -> Labelled | None:
        """Return the stored labels if they are complete and `reader` would give them again."""
        store = self.folder.labels
        manifest = store.manifest()
        if not manifest or not store.is_whole(manifest) or any(manifest.missing.values()):
            return None
        if ("--no-learn" in manifest.options and self.learn) or (
            manifest.learned and not self.learn
        ):
            return None
        digests = [reader.digest, *earlier_annotator_digests(self.config)] if reader else [""]
        if manifest.inputs not in (self._fingerprint(reader, digest) for digest in digests):
            return None
        log.info("The labels are up to date.")
        return Labelled(manifest, question_names(self.book), store.path, Usage(), [])

    def dry_run(self, reader: Reader) -> DryRun:
        """Return what `reader` would be sent, with its price and a server's time."""
        calls = estimate_calls(reader, self.texts, self.wordings)
        further = time_and_cost(reader.chat.endpoint, calls)
        if self.unread:
            further += f" A classifier then labels the other {self.unread:,}."
        prompt = reader.first_prompt(self.texts, self.wordings)
        return DryRun(len(self.texts), calls, prompt, self.config.max_cost, further)

    def label(self, reader: Reader | None, workers: Workers, retry: bool = False) -> Labelled:
        """Label the corpus with `reader`, if any, and the `workers`, and store the labels."""
        store, earlier = self.folder.labels, self.folder.labels.manifest()
        embeddings = Embeddings(self.embedder, store.embeddings, workers)
        new = {"read": self._announce(reader)} if reader else {}
        self._forecast(reader, embeddings)
        read = self._read_sample(reader, retry)
        inputs = self._fingerprint(reader, reader.digest if reader else "")
        name = reader.chat.endpoint.name if reader else self.embedder
        manifest = self.corpus.manifest(read, inputs, name)
        manifest.options = self.options
        manifest.learned = _learned(self.people) if self.learn else None
        parts, maker = self.corpus.parts(read, "model"), None
        if self.needs_classifier:
            with working("Training the classifier"):
                sample = [text.passage for text in self.sample]
                maker = FeatureMaker(self.book, embeddings, sample, self.config.mask)
                parts = self._train(maker, read, manifest).label(parts)
        description = f"Labelling, in parts of {PART_ROWS:,}"
        tracked = track(parts, description, math.ceil(self.rows / PART_ROWS))
        stored = store.write(tracked, self.corpus, self.people, manifest)
        if maker:
            new["embedded"] = maker.embedded
        if earlier and any(count < self.distinct for count in new.values()):
            done = " and ".join(f"{count:,} had to be {verb}" for verb, count in new.items())
            log.info("Of %s, %s. Earlier work was kept.", counted(self.distinct, "text"), done)
        self._record_versions(reader, workers)
        sent = reader.chat.sent if reader else Usage()
        return Labelled(stored, question_names(self.book), store.path, sent, [store.path])

    def _train(self, maker: FeatureMaker, read: Predictions, manifest: Manifest) -> Classifier:
        """Train the classifier, and record in `manifest` how good it is."""
        classifier = Classifier(self.book, maker, read, [text.passage for text in self.read])
        kappa = classifier.kappa_with_model() if self.unread else {}
        manifest.classifier = ClassifierRecord(embedding_model=self.embedder, kappa=kappa)
        corpus = self.corpus
        folds = Folds(
            read_rows(corpus.corpus, corpus.settings, Account()) if corpus.corpus.cluster else ()
        )
        quality = classifier.learn(self.people, folds, self.snapshot.texts)
        if manifest.learned:
            manifest.learned.quality = quality
        return classifier

    def _announce(self, reader: Reader) -> int:
        """Say what `reader` will be sent, and return how many texts it has yet to read."""
        plan, endpoint = self.dry_run(reader), reader.chat.endpoint
        calls = counted(plan.estimate.calls, "new call")
        log.info(
            "%s reads %s, in %s. %s",
            endpoint.name,
            counted(plan.texts, "text"),
            f"at most {calls}" if endpoint.is_in_process else calls,
            plan.further,
        )
        if plan.estimate.calls:
            announce_destination(endpoint, plan.texts)
        stored = reader.stored(self.texts, self.wordings)
        return sum(
            any(Query(t, wording) not in stored for wording in self.wordings) for t in self.texts
        )

    def _forecast(self, reader: Reader | None, embeddings: Embeddings) -> None:
        """Time the local models on a few texts, and say how long the rest will take them."""
        reading = embedding = None
        if reader and reader.chat.endpoint.is_in_process:
            # A cluster reads these texts apart too, so that its batches are those of one process.
            reading = reading_seconds(reader, self.texts, self.wordings)
        if not isinstance(embeddings.workers, ThisProcess):
            return  # A few texts keep few workers busy, so they do not show a cluster's speed.
        # With a chatbot the command runs once for each paste, and would load the embedder for each.
        if self.needs_classifier and not (reader and reader.chat.endpoint.kind == "chatbot"):
            embedding = embedding_seconds(embeddings, self.first_texts, self.distinct)
        log_forecast(reading, embedding)

    def _read_sample(self, reader: Reader | None, retry_failed: bool) -> Predictions:
        items = pd.Index([text.item for text in self.read], dtype=str)
        if not reader:
            blank = {q: Labels.blank(0, len(self.book.options(q))) for q in self.book.questions}
            return Predictions(self.book.scale, items, blank)
        readings = answer_codebook(reader, self.book, self.texts, retry_failed=retry_failed)
        check_most_succeeded(readings.failures, readings.asked, "question", self.folder.cache)
        warn_of_failures(readings.failures, readings.asked)
        return Predictions(self.book.scale, items, readings.labels())

    def _fingerprint(self, reader: Reader | None, reader_digest: str) -> str:
        classifier = (self.texts, self.embedder) if self.needs_classifier else 0
        model = reader.chat.endpoint.identity if reader else None
        # Labels that have no answer of people's keep the hash that earlier releases gave them.
        people = [self.people.digest, self.corpus.corpus.cluster] if self.people.texts else []
        return self.corpus.fingerprint(reader_digest, model, self.config.mask, classifier, *people)

    def _record_versions(self, reader: Reader | None, workers: Workers) -> None:
        versions = library_versions(reader.chat.endpoint) if reader else {}
        if self.needs_classifier:
            note_revisions(self.folder, [HubName.read(full_name(self.embedder))], workers.commits)
            versions |= {name: version(name) for name in ("sentence-transformers", "scipy")}
        with self.folder.recording() as record:
            record.versions |= versions

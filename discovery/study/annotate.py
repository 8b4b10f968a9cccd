"""A model answers the codebook's questions, as a preview of the codebook or as a baseline."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from discovery.answers.records import Annotation, as_table, status_and_answer
from discovery.answers.rounds import MAIN_ROUND
from discovery.config import Config, ModelSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError, listing, suggestion
from discovery.files.stored import FORMAT
from discovery.models.cache import Usage
from discovery.models.pool import Models
from discovery.predictions.driver import CodebookReadings, answer_codebook, wordings_of
from discovery.predictions.preview import Coverage, Overlap, coverage, overlaps
from discovery.reading.reader import Reader
from discovery.store.folder import File, Folder
from discovery.store.model_choice import annotator_model
from discovery.store.model_use import (
    DryRun,
    announce_destination,
    check_most_succeeded,
    library_versions,
    study_chat,
    study_reader,
    take_reply,
    warn_of_failures,
)
from discovery.store.run_record import AnnotateStage
from discovery.store.snapshot import Snapshot
from discovery.study.next_step import next_step
from discovery.study.results import ResultFrame, with_details

SAMPLE_ROUND = "sample"


@dataclass(frozen=True)
class ModelAnswers:
    """What `annotate` found. Every figure here is model-labelled.

    Attributes:
        annotator: The model's name.
        round: The round whose texts it read, or `sample`.
        codebook: The version that it answered.
        texts: The number of texts.
        label: Its answers on the overall label.
        dimensions: Its answers on each dimension.
        overlaps: The pairs of dimensions that share texts, those that share most first.
        added: The number of records that were new to `annotations.jsonl`.
        sent: The calls that were made.
        wrote: The files that changed.
        next: The next command and its arguments, without the config.
    """

    annotator: str
    round: str
    codebook: int
    texts: int
    label: Coverage
    dimensions: list[Coverage]
    overlaps: list[Overlap]
    added: int
    sent: Usage
    wrote: list[Path]
    next: tuple[str, ...]

    @property
    def is_preview(self) -> bool:
        """Whether these are the sample's texts, which people are not asked about."""
        return self.round == SAMPLE_ROUND

    def to_dict(self) -> dict[str, Any]:
        """Return the figures, as `--json` prints them."""
        figures = asdict(self)
        del figures["wrote"], figures["next"]
        return {"format": FORMAT, "labelled_by": "model", **figures}


def annotate(
    config: Config,
    folder: Folder,
    models: Models,
    *,
    model: str | None,
    round: str | None,
    retry_failed: bool,
    dry_run: bool,
    reply: File | None,
) -> ResultFrame[ModelAnswers] | DryRun:
    """Have a model answer the codebook. `Study.annotate` describes the arguments and the result."""
    settings = annotator_model(config, folder.record(), model)
    if dry_run:
        return _dry_run(Snapshot(config, folder), settings, models, round)
    with Snapshot.locked(config, folder) as snapshot:
        codebook = snapshot.codebook()
        with study_chat(config, folder, settings, models) as chat:
            take_reply(chat, reply)
            reader = study_reader(config, folder, chat, models, codebook.target, codebook.scale)
            details = _answer(snapshot, reader, round, retry_failed)
        answers = Snapshot(config, folder).answers([details.round], kind="model").frame
    its_answers = answers[answers["annotator"] == details.annotator].reset_index(drop=True)
    return with_details(its_answers, details)


def _answer(
    snapshot: Snapshot, reader: Reader, round: str | None, retry_failed: bool
) -> ModelAnswers:
    started = time.monotonic()
    folder, codebook, endpoint = snapshot.folder, snapshot.codebook(), reader.chat.endpoint
    round, texts = _round_and_texts(snapshot, round)
    contents = [text.passage for text in texts]
    if reader.requests(contents, list(wordings_of(codebook).values())):
        announce_destination(endpoint, len(texts))
    readings = answer_codebook(reader, codebook, contents, retry_failed=retry_failed)
    records = _records(readings, texts, reader, round)
    new = snapshot.unstored(as_table(records), reader.digest)
    updated = snapshot.add_records(new)
    if len(new):
        with folder.recording() as record:
            record.versions |= library_versions(endpoint)
            record.stages.annotate = AnnotateStage(
                inputs=reader.digest,
                seconds=time.monotonic() - started,
                model=endpoint.name,
                round=round,
                **asdict(reader.chat.used),
            )
    check_most_succeeded(readings.failures, readings.asked, "question", folder.annotations)
    warn_of_failures(readings.failures, readings.asked)
    label, *dimensions = coverage(codebook, records)
    return ModelAnswers(
        annotator=endpoint.name,
        round=round,
        codebook=codebook.version,
        texts=len(texts),
        label=label,
        dimensions=dimensions,
        overlaps=overlaps(codebook, records),
        added=len(new),
        sent=reader.chat.sent,
        wrote=[folder.annotations] if len(new) else [],
        next=next_step(updated, after="annotate", rounds=[round]),
    )


def _records(
    readings: CodebookReadings, texts: Sequence[Text], reader: Reader, round: str
) -> list[Annotation]:
    name, digest, records = reader.chat.endpoint.name, reader.digest, []
    for question, column in readings.by_question.items():
        # A model that fails on most of the first texts is not asked about the rest.
        for text, reading in zip(texts, column, strict=False):
            status, answer = (
                status_and_answer(reading.answer) if reading.answer else ("failed", None)
            )
            record = Annotation(
                item=text.item,
                annotator=name,
                kind="model",
                question=question,
                round=round,
                codebook=readings.codebook.version,
                source=name,
                source_hash=digest,
                status=status,
                answer=answer,
                note=reading.failure,
            )
            records.append(record)
    return records


def _dry_run(
    snapshot: Snapshot, settings: ModelSettings, models: Models, round: str | None
) -> DryRun:
    config, folder, codebook = snapshot.config, snapshot.folder, snapshot.codebook()
    texts = [text.passage for text in _round_and_texts(snapshot, round)[1]]
    wordings = list(wordings_of(codebook).values())
    with models.open(settings, folder.cache) as chat:
        reader = study_reader(config, folder, chat, models, codebook.target, codebook.scale)
        estimate = chat.estimate(reader.requests(texts, wordings))
        return DryRun(len(texts), estimate, reader.first_prompt(texts, wordings), config.max_cost)


def _round_and_texts(snapshot: Snapshot, name: str | None) -> tuple[str, list[Text]]:
    """Return the round called `name`, and its texts. By default it is `main` or the only one."""
    rounds, folder = snapshot.rounds, snapshot.folder
    if name is None:
        if len(rounds) > 1 and MAIN_ROUND not in rounds:
            raise InputError(f"{folder.rounds}: has {listing(rounds)}. Name one with --round.")
        name = MAIN_ROUND if MAIN_ROUND in rounds else next(iter(rounds), SAMPLE_ROUND)
    if name in rounds:
        return name, rounds[name].texts
    if name == SAMPLE_ROUND:
        return name, snapshot.sample
    fix = suggestion(name, [*rounds, SAMPLE_ROUND])
    raise InputError(f"{folder.path}: has no round called {name!r}. {fix}")

"""A model answers the codebook's questions, as a preview of the codebook or as a baseline."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from discovery.answers.records import Annotation, as_table, status_and_answer
from discovery.answers.rounds import MAIN_ROUND, read_rounds
from discovery.answers.store import add_annotations, not_yet_stored
from discovery.codebook.model import Codebook
from discovery.config import Config, ModelSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError, listing, suggestion
from discovery.files.stored import FORMAT, fingerprint
from discovery.models.cache import Usage
from discovery.models.endpoint import SMALL_MODEL, Endpoint, resolve
from discovery.models.pool import Models
from discovery.predictions.annotators import (
    Annotator,
    ChatAnnotator,
    Judgment,
    Query,
    annotator_for,
    ask,
)
from discovery.predictions.preview import (
    Coverage,
    Overlap,
    coverage,
    general_poles,
    overlaps,
)
from discovery.progress import log
from discovery.store.folder import File, Folder
from discovery.store.run_record import AnnotateStage
from discovery.store.snapshot import Snapshot
from discovery.study.defaults import annotator_model
from discovery.study.model_use import (
    DryRun,
    check_most_succeeded,
    failure_counts,
    library_versions,
    masked,
    study_chat,
)
from discovery.study.results import ResultFrame, with_details

SAMPLE_ROUND = "sample"


@dataclass(frozen=True)
class ModelAnswers:
    """Every figure here is model-labelled."""

    annotator: str
    round: str
    codebook: int
    texts: int
    label: Coverage
    dimensions: list[Coverage]
    overlaps: list[Overlap]
    added: int
    """The records that were new to `annotations.jsonl`."""
    sent: Usage
    wrote: list[Path]

    @property
    def is_preview(self) -> bool:
        """Whether these are the sample's texts, which people are not asked about."""
        return self.round == SAMPLE_ROUND

    def to_dict(self) -> dict[str, Any]:
        figures = {name: value for name, value in asdict(self).items() if name != "wrote"}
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
        return _dry_run(config, folder, settings, round)
    done = _ask(config, folder, settings, round, retry_failed, models)
    answers = Snapshot(config, folder).answers([done.round], kind="model").frame
    return with_details(
        answers[answers["annotator"] == done.annotator].reset_index(drop=True), done
    )


def _ask(
    config: Config,
    folder: Folder,
    settings: ModelSettings,
    round: str | None,
    retry_failed: bool,
    models: Models,
) -> ModelAnswers:
    started = time.monotonic()
    codebook = folder.codebooks()[-1]
    endpoint = resolve(settings)
    annotator = annotator_for(endpoint, codebook, config.prompts)
    warn_of_annotator(endpoint, annotator, codebook)
    digest = fingerprint(annotator.digest, endpoint.identity, config.mask)
    with folder.lock(), study_chat(config, folder, endpoint.settings, models) as chat:
        round, texts = _texts(folder, round)
        stored = folder.records()
        queries = _queries(masked(texts, config), list(codebook.questions))
        judgments = ask(annotator, list(dict.fromkeys(queries.values())), chat)
        if retry_failed:
            failed = [query for query, judgment in judgments.items() if judgment.fault]
            judgments |= ask(annotator, failed, chat.afresh())
        shared = {"annotator": endpoint.name, "source": endpoint.name, "source_hash": digest}
        records = [
            _record(item, query, judgments[query], round=round, codebook=codebook.version, **shared)
            for (item, _), query in queries.items()
        ]
        new = not_yet_stored(as_table(records), stored)
        add_annotations(folder.annotations, new)
        if len(new):
            with folder.recording() as record:
                record.versions |= library_versions(endpoint)
                record.stages.annotate = AnnotateStage(
                    inputs=digest,
                    seconds=time.monotonic() - started,
                    model=endpoint.name,
                    round=round,
                    **asdict(chat.used),
                )
        faults = [record.note for record in records if record.note]
        check_most_succeeded(faults, len(records), "question", folder.annotations)
    warn_of_faults(faults, len(records))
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
        sent=chat.sent,
        wrote=[folder.annotations] if len(new) else [],
    )


def warn_of_annotator(endpoint: Endpoint, annotator: Annotator, codebook: Codebook) -> None:
    if endpoint.model == SMALL_MODEL:
        log.warning("%s is too small to judge stance. Prefer the default annotator.", SMALL_MODEL)
    if not isinstance(annotator, ChatAnnotator) and (names := general_poles(codebook)):
        log.warning(
            "The poles of %s only take a side on the target, so this model's answers follow the "
            "overall stance and overstate overlap. Say in consolidation.yaml what each side holds.",
            listing(names),
        )


def warn_of_faults(faults: Sequence[str], asked: int) -> None:
    if faults:
        log.warning(
            "%d of %d questions got no answer (%s). --retry-failed asks them again.",
            *(len(faults), asked, failure_counts(faults)),
        )


def _dry_run(config: Config, folder: Folder, settings: ModelSettings, round: str | None) -> DryRun:
    codebook = folder.codebooks()[-1]
    annotator = annotator_for(resolve(settings), codebook, config.prompts)
    _, texts = _texts(folder, round)
    queries = _queries(masked(texts, config), list(codebook.questions))
    requests = [request for query in queries.values() for request in annotator.requests(query)]
    with Models().open(settings, folder.cache) as chat:
        return DryRun(len(texts), chat.estimate(requests), requests[0].messages, config.max_cost)


def _texts(folder: Folder, name: str | None) -> tuple[str, list[Text]]:
    rounds = read_rounds(folder.rounds)
    if name is None:
        if len(rounds) > 1 and MAIN_ROUND not in rounds:
            raise InputError(f"{folder.rounds}: has {listing(rounds)}. Name one with --round.")
        name = MAIN_ROUND if MAIN_ROUND in rounds else next(iter(rounds), SAMPLE_ROUND)
    if name in rounds:
        return name, rounds[name].texts
    if name == SAMPLE_ROUND:
        return name, folder.sampled_texts()
    mend = suggestion(name, [*rounds, SAMPLE_ROUND])
    raise InputError(f"{folder.path}: has no round called {name!r}. {mend}")


def _queries(texts: Sequence[Text], questions: Sequence[str]) -> dict[tuple[str, str], Query]:
    """By item and question. Two items can have the same text once they are masked."""
    return {(t.item, question): Query(t.text, question) for question in questions for t in texts}


def _record(item: str, query: Query, judgment: Judgment, **shared: Any) -> Annotation:
    status, answer = status_and_answer(judgment.response) if judgment.response else ("failed", None)
    return Annotation(
        item=item,
        kind="model",
        question=query.question,
        status=status,
        answer=answer,
        note=judgment.fault,
        **shared,
    )

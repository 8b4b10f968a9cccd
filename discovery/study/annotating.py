"""A model answers the codebook's questions, as a preview of the codebook or as a baseline."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from discovery.annotation.model_annotator import Query, Verdict, annotator_for, ask
from discovery.annotation.model_annotator_preview import (
    Coverage,
    Overlap,
    coverage,
    general_poles,
    overlaps,
)
from discovery.annotation.records import MAIN_ROUND, Annotation, status_and_answer
from discovery.annotation.rounds import read_rounds
from discovery.annotation.store import add_annotations, read_annotations
from discovery.config import Config, ModelSettings
from discovery.corpus.texts import Text
from discovery.errors import InputError, listing, suggestion
from discovery.files.stored import FORMAT
from discovery.models.cache import Usage
from discovery.models.endpoint import resolve
from discovery.models.local import DEFAULT_MODEL
from discovery.models.pool import Models
from discovery.progress import log
from discovery.study.folder import Folder, fingerprint
from discovery.study.model_use import (
    DryRun,
    cache_path,
    check_most_succeeded,
    failure_counts,
    masked,
    note_versions,
    study_chat,
)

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

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "labelled_by": "model", **asdict(self)}


def annotate(
    config: Config,
    folder: Folder,
    *,
    model: str | None = None,
    round: str | None = None,
    retry_failed: bool = False,
    models: Models | None = None,
) -> ModelAnswers:
    """Have a model answer every question on a round's texts; with no round, on the sample."""
    started = time.monotonic()
    codebook = folder.codebooks()[-1]
    endpoint = resolve(_settings(config, model))
    annotator = annotator_for(endpoint, codebook, config.prompts)
    if endpoint.model == DEFAULT_MODEL:
        log.warning("%s is too small to judge stance. Prefer the default annotator.", DEFAULT_MODEL)
    digest = fingerprint(annotator.digest, endpoint.identity, config.mask)
    with folder.lock(), study_chat(config, folder, endpoint.settings, models or Models()) as chat:
        round, texts = _texts(folder, round)
        stored = read_annotations(folder.annotations)
        queries = _queries(masked(texts, config), list(codebook.questions))
        verdicts = ask(annotator, list(dict.fromkeys(queries.values())), chat)
        if retry_failed:
            failed = [query for query, verdict in verdicts.items() if verdict.fault]
            verdicts |= ask(annotator, failed, chat.afresh())
        shared = {"annotator": endpoint.name, "source": endpoint.name, "source_hash": digest}
        records = [
            _record(item, query, verdicts[query], round=round, codebook=codebook.version, **shared)
            for (item, _), query in queries.items()
        ]
        new = _not_yet_stored(records, stored)
        add_annotations(folder.annotations, new)
        if new:
            note_versions(folder, endpoint)
            facts = {"model": endpoint.name, "round": round, **asdict(chat.used)}
            folder.finish("annotate", digest, time.monotonic() - started, **facts)
        faults = [record.note for record in records if record.note]
        check_most_succeeded(faults, len(records), "question", folder.annotations)
    if faults:
        log.warning(
            "%d of %d questions got no answer (%s). --retry-failed asks them again.",
            *(len(faults), len(records), failure_counts(faults)),
        )
    if endpoint.kind == "entailment" and (names := general_poles(codebook)):
        log.warning(
            "The poles of %s only take a side on the target, so this model's answers follow the "
            "overall stance and overstate overlap. Say in consolidation.yaml what each side holds.",
            listing(names),
        )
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
    )


def dry_run(
    config: Config, folder: Folder, *, model: str | None = None, round: str | None = None
) -> DryRun:
    """What `annotate` would send. Nothing is sent or written."""
    codebook = folder.codebooks()[-1]
    settings = _settings(config, model)
    annotator = annotator_for(resolve(settings), codebook, config.prompts)
    _, texts = _texts(folder, round)
    queries = _queries(masked(texts, config), list(codebook.questions))
    requests = [request for query in queries.values() for request in annotator.requests(query)]
    with Models().open(settings, cache_path(folder)) as chat:
        return DryRun(len(texts), chat.estimate(requests), requests[0].messages)


def _settings(config: Config, name: str | None) -> ModelSettings:
    """A model that the config has brings its server, key and price. Any other inherits none."""
    own = config.annotation.model or ModelSettings(name="entailment")
    if name is None:
        return own
    return next((s for s in (own, config.model) if s.name == name), ModelSettings(name=name))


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


def _record(item: str, query: Query, verdict: Verdict, **shared: Any) -> Annotation:
    status, answer = status_and_answer(verdict.response) if verdict.response else ("failed", None)
    return Annotation(
        item=item,
        kind="model",
        question=query.question,
        status=status,
        answer=answer,
        note=verdict.fault,
        **shared,
    )


def _not_yet_stored(records: list[Annotation], stored: list[Annotation]) -> list[Annotation]:
    latest = {(r.kind, r.annotator, r.round, r.item, r.question): r for r in stored}
    return [
        r for r in records if latest.get((r.kind, r.annotator, r.round, r.item, r.question)) != r
    ]

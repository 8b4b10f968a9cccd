"""`discovery run`: from the corpus to candidates and the file that a person edits."""

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from discovery.candidates.method import Extraction, Method
from discovery.candidates.records import Discovery, Mention
from discovery.candidates.way import Brief
from discovery.candidates.words import looks_english
from discovery.codebook.versions import read_versions
from discovery.config import Config, ModelSettings
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.files.atomic import write_text
from discovery.files.stored import fingerprint, read_json, read_jsonl, write_json, write_jsonl
from discovery.models.cache import Usage
from discovery.models.cached import CachedChat
from discovery.models.endpoint import PAIR, resolve
from discovery.models.hub import HubName
from discovery.models.local.embedding import default_embedder, full_name
from discovery.models.pool import Models
from discovery.progress import log
from discovery.report.candidates import candidates_page
from discovery.store.finalizing import offer_consolidation
from discovery.store.folder import File, Folder
from discovery.store.run_record import CandidatesStage, ExtractStage, ModelUsed, is_current
from discovery.study.defaults import discovery_model
from discovery.study.model_use import (
    DryRun,
    check_most_succeeded,
    failure_counts,
    library_versions,
    masked,
    note_revisions,
    study_chat,
)
from discovery.study.prompt_digests import as_in_format_1, digests, discovery_prompts
from discovery.study.proposals import keep_candidates
from discovery.study.results import ResultFrame, candidates_table, texts_table, with_details
from discovery.study.sample import sample

_ENTAILMENT = ModelSettings(name="entailment")


@dataclass(frozen=True)
class Run:
    texts: list[Text]
    wrote: list[Path]
    """The files that changed."""
    sent: Usage = field(default_factory=Usage)
    discovery: Discovery | None = None
    """None where the run stopped at the sample."""
    consolidation: Path | None = None
    """The file that holds these candidates: `consolidation.yaml`, unless that was in use."""


def run(
    config: Config,
    folder: Folder,
    models: Models,
    *,
    until: Literal["sample"] | None,
    retry_failed: bool,
    dry_run: bool,
    reply: File | None,
    uncovered: bool,
) -> ResultFrame[Run] | DryRun:
    """Discover candidate dimensions. `Study.run` describes the arguments and the result."""
    if until not in (None, "sample"):
        raise InputError(f'`until` is {until!r}. Use "sample", or leave it out.')
    check_models(config)
    if dry_run:
        return _dry_run(config, folder)
    with folder.lock():
        before = _contents(folder)
        keep_candidates(folder)
        texts = sample(config, folder)
        if until == "sample":
            return with_details(
                texts_table(folder.texts().values()), Run(texts, _changed(folder, before))
            )
        settings = discovery_model(config, folder.record())
        with (
            study_chat(config, folder, settings, models) as chat,
            study_chat(config, folder, _ENTAILMENT, models) as entailment,
        ):
            method, shown = _method(config, chat, entailment), masked(texts, config)
            found = _extract(config, folder, method, shown, retry_failed)
            discovery = _find(config, folder, method, shown, found, models, retry_failed)
        keep_candidates(folder)
        write_text(folder.candidates_page, candidates_page(discovery, texts))
        _warn(discovery, found, folder)
        consolidation = offer_consolidation(folder, discovery, texts)
        done = Run(texts, _changed(folder, before), chat.sent, discovery, consolidation)
        return with_details(candidates_table(discovery), done)


def _dry_run(config: Config, folder: Folder) -> DryRun:
    texts = draw_sample(config.corpus, config.sample.size, config.sample.seed).texts
    models, settings = Models(), discovery_model(config, folder.record())
    with (
        models.open(settings, folder.cache) as chat,
        models.open(_ENTAILMENT, folder.cache) as entailment,
    ):
        requests, further = _method(config, chat, entailment).first_requests(masked(texts, config))
        estimate = chat.estimate(requests)
        return DryRun(len(texts), estimate, requests[0].messages, config.max_cost, further)


def _method(config: Config, chat: CachedChat, entailment: CachedChat) -> Method:
    seed = config.sample.seed
    brief = Brief(config.target, config.candidates, seed, config.dimensions, config.prompts)
    return Method(brief, chat, entailment)


def check_models(config: Config) -> None:
    """First of all, so that a key pasted into the config is never copied to `run.json`."""
    if config.annotation.model:
        resolve(config.annotation.model)
    if config.embedding_model:
        HubName.read(config.embedding_model)
    if (endpoint := resolve(config.model)).kind == "entailment" or endpoint.model == PAIR:
        raise InputError(
            f"The model {config.model.name!r} can annotate, but cannot name issues. "
            "Set `model` to `local` or to provider/name."
        )


def _extract(
    config: Config, folder: Folder, method: Method, texts: list[Text], retry_failed: bool
) -> Extraction:
    started, endpoint = time.monotonic(), method.chat.endpoint
    prompts = digests(config, method.extraction_prompts)
    layout = method.tries_structured, method.may_fall_back, config.model.texts_per_call
    inputs = fingerprint(config.target, texts, endpoint.identity, layout, prompts)
    if (done := folder.record().stages.extract) and is_current(done, inputs, folder.mentions):
        mentions = read_jsonl(folder.mentions, Mention)
        is_whole = [mention.item for mention in mentions] == [text.item for text in texts]
        found = Extraction(mentions, done.structured, done.fallback)
        if is_whole and not (retry_failed and (_faults(found) or found.fallback)):
            return found
    if endpoint.is_remote:
        log.info(
            "Asking %s at %s about %s.", endpoint.name, endpoint.host, counted(len(texts), "text")
        )
    found = method.extract(texts, retry_failed=retry_failed)
    # Whatever ends the run from here on, these mentions must not pass for the earlier inputs'.
    with folder.recording() as record:
        record.stages.extract = None
    write_jsonl(folder.mentions, found.mentions)
    check_most_succeeded(_faults(found), len(texts), "text", folder.mentions)
    with folder.recording() as record:
        record.versions |= library_versions(endpoint)
        record.model = ModelUsed(name=endpoint.name, host=endpoint.host)
        record.stages.extract = ExtractStage(
            inputs=inputs,
            seconds=time.monotonic() - started,
            structured=found.structured,
            fallback=found.fallback,
            **asdict(method.chat.used),
        )
    return found


def _find(
    config: Config,
    folder: Folder,
    method: Method,
    texts: list[Text],
    found: Extraction,
    models: Models,
    retry_failed: bool,
) -> Discovery:
    started, used_before = time.monotonic(), method.chat.used
    stages, prompts = folder.record().stages, digests(config, discovery_prompts())
    extracted = stages.extract and stages.extract.inputs
    settings = extracted, found, config.candidates, config.sample.seed, config.embedding_model
    inputs = fingerprint(*settings, prompts, config.dimensions)
    # Candidates that an earlier release found stand, for as long as their own inputs do.
    accepted = inputs, fingerprint(*settings, as_in_format_1(config), *config.dimensions)
    if not retry_failed and any(
        is_current(stages.candidates, i, folder.candidates) for i in accepted
    ):
        return read_json(folder.candidates, Discovery)
    english = looks_english(text.text for text in texts)
    embedder = config.embedding_model or default_embedder(english=english)
    used_ids = {
        dimension.id: (dimension.definition, dimension.favor, dimension.against)
        for codebook in read_versions(folder.codebook)
        for dimension in codebook.dimensions
    }
    discovery = method.candidates(
        texts, found, models.embedder(embedder), used_ids, retry_failed=retry_failed
    )
    if not discovery.candidates:
        raise InputError(
            f"No issue recurs, so there is no candidate: {discovery.texts.used} of "
            f"{counted(len(texts), 'text')} raised one. Check in {folder.sample} that the texts "
            f"are about {config.target!r}, then raise `sample.size` or choose another model."
        )
    write_json(folder.candidates, discovery)
    hub_name = HubName.read(full_name(embedder))
    note_revisions(folder, [hub_name])
    with folder.recording() as record:
        libraries = "sentence-transformers", "scikit-learn", "numpy"
        record.versions |= library_versions(method.chat.endpoint, *libraries)
        record.prompts = prompts
        record.stages.candidates = CandidatesStage(
            inputs=inputs,
            seconds=time.monotonic() - started,
            embedding_model=str(hub_name),
            **asdict(method.chat.used - used_before),
        )
    return discovery


def _faults(found: Extraction) -> list[str]:
    return [mention.reason or "" for mention in found.mentions if mention.status == "failed"]


def _warn(discovery: Discovery, found: Extraction, folder: Folder) -> None:
    for warning in discovery.warnings:
        log.warning("%s", warning)
    if found.fallback:
        log.info("--retry-failed tries the structured prompts again.")
    if faults := _faults(found):
        log.warning(
            "The model failed on %s (%s). %s has each reason; --retry-failed asks again.",
            *(counted(len(faults), "text"), failure_counts(faults), folder.mentions.name),
        )


def _contents(folder: Folder) -> dict[Path, bytes]:
    stages = (folder.sample, folder.mentions, folder.candidates, folder.candidates_page)
    paths = (*stages, *sorted(folder.path.glob("consolidation*.yaml"), reverse=True))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def _changed(folder: Folder, before: dict[Path, bytes]) -> list[Path]:
    return [path for path, content in _contents(folder).items() if content != before.get(path)]

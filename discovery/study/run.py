"""`discovery run`: from the corpus to candidates and the file that a person edits."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from discovery.candidates.coverage import scale_with_sides
from discovery.candidates.method import Extraction, Method, tries_structured
from discovery.candidates.records import Discovery
from discovery.candidates.strategy import USUAL_CANDIDATES, DiscoverySettings, candidates_for
from discovery.codebook.consolidation import read_consolidation
from discovery.codebook.revision import next_codebook
from discovery.config import Config, ModelSettings
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.files.atomic import write_text
from discovery.models.cache import Usage
from discovery.models.cached import CachedChat
from discovery.models.pool import Models
from discovery.predictions.driver import wordings_of
from discovery.progress import log
from discovery.reading.queries import Wording
from discovery.report.candidates import candidates_page, mentions_table
from discovery.store.discovery_stages import DiscoveryStages
from discovery.store.finalizing import check_drafted, offer_consolidation
from discovery.store.folder import File, Folder
from discovery.store.model_choice import (
    check_models,
    discovery_model,
    discovery_reader_model,
    extraction_model,
)
from discovery.store.model_use import (
    DryRun,
    failure_counts,
    masked,
    study_chat,
    study_reader,
    take_reply,
)
from discovery.store.proposals import keep_candidates
from discovery.store.snapshot import Snapshot
from discovery.study.next_step import next_step
from discovery.study.results import ResultFrame, candidates_table, texts_table, with_details
from discovery.study.sample import sample


@dataclass(frozen=True)
class Run:
    """What `run` found and wrote.

    Attributes:
        texts: The sample.
        wrote: The files that changed.
        sent: The calls that were made.
        discovery: The candidates, or None where the run stopped at the sample.
        consolidation: The file that holds them: `consolidation.yaml`, unless that was in use.
        next: The next command and its arguments, without the config.
    """

    texts: list[Text]
    wrote: list[Path]
    sent: Usage = field(default_factory=Usage)
    discovery: Discovery | None = None
    consolidation: Path | None = None
    next: tuple[str, ...] = ("run",)


class _Chats(NamedTuple):
    """The model for each job of discovery."""

    extracting: CachedChat
    writing: CachedChat
    reading: CachedChat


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
    kept = _kept_wordings(Snapshot(config, folder)) if uncovered else []
    if dry_run:
        return _dry_run(config, folder, models, kept)
    with folder.lock():
        before = _contents(folder)
        keep_candidates(folder)
        texts = sample(config, folder)
        if until == "sample":
            details = Run(texts, _changed(folder, before))
            return with_details(texts_table(Snapshot(config, folder).texts.values()), details)
        with ExitStack() as stack:
            chats = _open_models(
                config,
                folder,
                texts,
                lambda m: stack.enter_context(study_chat(config, folder, m, models)),
            )
            take_reply(chats.writing, reply)
            method = _method(config, folder, models, chats, len(texts), kept)
            stages = DiscoveryStages(config, folder, method, masked(texts, config), models)
            extraction, discovery = stages.run(retry_failed=retry_failed, has_new_reply=bool(reply))
        consolidation = _write_results(folder, texts, extraction, discovery)
        sent = sum((chat.sent for chat in set(chats)), Usage())
        step = next_step(Snapshot(config, folder), after="run")
        details = Run(texts, _changed(folder, before), sent, discovery, consolidation, step)
        return with_details(candidates_table(discovery), details)


def _dry_run(config: Config, folder: Folder, models: Models, kept: Sequence[Wording]) -> DryRun:
    texts = draw_sample(config.corpus, config.sample.size, config.sample.seed).texts
    with ExitStack() as stack:
        chats = _open_models(
            config, folder, texts, lambda m: stack.enter_context(models.open(m, folder.cache))
        )
        method = _method(config, folder, models, chats, len(texts), kept)
        requests, further = method.first_requests(masked(texts, config))
        estimate = chats.extracting.estimate(requests)
        return DryRun(len(texts), estimate, requests[0].messages, config.max_cost, further)


def _open_models(
    config: Config,
    folder: Folder,
    texts: Sequence[Text],
    open_model: Callable[[ModelSettings], CachedChat],
) -> _Chats:
    """Open the model for each job. One that has several jobs is opened once."""
    record = folder.record()
    writing = discovery_model(config, record)
    jobs = [
        extraction_model(config, record, writing, [text.text for text in texts]),
        writing,
        discovery_reader_model(config, record),
    ]
    chats: list[CachedChat] = []
    for number, model in enumerate(jobs):
        first = jobs.index(model)
        chats.append(open_model(model) if first == number else chats[first])
    return _Chats(*chats)


def _method(
    config: Config,
    folder: Folder,
    models: Models,
    chats: _Chats,
    sample_size: int,
    kept: Sequence[Wording],
) -> Method:
    is_large = tries_structured(chats.writing.endpoint.settings, config.prompts)
    usual_count = candidates_for(sample_size) if is_large else USUAL_CANDIDATES
    settings = DiscoverySettings(
        target=config.target,
        count=config.candidates or usual_count,
        seed=config.sample.seed,
        dimensions=() if kept else config.dimensions,
        own_prompts=config.prompts,
        kept=kept,
    )
    scale = scale_with_sides(config.scale)
    reader = study_reader(config, folder, chats.reading, models, config.target, scale)
    return Method(settings, chats.writing, reader, chats.extracting)


def _kept_wordings(snapshot: Snapshot) -> list[Wording]:
    """Return the dimensions that `finalize` would put into the codebook now."""
    config, folder = snapshot.config, snapshot.folder
    check_drafted(folder)
    try:
        decisions = read_consolidation(folder.consolidation, config.categories, snapshot.codebooks)
    except InputError as error:
        raise InputError(f"--uncovered starts from the dimensions that you keep. {error}") from None
    codebook = next_codebook(decisions, config.target, config.scale, snapshot.codebooks)
    return [wording for wording in wordings_of(codebook).values() if not wording.is_overall]


def _write_results(
    folder: Folder, texts: list[Text], extraction: Extraction, discovery: Discovery
) -> Path:
    """Write the files that a person reads, give the warnings, and return the file to edit."""
    keep_candidates(folder)
    write_text(folder.candidates_page, candidates_page(discovery, texts))
    if discovery.issues is not None:
        write_text(folder.mentions_table, mentions_table(discovery, extraction.mentions, texts))
    for warning in discovery.warnings:
        log.warning("%s", warning)
    if extraction.fallback:
        log.info("--retry-failed tries the structured prompts again.")
    if failures := extraction.failures:
        log.warning(
            "The model failed on %s (%s). %s has each reason; --retry-failed asks again.",
            counted(len(failures), "text"),
            failure_counts(failures),
            folder.mentions.name,
        )
    return offer_consolidation(folder, discovery, texts)


def _contents(folder: Folder) -> dict[Path, bytes]:
    paths = [
        folder.sample,
        folder.mentions,
        folder.mentions_table,
        folder.candidates,
        folder.candidates_page,
        *sorted(folder.path.glob("consolidation*.yaml"), reverse=True),
    ]
    return {path: path.read_bytes() for path in paths if path.is_file()}


def _changed(folder: Folder, before: dict[Path, bytes]) -> list[Path]:
    return [path for path, content in _contents(folder).items() if content != before.get(path)]

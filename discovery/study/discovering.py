"""`discovery run`: from the corpus to candidates and the file that a person edits."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from discovery.candidates.records import Discovery, Mention
from discovery.config import Config, load_config
from discovery.corpus.sample import draw_sample
from discovery.corpus.texts import Text
from discovery.errors import InputError, counted
from discovery.files.atomic import write_text
from discovery.files.stored import read_json, read_jsonl, write_json, write_jsonl
from discovery.files.templates import shipped
from discovery.models.cache import Usage
from discovery.models.embedding import DEFAULT_EMBEDDER
from discovery.models.endpoint import resolve
from discovery.models.pool import Models
from discovery.models.prompts import load_prompt
from discovery.progress import log
from discovery.report.candidates import candidates_page
from discovery.study.finalizing import offer_consolidation
from discovery.study.folder import Folder, fingerprint
from discovery.study.method import Extraction, Method
from discovery.study.model_use import (
    DryRun,
    cache_path,
    check_most_succeeded,
    failure_counts,
    masked,
    note_versions,
    study_chat,
)
from discovery.study.sampling import sample


@dataclass(frozen=True)
class Run:
    texts: list[Text]
    discovery: Discovery | None
    """None where the run stopped at the sample."""
    consolidation: Path | None
    wrote: list[Path]
    """The files that changed."""
    sent: Usage


def open_studies(
    paths: Sequence[Path],
    *,
    corpus: Path | None = None,
    model: str | None = None,
    seed: int | None = None,
    output: Path | None = None,
) -> list[tuple[Config, Folder]]:
    """Check every config before the first one runs."""
    studies = []
    owners: dict[Path, Path] = {}
    for path in paths:
        config = load_config(path).overridden(corpus=corpus, model=model, seed=seed, output=output)
        try:
            _check_model(config)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        owner = owners.setdefault(config.output.resolve(), path)
        if owner.resolve() != path.resolve():
            raise InputError(
                f"{owner} and {path} would both write to {config.output}. "
                "Give each config its own `output`, and leave out --output."
            )
        studies.append((config, Folder(config.output)))
    return studies


def run(
    config: Config,
    folder: Folder,
    *,
    until: Literal["sample"] | None = None,
    retry_failed: bool = False,
    models: Models | None = None,
) -> Run:
    """Run the stages whose inputs have changed. Pass the same `models` to load each only once."""
    _check_model(config)
    models = models or Models()
    with folder.lock():
        before = _contents(folder)
        texts = sample(config, folder)
        if until == "sample":
            return Run(texts, None, None, _changed(folder, before), Usage())
        with study_chat(config, folder, config.model, models) as chat:
            method, shown = Method(config.target, chat, config.prompts), masked(texts, config)
            found = _extract(config, folder, method, shown, retry_failed)
            discovery = _cluster(config, folder, method, shown, found, models, retry_failed)
        write_text(folder.candidates_page, candidates_page(discovery, texts))
        _warn(discovery, found, folder)
        consolidation = offer_consolidation(config, folder, discovery, texts)
        return Run(texts, discovery, consolidation, _changed(folder, before), chat.sent)


def dry_run(config: Config, folder: Folder) -> DryRun:
    """What `run` would send. Nothing is sent or written."""
    _check_model(config)
    texts = draw_sample(config.corpus, config.sample.size, config.sample.seed).texts
    with Models().open(config.model, cache_path(folder)) as chat:
        method = Method(config.target, chat, config.prompts)
        requests = method.first_requests(masked(texts, config))
        further = "a few short calls to word each candidate"
        if requests[0].schema:
            further = "one call to consolidate, and one for each text that must be asked alone"
        return DryRun(len(texts), chat.estimate(requests), requests[0].messages, further)


def _check_model(config: Config) -> None:
    """First of all, so that a key pasted into the config is never copied to `run.json`."""
    if config.annotation.model:
        resolve(config.annotation.model)
    if resolve(config.model).kind == "entailment":
        raise InputError(
            "An entailment model can annotate, but cannot name issues. "
            "Set `model` to `local` or to provider/name."
        )


def _extract(
    config: Config, folder: Folder, method: Method, texts: list[Text], retry_failed: bool
) -> Extraction:
    started, endpoint = time.monotonic(), method.chat.endpoint
    prompts = {n: d for n, d in _prompts(config).items() if n.startswith("extract")}
    layout = method.tries_structured, method.may_fall_back, config.model.texts_per_call
    inputs = fingerprint(config.target, texts, endpoint.identity, layout, prompts)
    if folder.is_current("extract", inputs, folder.mentions):
        facts = dict(folder.record().stages["extract"])
        mentions = read_jsonl(folder.mentions, Mention)
        is_whole = [mention.item for mention in mentions] == [text.item for text in texts]
        found = Extraction(mentions, facts["structured"], facts["fallback"])
        if is_whole and not (retry_failed and _faults(found)):
            return found
    if endpoint.is_remote:
        log.info(
            "Asking %s at %s about %s.", endpoint.name, endpoint.host, counted(len(texts), "text")
        )
    found = method.extract(texts, retry_failed=retry_failed)
    # Whatever ends the run from here on, these mentions must not pass for the earlier inputs'.
    folder.note(stages={n: s for n, s in folder.record().stages.items() if n != "extract"})
    write_jsonl(folder.mentions, found.mentions)
    check_most_succeeded(_faults(found), len(texts), "text", folder.mentions)
    note_versions(folder, endpoint)
    folder.note(model={"name": endpoint.name, "host": endpoint.host})
    facts = {"structured": found.structured, "fallback": found.fallback, **asdict(method.chat.used)}
    folder.finish("extract", inputs, time.monotonic() - started, **facts)
    return found


def _cluster(
    config: Config,
    folder: Folder,
    method: Method,
    texts: list[Text],
    found: Extraction,
    models: Models,
    retry_failed: bool,
) -> Discovery:
    started, used_before = time.monotonic(), method.chat.used
    count, seed, prompts = config.candidates, config.sample.seed, _prompts(config)
    extracted = folder.record().stages["extract"].inputs
    inputs = fingerprint(extracted, found, count, seed, config.embedding_model, prompts)
    if folder.is_current("candidates", inputs, folder.candidates) and not retry_failed:
        return read_json(folder.candidates, Discovery)
    embedder = models.embedder(config.embedding_model)
    discovery = method.candidates(
        texts, found, embedder, count=count, seed=seed, retry_failed=retry_failed
    )
    if not discovery.candidates:
        raise InputError(
            f"No issue recurs, so there is no candidate: {discovery.texts.used} of "
            f"{counted(len(texts), 'text')} raised one. Check in {folder.sample} that the texts "
            f"are about {config.target!r}, then raise `sample.size` or choose another model."
        )
    write_json(folder.candidates, discovery)
    note_versions(folder, method.chat.endpoint, "sentence-transformers", "scikit-learn", "numpy")
    folder.note(prompts=prompts)
    facts = {
        "embedding_model": config.embedding_model or DEFAULT_EMBEDDER,
        **asdict(method.chat.used - used_before),
    }
    folder.finish("candidates", inputs, time.monotonic() - started, **facts)
    return discovery


def _prompts(config: Config) -> dict[str, str]:
    """The hash of each prompt that discovery may use."""
    names = sorted(path.stem for path in shipped("prompts").glob("*.jinja"))
    return {n: load_prompt(n, config.prompts).digest for n in names if not n.startswith("annotate")}


def _faults(found: Extraction) -> list[str]:
    return [mention.reason or "" for mention in found.mentions if mention.status == "failed"]


def _warn(discovery: Discovery, found: Extraction, folder: Folder) -> None:
    for warning in discovery.warnings:
        log.warning("%s", warning)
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

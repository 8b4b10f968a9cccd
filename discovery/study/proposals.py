"""`proposals.jsonl`: all that models have proposed. A run replaces `candidates.json`, though the
codebook may still hold an earlier run's dimensions."""

from pathlib import Path

from discovery.candidates.drafts import Draft
from discovery.candidates.records import Discovery
from discovery.files.stored import append_jsonl, read_json, read_jsonl
from discovery.names import fold
from discovery.report.origins import FIELDS, Drafted, Proposal, model_in_words
from discovery.store.folder import Folder
from discovery.store.run_record import RunRecord


def read_proposals(folder: Folder) -> list[Proposal]:
    """Oldest first. Release 1.0.0 kept none, so its studies have only their latest run's."""
    if _path(folder).exists():
        return read_jsonl(_path(folder), Proposal)
    is_partial = any(folder.path.glob("consolidation.new*.yaml")) or not folder.candidates.exists()
    return [run.model_copy(update={"is_partial": is_partial}) for run in _latest_run(folder)]


def keep_candidates(folder: Folder) -> None:
    """Add those of `candidates.json`, if they are new. Hold the study's lock."""
    known = read_proposals(folder)
    if _path(folder).exists():
        new = [
            run for run in _latest_run(folder) if run.drafts not in [[], *(k.drafts for k in known)]
        ]
    else:
        new = known
    if new:
        append_jsonl(_path(folder), new)


def keep_draft(folder: Folder, model: str, draft: Draft) -> None:
    """A wording that the researcher asked a model for."""
    wording = Drafted(definition=draft.definition, favor=draft.favor, against=draft.against)
    with folder.lock():
        keep_candidates(folder)
        proposal = Proposal(model=named(folder.record(), model), drafts=[wording])
        append_jsonl(_path(folder), [proposal])


def named(record: RunRecord, model: str) -> str:
    return model_in_words(model, record.revisions_of(model))


def _path(folder: Folder) -> Path:
    return folder.path / "proposals.jsonl"


def _latest_run(folder: Folder) -> list[Proposal]:
    record = folder.record()
    sample, stage = record.stages.sample, record.stages.candidates
    if not (record.model and sample and stage):
        return []
    found = read_json(folder.candidates, Discovery).candidates if folder.candidates.exists() else []
    given = {fold(own["name"]): [*own] for own in record.config.get("dimensions", ())}
    drafts = [
        Drafted(
            **candidate.model_dump(include={"id", *FIELDS}),
            own=given.get(fold(candidate.name), ["name"]) if candidate.origin == "config" else [],
        )
        for candidate in found
    ]
    run = Proposal(
        model=named(record, record.model.name),
        drafts=drafts,
        embedder=named(record, stage.embedding_model) if stage.embedding_model else None,
        sampled=sample.sampled,
        distinct=sample.distinct,
    )
    return [run]

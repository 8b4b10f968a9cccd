"""`proposals.jsonl`: every wording that a model has proposed in this study.

A run replaces `candidates.json`, but the codebook may still hold an earlier run's dimensions. This
file lets the methods paragraph say who worded each of them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from discovery.candidates.records import Discovery
from discovery.files.stored import added_field, append_jsonl, read_json, read_jsonl
from discovery.names import fold
from discovery.store.folder import Folder
from discovery.store.run_record import RunRecord


class RecordedDraft(BaseModel):
    """A dimension as a model worded it."""

    id: str = ""
    name: str = ""
    definition: str
    favor: str
    against: str
    own: list[str] = []
    """The fields that the researcher gave in the config."""


class Proposal(BaseModel):
    """A line of `proposals.jsonl`: one run's candidates, or one draft made on the review page."""

    model: str
    """The model's name for a reader, with its revision."""
    drafts: list[RecordedDraft]
    embedder: str | None = None
    extractor: str | None = added_field(None)
    """The model that named each text's issues, where that was another one."""
    sampled: int | None = None
    """The size of the run's sample. None for a draft made on the review page."""
    distinct: int | None = None
    is_partial: bool = False
    """Whether candidates were replaced or deleted before any record of them was kept."""


def read_proposals(folder: Folder) -> list[Proposal]:
    """Return the proposals of the study in `folder`, oldest first.

    Release 1.0.0 recorded none, so its studies have only the candidates of their latest run.
    """
    if _path(folder).exists():
        return read_jsonl(_path(folder), Proposal)
    is_partial = any(folder.path.glob("consolidation.new*.yaml")) or not folder.candidates.exists()
    run = _latest_run(folder)
    return [run.model_copy(update={"is_partial": is_partial})] if run else []


def keep_candidates(folder: Folder) -> None:
    """Record the candidates of `candidates.json` if they are new. Hold the lock of `folder`."""
    known = read_proposals(folder)
    if not _path(folder).exists():
        if known:
            append_jsonl(_path(folder), known)
        return
    run = _latest_run(folder)
    if run and run.drafts and all(run.drafts != proposal.drafts for proposal in known):
        append_jsonl(_path(folder), [run])


def keep_draft(folder: Folder, model: str, draft: RecordedDraft) -> None:
    """Record in `folder` the `draft` that the researcher asked `model` for."""
    with folder.lock():
        keep_candidates(folder)
        append_jsonl(_path(folder), [Proposal(model=named(folder.record(), model), drafts=[draft])])


def named(record: RunRecord, model: str) -> str:
    """Return the name of `model` for a reader, with the revisions that `record` holds for it."""
    return model_in_words(model, record.revisions_of(model))


def model_in_words(name: str, revisions: Mapping[str, Sequence[str]]) -> str:
    """Name a model as the methods paragraph does.

    Args:
        name: The model's name in the config.
        revisions: The commits of each hub model that the name stands for.

    Returns:
        A phrase that can follow "the model".
    """
    kind, _, chatbot = name.partition("/")
    if kind == "chatbot":
        return f"{chatbot or 'of an unnamed chatbot'} (prompted by hand through its chat window)"
    if not revisions:
        plain = name.removeprefix("local/")
        return f"{Path(plain).name} (a local folder)" if Path(plain).is_absolute() else plain
    return " and ".join(
        f"{model} (revision {' and '.join(commit[:12] for commit in commits)})"
        for model, commits in revisions.items()
    )


def _path(folder: Folder) -> Path:
    return folder.path / "proposals.jsonl"


def _latest_run(folder: Folder) -> Proposal | None:
    record = folder.record()
    sample, stage = record.stages.sample, record.stages.candidates
    if not (record.model and sample and stage):
        return None
    found = read_json(folder.candidates, Discovery).candidates if folder.candidates.exists() else []
    given = {fold(own["name"]): list(own) for own in record.config.get("dimensions", ())}
    drafts = [
        RecordedDraft(
            **candidate.model_dump(include={"id", "name", "definition", "favor", "against"}),
            own=given.get(fold(candidate.name), ["name"]) if candidate.origin == "config" else [],
        )
        for candidate in found
    ]
    extractor = record.stages.extract and record.stages.extract.model
    return Proposal(
        model=named(record, record.model.name),
        drafts=drafts,
        embedder=named(record, stage.embedding_model) if stage.embedding_model else None,
        extractor=named(record, extractor) if extractor else None,
        sampled=sample.sampled,
        distinct=sample.distinct,
    )

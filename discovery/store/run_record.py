"""`run.json`: what a study was run with, and what each stage found and used."""

import re
from pathlib import Path
from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
)

from discovery import __version__
from discovery.corpus.cleaning import Account
from discovery.files.stored import FORMAT
from discovery.models.cache import Usage


class _Part(BaseModel):
    """A part of `run.json`. Unknown keys are kept, and fields that were never set are left out."""

    model_config = ConfigDict(extra="allow")

    @model_serializer(mode="wrap")
    def _without_unset(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        content = serialize(self).items()
        return {k: v for k, v in content if v is not None or k in self.model_fields_set}


class Stage(_Part):
    """A finished stage."""

    inputs: str
    """A fingerprint of its inputs. While it stays the same, the stage need not run again."""
    seconds: float

    @field_validator("seconds")
    @classmethod
    def _rounded(cls, seconds: float) -> float:
        return round(seconds, 2)


class SampleStage(Account, Stage):
    """The drawing of the sample, with an account of the corpus's rows."""

    sampled: int
    text_column: str
    id_column: str | None


class ModelStage(Stage):
    """A stage that asks a model, with the fields of its `Usage`."""

    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class ExtractStage(ModelStage):
    """The extraction of issues from the sampled texts."""

    structured: bool
    fallback: str | None
    model: str | None = None
    """The model that named the issues, where that is not the study's `model`."""


class CandidatesStage(ModelStage):
    """The drafting of candidate dimensions from the issues."""

    embedding_model: str | None
    """None where no embeddings were needed."""


class AnnotateStage(ModelStage):
    """The last `annotate` that stored new answers."""

    model: str
    round: str


class Stages(_Part):
    """The last run of each stage."""

    sample: SampleStage | None = None
    extract: ExtractStage | None = None
    candidates: CandidatesStage | None = None
    consolidation: Stage | None = None
    annotate: AnnotateStage | None = None
    score: Stage | None = None


class CorpusUsed(_Part):
    """The corpus that the sample was drawn from."""

    path: str | list[str]
    """Relative to the study's folder."""
    sha256: str
    instead_of: str | None = None
    """After `run --corpus`, a fingerprint of the config's `corpus.path`, and otherwise empty."""


class ModelUsed(_Part):
    """The discovery model, and where it ran."""

    name: str
    host: str


class Defaults(_Part):
    """What `model: local`, and an unset `annotation.model`, stand for in this study."""

    model: str
    annotator: str
    large_model_reads: bool = False
    """Whether a hosted model or a chatbot under `model` is the annotator too."""
    extractor: str | None = None
    """The quicker model that names the issues for the default one, if any does."""


class Tokens(_Part):
    """The tokens of all the study's calls."""

    input: int
    output: int


class Scope(_Part):
    """The answers behind a result under `reports/`."""

    rounds: list[str]
    codebook: int | None
    """The version that was asked for, or None for the newest."""
    inputs: str


class RunRecord(_Part):
    """The content of `run.json`."""

    format: int = FORMAT
    config: dict[str, Any] = {}
    corpus: CorpusUsed | None = None
    versions: dict[str, str] = {"dimension-discovery": __version__}
    stages: Stages = Stages()
    written: dict[str, str] = {}
    """The hash of each file that a person might edit, as we last wrote it."""
    inputs: dict[str, str | None] | None = None
    """For each folder of results, a fingerprint of its inputs. See `store.results`."""
    scopes: dict[str, Scope] | None = None
    """The answers behind each report and benchmark of named rounds or of an earlier codebook."""
    defaults: Defaults | None = None
    model: ModelUsed | None = None
    revisions: dict[str, list[str]] | None = None
    """The commit at which each hub model was read. One that moved during the study has several."""
    prompts: dict[str, str] | None = None
    """The hash of each prompt."""
    usage: dict[str, Usage] | None = None
    """The calls, tokens and cost of each model."""
    tokens: Tokens | None = None
    cost: float | None = None

    @field_validator("corpus", mode="before")
    @classmethod
    def _empty_is_none(cls, given: Any) -> Any:
        return given or None

    def revisions_of(self, model: str) -> dict[str, list[str]]:
        """Return the recorded commits of each hub model behind the name `model`.

        The result is empty for a server or a local folder, and for what release 1.0.0 ran.
        """
        names = re.sub(r"^(local|entailment)/", "", model).split("+")
        known = self.revisions or {}
        return {name.partition("@")[0]: known[name] for name in names if name in known}


def is_current(stage: Stage | None, inputs: str, *outputs: Path) -> bool:
    """Return whether `stage` last ran on these `inputs`, and its `outputs` are still there."""
    return stage is not None and stage.inputs == inputs and all(path.exists() for path in outputs)

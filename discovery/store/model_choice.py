"""Which model does each job in a study.

A study keeps the default models that it began with, so that an upgrade never reruns it on others.
"""

from collections.abc import Iterable

from discovery.config import Config, ModelSettings
from discovery.errors import InputError
from discovery.models.endpoint import DEFAULT_MODEL, ENTAILMENT_MODEL, SMALL_MODEL, resolve
from discovery.models.hub import HubName
from discovery.models.local.embedding import default_embedder
from discovery.progress import log
from discovery.reading.words import looks_english
from discovery.store.run_record import Defaults, RunRecord

CURRENT = Defaults(
    model="local/default", annotator="local/pair", large_model_reads=True, extractor="local/small"
)


def check_models(config: Config) -> None:
    """Check the names and settings of the models in `config`, loading and sending nothing.

    Call it first of all, so that a key pasted into the config is never copied to `run.json`.
    """
    if config.annotation.model:
        resolve(config.annotation.model)
    if config.embedding_model:
        HubName.read(config.embedding_model)
    endpoint = resolve(config.model)
    if endpoint.judges_entailment:
        raise InputError(
            f"The model {config.model.name!r} can annotate, but cannot name issues. "
            "Set `model` to `local`, to `chatbot` or to provider/name."
        )


def defaults_of(record: RunRecord) -> Defaults:
    """Return the default models of the study that `record` belongs to."""
    if record.defaults:
        return record.defaults
    if not record.usage:
        return CURRENT
    # Release 1.0.0 recorded no defaults. Its own show in what the study has used.
    used_small = f"local/{SMALL_MODEL}" in record.usage
    used_entailment = f"entailment/{ENTAILMENT_MODEL}" in record.usage
    return Defaults(
        model="local/small" if used_small else CURRENT.model,
        annotator="entailment" if used_entailment else CURRENT.annotator,
    )


def discovery_model(config: Config, record: RunRecord) -> ModelSettings:
    """Return the model that drafts dimensions for the study of `record`."""
    return _with_default(config.model, defaults_of(record).model, CURRENT.model, "model")


def extraction_model(
    config: Config, record: RunRecord, model: ModelSettings, texts: Iterable[str]
) -> ModelSettings:
    """Return the model that names the issues in `texts`, where `model` drafts the dimensions.

    The default model leaves that to a quicker one, which knows only English and one prompt.
    """
    quicker = defaults_of(record).extractor
    is_default = resolve(model).name == f"local/{DEFAULT_MODEL}" and not model.structured
    has_own_prompt = any(name.startswith("extract") for name in config.prompts)
    if quicker and is_default and not has_own_prompt and looks_english(texts):
        return ModelSettings(name=quicker)
    return model


def embedding_model(config: Config, texts: Iterable[str]) -> str:
    """Return the name of the embedding model: the one in `config`, or the default for `texts`."""
    return config.embedding_model or default_embedder(english=looks_english(texts))


def annotator_model(config: Config, record: RunRecord, name: str | None = None) -> ModelSettings:
    """Return the model that reads texts for the review page, `annotate` and `label`.

    Args:
        config: The study's settings.
        record: The study's `run.json`.
        name: The command's `--model`. One that the config has too brings its server, key and price.
    """
    defaults, chosen = defaults_of(record), config.annotation.model
    if name is not None:
        in_config = (each for each in (chosen, config.model) if each and each.name == name)
        chosen = next(in_config, ModelSettings(name=name))
    if chosen:
        return _with_default(chosen, defaults.model, CURRENT.model, "annotation.model")
    if not resolve(config.model).is_in_process:
        if defaults.large_model_reads:
            return config.model
        log.info(
            "This study began with %s as its annotator, and keeps it. Set `annotation.model` to "
            "have %s read the texts instead.",
            defaults.annotator,
            config.model.name,
        )
    return _local_annotator(config, defaults)


def discovery_reader_model(config: Config, record: RunRecord) -> ModelSettings:
    """Return the model that reads the sample in `run`.

    It is the annotator, except that a run with a local model sends no text away, and a run with a
    large model downloads no other.
    """
    if not resolve(config.model).is_in_process:
        return config.model
    annotator = annotator_model(config, record)
    if resolve(annotator).is_in_process:
        return annotator
    return _local_annotator(config, defaults_of(record))


def _local_annotator(config: Config, defaults: Defaults) -> ModelSettings:
    if config.model.name != "local" and resolve(config.model).is_tiny:
        return ModelSettings(name="entailment")  # who chose the quick path wants no large download
    return _with_default(ModelSettings(), defaults.annotator, CURRENT.annotator, "annotation.model")


def _with_default(settings: ModelSettings, kept: str, current: str, key: str) -> ModelSettings:
    if settings.name != "local" or settings.base_url:
        return settings
    if kept != current:
        log.info(
            "This study began with %s, and keeps it. Set `%s` to %s for the newer, better default.",
            kept,
            key,
            current,
        )
    return settings.model_copy(update={"name": kept})

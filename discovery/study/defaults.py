"""The models that a study gets by naming none. A study keeps those that it began with, so that an
upgrade never reruns it on another model."""

from discovery.config import Config, ModelSettings
from discovery.models.endpoint import ENTAILMENT_MODEL, SMALL_MODEL, resolve
from discovery.progress import log
from discovery.store.run_record import Defaults, RunRecord

CURRENT = Defaults(model="local/default", annotator="local/pair")


def defaults_of(record: RunRecord) -> Defaults:
    if record.defaults:
        return record.defaults
    # Release 1.0.0 recorded no defaults. Its own show in what the study has used.
    used = record.usage or {}
    return Defaults(
        model="local/small" if f"local/{SMALL_MODEL}" in used else CURRENT.model,
        annotator="entailment" if f"entailment/{ENTAILMENT_MODEL}" in used else CURRENT.annotator,
    )


def discovery_model(config: Config, record: RunRecord) -> ModelSettings:
    return _with_default(config.model, defaults_of(record).model, CURRENT.model, "model")


def annotator_model(config: Config, record: RunRecord, name: str | None) -> ModelSettings:
    """A model that the config has brings its server, key and price. Any other inherits none."""
    kept, own = defaults_of(record), config.annotation.model
    if name is not None:
        known = (settings for settings in (own, config.model) if settings and settings.name == name)
        own = next(known, ModelSettings(name=name))
    if own:
        return _with_default(own, kept.model, CURRENT.model, "annotation.model")
    if config.model.name != "local" and resolve(config.model).model == SMALL_MODEL:
        return ModelSettings(name="entailment")  # who chose the quick path wants no large download
    return _with_default(ModelSettings(), kept.annotator, CURRENT.annotator, "annotation.model")


def _with_default(settings: ModelSettings, kept: str, current: str, key: str) -> ModelSettings:
    if settings.name != "local" or settings.base_url:
        return settings
    if kept != current:
        log.info(
            "This study began with %s, and keeps it. Set `%s` to %s for the newer, better default.",
            *(kept, key, current),
        )
    return settings.model_copy(update={"name": kept})

"""The fingerprints that releases before 1.1 gave to a model's results.

Such results stand for as long as their own inputs do, although the method has changed since. So an
upgrade neither replaces a study's candidates nor has it pay for its labels again.
"""

from collections.abc import Iterable, Sequence

from discovery.candidates.method import Extraction, tries_structured
from discovery.config import Config
from discovery.corpus.texts import Text
from discovery.files.stored import fingerprint
from discovery.files.text import read_text, text_hash
from discovery.models.endpoint import Endpoint
from discovery.store.run_record import Stages

# The hash of each prompt that those releases shipped last.
_SHIPPED = {
    "annotate_dimension": "de679b5b5fda2928748fd32ccb8d1cf8dfe5d819abd37be7d33d960ce2fa287f",
    "annotate_label": "cbf7d8b3a7acdfeaf1fc53ece4884e44c725283acaa983f7bc4cdc069ac8f001",
    "claim": "a503d49f951a676c0cf8013787738464f03e99ad0076eb53ff5eaae61dee093c",
    "consolidate": "7731805b0b1d0cda877d3ca392532179bf8b3f7acd05a0551caf7dc2281d56f0",
    "direction": "50c8df0d078c4b8b11146de6f7d10a129bc49c874f34f3c8f79f5f1e2171f7e4",
    "extract": "68ac296a22adf6318b4fb4b6602d3c8a9905c893f35f91ad6ac9b3876553e61e",
    "extract_reasons": "98215edc7eab7de4721812f3115b09ae239bd394ab3362d7696f4419cddd8c48",
    "extract_structured": "0723b2df8a61ab8550fafa1e7696f8d2a9efb43fe91c78a405690f6ae800d63b",
    "general": "26fdd558e86dce791291eacf49e39ca09608570764a59bbffdeecb8d04df84d5",
    "language": "54ee07fc4ee78456188089c6757dbb22efbc867bfd0d8343559fc7366d306f78",
    "opposite": "920adff6232da39c9a609297268470d55598404679542d7ac917959d782fcf28",
    "poles": "a8341a26849a637da3433fad021d691b296056046361096341a29d49fd45468c",
    "propose": "7abe939457b0c28535256f85f639b9790c16295a787fc76507782c1d66da6d26",
}
# The first release had only these prompts for discovery, and another one for poles.
_FIRST_PROMPTS = ("consolidate", "extract", "extract_structured", "poles")
_FIRST_POLES = "11db9cd99e04316bf945e68c384ba7c624c4baa6cdce77f00a998e9a6f960ff5"
_TEXTS_PER_CALL = 10
_CANDIDATES = 8


def is_earlier_run(
    config: Config, stages: Stages, endpoint: Endpoint, texts: Sequence[Text], found: Extraction
) -> bool:
    """Return whether an earlier release found the stored candidates from today's inputs.

    Args:
        config: The study's settings.
        stages: The stages that `run.json` records.
        endpoint: The discovery model.
        texts: The sample, masked.
        found: The stored mentions.
    """
    if not (stages.extract and stages.candidates):
        return False
    if stages.extract.inputs not in _extraction_fingerprints(config, endpoint, texts):
        return False
    count = config.candidates or _CANDIDATES
    inputs = stages.extract.inputs, found, count, config.sample.seed, config.embedding_model
    names = [name for name in _SHIPPED if not name.startswith("annotate")]
    first = _digests(config, [n for n in names if n in _FIRST_PROMPTS or n in config.prompts])
    if "poles" not in config.prompts:
        first["poles"] = _FIRST_POLES
    return stages.candidates.inputs in (
        fingerprint(*inputs, _digests(config, names), config.dimensions),
        fingerprint(*inputs, first, *config.dimensions),
    )


def earlier_annotator_digests(config: Config) -> list[str]:
    """Return each hash that an earlier release could give to its way of asking, under `config`."""
    prompts = _digests(config, ["annotate_label", "annotate_dimension", "claim"])
    chat = text_hash(prompts["annotate_label"] + prompts["annotate_dimension"])
    entailment = text_hash("entailment 0.05")
    claims = [text_hash(f"{prompts['claim']} -1.0 {overall}") for overall in (chat, entailment)]
    return [chat, entailment, *claims]


def _extraction_fingerprints(
    config: Config, endpoint: Endpoint, texts: Sequence[Text]
) -> list[str]:
    is_structured = tries_structured(endpoint.settings, config.prompts)
    may_fall_back = is_structured and endpoint.settings.structured is None
    layout = is_structured, may_fall_back, config.model.texts_per_call or _TEXTS_PER_CALL
    return [
        fingerprint(config.target, texts, endpoint.identity, layout, _digests(config, names))
        for names in (("extract", "extract_structured"), ("extract_reasons", "language"))
    ]


def _digests(config: Config, names: Iterable[str]) -> dict[str, str]:
    own = {name: text_hash(read_text(path)) for name, path in config.prompts.items()}
    return {name: own.get(name, _SHIPPED[name]) for name in names}

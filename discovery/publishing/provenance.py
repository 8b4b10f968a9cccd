"""How a study came to its codebook: the config, prompts, candidates, decisions and versions."""

import platform
import re
from collections.abc import Collection
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from typing import Any

from discovery import __version__
from discovery.candidates.records import Discovery
from discovery.codebook.versions import write_version
from discovery.config import Config
from discovery.corpus.cleaning import Account
from discovery.files.atomic import write_text
from discovery.files.stored import read_json, write_json, write_jsonl
from discovery.files.templates import shipped
from discovery.files.text import read_text
from discovery.files.yaml import read_yaml, yaml_document
from discovery.models.prompts import load_prompt
from discovery.progress import log
from discovery.publishing.choices import LEFT_OUT, ExportChoices, without_folders
from discovery.publishing.wording import WORDING_FIELDS, Withheld
from discovery.store.folder import Folder
from discovery.store.proposals import read_proposals
from discovery.store.run_record import Defaults, Stages
from discovery.store.snapshot import Snapshot

PRODUCT = "dimension-discovery"
# Addresses, codes, names and paths, which are the researcher's own and change no figure.
_PRIVATE_SETTINGS: dict[str, Any] = {
    "output": True,
    "model": {"base_url", "api_key_env"},
    "annotation": {"crowd": True, "exclude": True, "model": {"base_url", "api_key_env"}},
}
_PRIVATE_RECORDS: dict[str, Any] = {
    "config": True,
    "written": True,
    "inputs": True,
    "scopes": True,
    "corpus": {"path"},
    "model": {"host"},
}

# What an export without texts allows in. A field that is not listed is not published.
_MODEL = {"name", "temperature", "max_tokens", "texts_per_call", "structured", "price"}
_READING = {"format", "encoding", "delimiter", "quotes", "header_row", "replace_broken"}
_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("format", "target", "sample", "categories", "level", "poles"), True),
    **dict.fromkeys(("off_scale", "embedding_model", "device", "candidates", "max_cost"), True),
    "corpus": _READING | {"path", "text", "id", "context", "weight", "cluster", "where", "strip"},
    "model": _MODEL,
    "dimensions": {"__all__": WORDING_FIELDS},
    "mask": {"handles", "links", "emails", "phones"},
    "annotation": {"size": True, "reuse_sample": True, "model": _MODEL},
}
_STAGE = {
    *("inputs", "seconds", "sampled", "text_column", "id_column", "structured"),
    *("model", "embedding_model", "calls", "input_tokens", "output_tokens", "cost"),
    *Account.model_fields,
}
_RECORDS: dict[str, Any] = {
    **dict.fromkeys(("format", "versions", "revisions", "prompts", "usage", "tokens"), True),
    "cost": True,
    "corpus": {"sha256"},
    "model": {"name"},
    "defaults": set(Defaults.model_fields),
    "stages": dict.fromkeys(Stages.model_fields, _STAGE),
}
_CANDIDATE = {
    *("id", "items", "favor_items", "against_items", "neighbour", "suggest_merge"),
    *("coverage", "recurrence", "origin"),
}
_CANDIDATES: dict[str, Any] = {
    **dict.fromkeys(("format", "target", "texts", "uncovered", "saturation", "has_halves"), True),
    "candidates": {"__all__": _CANDIDATE | WORDING_FIELDS},
}
_PROPOSAL: dict[str, Any] = {
    **dict.fromkeys(("model", "embedder", "extractor", "sampled", "distinct", "is_partial"), True),
    "drafts": {"__all__": WORDING_FIELDS | {"id", "own"}},
}
_DECISION = {"id", "decision", "into", "neighbour", "same_meaning"}


def package_versions() -> dict[str, str]:
    """Return the installed version of Python, of this package, and of each library it requires."""
    versions = {"python": platform.python_version(), PRODUCT: __version__}
    for requirement in requires(PRODUCT) or ():
        if "extra ==" not in requirement:
            name = re.split(r"[^\w.-]", requirement)[0]
            with suppress(PackageNotFoundError):  # one for another platform
                versions[name] = version(name)
    return versions


def write_provenance(
    package: Path, snapshot: Snapshot, choices: ExportChoices, withheld: Withheld, *, with_ids: bool
) -> None:
    """Write how a study was made.

    Args:
        package: The folder to write into.
        snapshot: The study.
        choices: What may be published.
        withheld: The wording that may not.
        with_ids: Whether the sample has the corpus's own ids.
    """
    folder, text = snapshot.folder, choices.text
    prompts = _write_prompts(package, snapshot.config, folder, with_own=choices.allows("prompts"))
    settings = _public_config(snapshot, choices, prompts)
    settings["dimensions"] = withheld.removed_from(settings["dimensions"])
    write_text(package / "study.yaml", yaml_document(settings))
    record = folder.record().model_dump(
        mode="json", include=None if text else _RECORDS, exclude=_PRIVATE_RECORDS
    )
    write_json(package / "run.json", without_folders(record))
    write_text(package / "requirements.txt", _requirements())
    for book in snapshot.codebooks:
        write_version(package / "codebook", book if text else withheld.codebook(book))
    if folder.sample.exists():
        fields = {"item", "text", "context"} if text else {"item"}
        if with_ids:
            fields.add("source_id")
        sample = [sampled.model_dump(include=fields) for sampled in snapshot.sample]
        write_jsonl(package / folder.sample.name, sample)
    found = withheld.removed_from(drafts(folder, whole=text))
    if "candidates" in found:
        write_json(package / folder.candidates.name, found["candidates"])
    if found["proposals"]:
        write_jsonl(package / "proposals.jsonl", found["proposals"])
    if (path := folder.consolidation).exists():
        write_text(
            package / path.name, read_text(path) if text else yaml_document(found["decisions"])
        )


def drafts(folder: Folder, *, whole: bool = False) -> dict[str, Any]:
    """Return the study's `candidates` and `proposals`: `whole`, or else their allowed fields.

    The latter come with the allowed fields of `consolidation.yaml`, under `decisions`.
    """
    found: dict[str, Any] = {
        "proposals": [
            proposal.model_dump(include=None if whole else _PROPOSAL)
            for proposal in read_proposals(folder)
        ]
    }
    if folder.candidates.exists():
        candidates = read_json(folder.candidates, Discovery)
        fields = None if whole else _CANDIDATES
        found["candidates"] = candidates.model_dump(mode="json", include=fields)
    if folder.consolidation.exists() and not whole:
        found["decisions"] = _decisions(read_yaml(folder.consolidation).content)
    return found


def _decisions(content: Any) -> dict[str, Any]:
    """Return each entry's decision, and the wording of those that are kept."""

    def only(entry: Any, keys: Collection[str]) -> dict[str, Any]:
        return {k: v for k, v in entry.items() if k in keys} if isinstance(entry, dict) else {}

    top = only(content, {"format", "label", "dimensions"})
    entries = []
    for entry in top.get("dimensions") or ():
        is_kept = only(entry, _DECISION).get("decision") == "keep"
        entries.append(only(entry, _DECISION | WORDING_FIELDS if is_kept else _DECISION))
    label = only(top.get("label"), {"favor", "against", "answers", "same_meaning"})
    return top | {"label": label, "dimensions": entries}


def _public_config(
    snapshot: Snapshot, choices: ExportChoices, prompts: Collection[str]
) -> dict[str, Any]:
    """Return a config that runs beside the corpus, with the seed and model that `run` was given."""
    config, as_run = snapshot.config, snapshot.folder.record().config
    config = config.model_copy(update={"corpus": snapshot.corpus_settings})
    settings = config.model_dump(mode="json", by_alias=True, exclude_none=True)
    settings |= {key: as_run[key] for key in ("sample", "model") if key in as_run}
    public = Config.model_validate(settings).model_dump(
        mode="json",
        by_alias=True,
        exclude_none=True,
        include=None if choices.text else _SETTINGS,
        exclude=_PRIVATE_SETTINGS,
    )
    corpus = public["corpus"]
    is_list = isinstance(corpus["path"], list)
    files = [
        choices.name(path.name, f"corpus{f'-{number}' if is_list else ''}{path.suffix}")
        for number, path in enumerate(map(Path, corpus["path"] if is_list else [corpus["path"]]), 1)
    ]
    corpus["path"] = files if is_list else files[0]
    if config.corpus.sheet:
        corpus["sheet"] = choices.name(config.corpus.sheet, LEFT_OUT)
    if not choices.allows("filters"):
        corpus["where"] = {column: [LEFT_OUT] for column in corpus["where"]}
        corpus["strip"] = [LEFT_OUT for _ in corpus["strip"]]
    for key in public.keys() & {"model", "embedding_model", "annotation"}:
        public[key] = without_folders(public[key])
    public["prompts"] = {
        name: f"prompts/{name}.jinja" for name in config.prompts if name in prompts
    }
    return public


def _write_prompts(package: Path, config: Config, folder: Folder, *, with_own: bool) -> list[str]:
    """Write the prompts, the researcher's own only `with_own`, and return the names written."""
    recorded, written = folder.record().prompts or {}, []
    for name in sorted(path.stem for path in shipped("prompts").glob("*.jinja")):
        prompt = load_prompt(name, config.prompts)
        if name in config.prompts and not with_own:
            continue
        if recorded.get(name, prompt.digest) != prompt.digest:
            log.warning(
                "The prompt %r has changed since the candidates were found. The package has "
                "today's, and its run.json has the hash of the one that was used.",
                name,
            )
        write_text(package / "prompts" / f"{name}.jinja", read_text(prompt.path))
        written.append(name)
    return written


def _requirements() -> str:
    versions = package_versions()
    python, own = versions.pop("python"), versions.pop(PRODUCT)
    # A build's suffix, as in torch's +cpu, is not on PyPI.
    pins = (f"{name}=={number.partition('+')[0]}\n" for name, number in versions.items())
    return f"# Beside {PRODUCT} {own}, on Python {python}.\n{''.join(pins)}"

"""How a study came to its codebook: the config, prompts, candidates, decisions and versions."""

import platform
import re
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

from discovery import __version__
from discovery.candidates.records import Discovery
from discovery.codebook.versions import write_version
from discovery.config import Config
from discovery.files.atomic import write_text
from discovery.files.stored import read_json, write_json, write_jsonl
from discovery.files.templates import shipped
from discovery.files.text import read_text
from discovery.files.yaml import read_yaml, yaml_document
from discovery.models.prompts import load_prompt
from discovery.progress import log
from discovery.publishing.redaction import Redactor
from discovery.store.folder import Folder
from discovery.store.proposals import read_proposals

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
    "corpus": {"path"},
    "model": {"host"},
}


def package_versions() -> dict[str, str]:
    needed = (re.split(r"[^\w.-]", line)[0] for line in requires(PRODUCT) or () if ";" not in line)
    own = {"python": platform.python_version(), PRODUCT: __version__}
    return own | {name: version(name) for name in needed}


def write_provenance(
    package: Path, config: Config, folder: Folder, redact: Redactor | None
) -> Iterator[Path]:
    """With `redact`, no file holds a text."""
    clean: Callable[[Any], Any] = redact or (lambda content: content)
    record, prompts = folder.record(), [*_write_prompts(package, config, folder, redact is None)]
    yield from prompts
    own = {
        name: f"prompts/{name}.jinja"
        for name in config.prompts
        if name in (p.stem for p in prompts)
    }
    yield write_text(
        package / "study.yaml", yaml_document(clean(_settings(config, record.config, own)))
    )
    yield write_json(
        package / "run.json", clean(record.model_dump(mode="json", exclude=_PRIVATE_RECORDS))
    )
    yield write_text(package / "requirements.txt", _requirements())
    for book in folder.codebooks():
        yield write_version(package / "codebook", redact.codebook(book) if redact else book)
    if folder.sample.exists():
        hidden = {"text"} if redact else None
        sample = (text.model_dump(exclude=hidden) for text in folder.sampled_texts())
        yield write_jsonl(package / folder.sample.name, sample)
    if folder.candidates.exists():
        found = read_json(folder.candidates, Discovery).model_dump(mode="json")
        yield write_json(package / folder.candidates.name, clean(found))
    if proposals := [proposal.model_dump() for proposal in read_proposals(folder)]:
        yield write_jsonl(package / "proposals.jsonl", clean(proposals))
    if (path := folder.consolidation).exists():
        # Its comments quote texts too.
        decisions = yaml_document(redact(read_yaml(path).content)) if redact else read_text(path)
        yield write_text(package / path.name, decisions)


def _settings(config: Config, ran: Mapping[str, Any], prompts: dict[str, str]) -> dict[str, Any]:
    """A config that runs beside the corpus. Flags of `run` may have replaced parts of hers."""
    used = Config.model_validate(
        config.model_dump(mode="json", by_alias=True, exclude_none=True)
        | {key: ran[key] for key in ("corpus", "sample", "model") if key in ran}
    )
    plain = used.model_dump(
        mode="json", by_alias=True, exclude_none=True, exclude=_PRIVATE_SETTINGS
    )
    plain["corpus"]["path"] = used.corpus.path.name
    return plain | {"prompts": prompts}


def _write_prompts(package: Path, config: Config, folder: Folder, with_own: bool) -> Iterator[Path]:
    recorded = folder.record().prompts or {}
    for name in sorted(path.stem for path in shipped("prompts").glob("*.jinja")):
        prompt = load_prompt(name, config.prompts)
        if name in config.prompts and not with_own:
            log.warning(
                "Your own prompt %s is left out, since it may show texts. If it has none, copy it "
                "to %s.",
                *(prompt.path, package / "prompts"),
            )
            continue
        if recorded.get(name, prompt.digest) != prompt.digest:
            log.warning(
                "The prompt %r has changed since the candidates were found. The package has "
                "today's, and its run.json has the hash of the one that was used.",
                name,
            )
        yield write_text(package / "prompts" / f"{name}.jinja", read_text(prompt.path))


def _requirements() -> str:
    versions = package_versions()
    python, own = versions.pop("python"), versions.pop(PRODUCT)
    # A build's suffix, as in torch's +cpu, is not on PyPI.
    pins = (f"{name}=={number.partition('+')[0]}\n" for name, number in versions.items())
    return f"# Beside {PRODUCT} {own}, on Python {python}.\n{''.join(pins)}"

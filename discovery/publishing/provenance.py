"""How a study came to its codebook: the config, prompts, candidates, decisions and versions."""

import platform
import re
from collections.abc import Collection, Mapping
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
    "corpus": {"path"},
    "model": {"host"},
}


def package_versions() -> dict[str, str]:
    """Return the installed version of Python, of this package, and of each library it requires."""
    versions = {"python": platform.python_version(), PRODUCT: __version__}
    for requirement in requires(PRODUCT) or ():
        if ";" not in requirement:  # not an extra, and not for another platform
            name = re.split(r"[^\w.-]", requirement)[0]
            versions[name] = version(name)
    return versions


def write_provenance(package: Path, snapshot: Snapshot, redactor: Redactor | None) -> None:
    """Write how the study of `snapshot` was made into `package`: with a `redactor`, no texts."""

    def clean(content: Any) -> Any:
        return redactor.redact(content) if redactor else content

    config, folder, record = snapshot.config, snapshot.folder, snapshot.folder.record()
    prompts = _write_prompts(package, config, folder, with_own=redactor is None)
    settings = _public_config(config, record.config, prompts)
    write_text(package / "study.yaml", yaml_document(clean(settings)))
    write_json(
        package / "run.json", clean(record.model_dump(mode="json", exclude=_PRIVATE_RECORDS))
    )
    write_text(package / "requirements.txt", _requirements())
    for book in snapshot.codebooks:
        write_version(package / "codebook", redactor.codebook(book) if redactor else book)
    if folder.sample.exists():
        hidden = {"text"} if redactor else None
        sample = [text.model_dump(exclude=hidden) for text in snapshot.sample]
        write_jsonl(package / folder.sample.name, sample)
    if folder.candidates.exists():
        found = read_json(folder.candidates, Discovery).model_dump(mode="json")
        write_json(package / folder.candidates.name, clean(found))
    if proposals := [proposal.model_dump() for proposal in read_proposals(folder)]:
        write_jsonl(package / "proposals.jsonl", clean(proposals))
    if (path := folder.consolidation).exists():
        # Its comments quote texts too, so a redacted copy has none.
        decisions = yaml_document(clean(read_yaml(path).content)) if redactor else read_text(path)
        write_text(package / path.name, decisions)


def _public_config(
    config: Config, as_run: Mapping[str, Any], prompts: Collection[str]
) -> dict[str, Any]:
    """Return a config that runs beside the corpus, with what the flags of `run` replaced."""
    settings = config.model_dump(mode="json", by_alias=True, exclude_none=True)
    settings |= {key: as_run[key] for key in ("corpus", "sample", "model") if key in as_run}
    used = Config.model_validate(settings)
    public = used.model_dump(
        mode="json", by_alias=True, exclude_none=True, exclude=_PRIVATE_SETTINGS
    )
    public["corpus"]["path"] = used.corpus.path.name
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
            log.warning(
                "Your own prompt %s is left out, since it may show texts. If it has none, copy it "
                "to %s.",
                prompt.path,
                package / "prompts",
            )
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

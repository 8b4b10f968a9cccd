"""The hashes of the prompts that a run depends on, as `run.json` has them."""

from collections.abc import Sequence

from discovery.config import Config
from discovery.files.templates import shipped
from discovery.models.prompts import load_prompt

# The prompts of release 1.0.0, and the hash of the one that has been rewritten since.
_FORMAT_1_PROMPTS = ("consolidate", "extract", "extract_structured", "poles")
_FORMAT_1_POLES = "11db9cd99e04316bf945e68c384ba7c624c4baa6cdce77f00a998e9a6f960ff5"


def discovery_prompts() -> list[str]:
    names = (path.stem for path in shipped("prompts").glob("*.jinja"))
    return sorted(name for name in names if not name.startswith("annotate"))


def digests(config: Config, prompts: Sequence[str]) -> dict[str, str]:
    return {name: load_prompt(name, config.prompts).digest for name in prompts}


def as_in_format_1(config: Config) -> dict[str, str]:
    """The hashes of the prompts that release 1.0.0 would use for this config."""
    found = digests(config, [*_FORMAT_1_PROMPTS, *config.prompts.keys() & discovery_prompts()])
    return found if "poles" in config.prompts else found | {"poles": _FORMAT_1_POLES}

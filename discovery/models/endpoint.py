"""Work out from a config's `model` where it runs and how it is reached."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal
from urllib.parse import urlsplit

from discovery.config import ModelSettings, Price
from discovery.errors import InputError
from discovery.models.hub import HubName
from discovery.models.prices import list_price

OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
ENTAILMENT_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
PAIR = f"{DEFAULT_MODEL}+{ENTAILMENT_MODEL}"
_SHORT_NAMES = {
    "local": DEFAULT_MODEL,
    "local/default": DEFAULT_MODEL,
    "local/small": SMALL_MODEL,
    "local/pair": PAIR,
    "entailment": ENTAILMENT_MODEL,
}

Kind = Literal["local", "entailment", "openai", "litellm", "chatbot"]


@dataclass(frozen=True)
class Endpoint:
    """A model, with where it runs and what it can do."""

    settings: ModelSettings
    kind: Kind
    model: str
    """The name that the hub, the server or litellm knows it by."""
    url: str | None = None
    commit: str | None = None
    """The commit of a hub model, where the config pins it."""

    @property
    def is_remote(self) -> bool:
        """Whether it is a server that we call."""
        return self.kind in ("openai", "litellm")

    @property
    def is_in_process(self) -> bool:
        """Whether it runs in this process, so that no text leaves the machine."""
        return self.kind in ("local", "entailment")

    @property
    def is_tiny(self) -> bool:
        """Whether it can only name issues, and neither write poles nor judge a text."""
        return self.model == SMALL_MODEL

    @property
    def is_pair(self) -> bool:
        """Whether it is the default annotator: a chat model, and an entailment model."""
        return self.model == PAIR

    @property
    def judges_entailment(self) -> bool:
        """Whether it can tell how probable a hypothesis is, given a text."""
        return self.kind == "entailment" or self.is_pair

    @property
    def reads_claims(self) -> bool:
        """Whether its odds tell if a text makes a claim. Only a local model gives odds."""
        return self.kind == "local" and not self.is_tiny

    @property
    def name(self) -> str:
        """Its name, as the config would spell it in full."""
        return f"{self.kind}/{self.hub_name}" if self.is_in_process else self.settings.name

    @property
    def hub_name(self) -> HubName:
        """Its name and commit on the Hugging Face hub."""
        return HubName(self.model, self.commit)

    @property
    def hub_models(self) -> list[HubName]:
        """The hub models that it runs in this process."""
        if self.is_pair:
            return [HubName(DEFAULT_MODEL), HubName(ENTAILMENT_MODEL)]
        return [self.hub_name] if self.is_in_process else []

    @property
    def identity(self) -> tuple[object, ...]:
        """Everything beside the request that can change a reply. The cache's keys include it."""
        if self.is_in_process:
            return self.kind, str(self.hub_name)
        if self.kind == "chatbot":
            return self.kind, self.model.casefold()
        settings = self.settings
        return self.kind, self.model, settings.base_url, settings.temperature, settings.max_tokens

    @cached_property
    def host(self) -> str:
        """Where texts go."""
        if self.kind == "chatbot":
            return f"the company that runs {self.model or 'your chatbot'}"
        if self.kind == "litellm":
            from discovery.models.providers import provider_name, provider_url

            if url := provider_url(self.model):
                return _host_of(url)
            return f"litellm's default server for {provider_name(self.model)}"
        return _host_of(self.url) if self.url else "this machine"

    @cached_property
    def price(self) -> Price | None:
        """Its price for a million tokens, or None if that is unknown."""
        if not self.is_remote:
            return Price(input=0, output=0)
        return self.settings.price or list_price(self.settings.name)


def resolve(settings: ModelSettings) -> Endpoint:
    """Check `settings` and return the model that they name. Nothing is loaded or sent."""
    if settings.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", settings.api_key_env):
        # Neither shown nor recorded, since it may well be the key.
        raise InputError(
            "`api_key_env` must be the name of an environment variable, in capitals, such as "
            "MY_KEY. Put the key in that variable, never in the config."
        )
    provider, _, rest = settings.name.partition("/")
    if settings.base_url:
        if settings.name == "local":
            raise InputError("`base_url` needs a `name` beside it: the model that the server runs.")
        model = rest if provider == "openai" and rest else settings.name
        return Endpoint(settings, "openai", model, _checked_url(settings.base_url))
    if provider.casefold() == "chatbot":
        if settings.structured is False:
            raise InputError(
                "`structured: false` would have you paste each text into the chatbot by itself. "
                "Remove it from `model`."
            )
        name = f"chatbot/{rest.strip()}".removesuffix("/")
        return Endpoint(settings.model_copy(update={"name": name}), "chatbot", rest.strip())
    if provider.partition("@")[0] in ("local", "entailment"):
        return _in_process(settings)
    if not rest:
        raise InputError(
            f"The model {settings.name!r} names no provider. Write `local`, `chatbot`, or "
            f"provider/name such as `openai/{settings.name}`, or give its server's `base_url` in "
            "the config."
        )
    if provider == "openai":
        return Endpoint(settings, "openai", rest, os.environ.get("OPENAI_BASE_URL") or OPENAI_URL)
    return Endpoint(settings, "litellm", settings.name)


def _in_process(settings: ModelSettings) -> Endpoint:
    provider, _, rest = settings.name.partition("/")
    name, commit = HubName.read(rest or provider)
    kind: Kind = "local" if provider.startswith("local") else "entailment"
    model = _SHORT_NAMES.get(f"{kind}/{name}".rstrip("/") if rest else name, name)
    if commit and model == PAIR:
        raise InputError(
            "`local/pair` is two models, and both are pinned already. Remove the @ and the commit."
        )
    return Endpoint(settings, kind, model, commit=commit)


def _host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url):
        raise InputError("`base_url` must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError(
            "`base_url` may hold no password and no `?` part, since it is recorded in run.json. "
            "Put the key in an environment variable, and name that in `api_key_env`."
        )
    return url.rstrip("/").removesuffix("/chat/completions")

"""The providers that litellm knows, and litellm itself, configured to stay off the network.

Importing this module takes seconds.
"""

import logging
import os
import warnings

from discovery.errors import InputError, suggestion

# Unless these are set first, importing litellm fetches tables from the network and loads `.env`.
os.environ.update(
    LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
)

import litellm

__all__ = ["litellm", "provider_name", "provider_url"]

litellm.suppress_debug_info = True  # it prints to stdout
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # it logs errors with the keys left in
warnings.filterwarnings("ignore", message=".*`ReadOnly` qualifier")  # pydantic's, of its types

# These have no server of their own. Given no address, litellm would send the texts to OpenAI.
_SELF_HOSTED = {"hosted_vllm", "litellm_proxy", "lm_studio", "openai_like"}


def provider_url(model: str) -> str | None:
    """Return the address that litellm would call for `model`, or None if it does not say.

    Raises `InputError` if the provider is unknown, or needs an address and has none.
    """
    provider = provider_name(model)
    stem = provider.upper().removesuffix("_CHAT")
    url = os.environ.get(f"{stem}_API_BASE") or os.environ.get(f"{stem}_BASE_URL")
    if provider in _SELF_HOSTED and not os.environ.get(f"{stem}_API_BASE"):
        raise InputError(
            f"The model {model!r} has no server. Give its name and its `base_url` under `model` "
            "in the config."
        )
    # Asked about these, litellm would start a sign-in over the network.
    if not url and provider not in ("github_copilot", "chatgpt"):
        url = litellm.get_api_base(model, {})
    return url


def provider_name(model: str) -> str:
    """Return the provider in `model`, or raise `InputError` if litellm does not know it."""
    provider = model.partition("/")[0]
    known = [str(getattr(name, "value", name)) for name in litellm.provider_list]
    if provider not in known:
        raise InputError(
            f"The model {model!r} names the unknown provider {provider!r}. "
            f"{suggestion(provider, ['local', *known])} "
            f"To run a model from Hugging Face on this machine, write `local/{model}`."
        )
    return provider

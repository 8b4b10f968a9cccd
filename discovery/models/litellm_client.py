"""One attempt at any provider that litellm knows. Importing this takes seconds."""

import logging
import os
import warnings
from typing import Any

from discovery.errors import InputError, suggestion
from discovery.models.endpoint import Endpoint, host_of
from discovery.models.failures import Cause, Failure, from_connection, from_response, unwrapped
from discovery.models.keys import PLACEHOLDER

# Unless these are set first, importing litellm fetches tables from the network and loads `.env`.
os.environ.update(
    LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true", LITELLM_MODE="PRODUCTION"
)

import litellm

litellm.suppress_debug_info = True  # it prints to stdout
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # it logs errors with the keys left in
warnings.filterwarnings("ignore", message=".*`ReadOnly` qualifier")  # pydantic's, of its types

# These have no server of their own. Given no address, litellm would send the texts to OpenAI.
_SELF_HOSTED = {"hosted_vllm", "litellm_proxy", "lm_studio", "openai_like"}


class LiteLLMClient:
    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        provider_host(endpoint.model)  # refuses a provider that is unknown or has no address
        self._fixed = {
            "model": endpoint.model,
            "timeout": endpoint.settings.timeout,
            "api_key": key,
        }
        # Where a provider's own key is missing, litellm tries this and then OPENAI_API_KEY.
        self._earlier_key, litellm.openai_key = litellm.openai_key, PLACEHOLDER

    def send(self, parameters: dict[str, Any]) -> Any:
        try:
            response = litellm.completion(
                **self._fixed, **parameters, drop_params=True, num_retries=0, max_retries=0
            )
        except Exception as error:  # a provider's own library may raise anything
            raise from_connection(error) or _failure(error) from None
        return response.model_dump(warnings=False)

    def close(self) -> None:
        litellm.openai_key = self._earlier_key


def provider_host(model: str) -> str:
    provider = _provider(model)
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
    return host_of(url) if url else f"litellm's default server for {provider}"


def _provider(model: str) -> str:
    provider = model.partition("/")[0]
    known = [str(getattr(name, "value", name)) for name in litellm.provider_list]
    if provider not in known:
        raise InputError(
            f"The model {model!r} names the unknown provider {provider!r}. "
            f"{suggestion(provider, ['local', *known])} "
            f"To run a model from Hugging Face on this machine, write `local/{model}`."
        )
    return provider


def _failure(error: Exception) -> Exception:
    if isinstance(missing := unwrapped(error)[-1], ModuleNotFoundError):
        return InputError(f"litellm needs {missing.name!r} for this provider. Install it with pip.")
    # litellm's own error leaves out the server's code, which tells a spent quota from a rate limit.
    for link in unwrapped(error):
        response: Any = getattr(link, "response", None)
        if type(link).__name__.endswith("HTTPStatusError") and response.is_stream_consumed:
            return from_response(response.status_code, response.text, response.headers)
    status = getattr(error, "status_code", None)
    if not isinstance(status, int) or status < 300:
        return Failure(Cause.SERVER, str(error))
    headers = getattr(error, "litellm_response_headers", None) or {}
    return from_response(status, str(error), {k.lower(): v for k, v in headers.items()})

"""The client for any provider that litellm knows. Importing this module takes seconds."""

import re
from copy import deepcopy
from functools import partial
from typing import Any

from discovery.errors import InputError
from discovery.models.endpoint import Endpoint
from discovery.models.providers import litellm, provider_url
from discovery.models.remote.failures import (
    Cause,
    Failure,
    connection_failure,
    error_chain,
    response_failure,
)
from discovery.models.remote.keys import PLACEHOLDER

_LACKS_SETTING = re.compile(r"api.(key|base)|credentials", re.IGNORECASE)


class LiteLLMClient:
    """Sends single calls to `endpoint`, with `key` if it has one. It never retries."""

    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        provider_url(endpoint.model)  # refuses a provider that is unknown or has no address
        self._model = endpoint.model
        self._key = key
        self._timeout = endpoint.settings.timeout
        self._passes_on: dict[str, bool] = {}
        # Where a provider's own key is missing, litellm tries this and then OPENAI_API_KEY.
        self._earlier_key = litellm.openai_key
        litellm.openai_key = PLACEHOLDER

    def send(self, parameters: dict[str, Any]) -> Any:
        """Send `parameters` once. Return the completion as plain data, or raise a `Failure`."""
        try:
            self._check(parameters)
            response = litellm.completion(
                model=self._model,
                api_key=self._key,
                timeout=self._timeout,
                drop_params=True,
                num_retries=0,
                max_retries=0,
                **parameters,
            )
        except Failure:
            raise
        except Exception as error:  # a provider's own library may raise anything
            raise connection_failure(error) or self._failure(error) from None
        return response.model_dump(warnings=False)

    def close(self) -> None:
        """Restore litellm's global key."""
        litellm.openai_key = self._earlier_key

    def _check(self, parameters: dict[str, Any]) -> None:
        """Reject a parameter that litellm would silently drop or change for this model."""
        for name in parameters.keys() & {"temperature", "response_format"}:
            if name not in self._passes_on:
                self._passes_on[name] = _passes_on(self._model, name, parameters[name])
            if not self._passes_on[name]:
                raise Failure(Cause.REJECTED, f"litellm does not send this model that {name}")

    def _failure(self, error: Exception) -> Exception:
        chain = error_chain(error)
        root_cause = chain[-1]
        if isinstance(root_cause, ModuleNotFoundError):
            return InputError(
                f"litellm needs {root_cause.name!r} for this provider. Install it with pip."
            )
        # litellm's error leaves out the server's code, which tells a spent quota from a rate limit.
        for link in chain:
            response: Any = getattr(link, "response", None)
            if type(link).__name__.endswith("HTTPStatusError") and response.is_stream_consumed:
                return response_failure(response.status_code, response.text, response.headers)
        # It reports a call that it could not even make as the server's error.
        missing_keys = litellm.validate_environment(self._model, api_key=self._key)["missing_keys"]
        if missing_keys and _LACKS_SETTING.search(str(root_cause)):
            return Failure(Cause.UNSET, str(root_cause))
        status = getattr(error, "status_code", None)
        if not isinstance(status, int) or status < 300:
            return Failure(Cause.SERVER, str(error))
        headers = getattr(error, "litellm_response_headers", None) or {}
        return response_failure(status, str(error), {k.lower(): v for k, v in headers.items()})


def _passes_on(model: str, name: str, value: Any) -> bool:
    """Return whether litellm sends the parameter `name` to `model` with this `value`."""
    bare_name, provider, *_ = litellm.get_llm_provider(model)
    translated = partial(
        litellm.get_optional_params, model=bare_name, custom_llm_provider=provider, drop_params=True
    )
    sent = translated(**{name: deepcopy(value)})
    if isinstance(sent.get(name), int | float):
        return bool(sent[name] == value)
    return bool(sent != translated())  # a provider may have another name or form for it

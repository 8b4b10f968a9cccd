"""The client for OpenAI, and for any server that speaks its protocol."""

import json
import os
import time
from typing import Any

import openai

from discovery.models.endpoint import Endpoint
from discovery.models.remote.deadline import overdue, seconds_per_call
from discovery.models.remote.failures import Cause, Failure, connection_failure, response_failure
from discovery.models.remote.keys import PLACEHOLDER

_SECONDS_TO_CONNECT = 5


class OpenAIClient:
    """Sends single calls to `endpoint`, with `key` if it has one. It never retries."""

    def __init__(self, endpoint: Endpoint, key: str | None) -> None:
        self._model = endpoint.model
        self._seconds_per_call = seconds_per_call(endpoint.settings)
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=key or PLACEHOLDER,
            default_headers=_third_party_headers(key) if endpoint.settings.base_url else None,
            timeout=openai.Timeout(endpoint.settings.timeout, connect=_SECONDS_TO_CONNECT),
            max_retries=0,
            # A redirect would take the texts to a host that the config does not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def send(self, parameters: dict[str, Any]) -> Any:
        """Send `parameters` once. Return the completion as plain data, or raise a `Failure`."""
        try:
            body = self._post(parameters)
        except openai.APIStatusError as error:
            response = error.response
            raise response_failure(response.status_code, response.text, response.headers) from None
        except Failure:
            raise
        except Exception as error:  # while the body is read, the HTTP library raises its own errors
            raise connection_failure(error) or Failure(Cause.SERVER, str(error)) from None
        try:
            return json.loads(body)
        except ValueError:
            return body.decode(errors="replace")

    def _post(self, parameters: dict[str, Any]) -> bytes:
        """Read the response piece by piece, and hang up at the deadline so the server can stop."""
        deadline = time.monotonic() + self._seconds_per_call
        pieces = []
        with self._client.post(
            "/chat/completions",
            body={"model": self._model, **parameters},
            cast_to=object,
            stream=True,
            stream_cls=openai.Stream[object],
        ) as stream:
            for piece in stream.response.iter_bytes():
                if time.monotonic() > deadline:
                    raise overdue()
                pieces.append(piece)
        return b"".join(pieces)

    def close(self) -> None:
        """Close the open connections."""
        self._client.close()


def _third_party_headers(key: str | None) -> dict[str, Any]:
    """Return headers that cancel those from the environment, which are meant for OpenAI alone."""
    names = ["OpenAI-Organization", "OpenAI-Project"]
    for header in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        names.append(header.split(":")[0].strip())
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {key or PLACEHOLDER}"}

"""Finding a server's API key, and keeping keys out of messages and stored files."""

import os
import re

from discovery.errors import InputError
from discovery.models.endpoint import Endpoint

# Given no key, both clients would send OPENAI_API_KEY to whichever server they are pointed at.
PLACEHOLDER = "no-key-given"
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_SHOWN_IN_PART = re.compile(r"\bsk-[\w*.-]{8,}|[\w-]+\*{4,}[\w-]+")
_SHORTEST_SECRET = 8


def key_variable(endpoint: Endpoint) -> str | None:
    """Return the environment variable that holds the key of `endpoint`.

    None means that there is no key, or that litellm finds the provider's variable by itself.
    """
    is_openai = endpoint.kind == "openai" and not endpoint.settings.base_url
    return endpoint.settings.api_key_env or ("OPENAI_API_KEY" if is_openai else None)


def read_key(endpoint: Endpoint) -> str | None:
    """Return the key of `endpoint`, or None if it needs none from us.

    Raises `InputError` if the variable is not set or cannot be a key.
    """
    if not (variable := key_variable(endpoint)):
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(
            f"{endpoint.name} needs a key, and the environment variable {variable} is not set. "
            "Set it to the key, then run the command again."
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(f"{variable} holds a character that no key has. Copy the key in again.")
    return key


class Secrets:
    """Removes `key` and the environment's other keys from what a server sends back."""

    def __init__(self, key: str | None) -> None:
        values = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
        if key:
            values.add(key.strip())
        long_enough = [value for value in values if len(value) >= _SHORTEST_SECRET]
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def redact(self, text: str) -> str:
        """Return `text` with every known key replaced by `[key]`."""
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text

    def redact_error(self, text: str) -> str:
        """Return the error `text` without keys, including those that it shows only in part."""
        return _SHOWN_IN_PART.sub("[key]", self.redact(text))

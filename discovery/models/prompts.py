"""Prompt templates: the Jinja files of `prompts/`, or a config's own.

A template marks its turns with `{% call message("user") %}...{% endcall %}`; one with no marks is a
single user message. Turns are collected as it renders, not parsed out of the result, so no text
can forge one.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from discovery.errors import InputError, listing, suggestion
from discovery.files.templates import shipped
from discovery.files.text import read_text, text_hash
from discovery.models.protocols import Message

_ENVIRONMENT = SandboxedEnvironment(
    undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
_compile = lru_cache(_ENVIRONMENT.from_string)  # by source, so an edited file is compiled anew


class Prompt:
    """The template in the file at `path`."""

    def __init__(self, path: Path) -> None:
        source = read_text(path)
        self.path = path
        self.digest = text_hash(source)
        try:
            self._template = _compile(source)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(
                f"{path}, line {error.lineno}: {error.message} Fix the template's Jinja syntax."
            ) from None

    def messages(self, **values: object) -> tuple[Message, ...]:
        """Return the conversation that the template makes of `values`."""
        turns: list[Message] = []

        def message(role: str, caller: Callable[[], str]) -> str:
            turns.append(Message(role, caller().strip()))
            return ""

        try:
            unmarked = self._template.render(message=message, **values)
        except jinja2.TemplateError as error:
            raise InputError(
                f"{self.path}: {error.message}. This prompt can use {listing(values)}."
            ) from None
        return tuple(turns) or (Message("user", unmarked.strip()),)


def load_prompt(name: str, own: Mapping[str, Path] | None = None) -> Prompt:
    """Return `prompts/<name>.jinja`, unless `own`, the config's `prompts`, replaces it."""
    return Prompt(_prompt_paths(own or {})[name])


def prompt_digests(own: Mapping[str, Path]) -> dict[str, str]:
    """Return the hash of every prompt, by name. `own` are the config's `prompts`."""
    return {name: text_hash(read_text(path)) for name, path in _prompt_paths(own).items()}


def _prompt_paths(own: Mapping[str, Path]) -> dict[str, Path]:
    paths = {path.stem: path for path in sorted(shipped("prompts").glob("*.jinja"))}
    for name, path in own.items():
        if name not in paths:
            raise InputError(f"`prompts` has no prompt called {name!r}. {suggestion(name, paths)}")
        paths[name] = path
    return paths

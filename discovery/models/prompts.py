"""Prompt templates: the Jinja files of `prompts/`, or a config's own.

A template marks its turns with `{% call message("user") %}...{% endcall %}`; one with no marks is a
single user message. Turns are collected as it renders, not parsed out of the result, so no text
can forge one.
"""

from collections.abc import Callable, Mapping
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


class Prompt:
    def __init__(self, path: Path) -> None:
        source = read_text(path)
        self.path = path
        self.digest = text_hash(source)
        try:
            self._template = _ENVIRONMENT.from_string(source)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(
                f"{path}, line {error.lineno}: {error.message} Mend the template's Jinja syntax."
            ) from None

    def messages(self, **values: object) -> tuple[Message, ...]:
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
    """`prompts/<name>.jinja`, unless `own`, the config's `prompts`, replaces it."""
    paths = {path.stem: path for path in sorted(shipped("prompts").glob("*.jinja"))}
    for key, path in (own or {}).items():
        if key not in paths:
            raise InputError(f"`prompts` has no prompt called {key!r}. {suggestion(key, paths)}")
        paths[key] = path
    return Prompt(paths[name])

"""YAML that people edit: every value is text, and every value knows its line."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from discovery.errors import InputError
from discovery.files.text import read_text

MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 30
MAX_VALUES = 100_000  # counted with aliases expanded

Key = tuple[str | int, ...]


@dataclass
class Document:
    """A parsed file. `No` and `007` stay as typed; only nothing, `~` and `null` are None."""

    path: Path
    content: Any = None
    lines: dict[Key, int] = field(default_factory=dict)
    after: dict[Key, str] = field(default_factory=dict)
    """What follows each unquoted value on its line."""
    problems: list[tuple[int, str]] = field(default_factory=list)

    def line(self, key: Key) -> int:
        """The line of `key` or, where that is missing, of the nearest key above it."""
        while key and key not in self.lines:
            key = key[:-1]
        return self.lines.get(key, 1)

    def complain(self, key: Key, message: str) -> None:
        self.problems.append((self.line(key), message))

    def check_uncut(self, key: Key) -> None:
        """Complain if an unquoted `#tag` has made the end of a text under `key` into a comment."""
        for inner, rest in self.after.items():
            if inner[: len(key)] == key and re.match(r"\s*#[^\s#]", rest):
                self.complain(
                    inner,
                    f"YAML takes {rest.strip()!r} for a comment, which cuts the text short. "
                    'Put the whole text in "double quotes".',
                )

    def raise_problems(self) -> None:
        if self.problems:
            raise InputError.together(
                f"{self.path}, line {line}: {message}"
                for line, message in sorted(dict.fromkeys(self.problems), key=lambda p: p[0])
            )


def read_yaml(path: Path) -> Document:
    """Parse `path`. Bad syntax raises; duplicate keys wait in `problems` for the other checks."""
    text = read_text(path, most=MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{path}: is over the limit of {MAX_CHARACTERS:,} characters for a YAML file. "
            "Check that it is the right file."
        )
    parser = YAML(typ="safe", pure=True)
    parser.max_depth = MAX_DEPTH
    try:
        root = parser.compose(text)
    except MaxDepthExceededError:
        raise _too_large(path) from None
    except YAMLError as error:
        raise _syntax_error(path, text, error) from None
    document = Document(path)
    if root is not None:
        document.content = _convert(root, (), document, text)
    return document


def yaml_document(content: dict[str, Any]) -> str:
    """Block-style YAML in the order given. Texts are quoted, so `No` is text to every reader."""
    writer = YAML()
    writer.width = MAX_CHARACTERS
    writer.indent(mapping=2, sequence=4, offset=2)
    stream = io.StringIO()
    writer.dump(_quoted(content), stream)
    return stream.getvalue()


def _quoted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _quoted(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_quoted(inner) for inner in value]
    return DoubleQuotedScalarString(value) if isinstance(value, str) else value


def _convert(node: Node, key: Key, document: Document, text: str) -> Any:
    document.lines.setdefault(key, node.start_mark.line + 1)
    if len(key) > MAX_DEPTH or len(document.lines) > MAX_VALUES:
        raise _too_large(document.path)
    if isinstance(node, ScalarNode):
        if node.style:
            return node.value
        if node.value:
            document.after[key] = _rest_of_line(text, node.end_mark.index)
        return None if node.value in ("", "~", "null") else node.value
    if not isinstance(node, MappingNode):
        return [_convert(child, (*key, i), document, text) for i, child in enumerate(node.value)]
    content: dict[str, Any] = {}
    for name, child in node.value:
        line = name.start_mark.line + 1
        if not isinstance(name, ScalarNode):
            document.problems.append((line, 'a key must be text. Put it in "double quotes".'))
        elif name.value in content:
            first = document.lines[(*key, name.value)]
            document.problems.append(
                (line, f"duplicate key {name.value!r}, first given on line {first}. Keep one.")
            )
        else:
            inner = (*key, name.value)
            document.lines[inner] = line
            content[name.value] = _convert(child, inner, document, text)
            if content[name.value] is None:
                document.after[inner] = _rest_of_line(text, name.end_mark.index + 1)
    return content


def _rest_of_line(text: str, start: int) -> str:
    end = text.find("\n", start)
    return text[start : end if end >= 0 else None]


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path}: is over the limits for a YAML file: {MAX_DEPTH} levels of nesting and "
        f"{MAX_VALUES:,} values, with aliases expanded. Write the values out plainly."
    )


def _syntax_error(path: Path, text: str, error: YAMLError) -> InputError:
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
    cause = getattr(error, "problem", None) or str(error).splitlines()[0]
    start = getattr(error, "context_mark", None)
    if start and start.line + 1 != line:
        cause += f", in the part that starts on line {start.line + 1}"
    if lookalike := re.search(r"(?m)^[ \w-]*:?\xa0", text):
        line = text.count("\n", 0, lookalike.start()) + 1
        cause = "it has a no-break space, as pasted from a web page; type a plain one"
    return InputError(
        f"{path}, line {line}: is not valid YAML ({cause}). Indent with spaces, in line with the "
        'entries around it, and put a text that holds : or # in "double quotes" '
        '(inside them, write \\" for " and \\\\ for \\).'
    )

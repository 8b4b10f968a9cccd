"""YAML that people edit: every value is text, and every value knows its line."""

import io
import json
import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from discovery.errors import InputError
from discovery.files.text import read_text

MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 30
MAX_VALUES = 100_000  # counted with aliases expanded

Key = tuple[str | int, ...]


class Problem(NamedTuple):
    line: int
    message: str
    key: Key = ()


@dataclass
class Document:
    """A parsed file. `No` and `007` stay as typed; only nothing, `~` and `null` are None."""

    path: Path
    content: Any = None
    tree: Any = None
    """The same as ruamel's round trip holds it, with lines and comments."""
    problems: list[Problem] = field(default_factory=list)

    def line(self, key: Key) -> int:
        """The line of `key` or, where that is missing, of the nearest key above it."""
        if not key:
            return 1
        parent = self._at(key[:-1])
        return parent.lc.data[key[-1]][0] + 1 if key[-1] in _keys(parent) else self.line(key[:-1])

    def comment(self, key: Key) -> str:
        """The comment that follows a value, on its line, if the value is unquoted."""
        parent = self._at(key[:-1])
        if key[-1] not in _keys(parent) or type(parent[key[-1]]) not in (str, type(None)):
            return ""
        token = parent.ca.items.get(key[-1], [None] * 4)[2 if isinstance(parent, dict) else 0]
        return token.value.partition("\n")[0].strip() if token else ""

    def complain(self, key: Key, message: str) -> None:
        self.problems.append(Problem(self.line(key), message, key))

    def check_uncut(self, key: Key) -> None:
        """Complain if an unquoted `#tag` has made the end of a text under `key` into a comment."""
        if re.match(r"#[^\s#]", comment := self.comment(key)):
            self.complain(
                key,
                f"YAML takes {comment!r} for a comment, which cuts the text short. "
                'Put the whole text in "double quotes".',
            )
        for inner in _keys(self._at(key)):
            self.check_uncut((*key, inner))

    def raise_problems(self) -> None:
        if self.problems:
            in_order = sorted(self.problems, key=lambda problem: problem.line)
            raise InputError.together(
                dict.fromkeys(f"{self.path}, line {p.line}: {p.message}" for p in in_order)
            )

    def _at(self, key: Key) -> Any:
        value = self.tree
        for part in key:
            value = value[part] if part in _keys(value) else None
        return value


class _AsTyped(VersionedResolver):
    versioned_resolver = {None: [("tag:yaml.org,2002:null", re.compile("(|~|null)$"))]}


class _NotingDuplicates(RoundTripConstructor):
    yaml_constructors = {  # a tag such as !!int converts nothing
        tag: make
        for tag, make in RoundTripConstructor.yaml_constructors.items()
        if tag is None or tag.endswith((":null", ":str", ":seq", ":map"))
    }

    def check_mapping_key(self, node: Any, name: Any, mapping: Any, key: Any, value: Any) -> bool:
        if key in mapping:
            first = mapping.lc.data[key][0] + 1
            problem = f"duplicate key {key!r}, first given on line {first}. Keep one."
            self.loader.problems.append(Problem(name.start_mark.line + 1, problem))
        return key not in mapping


def read_yaml(path: Path) -> Document:
    """Parse `path`. Bad syntax raises; duplicate keys wait in `problems` for the other checks."""
    return parse_yaml(read_text(path, most=MAX_CHARACTERS + 1), path)


def parse_yaml(text: str, path: Path) -> Document:
    """`read_yaml` for a text that is, or is to be, in `path`."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{path}: is over the limit of {MAX_CHARACTERS:,} characters for a YAML file. "
            "Check that it is the right file."
        )
    parser: Any = YAML(pure=True)
    parser.Resolver, parser.Constructor, parser.problems = _AsTyped, _NotingDuplicates, []
    parser.max_depth, parser.preserve_quotes = MAX_DEPTH, True
    try:
        tree = parser.load(text)
        # JSON's encoder expands aliases lazily, in about three pieces a value.
        pieces = json.JSONEncoder(skipkeys=True, default=str).iterencode(tree)
        content = json.loads("".join(islice(pieces, 3 * MAX_VALUES)))
    except (MaxDepthExceededError, RecursionError, ValueError):
        raise _too_large(path) from None
    except YAMLError as error:
        raise _syntax_error(path, text, error) from None
    return Document(path, content, tree, parser.problems)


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


def _keys(value: Any) -> Any:
    return value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)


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

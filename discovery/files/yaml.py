"""Reading and writing the YAML files that people edit. Every value is read as text."""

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
"""The path to a value, such as `("dimensions", 0, "name")`."""


class Problem(NamedTuple):
    """Something wrong in a YAML file, and where it is."""

    line: int
    message: str
    key: Key = ()


@dataclass
class Document:
    """A parsed file with its problems. `No` and `007` stay text; `~` and `null` are None."""

    path: Path
    content: Any = None
    tree: Any = None
    """The content as ruamel's round-trip objects, which know their lines and comments."""
    problems: list[Problem] = field(default_factory=list)

    def line(self, key: Key) -> int:
        """Return the line of `key` or, if it is missing, of the nearest key above it."""
        if not key:
            return 1
        parent = self._at(key[:-1])
        if key[-1] not in _keys(parent):
            return self.line(key[:-1])
        return int(parent.lc.data[key[-1]][0]) + 1

    def comment(self, key: Key) -> str:
        """Return the comment after the value at `key`, or "" if it has none or is quoted."""
        parent = self._at(key[:-1])
        if key[-1] not in _keys(parent) or type(parent[key[-1]]) not in (str, type(None)):
            return ""
        # ruamel has four slots for an entry's comments. This one follows the value.
        slot = 2 if isinstance(parent, dict) else 0
        token = parent.ca.items.get(key[-1], [None] * 4)[slot]
        return token.value.partition("\n")[0].strip() if token else ""

    def complain(self, key: Key, message: str) -> None:
        """Record `message` as a problem at `key`."""
        self.problems.append(Problem(self.line(key), message, key))

    def check_uncut(self, key: Key) -> None:
        """Record a problem wherever an unquoted `#tag` has cut short a text under `key`."""
        if re.match(r"#[^\s#]", comment := self.comment(key)):
            self.complain(
                key,
                f"YAML takes {comment!r} for a comment, which cuts the text short. "
                'Put the whole text in "double quotes".',
            )
        for inner in _keys(self._at(key)):
            self.check_uncut((*key, inner))

    def raise_problems(self) -> None:
        """Raise one `InputError` that lists the recorded problems, if there are any."""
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


class _TextResolver(VersionedResolver):
    """Resolves no plain value to a number, a boolean or a date."""

    versioned_resolver = {None: [("tag:yaml.org,2002:null", re.compile("(|~|null)$"))]}


class _DuplicateKeyConstructor(RoundTripConstructor):
    """Records a duplicate key as a problem, where ruamel would raise."""

    yaml_constructors = {  # a tag such as !!int converts nothing
        tag: make
        for tag, make in RoundTripConstructor.yaml_constructors.items()
        if tag is None or tag.endswith((":null", ":str", ":seq", ":map"))
    }

    def check_mapping_key(self, node: Any, name: Any, mapping: Any, key: Any, value: Any) -> bool:
        """Return whether `key` is new to `mapping`. ruamel calls this for each key."""
        if key in mapping:
            first = mapping.lc.data[key][0] + 1
            problem = f"duplicate key {key!r}, first given on line {first}. Keep one."
            self.loader.problems.append(Problem(name.start_mark.line + 1, problem))
        return key not in mapping


def read_yaml(path: Path) -> Document:
    """Return the parsed file at `path`.

    Invalid syntax raises `InputError`. Duplicate keys are only recorded in `problems`, so that they
    are reported together with what later checks find.
    """
    return parse_yaml(read_text(path, most=MAX_CHARACTERS + 1), path)


def parse_yaml(text: str, path: Path) -> Document:
    """Parse `text` as `read_yaml` would if it were the content of `path`."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"{path}: is over the limit of {MAX_CHARACTERS:,} characters for a YAML file. "
            "Check that it is the right file."
        )
    parser: Any = YAML(pure=True)
    parser.Resolver = _TextResolver
    parser.Constructor = _DuplicateKeyConstructor
    parser.problems = []
    parser.max_depth = MAX_DEPTH
    parser.preserve_quotes = True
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
    """Return `content` as block-style YAML. Texts are quoted, so no reader takes `No` for false."""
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
    """Return the keys of a mapping or the indices of a list. Any other value has none."""
    if isinstance(value, dict):
        return value
    return range(len(value)) if isinstance(value, list) else ()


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

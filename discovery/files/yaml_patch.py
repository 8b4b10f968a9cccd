"""Changing the values in a YAML file while keeping its comments and every other line as typed.

ruamel's round trip attaches the comments above an entry to the last value of the entry before.
Moving an entry would leave them behind, and removing that value would delete them. So ruamel's
scanner is only used to tell comments from values, and whole lines are kept, moved or replaced.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, tokens

from discovery.files.templates import yaml_text


class Bare(str):
    """A word such as `keep`, which is written without quotes."""


@dataclass(frozen=True)
class _YamlLine:
    code: str
    comment: str = ""
    """The comment, with the spaces before it."""
    continues: bool = False
    """Whether it begins inside a text or a bracket, so that its indent means nothing."""

    @property
    def has_code(self) -> bool:
        """Whether the line holds content, and not just a comment or a document marker."""
        return self.continues or not re.fullmatch(r"\s*|---\s*|\.\.\.\s*|%.*", self.code)

    @property
    def indent(self) -> int:
        """The number of spaces that the line starts with."""
        whole = self.code + self.comment
        return len(whole) - len(whole.lstrip(" "))


_Block = list[_YamlLine]


def patched(text: str, old: Any, new: Any, *, disposable: str = "(?!)") -> str:
    """Change a YAML text so that it holds new content.

    Args:
        text: The YAML as it stands.
        old: Its parsed content.
        new: The content that it should have.
        disposable: A pattern for comments that may be dropped with the value that they stand
            beside. Every other comment is kept.

    Returns:
        The changed text. The caller should parse it to check that it holds `new`.
    """
    lines = _Patcher(re.compile(disposable)).value(list(_lines(text)), old, new)
    return "".join(f"{line.code}{line.comment}\n" for line in lines)


@dataclass(frozen=True)
class _Patcher:
    disposable: re.Pattern[str]

    def value(self, lines: _Block, old: Any, new: Any) -> _Block:
        """Return `lines`, which hold the value `old`, changed to hold `new`."""
        if old == new:
            return lines
        members = _members(lines, old) if new and type(new) is type(old) else None
        if not members:
            return self._rewrite(lines, new)
        *members, rest = members
        column = lines[_first_code(lines)].indent
        patch = self._mapping if isinstance(old, dict) else self._sequence
        return [*patch(members, old, new, column), *rest]

    def _mapping(
        self, members: list[_Block], old: Any, new: Any, column: int
    ) -> Iterator[_YamlLine]:
        pairs = dict(zip(old, members, strict=True))
        for key, value in new.items():
            if key in pairs:
                yield from self._pair(pairs[key], key, old[key], value)
            else:
                yield from _new_lines({key: value}, column)
        for key in old:
            if key not in new:
                yield from self._comments(pairs[key], column)

    def _pair(self, lines: _Block, key: str, old: Any, new: Any) -> _Block:
        if old == new:
            return lines
        below = _first_code(lines) + 1
        if old and new and isinstance(new, dict | list) and lines[below - 1].code.endswith(":"):
            return [*lines[:below], *self.value(lines[below:], old, new)]
        return self._rewrite(lines, {key: new})

    def _sequence(
        self, members: list[_Block], old: Any, new: Any, column: int
    ) -> Iterator[_YamlLine]:
        """Patch a list. A moved item keeps its lines, and changed items are paired in order."""
        unused = list(range(len(old)))
        unchanged: list[int | None] = []
        for item in new:
            position = next((index for index in unused if old[index] == item), None)
            if position is not None:
                unused.remove(position)
            unchanged.append(position)
        for item, position in zip(new, unchanged, strict=True):
            if position is not None:
                yield from members[position]
            elif unused:
                position = unused.pop(0)
                bare = _with_dash_replaced(members[position], column, " ")
                yield from _with_dash_replaced(self.value(bare, old[position], item), column, "-")
            else:
                if members[-1][0] == _YamlLine(""):  # the items are separated by blank lines
                    yield _YamlLine("")
                yield from _new_lines([item], column)
        for position in unused:
            yield from self._comments(members[position], column)

    def _rewrite(self, lines: _Block, value: Any) -> _Block:
        """Write `value` afresh in place of `lines`, keeping their comments."""
        first = _first_code(lines)
        column, beside = lines[first].indent, lines[first].comment
        head, *tail = _new_lines(value, column)
        head = replace(head, comment="" if self.disposable.search(beside) else beside)
        return [*lines[:first], head, *tail, *self._comments(lines[first + 1 :], column)]

    def _comments(self, lines: _Block, column: int) -> Iterator[_YamlLine]:
        """Yield the comments of `lines` that are being removed, each on a line of its own."""
        for line in lines:
            if not line.has_code:
                yield line
            elif line.comment and not self.disposable.search(line.comment):
                yield _YamlLine("", " " * column + line.comment.lstrip())


def _members(lines: _Block, collection: Any) -> list[_Block] | None:
    """Split `lines` into those of each pair or item, followed by those left over.

    A member owns the comments above it, and those below it that are indented further than it is.
    The result is None unless `collection` is written in block style.
    """
    first = lines[_first_code(lines)]
    if not isinstance(collection, dict | list) or first.code.lstrip()[0] in "[{*&!":
        return None
    starts = [
        number
        for number, line in enumerate(lines)
        if line.has_code and not line.continues and line.indent == first.indent
        if bool(re.match(r" *-( |$)", line.code)) == isinstance(collection, list)
    ]
    if len(starts) != len(collection):
        return None
    ends = []
    for start, following in pairwise([*starts, len(lines)]):
        end = max(n for n in range(start, following) if lines[n].has_code) + 1
        while end < following and lines[end].comment and lines[end].indent > first.indent:
            end += 1
        ends.append(end)
    return [lines[start:end] for start, end in pairwise([0, *ends, len(lines)])]


def _first_code(lines: _Block) -> int:
    return next(number for number, line in enumerate(lines) if line.has_code)


def _with_dash_replaced(lines: _Block, column: int, mark: str) -> _Block:
    """Put `mark` where a list item's dash stands. With a space, it reads as a plain value."""
    first = _first_code(lines)
    code = lines[first].code
    marked = replace(lines[first], code=code[:column] + mark + code[column + 1 :])
    return [*lines[:first], marked, *lines[first + 1 :]]


def _new_lines(value: Any, column: int) -> _Block:
    """Return the lines for a new `value`, indented to `column`."""
    margin = " " * column
    lines: _Block = []
    if not value or not isinstance(value, dict | list):
        return [_YamlLine(margin + _scalar(value))]
    if isinstance(value, list):
        for item in value:
            lines += _with_dash_replaced(_new_lines(item, column + 2), column, "-")
        return lines
    for key, inner in value.items():
        name = margin + (key if key.isidentifier() else yaml_text(key))
        if inner and isinstance(inner, dict | list):
            lines += [_YamlLine(f"{name}:"), *_new_lines(inner, column + 2)]
        else:
            lines.append(_YamlLine(f"{name}: {_scalar(inner)}"))
    return lines


def _scalar(value: Any) -> str:
    if isinstance(value, str) and not isinstance(value, Bare):
        return yaml_text(value)
    return "null" if value is None else str(value)


def _lines(text: str) -> Iterator[_YamlLine]:
    """Split each line of `text` into its content and its comment."""
    outside = list(text)  # the text with its values masked, so that any `#` starts a comment
    continuing: set[int] = set()  # the positions inside a value or a bracket
    opened: list[int] = []
    for token in YAML(typ="safe", pure=True).scan(text):
        start, end = token.start_mark.index, token.end_mark.index
        if isinstance(token, tokens.FlowMappingStartToken | tokens.FlowSequenceStartToken):
            opened.append(start)
        elif isinstance(token, tokens.FlowMappingEndToken | tokens.FlowSequenceEndToken):
            continuing.update(range(opened.pop(), end))
        elif isinstance(token, tokens.ScalarToken):
            end = start + len(text[start:end].rstrip())
            continuing.update(range(start, end))
            if token.style in ("|", ">"):  # its first line may hold a comment
                start = min(text.find("\n", start), end)
            outside[start:end] = "x" * (end - start)
    masked = "".join(outside)
    for line in re.finditer(r"(.*)\n", text):
        start, end = line.span(1)
        comment = re.search(r"[ \t]*#.*", masked[start:end])
        cut = start + comment.start() if comment else end
        yield _YamlLine(text[start:cut], text[cut:end], continues=start - 1 in continuing)

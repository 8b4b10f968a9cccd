"""Change what a YAML file says, and leave every other line of it as it was typed.

ruamel's round trip hangs the comments above an entry on the last value of the entry before. Moving
an entry would leave them behind, and removing that value would delete them. So its scanner only
tells comments from values here, and whole lines are kept, moved or replaced.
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
class _Line:
    code: str
    comment: str = ""
    """With the spaces before it."""
    continues: bool = False
    """Whether it begins inside a text or a bracket, so that its indent means nothing."""

    @property
    def has_code(self) -> bool:
        return self.continues or not re.fullmatch(r"\s*|---\s*|\.\.\.\s*|%.*", self.code)

    @property
    def indent(self) -> int:
        whole = self.code + self.comment
        return len(whole) - len(whole.lstrip(" "))


Lines = list[_Line]


def patched(text: str, old: Any, new: Any, *, disposable: str = "(?!)") -> str:
    """`text`, which says `old`, changed to say `new`. Parse the result before trusting it.

    No comment is lost, but for one that matches `disposable` and stands on a value that goes.
    """
    lines = _Patcher(re.compile(disposable)).value([*_lines(text)], old, new)
    return "".join(f"{line.code}{line.comment}\n" for line in lines)


@dataclass(frozen=True)
class _Patcher:
    disposable: re.Pattern[str]

    def value(self, lines: Lines, old: Any, new: Any) -> Lines:
        if old == new:
            return lines
        members = _members(lines, old) if new and type(new) is type(old) else None
        if not members:
            return self._rewritten(lines, new)
        *members, rest = members
        column = lines[_first_code(lines)].indent
        patch = self._mapping if isinstance(old, dict) else self._sequence
        return [*patch(members, old, new, column), *rest]

    def _mapping(self, members: list[Lines], old: Any, new: Any, column: int) -> Iterator[_Line]:
        pairs = dict(zip(old, members, strict=True))
        for key, value in new.items():
            if key in pairs:
                yield from self._pair(pairs[key], key, old[key], value)
            else:
                yield from _written({key: value}, column)
        for key in old:
            if key not in new:
                yield from self._comments(pairs[key], column)

    def _pair(self, lines: Lines, key: str, old: Any, new: Any) -> Lines:
        if old == new:
            return lines
        below = _first_code(lines) + 1
        if old and new and isinstance(new, dict | list) and lines[below - 1].code.endswith(":"):
            return [*lines[:below], *self.value(lines[below:], old, new)]
        return self._rewritten(lines, {key: new})

    def _sequence(self, members: list[Lines], old: Any, new: Any, column: int) -> Iterator[_Line]:
        """An item keeps its lines wherever it moves. Changed items are paired in their order."""
        unused = list(range(len(old)))

        def take(found: int | None) -> int | None:
            return None if found is None else unused.pop(unused.index(found))

        same = [take(next((n for n in unused if old[n] == item), None)) for item in new]
        for item, origin in zip(new, same, strict=True):
            if origin is None and (origin := take(next(iter(unused), None))) is None:
                if members[-1][0] == _Line(""):
                    yield _Line("")
                yield from _written([item], column)
            elif old[origin] == item:
                yield from members[origin]
            else:
                bare = _marked(members[origin], column, " ")
                yield from _marked(self.value(bare, old[origin], item), column, "-")
        for origin in unused:
            yield from self._comments(members[origin], column)

    def _rewritten(self, lines: Lines, value: Any) -> Lines:
        first = _first_code(lines)
        column, beside = lines[first].indent, lines[first].comment
        head, *tail = _written(value, column)
        head = replace(head, comment="" if self.disposable.search(beside) else beside)
        return [*lines[:first], head, *tail, *self._comments(lines[first + 1 :], column)]

    def _comments(self, lines: Lines, column: int) -> Iterator[_Line]:
        """Those of lines that go, each on a line of its own."""
        for line in lines:
            if not line.has_code:
                yield line
            elif line.comment and not self.disposable.search(line.comment):
                yield _Line("", " " * column + line.comment.lstrip())


def _members(lines: Lines, collection: Any) -> list[Lines] | None:
    """The lines of each pair or item, then those left over. None unless it is in block style.

    A member has the comments above it, and those below it that are indented further than it is.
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


def _first_code(lines: Lines) -> int:
    return next(number for number, line in enumerate(lines) if line.has_code)


def _marked(lines: Lines, column: int, mark: str) -> Lines:
    """With an item's dash put in, or taken out so that it reads as a value by itself."""
    first = _first_code(lines)
    code = lines[first].code
    marked = replace(lines[first], code=code[:column] + mark + code[column + 1 :])
    return [*lines[:first], marked, *lines[first + 1 :]]


def _written(value: Any, column: int) -> Lines:
    margin, lines = " " * column, []
    if not value or not isinstance(value, dict | list):
        return [_Line(margin + _scalar(value))]
    if isinstance(value, list):
        return [line for item in value for line in _marked(_written(item, column + 2), column, "-")]
    for key, inner in value.items():
        name = margin + (key if key.isidentifier() else yaml_text(key))
        if inner and isinstance(inner, dict | list):
            lines += [_Line(f"{name}:"), *_written(inner, column + 2)]
        else:
            lines.append(_Line(f"{name}: {_scalar(inner)}"))
    return lines


def _scalar(value: Any) -> str:
    if isinstance(value, str) and not isinstance(value, Bare):
        return yaml_text(value)
    return "null" if value is None else str(value)


def _lines(text: str) -> Iterator[_Line]:
    outside, continuing, opened = list(text), set[int](), []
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
        yield _Line(text[start:cut], text[cut:end], continues=start - 1 in continuing)

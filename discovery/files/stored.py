"""The JSON and JSON Lines files that a study stores, and their format number."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from discovery.errors import InputError
from discovery.files.appending import append_lines, whole_lines
from discovery.files.atomic import write_text
from discovery.files.text import json_encoding, read_text, text_hash

FORMAT = 1

Content = TypeVar("Content")

# Building the validator of a nested dataclass takes longer than reading a file with it.
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def added_field(default: Any) -> Any:
    """Return a pydantic field that is not written while it has its `default`.

    A model that gains such a field keeps the hashes that earlier releases stored.
    """
    return Field(default, exclude_if=lambda value: value == default)


def check_format(number: object, path: Path) -> None:
    """Raise `InputError` unless this release reads the format `number` of the file `path`."""
    if str(number) == str(FORMAT):
        return
    if str(number).isdecimal() and int(str(number)) > FORMAT:
        raise InputError(
            f"{path}: has format {number}, from a newer release; this one reads format {FORMAT}. "
            "Upgrade dimension-discovery."
        )
    raise _damaged(path, f"its format is {number!r}, not {FORMAT}")


def read_json(path: Path, model: type[Content]) -> Content:
    """Read a stored JSON file.

    Args:
        path: The file.
        model: The type that its content must fit.

    Returns:
        The validated content.

    Raises:
        InputError: The file is missing, damaged or from a newer release.
    """
    try:
        content = json.loads(read_text(path, encoding=json_encoding(path)))
        check_format(content.get("format") if isinstance(content, dict) else None, path)
        return cast(Content, _adapter(model).validate_python(content))
    except json.JSONDecodeError as error:
        raise _damaged(f"{path}, line {error.lineno}", f"not JSON: {error.msg}") from None
    except ValidationError as error:
        raise _damaged(path, _cause(error)) from None


def read_jsonl(path: Path, model: type[Content]) -> list[Content]:
    """Return the records of the JSON Lines file `path`, each validated as a `model`."""
    return list(stream_jsonl(path, model))


def stream_jsonl(path: Path, model: type[Content]) -> Iterator[Content]:
    """Yield the records of the JSON Lines file `path`, each validated as a `model`.

    Such a file has no format number of its own. That of `run.json` holds for it.
    """
    validate = _adapter(model).validator.validate_json
    for number, line in enumerate(whole_lines(path), 1):
        try:
            if line.strip():
                yield validate(line)
        except ValidationError as error:
            raise InputError(damaged_line(path, number, _cause(error))) from None


def damaged_line(path: Path, number: int, cause: str) -> str:
    """Return the error message for line `number` of `path`, which is damaged by `cause`."""
    return f"{path}, line {number}: is damaged ({cause}). Correct or delete that line."


def line_of(path: Path, index: int) -> int:
    """Return the number of the line that holds record `index` of the JSON Lines file `path`."""
    filled = (number for number, line in enumerate(whole_lines(path), 1) if line.strip())
    return next(islice(filled, index, None))


def json_text(content: BaseModel | dict[str, Any], *, indent: int | None = 2) -> str:
    """Return `content` as strict JSON with non-ASCII text unescaped, on one line if no `indent`."""
    plain = content.model_dump(mode="json") if isinstance(content, BaseModel) else content
    text = json.dumps(plain, indent=indent, ensure_ascii=False, allow_nan=False)
    for separator in "\x85\u2028\u2029":  # legal in JSON, but some readers break lines at them
        if separator in text:
            text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text + "\n"


def write_json(path: Path, content: BaseModel | dict[str, Any]) -> Path:
    """Write `content` to `path` as JSON, atomically, and return `path`."""
    return write_text(path, json_text(content))


def write_jsonl(path: Path, records: Iterable[BaseModel | dict[str, Any]]) -> Path:
    """Write `records` to `path` as JSON Lines, atomically, and return `path`."""
    return write_text(path, "".join(json_text(record, indent=None) for record in records))


def append_jsonl(path: Path, records: Iterable[BaseModel | dict[str, Any]]) -> None:
    """Append all of `records` to `path`, or none of them if interrupted."""
    append_lines(path, (json_text(record, indent=None) for record in records))


def fingerprint(*inputs: object) -> str:
    """Return a short hash of `inputs`, which shows later whether any of them has changed."""

    def plain(value: object) -> object:
        return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value)

    return text_hash(json.dumps(inputs, sort_keys=True, default=plain))[:16]


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    if first["type"] in ("json_invalid", "string_unicode"):
        return "not JSON"
    field = ".".join(str(part) for part in first["loc"])
    return f"{field}: {first['msg']}" if field else first["msg"]


def _damaged(place: Path | str, cause: str) -> InputError:
    return InputError(
        f"{place}: is damaged ({cause}). Restore it from a backup, or move it away and run the "
        "command that wrote it again."
    )
